"""Where a pixel's neighbours lie, as whole pixels and bilinear weights."""

from typing import NamedTuple

import numpy as np

_SQUARE = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]


class Taps(NamedTuple):
    """The four pixels that each neighbour is read from. Every array is (P, 4), in bit order.

    A corner of zero weight repeats one that has weight, so no other pixel is ever touched.
    """

    rows: np.ndarray
    columns: np.ndarray
    weights: np.ndarray


def taps(radius: float | None, points: int) -> Taps:
    if radius is None:
        offsets = np.array(_SQUARE, float)
    else:
        angles = np.radians(135 - 360 * np.arange(points) / points)
        offsets = radius * np.stack([-np.sin(angles), np.cos(angles)], axis=1)
        # sin(180°) comes out as 1e-16, which would give weight to the next row.
        offsets = np.where(np.abs(offsets - np.rint(offsets)) < 1e-12 * radius, np.rint(offsets), offsets)
    offsets = offsets[::-1]  # Neighbour 0 is the most significant bit.
    low, high = np.floor(offsets), np.ceil(offsets)
    down, right = (offsets - low).T
    weights = [(1 - down) * (1 - right), (1 - down) * right, down * (1 - right), down * right]
    return Taps(
        np.stack([low[:, 0], low[:, 0], high[:, 0], high[:, 0]], axis=1).astype(np.int64),
        np.stack([low[:, 1], high[:, 1], low[:, 1], high[:, 1]], axis=1).astype(np.int64),
        np.stack(weights, axis=1),
    )
