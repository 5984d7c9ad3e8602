"""Wavefront OBJ meshes and clouds. Textured ones go through trimesh when their colour is wanted."""

from pathlib import Path

import numpy as np

from lbp3d.readers import mesh
from lbp3d.readers.contents import Contents
from lbp3d.readers.numbers import parse_rows
from lbp3d.readers.polygons import fans
from lbp3d.readers.text import read_text


def read(path: Path, color: bool) -> Contents:
    text = read_text(path)
    if b"\\" in text:
        text = text.replace(b"\\\r\n", b" ").replace(b"\\\n", b" ")
    vertices, faces = parse_rows(text, keyword="v"), parse_rows(text, keyword="f", part=0)
    contents = Contents(points=vertices.columns([0, 1, 2]))
    if len(faces.firsts):
        if (short := faces.widths < 3).any():
            raise faces.fault(short.argmax(), "has fewer than 3 corners")
        corners = faces.stream() - 1
        if (relative := corners < -1).any():  # Counted back from the latest vertex.
            corners += relative * np.repeat(vertices.offsets.searchsorted(faces.offsets) + 1, faces.widths)
        contents.triangles = fans(corners, faces.firsts, faces.widths)
    if color and (vertices.widths >= 6).all():
        contents.color = vertices.columns([3, 4, 5])
    elif color and b"mtllib" in text and b"\nvt" in text:
        return mesh.load(path, text, color)
    return contents
