"""Bosphorus scans: .bnt, with the .png and .lm3 of the same stem."""

import struct
from pathlib import Path

import numpy as np

from lbp3d.limits import MAX_POINTS
from lbp3d.readers.color import first_color, sampled
from lbp3d.readers.contents import Beside, Contents, check_limit, check_promise, damaged, decoding
from lbp3d.readers.published.landmarks import labelled_landmark

_HEADER = struct.Struct("<HHdH")


def beside(path: Path) -> Beside:
    # The photograph's name in the header goes unused, so that a file cannot point at another.
    return Beside([path.with_suffix(".png")], [path.with_suffix(".lm3")])


def read(path: Path, color: bool) -> Contents:
    data = path.read_bytes()
    with decoding("Bosphorus scan"):
        _, _, background, name_length = _HEADER.unpack_from(data)
        (count,) = struct.unpack_from("<I", data, _HEADER.size + name_length)
    start = _HEADER.size + name_length + 4
    check_promise(count, (len(data) - start) // 8, "numbers")
    check_limit(count // 5, MAX_POINTS, "points")
    if count % 5:
        raise damaged(f"holds {count:,} numbers, which do not make five planes")
    planes = np.frombuffer(data, "<f8", count, start).reshape(5, count // 5)
    valid = (planes[:3] != background).all(0)
    nose = labelled_landmark(beside(path).landmarks, "nose tip")
    contents = Contents(points=planes[:3].astype(np.float32).compress(valid, axis=1).T, unit=1.0, nose=nose)
    if color and (photograph := first_color(beside(path).color)) is not None:
        contents.color = sampled(photograph, planes[3, valid], planes[4, valid])
    return contents
