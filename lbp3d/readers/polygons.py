"""Turning the polygons of text meshes into triangles."""

import numpy as np

from lbp3d.limits import MAX_TRIANGLES
from lbp3d.readers.contents import check_limit


def fans(corners: np.ndarray, firsts: np.ndarray, sizes: np.ndarray) -> np.ndarray:
    """Split each polygon, `corners[first : first + size]`, into triangles about its first corner."""
    if len(corners) == 3 * len(sizes) and (sizes == 3).all():
        return corners.reshape(-1, 3)
    counts = (sizes - 2).clip(min=0)
    check_limit(int(counts.sum()), MAX_TRIANGLES, "triangles")
    hubs = np.repeat(firsts, counts)
    second = hubs + 1 + np.arange(len(hubs)) - np.repeat(np.cumsum(counts) - counts, counts)
    return np.stack([corners[hubs], corners[second], corners[second + 1]], axis=1)
