"""OFF meshes."""

import re
from pathlib import Path

import numpy as np

from lbp3d.readers.contents import Contents, check_promise, damaged
from lbp3d.readers.formats.numbers import parse_rows
from lbp3d.readers.formats.polygons import counted_fans
from lbp3d.readers.text import read_text

_GAP = rb"(?:\s|#[^\r\n]*+)*+"
_HEADER = re.compile(rb"(?:ST)?(C?)(N?)OFF" + _GAP + rb"(\d{1,12})[ \t]+(\d{1,12})[^\r\n]*")


def read(path: Path, color: bool) -> Contents:
    text = read_text(path)
    if not (header := _HEADER.search(text, 0, 4096)):
        raise damaged("has no OFF header")
    points, polygons = int(header[3]), int(header[4])
    rows = parse_rows(text, start=header.end())
    check_promise(points + polygons, len(rows.firsts), "vertices and faces")
    vertices, faces = np.arange(points), np.arange(points, points + polygons)
    contents = Contents(points=rows.columns([0, 1, 2], vertices), triangles=counted_fans(rows, faces))
    if color and header[1]:
        contents.color = rows.columns([6, 7, 8] if header[2] else [3, 4, 5], vertices)
    return contents
