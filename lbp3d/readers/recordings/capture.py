"""What each kind of source yields, and how it makes a scan of a frame's pixels."""

from collections.abc import Callable, Generator
from typing import NamedTuple

from lbp3d.readers.cameras import CameraLike, choose_camera
from lbp3d.readers.contents import Contents
from lbp3d.readers.options import Reading
from lbp3d.readers.read import scan_from
from lbp3d.scan import Scan

USUAL_FRAME_RATE = 30.0  # Frames a second, where a source records no times.


class Capture(NamedTuple):
    """A frame that is not decoded yet, so that a damaged one fails alone.

    Attributes:
        time: seconds on the source's own clock.
        decode: makes the scan, given the name that messages use for it.
    """

    time: float
    decode: Callable[[str], Scan]


# A live camera yields None for each wait in which it gave no frame.
Captures = Generator[Capture | None, None, None]


def depth_scan(
    contents: Contents, camera: CameraLike | None, reading: Reading, name: str, topic: str = ""
) -> Scan:
    """The scan of a frame, with the source's own camera and unit unless `reading` gives others."""
    assert contents.depth is not None
    if reading.camera is None:
        height, width = contents.depth.shape
        contents.camera = choose_camera(width, height, camera, label=topic).camera
    return scan_from(contents, name, camera=reading.camera, depth_scale=reading.depth_scale)
