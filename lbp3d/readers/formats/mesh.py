"""Between trimesh's loaders, which return plain arrays, and `Contents`.

trimesh is slow to import and trusts the counts in a header, so each format checks its header first.
"""

import logging
from collections.abc import Callable, Iterable
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from lbp3d.limits import MAX_POINTS, MAX_SCAN_BYTES, MAX_TRIANGLES
from lbp3d.readers.color import in_folder, pixels_of, sampled
from lbp3d.readers.contents import Contents, check_file, check_limit, damaged

logging.getLogger("trimesh").addHandler(logging.NullHandler())  # It logs a lost texture with a traceback.


class _OwnFolder:
    """Serves trimesh the materials and textures that a mesh names, from the mesh's folder alone."""

    def __init__(self, scan: Path) -> None:
        self.scan = scan

    def get(self, name: str) -> bytes:
        if (path := in_folder(self.scan, name)) is None:
            raise OSError(f"{name} is not in the mesh's folder")
        check_file(path, MAX_SCAN_BYTES)
        return path.read_bytes()

    __getitem__ = get


def load(loader: Callable[..., dict], path: Path, data: bytes, color: bool) -> dict[str, Any]:
    return loader(BytesIO(data), resolver=_OwnFolder(path), skip_materials=not color, fix_texture=color)


def contents_of(shape: dict[str, Any], color: bool) -> Contents:
    """One mesh or cloud, as a loader of trimesh gives it."""
    from trimesh.geometry import triangulate_quads

    if "vertices" not in shape:
        raise damaged("holds no points")
    triangles = np.reshape(triangulate_quads(shape.get("faces", [])), (-1, 3))
    contents = Contents(points=np.asarray(shape["vertices"]), triangles=triangles)
    if color:
        contents.color = _colors(shape, triangles)
    return contents


def all_contents_of(loaded: dict[str, Any], color: bool) -> Contents:
    """For loaders that give either one mesh, or several by name."""
    return joined(contents_of(shape, color) for shape in loaded.get("geometry", {"": loaded}).values())


def joined(parts: Iterable[Contents]) -> Contents:
    """Several meshes as one. Where only some have colour, the others are black."""
    clouds, faces, colors = [], [], []
    points, triangles, has_color = 0, 0, False
    for part in parts:
        assert part.points is not None and part.triangles is not None
        clouds.append(part.points)
        faces.append(part.triangles.astype(np.int64) + points)
        colors.append(np.zeros(part.points.shape, np.uint8) if part.color is None else part.color)
        has_color |= part.color is not None
        check_limit(points := points + len(part.points), MAX_POINTS, "points")
        check_limit(triangles := triangles + len(part.triangles), MAX_TRIANGLES, "triangles")
    if not points:
        raise damaged("holds no points")
    color = np.concatenate(colors) if has_color else None
    return Contents(points=np.concatenate(clouds), triangles=np.concatenate(faces), color=color)


def texture_of(shape: dict[str, Any]) -> np.ndarray | None:
    material = getattr(shape.get("visual"), "material", None)
    image = getattr(material, "baseColorTexture", None) or getattr(material, "image", None)
    # trimesh makes up a grey 2×2 texture, which has no format, where it finds none.
    return pixels_of(image) if image and image.format in ("PNG", "JPEG", "BMP", "TIFF", "WEBP") else None


def _colors(shape: dict[str, Any], triangles: np.ndarray) -> np.ndarray | None:
    if (texture := texture_of(shape)) is not None and (uv := shape["visual"].uv) is not None:
        return sampled(texture, uv[:, 0], 1 - uv[:, 1])
    colors, of_faces = shape.get("vertex_colors"), shape.get("face_colors")
    if colors is None and of_faces is not None:
        colors = np.zeros((len(shape["vertices"]), of_faces.shape[1]), of_faces.dtype)
        colors[triangles] = of_faces[:, None]
    if colors is None or len(colors) != len(shape["vertices"]):
        return None
    # Some programs that declare 16 bits use only the low 8.
    return colors[:, :3] / 257 if colors[:, :3].max() > 255 else colors[:, :3]
