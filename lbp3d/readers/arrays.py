"""NumPy arrays, saved or in memory."""

import numpy as np

from lbp3d.limits import MAX_PIXELS
from lbp3d.readers.contents import Contents, Unusable, check_limit

WIDEST_POINT_LIST = 24  # A table with more columns is a depth frame.


def from_array(array: np.ndarray) -> Contents:
    if array.dtype.kind not in "iuf":
        raise Unusable(f"holds {array.dtype.name} values; depth and points must be real numbers")
    if array.ndim > 2:
        array = array.squeeze()
    if array.ndim == 3 and array.shape[2] in (3, 4):
        if array.itemsize == 1:
            return Contents(depth=array)
        check_limit(array.shape[0] * array.shape[1], MAX_PIXELS, "points")
        return Contents(points=array[..., :3].reshape(-1, 3))
    if array.ndim != 2 or array.shape[1] < 3 or array.size == 0:
        raise Unusable(f"has shape {array.shape}; give one (H, W) depth frame, or (N, 3) points")
    if array.shape[1] <= WIDEST_POINT_LIST:
        return Contents(points=array[:, :3])
    if len(array) == 3:
        return Contents(points=array.T)
    return Contents(depth=array)
