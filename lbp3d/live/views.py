"""The few clearly different views of one person that a visit keeps, however long it lasts."""

import math
from collections.abc import Callable, Iterable
from typing import NamedTuple

import numpy as np

from lbp3d.live.heads import Head
from lbp3d.matching.comparison import one_person_matcher
from lbp3d.scoring.conditions import flaw_of
from lbp3d.scoring.features import Features, concatenate
from lbp3d.scoring.matcher import Matcher
from lbp3d.scoring.parameters import Scoring

_MOST_VIEWS = 6
# Views within so many degrees share most of their errors, so only the best of them counts.
_APART = 8.0
# A view replaces another only when it is worth this many times as much.
_BETTER = 1.2


class KeptView(NamedTuple):
    viewpoint: np.ndarray
    worth: float
    features: Features


class Views:
    """At most a few views, no two of them from nearly the same side."""

    def __init__(self, kept: Iterable[KeptView] = ()) -> None:
        self._kept = list(kept)

    def __len__(self) -> int:
        return len(self._kept)

    @property
    def has_a_good_one(self) -> bool:
        return any(flaw_of(view.features) is None for view in self._kept)

    @property
    def features(self) -> Features:
        """One row for each view."""
        return concatenate([view.features for view in self._kept])

    def only(self, is_wanted: Callable[[Features], bool]) -> "Views":
        return Views(view for view in self._kept if is_wanted(view.features))

    def would_keep(self, head: Head) -> bool:
        return all(_worth(head) > _BETTER * view.worth for view in self._rivals(head))

    def keep(self, head: Head, features: Features) -> None:
        rivals = self._rivals(head)
        self._kept = [view for view in self._kept if not any(view is rival for rival in rivals)]
        self._kept.append(KeptView(head.viewpoint, _worth(head), features))

    def _rivals(self, head: Head) -> list[KeptView]:
        """The views that would make way for this one."""
        alike = [view for view in self._kept if not is_apart(view.viewpoint, head.viewpoint)]
        if alike or len(self._kept) < _MOST_VIEWS:
            return alike
        return [min(self._kept, key=lambda view: view.worth)]


def is_apart(viewpoint: np.ndarray, other: np.ndarray) -> bool:
    return bool(viewpoint @ other < math.cos(math.radians(_APART)))


def _worth(head: Head) -> float:
    """A face shows more when more of it is seen, and when it is nearer."""
    return head.summary.quality / max(head.distance, 500)


class Likeness(NamedTuple):
    """The score of a new view against one person's earlier ones."""

    score: float
    matcher: Matcher

    @classmethod
    def of(cls, view: Features, earlier: Features, scoring: Scoring) -> "Likeness":
        matcher = one_person_matcher(scoring, earlier)
        return cls(float(matcher.scores(view).fused[0, 0]), matcher)

    def passes(self, false_match_rate: float) -> bool:
        """Whether another person would score as high no more often than this."""
        return self.score >= self.matcher.threshold(false_match_rate)
