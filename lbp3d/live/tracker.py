"""One answer for each visit, from a stream of frames."""

from itertools import count
from typing import Any

import numpy as np

from lbp3d.errors import InputError
from lbp3d.live.follower import Follower
from lbp3d.live.heads import Head
from lbp3d.live.visitor import Visit, Visitor
from lbp3d.matching.gallery import Gallery
from lbp3d.scoring.matcher import Matcher
from lbp3d.scoring.parameters import DEFAULT_FALSE_MATCH_RATE, check_false_match_rate

__all__ = ["Tracker", "Visit"]

# A visit ends when its face has not been seen for longer than this.
_ABSENCE_SECONDS = 2.0
# A face that was lost may come back so many mm away, and as much farther as a walker gets in the meantime.
_REACH, _WALKING_SPEED = 400.0, 1500.0


class Tracker:
    """Follows every face that one camera sees, and names each person once, as soon as that is safe.

    Args:
        gallery: who may be named. Its `camera`, `depth_scale` and `color` say how frames are read. It may
            be empty, and may change at any time.
        false_match_rate: the share of strangers' visits that may get a name, however long they last.

    Attributes:
        left: the visits that ended at the last `update`.

    Example:
        tracker = Tracker(Gallery("staff.db", camera="camera.json"))
        for visit in tracker.update(frame, time=seconds):
            print(visit.id, visit.box, visit.identity, visit.reason)
    """

    def __init__(self, gallery: Gallery, false_match_rate: float = DEFAULT_FALSE_MATCH_RATE) -> None:
        self.gallery, self.false_match_rate = gallery, false_match_rate
        self.left: list[Visit] = []
        gallery.describer.require_faces()
        self._scoring = gallery.describer.model.scoring
        check_false_match_rate(false_match_rate)
        self._follower = Follower(gallery.describer.reading)
        self._matcher: Matcher | None = None
        self._visitors: list[Visitor] = []
        self._numbers = count(1)

    def update(self, frame: Any, time: float | None = None) -> list[Visit]:
        """Take the next frame, and return the visits in view, nearest first.

        Args:
            frame: a path, a depth array or a `Scan`.
            time: when it was taken, in seconds from any start. By default, 1/30 s after the last.

        Raises:
            InputError: if the frame cannot be read. The tracker carries on with the next.
        """
        self.left = []
        heads = self._follower.update(frame, time)
        if heads or self._visitors:
            self._refresh_matcher()
        now = self._follower.time
        self.left = self._end([one for one in self._visitors if abs(now - one.seen_at) > _ABSENCE_SECONDS])
        return [self._visitor_of(head, heads).visit() for head in heads]

    def finish(self) -> list[Visit]:
        """End and return every open visit. The tracker may then go on with more frames."""
        self._follower.forget()
        self._refresh_matcher()
        self.left = self._end(self._visitors)
        return self.left

    def _end(self, visitors: list[Visitor]) -> list[Visit]:
        self._visitors = [visitor for visitor in self._visitors if visitor not in visitors]
        return [visitor.visit(is_over=True) for visitor in visitors]

    def _refresh_matcher(self) -> None:
        try:
            matcher = self.gallery.matcher()
        except InputError:
            if len(self.gallery):
                raise
            matcher = None
        if matcher is not self._matcher:
            self._matcher = matcher
            for visitor in self._visitors:
                visitor.reconsider(matcher)

    def _visitor_of(self, head: Head, everyone: list[Head]) -> Visitor:
        """Continue the visit that a face belongs to, or begin one."""
        now = self._follower.time
        followed = next((visitor for visitor in self._visitors if visitor.track == head.track), None)
        if followed and not followed.wants(head, now):
            followed.see(head, now)
            return followed
        features = self.gallery.describer.features(head.face)
        candidates = [followed] if followed else self._lost_near(head, everyone)
        likenesses = {visitor: visitor.likeness(features, self._scoring) for visitor in candidates}
        for visitor in sorted(candidates, key=lambda visitor: -likenesses[visitor].score):
            if visitor.accepts(features, likenesses[visitor], self._matcher, after_break=not followed):
                visitor.see(head, now)
                break
        else:
            if followed:
                followed.track = None
            visitor = Visitor(next(self._numbers), head, now, self.false_match_rate)
            self._visitors.append(visitor)
        visitor.add(head, features, now, self._matcher)
        return visitor

    def _lost_near(self, head: Head, everyone: list[Head]) -> list[Visitor]:
        """The visitors who are not in view, and could have got to this place."""
        now, in_view = self._follower.time, {other.track for other in everyone}
        return [
            visitor
            for visitor in self._visitors
            if visitor.track not in in_view
            and np.linalg.norm(visitor.nose - head.nose)
            < _REACH + _WALKING_SPEED * abs(now - visitor.seen_at)
        ]
