"""FRGC range scans: .abs and .abs.gz."""

import re
from pathlib import Path

import numpy as np

from lbp3d.limits import MAX_PIXELS
from lbp3d.readers.color import first_color, fitted
from lbp3d.readers.contents import Beside, Contents, check_limit, check_promise, damaged
from lbp3d.readers.decimals import parse_numbers
from lbp3d.readers.text import read_text

_HEADER = re.compile(rb"\b(\d{1,9})\s+rows\s+(\d{1,9})\s+columns\s+pixels[^\r\n]*", re.IGNORECASE)


def beside(path: Path) -> Beside:
    """The photograph's capture number is one higher than the scan's."""
    name = re.match(r"(\d+d)(\d+)\.", path.name, re.IGNORECASE)
    return Beside([path.with_name(f"{name[1]}{int(name[2]) + 1:0{len(name[2])}d}.ppm")] if name else [])


def read(path: Path, color: bool) -> Contents:
    text = read_text(path)
    if not (header := _HEADER.search(text, 0, 1024)):
        raise damaged("has no header of rows, columns and pixels")
    height, width = int(header[1]), int(header[2])
    check_limit(height * width, MAX_PIXELS, "pixels")
    values = parse_numbers(text, header.end())
    check_promise(4 * height * width, len(values), "numbers")
    if len(values) > 4 * height * width:
        raise damaged(f"holds {len(values):,} numbers where its header promises {4 * height * width:,}")
    planes = values.reshape(4, -1)
    valid = np.flatnonzero(planes[0] > 0)
    contents = Contents(points=planes[1:].take(valid, axis=1).T, unit=1.0)
    if color and len(valid) and (photograph := first_color(beside(path).color)) is not None:
        contents.color = fitted(photograph, height, width).reshape(-1, 3)[valid]
    return contents
