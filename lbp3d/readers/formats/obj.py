"""Wavefront OBJ meshes and clouds. Textured ones go through trimesh when their colour is wanted."""

from pathlib import Path

import numpy as np

from lbp3d.readers.contents import Contents
from lbp3d.readers.formats import mesh
from lbp3d.readers.formats.endings import check_ending
from lbp3d.readers.formats.numbers import parse_rows
from lbp3d.readers.formats.polygons import fans
from lbp3d.readers.text import read_text


def read(path: Path, color: bool) -> Contents:
    text = read_text(path)
    if b"\\" in text:
        text = text.replace(b"\\\r\n", b" ").replace(b"\\\n", b" ")
    check_ending(text)
    rows = parse_rows(text, keywords=(b"v", b"f"))
    vertices, faces = np.flatnonzero(rows.kinds == 0), np.flatnonzero(rows.kinds == 1)
    sizes = rows.widths[faces]
    if (short := sizes < 3).any():
        raise rows.fault(faces[short.argmax()], "has fewer than 3 corners")
    triangles = fans(rows.values, rows.firsts[faces], sizes)
    if triangles.min(initial=0) < 0:  # Counted back from the latest vertex.
        triangles += (triangles < 0) * np.repeat(vertices.searchsorted(faces) + 1, sizes - 2)[:, None]
    triangles -= 1
    contents = Contents(points=rows.columns([0, 1, 2], vertices), triangles=triangles)
    if color and (rows.widths[vertices] >= 6).all():
        contents.color = rows.columns([3, 4, 5], vertices)
    elif color and b"mtllib" in text and b"\nvt" in text:
        return mesh.load(path, text, color)
    return contents
