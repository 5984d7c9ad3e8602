"""Classical matchers of depth images, on the same alignment as the networks."""

from collections.abc import Callable, Sequence

import numpy as np

from lbp3d.descriptors import descriptor_image, regional_histograms
from lbp3d.face.surface import Face
from lbp3d.recipe import Recipe

_RECIPE = Recipe()
# In mm. Beyond these a difference is more likely hair, a hand or an expression than identity.
_LARGEST_GAP, _LARGEST_RESIDUAL = 15.0, 5.0
_LBP_RADIUS, _LBP_STEP, _REGIONS = 4, 2.0, 8


def nearest(gallery: Sequence[Face]) -> Callable[[Face], np.ndarray]:
    """Minus the mean absolute difference of two depth images, after subtracting its best-fitting plane."""
    images = np.stack([face.render(_RECIPE).depth.ravel() for face in gallery])
    plane = np.vstack([np.indices((_RECIPE.size, _RECIPE.size)).reshape(2, -1), np.ones(_RECIPE.size**2)])
    products = (plane[:, None] * plane).reshape(9, -1).T

    def scores(probe: Face) -> np.ndarray:
        gaps = images - probe.render(_RECIPE).depth.ravel()
        seen, gaps = np.isfinite(gaps), np.nan_to_num(gaps).clip(-_LARGEST_GAP, _LARGEST_GAP)
        fits = np.linalg.pinv((seen @ products).reshape(-1, 3, 3)) @ (gaps @ plane.T)[..., None]
        residuals = np.minimum(abs(gaps - fits[..., 0] @ plane), _LARGEST_RESIDUAL)
        with np.errstate(invalid="ignore"):
            return -np.sum(seen * residuals, axis=1) / seen.sum(axis=1)

    return scores


def lbp(gallery: Sequence[Face]) -> Callable[[Face], np.ndarray]:
    """Minus the chi-square distance of regional 3DLBP histograms, over the regions that both faces show."""
    known, known_shares = map(np.stack, zip(*map(_histograms, gallery), strict=True))

    def scores(probe: Face) -> np.ndarray:
        histograms, shares = _histograms(probe)
        distances = np.sum((known - histograms) ** 2 / (known + histograms + 1e-9), axis=2)
        weights = np.minimum(known_shares, shares) ** 2
        with np.errstate(invalid="ignore"):
            return -np.sum(weights * distances, axis=1) / weights.sum(axis=1)

    return scores


def _histograms(face: Face) -> tuple[np.ndarray, np.ndarray]:
    """Each region's histograms, and the share of it that was seen."""
    depth = face.render(_RECIPE).depth
    codes = descriptor_image(depth, "3dlbp", _LBP_RADIUS, step=_LBP_STEP)
    histograms = regional_histograms(codes, _REGIONS, uniform=True).reshape(_REGIONS**2, -1)
    seen = np.isfinite(depth).reshape(_REGIONS, -1, _REGIONS, _RECIPE.size // _REGIONS)
    return histograms, seen.mean(axis=(1, 3)).ravel()
