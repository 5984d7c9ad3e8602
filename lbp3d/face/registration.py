"""Putting a colour picture on a face, and mending one that is shifted, zoomed or in BGR order."""

import numpy as np
from numpy.lib.stride_tricks import sliding_window_view

from lbp3d._support.jit import fast_kernel
from lbp3d.face import cylinder
from lbp3d.face.appearance import COARSE, Appearance, detail, is_bgr, log_brightness, softened
from lbp3d.geometry.camera import Camera
from lbp3d.geometry.rotation import transformed

# A camera's two lenses are up to about 50 mm apart, mostly sideways, and their scales differ by up to 45%.
_STEP_MM = 4.0
_MOST_STEPS = np.array([14, 8])
_ZOOMS = 1.13 ** np.arange(-3, 4)
# The search is only right to about 5 mm, so a picture is moved only if that makes it agree far better.
_GOOD_ENOUGH, _LEAST_MENDED, _LEAST_GAIN = 0.55, 0.62, 0.18
# The agreement that a zoom must add to a plain shift, since one of six will often fit better by chance.
_ZOOM_PENALTY = 0.03


def color_on_face(
    picture: np.ndarray, camera: Camera, pose: np.ndarray, radius: np.ndarray, viewpoint: np.ndarray
) -> np.ndarray:
    """The uint8 RGB of each cell, closed holes included: the eyes often have no depth, but matter most.

    A picture that cannot be mended is left as it is, and `lbp3d.color.quality` then rates it low.
    """
    points = transformed(cylinder.to_points(radius).reshape(-1, 3), pose)
    places = camera.project(points)[:, :2].reshape(*cylinder.SHAPE, 2)
    step = _STEP_MM * camera.fx / abs(pose[2, 3])
    color = _sampled(picture, _registered(picture, places, step, Appearance(radius, viewpoint)))
    return color[..., ::-1].copy() if is_bgr(color) else color


def _registered(picture: np.ndarray, places: np.ndarray, step: float, appearance: Appearance) -> np.ndarray:
    """Where the cells lie in the picture, given their `places` in the depth frame. `step` is in pixels."""

    def agreement(candidate: np.ndarray) -> float:
        return appearance.agreement(_sampled(picture, candidate[COARSE]))

    as_given = agreement(places)
    if not 0 < as_given < _GOOD_ENOUGH:
        return places
    centre = (np.array(picture.shape[1::-1]) - 1) / 2
    zoomed = (centre + zoom * (places - centre) for zoom in _ZOOMS)
    candidates = [
        start + _best_shift(picture, start, zoom * step, appearance)
        for zoom, start in zip(_ZOOMS, zoomed, strict=True)
    ]
    agreements = np.array([agreement(candidate) for candidate in candidates])
    best = np.argmax(agreements - _ZOOM_PENALTY * (_ZOOMS != 1))
    return candidates[best] if agreements[best] >= max(_LEAST_MENDED, as_given + _LEAST_GAIN) else places


def _best_shift(picture: np.ndarray, places: np.ndarray, step: float, appearance: Appearance) -> np.ndarray:
    """Try every shift at once, on a patch of the picture that has one pixel for each step."""
    places = places[COARSE][appearance.judged]
    corner = places.min(axis=0)
    columns, rows = ((places - corner) / step).round().astype(int).T
    width, height = 2 * _MOST_STEPS + 1
    grid = np.dstack(np.meshgrid(np.arange(columns.max() + width), np.arange(rows.max() + height)))
    patch = _sampled(picture, corner + (grid - _MOST_STEPS) * step)
    details = softened(detail(log_brightness(patch), _STEP_MM))
    shifted = sliding_window_view(details, (height, width))[rows, columns].reshape(len(rows), -1)
    down, across = divmod(appearance.explained(shifted.T).argmax(), width)
    return ((across, down) - _MOST_STEPS) * step


def _sampled(picture: np.ndarray, places: np.ndarray) -> np.ndarray:
    """(H, W, 3) uint8 colours at (H, W, 2) columns and rows."""
    return _bilinear(np.ascontiguousarray(picture), np.ascontiguousarray(places, np.float32))


@fast_kernel
def _bilinear(picture: np.ndarray, places: np.ndarray) -> np.ndarray:
    """Black pixels were not seen, so they are left out of the mean and do not darken their neighbours."""
    colors = np.zeros((places.shape[0], places.shape[1], 3), np.uint8)
    for i, j in np.ndindex(places.shape[:2]):
        column, row = places[i, j, 0], places[i, j, 1]
        if not (0 <= column < picture.shape[1] - 1 and 0 <= row < picture.shape[0] - 1):
            continue
        red = green = blue = total = 0.0
        for y in range(int(row), int(row) + 2):
            for x in range(int(column), int(column) + 2):
                if picture[y, x, 0] | picture[y, x, 1] | picture[y, x, 2]:
                    weight = (1 - abs(row - y)) * (1 - abs(column - x))
                    red += weight * picture[y, x, 0]
                    green += weight * picture[y, x, 1]
                    blue += weight * picture[y, x, 2]
                    total += weight
        if total > 0.25:
            for channel, value in enumerate((red, green, blue)):
                colors[i, j, channel] = value / total + 0.5
    return colors
