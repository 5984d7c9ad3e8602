"""Opening any source of frames, and numbering and timing what it gives."""

from collections.abc import Iterator
from pathlib import Path
from typing import NamedTuple, Self

from lbp3d._support.files import PathLike
from lbp3d.errors import InputError
from lbp3d.readers.options import AS_SAVED, Reading
from lbp3d.readers.recordings import folder
from lbp3d.readers.recordings.capture import Captures
from lbp3d.scan import Scan

EXTENSIONS = (".bag", ".db3", ".mcap", ".mkv", ".r3d")


class Frame(NamedTuple):
    """A scan, with its time in seconds since the first frame, and its number from 0."""

    scan: Scan
    time: float
    number: int


class FrameSource:
    """The frames of a folder, a recording or a camera. Use it in a `with` block, and iterate it once."""

    def __init__(self, name: str, captures: Captures, *, is_live: bool = False) -> None:
        self.name, self.is_live = name, is_live
        self._captures = captures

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
        """Each frame in turn, or the reason why it cannot be read."""
        start = None
        for number, capture in enumerate(self._captures):
            start = capture.time if start is None else start
            try:
                frame: Frame | InputError = Frame(capture.decode(), capture.time - start, number)
            except InputError as error:
                frame = error
            yield frame
        if start is None:
            raise InputError(f"{self.name}: holds no depth frames; check the path")


def is_recording(path: PathLike) -> bool:
    """Whether a path names a file of frames over time, to judge by its extension."""
    return Path(path).suffix.lower() in EXTENSIONS


def open_source(source: PathLike, reading: Reading = AS_SAVED) -> FrameSource:
    """Open a folder of frames."""
    path = Path(source)
    if not path.is_dir():
        raise InputError(f"{path}: is not a folder of frames; check the path")
    return FrameSource(str(path), folder.captures(path, reading))
