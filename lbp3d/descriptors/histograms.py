"""Regional histograms of descriptor images: the classical way to compare them."""

import math
from numbers import Integral

import numpy as np
from numpy.typing import ArrayLike

from lbp3d._support.jit import kernel
from lbp3d.descriptors.image import check_points
from lbp3d.errors import InputError


def regional_histograms(
    codes: ArrayLike,
    grid: int | tuple[int, int] = (8, 8),
    *,
    points: int | None = None,
    uniform: bool | None = None,
) -> np.ndarray:
    """The share of each code in each plane of each region of a descriptor image.

    Pixels that are 0 in every plane, as missing ones are, are left out. A region of only those is all zeros.

    Args:
        codes: (..., H, W, planes), as `descriptor_image` returns.
        grid: the number of regions down and across. Row r lies in region r * rows // H.
        points: the number of bits in a code; by default all that the dtype holds.
        uniform: keep a bin for each code with at most two changes of bit round the circle, in ascending
            order, and one last bin for all the others. Past 8 points this is the only choice.

    Returns:
        (..., rows, columns, planes, bins) float32. Each histogram sums to 1.
    """
    codes = np.asarray(codes)
    if codes.dtype.kind != "u" or codes.ndim < 3:
        raise InputError(
            f"codes: got {codes.dtype} of shape {codes.shape}; pass what descriptor_image returns"
        )
    points = 8 * codes.itemsize if points is None else points
    check_points(points)
    points = int(points)
    if codes.size and int(codes.max()) >> points:
        raise InputError(f"points: got {points}, but a code is {codes.max()}; pass the number that made them")
    if uniform is False and points > 8:
        raise InputError(f"uniform: {points} points have too many codes for a bin each; leave it out")
    *stack, height, width, planes = codes.shape
    rows, columns = _check_grid(grid, height, width)
    images = np.ascontiguousarray(codes.reshape(math.prod(stack), height, width, planes))

    if uniform or points > 8:
        patterns = _uniform_patterns(points)
        bins = len(patterns) + 1
        if points > 16:  # Too many for a table. Bin 0 is code 0, so missing pixels still show.
            images, bin_of = _bins(images, patterns), np.arange(bins, dtype=np.uint16)
        else:
            bin_of = _bins(np.arange(2**points), patterns)
    else:
        bins = 2**points
        bin_of = np.arange(bins, dtype=np.uint16)
    shares = np.zeros((len(images), rows, columns, planes, bins), np.float32)
    _count(images, bin_of, shares)
    return shares.reshape(*stack, rows, columns, planes, bins)


def _check_grid(grid: object, height: int, width: int) -> tuple[int, int]:
    counts = tuple(grid) if isinstance(grid, tuple | list) else (grid, grid)
    if len(counts) != 2 or not all(
        isinstance(count, Integral) and 1 <= int(count) <= max(side, 1)
        for count, side in zip(counts, (height, width), strict=True)
    ):
        raise InputError(f"grid: got {grid!r}; pass whole numbers from 1 up to the image's {height}×{width}")
    return int(counts[0]), int(counts[1])


def _uniform_patterns(points: int) -> np.ndarray:
    """Every run of ones, at every place round the circle."""
    runs = [2**length - 1 for length in range(points + 1)]
    return np.unique([(run << k | run >> points - k) % 2**points for run in runs for k in range(points)])


def _bins(codes: np.ndarray, patterns: np.ndarray) -> np.ndarray:
    places = np.searchsorted(patterns, codes)
    return np.where(patterns[places] == codes, places, len(patterns)).astype(np.uint16)


@kernel
def _count(images: np.ndarray, bin_of: np.ndarray, shares: np.ndarray) -> None:
    count, height, width, planes = images.shape
    _, rows, columns, _, bins = shares.shape
    tally = np.zeros((planes, bins), np.uint32)
    for image in range(count):
        for row in range(rows):
            for column in range(columns):
                left, right = -(-column * width // columns), -(-(column + 1) * width // columns)
                pixels = 0
                for y in range(-(-row * height // rows), -(-(row + 1) * height // rows)):
                    for x in range(np.uint64(left), np.uint64(right)):
                        present = False
                        for plane in range(planes):
                            present |= images[image, y, x, plane] != 0
                        if present:
                            pixels += 1
                            for plane in range(planes):
                                tally[plane, bin_of[images[image, y, x, plane]]] += 1
                for plane in range(planes):
                    for code in range(bins):
                        shares[image, row, column, plane, code] = np.float32(tally[plane, code]) / np.float32(
                            max(pixels, 1)
                        )
                        tally[plane, code] = 0
