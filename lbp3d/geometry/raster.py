"""Triangle rasterisation with a depth buffer."""

import numpy as np

from lbp3d._support.jit import fast_kernel


def rasterize(vertices: np.ndarray, triangles: np.ndarray, shape: tuple[int, int]) -> np.ndarray:
    """Draw triangles, nearest on top.

    Args:
        vertices: (N, 3 + A) column, row, depth, and then any attributes to interpolate.
        triangles: (T, 3) indices. Those with a NaN corner are left out.

    Returns:
        (H, W, 1 + A) float32 depth and attributes, NaN where nothing was drawn.
    """
    image = np.full((*shape, vertices.shape[1] - 2), np.nan, np.float32)
    _draw(np.ascontiguousarray(vertices, np.float32), np.ascontiguousarray(triangles, np.int32), image)
    return image


@fast_kernel
def _draw(vertices: np.ndarray, triangles: np.ndarray, image: np.ndarray) -> None:
    height, width, channels = image.shape
    slack = np.float32(-1e-4)  # A pixel on a shared edge must not fall between two triangles.
    for triangle in range(len(triangles)):
        a, b, c = triangles[triangle, 0], triangles[triangle, 1], triangles[triangle, 2]
        xa, xb, xc = vertices[a, 0], vertices[b, 0], vertices[c, 0]
        ya, yb, yc = vertices[a, 1], vertices[b, 1], vertices[c, 1]
        left, right = max(np.ceil(min(xa, xb, xc)), 0), min(np.floor(max(xa, xb, xc)), width - 1)
        top, bottom = max(np.ceil(min(ya, yb, yc)), 0), min(np.floor(max(ya, yb, yc)), height - 1)
        area = (xb - xa) * (yc - ya) - (xc - xa) * (yb - ya)
        if not (left <= right and top <= bottom and abs(area) > 1e-9):
            continue
        inverse = np.float32(1) / area
        for row in range(int(top), int(bottom) + 1):
            for column in range(int(left), int(right) + 1):
                x, y = np.float32(column) - xa, np.float32(row) - ya
                wb = (x * (yc - ya) - (xc - xa) * y) * inverse
                wc = ((xb - xa) * y - x * (yb - ya)) * inverse
                wa = np.float32(1) - wb - wc
                if min(wa, wb, wc) < slack:
                    continue
                depth = wa * vertices[a, 2] + wb * vertices[b, 2] + wc * vertices[c, 2]
                if np.isnan(depth) or depth >= image[row, column, 0]:
                    continue
                for channel in range(channels):
                    k = channel + 2
                    image[row, column, channel] = (
                        wa * vertices[a, k] + wb * vertices[b, k] + wc * vertices[c, k]
                    )
