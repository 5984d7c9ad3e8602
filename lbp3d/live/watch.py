"""From a source of frames to events: one when a visitor is named, and one when they leave."""

from collections.abc import Iterable, Iterator
from functools import partial
from threading import Event as Flag
from typing import Any, Literal, NamedTuple

from lbp3d._support.failures import attempt
from lbp3d.errors import InputError
from lbp3d.live.tracker import Tracker, Visit
from lbp3d.readers.recordings import Frame, FrameSource


class Event(NamedTuple):
    """A visitor was named, or left. A stranger leaves with no `identity`, and `reason` says why."""

    event: Literal["named", "left"]
    visit: int
    identity: str | None
    frame: int
    time: float
    reason: str | None
    score: float | None
    box: tuple[int, int, int, int] | None

    def to_dict(self) -> dict[str, Any]:
        """The event as plain JSON values."""
        return self._asdict()

    def __str__(self) -> str:
        what = "is here" if self.event == "named" else "left"
        who = f"{self.identity} {what}" if self.identity else f"someone left unnamed ({self.reason})"
        return f"{self.time:7.2f} s  visit {self.visit}: {who}"


class Step(NamedTuple):
    """What one frame brought. There is no `frame` with an `error`, nor in the last step of a source."""

    frame: Frame | None
    visits: list[Visit]
    events: list[Event]
    error: InputError | None = None


def watch(source: FrameSource, tracker: Tracker, stop: Flag | None = None) -> Iterator[Step]:
    """Follow the visitors of a source, until it ends or `stop` is set. Those still in view then leave."""
    announced: dict[int, str] = {}
    number, time = 0, 0.0

    def event(kind: Literal["named", "left"], visit: Visit) -> Event:
        return Event(kind, visit.id, visit.identity, number, time, visit.reason, visit.score, visit.box)

    def events(in_view: Iterable[Visit], left: list[Visit]) -> list[Event]:
        named = []
        for visit in [*left, *in_view]:
            if visit.identity is not None and announced.get(visit.id) != visit.identity:
                announced[visit.id] = visit.identity
                named.append(event("named", visit))
        for visit in left:
            announced.pop(visit.id, None)
        return named + [event("left", visit) for visit in left]

    for frame in source.frames_and_errors():
        if stop and stop.is_set():
            break
        if isinstance(frame, InputError):
            # Whoever stands there when a lost camera is back may be someone else.
            yield Step(None, [], events([], tracker.finish() if source.is_live else []), frame)
            continue
        number, time = frame.number, round(frame.time, 3)
        visits = attempt(partial(tracker.update, time=frame.time), frame.scan)
        if isinstance(visits, InputError):
            yield Step(None, [], [], visits)
        else:
            yield Step(frame, visits, events(visits, tracker.left))
    yield Step(None, [], events([], tracker.finish()))
