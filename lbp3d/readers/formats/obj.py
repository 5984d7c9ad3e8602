"""Wavefront OBJ meshes and clouds, with their vertices in the file's order.

trimesh reads the textured ones when their colour is wanted. It would make `extract` several times slower on
the others, so their lines of vertices and of faces are picked out here and parsed as numbers.
"""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbp3d.readers.contents import Contents, damaged, decoding
from lbp3d.readers.decimals import parse_numbers, pieces
from lbp3d.readers.formats import mesh
from lbp3d.readers.formats.endings import check_ending
from lbp3d.readers.formats.polygons import triangulate
from lbp3d.readers.text import read_text, with_line_feeds, without_comments

_RUN_OF_LINES = re.compile(rb"(\n[ \t]*+([vf])[ \t].*+(?:\n\2 .*+)*+)")
# Each keyword is replaced with a number that its lines never hold, which then shows where they start.
_MARKERS = {b"v": b"9e20", b"f": b"0"}
_PIECE_BYTES = 2**18


class _Lines(NamedTuple):
    """Line i holds `numbers[starts[i] : starts[i] + sizes[i]]`."""

    numbers: np.ndarray
    starts: np.ndarray
    sizes: np.ndarray

    def columns(self, *columns: int) -> np.ndarray:
        return np.stack([self.numbers[self.starts + column] for column in columns], axis=1, dtype=np.float32)


def read(path: Path, color: bool) -> Contents:
    text = with_line_feeds(read_text(path))
    if b"\\" in text:
        text = re.sub(rb"\\\r?\n", b" ", text)
    check_ending(text)
    points, triangles, colors, count = [], [], [], 0
    for piece in pieces(text, b"\n", _PIECE_BYTES):
        runs = _RUN_OF_LINES.findall(b"\n" + piece)
        vertices, faces = _lines(runs, b"v"), _lines(runs, b"f")
        points.append(vertices.columns(0, 1, 2))
        triangles.append(_triangles(faces, piece, count))
        colors += [vertices.columns(3, 4, 5)] if color and (vertices.sizes >= 6).all() else []
        count += len(vertices.starts)
    if not count:
        raise damaged("holds no points")
    has_vertex_colors = len(colors) == len(points)
    if color and not has_vertex_colors and b"mtllib" in text and b"\nvt" in text:
        return _textured(path, text)
    return Contents(
        points=np.concatenate(points),
        triangles=np.concatenate(triangles),
        color=np.concatenate(colors) if has_vertex_colors else None,
    )


def _lines(runs: list[tuple[bytes, bytes]], keyword: bytes) -> _Lines:
    """Parse the lines that start with a keyword. Of a corner like 1/2/3, only the vertex, 1, is kept."""
    lines = without_comments(b"".join(run for run, kind in runs if kind == keyword))
    lines = lines.replace(keyword, _MARKERS[keyword])
    numbers = parse_numbers(lines.replace(b"/", b" "))
    if b"/" in lines:
        characters = np.frombuffer(lines, np.uint8)
        is_gap = (characters <= ord(" ")) | (characters == ord("/"))
        before_each_number = characters[:-1].compress(is_gap[:-1] > is_gap[1:])
        numbers = numbers.compress(before_each_number != ord("/"))
    starts = np.flatnonzero(numbers == float(_MARKERS[keyword])) + 1
    sizes = np.diff(starts, append=len(numbers) + 1) - 1
    if (sizes < 3).any():
        fault = "vertex with fewer than 3 numbers" if keyword == b"v" else "face with a corner missing or 0"
        raise damaged(f"has a {fault}")
    return _Lines(numbers, starts, sizes)


def _triangles(faces: _Lines, piece: bytes, earlier_vertices: int) -> np.ndarray:
    triangles = triangulate(*faces)
    if triangles.min(initial=0) < 0:  # Negative corners count back from the latest vertex.
        is_vertex = np.array(re.findall(rb"\n[ \t]*+([vf])[ \t]", b"\n" + piece)) == b"v"
        latest = earlier_vertices + np.repeat(is_vertex.cumsum()[~is_vertex], faces.sizes - 2)
        triangles = np.where(triangles < 0, triangles + latest[:, None] + 1, triangles)
    return triangles - 1


def _textured(path: Path, text: bytes) -> Contents:
    from trimesh.exchange.obj import load_obj

    with decoding("OBJ file"):
        return mesh.all_contents_of(mesh.load(load_obj, path, text, color=True), color=True)
