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
_LONGEST_INDEX = 9  # in characters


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
    for piece in pieces(text, b"\n"):
        runs = _runs_of_lines(piece)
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


def _runs_of_lines(piece: bytes) -> list[tuple[bytes, bytes]]:
    """Each run of vertex lines or of face lines, with its keyword."""
    if piece.startswith((b"v ", b"f ")):  # Most pieces are one run, which is quicker to check than to find.
        characters = np.frombuffer(piece, np.uint8)
        is_alike = (characters[1:-1] == piece[0]) & (characters[2:] == piece[1])
        if not ((characters[:-2] == ord("\n")) & ~is_alike).any() and b"\n" not in piece[-3:-1]:
            return [(piece, piece[:1])]
    return _RUN_OF_LINES.findall(b"\n" + piece)


def _lines(runs: list[tuple[bytes, bytes]], keyword: bytes) -> _Lines:
    lines = b"".join(run for run, kind in runs if kind == keyword).replace(keyword, _MARKERS[keyword])
    numbers = parse_numbers(_vertices_of_corners(without_comments(lines)) if b"/" in lines else lines)
    starts = np.flatnonzero(numbers == float(_MARKERS[keyword])) + 1
    sizes = np.append(starts[1:] - 1, len(numbers))[: len(starts)] - starts
    if (sizes < 3).any():
        fault = "vertex with fewer than 3 numbers" if keyword == b"v" else "face with a corner missing or 0"
        raise damaged(f"has a {fault}")
    return _Lines(numbers, starts, sizes)


def _vertices_of_corners(lines: bytes) -> bytes:
    """Blank out the texture and normal of each corner, so that 1/2/3 becomes 1."""
    characters = np.frombuffer(lines, np.uint8)
    is_dropped, is_printed = characters == ord("/"), characters > ord(" ")
    for _ in range(_LONGEST_INDEX):
        is_dropped[1:] |= is_dropped[:-1] & is_printed[1:]
    return (characters - (characters - ord(" ")) * is_dropped.view(np.uint8)).tobytes()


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
