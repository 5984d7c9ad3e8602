"""The coding kernel.

A stack is treated as one long row of pixels, so that a neighbour is a fixed distance away and every hot loop
is flat and free of branches. Eight neighbours at a time share a 32-bit word for each pixel:

1. Each neighbour shifts in four bits: the sign of its difference, and the magnitude.
2. Neighbours that wrapped round the edge of an image are struck out.
3. The word is transposed, from four bits for each neighbour to a byte for each plane.

Missing pixels need no test. Arithmetic passes on their NaN, whose sign and last bits are those of x = 0.
"""

from typing import NamedTuple

import numpy as np
from numpy import uint32, uint64

from lbp3d._support.jit import kernel
from lbp3d.descriptors.instructions import low_bits, multiply_add

# A chunk's pixels and words stay in the first-level cache from one neighbour to the next.
CHUNK = 4096
# Neighbours that enter in this order of their bits can be transposed by just two swaps.
BIT_ORDER = (3, 7, 2, 6, 1, 5, 0, 4)
_CACHE_LINE = 64


class Plan(NamedTuple):
    """What the kernel needs to know of the coding, the neighbourhood and the images' shape.

    Attributes:
        offsets, weights: (groups, 8, 4) taps of each neighbour, as distances in the flattened stack.
        biases: (groups, 8) what is added to an interpolated difference.
        curves: (groups, 8, 6) two slopes and intercepts, the top magnitude, and the number that rounds it.
        row_masks, column_masks: (groups, H) and (groups, W) words: the neighbours that stay in the image.
        at_zero: (groups,) words: the code where every difference is zero.
        negative_flips: the word with a 1 in each plane that a negative difference flips.
        signed_zero: 255 if a magnitude of 0 has a sign, else 0.
        reach: the farthest that a tap lies to either side, in columns.
        halo: the largest offset, rounded up to whole cache lines.
    """

    offsets: np.ndarray
    weights: np.ndarray
    biases: np.ndarray
    curves: np.ndarray
    row_masks: np.ndarray
    column_masks: np.ndarray
    at_zero: np.ndarray
    negative_flips: int
    signed_zero: int
    reach: int
    halo: int


@kernel
def code_range(pixels: np.ndarray, plan: Plan, start: int, stop: int, codes: np.ndarray) -> None:
    """Fill `codes[4 * start : 4 * stop]` from the flattened stack `pixels`."""
    # Long enough that copying the halo again for each band costs little.
    band_length = min(stop - start, CHUNK * (1 + 8 * plan.halo // CHUNK))
    band = _aligned(np.empty(band_length + 2 * plan.halo + _CACHE_LINE, pixels.dtype))
    words, planes = _aligned(np.empty(CHUNK + _CACHE_LINE, uint32)), np.empty(CHUNK, uint32)
    for band_start in range(start, stop, band_length):
        origin = band_start - plan.halo
        _copy_finite(pixels[max(origin, 0) :], band[max(-origin, 0) :])
        band_stop = min(band_start + band_length, stop)
        for first in range(band_start, band_stop, CHUNK):
            chunk = words[: band_stop - first]
            for group in range(len(plan.at_zero)):
                _shift_in_neighbours(band, first - origin, plan, group, chunk)
                _strike_out_borders(first, plan.row_masks[group], plan.column_masks[group], plan.reach, chunk)
                target = codes[4 * first : 4 * (first + len(chunk))]
                if codes.itemsize == 1:
                    _to_planes(chunk, band[first - origin :], plan, group, target.view(uint32))
                else:
                    _to_planes(chunk, band[first - origin :], plan, group, planes)
                    _merge(planes.view(np.uint8), group, target)


@kernel
def _aligned(spare: np.ndarray) -> np.ndarray:
    """The part that starts on a cache line; a vector that straddles two lines costs two loads."""
    skip = -np.int64(spare.ctypes.data) % _CACHE_LINE // spare.itemsize
    return spare[skip : skip + len(spare) - _CACHE_LINE]


@kernel
def _copy_finite(source: np.ndarray, target: np.ndarray) -> None:
    """Copy with one kind of NaN for all that is missing, and no negative zero."""
    zero, missing = target.dtype.type(0), target.dtype.type(np.nan)
    for i in range(min(len(source), len(target))):
        target[i] = source[i] + zero if abs(source[i]) < np.inf else missing


@kernel
def _shift_in_neighbours(band: np.ndarray, at: int, plan: Plan, group: int, words: np.ndarray) -> None:
    # The three loops differ only in the work that each can leave out.
    # Unsigned indices spare the test for a negative one, which would stop the loops from being vectorised.
    centre, count = uint64(at), uint64(len(words))
    offsets, weights, curves = plan.offsets, plan.weights, plan.curves
    for k in range(8):
        # Read here once: the compiler cannot know that writing the words leaves them alone.
        a, b = uint64(at + offsets[group, k, 0]), uint64(at + offsets[group, k, 1])
        c, d = uint64(at + offsets[group, k, 2]), uint64(at + offsets[group, k, 3])
        wa, wb, wc, wd = (
            weights[group, k, 0],
            weights[group, k, 1],
            weights[group, k, 2],
            weights[group, k, 3],
        )
        line = curves[group, k, 0], curves[group, k, 1]
        other_line = curves[group, k, 2], curves[group, k, 3]
        top, rounder, bias = curves[group, k, 4], curves[group, k, 5], plan.biases[group, k]
        if a != d:
            for i in range(count):
                # Interpolating differences, not depths, keeps a flat surface at exactly zero.
                z = band[centre + i]
                x = multiply_add(wb, band[b + i] - z, multiply_add(wa, band[a + i] - z, bias))
                x = multiply_add(wd, band[d + i] - z, multiply_add(wc, band[c + i] - z, x))
                words[i] = _shifted(words[i], x, _capped(x, line, _capped(x, other_line, top)) + rounder)
        elif line != other_line or line[1] != 0:
            for i in range(count):
                x = band[a + i] - band[centre + i]
                words[i] = _shifted(words[i], x, _capped(x, line, _capped(x, other_line, top)) + rounder)
        else:  # With no intercept, one instruction both scales and rounds.
            for i in range(count):
                x = band[a + i] - band[centre + i]
                words[i] = _shifted(words[i], x, _capped(x, (line[0], rounder), top + rounder))


@kernel
def _capped(difference: float, line: tuple[float, float], top: float) -> float:
    size = multiply_add(abs(difference), line[0], line[1])
    return top if top < size else size  # Unlike min(), sure to pass NaN on.


@kernel
def _shifted(word: uint32, difference: float, magnitude: float) -> uint32:
    """`magnitude` has had a number added past which floats are whole, so its last bits hold it, rounded."""
    sign = low_bits(np.float32(difference)) & 0x80000000
    return uint32(uint32(uint32(word >> 4) | uint32(low_bits(magnitude) << 28)) | sign)


@kernel
def _strike_out_borders(
    first: int, row_masks: np.ndarray, column_masks: np.ndarray, reach: int, words: np.ndarray
) -> None:
    height, width = len(row_masks), len(column_masks)
    row = first // width % height
    for row_start in range(-(first % width), len(words), width):
        mask = row_masks[row]
        if mask != 0xFFFFFFFF:
            for i in range(uint64(max(row_start, 0)), uint64(min(row_start + width, len(words)))):
                words[i] &= mask
        row = row + 1 if row + 1 < height else 0
    for k in range(min(2 * reach, width)):
        column = (k - reach) % width
        mask = column_masks[column]
        for i in range((column - first) % width, len(words), width):
            words[uint64(i)] &= mask


@kernel
def _to_planes(words: np.ndarray, centres: np.ndarray, plan: Plan, group: int, planes: np.ndarray) -> None:
    at_zero, flips, signed_zero = plan.at_zero[group], uint32(plan.negative_flips), uint32(plan.signed_zero)
    for i in range(len(words)):
        word = _swap_bits(_swap_bits(words[i], 0x00003333, 18), 0x00550055, 9)
        upper = uint32(uint32(word >> 8) | uint32(word >> 16))
        negative = uint32(word & uint32(upper | uint32(upper >> 8) | signed_zero) & 0xFF)
        code = uint32(word & 0xFFFFFF00 ^ uint32(negative * flips) ^ at_zero)
        planes[i] = code if centres[i] == centres[i] else uint32(0)


@kernel
def _swap_bits(word: uint32, mask: int, distance: int) -> uint32:
    """Exchange the bits under `mask` with those `distance` higher."""
    differing = uint32((word ^ uint32(word >> distance)) & mask)
    return uint32(word ^ differing ^ uint32(differing << distance))


@kernel
def _merge(word_bytes: np.ndarray, group: int, codes: np.ndarray) -> None:
    if group == 0:
        for i in range(len(codes)):
            codes[i] = word_bytes[i]
    else:
        scale = codes.dtype.type(1 << 8 * group)
        for i in range(len(codes)):
            codes[i] |= codes.dtype.type(word_bytes[i] * scale)
