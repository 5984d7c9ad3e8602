"""95% intervals from redrawing people. One person's probes fail together, so scans are not independent."""

import numpy as np

from lbp3d.evaluation.metrics import ErrorCurve, accepted, corners, curve_of_counts, split_scores

DRAWS = 1000
_MOST_THRESHOLDS = 1000


class Bootstrap:
    """Seeded draws, with replacement, of the people whom the probes show. The gallery stays as it is."""

    def __init__(self, persons: np.ndarray) -> None:
        people, self._person = np.unique(persons, return_inverse=True)
        chances = np.full(len(people), 1 / len(people))
        self._counts = np.random.default_rng(0).multinomial(len(people), chances, DRAWS).astype(float)

    def rates(self, hits: np.ndarray, among: np.ndarray) -> np.ndarray:
        """In each draw, the share of the probes marked `among` that are `hits`, which may be fractions."""
        with np.errstate(invalid="ignore"):
            return self._total(hits * among) / self._total(among)

    def curves(self, scores: np.ndarray, truth: np.ndarray) -> list[ErrorCurve]:
        thresholds = corners(split_scores(scores, truth)[0])
        thresholds = thresholds[np.unique(np.linspace(0, len(thresholds) - 1, _MOST_THRESHOLDS).astype(int))]
        probes = np.split(np.argsort(self._person), np.cumsum(np.bincount(self._person))[:-1])
        accepts = np.array(
            [
                [accepted(side, thresholds) for side in split_scores(scores[rows], truth[rows])]
                for rows in probes
            ]
        )
        true_accepts, false_accepts = self._counts @ accepts[:, 0], self._counts @ accepts[:, 1]
        return list(map(curve_of_counts, true_accepts, self._total(truth >= 0), false_accepts))

    def _total(self, marked: np.ndarray) -> np.ndarray:
        return self._counts @ np.bincount(self._person, marked)


def interval(draws: np.ndarray | list[float]) -> list[float] | None:
    known = np.asarray(draws)[np.isfinite(draws)]
    return np.percentile(known, [2.5, 97.5]).tolist() if len(known) else None
