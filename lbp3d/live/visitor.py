"""What is known of one visitor, and when that is enough for a name."""

from dataclasses import replace
from functools import partial
from typing import NamedTuple

from lbp3d.face.surface import Box, FaceSummary
from lbp3d.live.heads import Head
from lbp3d.live.views import Likeness, Views, is_apart
from lbp3d.scoring.answer import Identification
from lbp3d.scoring.conditions import NO_MATCH, TOO_FAR, flaw_of
from lbp3d.scoring.features import Features
from lbp3d.scoring.matcher import Matcher
from lbp3d.scoring.parameters import Scoring

UNCONFIRMED = "unconfirmed"

# A visit's first few tests each take this share of its false-match rate, and later ones ever less. The shares
# add up to more than 1 because the tests look at mostly the same views, and so mostly fail together.
_SHARE, _FIRST_TESTS = 1 / 2, 8
# Tests from too far take this much less and are not counted, so that walking up leaves the rate for later.
_FAR_SHARE = 1 / 4
# Someone who takes a named visitor's place gets a few checks, each with this share of the rate.
_CHECK_SHARE = 1 / 4
_LEAST_RATE = 1e-12  # That a matcher takes.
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
    """Gathers views until they give a name, and from then on only checks that the face is still the same.

    A face that comes back in another pose often cannot be told from a newcomer's. Before there is a name it
    is pooled all the same, and the pool is sorted out once there is one. After that, the name is held back.
    """

    def __init__(self, number: int, head: Head, time: float, false_match_rate: float) -> None:
        self.number, self._rate = number, false_match_rate
        self._check_rate = max(false_match_rate * _CHECK_SHARE, _LEAST_RATE)
        self.track: int | None = None
        self.see(head, time)
        self._views = Views()
        self._may_be_mixed = False  # Whether the views may be of more than one person.
        self._latest: Features = {}
        self._described_at, self._described_from = time, head.viewpoint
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
        return Visit(self.number, self.name, self._answer.reason, self._answer.score, self._summary)

    def see(self, head: Head, time: float) -> None:
        """Note where the face is. The head itself is not kept, since it holds its whole frame."""
        self.track, self.nose, self.seen_at, self._summary = head.track, head.nose, time, head.summary

    def wants(self, head: Head, time: float) -> bool:
        """Whether a frame that smoothly continues the last is worth repairing and describing."""
        if self.name is None:
            return self._views.would_keep(head)
        waited = abs(time - self._described_at)
        if not self._doubts:
            return waited >= _RECHECK_SECONDS
        may_tell = flaw_of(self._latest) is None or is_apart(head.viewpoint, self._described_from)
        return may_tell and waited >= _DOUBT_SECONDS

    def likeness(self, features: Features, scoring: Scoring) -> Likeness:
        return Likeness.of(features, self._views.features, scoring)

    def accepts(
        self, features: Features, likeness: Likeness, matcher: Matcher | None, *, after_break: bool
    ) -> bool:
        """Whether a face may be this visitor's. It notes any doubt about one that it accepts."""
        is_good = flaw_of(features) is None
        is_same = likeness.passes(self._check_rate)
        is_other = is_good and self._views.has_a_good_one and not likeness.passes(_CLEARLY_OTHER)
        if self.name is None or matcher is None:
            self._may_be_mixed |= after_break and not is_same and not is_other
            return not is_other
        alone = self._verified(features, matcher)
        if alone.identity not in (None, self.name) and alone.score >= matcher.threshold(self._rate):
            return False
        # Two people in one place share the sensor's errors, so likeness to the views is not enough alone.
        is_confirmed = alone.identity == self.name or (is_same and alone.candidates[0].name == self.name)
        was_followed = not after_break and not self._doubts
        if is_confirmed or (was_followed and not is_other):
            self._doubts = 0
        elif (is_other and not was_followed) or self._doubts == _MOST_DOUBTS:
            return False
        else:
            self._doubts += 1
        return True

    def add(self, head: Head, features: Features, time: float, matcher: Matcher | None) -> None:
        """Take a face that was accepted, and test the views again if it improves them."""
        self._latest, self._described_at, self._described_from = features, time, head.viewpoint
        if not self._doubts and self._views.would_keep(head):
            self._views.keep(head, features)
            if self.name is None and matcher is not None:
                self._tests += flaw_of(features) != TOO_FAR
                self._test(matcher)

    def reconsider(self, matcher: Matcher | None) -> None:
        """The gallery has changed. A name stays only if it is still enrolled, and still this person's."""
        if self.name and matcher and self._verified(self._views.features, matcher).identity == self.name:
            return
        self._answer, self._may_be_mixed, self._doubts = None, self._may_be_mixed or self._doubts > 0, 0
        if matcher is not None:
            self._test(matcher)

    def _test(self, matcher: Matcher) -> None:
        share = _SHARE * (_FIRST_TESTS / max(self._tests, _FIRST_TESTS)) ** 2
        if flaw_of(self._latest) == TOO_FAR:
            share *= _FAR_SHARE
        identify = partial(matcher.identify, top=1, false_match_rate=max(self._rate * share, _LEAST_RATE))
        self._answer = identify(self._views.features)
        if not self._may_be_mixed:
            return
        # Another person's views must neither hide a member, nor later vouch for that person.
        if self.name is None and (alone := identify(self._latest)).identity is not None:
            self._answer = alone
        if self.name is not None:
            self._sort_out(matcher)

    def _sort_out(self, matcher: Matcher) -> None:
        """Keep the views that bear out the name by themselves, and doubt the face in view if it does not."""

        def bears_out(features: Features) -> bool:
            return self._verified(features, matcher).identity == self.name

        if own := self._views.only(bears_out):
            self._views, self._may_be_mixed, self._doubts = own, False, int(not bears_out(self._latest))
        elif self._answer is not None:
            self._answer = replace(self._answer, identity=None, reason=UNCONFIRMED)

    def _verified(self, features: Features, matcher: Matcher) -> Identification:
        """Identify at a rate at which another person gets one given name as seldom as a check allows."""
        rate = min(self._check_rate * len(matcher.enrolled.names), 0.5)
        return matcher.identify(features, top=1, false_match_rate=rate)
