"""What each kind of source yields."""

from collections.abc import Callable, Generator
from typing import NamedTuple

from lbp3d.scan import Scan

USUAL_FRAME_RATE = 30.0  # Frames a second, where a source records no times.


class Capture(NamedTuple):
    """A frame that is not decoded yet, so that a damaged one fails alone.

    Attributes:
        time: seconds on the source's own clock.
        decode: makes the scan. It must be called before the next capture is asked for.
    """

    time: float
    decode: Callable[[], Scan]


Captures = Generator[Capture, None, None]
