"""What is known of one visitor, and when that is enough for a name."""

import math
from typing import NamedTuple

from lbp3d.face.surface import Box, FaceSummary
from lbp3d.live.heads import Head
from lbp3d.live.views import Likeness, Views
from lbp3d.scoring.answer import Identification
from lbp3d.scoring.conditions import NO_MATCH, flaw_of
from lbp3d.scoring.features import Features, concatenate
from lbp3d.scoring.matcher import Matcher
from lbp3d.scoring.parameters import Scoring

UNCONFIRMED = "unconfirmed"

# A visit's first few tests each take this share of its false-match rate, and later ones ever less. The shares
# add up to more than 1 because the tests look at mostly the same views, and so mostly fail together.
_SHARE, _FIRST_TESTS = 1 / 3, 5
# A face is someone else's if it is less like a visitor than this share of other people's faces are.
_CLEARLY_OTHER = 0.3
# A named face is checked again after so many seconds, and sooner if it is in doubt.
_RECHECK_SECONDS, _DOUBT_SECONDS = 1.0, 0.3
_MOST_DOUBTS = 3  # After so many checks in doubt, it is a new visitor.


class Visit(NamedTuple):
    """One person's stay before the camera, as it stands at one frame.

    Attributes:
        id: counts up from 1.
        identity: the name, or None for unknown.
        reason: why there is no name; None with a name.
        score: the best candidate's, over the visit's views; None while nobody is enrolled.
        face: where and how the face was last seen.
    """

    id: int
    identity: str | None
    reason: str | None
    score: float | None
    face: FaceSummary

    @property
    def box(self) -> Box | None:
        return self.face.box


class Visitor:
    """Gathers views until they give a name, and from then on only checks that the face is still the same."""

    def __init__(self, number: int, head: Head, time: float, false_match_rate: float) -> None:
        self.number, self._rate = number, false_match_rate
        self.see(head, time)
        self._views = Views()
        self._latest: Features = {}
        self._described_at = -math.inf
        self._answer: Identification | None = None
        self._tests = self._doubts = 0

    @property
    def name(self) -> str | None:
        return None if self._answer is None else self._answer.identity

    def visit(self, *, is_over: bool = False) -> Visit:
        """A name is held back from a face that may be another's, but it stays the name of the visit."""
        if self._answer is None:
            return Visit(self.number, None, NO_MATCH, None, self._summary)
        if self._doubts and not is_over:
            return Visit(self.number, None, UNCONFIRMED, self._answer.score, self._summary)
        reason = None if self.name else flaw_of(self._latest) or self._answer.reason
        return Visit(self.number, self.name, reason, self._answer.score, self._summary)

    def see(self, head: Head, time: float) -> None:
        """Note where the face is. The head itself is not kept, since it holds its whole frame."""
        self.track, self.nose, self.seen_at, self._summary = head.track, head.nose, time, head.summary

    def wants(self, head: Head, time: float) -> bool:
        """Whether a frame that smoothly continues the last is worth repairing and describing."""
        if self.name is None:
            return self._views.would_keep(head)
        return abs(time - self._described_at) >= (_DOUBT_SECONDS if self._doubts else _RECHECK_SECONDS)

    def likeness(self, features: Features, scoring: Scoring) -> Likeness:
        earlier = [self._views.features] if self.name is None else [self._views.features, self._latest]
        return Likeness.of(features, concatenate(earlier), scoring)

    def accepts(
        self, features: Features, likeness: Likeness, matcher: Matcher | None, *, after_break: bool
    ) -> bool:
        """Whether a face may be this visitor's. If that is unsure, the name is held back until it is not."""
        if self.name is None or matcher is None:
            return likeness.passes(_CLEARLY_OTHER) or (not after_break and flaw_of(features) is not None)
        alone = self._verified(features, matcher)
        if alone.identity not in (None, self.name) and alone.score >= matcher.threshold(self._rate):
            return False
        if alone.identity == self.name or likeness.passes(self._rate):
            self._doubts = 0
            return True
        if not after_break and not self._doubts and flaw_of(features) is not None:
            return True
        if self._doubts == _MOST_DOUBTS or not likeness.passes(_CLEARLY_OTHER):
            return False
        self._doubts += 1
        return True

    def add(self, head: Head, features: Features, time: float, matcher: Matcher | None) -> None:
        """Take a face that is this visitor's, and test the views again if it improves them."""
        self._described_at = time
        if self._doubts:
            return
        self._latest = features
        if self._views.would_keep(head):
            self._views.keep(head, features)
            if self.name is None and matcher is not None:
                self._tests += 1
                self._test(matcher)

    def reconsider(self, matcher: Matcher | None) -> None:
        """The gallery has changed. A name stays only if it is still enrolled, and still this person's."""
        if self.name and matcher and self._verified(self._views.features, matcher).identity == self.name:
            return
        self._answer = None
        if self._doubts:  # The views may be of someone who has left, so the face in view must begin anew.
            self._doubts, self.track = 0, None
        elif matcher is not None:
            self._test(matcher)

    def _test(self, matcher: Matcher) -> None:
        share = _SHARE * (_FIRST_TESTS / max(self._tests, _FIRST_TESTS)) ** 2
        rate = max(self._rate * share, 1e-12)
        self._answer = matcher.identify(self._views.features, top=1, false_match_rate=rate)

    def _verified(self, features: Features, matcher: Matcher) -> Identification:
        """A rate for the whole gallery is shared among its people, so one given name may have all of it."""
        rate = min(self._rate * len(matcher.enrolled.names), max(self._rate, 0.2))
        return matcher.identify(features, top=1, false_match_rate=rate)
