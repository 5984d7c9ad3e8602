"""Turning polygons into triangles."""

import numpy as np

from lbp3d.limits import MAX_TRIANGLES
from lbp3d.readers.contents import check_limit

_NO_VERTEX = 2**30  # Stands for a corner that is no index, to be refused with the others out of range.


def triangulate(corners: np.ndarray, starts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Split each polygon, `corners[start : start + size]`, into a fan of triangles about its first corner."""
    counts = np.maximum(sizes - 2, 0)
    check_limit(int(counts.sum()), MAX_TRIANGLES, "triangles")
    first = before = starts
    if (counts != 1).any():
        first = np.repeat(starts, counts)
        before = first + np.arange(len(first)) - np.repeat(counts.cumsum() - counts, counts)
    triangles = np.stack([corners[first], corners[before + 1], corners[before + 2]], axis=1)
    triangles[~(np.abs(triangles) < _NO_VERTEX)] = _NO_VERTEX
    return triangles.astype(np.int32)
