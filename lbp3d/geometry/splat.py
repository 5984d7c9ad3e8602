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
    height, width, channels = shape[0] + 2, shape[1] + 2, points.shape[1] - 2
    nearest = np.full(height * width, np.inf, np.float32)
    sums = np.zeros((channels + 1, height * width))
    points = np.ascontiguousarray(points, np.float32)
    for accumulate in (False, True):  # Finding the nearest depth first stands in for the paper's sort.
        _spread(points, height, width, float(merge_distance), accumulate, nearest, sums)
    inner = sums.reshape(-1, height, width)[:, 1:-1, 1:-1]
    with np.errstate(invalid="ignore"):  # Where no point fell, the mean is 0 / 0.
        return (inner[:-1] / inner[-1]).astype(np.float32).transpose(1, 2, 0)


@kernel
def _spread(
    points: np.ndarray,
    height: int,
    width: int,
    merge_distance: float,
    accumulate: bool,
    nearest: np.ndarray,
    sums: np.ndarray,
) -> None:
    """The last row of `sums` is that of the weights."""
    for index in range(len(points)):
        x, y, depth = points[index, 0] + 1.0, points[index, 1] + 1.0, points[index, 2]
        if not (0 < x < width - 1 and 0 < y < height - 1 and abs(depth) < np.inf):
            continue
        for corner in range(4):
            row, column = int(y) + (corner >> 1), int(x) + (corner & 1)
            weight = (1 - abs(x - column)) * (1 - abs(y - row))
            pixel = np.uint64(row * width + column)  # Unsigned, to spare the test for a negative index.
            front = nearest[pixel]
            if weight <= 0:
                continue
            if not accumulate:
                nearest[pixel] = depth if depth < front else front
            elif depth <= front + merge_distance:
                sums[-1, pixel] += weight
                for channel in range(len(sums) - 1):
                    sums[channel, pixel] += weight * points[index, channel + 2]
