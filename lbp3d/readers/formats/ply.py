"""PLY meshes and clouds. The header is checked against the body before trimesh reads them."""

import re
from contextlib import suppress
from pathlib import Path
from typing import Literal, NamedTuple

import numpy as np

from lbp3d.limits import MAX_POINTS, MAX_TRIANGLES
from lbp3d.readers.contents import Contents, Unusable, check_limit, check_promise, damaged, decoding
from lbp3d.readers.formats import mesh
from lbp3d.readers.formats.endings import check_ending
from lbp3d.readers.formats.polygons import triangulate
from lbp3d.readers.text import read_text, without_comments

_LONGEST_HEADER = 2**16
_OLD_TYPE_NAMES = {"char": "int8", "uchar": "uint8", "short": "int16", "ushort": "uint16"}
_OLD_TYPE_NAMES |= {"int": "int32", "uint": "uint32", "float": "float32", "double": "float64"}
_CORNERS = ("vertex_indices", "vertex_index")


class _Property(NamedTuple):
    name: str
    type: np.dtype
    length_type: np.dtype | None  # of a list


class _Element(NamedTuple):
    name: str
    records: int
    properties: list[_Property]


class _Header(NamedTuple):
    format: str
    texture: str
    elements: list[_Element]

    def text(self) -> bytes:
        lines = ["ply", f"format {self.format} 1.0", *([f"comment {self.texture}"] if self.texture else [])]
        for index, (name, records, properties) in enumerate(self.elements):
            # trimesh would make a path of an element named "edge".
            lines.append(f"element {name if name in ('vertex', 'face') else index} {records}")
            for part in properties:
                kind = f"list {part.length_type} {part.type}" if part.length_type else part.type
                lines.append(f"property {kind} {part.name}")
        return "\n".join([*lines, "end_header\n"]).encode()


def read(path: Path, color: bool) -> Contents:
    data = read_text(path).lstrip()
    end = re.search(rb"end_header[ \t]*(\r\n|\r|\n)", data[:_LONGEST_HEADER])
    if data[:3].lower() != b"ply" or not end:
        raise damaged("has no PLY header")
    with decoding("PLY file"):
        header = _header(data[: end.start()].decode(errors="replace"))
        read_body = _from_text if header.format == "ascii" else _from_binary
        return read_body(path, header, data[end.end() :], color)


def _header(text: str) -> _Header:
    form, texture, elements = "", "", list[_Element]()
    for line in text.splitlines():
        match line.split():
            case ["format", form, *_]:
                pass
            case ["element", name, records]:
                check_limit(
                    int(records), MAX_POINTS if name == "vertex" else MAX_TRIANGLES, f"{name} records"
                )
                elements.append(_Element(name, abs(int(records)), []))
            case ["property", "list", length, kind, name]:
                elements[-1].properties.append(_Property(name, _dtype(kind), _dtype(length)))
            case ["property", kind, name]:
                # As text, a number is read as it is written, whatever its declared type.
                dtype = _dtype("double" if form == "ascii" else kind)
                elements[-1].properties.append(_Property(name.removeprefix("diffuse_"), dtype, None))
            case [_, keyword, *_] if keyword.lower() == "texturefile":
                texture = line.split(maxsplit=1)[1]
    elements = [element for element in elements if element.records and element.properties]
    if not any(element.name == "vertex" for element in elements):
        raise damaged("holds no points")
    return _Header(form, texture, elements)


def _dtype(name: str) -> np.dtype:
    return np.dtype(_OLD_TYPE_NAMES.get(name, name))


def _mismatch(detail: str) -> Unusable:
    return Unusable(f"its header does not match its body: {detail}; export the scan again")


def _load(path: Path, header: _Header, body: bytes, color: bool) -> Contents:
    from trimesh.exchange.ply import load_ply

    return mesh.contents_of(mesh.load(load_ply, path, header.text() + body, color), color)


def _from_text(path: Path, header: _Header, body: bytes, color: bool) -> Contents:
    lines = list(filter(bytes.strip, without_comments(body).replace(b",", b".").splitlines()))
    promised = sum(element.records for element in header.elements)
    check_promise(promised, len(lines), "vertices and faces")
    if len(lines) > promised:
        raise _mismatch(f"it promises {promised:,} vertices and faces, and there are {len(lines):,}")
    check_ending(body)
    start = 0
    for name, records, properties in header.elements:
        for number, line in enumerate(lines[start : start + records], 1):
            if not _has_properties(line.split(), properties):
                raise _mismatch(f"{name} {number:,} has {len(line.split())} numbers")
        start += records
    return _load(path, header, b"\n".join(lines), color)


def _has_properties(cells: list[bytes], properties: list[_Property]) -> bool:
    at = 0
    for part in properties:
        at += 1 + (int(float(cells[at])) if part.length_type and at < len(cells) else 0)
    return at == len(cells)


def _from_binary(path: Path, header: _Header, body: bytes, color: bool) -> Contents:
    check_promise(
        sum(element.records * _least_size(element) for element in header.elements), len(body), "bytes"
    )
    contents = None
    with suppress(ValueError):  # trimesh refuses a body whose length is not exactly as it expects.
        contents = _load(path, header, body, color)
    contents = contents or _from_uneven_lists(path, header, body, color)
    assert contents.points is not None
    # Bytes in the wrong order make numbers of every magnitude, and no scanner measures such small ones.
    sizes = np.abs(contents.points)
    if ((sizes > 0) & (sizes < 1e-25)).mean() > 0.02:
        raise _mismatch("its numbers are not of the declared type or byte order")
    return contents


def _least_size(element: _Element) -> int:
    return sum(
        (part.length_type or part.type).itemsize + 3 * part.type.itemsize * (part.name in _CORNERS)
        for part in element.properties
    )


def _from_uneven_lists(path: Path, header: _Header, body: bytes, color: bool) -> Contents:
    """trimesh takes every list to be as long as the first, so it cannot read a mix of triangles and quads."""
    order: Literal["big", "little"] = "big" if "big" in header.format else "little"
    at, polygons, corner_type = 0, [], np.dtype(np.int32)
    for element in header.elements:
        start, has_lists = at, any(part.length_type for part in element.properties)
        for part in element.properties * element.records if has_lists else ():
            length = 1
            if part.length_type:
                length = int.from_bytes(body[at : at + part.length_type.itemsize], order)
                at += part.length_type.itemsize
            if element.name == "face" and part.name in _CORNERS:
                polygons.append(body[at : at + length * part.type.itemsize])
                corner_type = part.type
            if (at := at + length * part.type.itemsize) > len(body):
                raise _mismatch(f"it is cut short, or has lists of another length in its {element.name}s")
        at += 0 if has_lists else element.records * _least_size(element)
        if element.name == "vertex":
            vertices = header._replace(elements=[element]), body[start:at]
    if body[at:].strip(b"\r\n\0 "):
        raise _mismatch(f"it describes {at:,} bytes, and there are {len(body):,}")
    contents = _load(path, *vertices, color)
    sizes = np.array([len(polygon) // corner_type.itemsize for polygon in polygons], int)
    corners = np.frombuffer(b"".join(polygons), corner_type.newbyteorder(order)).astype(np.int64)
    contents.triangles = triangulate(corners, sizes.cumsum() - sizes, sizes)
    return contents
