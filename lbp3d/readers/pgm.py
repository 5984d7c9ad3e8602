"""PGM depth frames. Pillow would stretch the values to fill 16 bits, which changes the distances."""

import re
from pathlib import Path

import numpy as np

from lbp3d.limits import MAX_PIXELS
from lbp3d.readers.contents import Contents, check_limit, check_promise, damaged
from lbp3d.readers.npy import preview

_HEADER = re.compile(rb"(?:\xef\xbb\xbf)?P([2356])" + rb"(?:\s|#[^\r\n]*+)++(\d{1,9})" * 3 + rb"\s")


def read(path: Path, color: bool) -> Contents:
    data = path.read_bytes()
    if not (header := _HEADER.match(data)):
        raise damaged("has no PGM header")
    kind, width, height, largest = map(int, header.groups())
    if kind in (3, 6) or largest < 256:
        raise preview("an 8-bit or colour picture")
    check_limit(width * height, MAX_PIXELS, "pixels")
    if kind == 5:
        values = np.frombuffer(data, ">u2", (len(data) - header.end()) // 2, header.end())
    else:
        from lbp3d.readers.numbers import parse_rows

        values = parse_rows(data, start=header.end()).stream()
    check_promise(width * height, len(values), "pixels")
    return Contents(depth=values[: width * height].reshape(height, width))
