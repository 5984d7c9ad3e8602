"""Each format by the quickest usual library: a frame as float32 with NaN, or points and triangles."""

import numpy as np


def _depth(counts):
    depth = counts.astype(np.float32)
    depth[depth == 0] = np.nan
    return depth


def picture(path):
    from PIL import Image

    return _depth(np.asarray(Image.open(path)))


def tiff(path):
    import tifffile

    return _depth(tifffile.imread(path))


def npy(path):
    return _depth(np.load(path))


def csv_frame(path):
    return _depth(np.loadtxt(path, np.float32, delimiter=","))


def table(path, **options):
    return np.loadtxt(path, np.float32, **options), None


def csv_points(path):
    return table(path, delimiter=",")


def text_pcd(path):
    return table(path, skiprows=10)


def binary_pcd(path):
    from pypcd4 import PointCloud

    return PointCloud.from_path(path).numpy(("x", "y", "z")), None


def mesh(path):
    import trimesh

    # STL repeats each corner, which processing merges.
    shape = trimesh.load(path, process=path.suffix == ".stl")
    shape = shape.to_mesh() if isinstance(shape, trimesh.Scene) else shape
    return np.asarray(shape.vertices, np.float32), np.asarray(shape.faces) if hasattr(
        shape, "faces"
    ) else None


def vrml(path):
    """Only a file with one shape, and a vertex or a triangle a line."""
    points, corners = (part.partition("]")[0].splitlines() for part in path.read_text().split("[")[1:])
    triangles = np.loadtxt(corners, np.int32, delimiter=",", usecols=(0, 1, 2))
    return np.loadtxt(points, np.float32, comments=","), triangles


def frgc(path):
    planes = np.loadtxt(path, np.float32, skiprows=3)
    return planes[1:, planes[0] > 0].T, None


def bosphorus(path):
    name_length = int(np.fromfile(path, "<u2", 1, offset=12)[0])
    planes = np.fromfile(path, "<f8", offset=18 + name_length).reshape(5, -1)[:3]
    return planes[:, planes[2] != -1e9].T.astype(np.float32), None


def eurecom_text(path):
    return _depth(np.loadtxt(path, np.float32, usecols=2).reshape(256, 256))


def eurecom_obj(path):
    return _depth(-np.loadtxt(path, np.float32, comments=("#", "g"), usecols=3).reshape(256, 256))
