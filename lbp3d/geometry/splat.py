"""Algorithm 1 of Lee et al. 2016: forward bilinear interpolation with a depth buffer."""

import numpy as np

from lbp3d._support.jit import kernel

MERGE_DISTANCE = 2.0


def splat(points: np.ndarray, shape: tuple[int, int], merge_distance: float = MERGE_DISTANCE) -> np.ndarray:
    """Spread each point over its four pixels, and average those near the front of each pixel.

    Args:
        points: (N, 3 + A) column, row, depth, and then any attributes. Points with a NaN are left out.
        merge_distance: how far behind a pixel's nearest point another may lie and still count.

    Returns:
        (H, W, 1 + A) float32 depth and attributes, NaN where no point fell.
    """
    return _splat(np.ascontiguousarray(points, np.float32), shape[0], shape[1], float(merge_distance))


@kernel
def _splat(points: np.ndarray, height: int, width: int, merge_distance: float) -> np.ndarray:
    channels = points.shape[1] - 2
    # A border of one pixel saves testing each corner against the edges.
    nearest = np.full((height + 2, width + 2), np.inf, np.float32)
    sums = np.zeros((height + 2, width + 2, channels + 1))
    # Finding the nearest depth first stands in for the paper's sort.
    for accumulate in (False, True):
        for index in range(len(points)):
            x, y, depth = points[index, 0] + 1.0, points[index, 1] + 1.0, points[index, 2]
            if not (0 < x < width + 1 and 0 < y < height + 1 and np.isfinite(depth)):
                continue
            left, top = int(x), int(y)
            for corner in range(4):
                row, column = top + (corner >> 1), left + (corner & 1)
                weight = (1 - abs(x - column)) * (1 - abs(y - row))
                if weight <= 0:
                    continue
                if not accumulate:
                    nearest[row, column] = min(nearest[row, column], depth)
                elif depth <= nearest[row, column] + merge_distance:
                    sums[row, column, channels] += weight
                    for channel in range(channels):
                        sums[row, column, channel] += weight * points[index, channel + 2]
    image = np.empty((height, width, channels), np.float32)
    for row in range(height):
        for column in range(width):
            for channel in range(channels):
                total = sums[row + 1, column + 1, channels]
                image[row, column, channel] = sums[row + 1, column + 1, channel] / total
    return image
