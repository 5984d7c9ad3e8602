"""Probes against known people: scores, ranks and decisions."""

from functools import cached_property

import numpy as np

from lbp3d.errors import InputError
from lbp3d.scoring.answer import Candidate, Identification
from lbp3d.scoring.conditions import NO_MATCH, flaw_of
from lbp3d.scoring.features import COLOR, GEOMETRY, Enrolled, Features, streams_of, take
from lbp3d.scoring.fusion import Scores, fuse
from lbp3d.scoring.parameters import DEFAULT_FALSE_MATCH_RATE, Scoring
from lbp3d.scoring.shortlist import Index

# Two people who both pass the threshold, and are closer than this, are too alike to choose between.
_AMBIGUITY = 0.25
_BLOCK = 256
# A search of more scans than these re-checks only the best, beside a sample that shows how strangers score.
# A small sample would make every score more cautious than a full comparison's.
_SHORTLIST, _SAMPLE = 128, 384


class Matcher:
    """Compares probes with `enrolled`, in which every name has at least one scan."""

    def __init__(self, scoring: Scoring, enrolled: Enrolled) -> None:
        self.scoring = scoring
        self.enrolled = enrolled

    def scores(self, probes: Features) -> Scores:
        """Every probe against every person, in every stream. A person scores as their best scan does."""
        labels, count = self.enrolled.labels, len(next(iter(probes.values())))
        blocks = (take(probes, slice(start, start + _BLOCK)) for start in range(0, count, _BLOCK))
        parts = [
            _by_person(fuse(self.scoring, block, self.enrolled.features, labels), labels) for block in blocks
        ]
        streams = {name: np.concatenate([part.streams[name] for part in parts]) for name in parts[0].streams}
        return Scores(np.concatenate([part.fused for part in parts]), streams)

    def threshold(self, false_match_rate: float = DEFAULT_FALSE_MATCH_RATE) -> float:
        """The score that a stranger's probe reaches, against anyone enrolled, at the given rate."""
        return self.scoring.threshold(false_match_rate, len(self.enrolled.labels))

    def decide(self, scores: Scores, false_match_rate: float = DEFAULT_FALSE_MATCH_RATE) -> np.ndarray:
        """(Q,): the column of the person named for each probe, or -1 for unknown."""
        threshold, fused = self.threshold(false_match_rate), scores.fused
        best = fused.argmax(1)
        rows = np.arange(len(best))
        named = fused[rows, best] >= threshold
        if self.scoring.witness in scores.streams:
            named &= scores.streams[self.scoring.witness][rows, best] >= threshold
        if fused.shape[1] > 1:
            second = np.partition(fused, -2, axis=1)[:, -2]
            named &= (second < threshold) | (fused[rows, best] - second >= _AMBIGUITY)
        return np.where(named, best, -1)

    def identify(
        self, probe: Features, *, top: int = 5, false_match_rate: float = DEFAULT_FALSE_MATCH_RATE
    ) -> Identification:
        """Rank the people and decide. Several rows are different views of one person, and count together."""
        if top < 1:
            raise InputError(f"top must be at least 1, not {top}")
        people, scores = self._search(probe, top)
        streams = {name: rows.mean(0, keepdims=True) for name, rows in scores.streams.items()}
        scores = Scores(scores.fused.mean(0, keepdims=True), streams)
        ranked = np.argsort(-scores.fused[0], kind="stable")[:top]
        candidates = [Candidate(self.enrolled.names[people[at]], float(scores.fused[0, at])) for at in ranked]
        identity = candidates[0].name if self.decide(scores, false_match_rate)[0] >= 0 else None
        reason = None if identity is not None else flaw_of(probe) or NO_MATCH
        rows = np.flatnonzero(self.enrolled.labels == people[ranked[0]])
        own = fuse(self.scoring, probe, take(self.enrolled.features, rows), self.enrolled.labels[rows])
        row = int(rows[own.fused.sum(0).argmax()])
        return Identification(identity, candidates, self.threshold(false_match_rate), reason, row)

    def _search(self, probe: Features, top: int) -> tuple[np.ndarray, Scores]:
        """At least `top` people, and their scores."""
        labels, people = self.enrolled.labels, len(self.enrolled.names)
        if top <= _SHORTLIST and self._index is not None:
            rows = np.union1d(self._sample, self._index.nearest(probe, _SHORTLIST))
            # A few people with very many scans can crowd the others out.
            if len(found := np.unique(labels[rows])) >= min(max(top, 2), people):
                features, typical = take(self.enrolled.features, rows), np.isin(rows, self._sample)
                scores = fuse(self.scoring, probe, features, labels[rows], typical)
                return found, _by_person(scores, labels[rows])
        return np.arange(people), self.scores(probe)

    @cached_property
    def _index(self) -> Index | None:
        networks = [name for name in streams_of(self.enrolled.features) if name not in (GEOMETRY, COLOR)]
        if not networks or len(self.enrolled.labels) <= _SHORTLIST + _SAMPLE:
            return None

        return Index(self.enrolled.features, {name: self.scoring.stream(name).weight for name in networks})

    @cached_property
    def _sample(self) -> np.ndarray:
        return np.random.default_rng(0).choice(len(self.enrolled.labels), _SAMPLE, replace=False)


def _by_person(scores: Scores, labels: np.ndarray) -> Scores:
    """Keep each person's best scan; columns follow the sorted labels."""
    order = np.argsort(labels, kind="stable")
    starts = np.unique(labels[order], return_index=True)[1]

    def best(values: np.ndarray) -> np.ndarray:
        return np.maximum.reduceat(values[:, order], starts, axis=1)

    return Scores(best(scores.fused), {name: best(values) for name, values in scores.streams.items()})
