"""Portable float maps."""

import re
from io import BytesIO
from pathlib import Path

import numpy as np

from lbp3d.limits import MAX_PIXELS
from lbp3d.readers.arrays import from_channels
from lbp3d.readers.contents import Contents, check_limit, check_promise, damaged, decoding

_HEADER = re.compile(rb"P([Ff])\s+(\d{1,9})\s+(\d{1,9})\s+([-+.\deE]+)(?:\r\n|\s)")


def read(path: Path, color: bool) -> Contents:
    from PIL.PpmImagePlugin import PpmImageFile

    data = path.read_bytes()
    if not (header := _HEADER.match(data)):
        raise damaged("has no PFM header")
    width, height, channels = int(header[2]), int(header[3]), 3 if header[1] == b"F" else 1
    check_limit(width * height, MAX_PIXELS, "pixels")
    check_promise(4 * width * height * channels, len(data) - header.end(), "bytes")
    # Pillow reads one channel only, so it is told that a map of three is three times as wide.
    one_channel = b"Pf %d %d %b\n" % (width * channels, height, header[4]) + data[header.end() :]
    with decoding("PFM image"), PpmImageFile(BytesIO(one_channel)) as image:
        values = np.asarray(image)
    return Contents(depth=values) if channels == 1 else from_channels(values.reshape(height, width, 3))
