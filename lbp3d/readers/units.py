"""The unit of a file that records none. Only units far apart are guessed: one head cannot tell close ones."""

import numpy as np

from lbp3d.geometry.camera import Camera
from lbp3d.readers.contents import Unusable

FITS_A_HEAD = "guessed: of the usual units, the one that fits a head"
LENGTHS = {1.0: "millimetres", 1000.0: "metres", 10.0: "centimetres"}  # the likeliest first
# Millimetres a count, with who writes them. These must be given, or come with the camera.
SENSOR_COUNTS = {0.25: "RealSense L515", 0.2: "TUM RGB-D", 0.125: "RealSense SR300", 0.1: "RealSense D405"}
# Inches, decimetres, tenths of a millimetre and micrometres. Depth cameras write none of these.
_SCANNER_LENGTHS = (25.4, 100.0, 0.1, 0.001)
_HEAD, _BUST = 240.0, 700.0  # mm, along the longest side
_SAMPLES = 4096

_NEAREST, _USUAL, _STILL_USUAL = 150.0, 700.0, 2500.0  # mm from the camera
_FACE_WIDTH = 110.0  # mm, of a small one
_FEWEST_PIXELS_ACROSS = 16
_LARGEST_SCENE = 20_000.0
_WIDEST_SPACING = 20.0  # mm between points


def sample_of(depth: np.ndarray) -> tuple[np.ndarray, int]:
    """A few thousand of a frame's known depths in rising order, and the step between their pixels."""
    step = 1 + int(np.sqrt(depth.size / _SAMPLES))
    values = depth[::step, ::step]
    return np.sort(values[np.isfinite(values)]).astype(float), step


def frame_units(depth: np.ndarray, camera: Camera, usual: float | None) -> list[float]:
    """Millimetres a count for (H, W) depth with NaN missing, the likeliest first.

    `usual` is the camera's own. Its driver may still have turned that into millimetres or metres.
    """
    values, step = sample_of(depth)
    if not len(values):
        return [usual or 1.0]
    near = values[len(values) // 50]

    def could_show_a_head(unit: float) -> bool:
        # The face must fit in the frame, span enough pixels, and find enough surface at such distances.
        nearest = max(_NEAREST, _FACE_WIDTH * camera.fx / max(depth.shape))
        farthest = _FACE_WIDTH * camera.fx / _FEWEST_PIXELS_ACROSS
        first, last = values.searchsorted([nearest / unit, farthest / unit])
        area = np.square(values[first:last] * unit * step).sum() / (camera.fx * camera.fy)
        return bool(area > _FACE_WIDTH**2 / 3 and (unit in (1, usual) or near * unit >= _NEAREST))

    def oddness(unit: float) -> float:
        if unit == usual:
            return -2
        return -1 if _NEAREST <= near * unit <= _STILL_USUAL else abs(np.log(near * unit / _USUAL))

    # Centimetres are a last resort, for frames whose nearest things no camera could measure in millimetres.
    lengths = [unit for unit in LENGTHS if unit != 10 or near < _NEAREST]
    units = dict.fromkeys([usual, *lengths] if usual else lengths)
    return sorted(filter(could_show_a_head, units), key=oddness) or [usual or 1.0]


def cloud_units(points: np.ndarray, is_mesh: bool) -> list[float]:
    """Millimetres a unit for (N, 3) finite points, the likeliest first."""
    extent = extent_of(points)
    fitting = [unit for unit in LENGTHS if _FACE_WIDTH * 0.7 <= extent * unit <= _LARGEST_SCENE]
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

    def fits(unit: float) -> bool:
        return 20 < typical_length * unit < 100_000

    if typical_length <= 0 or fits(scale):
        return
    meant, meaning = (scale * 1000, "metres a count") if scale < 1 else (1000 / scale, "counts a metre")
    hint = (
        f"if you meant {meaning}, that is {meant:g}" if fits(meant) else "1 for millimetres, 1000 for metres"
    )
    raise Unusable(
        f"--depth-scale {scale:g} makes the scene {typical_length * scale:,.3g} mm deep; "
        f"give millimetres a count: {hint}"
    )


def check_byte_order(counts: np.ndarray) -> None:
    """Refuse 16-bit pixels whose neighbours are far more alike once their two bytes change places."""
    rows = counts[:: 1 + len(counts) // 16]
    if counts.itemsize != 2 or counts.dtype.kind == "f" or not rows.size:
        return
    as_read = rows.astype(np.uint16)
    seen = (as_read[:, 1:] != as_read[:, :-1]) & (as_read[:, 1:] > 0) & (as_read[:, :-1] > 0)
    if seen.sum() < 32:
        return
    steps = np.abs(np.diff(as_read.astype(np.int32)))[seen]
    if (steps >= 255).mean() < 0.9:
        return
    if np.median(np.abs(np.diff(as_read.byteswap().astype(np.int32)))[seen]) < np.median(steps) / 8:
        raise Unusable(
            "the two bytes of each pixel are swapped; save it again in the right byte order "
            "(NumPy's byteswap() does that; PNG and PGM are big-endian)"
        )
