"""Whether a picture belongs on a surface: how much of its light and dark the shape of the face explains.

Hollows get less light than ridges, slopes are shaded by where the light comes from, and the eyes, brows,
nostrils and mouth are darker than the skin about them. Each of these cues may be of any strength, or absent.
Only local ratios of brightness are used, so skin tone and exposure cancel, and grey pictures work too.
"""

from functools import cache

import numpy as np

from lbp3d.face import cylinder
from lbp3d.face.template import template
from lbp3d.geometry.filters import smooth

# Every second cell of the cylinder, so about 3 mm apart.
COARSE = np.s_[::2, ::2]
# The distance from the middle, the height over the nose tip, and the Gaussian width and height, in mm.
_DARK_MARKS = {
    "iris": (31, 31, 4, 3.5),
    "eye": (31, 33, 12, 5),
    "low brow": (32, 46, 15, 3.5),
    "high brow": (32, 56, 15, 3.5),
    "nostril": (9, -13, 5, 3),
    "mouth": (0, -38, 17, 3.5),
}
_HALF_WIDTH, _HALF_HEIGHT, _MIDDLE = 62.0, 70.0, 5.0
# Detail lies between these two blurs, in mm. Below is noise; above are the light's fall-off and skin tone.
_FINE, _BROAD, _CELL = 2.4, 10.5, 3.0
# The cosine to the line of sight under which skin covers too few pixels to be judged.
_LEAST_FACING = 0.25
_FEWEST_CELLS = 100
# Added before taking logarithms, so that the noise of dark pixels is not blown up.
BLACK_LEVEL = 8
_GREY_TOLERANCE = 0.01


class Appearance:
    """The patterns of light and dark that a surface allows.

    Attributes:
        judged: the `COARSE` cells that are compared. If there are too few, no picture agrees.
    """

    def __init__(self, radius: np.ndarray, viewpoint: np.ndarray) -> None:
        marks, inner_face = _marks()
        radius = radius[COARSE]
        surface = np.where(np.isnan(radius), np.nan, smooth(radius, 1.0)[0])
        normals = normals_of(cylinder.to_points(surface.repeat(2, axis=0).repeat(2, axis=1))[COARSE])
        facing = normals @ viewpoint.astype(np.float32)
        self._visible = (facing > _LEAST_FACING) & np.isfinite(radius)
        self.judged = self._visible & inner_face
        relief = surface - smooth(radius, 3.0)[0]
        shading = np.where(self._visible, [normals[..., 0], normals[..., 1], facing, relief], np.nan)
        self._axes = _orthonormal(np.stack([cue[self.judged] for cue in (*map(detail, shading), *marks)]))

    def agreement(self, color: np.ndarray) -> float:
        """From 0 to 1, for uint8 RGB on the `COARSE` cells. Chance gives about 0.35, and a face 0.65."""
        details = detail(np.where(self._visible, log_brightness(color), np.nan))[self.judged]
        return float(self.explained(softened(details)[None])[0])

    def explained(self, details: np.ndarray) -> np.ndarray:
        """The correlation of each row of (N, judged cells) details with the pattern that suits it best."""
        if details.shape[1] < _FEWEST_CELLS:
            return np.zeros(len(details))
        strengths = details @ self._axes
        # Light may come from either side, but no other cue is ever reversed.
        strengths[:, 1:] = np.maximum(strengths[:, 1:], 0)
        energy = np.einsum("ij,ij->i", details, details)
        return np.sqrt(np.einsum("ij,ij->i", strengths, strengths) / (energy + 1e-6))


def is_bgr(color: np.ndarray) -> bool:
    """Whether a face's red and blue are swapped. Skin of every tone reflects more red than blue."""
    cells = color[COARSE][_marks()[1]]
    logs = np.log(cells[cells.any(axis=1)] + np.float32(BLACK_LEVEL))
    # Shine and the whites of the eyes are neutral, so the extremes say more than the middle does.
    return len(logs) > 0 and bool(np.percentile(logs[:, 2] - logs[:, 0], [5, 95]).mean() > _GREY_TOLERANCE)


def log_brightness(color: np.ndarray) -> np.ndarray:
    """Of (..., 3) uint8 RGB; NaN where it is black, which marks what was not seen."""
    total = color @ np.ones(3, np.float32)
    return np.where(total > 0, np.log(total / 3 + BLACK_LEVEL), np.float32(np.nan))


def detail(image: np.ndarray, mm_per_pixel: float = _CELL) -> np.ndarray:
    """Keep what is about the size of an eye or a lip. NaN stays NaN."""
    fine, broad = (smooth(image, sigma / mm_per_pixel)[0] for sigma in (_FINE, _BROAD))
    return np.where(np.isnan(image), image, fine - broad)


def softened(details: np.ndarray) -> np.ndarray:
    """Limit the strongest details, so that a beard or a frame of glasses does not outweigh the rest."""
    known = details[np.isfinite(details)]
    usual = np.median(np.abs(known)) if known.size else 0
    return np.nan_to_num(np.tanh(details / np.float32(2 * usual + 1e-4)))


def normals_of(points: np.ndarray) -> np.ndarray:
    """The outward unit normals of a grid of the cylinder's points."""
    normals = np.cross(*np.gradient(points, axis=(0, 1)))
    return normals / np.linalg.norm(normals, axis=2, keepdims=True)


def _orthonormal(cues: np.ndarray) -> np.ndarray:
    """(cells, cues): the orthonormal patterns that are nearest to the cues, so each keeps its meaning."""
    cues = cues / (np.linalg.norm(cues, axis=1, keepdims=True) + 1e-2)
    values, vectors = np.linalg.eigh(cues @ cues.T)
    return cues.T @ (vectors / np.sqrt(values + 1e-3)) @ vectors.T


@cache
def _marks() -> tuple[list[np.ndarray], np.ndarray]:
    """The dark marks, and the part of the face that hair and ears rarely reach, on the `COARSE` cells."""
    points = np.nan_to_num(cylinder.to_points(template().radius)[COARSE], nan=2 * _HALF_WIDTH)
    x, y = np.abs(points[..., 0]), points[..., 1]
    marks = [
        detail(-np.exp(-(((x - across) / width) ** 2 + ((y - up) / height) ** 2) / 2))
        for across, up, width, height in _DARK_MARKS.values()
    ]
    return marks, (x / _HALF_WIDTH) ** 2 + ((y - _MIDDLE) / _HALF_HEIGHT) ** 2 < 1
