"""PLY meshes and clouds."""

import re
from pathlib import Path
from typing import NamedTuple

import numpy as np

from lbp3d.jit import kernel
from lbp3d.limits import MAX_POINTS, MAX_TRIANGLES
from lbp3d.readers import mesh
from lbp3d.readers.contents import Contents, check_limit, check_promise, damaged, decoding
from lbp3d.readers.polygons import fans
from lbp3d.readers.text import read_text

_LONGEST_HEADER = 2**16
_TYPES = {
    1: b"char uchar int8 uint8",
    2: b"short ushort int16 uint16 float16",
    4: b"int uint int32 uint32 float float32",
    8: b"int64 uint64 double float64",
}
_SIZES = {name: size for size, names in _TYPES.items() for name in names.split()}


class _Element(NamedTuple):
    """`fields` has, for each property: the size of a list's length or 0, of a value, and if it is corners."""

    name: bytes
    records: int
    lines: list[bytes]
    fields: list[tuple[int, int, bool]]

    @property
    def size_with_triangles(self) -> int:
        """In a binary file whose faces have three corners each, and whose other lists are empty."""
        return self.records * sum(
            length + 3 * size * corners if length else size for length, size, corners in self.fields
        )


def read(path: Path, color: bool) -> Contents:
    data = read_text(path).lstrip()
    end = re.search(rb"end_header[ \t]*(\r\n|\r|\n)", data[:_LONGEST_HEADER])
    if not data.lower().startswith(b"ply") or not end:
        raise damaged("has no PLY header")
    lines = [b" ".join(line.split()) for line in data[: end.start()].splitlines() if line.strip()]
    with decoding("PLY header"):
        elements = _elements(lines)
        (form,) = (line for line in lines if line.startswith(b"format "))
        vertices = {element.name: element for element in elements}[b"vertex"]
    check_limit(vertices.records, MAX_POINTS, "points")
    check_limit(max(element.records for element in elements), MAX_TRIANGLES, "faces")
    textures = [line for line in lines if b"texturefile" in line.lower()]

    def load(kept: list[_Element], body: bytes) -> Contents:
        described = (line for element in kept for line in element.lines)
        header = b"\n".join([b"ply", form, *textures, *described, b"end_header\n"])
        return mesh.load(path, header.decode(errors="replace").encode() + body, color)

    body = data[end.end() :]
    if b"ascii" in form:
        rows = list(filter(bytes.strip, body.replace(b",", b".").splitlines()))
        check_promise(sum(element.records for element in elements), len(rows), "vertices and faces")
        return load(elements, b"\n".join(rows))
    check_promise(sum(element.size_with_triangles for element in elements), len(body), "bytes")
    starts, triangles = _walk(body, elements, b"big" in form)
    # trimesh takes every list of a binary file to be as long as the first. So it gets the vertices alone,
    # unless a texture is wanted and the faces are all triangles or all quads.
    faces = sum(element.records for element in elements if element.name == b"face")
    if color and textures and len(triangles) in (faces, 2 * faces):
        return load(elements, body[: starts[-1]])
    place = elements.index(vertices)
    contents = load([vertices], body[starts[place] : starts[place + 1]])
    contents.triangles = triangles
    return contents


def _elements(header: list[bytes]) -> list[_Element]:
    """Those that have any records."""
    elements: list[_Element] = []
    for line in header:
        match line.split():
            case [b"element", name, records]:
                elements.append(_Element(name, abs(int(records)), [line], []))
            case [b"property", *types, name]:
                length = _SIZES[types[1]] if types[0] == b"list" else 0
                corners = elements[-1].name == b"face" and name.startswith(b"vertex_ind")
                elements[-1].fields.append((length, _SIZES[types[-1]], corners))
                elements[-1].lines.append(line)
    return [element for element in elements if element.records]


def _walk(body: bytes, elements: list[_Element], big_endian: bool) -> tuple[list[int], np.ndarray]:
    """Where each element of a binary body starts and the last one ends, and the triangles of its faces."""
    data, starts, triangles = np.frombuffer(body, np.uint8), [0], np.empty((0, 3), np.int32)
    for element in elements:
        fields = np.array(element.fields, np.int64).reshape(-1, 3)
        if not fields[:, 0].any():
            starts.append(starts[-1] + element.size_with_triangles)
        else:
            room = len(body) // fields[fields[:, 2] == 1, 1].min(initial=len(body))
            corners, sizes = np.empty(room), np.zeros(element.records, np.int32)
            starts.append(_read_lists(data, starts[-1], fields, big_endian, corners, sizes))
        check_promise(starts[-1], len(body), "bytes")
        if (fields[:, 0] * fields[:, 2]).any():
            triangles = fans(corners, np.cumsum(sizes) - sizes, sizes)
    return starts, triangles


@kernel
def _read_lists(
    data: np.ndarray, at: int, fields: np.ndarray, big_endian: bool, corners: np.ndarray, sizes: np.ndarray
) -> int:
    """Fill in each record's corners and their number. Returns where they end, even if past `data`."""

    def integer(at: int, size: int) -> int:
        value = 0
        for i in range(size):
            value = min(value, 2**40) << 8 | int(data[at + (i if big_endian else size - 1 - i)])
        return value

    filled = 0
    for record in range(len(sizes)):
        for field in range(len(fields)):
            length, size = fields[field, 0], fields[field, 1]
            count = integer(at, length) if 0 < length <= len(data) - at else 1
            at += length
            if at + count * size > len(data):
                return at + count * size
            if fields[field, 2]:
                for i in range(count):
                    corners[filled + i] = integer(at + i * size, size)
                filled += count
                sizes[record] += count
            at += count * size
    return at
