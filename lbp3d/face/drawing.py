"""Drawing a cloud or mesh as a depth image."""

from typing import NamedTuple

import numpy as np

from lbp3d._support.jit import kernel
from lbp3d.geometry.camera import Camera
from lbp3d.geometry.filters import close_pinholes
from lbp3d.geometry.raster import rasterize
from lbp3d.geometry.rotation import pose_matrix
from lbp3d.geometry.splat import splat
from lbp3d.scan import Scan

_STANDOFF = 2000.0
_PIXEL, _MAX_SIDE = 1.2, 1400
# Splatting blurs by the spacing of the points, so a cloud with gaps of more mm than this is triangulated.
_SPARSE, _MAX_TRIANGULATED = 2.6, 30_000
_LONGEST_EDGE = 40.0  # A longer edge bridges a gap; it is not skin.


class View(NamedTuple):
    """A depth image with its camera, its colour, and the (4, 4) pose of that camera in the scan's axes."""

    depth: np.ndarray
    camera: Camera
    color: np.ndarray | None
    to_scan: np.ndarray


def view_from(scan: Scan, rotation: np.ndarray, target: np.ndarray | None = None) -> View:
    """Draw a cloud or mesh for a viewer with the given axes; with `target`, only the head at that place."""
    assert scan.points is not None
    points = np.array(scan.points, np.float32, order="C")
    if target is not None:
        points[np.linalg.norm(points - target, axis=1) > 250] = np.nan
    sample = (finite_sample(points) @ rotation).astype(np.float32)
    low, high = percentiles(sample, 0.2, 99.8)
    slopes = np.maximum(*np.abs(sample.T[:2])) < -1.5 * sample[:, 2]
    # Points that all lie well ahead of the origin were most likely seen from there.
    from_origin = target is None and high[2] < -150 and slopes.mean() > 0.99
    eye = np.zeros(3) if from_origin else np.append((low + high)[:2] / 2, high[2] + _STANDOFF)
    _move_before(points, np.array(rotation, float, order="C"), eye)
    triangles = scan.triangles
    camera, shape = _frame(points, sparse=triangles is None)
    if triangles is None and len(points) <= _MAX_TRIANGULATED and (eye[2] - high[2]) / camera.fx > _SPARSE:
        triangles = _triangulate(camera.project(points), shape)
        camera, shape = _frame(points, sparse=False)
    samples = camera.project(points)
    if scan.color is not None:
        samples = np.hstack([samples, scan.color])
    if triangles is not None:
        image = rasterize(samples, _skin(points, np.ascontiguousarray(triangles, np.int32)), shape)
    else:
        image = splat(samples, shape, 8.0)
        close_pinholes(image)
    color = None if scan.color is None else np.nan_to_num(image[..., 1:]).round().astype(np.uint8)
    return View(image[..., 0].copy(), camera, color, pose_matrix(rotation, rotation @ eye))


@kernel
def _move_before(points: np.ndarray, rotation: np.ndarray, eye: np.ndarray) -> None:
    """Bring points into the viewer's axes, in place. Those that are not well ahead become NaN."""
    for index in range(len(points)):
        x, y, z = points[index, 0], points[index, 1], points[index, 2]
        ahead = x * rotation[0, 2] + y * rotation[1, 2] + z * rotation[2, 2] - eye[2] < -50
        for axis in range(3):
            place = x * rotation[0, axis] + y * rotation[1, axis] + z * rotation[2, axis] - eye[axis]
            points[index, axis] = place if ahead else np.nan


@kernel
def _skin(points: np.ndarray, triangles: np.ndarray) -> np.ndarray:
    """The triangles whose corners are all known and near each other."""
    kept, count = np.empty_like(triangles), 0
    for index in range(len(triangles)):
        # Unsigned, to spare the tests for negative indices.
        a, b, c = (
            np.uint32(triangles[index, 0]),
            np.uint32(triangles[index, 1]),
            np.uint32(triangles[index, 2]),
        )
        if max(a, b, c) >= len(points):
            raise IndexError("a triangle has a corner that is not among the points")
        is_short = True
        for axis in range(3):
            p, q, r = points[a, axis], points[b, axis], points[c, axis]
            is_short &= (
                (abs(p - q) < _LONGEST_EDGE) & (abs(q - r) < _LONGEST_EDGE) & (abs(r - p) < _LONGEST_EDGE)
            )
        kept[count, 0], kept[count, 1], kept[count, 2] = a, b, c
        count += is_short
    return kept[:count]


def _triangulate(projected: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Join the points of a cloud's near side, given as column, row and depth."""
    from scipy.ndimage import minimum_filter
    from scipy.spatial import Delaunay, QhullError

    nearest = minimum_filter(np.nan_to_num(splat(projected, shape)[..., 0], nan=np.inf), 3)
    near_side = np.flatnonzero(np.isfinite(projected[:, 2]))
    columns, rows = np.clip(projected[near_side, :2].round(), 0, np.array(shape[::-1]) - 1).astype(int).T
    near_side = near_side[projected[near_side, 2] < nearest[rows, columns] + _LONGEST_EDGE]
    try:
        return near_side[Delaunay(projected[near_side, :2]).simplices]
    except QhullError:  # The points lie on a line.
        return np.empty((0, 3), int)


def finite_sample(points: np.ndarray) -> np.ndarray:
    """At most some tens of thousands of the finite points."""
    finite = np.flatnonzero(np.isfinite(points[:, 0] + points[:, 1] + points[:, 2]))
    return points.take(finite[:: len(finite) // 20_000 + 1], axis=0)


def percentiles(sample: np.ndarray, *shares: float) -> np.ndarray:
    """Of each column. NumPy sorts rows several times faster than its own `percentile` selects."""
    ranks = np.arange(len(sample))
    wanted = np.array(shares) / 100 * ranks[-1]
    return np.array([np.interp(wanted, ranks, column) for column in np.sort(sample.T.copy())]).T


def _frame(points: np.ndarray, sparse: bool) -> tuple[Camera, tuple[int, int]]:
    """A camera at the origin that takes in the points, with pixels no finer than a cloud can fill."""
    sample = Camera(1, 1, 0, 0).project(finite_sample(points))
    low, high = percentiles(sample, 0.05, 99.95)
    near = percentiles(sample[:, 2:], 5).item()
    low, high = low[:2] - 25 / near, high[:2] + 25 / near
    pixel = max(_PIXEL / near, float((high - low).max()) / _MAX_SIDE)
    if sparse:
        cell = max(10 / near, float((high - low).max()) / 80)
        cells = np.floor(sample[:, :2] / cell).astype(np.int64)
        covered = len(np.unique(cells[:, 0] * 1_000_003 + cells[:, 1])) * cell**2
        pixel = max(pixel, 0.95 * np.sqrt(covered / np.isfinite(points[:, 2]).sum()))
    width, height = np.ceil((high - low) / pixel).astype(int) + 1
    return Camera(1 / pixel, 1 / pixel, -low[0] / pixel, -low[1] / pixel), (int(height), int(width))
