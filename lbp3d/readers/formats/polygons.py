"""Turning the polygons of text meshes into triangles."""

import numpy as np

from lbp3d._support.jit import kernel
from lbp3d.limits import MAX_TRIANGLES
from lbp3d.readers.contents import check_limit
from lbp3d.readers.formats.numbers import Rows

_NO_VERTEX = 2**30  # Stands for a corner that is no index, to be refused with the others out of range.


def fans(corners: np.ndarray, firsts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Split each polygon, `corners[first : first + size]`, into triangles about its first corner."""
    count = int(np.maximum(sizes, 2).sum()) - 2 * len(sizes)
    check_limit(count, MAX_TRIANGLES, "triangles")
    triangles = np.empty((count, 3), np.int32)
    _split(corners, firsts.astype(np.int32, copy=False), sizes.astype(np.int32, copy=False), triangles)
    return triangles


def counted_fans(rows: Rows, faces: np.ndarray, column: int = 0) -> np.ndarray:
    """`fans` for the rows `faces`, each of which gives its number of corners in `column`, and then those."""
    sizes = rows.columns([column], faces)[:, 0]
    if (short := ~((sizes >= 0) & (sizes + column < rows.widths[faces]))).any():
        raise rows.fault(faces[short.argmax()], "has fewer corners than it says")
    return fans(rows.values, rows.firsts[faces] + column + 1, sizes.astype(np.int32))


@kernel
def _split(corners: np.ndarray, firsts: np.ndarray, sizes: np.ndarray, triangles: np.ndarray) -> None:
    def index(at: int) -> int:
        corner = corners[np.uint64(at)]
        return int(corner) if abs(corner) < _NO_VERTEX else _NO_VERTEX

    n = 0
    for i in range(len(firsts)):
        for at in range(firsts[i] + 1, firsts[i] + sizes[i] - 1):
            triangles[n, 0], triangles[n, 1], triangles[n, 2] = index(firsts[i]), index(at), index(at + 1)
            n += 1
