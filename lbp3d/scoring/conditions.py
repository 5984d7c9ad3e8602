"""How well a face was seen, and the reasons for answering "unknown"."""

from typing import NamedTuple

import numpy as np

from lbp3d.scoring.features import COLOR, COLOR_QUALITY, CONDITIONS, Features

NO_MATCH = "no match"
AMBIGUOUS = "ambiguous"
TOO_FAR = "too far"
TURNED_AWAY = "turned away"
COVERED = "covered"
UNUSUAL = "unusual size or shape"

_TURNED_DEGREES = 45.0
_FEWEST_PIXELS, _MOST_NOISE = 45, 2.5
# Less than this share of what faces the sensor was measured.
_LEAST_VISIBLE = 0.6
# The simulated sites that the score was fitted on hold few faces past these.
_MOST_SIZE, _MOST_ATYPICAL, _MOST_MISFIT = 0.18, 150.0, 1.5


class Conditions(NamedTuple):
    """One row of the `CONDITIONS` feature, or all its columns.

    Attributes:
        sideways, upward: the sines of the angles from the face's front to the sensor.
        noise: of the depth before repair, in millimetres.
        coverage: the share of the face that was measured.
        visible: the same share, of the part that faces the sensor.
        misfit: the median distance from the scan to the fitted template, in millimetres.
        atypicality: how far the face is from the mean face, in squared standard deviations.
        size: by what share it is larger than the mean face.
        masked: 1 if it wears a mask, whose region was left out; else 0.
        pixels: its height in the frame; 0 if that is not known.
        rightward: `sideways` with its sign, which is positive where the sensor lies toward the face's +x.
    """

    sideways: float
    upward: float
    noise: float
    coverage: float
    visible: float
    misfit: float
    atypicality: float
    size: float
    masked: float
    pixels: float
    rightward: float

    @property
    def is_unusual(self) -> bool:
        """Whether the face is outside what the score knows, so that it must not be matched."""
        return abs(self.size) > _MOST_SIZE or self.atypicality > _MOST_ATYPICAL or self.misfit > _MOST_MISFIT

    @property
    def flaw(self) -> str | None:
        if self.is_unusual:
            return UNUSUAL
        if self.masked or self.visible < _LEAST_VISIBLE:
            return COVERED
        if np.hypot(self.sideways, self.upward) > np.sin(np.radians(_TURNED_DEGREES)):
            return TURNED_AWAY
        return TOO_FAR if 0 < self.pixels < _FEWEST_PIXELS or self.noise > _MOST_NOISE else None


def flaw_of(features: Features, row: int = 0) -> str | None:
    """What plainly keeps a scan from showing who it is, as one of the reasons above; None for a good scan."""
    return Conditions(*features[CONDITIONS][row]).flaw if CONDITIONS in features else None


def color_weights(features: Features) -> np.ndarray:
    """(N,): how far each scan's colour counts. Masks look alike; aligned images are taken as good."""
    quality = features.get(COLOR_QUALITY, np.ones((len(features[COLOR]), 1), np.float32))[:, 0]
    # A pooled identity that is masked in only some scans has its colour from the others.
    return quality * (Conditions(*features[CONDITIONS].T).masked < 1) if CONDITIONS in features else quality


def unusual_rows(features: Features) -> np.ndarray:
    """(N,): which scans must not be matched."""
    if CONDITIONS not in features:
        return np.zeros(len(next(iter(features.values()))), bool)
    return np.array([Conditions(*row).is_unusual for row in features[CONDITIONS]])
