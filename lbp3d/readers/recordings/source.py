"""Opening any source of frames, and numbering and timing what it gives."""

import math
import os
import re
import sys
from collections.abc import Iterator
from functools import partial
from itertools import count
from pathlib import Path
from typing import NamedTuple, Self

from lbp3d._support.failures import attempt
from lbp3d._support.files import PathLike
from lbp3d.errors import InputError
from lbp3d.readers import contents
from lbp3d.readers.options import AS_SAVED, Reading
from lbp3d.readers.recordings import azure_kinect, folder, realsense, record3d, ros
from lbp3d.readers.recordings.capture import Capture, Captures
from lbp3d.scan import Scan

_BAGS = (".bag", ".db3", ".mcap")
_OTHERS = {".mkv": azure_kinect.captures, ".r3d": record3d.captures}
_LIVE_CAMERA = re.compile(r"realsense(?::(\w+))?")


class Frame(NamedTuple):
    """A scan, with its time in seconds since the first frame, and its number from 0."""

    scan: Scan
    time: float
    number: int


class FrameSource:
    """The frames of a folder, a recording or a camera. Use it in a `with` block, and iterate it once.

    Attributes:
        is_live: whether it is a camera, which never ends, and skips the frames that are not taken in time.
    """

    def __init__(self, name: str, captures: Captures, *, is_live: bool = False) -> None:
        self.name, self.is_live = name, is_live
        self._captures = captures
        try:
            self._first = self._next_capture()  # So that a bad source is refused as it is opened.
        except StopIteration:
            raise InputError(f"{name}: holds no depth frames; check the path") from None

    def __enter__(self) -> Self:
        return self

    def __exit__(self, *_: object) -> None:
        self._captures.close()

    def __iter__(self) -> Iterator[Frame]:
        """The frames that can be read. Raises `InputError` if none can."""
        failure: InputError | None = None
        has_frames = False
        for frame in self.frames_and_errors():
            if isinstance(frame, Frame):
                has_frames = True
                yield frame
            else:
                failure = failure or frame
        if failure and not has_frames:
            raise failure

    def frames_and_errors(self) -> Iterator[Frame | InputError]:
        """Each frame in turn, or the reason why it cannot be read. Times never go back."""
        capture, numbers, start, latest = self._first, count(), math.inf, 0.0
        while True:
            if capture is None:
                yield InputError(f"{self.name}: gives no frames; check its cable. Waiting for it.")
            else:
                start = min(start, capture.time - latest)  # It moves if the source's clock is set back.
                latest, number = max(latest, capture.time - start), next(numbers)
                scan = attempt(partial(_decoded, capture), f"{self.name}, frame {number}")
                yield scan if isinstance(scan, InputError) else Frame(scan, latest, number)
            try:
                capture = self._next_capture()
            except StopIteration:
                return
            except InputError as error:  # The rest of the file is cut off or damaged.
                yield error
                return

    def _next_capture(self) -> Capture | None:
        with contents.reading(self.name), contents.decoding("recording"):
            for capture in self._captures:
                return capture
        raise StopIteration


def _decoded(capture: Capture, name: str) -> Scan:
    with contents.reading(name), contents.decoding("frame"):
        return capture.decode(name)


def is_recording(path: PathLike) -> bool:
    """Whether a path is a recording: a file with such an extension, or the folder of a ROS 2 bag."""
    path = Path(path)
    if os.path.isdir(path):  # noqa: PTH112 (Path.is_dir raises where the folder above is locked)
        return os.access(path / "metadata.yaml", os.F_OK) and any(
            any(path.glob(f"*{extension}*")) for extension in _BAGS
        )
    return path.suffix.lower() in (*_BAGS, *_OTHERS)


def open_source(source: PathLike, reading: Reading = AS_SAVED, *, topic: str | None = None) -> FrameSource:
    """Open a folder of frames, a recording or a camera.

    Args:
        source: a path, or "realsense" or "realsense:SERIAL" for a camera.
        reading: whether to read colour, and a camera or a unit that overrides the source's own.
        topic: the depth topic of a ROS bag. By default it is found.

    Raises:
        InputError: naming the source, the cause and the remedy.
    """
    name, path = os.fspath(source), Path(source)
    if camera := _LIVE_CAMERA.fullmatch(name):
        return FrameSource(name, realsense.live_captures(camera[1], reading), is_live=True)
    with contents.reading(name):
        if not path.is_dir():
            contents.check_file(path, sys.maxsize)
    return FrameSource(name, _captures(path, reading, topic))


def _captures(path: Path, reading: Reading, topic: str | None) -> Captures:
    if not is_recording(path):
        if not path.is_dir():
            kinds = " ".join((*_BAGS, *_OTHERS))
            raise contents.Unusable(f"is not a source; give a folder of frames, realsense, or one of {kinds}")
        yield from folder.captures(path, reading)
    elif path.suffix.lower() in _OTHERS:
        yield from _OTHERS[path.suffix.lower()](path, reading)
    elif ros.is_from_realsense_sdk(path):
        yield from realsense.recorded_captures(path, reading)
    else:
        yield from ros.captures(path, reading, topic)
