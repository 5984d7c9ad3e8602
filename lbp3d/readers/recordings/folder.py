"""A folder of frames, in the natural order of their names."""

import re
from functools import partial
from pathlib import Path

from lbp3d.readers.folders import is_scan_file, walk
from lbp3d.readers.options import Reading
from lbp3d.readers.recordings.capture import USUAL_FRAME_RATE, Capture, Captures
from lbp3d.scan import Scan

# As the TUM RGB-D tools and many ROS scripts name a frame: 1305031102.175304.png.
_UNIX_TIME = re.compile(r"\d{10}\.\d+")


def captures(folder: Path, reading: Reading) -> Captures:
    def decode(path: Path, _name: str) -> Scan:
        return reading.read(path)

    paths = list(filter(is_scan_file, walk(folder)))
    if all(_UNIX_TIME.fullmatch(path.stem) for path in paths):
        timed = sorted((float(path.stem), path) for path in paths)
    else:
        timed = [(number / USUAL_FRAME_RATE, path) for number, path in enumerate(paths)]
    for time, path in timed:
        yield Capture(time, partial(decode, path))
