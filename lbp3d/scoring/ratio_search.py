"""Scoring people by the likelihood ratio, with each person's scans pooled."""

import math
from functools import cached_property

import numpy as np

from lbp3d.scoring.color_evidence import color_evidence
from lbp3d.scoring.conditions import Conditions
from lbp3d.scoring.evidence import Evidence, gather_evidence
from lbp3d.scoring.features import (
    COLOR,
    CONDITIONS,
    GEOMETRY,
    Enrolled,
    Features,
    Scores,
    concatenate,
    networks_of,
    take,
)
from lbp3d.scoring.parameters import Scoring
from lbp3d.scoring.pooling import pooled
from lbp3d.scoring.pose_bias import PoseBias
from lbp3d.scoring.shortlist import Index

# So many of the people most like a probe are its cohort and, in a large gallery, its only candidates.
_COHORT = 64
_KEPT_IDENTITIES = 2048
# Real heads of an odd size are more alike than the simulated ones that the ratio was fitted on. A pair that
# is small, or large, by the shares in this range loses up to so much of its score.
_ODD_SIZES, _MOST_CAUTION = (0.07, 0.14), 4.0
# Among people of a kind that the ratio was not fitted on, high scores thin out more slowly than it expects.
# So below this false-match rate, the threshold rises faster by this share.
_LOW_RATE, _HEAVY_TAIL = 0.0025, 0.9


class RatioSearch:
    """The search of a `Matcher` whose scoring has a `ratio`."""

    # The best candidate must be twenty times as likely as the next.
    margin = 3.0

    def __init__(self, scoring: Scoring, enrolled: Enrolled) -> None:
        self._scoring, self._enrolled = scoring, enrolled
        self._people = len(enrolled.names)
        # Several real scans of a person share more of their errors than the ratio expects, so such a person
        # gives a stranger two chances. With nobody else enrolled, the threshold has room to spare for that.
        self._chances = int(enrolled.scan_counts.clip(max=2).sum()) if self._people > 1 else 1
        self._identities: dict[int, Features] = {}

    def threshold(self, false_match_rate: float, share: float) -> float:
        assert self._scoring.ratio is not None
        caution = _HEAVY_TAIL * max(math.log(_LOW_RATE / false_match_rate), 0)
        return self._scoring.ratio.threshold(false_match_rate * share / self._chances) + caution

    def scores(self, probes: Features) -> Scores:
        everyone, rows = np.arange(self._people), range(len(probes[GEOMETRY]))
        each = [self._identity(take(probes, [row])) for row in rows]
        return Scores.stacked(
            [self._score(probe, self._everyone, np.isin(everyone, self._nearest(probe))) for probe in each]
        )

    def search(self, views: Features, top: int) -> tuple[np.ndarray, Scores]:
        """At least `top` people, and one row of their scores for all the views together."""
        probe = self._identity(views)
        people, candidates, nearest = self._candidates(probe, top)
        return people, self._score(probe, candidates, nearest)

    def evidence(self, views: Features) -> tuple[np.ndarray, Evidence]:
        """The people most like the views, and what the ratio is computed from. A ratio is fitted on this."""
        probe = self._identity(views)
        people, candidates, nearest = self._candidates(probe, 1)
        return people, gather_evidence(probe, candidates, nearest, self._people)

    def _identity(self, scans: Features) -> Features:
        return pooled(self._pose_bias.removed_from(scans))

    @cached_property
    def _pose_bias(self) -> PoseBias:
        return self._scoring.pose_bias.refined(self._enrolled)

    def _candidates(self, probe: Features, top: int) -> tuple[np.ndarray, Features, np.ndarray]:
        people = self._nearest(probe, max(top, _COHORT))
        candidates = self._everyone if len(people) == self._people else self._identities_of(people)
        return people, candidates, np.isin(people, self._nearest(probe) if top > _COHORT else people)

    def _score(self, probe: Features, candidates: Features, nearest: np.ndarray) -> Scores:
        assert self._scoring.ratio is not None
        evidence = gather_evidence(probe, candidates, nearest, self._people)
        fused = self._scoring.ratio(evidence.similarities, evidence.context) - _size_caution(
            probe, candidates
        )
        streams = {name: candidates[name] @ probe[name][0] for name in networks_of(probe)}
        streams[GEOMETRY] = evidence.geometry
        if color := color_evidence(self._scoring, probe, candidates, evidence):
            fused, streams[COLOR] = fused + color.log_ratio, color.standardized
        return Scores(fused[None].astype(np.float32), {name: row[None] for name, row in streams.items()})

    def _nearest(self, probe: Features, count: int = _COHORT) -> np.ndarray:
        if self._people <= count:
            return np.arange(self._people)
        return np.sort(self._index.nearest(probe, count))

    @cached_property
    def _index(self) -> Index:
        """Of each person's mean embeddings."""
        features, (order, starts) = self._enrolled.features, self._enrolled.rows_by_person
        names = networks_of(features)
        if len(order) == self._people:
            return Index({name: features[name][order] for name in names}, dict.fromkeys(names, 1.0))
        counts = self._enrolled.scan_counts.astype(np.float32)[:, None]
        means = {name: np.add.reduceat(features[name][order], starts[:-1]) / counts for name in names}
        return Index(means, dict.fromkeys(names, 1.0))

    @cached_property
    def _everyone(self) -> Features:
        return self._identities_of(np.arange(self._people))

    def _identities_of(self, people: np.ndarray) -> Features:
        # A visitor is searched for several times over, so recent identities are kept.
        if len(self._identities) > _KEPT_IDENTITIES:
            self._identities = {}
        identities = self._identities
        if missing := [person for person in people.tolist() if person not in identities]:
            rows = [self._enrolled.rows_of(person) for person in missing]
            scans = self._pose_bias.removed_from(take(self._enrolled.features, np.concatenate(rows)))
            start = 0
            for person, own in zip(missing, rows, strict=True):
                identities[person] = pooled(take(scans, slice(start, start + len(own))))
                start += len(own)
        return concatenate([identities[person] for person in people.tolist()])


def _size_caution(probe: Features, candidates: Features) -> np.ndarray:
    first, second = (Conditions(*side[CONDITIONS].T).size for side in (probe, candidates))
    return np.interp(np.abs(first + second) / 2, _ODD_SIZES, (0, _MOST_CAUTION))
