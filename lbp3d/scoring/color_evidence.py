"""What colour adds to the likelihood ratio, for any colour features, calibrated or not."""

from typing import NamedTuple

import numpy as np

from lbp3d.scoring.conditions import color_weights
from lbp3d.scoring.evidence import PRIOR_PEOPLE, Evidence
from lbp3d.scoring.features import COLOR, Features, color_kind_of
from lbp3d.scoring.normalization import COLOR_TRUST, against_gallery, reliability
from lbp3d.scoring.parameters import Scoring

# Good colour is taken to put a member this many standard deviations above a stranger.
_SEPARATION = 2.0
# But light, make-up and beards change, so in this share of pairs it is taken to say nothing. That also bounds
# what colour can take away from a score.
_SHARE_CHANGED = 0.25
# The threshold was set for depth, whose weak scans seldom reach it. With colour they can, so it pays this.
_CAUTION = 0.6
# People who are alike in shape tend to be alike in colour too, so only this share of a gain counts.
_SHARE_OF_GAIN = 0.7
# The standard deviations of colour that a stranger gains for each unit of the networks' centred similarity:
# colour is aligned by depth, and shading follows shape.
_FROM_SHAPE = 1.2
# With this many other people, their colour begins to say how faces differ here, and has half the say.
_FEWEST_TO_WHITEN = 6
# The variance that is allowed for in all directions, as a share of what one of those people adds.
_RIDGE = 0.3


class ColorEvidence(NamedTuple):
    """For each candidate: standard deviations above a stranger's colour, and what that adds to the score."""

    standardized: np.ndarray
    log_ratio: np.ndarray


def color_evidence(
    scoring: Scoring, probe: Features, candidates: Features, depth: Evidence
) -> ColorEvidence | None:
    """None unless both sides have colour features of one kind. Each pair counts by its worse picture."""
    if COLOR not in probe or COLOR not in candidates or color_kind_of(probe) != color_kind_of(candidates):
        return None
    scoring = scoring.for_color(color_kind_of(probe))
    weights = color_weights(candidates)
    others, prior = depth.cohort & (weights > 0), scoring.stream(COLOR).strangers
    similarities = scoring.similarity(COLOR, probe[COLOR], candidates[COLOR])[0]
    if others.any():
        # Some faces are like everyone's, and would attract strangers.
        usual = scoring.similarity(COLOR, candidates[COLOR][others], candidates[COLOR])
        usual[np.arange(len(usual)), np.flatnonzero(others)] = np.nan
        usual[:, weights == 0] = np.nan
        similarities -= _excess(usual)
    standardized = against_gallery(similarities[None], others[None], others.sum(), prior, COLOR_TRUST)[0]
    if others.sum() >= _FEWEST_TO_WHITEN:
        distinctive = _whitened_cosines(probe[COLOR][0], candidates[COLOR], depth.nearest & (weights > 0))
        share = others.sum() / (others.sum() + _FEWEST_TO_WHITEN)
        standardized += share * (
            against_gallery(distinctive[None], others[None], others.sum(), None)[0] - standardized
        )
    trust = np.minimum(color_weights(probe), weights) * reliability(others.sum(), prior)
    separation = _SEPARATION * trust
    surprise = standardized - _FROM_SHAPE * depth.similarities[:, 1]
    # The ratio of two unit normal densities that lie `separation` apart.
    unchanged = separation * (surprise - separation / 2)
    log_ratio = np.logaddexp(np.log(_SHARE_CHANGED), np.log1p(-_SHARE_CHANGED) + unchanged)
    log_ratio = np.minimum(log_ratio, _SHARE_OF_GAIN * log_ratio)
    return ColorEvidence(np.where(weights > 0, standardized, 0), log_ratio - _CAUTION * trust)


def _whitened_cosines(probe: np.ndarray, rows: np.ndarray, known: np.ndarray) -> np.ndarray:
    """Cosines in which the few ways that the `known` rows mostly differ count no more than the many others.

    A beard, a skin tone or the side that the light came from then no longer makes two people alike.
    """
    centred = np.vstack([probe, rows]) - rows[known].mean(axis=0)
    loadings = centred @ centred[1:][known].T
    gram = loadings[1:][known]
    ridge = _RIDGE * gram.diagonal().mean() + 1e-6
    # The Woodbury identity: the inverse covariance of the features, from the small matrix of the people.
    explained = np.linalg.solve(gram + ridge * np.eye(len(gram)), loadings.T).T
    products = centred[1:] @ centred[0] - loadings[1:] @ explained[0]
    squares = np.einsum("ij,ij->i", centred, centred) - np.einsum("ij,ij->i", loadings, explained)
    return products / np.sqrt(np.maximum(squares[0] * squares[1:], 1e-12))


def _excess(usual: np.ndarray) -> np.ndarray:
    """How far each column's mean lies above the mean of all, shrunk where it has few values."""
    known = np.isfinite(usual)
    level = usual[known].mean() if known.any() else 0.0
    return np.nansum(usual - level, axis=0) / (known.sum(axis=0) + PRIOR_PEOPLE)
