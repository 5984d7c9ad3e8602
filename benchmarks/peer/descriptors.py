"""3DLBP and its regional histograms, as one would vectorise them by hand."""

import itertools

import numpy as np

SQUARE = [(-1, -1), (-1, 0), (-1, 1), (0, 1), (1, 1), (1, 0), (1, -1), (0, -1)]


def numpy_3dlbp(depth, radius=None, points=8):
    """A few whole-array operations for each neighbour, on a stack."""
    angles = np.radians(135 - 360 * np.arange(points) / points)
    places = SQUARE if radius is None else (radius * np.c_[-np.sin(angles), np.cos(angles)]).round(9).tolist()
    pad, (_, height, width) = int(np.ceil(radius or 1)), depth.shape
    padded = np.pad(depth, ((0, 0), (pad, pad), (pad, pad)), constant_values=np.nan)
    planes = np.zeros((4, *depth.shape), np.min_scalar_type(2**points - 1))
    for bit, (down, right) in enumerate(places[::-1]):
        x = np.zeros_like(depth)
        for row, column in itertools.product(*({int(at // 1), -int(-at // 1)} for at in (down, right))):
            weight = (1 - abs(down - row)) * (1 - abs(right - column))
            x += weight * (padded[:, pad + row :, pad + column :][:, :height, :width] - depth)
        level = np.rint(np.where(np.isnan(x), 0, x).clip(-7, 7)).astype(np.int8)
        size = np.abs(level)
        for plane, value in zip(planes, (level >= 0, size >> 2, size >> 1 & 1, size & 1), strict=True):
            plane |= value.astype(planes.dtype) << bit
    planes *= np.isfinite(depth)
    return np.moveaxis(planes, 0, -1)


def regional_histograms(stack, grid=8):
    rows, columns = (np.arange(side) * grid // side for side in stack.shape[1:3])
    first_bins = (np.add.outer(grid * rows, columns)[..., None] * 4 + np.arange(4)) * 256
    counts = [
        np.bincount((first_bins + one)[one.any(axis=2)].ravel(), minlength=grid**2 * 1024) for one in stack
    ]
    histograms = np.array(counts, np.float32).reshape(-1, grid, grid, 4, 256)
    return histograms / np.maximum(histograms.sum(axis=-1, keepdims=True), 1)
