"""The coding kernel.

A stack is treated as one long row of pixels, so that a neighbour is a fixed distance away and every hot loop
is flat and free of branches. Neighbours that wrapped round an image's edge are struck out afterwards.
Eight neighbours at a time share a 32-bit word for each pixel: a byte for each plane, a bit for each neighbour.
A word records which bits differ from the code for x = 0. Every comparison with NaN is false, so missing
pixels flip nothing and need no test.
"""

from typing import NamedTuple

import numpy as np

from lbp3d.jit import kernel

# A chunk's pixels, neighbours and words stay in the first-level cache from one neighbour to the next.
CHUNK = 2048
_CACHE_LINE = 64


class Plan(NamedTuple):
    """What the kernel needs to know of the coding, the neighbourhood and the images' shape.

    Attributes:
        offsets, weights: (P, 4) taps of each neighbour, as distances in the flattened stack.
        limits: (P, 8) the depth differences at which its code changes.
        flips: (P, 4) words: the bits flipped by a negative difference, and by each bit of the magnitude.
        at_zero: (groups,) words: the code where every difference is zero.
        row_masks, column_masks: (groups, H) and (groups, W) words: the neighbours that stay in the image.
        reach: the farthest that a tap lies to either side, in columns.
        halo: the largest offset, rounded up to whole cache lines.
    """

    offsets: np.ndarray
    weights: np.ndarray
    limits: np.ndarray
    flips: np.ndarray
    at_zero: np.ndarray
    row_masks: np.ndarray
    column_masks: np.ndarray
    reach: int
    halo: int


def code_range(pixels: np.ndarray, plan: Plan, start: int, stop: int, codes: np.ndarray) -> None:
    """Fill `codes[4 * start : 4 * stop]` from the flattened stack `pixels`."""
    # Long enough that copying the halo again for each band costs little.
    band_length = min(stop - start, CHUNK * (1 + 8 * plan.halo // CHUNK))
    band = _aligned(band_length + 2 * plan.halo, pixels.dtype)
    words = _aligned(CHUNK, np.dtype(np.uint32))
    _code_bands(pixels, plan, start, stop, band, words, words.view(np.uint8), codes)


def _aligned(length: int, dtype: np.dtype) -> np.ndarray:
    """An empty array that starts on a cache line; a vector that straddles two lines costs two loads."""
    spare = np.empty(length + _CACHE_LINE, dtype)
    return spare[-spare.ctypes.data % _CACHE_LINE // dtype.itemsize :][:length]


@kernel
def _code_bands(
    pixels: np.ndarray,
    plan: Plan,
    start: int,
    stop: int,
    band: np.ndarray,
    words: np.ndarray,
    word_bytes: np.ndarray,
    codes: np.ndarray,
) -> None:
    band_length = len(band) - 2 * plan.halo
    for band_start in range(start, stop, band_length):
        origin = band_start - plan.halo
        _copy_finite(pixels[max(origin, 0) :], band[max(-origin, 0) :])
        band_stop = min(band_start + band_length, stop)
        for first in range(band_start, band_stop, CHUNK):
            count = min(CHUNK, band_stop - first)
            for group in range(len(plan.at_zero)):
                _code_group(band, first - origin, first, plan, group, words[:count])
                _merge(word_bytes, group, codes[4 * first : 4 * (first + count)])


@kernel
def _copy_finite(source: np.ndarray, target: np.ndarray) -> None:
    for i in range(min(len(source), len(target))):
        target[i] = source[i] + (source[i] - source[i])  # Turns infinity into NaN.


@kernel
def _code_group(band: np.ndarray, at: int, first: int, plan: Plan, group: int, words: np.ndarray) -> None:
    """Code eight neighbours of the pixels that start at `at` in the band, and at `first` in the stack."""
    centres = band[at:]
    for i in range(len(words)):
        words[i] = 0
    for bit in range(8 * group, min(8 * group + 8, len(plan.offsets))):
        limits, flips = plan.limits[bit], plan.flips[bit]
        a = band[at + plan.offsets[bit, 0] :]
        b = band[at + plan.offsets[bit, 1] :]
        c = band[at + plan.offsets[bit, 2] :]
        d = band[at + plan.offsets[bit, 3] :]
        # Read here once: the compiler cannot know that writing the words leaves them alone.
        edges = (limits[0], limits[1], limits[2], limits[3], limits[4], limits[5], limits[6], limits[7])
        bits = (flips[0], flips[1], flips[2], flips[3])
        wa, wb, wc, wd = (
            plan.weights[bit, 0],
            plan.weights[bit, 1],
            plan.weights[bit, 2],
            plan.weights[bit, 3],
        )
        if plan.offsets[bit, 0] == plan.offsets[bit, 3]:
            for i in range(len(words)):
                words[i] = _flipped(words[i], a[i] - centres[i], edges, bits)
        else:
            for i in range(len(words)):
                # Interpolating differences, not depths, keeps a flat surface at exactly zero.
                z = centres[i]
                difference = (wa * (a[i] - z) + wd * (d[i] - z)) + (wb * (b[i] - z) + wc * (c[i] - z))
                words[i] = _flipped(words[i], difference, edges, bits)
    _strike_out_borders(first, plan.row_masks[group], plan.column_masks[group], plan.reach, words)
    at_zero = plan.at_zero[group]
    for i in range(len(words)):
        words[i] ^= at_zero if centres[i] == centres[i] else np.uint32(0)


@kernel
def _flipped(
    word: np.uint32, difference: float, edges: tuple[float, ...], bits: tuple[int, ...]
) -> np.uint32:
    """Add one neighbour to a word, by a binary search that compiles to compares and blends."""
    negative, e1, e2, e3, e4, e5, e6, e7 = edges
    size = abs(difference)
    high = size >= e4
    middle = size >= (e6 if high else e2)
    lower_edge = e5 if high else e1
    upper_edge = e7 if high else e3
    low = size >= (upper_edge if middle else lower_edge)
    word = np.uint32(word ^ bits[0]) if difference < negative else word
    word = np.uint32(word ^ bits[1]) if high else word
    word = np.uint32(word ^ bits[2]) if middle else word
    return np.uint32(word ^ bits[3]) if low else word


@kernel
def _strike_out_borders(
    first: int, row_masks: np.ndarray, column_masks: np.ndarray, reach: int, words: np.ndarray
) -> None:
    height, width = len(row_masks), len(column_masks)
    row = first // width % height
    for row_start in range(-(first % width), len(words), width):
        left, right = max(-row_start, 0), min(len(words) - row_start, width)
        mask = row_masks[row]
        if mask != 0xFFFFFFFF:
            for i in range(row_start + left, row_start + right):
                words[np.uint64(i)] &= mask
        for column in range(left, min(reach, right)):
            words[np.uint64(row_start + column)] &= column_masks[np.uint64(column)]
        for column in range(max(width - reach, left), right):
            words[np.uint64(row_start + column)] &= column_masks[np.uint64(column)]
        row = row + 1 if row + 1 < height else 0


@kernel
def _merge(word_bytes: np.ndarray, group: int, codes: np.ndarray) -> None:
    if group == 0:
        for i in range(len(codes)):
            codes[i] = word_bytes[i]
    else:
        scale = codes.dtype.type(1 << 8 * group)
        for i in range(len(codes)):
            codes[i] += word_bytes[i] * scale
