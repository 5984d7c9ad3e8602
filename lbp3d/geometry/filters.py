"""Filters for float32 images in which NaN is missing."""

import numpy as np

from lbp3d._support.jit import fast_kernel, inlined_kernel


def smooth(image: np.ndarray, sigma: float) -> tuple[np.ndarray, np.ndarray]:
    """The Gaussian mean of the known pixels about each pixel, and the share of its weight that is known."""
    known = ~np.isnan(image)
    total, support = _blur(np.where(known, image, 0), sigma), _blur(known, sigma)
    with np.errstate(invalid="ignore"):  # Far from any known pixel, the mean is 0 / 0.
        return total / support, support


def close_pinholes(image: np.ndarray) -> None:
    """Fill, in place, the pixels of an (H, W, C) image that are mostly surrounded by known ones."""
    missing = np.isnan(image[..., 0])
    support = _blur(~missing, 1.0)
    pinholes = missing & (support > 0.55)
    if pinholes.any():
        for channel in np.moveaxis(image, 2, 0):
            channel[pinholes] = _blur(np.where(missing, 0, channel), 1.0)[pinholes] / support[pinholes]


def _blur(image: np.ndarray, sigma: float) -> np.ndarray:
    """A Gaussian blur with zeros outside. SciPy's takes thrice as long, which a live frame would notice."""
    reach = max(1, round(2.5 * sigma))
    taps = np.exp(-0.5 * (np.arange(-reach, reach + 1, dtype=np.float32) / np.float32(sigma)) ** 2)
    height, width = image.shape
    padded = np.zeros((height + 2 * reach + 1, width + 2 * reach), np.float32)
    padded[reach : reach + height, reach : reach + width] = image
    flat, pitch = padded.reshape(-1), padded.shape[1]
    for stride in (1, pitch):
        flat, source = np.zeros(len(flat) - 2 * reach * stride, np.float32), flat
        _correlate(source, taps / taps.sum(), stride, flat)
    return flat[: height * pitch].reshape(height, pitch)[:, :width]


@fast_kernel
def _correlate(source: np.ndarray, taps: np.ndarray, stride: int, total: np.ndarray) -> None:
    for tap in range(len(taps)):
        shifted, weight = source[tap * stride :], taps[tap]
        for index in range(len(total)):
            total[index] += weight * shifted[index]


def despeckle(depth: np.ndarray, tolerance: float) -> np.ndarray:
    """Average each pixel with the neighbours that lie within `tolerance`; one with under two is a spike."""
    clean = np.full(depth.shape, np.nan, np.float32)
    _despeckle(depth, np.float32(tolerance), clean)
    return clean


@fast_kernel
def _despeckle(depth: np.ndarray, tolerance: np.float32, clean: np.ndarray) -> None:
    zero = np.float32(0)
    for top in range(len(depth) - 2):
        for left in range(depth.shape[1] - 2):
            centre, total, count = depth[top + 1, left + 1], zero, zero
            for across in range(3):
                for down in range(3):
                    step = depth[top + down, left + across] - centre
                    near = abs(step) <= tolerance
                    total += step if near else zero
                    count += np.float32(near)
            clean[top + 1, left + 1] = centre + total / count if count > 2 else np.float32(np.nan)


@inlined_kernel
def sample(image: np.ndarray, column: float | np.float32, row: float | np.float32) -> float:
    """The bilinear value at one place; NaN outside the image or beside a missing pixel."""
    if not (0 <= column < image.shape[1] - 1 and 0 <= row < image.shape[0] - 1):
        return np.nan
    left, top = int(column), int(row)
    x, y = column - left, row - top
    upper = image[top, left] + x * (image[top, left + 1] - image[top, left])
    lower = image[top + 1, left] + x * (image[top + 1, left + 1] - image[top + 1, left])
    return upper + y * (lower - upper)


def resample(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`sample` at each (column, row) of an (N, 2) array."""
    values = np.empty(len(places), np.float32)
    _resample(image, places, values)
    return values


@fast_kernel
def _resample(image: np.ndarray, places: np.ndarray, values: np.ndarray) -> None:
    for index in range(len(places)):
        values[index] = sample(image, places[index, 0], places[index, 1])


def resample_color(image: np.ndarray, places: np.ndarray) -> np.ndarray:
    """`resample` for uint8 RGB; black outside the image."""
    places = np.ascontiguousarray(places, np.float32)
    channels = [resample(image[..., channel].astype(np.float32), places) for channel in range(3)]
    return np.nan_to_num(np.stack(channels, axis=1)).round().astype(np.uint8)
