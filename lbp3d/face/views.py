"""Any scan as the depth images that the face finder works on, one for each way it might lie."""

from collections.abc import Iterator
from dataclasses import replace

import numpy as np

from lbp3d.face.drawing import View, finite_sample, percentiles, view_from
from lbp3d.geometry.camera import Camera
from lbp3d.geometry.rotation import pose_matrix, rotation_matrix
from lbp3d.readers.units import FITS_A_HEAD
from lbp3d.scan import Scan

# The yaw and pitch of a viewer on each side, likeliest first: y up, a camera's y down, z up, and the rest.
_SIDES = [(0, 0), (0, 180), (0, -90), (180, 90), (90, 0), (-90, 0)]
_SMALLEST_FACE, _WIDEST_SCENE = 60.0, 30_000.0
MOST_SEARCHED_POINTS = 400_000


def rescaled(scan: Scan, factor: float) -> Scan:
    if factor == 1:
        return scan
    depth, points = (
        None if array is None else array * np.float32(factor) for array in (scan.depth, scan.points)
    )
    landmarks = {name: place * factor for name, place in scan.landmarks.items()}
    provenance = scan.provenance._replace(unit=scan.provenance.unit * factor)
    if provenance.is_guess:
        provenance = provenance._replace(unit_reason=FITS_A_HEAD)
    other_scales = tuple(other / factor for other in (1.0, *scan.other_scales) if other != factor)
    return replace(
        scan,
        depth=depth,
        points=points,
        landmarks=landmarks,
        other_scales=other_scales,
        provenance=provenance,
    )


def thinned(scan: Scan) -> Scan:
    """A very large cloud or mesh as a sample of its points, which is enough to find a face in."""
    if scan.points is None or len(scan.points) <= MOST_SEARCHED_POINTS:
        return scan
    kept = np.random.default_rng(0).random(len(scan.points)) < MOST_SEARCHED_POINTS / 2 / len(scan.points)
    return replace(scan, points=scan.points[kept], triangles=None, color=None)


def views(scan: Scan) -> Iterator[View]:
    """A frame, or a cloud or mesh from each side; and then those again, turned by quarters."""
    turned = []
    for view in upright_views(scan):
        turned.append(view)
        yield view
    for _ in range(3):
        turned = [_quarter_turn(view) for view in turned]
        yield from turned


def upright_views(scan: Scan) -> Iterator[View]:
    """A frame as it is, or a cloud or mesh from each side."""
    if scan.points is None:
        assert scan.depth is not None and scan.camera is not None
        yield View(np.ascontiguousarray(scan.depth, np.float32), scan.camera, scan.color, np.eye(4))
        return
    sample = finite_sample(scan.points)
    if (
        len(sample) >= 100
        and _SMALLEST_FACE < sorted(np.ptp(percentiles(sample, 0.2, 99.8), 0))[1] < _WIDEST_SCENE
    ):
        yield from (view_from(scan, rotation_matrix(*side)) for side in _SIDES)


def _quarter_turn(view: View) -> View:
    """The same frame turned anticlockwise, as from a camera that was held on its side."""
    depth, camera, color, to_scan = view
    return View(
        np.ascontiguousarray(np.rot90(depth)),
        Camera(camera.fy, camera.fx, camera.cy, depth.shape[1] - 1 - camera.cx),
        None if color is None else np.rot90(color),
        to_scan @ pose_matrix(rotation_matrix(roll=-90), np.zeros(3)),
    )
