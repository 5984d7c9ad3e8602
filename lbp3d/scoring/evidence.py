"""What a probe and each candidate have in common, and the circumstances that say how much that means."""

from typing import NamedTuple

import numpy as np

from lbp3d.geometry.vectors import unit
from lbp3d.scoring.conditions import Conditions
from lbp3d.scoring.features import CONDITIONS, DETAIL, GEOMETRY, Features, networks_of
from lbp3d.scoring.geometry import log_ratios
from lbp3d.scoring.pooling import SCAN_COUNT

# The cohort's mean is pulled toward zero as if this many more people lay there.
PRIOR_PEOPLE = 3
# Geometry's ratio counts in full up to about this size, and as its square root beyond.
_LINEAR_RATIO = 25.0


class Evidence(NamedTuple):
    """A row for each candidate.

    Attributes:
        similarities: (M, 4), higher for the same person: the networks' cosine; that cosine and the detail's,
            after subtracting the cohort's mean; and geometry's ratio.
        context: (M, C): how both faces were seen, and how the probe compares with the cohort.
        geometry: (M,), geometry's own log likelihood ratio.
        nearest: (M,), which candidates are most like the probe.
        cohort: (M,), which of those stand for strangers: all but the best.
    """

    similarities: np.ndarray
    context: np.ndarray
    geometry: np.ndarray
    nearest: np.ndarray
    cohort: np.ndarray


def gather_evidence(probe: Features, candidates: Features, nearest: np.ndarray, people: int) -> Evidence:
    """Compare one pooled probe with pooled candidates, from a gallery of so many `people`.

    The cohort is the candidates that `nearest` marks, but for the best. What the probe shares with them too,
    such as a sensor's bias, an age or an ancestry, is no sign of who it is.
    """
    asked, known = joint_embeddings(probe)[0], joint_embeddings(candidates)
    geometry = log_ratios(probe[GEOMETRY][0], candidates[GEOMETRY])
    cosines, shapes = known @ asked, _compressed(geometry)
    cohort = nearest.copy()
    cohort[np.argmax(cosines + shapes / 4)] = False
    centres = _cohort_means(known, cohort)
    centred = _centred_cosines(asked, known, centres)
    details = candidates[DETAIL]
    detail = _centred_where_seen(probe[DETAIL][0], details, _cohort_means(details, cohort))
    similarities = np.column_stack([*map(_stretched, (cosines, centred, detail)), shapes])

    others = similarities[cohort] if cohort.any() else np.zeros((1, similarities.shape[1]))
    confidence = cohort.sum() / (cohort.sum() + PRIOR_PEOPLE)
    levels = confidence * np.concatenate([others.mean(axis=0), others.std(axis=0)])
    first, second = (Conditions(*side[CONDITIONS].T) for side in (probe, candidates))
    usual_size = second.size @ cohort / (cohort.sum() + PRIOR_PEOPLE)
    shared = np.concatenate([_seen_as(probe)[0], levels, [confidence, np.log(people)]])
    context = np.column_stack(
        [
            np.broadcast_to(shared, (len(known), len(shared))),
            _seen_as(candidates),
            np.einsum("ij,ij->i", known, centres),
            np.linalg.norm(centres, axis=1),
            np.hypot(first.sideways - second.sideways, first.upward - second.upward),
            np.abs(first.noise - second.noise),
            # Two children among adults, or two scans with one wrong focal length, stand out together.
            np.abs((first.size + second.size) / 2 - usual_size),
        ]
    )
    return Evidence(similarities.astype(np.float32), context.astype(np.float32), geometry, nearest, cohort)


def _cohort_means(rows: np.ndarray, cohort: np.ndarray) -> np.ndarray:
    """For each row, the mean of the cohort's other rows."""
    member = cohort[:, None].astype(np.float32)
    return (member.T @ rows - member * rows) / (member.sum() - member + PRIOR_PEOPLE)


def _centred_cosines(probe: np.ndarray, rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", unit(probe - centres), unit(rows - centres))


def _centred_where_seen(probe: np.ndarray, rows: np.ndarray, centres: np.ndarray) -> np.ndarray:
    return np.einsum("ij,ij->i", unit((probe - centres) * (probe != 0)), unit((rows - centres) * (rows != 0)))


def joint_embeddings(features: Features) -> np.ndarray:
    """For each row, the embeddings of all the networks as one unit vector."""
    return unit(np.hstack([features[name] for name in sorted(networks_of(features))]))


def _stretched(cosines: np.ndarray) -> np.ndarray:
    """Fisher's transform: from 0.98 to 0.99 is a longer step than from 0.5 to 0.51."""
    return np.arctanh(cosines * 0.999)


def _compressed(ratios: np.ndarray) -> np.ndarray:
    """A Gaussian model is too sure of its large ratios. The result has about the range of a cosine."""
    return np.sign(ratios) * (np.sqrt(np.abs(ratios) + _LINEAR_RATIO) - np.sqrt(_LINEAR_RATIO)) / 5


def _seen_as(features: Features) -> np.ndarray:
    seen = Conditions(*features[CONDITIONS].T)
    return np.column_stack(
        [
            seen.sideways,
            np.abs(seen.upward),
            seen.noise,
            seen.coverage,
            seen.misfit,
            np.sqrt(seen.atypicality),
            np.abs(seen.size),
            seen.masked,
            np.log(features[SCAN_COUNT][:, 0]),
        ]
    )
