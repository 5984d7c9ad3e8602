"""Scoring people in standard deviations above a stranger, for any streams, calibrated or not."""

from functools import cached_property

import numpy as np

from lbp3d.scoring.features import Enrolled, Features, Scores, networks_of, take
from lbp3d.scoring.fusion import fuse
from lbp3d.scoring.parameters import Scoring
from lbp3d.scoring.shortlist import Index

_BLOCK = 256
# A search of more scans than these re-checks only the best, beside a sample that shows how strangers score.
# A small sample would make every score more cautious than a full comparison's.
_SHORTLIST, _SAMPLE = 128, 384


class StandardSearch:
    """The search of a `Matcher` with no likelihood ratio. A person scores as their best scan does."""

    margin = 0.25

    def __init__(self, scoring: Scoring, enrolled: Enrolled) -> None:
        self._scoring, self._enrolled = scoring, enrolled

    def threshold(self, false_match_rate: float, share: float) -> float:
        return self._scoring.threshold(false_match_rate * share, len(self._enrolled.labels))

    def scores(self, probes: Features) -> Scores:
        labels, count = self._enrolled.labels, len(next(iter(probes.values())))
        blocks = (take(probes, slice(start, start + _BLOCK)) for start in range(0, count, _BLOCK))
        return Scores.stacked(
            [
                _by_person(fuse(self._scoring, block, self._enrolled.features, labels), labels)
                for block in blocks
            ]
        )

    def search(self, views: Features, top: int) -> tuple[np.ndarray, Scores]:
        """At least `top` people, and one row of their scores: the mean over the views."""
        people, scores = self._search(views, top)
        streams = {name: rows.mean(axis=0, keepdims=True) for name, rows in scores.streams.items()}
        return people, Scores(scores.fused.mean(axis=0, keepdims=True), streams)

    def _search(self, views: Features, top: int) -> tuple[np.ndarray, Scores]:
        labels, people = self._enrolled.labels, len(self._enrolled.names)
        if top <= _SHORTLIST and self._index is not None:
            rows = np.union1d(self._sample, self._index.nearest(views, _SHORTLIST))
            # A few people with very many scans can crowd the others out.
            if len(found := np.unique(labels[rows])) >= min(max(top, 2), people):
                features, typical = take(self._enrolled.features, rows), np.isin(rows, self._sample)
                return found, _by_person(
                    fuse(self._scoring, views, features, labels[rows], typical), labels[rows]
                )
        return np.arange(people), self.scores(views)

    @cached_property
    def _index(self) -> Index | None:
        networks = networks_of(self._enrolled.features)
        if not networks or len(self._enrolled.labels) <= _SHORTLIST + _SAMPLE:
            return None
        return Index(self._enrolled.features, {name: self._scoring.stream(name).weight for name in networks})

    @cached_property
    def _sample(self) -> np.ndarray:
        return np.random.default_rng(0).choice(len(self._enrolled.labels), _SAMPLE, replace=False)


def _by_person(scores: Scores, labels: np.ndarray) -> Scores:
    """Keep each person's best scan; columns follow the sorted labels."""
    order = np.argsort(labels, kind="stable")
    starts = np.unique(labels[order], return_index=True)[1]

    def best(values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values[:, order], starts, axis=1)

    return Scores(best(scores.fused), {name: best(values) for name, values in scores.streams.items()})
