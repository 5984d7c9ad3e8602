"""Guessing the unit of a file that records none: the ones under which a head could be in the scene."""

import numpy as np

from lbp3d.geometry.camera import Camera
from lbp3d.readers.contents import Unusable

_LENGTHS = (1.0, 1000.0, 10.0)  # millimetres, metres, centimetres: the likeliest first
# Each unit that is offered is one more chance of a false face, so offer a sensor's only where nothing
# would lie nearer than it can measure, in mm.
_SENSOR_COUNTS = {0.25: 350.0, 0.2: 450.0, 0.125: 250.0, 0.1: 200.0}
# Inches, decimetres, tenths of a millimetre and micrometres. Depth cameras write none of these.
_SCANNER_LENGTHS = (25.4, 100.0, 0.1, 0.001)
_HEAD, _BUST = 240.0, 700.0  # mm, along the longest side
_SAMPLES = 4096

_NEAREST, _USUAL, _STILL_USUAL = 150.0, 700.0, 2500.0  # mm from the camera
_FACE_WIDTH = 110.0  # mm, of a small one
_FEWEST_PIXELS_ACROSS = 16
_LARGEST_SCENE = 20_000.0
_WIDEST_SPACING = 20.0  # mm between points


def frame_units(depth: np.ndarray, camera: Camera, usual: float | None) -> list[float]:
    """Millimetres a count for (H, W) depth with NaN missing, the likeliest first."""
    step = 1 + int(np.sqrt(depth.size / _SAMPLES))
    values = depth[::step, ::step]
    values = np.sort(values[np.isfinite(values)]).astype(float)
    if not len(values):
        return [1.0]
    near = values[len(values) // 50]

    def could_show_a_head(unit: float) -> bool:
        # The face must fit in the frame, span enough pixels, and find enough surface at such distances.
        nearest = max(_NEAREST, _FACE_WIDTH * camera.fx / max(depth.shape))
        farthest = _FACE_WIDTH * camera.fx / _FEWEST_PIXELS_ACROSS
        first, last = values.searchsorted([nearest / unit, farthest / unit])
        area = np.square(values[first:last] * unit * step).sum() / (camera.fx * camera.fy)
        return bool(
            area > _FACE_WIDTH**2 / 3
            and (unit in (1, usual) or near * unit >= _SENSOR_COUNTS.get(unit, _NEAREST))
        )

    def oddness(unit: float) -> float:
        if unit == usual:
            return -2
        if unit in _LENGTHS and _NEAREST <= near * unit <= _STILL_USUAL:
            return -1
        return abs(np.log(near * unit / _USUAL))

    counts = (usual,) if usual else tuple(_SENSOR_COUNTS) if (values % 1 == 0).all() else ()
    return sorted(filter(could_show_a_head, dict.fromkeys(counts + _LENGTHS)), key=oddness) or [1.0]


def cloud_units(points: np.ndarray, is_mesh: bool) -> list[float]:
    """Millimetres a unit for (N, 3) finite points, the likeliest first."""
    extent = extent_of(points)
    fitting = [unit for unit in _LENGTHS if _FACE_WIDTH * 0.7 <= extent * unit <= _LARGEST_SCENE]
    # A mesh may spend its vertices on the face alone, so allow it to be sparser on the whole.
    widest = _WIDEST_SPACING * (2 if is_mesh else 1)
    units = [unit for unit in fitting if extent * unit / np.sqrt(len(points)) <= widest] or fitting[:1]
    if is_mesh or not units:
        # Offered only where they make the whole scan a head, and ahead of a unit that makes it less.
        rare = [unit for unit in _SCANNER_LENGTHS if _FACE_WIDTH <= extent * unit <= _BUST]
        units += sorted(rare, key=lambda unit: abs(np.log(extent * unit / _HEAD)))
        units.sort(key=lambda unit: extent * unit < _FACE_WIDTH)
    return units or [1.0]


def extent_of(points: np.ndarray) -> float:
    """The longest side of the box that holds all but stray points."""
    sample = np.sort(points[:: 1 + len(points) // _SAMPLES].T.copy())
    strays = sample.shape[1] // 100
    return float((sample[:, -1 - strays] - sample[:, strays]).max())


def check_depth_scale(scale: float, typical_length: float) -> None:
    """Catch a scale given in metres a count, as RealSense has it, or in counts a metre, as Open3D does."""
    if typical_length > 0 and not 20 < typical_length * scale < 100_000:
        raise Unusable(
            f"--depth-scale {scale:g} makes the scene {typical_length * scale:,.3g} mm deep; "
            "give millimetres a count: 1 for millimetres, 1000 for metres"
        )
