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
    # A border of one pixel saves testing each corner against the edges.
    nearest = np.full((shape[0] + 2, shape[1] + 2), np.inf, np.float32)
    sums, weights = np.zeros((points.shape[1] - 2, *nearest.shape)), np.zeros(nearest.shape)
    points = np.ascontiguousarray(points, np.float32)
    for accumulate in (False, True):  # Finding the nearest depth first stands in for the paper's sort.
        _spread(points, float(merge_distance), accumulate, nearest, sums, weights)
    with np.errstate(invalid="ignore"):  # Where no point fell, the mean is 0 / 0.
        return (sums / weights)[:, 1:-1, 1:-1].transpose(1, 2, 0).astype(np.float32)


@kernel
def _spread(
    points: np.ndarray,
    merge_distance: float,
    accumulate: bool,
    nearest: np.ndarray,
    sums: np.ndarray,
    weights: np.ndarray,
) -> None:
    height, width = nearest.shape
    for index in range(len(points)):
        x, y, depth = points[index, 0] + 1.0, points[index, 1] + 1.0, points[index, 2]
        if not (0 < x < width - 1 and 0 < y < height - 1 and np.isfinite(depth)):
            continue
        for corner in range(4):
            row, column = int(y) + (corner >> 1), int(x) + (corner & 1)
            weight = (1 - abs(x - column)) * (1 - abs(y - row))
            if weight <= 0 or depth > nearest[row, column] + merge_distance:
                continue
            if accumulate:
                weights[row, column] += weight
                for channel in range(len(sums)):
                    sums[channel, row, column] += weight * points[index, channel + 2]
            elif depth < nearest[row, column]:
                nearest[row, column] = depth
