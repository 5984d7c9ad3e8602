"""Binary PLY whose lists differ in length, so that its records must be read one after another."""

import numpy as np

from lbp3d._support.jit import kernel
from lbp3d.readers.contents import check_promise
from lbp3d.readers.formats.ply_header import Element
from lbp3d.readers.formats.polygons import fans


def walk(body: memoryview, elements: list[Element], big_endian: bool) -> tuple[list[int], np.ndarray]:
    """Where each element of a binary body starts and the last one ends, and the triangles of its faces."""
    data, starts, triangles = np.frombuffer(body, np.uint8), [0], np.empty((0, 3), np.int32)
    for element in elements:
        parts = [(part.length_size, part.value.itemsize, part.is_corners) for part in element.properties]
        fields = np.array(parts, np.int64).reshape(-1, 3)
        if not fields[:, 0].any():
            starts.append(starts[-1] + element.size_with_triangles)
        else:
            room = len(body) // fields[fields[:, 2] == 1, 1].min(initial=len(body))
            corners, sizes = np.empty(room), np.zeros(element.records, np.int32)
            starts.append(_read_lists(data, starts[-1], fields, big_endian, corners, sizes))
        check_promise(starts[-1], len(body), "bytes")
        if fields[:, 2].any():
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
