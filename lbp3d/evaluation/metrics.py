"""Recognition rates, as functions of scores alone. Higher is more alike.

NaN is a comparison that could not be made, and it never helps: a genuine NaN is a miss at every rank and
threshold, and an impostor NaN is left out instead of being counted as rightly rejected.
"""

from typing import NamedTuple

import numpy as np


def split_scores(scores: np.ndarray, truth: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    """The genuine and the impostor scores of (Q, people) scores; `truth` is each probe's column, or -1."""
    genuine = truth[:, None] == np.arange(scores.shape[1])
    return scores[genuine], scores[~genuine]


def ranks(scores: np.ndarray, truth: np.ndarray) -> np.ndarray:
    """Each probe's place, from 1, of its own person; infinite where it has no such score.

    A tie counts against the probe, so a matcher that scores everyone alike is never right.
    """
    own = np.where(truth >= 0, scores[np.arange(len(truth)), truth], np.nan)
    return np.where(np.isnan(own), np.inf, np.sum(scores >= own[:, None], axis=1, dtype=np.uint32))


def cmc(places: np.ndarray, length: int) -> np.ndarray:
    """The share of the `ranks` that are at most 1, 2, … `length`."""
    return np.searchsorted(np.sort(places), np.arange(1, length + 1), "right") / len(places)


def corners(genuine: np.ndarray) -> np.ndarray:
    """The thresholds between which the error curve runs straight: each genuine score, and just above it."""
    scores = np.unique(genuine[np.isfinite(genuine)])
    return np.unique(np.concatenate([[-np.inf], scores, np.nextafter(scores, np.inf), [np.inf]]))


def accepted(scores: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
    """How many scores reach each threshold. A score equal to the threshold is accepted."""
    ordered = np.sort(scores[np.isfinite(scores)], axis=None)
    return len(ordered) - np.searchsorted(ordered, thresholds)


class ErrorCurve(NamedTuple):
    """False accept and false reject rates as the threshold rises."""

    far: np.ndarray
    frr: np.ndarray

    @property
    def eer(self) -> float:
        """Where the curve crosses FAR = FRR. Tied scores are joined by a straight line."""
        gap = self.frr - self.far
        return float(np.interp(0, gap, self.frr)) if np.isfinite(gap).all() else np.nan

    def tar_at(self, far: float) -> float:
        """The best true accept rate among the thresholds whose FAR is at most `far`."""
        allowed = self.frr[self.far <= far]
        return float(1 - allowed.min()) if len(allowed) else np.nan


def error_curve(
    genuine: np.ndarray, impostor: np.ndarray, thresholds: np.ndarray | None = None
) -> ErrorCurve:
    thresholds = corners(genuine) if thresholds is None else thresholds
    return curve_of_counts(accepted(genuine, thresholds), len(genuine), accepted(impostor, thresholds))


def curve_of_counts(true_accepts: np.ndarray, genuine: float, false_accepts: np.ndarray) -> ErrorCurve:
    """From the counts at thresholds that start at minus infinity. A rate out of nothing is NaN."""
    with np.errstate(invalid="ignore"):
        return ErrorCurve(false_accepts / false_accepts[0], 1 - true_accepts / genuine)


def fold_accuracies(scores: np.ndarray, same: np.ndarray, folds: np.ndarray) -> np.ndarray:
    """Each fold's accuracy on pairs, at the threshold that is best on the other folds. NaN is wrong."""

    def right(chosen: np.ndarray, thresholds: np.ndarray) -> np.ndarray:
        different = scores[chosen & ~same]
        rejected = np.isfinite(different).sum() - accepted(different, thresholds)
        return accepted(scores[chosen & same], thresholds) + rejected

    accuracies = []
    for fold in np.unique(folds):
        tested = folds == fold
        known = np.unique(scores[~tested & np.isfinite(scores)]).astype(float)
        candidates = np.concatenate([[-np.inf], (known[1:] + known[:-1]) / 2, [np.inf]])
        accuracies.append(right(tested, candidates[right(~tested, candidates).argmax()]) / tested.sum())
    return np.array(accuracies)
