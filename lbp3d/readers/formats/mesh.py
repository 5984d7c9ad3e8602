"""Parsing with trimesh. It is slow to import, so each format checks its own header first."""

import logging
from io import BytesIO
from pathlib import Path
from typing import Any

import numpy as np

from lbp3d.geometry.rotation import transformed
from lbp3d.limits import MAX_POINTS, MAX_SCAN_BYTES, MAX_TRIANGLES
from lbp3d.readers.color import in_folder, pixels_of, sampled
from lbp3d.readers.contents import Contents, check_file, check_limit, damaged, decoding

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


def load(path: Path, data: bytes, color: bool) -> Contents:
    import trimesh

    kind = path.suffix.lower()[1:]
    with decoding(f"{kind.upper()} file"):
        resolver: Any = _OwnFolder(path)
        options: dict[str, Any] = {"process": False, "skip_materials": not color, "fix_texture": color}
        scene = trimesh.load_scene(BytesIO(data), kind, resolver, **options)
        placed = [
            (pose, scene.geometry[name]) for pose, name in map(scene.graph.get, scene.graph.nodes_geometry)
        ]
        placed = [pair for pair in placed if isinstance(pair[1], trimesh.Trimesh | trimesh.PointCloud)]
        if not placed:
            raise damaged("holds no points")
        sizes = [len(shape.vertices) for _, shape in placed]
        faces = [np.reshape(getattr(shape, "faces", []), (-1, 3)) for _, shape in placed]
        check_limit(sum(sizes), MAX_POINTS, "points")
        check_limit(sum(map(len, faces)), MAX_TRIANGLES, "triangles")
        clouds = [
            shape.vertices if np.array_equal(pose, np.eye(4)) else transformed(shape.vertices, pose)
            for pose, shape in placed
        ]
        faces = [
            part + start if start else part
            for part, start in zip(faces, np.cumsum([0, *sizes]), strict=False)
        ]
        contents = Contents(
            points=np.concatenate(clouds, dtype=np.float32),
            triangles=np.concatenate(faces, dtype=np.int32, casting="unsafe"),
        )
        if color:
            parts = [_colors(shape.visual) for _, shape in placed]
            if any(part is not None for part in parts):
                black = (np.zeros((size, 3), np.uint8) for size in sizes)
                contents.color = np.concatenate(
                    [b if p is None else p for p, b in zip(parts, black, strict=True)]
                )
        return contents


def _colors(visual: Any) -> np.ndarray | None:
    if visual.kind != "texture":
        colors = np.asarray(visual.vertex_colors)
        return colors[:, :3] if visual.kind and colors.ndim == 2 and len(colors) else None
    image = getattr(visual.material, "baseColorTexture", None) or getattr(visual.material, "image", None)
    # trimesh makes up a grey 2×2 texture where it finds none.
    if image is None or image.format not in ("PNG", "JPEG", "BMP", "TIFF", "WEBP") or visual.uv is None:
        return None
    return sampled(pixels_of(image), visual.uv[:, 0], 1 - visual.uv[:, 1])
