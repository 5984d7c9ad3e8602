"""Filters for float32 images in which NaN is missing."""

import numpy as np

from lbp3d._support.jit import fast_kernel


def smooth(image: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """The Gaussian mean of the known pixels about each pixel, and the share of its weight that is known."""
    reach = max(1, round(2.5 * sigma))
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1) / sigma) ** 2).astype(np.float32)
    return _smooth(np.ascontiguousarray(image, np.float32), taps / taps.sum())


def close_pinholes(image: np.ndarray) -> None:
    """Fill, in place, the pixels of an (H, W, C) image that are mostly surrounded by known ones."""
    for channel in np.moveaxis(image, 2, 0):
        around, support = smooth(channel, 1.0)
        np.copyto(channel, around, where=np.isnan(channel) & (support > 0.55))


@fast_kernel
def _smooth(image: np.ndarray, taps: np.ndarray) -> tuple[np.ndarray, np.ndarray]:
    height, width = image.shape
    reach = len(taps) // 2
    pitch = width + 2 * reach
    plane = (height + 2 * reach) * pitch
    # Values and weights lie in one padded flat array, so that each tap is one long vector loop.
    flat = np.zeros(2 * plane + 2 * reach * (pitch + 1), np.float32)
    for row in range(height):
        start = (row + reach) * pitch + reach
        values, weights, source = flat[start:], flat[plane + start :], image[row]
        for column in range(width):
            known = not np.isnan(source[column])
            values[column] = source[column] if known else np.float32(0)
            weights[column] = np.float32(known)
    for stride in (1, pitch):
        blurred = np.zeros(len(flat), np.float32)
        for tap in range(len(taps)):
            shifted, weight = flat[tap * stride :], taps[tap]
            for index in range(2 * plane):
                blurred[index] += weight * shifted[index]
        flat = blurred
    mean, support = np.empty((height, width), np.float32), np.empty((height, width), np.float32)
    for row in range(height):
        values, weights = flat[row * pitch :], flat[plane + row * pitch :]
        for column in range(width):
            mean[row, column] = values[column] / weights[column]
            support[row, column] = weights[column]
    return mean, support


@fast_kernel
def despeckle(depth: np.ndarray, tolerance: float) -> np.ndarray:
    """Average each pixel with the neighbours that lie within `tolerance`; one with under two is a spike."""
    height, width = depth.shape
    out = np.full((height, width), np.nan, np.float32)
    limit = np.float32(tolerance)
    for row in range(1, height - 1):
        above, middle, below, target = depth[row - 1], depth[row], depth[row + 1], out[row, 1:]
        for left in range(width - 2):
            centre = middle[left + 1]
            total = count = np.float32(0)
            for offset in range(3):
                for value in (above[left + offset], middle[left + offset], below[left + offset]):
                    near = abs(value - centre) <= limit
                    total += value - centre if near else np.float32(0)
                    count += np.float32(near)
            target[left] = centre + total / count if count > 2 else np.float32(np.nan)
    return out


@fast_kernel
def sample(image: np.ndarray, column: float, row: float) -> float:
    """The bilinear value at one place; NaN outside the image or beside a missing pixel."""
    if not (0 <= column < image.shape[1] - 1 and 0 <= row < image.shape[0] - 1):
        return np.nan
    left, top = int(column), int(row)
    x, y = column - left, row - top
    upper = image[top, left] + x * (image[top, left + 1] - image[top, left])
    lower = image[top + 1, left] + x * (image[top + 1, left + 1] - image[top + 1, left])
    return upper + y * (lower - upper)


@fast_kernel
def resample(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`sample` at each (column, row) of an (N, 2) array."""
    values = np.empty(len(places), np.float32)
    for index in range(len(places)):
        values[index] = sample(image, places[index, 0], places[index, 1])
    return values


def resample_color(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`resample` for uint8 RGB; black outside the image."""
    places = np.ascontiguousarray(places, np.float32)
    channels = [resample(image[..., channel].astype(np.float32), places) for channel in range(3)]
    return np.nan_to_num(np.stack(channels, axis=1)).round().astype(np.uint8)
