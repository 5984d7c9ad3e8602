"""PGM depth frames. Pillow would stretch the values to fill 16 bits, which changes the distances."""

import re
from pathlib import Path

import numpy as np

from lbp3d.limits import MAX_PIXELS
from lbp3d.readers.contents import Contents, check_limit, check_promise, damaged
from lbp3d.readers.decimals import parse_numbers

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?P([25])" + rb"(?:\s|#[^\r\n]*+)++(\d{1,9})" * 3 + rb"\s")


def read(path: Path, color: bool) -> Contents:
    data = path.read_bytes()
    if not (header := _HEADER.match(data)):
        raise damaged("has no PGM header")
    kind, width, height, largest = map(int, header.groups())
    check_limit(width * height, MAX_PIXELS, "pixels")
    if kind == 5:
        sample = np.dtype(">u2" if largest > 255 else "u1")
        values = np.frombuffer(data, sample, (len(data) - header.end()) // sample.itemsize, header.end())
    else:
        values = parse_numbers(data, header.end())
        values = values if largest > 255 else values.astype(np.uint8)
    check_promise(width * height, len(values), "pixels")
    return Contents(depth=values[: width * height].reshape(height, width))
