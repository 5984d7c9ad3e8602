"""Watching a source on a thread of its own, for the server's clients to look at."""

import time
import traceback
from collections import deque
from collections.abc import Callable
from dataclasses import dataclass
from threading import Event as Flag
from threading import Lock, Thread
from typing import Literal, Self

from lbp3d.errors import InputError
from lbp3d.live.guide import EnrolmentGuide
from lbp3d.live.tracker import Tracker
from lbp3d.live.watch import Event, Step, watch
from lbp3d.matching.gallery import Gallery
from lbp3d.readers.recordings import Frame, FrameSource

KEPT_EVENTS = 1000
# Seconds. An enrolment that waited for ever would give its name to the next person who came by.
ENROLMENT_TIME_LIMIT = 60.0


@dataclass
class GuidedEnrolment:
    """One person's enrolment from the source. `message` is the latest hint, or how it ended."""

    name: str
    guide: EnrolmentGuide
    deadline: float
    state: Literal["running", "done", "failed"] = "running"
    message: str = "look at the camera"


class LiveView:
    """A source that is watched while a `with` block lasts. A recording plays at its own pace, in a loop.

    Attributes:
        step: the latest one with a frame or an error.
        enrolment: the latest guided enrolment. Set it to None to cancel it.
    """

    def __init__(
        self, open_frames: Callable[[], FrameSource], gallery: Gallery, false_match_rate: float
    ) -> None:
        self.step = Step(None, [], [])
        self.enrolment: GuidedEnrolment | None = None
        self._gallery, self._tracker = gallery, Tracker(gallery, false_match_rate=false_match_rate)
        self._open_frames, self._source = open_frames, open_frames()
        self._events: deque[tuple[int, float, Event]] = deque(maxlen=KEPT_EVENTS)
        self._lock, self._stop = Lock(), Flag()
        self._thread = Thread(target=self._run, name="lbp3d-live-view", daemon=True)

    def __enter__(self) -> Self:
        self._thread.start()
        return self

    def __exit__(self, *_: object) -> None:
        self.stop()
        self._thread.join()

    def stop(self) -> None:
        self._stop.set()

    @property
    def is_running(self) -> bool:
        return self._thread.is_alive()

    def events_after(self, number: int) -> list[tuple[int, float, Event]]:
        """The kept events after the one with this number, each with its own number and its Unix time."""
        with self._lock:
            return [kept for kept in self._events if kept[0] > number]

    def start_enrolment(self, name: str) -> bool:
        """Guide the person in view, and enrol them under this name. False if another enrolment is running."""
        guide = EnrolmentGuide(self._gallery.describer.reading)
        with self._lock:
            if self.enrolment and self.enrolment.state == "running":
                return False
            self.enrolment = GuidedEnrolment(name, guide, time.monotonic() + ENROLMENT_TIME_LIMIT)
            return True

    def _run(self) -> None:
        try:
            while True:
                with self._source:
                    self._play()
                if self._stop.wait(1):
                    return
                self._source = self._open_frames()
        except Exception as error:  # The page must not go on showing the last frame as if it were live.
            self.step = Step(None, [], [], InputError(f"watching has stopped: {error}"))
            traceback.print_exception(error, limit=0 if isinstance(error, InputError) else None)

    def _play(self) -> None:
        started = time.monotonic()
        for step in watch(self._source, self._tracker, self._stop):
            if step.frame and not self._source.is_live:
                self._stop.wait(started + step.frame.time - time.monotonic())
            if step.frame or step.error:
                self.step = step
            with self._lock:
                first = self._events[-1][0] + 1 if self._events else 1
                self._events.extend((number, time.time(), e) for number, e in enumerate(step.events, first))
            if (enrolment := self.enrolment) and enrolment.state == "running":
                self._advance(enrolment, step.frame)

    def _advance(self, enrolment: GuidedEnrolment, frame: Frame | None) -> None:
        try:
            if time.monotonic() > enrolment.deadline:
                raise InputError("not enough good views were seen in time, so nothing was saved; try again")
            if frame:
                enrolment.message = enrolment.guide.update(frame.scan, time=time.monotonic())
            if enrolment.guide.is_done and enrolment is self.enrolment:
                self._gallery.enroll(enrolment.name, enrolment.guide.faces)
                enrolment.message, enrolment.state = f"{enrolment.name} is enrolled", "done"
        except (InputError, OSError) as error:
            enrolment.message, enrolment.state = str(error), "failed"
