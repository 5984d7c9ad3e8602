"""Following every face from frame to frame, and looking for new ones only where that can pay."""

import math
from itertools import count
from typing import Any

import numpy as np

from lbp3d.errors import InputError
from lbp3d.face.drawing import View
from lbp3d.face.fit import IDENTITY_MODES, follow_fit
from lbp3d.face.locate import HEAD_RADIUS, Detection, Effort, denoise, detect, judge
from lbp3d.face.patches import find_protrusions, thin_out
from lbp3d.face.search import SURE_EVIDENCE, search
from lbp3d.face.views import rescaled, views
from lbp3d.geometry.rotation import angle_between
from lbp3d.live.background import Background
from lbp3d.live.heads import Head
from lbp3d.readers.options import Reading
from lbp3d.scan import Scan

_FRAME_SECONDS = 1 / 30  # Between frames that come with no time.
# From one frame to the next, a face moves at most so many mm and degrees, and its shape changes by at most
# so many standard deviations. On simulated sensors noise changes it by 1 to 2, and another person by 4 to 8.
_STEP, _TURN, _SHAPE_CHANGE = 120.0, 20.0, 2.8
# A fit whose evidence falls by more than this has probably slipped.
_SLIP = 5.0
# A face that was lost is sought within so many mm.
_REACH = 350.0
# A search that misses a face is soon repeated, so each does less than that of a single scan.
_MOST_PLACES, _EFFORT = 240, Effort(doubtful_places=24, doubtful_heads=1, hopeless=-4.0)
# Until a sure face has shown the camera's unit and way up, the others are tried once in so many seconds.
_WIDE_SEARCH_SECONDS = 2.0


class Follower:
    """Finds the faces in each frame of one camera. It knows nothing of who they are."""

    def __init__(self, reading: Reading) -> None:
        self.time = -_FRAME_SECONDS
        self._reading = reading
        self._heads: list[Head] = []
        self._tracks = count(1)
        self._background = Background()
        self._unit: float | None = None
        self._way_up: np.ndarray | None = None
        self._searched_widely = -math.inf

    def update(self, frame: Any, time: float | None = None) -> list[Head]:
        """The faces of the next frame, nearest first."""
        if time is not None and not math.isfinite(time):
            raise InputError(f"time is {time}; give the frame's time in seconds, or leave it out")
        scan = self._reading.read(frame)
        before, self.time = self.time, self.time + _FRAME_SECONDS if time is None else float(time)
        elapsed = abs(self.time - before) or _FRAME_SECONDS
        if self._unit and scan.guessed_unit:
            scan = rescaled(scan, self._unit / scan.guessed_unit)
        is_due = self._way_up is None and abs(self.time - self._searched_widely) >= _WIDE_SEARCH_SECONDS
        find = self._search_widely if is_due or scan.points is not None else self._follow
        self._heads = sorted(find(scan, elapsed), key=lambda head: head.distance)
        return self._heads

    def forget(self) -> None:
        """Take the next frame as the first of a new recording from the same camera."""
        self._heads, self._background, self._searched_widely = [], Background(), -math.inf

    def _search_widely(self, scan: Scan, elapsed: float) -> list[Head]:
        """Try every unit and way up, as for a single scan. Clouds have no frame to follow a face in."""
        self._searched_widely = self.time
        if (sighting := search(scan)) is None:
            return []
        return self._as_heads(sighting.scan, sighting.view, sighting.detections, elapsed)

    def _follow(self, scan: Scan, elapsed: float) -> list[Head]:
        way_up = np.eye(4) if self._way_up is None else self._way_up
        view = next(view for view in views(scan) if np.allclose(view.to_scan, way_up))
        clean = denoise(view.depth)
        found: list[Detection] = []
        lost = []
        for head in self._heads:
            detection = _refit(head, view, clean, elapsed)
            if detection is None or _is_near(detection.fit.pose[:3, 3], found, HEAD_RADIUS):
                lost.append(head.detection)
            else:
                found.append(detection)
        may_search = self._background.may_search(clean, elapsed)
        if lost or may_search:
            places = find_protrusions(clean, view.camera)
            wanted = _is_near(places, lost, _REACH)
            if may_search:
                wanted |= self._background.take_new(places, clean, view.camera)
            wanted &= ~_is_near(places, found, HEAD_RADIUS)
            for detection in detect(clean, view.camera, thin_out(places[wanted], _MOST_PLACES), _EFFORT):
                if detection.evidence > 0 and not _is_near(detection.fit.pose[:3, 3], found, HEAD_RADIUS):
                    found.append(detection)
        if len(found) < len(self._heads):  # The background may hold the face, and would hide its return.
            self._background.forget()
        return self._as_heads(scan, view, found, elapsed)

    def _as_heads(self, scan: Scan, view: View, detections: list[Detection], elapsed: float) -> list[Head]:
        """Give each face the track of the one that it smoothly continues, or a new one."""
        heads, before = [], list(self._heads)
        for detection in detections:
            if last := next((head for head in before if _continues(head.detection, detection)), None):
                before.remove(last)
                step = detection.fit.pose[:3, 3] - last.detection.fit.pose[:3, 3]
                heads.append(Head(scan, view, detection, last.track, step / elapsed))
            else:
                heads.append(Head(scan, view, detection, next(self._tracks)))
            if self._way_up is None and scan.points is None and detection.evidence > SURE_EVIDENCE:
                self._unit, self._way_up = scan.guessed_unit, view.to_scan
        return heads


def _refit(head: Head, view: View, clean: np.ndarray, elapsed: float) -> Detection | None:
    """The same face, fitted from where its motion should have taken it; None if that fails."""
    last = head.detection
    expected = last.fit.pose.copy()
    expected[:3, 3] += head.velocity * elapsed
    detection = judge(clean, view.camera, follow_fit(clean, view.camera, expected, last.fit))
    holds = detection.evidence > max(last.evidence - _SLIP, 0) and _continues(last, detection)
    return detection if holds else None


def _continues(earlier: Detection, later: Detection) -> bool:
    first, second = earlier.fit, later.fit
    return bool(
        np.linalg.norm(first.pose[:3, 3] - second.pose[:3, 3]) < _STEP
        and angle_between(first.pose[:3, :3], second.pose[:3, :3]) < _TURN
        and np.linalg.norm((first.weights - second.weights)[:IDENTITY_MODES]) < _SHAPE_CHANGE
    )


def _is_near(places: np.ndarray, faces: list[Detection], reach: float) -> np.ndarray:
    """Whether each of (..., 3) places is within reach of a nose tip."""
    noses = np.reshape([face.fit.pose[:3, 3] for face in faces], (-1, 3))
    return (np.linalg.norm(places[..., None, :] - noses, axis=-1) < reach).any(axis=-1)
