"""Probes against known people: scores, ranks and decisions."""

import numpy as np

from lbp3d.errors import InputError
from lbp3d.scoring.answer import Candidate, Identification
from lbp3d.scoring.conditions import AMBIGUOUS, NO_MATCH, UNUSUAL, flaw_of, unusual_rows
from lbp3d.scoring.features import Enrolled, Features, Scores, networks_of, streams_of
from lbp3d.scoring.parameters import DEFAULT_FALSE_MATCH_RATE, Scoring, check_false_match_rate
from lbp3d.scoring.ratio_search import RatioSearch
from lbp3d.scoring.standard_search import StandardSearch


class Matcher:
    """Compares probes with `enrolled`, in which every name has at least one scan.

    Scores are log likelihood ratios if the scoring has a `ratio` and the features have all the streams that
    it was fitted on. Otherwise they are standard deviations above a stranger's score.
    """

    def __init__(self, scoring: Scoring, enrolled: Enrolled) -> None:
        self.scoring, self.enrolled = scoring, enrolled
        search = RatioSearch if scoring.has_ratio_for(enrolled.features) else StandardSearch
        self._search = search(scoring, enrolled)

    def scores(self, probes: Features) -> Scores:
        """Every probe against every person, fused and in each stream."""
        return self._search.scores(probes)._replace(refused=unusual_rows(probes))

    def threshold(self, false_match_rate: float = DEFAULT_FALSE_MATCH_RATE, *, share: float = 1) -> float:
        """The score that a stranger's probe reaches, against anyone enrolled, at the given rate.

        If this matcher holds only a `share` of a gallery, the rate is for the whole gallery.
        """
        check_false_match_rate(false_match_rate)
        return self._search.threshold(false_match_rate, share)

    def decide(self, scores: Scores, false_match_rate: float = DEFAULT_FALSE_MATCH_RATE) -> np.ndarray:
        """(Q,): the column of the person named for each probe, or -1 for unknown."""
        passes, is_clear = self._tests(scores, self.threshold(false_match_rate))
        return np.where(passes & is_clear & np.logical_not(scores.refused), scores.fused.argmax(axis=1), -1)

    def identify(
        self, views: Features, *, top: int = 5, false_match_rate: float = DEFAULT_FALSE_MATCH_RATE
    ) -> Identification:
        """Rank the people and decide. Several rows are different views of one person, and count together."""
        if top < 1:
            raise InputError(f"top must be at least 1, not {top}")
        threshold = self.threshold(false_match_rate)
        people, scores = self._search.search(views, top)
        ranked = np.argsort(-scores.fused[0], kind="stable")[:top]
        candidates = [Candidate(self.enrolled.names[people[at]], float(scores.fused[0, at])) for at in ranked]
        (passes,), (is_clear,) = self._tests(scores, threshold)
        reason: str | None
        if unusual_rows(views).all():
            reason = UNUSUAL
        elif passes:
            reason = None if is_clear else AMBIGUOUS
        else:
            reason = _why_no_match(views)
        identity = None if reason else candidates[0].name
        return Identification(
            identity, candidates, threshold, reason, self._likest_scan(views, people[ranked[0]])
        )

    def _tests(self, scores: Scores, threshold: float) -> tuple[np.ndarray, np.ndarray]:
        """For each probe, whether its best candidate passes, and whether no other one is close behind."""
        rows, best = np.arange(len(scores.fused)), scores.fused.argmax(axis=1)
        first = scores.fused[rows, best]
        passes = first >= threshold
        if self.scoring.confirming_stream in scores.streams:
            passes &= scores.streams[self.scoring.confirming_stream][rows, best] >= threshold
        if scores.fused.shape[1] == 1:
            return passes, np.ones_like(passes)
        second = np.partition(scores.fused, -2, axis=1)[:, -2]
        return passes, first - second >= self._search.margin

    def _likest_scan(self, views: Features, person: int) -> int:
        rows = self.enrolled.rows_of(person)
        if len(rows) == 1:
            return int(rows[0])
        known = self.enrolled.features
        streams = [name for name in networks_of(views) or streams_of(views) if name in known]
        likeness = sum(self.scoring.similarity(name, views[name], known[name][rows]) for name in streams)
        return int(rows[np.sum(likeness, axis=0).argmax()])


def _why_no_match(views: Features) -> str:
    """A flaw is the reason only if every view has one: a good view would have matched."""
    flaws = [flaw_of(views, row) for row in range(len(next(iter(views.values()))))]
    return flaws[-1] if flaws[-1] and all(flaws) else NO_MATCH
