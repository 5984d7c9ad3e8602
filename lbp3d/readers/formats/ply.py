"""PLY meshes and clouds. Textures and rare layouts go through trimesh."""

import re
from pathlib import Path
from typing import Literal

import numpy as np
from numpy.lib.recfunctions import structured_to_unstructured

from lbp3d.limits import MAX_POINTS, MAX_TRIANGLES
from lbp3d.readers.contents import Contents, check_limit, check_promise, damaged, decoding
from lbp3d.readers.formats import mesh
from lbp3d.readers.formats.endings import check_ending
from lbp3d.readers.formats.ply_header import Element, elements_of
from lbp3d.readers.text import read_text

ByteOrder = Literal["<", ">"]

_LONGEST_HEADER = 2**16
_AXES, _BANDS = (b"x", b"y", b"z"), (b"red", b"green", b"blue")


def read(path: Path, color: bool) -> Contents:
    data = read_text(path).lstrip()
    end = re.search(rb"end_header[ \t]*(\r\n|\r|\n)", data[:_LONGEST_HEADER])
    if data[:3].lower() != b"ply" or not end:
        raise damaged("has no PLY header")
    lines = [b" ".join(line.split()) for line in data[: end.start()].splitlines() if line.strip()]
    with decoding("PLY header"):
        elements = elements_of(lines)
        (form,) = (line for line in lines if line.startswith(b"format "))
        vertices = {element.name: element for element in elements}[b"vertex"]
    check_limit(vertices.records, MAX_POINTS, "points")
    check_limit(max(element.records for element in elements), MAX_TRIANGLES, "faces")
    textures = [line for line in lines if b"texturefile" in line.lower()]
    faces = [element for element in elements if element.name == b"face"]

    def load(kept: list[Element], body: bytes | memoryview) -> Contents:
        described = (line for element in kept for line in element.lines)
        header = b"\n".join([b"ply", form, *textures, *described, b"end_header\n"])
        return mesh.load(path, header.decode(errors="replace").encode() + body, color)

    if b"ascii" in form:
        painted = color and (textures or any(b"red" in element.names for element in faces))
        corners_first = all(element.lists[0].is_corners for element in faces if element.lists)
        if corners_first and not (painted or vertices.lists):
            return _from_text(data, end.end(), elements, color)
        rows = list(filter(bytes.strip, data[end.end() :].replace(b",", b".").splitlines()))
        check_promise(sum(element.records for element in elements), len(rows), "vertices and faces")
        return load(elements, b"\n".join(rows))
    body = memoryview(data)[end.end() :]
    order: ByteOrder = ">" if b"big" in form else "<"
    check_promise(sum(element.size_with_triangles for element in elements), len(body), "bytes")
    starts, triangles = _layout(body, elements, order)
    # trimesh takes every list of a binary file to be as long as the first. So it gets the vertices alone,
    # unless a texture is wanted and the faces are all triangles or all quads.
    polygons = sum(element.records for element in faces)
    if color and textures and len(triangles) in (polygons, 2 * polygons):
        return load(elements, body[: starts[-1]])
    place = elements.index(vertices)
    own = body[starts[place] : starts[place + 1]]
    contents = load([vertices], own) if vertices.lists else _from_binary(own, vertices, order, color)
    contents.triangles = triangles
    return contents


def _columns(vertices: Element, color: bool) -> tuple[list[int], list[int]]:
    """Which properties are the axes, and which the colour if that is wanted and there."""
    names = vertices.names
    if not set(_AXES) <= set(names):
        raise damaged("has vertices without x, y and z")
    bands = _BANDS if color and set(_BANDS) <= set(names) else ()
    return [names.index(name) for name in _AXES], [names.index(name) for name in bands]


def _from_text(data: bytes, start: int, elements: list[Element], color: bool) -> Contents:
    from lbp3d.readers.formats.numbers import parse_rows
    from lbp3d.readers.formats.polygons import counted_fans

    rows, contents, first = parse_rows(data, start=start), Contents(), 0
    check_promise(sum(element.records for element in elements), len(rows.firsts), "vertices and faces")
    check_ending(data)
    for element in elements:
        own, first = np.arange(first, first + element.records), first + element.records
        if element.name == b"vertex":
            axes, bands = _columns(element, color)
            contents.points = rows.columns(axes, own)
            contents.color = rows.columns(bands, own) if bands else None
        elif element.name == b"face" and element.lists:
            contents.triangles = counted_fans(rows, own, element.names.index(element.lists[0].name))
    return contents


def _from_binary(body: memoryview, vertices: Element, order: ByteOrder, color: bool) -> Contents:
    axes, bands = _columns(vertices, color)
    records = np.frombuffer(body, [("", part.value.newbyteorder(order)) for part in vertices.properties])

    def table(columns: list[int]) -> np.ndarray:
        return structured_to_unstructured(records[[f"f{column}" for column in columns]])

    return Contents(points=table(axes), color=table(bands) if bands else None)


def _layout(body: memoryview, elements: list[Element], order: ByteOrder) -> tuple[list[int], np.ndarray]:
    """Where each element of a binary body starts and the last one ends, and the triangles of its faces."""
    starts, triangles = [0], np.empty((0, 3), np.int32)
    for element in elements:
        if element.lists:
            if (found := _only_triangles(body[starts[-1] :], element, order)) is None:
                from lbp3d.readers.formats.ply_lists import walk

                return walk(body, elements, order == ">")
            triangles = found
        starts.append(starts[-1] + element.size_with_triangles)
    return starts, triangles


def _only_triangles(body: memoryview, element: Element, order: ByteOrder) -> np.ndarray | None:
    """The usual faces, whose one list has three corners in every record; None for any others."""
    corners, *others = element.lists
    if others or not corners.is_corners or corners.length is None:
        return None
    stride = element.size_with_triangles // element.records
    at = sum(part.value.itemsize for part in element.properties[: element.names.index(corners.name)])
    if (np.ndarray(element.records, corners.length.newbyteorder(order), body, at, stride) != 3).any():
        return None
    # Copied as opaque cells, which is several times quicker than as unaligned numbers.
    cells = np.ndarray(
        element.records, f"V{3 * corners.value.itemsize}", body, at + corners.length_size, stride
    )
    return cells.copy().view(corners.value.newbyteorder(order)).reshape(-1, 3)
