"""Guided enrolment: hints that lead one person to a few good, different views."""

import math
from typing import Any

import numpy as np

from lbp3d.face.surface import Face
from lbp3d.live.follower import Follower
from lbp3d.live.heads import Head
from lbp3d.live.views import Likeness
from lbp3d.matching.describer import Describer
from lbp3d.readers.options import AS_SAVED, Reading
from lbp3d.scoring.conditions import COVERED, TOO_FAR, flaw_of
from lbp3d.scoring.features import Features, concatenate

_FRONT, _LEFT, _RIGHT = _VIEWS = ("front", "left", "right")
# In degrees from facing the camera: the most for the front view, and the range of yaw for a side view.
_FRONTAL, _SIDE = 15.0, (18.0, 45.0)
_FARTHEST, _FASTEST = 1200.0, 400.0  # In mm, and mm a second.
_LEAST_QUALITY = 0.5
# A second face within so many mm of the nearest one's distance makes it unclear who is being enrolled.
_BYSTANDER = 300.0
# How often another person who takes the place may pass for the first.
_FALSE_MATCH_RATE = 0.001
_UNCOVER = "show your whole face"
_HINTS = {TOO_FAR: "come closer", COVERED: _UNCOVER}


class EnrolmentGuide:
    """Keeps a front view and one from each side, all of the person who first gives a good front view.

    Example:
        guide = EnrolmentGuide(gallery.describer.reading)
        while not guide.is_done:
            print(guide.update(next(frames)))
        gallery.enroll("ada", guide.faces)
    """

    def __init__(self, reading: Reading = AS_SAVED) -> None:
        self._follower, self._describer = Follower(reading), Describer()
        self._kept: dict[str, tuple[Face, Features]] = {}
        self._track: int | None = None

    @property
    def faces(self) -> list[Face]:
        """The views so far, the front one first."""
        return [face for face, _ in self._kept.values()]

    @property
    def progress(self) -> float:
        """From 0 to 1."""
        return len(self._kept) / len(_VIEWS)

    @property
    def is_done(self) -> bool:
        return len(self._kept) == len(_VIEWS)

    def update(self, frame: Any, time: float | None = None) -> str:
        """Take the next frame, as `Tracker.update` does, and return what to tell the person."""
        if self.is_done:
            return "done"
        heads = self._follower.update(frame, time)
        if not heads:
            return "face the camera"
        if len(heads) > 1 and heads[1].distance < heads[0].distance + _BYSTANDER:
            return "one person at a time"
        return self._try_to_keep(heads[0]) or self._next_step()

    def _try_to_keep(self, head: Head) -> str | None:
        """Keep the view if it is wanted and good. Returns a hint if something is wrong with it."""
        if head.distance > _FARTHEST:
            return _HINTS[TOO_FAR]
        view = _view_of(head)
        if view is None:
            return "turn back a little" if self._kept and abs(_yaw(head)) > _SIDE[1] else None
        if view in self._kept or (view != _FRONT and not self._kept):
            return None
        if np.linalg.norm(head.velocity) > _FASTEST:
            return "hold still"
        if head.summary.quality < _LEAST_QUALITY:
            return _UNCOVER
        features = self._describer.features(head.face)
        if hint := _HINTS.get(flaw_of(features) or ""):
            return hint
        if self._kept and head.track != self._track and not self._is_same_person(features):
            return "the same person must stay in view"
        self._kept[view], self._track = (head.face, features), head.track
        return None

    def _is_same_person(self, features: Features) -> bool:
        earlier = concatenate([kept for _, kept in self._kept.values()])
        return Likeness.of(features, earlier, self._describer.model.scoring).passes(_FALSE_MATCH_RATE)

    def _next_step(self) -> str:
        # Many cameras mirror their frames, so the second side is not named.
        return ("look straight at the camera", "turn left", "turn the other way", "done")[len(self._kept)]


def _yaw(head: Head) -> float:
    """In degrees, from facing the camera."""
    return math.degrees(math.atan2(-head.viewpoint[0], head.viewpoint[2]))


def _view_of(head: Head) -> str | None:
    if head.viewpoint[2] > math.cos(math.radians(_FRONTAL)):
        return _FRONT
    if _SIDE[0] <= abs(_yaw(head)) <= _SIDE[1] and abs(head.viewpoint[1]) < 0.5:
        return _LEFT if _yaw(head) > 0 else _RIGHT
    return None
