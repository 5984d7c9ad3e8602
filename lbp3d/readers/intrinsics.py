"""Camera files: Open3D, RealSense, Record3D and Apple JSON, ROS and OpenCV YAML, or bare numbers."""

import json
import math
import re
from collections.abc import Iterable
from pathlib import Path
from typing import Any, NamedTuple

from lbp3d.geometry.camera import Camera
from lbp3d.readers.contents import Unusable, decoding, reading
from lbp3d.readers.text import numbers_in, read_sidecar

# Keys are compared in lower case, without punctuation.
_MATRICES = ("intrinsicmatrix", "cameramatrix", "k", "intrinsics")
_SIZES = (("width", "height"), ("imagewidth", "imageheight"), ("w", "h"))
_REFERENCE_SIZE = "intrinsicmatrixreferencedimensions"


class Intrinsics(NamedTuple):
    camera: Camera
    size: tuple[int, int] | None = None  # width and height
    resizable: bool = False  # whether a frame of another size is known to show the same view
    unit: float | None = None  # the millimetres a count that this camera usually has

    @classmethod
    def from_numbers(cls, numbers: Any) -> "Intrinsics":
        """Take fx, fy, cx and cy, or a 3×3, 3×4 or 4×4 matrix."""
        with decoding("camera"):
            values = _flat(numbers.tolist() if hasattr(numbers, "tolist") else numbers)
        if len(values) in (9, 12, 16):
            step = 3 if len(values) == 9 else 4
            by_rows, by_columns = [values[2], values[step + 2]], values[2 * step : 2 * step + 2]
            if any(by_rows) and any(by_columns):
                raise Unusable("the camera's matrix is not a pinhole's; give fx,0,cx, 0,fy,cy, 0,0,1")
            values = [values[0], values[step + 1], *(by_rows if any(by_rows) else by_columns)]
        return cls(checked(values))

    def resized(self, width: int, height: int) -> "Intrinsics | None":
        """The same view at another size, if the shapes agree."""
        if not self.size or abs(self.size[0] * height / self.size[1] - width) > 1:
            return None
        scale, (fx, fy, cx, cy) = width / self.size[0], self.camera.intrinsics
        camera = Camera(
            fx * scale, fy * scale, (cx + 0.5) * scale - 0.5, (cy + 0.5) * scale - 0.5, self.camera.distortion
        )
        return self._replace(camera=camera, size=(width, height))


def checked(values: list[float]) -> Camera:
    if len(values) != 4 or not all(abs(value) < 1e6 for value in values) or min(values[:2]) < 10:
        found = ", ".join(f"{value:g}" for value in values[:4])
        raise Unusable(f"{len(values)} numbers ({found}) are not a camera; give fx, fy, cx and cy in pixels")
    return Camera(*map(float, values))


def read_intrinsics(path: Path) -> Intrinsics:
    with reading(path):
        text = read_sidecar(path)
        if re.fullmatch(r"[-+.,;\deE\s\[\]]+", text):
            numbers = numbers_in(text)
            return Intrinsics.from_numbers(numbers[:9] if len(numbers) == 27 else numbers)  # 27: BIWI's .cal
        with decoding("camera file"):
            tree = json.loads(text, object_pairs_hook=_unique) if "{" in text.lstrip()[:1] else _yaml(text)
            return _from_fields(_fields(tree))


def _unique(pairs: Iterable[tuple[str, Any]]) -> dict[str, Any]:
    fields: dict[str, Any] = {}
    for key, value in pairs:
        if fields.setdefault(key, value) is not value and fields[key] != value:
            raise ValueError(f"{key} is given twice")
    return fields


def _yaml(text: str) -> Any:
    import yaml

    # The base loader builds only strings, lists and maps, whatever tags a file has. ROS dumps end in "---".
    return next(yaml.load_all(re.sub(r"\A%YAML.*", "", text), yaml.BaseLoader), None)


def _fields(tree: Any, levels: int = 2) -> dict[str, Any]:
    """The map that holds the intrinsics, at the top or nested, with the keys of the maps around it."""
    if not isinstance(tree, dict):
        return {}
    fields = {re.sub(r"[\W_]", "", key.lower()): value for key, value in tree.items()}
    for key in ("cameramatrix", "intrinsicmatrix"):
        if isinstance(fields.get(key), dict):
            fields[key] = _fields(fields[key], -1).get("data")
    if levels < 0 or "fx" in fields or any(isinstance(fields.get(key), list) for key in _MATRICES):
        return fields
    inner = {
        key: found
        for key, value in list(fields.items())[:64]
        if levels and (found := _fields(value, levels - 1))
    }
    chosen = [key for key in inner if "depth" in key] or list(inner)
    if len(chosen) > 1:
        raise Unusable(f"describes {len(chosen)} cameras; keep only the one that took the depth")
    return fields | inner[chosen[0]] if chosen else {}


def _from_fields(fields: dict[str, Any]) -> Intrinsics:
    if not fields:
        raise Unusable(
            "holds no intrinsics; it needs intrinsic_matrix, camera_matrix, K, or fx, fy, cx and cy"
        )
    numbers = next((fields[key] for key in _MATRICES if isinstance(fields.get(key), list)), None)
    if numbers is None:
        keys = ("fx", "fy", *(("ppx", "ppy") if "ppx" in fields else ("cx", "cy")))
        numbers = [fields[key] for key in keys if key in fields]
    sides = next(([fields[w], fields[h]] for w, h in _SIZES if w in fields and h in fields), [0, 0])
    sides = fields.get(_REFERENCE_SIZE, sides)
    width, height = map(round, _flat([sides["width"], sides["height"]] if isinstance(sides, dict) else sides))
    size = (width, height) if width > 0 and height > 0 else None
    # Record3D and Apple describe the colour image, of which the depth is a smaller copy.
    resizable = _REFERENCE_SIZE in fields or {"w", "h", "k"} <= set(fields)
    return Intrinsics(Intrinsics.from_numbers(numbers).camera, size, resizable, _unit(fields))


def _unit(fields: dict[str, Any]) -> float | None:
    """RealSense gives depth_scale in metres a count, and Open3D in counts a metre."""
    scale = _flat([fields.get("depthscale") or 0])[0]
    return scale * 1000 if 0 < scale <= 0.01 else 1000 / scale if 100 <= scale < math.inf else None


def _flat(numbers: Any) -> list[float]:
    # Two levels and no more: YAML aliases can nest a small file into a vast one.
    rows = [row if isinstance(row, list | tuple) else [row] for row in numbers[:17]]
    return [float(value) for row in rows for value in row[:17]]
