"""Depth frames and meshes, in millimetres: x right, y up, z toward the viewer."""

import json
from pathlib import Path
from typing import NamedTuple

import numpy as np


class Frame(NamedTuple):
    """`depth` is NaN where missing, and `camera` is fx, fy, cx, cy."""

    depth: np.ndarray
    camera: tuple


def unproject(depth, camera):
    fx, fy, cx, cy = camera
    rows, columns = np.ogrid[: depth.shape[0], : depth.shape[1]]
    return np.dstack([(columns - cx) / fx * depth, (cy - rows) / fy * depth, -depth])


def read_frame(path):
    from PIL import Image

    depth = np.asarray(Image.open(path), np.float32)
    depth[depth == 0] = np.nan
    cameras = (folder / "camera.json" for folder in Path(path).parents)
    matrix = json.loads(next(filter(Path.exists, cameras)).read_text())["intrinsic_matrix"]
    return Frame(depth, (matrix[0], matrix[4], matrix[6], matrix[7]))


def read_points(path):
    import trimesh

    return np.asarray(trimesh.load(path, process=False).vertices)


def read_scan(path):
    return read_frame(path) if Path(path).suffix == ".png" else read_points(path)
