"""The coding kernel.

A stack is treated as one long row of pixels, so that a neighbour is a fixed distance away, and is coded in
chunks that stay in the processor's cache:

1. Each difference is quantised to a signed level, in the last four bits of a byte. Two pixels that are
   each other's neighbours share one level, with opposite signs.
2. Neighbours that wrap round the edge of an image are marked.
3. The levels of eight neighbours are transposed into a byte for each bit, and those into the four planes.
"""

from typing import Any, NamedTuple

import numpy as np

from lbp3d._support.jit import kernel
from lbp3d.descriptors.levels import (
    exact_level,
    linear_level,
    shared_sigmoid_level,
    sigmoid_level,
    whole_level,
)
from lbp3d.descriptors.simd import LANES, Array, Value, interleave, steps, vector_function, when

EXACT, LINEAR, SIGMOID = range(3)
# The numbers of pixels that a difference may be interpolated from. Each has a loop of its own.
TAP_COUNTS = (3, 4)


class Plan(NamedTuple):
    """What the kernel needs to know of the coding, the neighbourhood and the images' shape.

    There are D distinct differences, and a group of eight neighbours for each byte of a code. The fields
    are NumPy arrays and integers, which a vector function sees as `Array` and `Value`.

    Attributes:
        tap_counts: (D,) 1 for a difference between whole pixels, or else one of TAP_COUNTS.
        offsets, weights: (D, 4) the distance of each tap in the flattened stack, and minus its weight.
        curves: (D, 6) the bias of the interpolation, and then the arguments of the level's function.
        sources: (groups, 8, 2) each neighbour's difference, and the distance to the pixel that holds it.
        row_masks, column_masks: (groups, H) and (groups, W + LANES), with a bit for each neighbour that
            stays in the image.
        group_masks: (groups, 2) a bit for each neighbour that exists, and for each whose sign is reversed.
        coding: SIGMOID, or LINEAR for 3DLBP, or EXACT for 3DLBP with a step that is a power of two.
        halo: the largest offset, rounded up to whole vectors.
        chunk: how many pixels are coded at a time.
        numbers: an empty array of the type to calculate in.
    """

    tap_counts: Any
    offsets: Any
    weights: Any
    curves: Any
    sources: Any
    row_masks: Any
    column_masks: Any
    group_masks: Any
    coding: Any
    halo: Any
    chunk: Any
    numbers: Any


@kernel
def code_range(pixels: np.ndarray, plan: Plan, start: int, stop: int, codes: np.ndarray) -> None:
    """Code the flattened stack `pixels` from `start` to `stop`, a whole number of vectors, into `codes`."""
    height, width = plan.row_masks.shape[1], plan.column_masks.shape[1] - LANES
    band = np.empty(plan.chunk + 2 * plan.halo, plan.numbers.dtype)
    interpolated = np.empty(plan.chunk, plan.numbers.dtype)
    levels = np.empty((len(plan.offsets), plan.halo + plan.chunk), np.uint8)
    inside = np.empty((len(plan.row_masks), plan.chunk + 2 * width + LANES), np.uint8)
    for first in range(start, stop, plan.chunk):
        count = min(plan.chunk, stop - first)
        origin, end = first - plan.halo, first + count + plan.halo
        _copy_finite(pixels[max(origin, 0) : end], band[max(-origin, 0) :])
        for difference in range(len(levels)):
            if plan.tap_counts[difference] == 1:
                _quantise_shared(band, plan, difference, count, levels, pixels[end:])
            else:  # In two loops, since one long chain of arithmetic would leave the processor waiting.
                _interpolate(band, plan, difference, count, interpolated)
                _quantise(interpolated, plan, difference, count, levels)
        row, column = first // width % height, first % width
        for row_start in range(0, column + count, width):
            _mark_inside(plan, row, row_start, inside, codes)
            row = row + 1 if row + 1 < height else 0
        _write_planes(band, levels, inside, column, plan, count, codes[4 * (first - start) :])


@kernel
def _copy_finite(source: np.ndarray, target: np.ndarray) -> None:
    """Copy with one kind of NaN for all that is missing, and no negative zero."""
    number = target.dtype.type
    for i in range(len(source)):
        depth = number(source[i])
        target[i] = depth + number(0) if abs(depth) < np.inf else number(np.nan)


@vector_function
def _quantise_shared(
    band: Array, plan: Plan, difference: Value, count: Value, levels: Array, upcoming: Array
) -> None:
    """The levels between whole pixels, from a little before the chunk. The next chunk loads meanwhile."""
    # Tables are read before a loop: the compiler cannot know that its stores leave them alone.
    offset, curve = plan.offsets[difference, 0], [plan.curves[difference, k] for k in range(1, 6)]
    first, stop = (plan.halo - offset) & -LANES, plan.halo + count
    if not band.is_float:
        for at in steps(first, stop):
            upcoming.prefetch(at)
            levels.store((difference, at), whole_level(band.load(at + offset), band.load(at)))
        return
    for coding, level in ((EXACT, exact_level), (LINEAR, linear_level), (SIGMOID, shared_sigmoid_level)):
        with when(plan.coding.compare("==", coding)):
            for at in steps(first, stop):
                upcoming.prefetch(at)
                levels.store((difference, at), level(band.load(at + offset) - band.load(at), *curve))


@vector_function
def _interpolate(band: Array, plan: Plan, difference: Value, count: Value, interpolated: Array) -> None:
    """Interpolating differences, not depths, keeps a flat surface at exactly zero."""
    if not band.is_float:  # Integers are never interpolated.
        return
    taps = [(plan.halo + plan.offsets[difference, k], plan.weights[difference, k]) for k in range(4)]
    bias = plan.curves[difference, 0]
    for tap_count in TAP_COUNTS:
        with when(plan.tap_counts[difference].compare("==", tap_count)):
            for at in steps(0, count):
                centre, x = band.load(plan.halo + at), bias
                for first, weight in taps[:tap_count]:
                    x = (centre - band.load(first + at)).multiply_add(weight, x)
                interpolated.store(at, x)


@vector_function
def _quantise(interpolated: Array, plan: Plan, difference: Value, count: Value, levels: Array) -> None:
    if not interpolated.is_float:
        return
    curve = [plan.curves[difference, k] for k in range(1, 6)]
    for relation, level in (("!=", linear_level), ("==", sigmoid_level)):
        with when(plan.coding.compare(relation, SIGMOID)):
            for at in steps(0, count):
                levels.store((difference, plan.halo + at), level(interpolated.load(at), *curve))


@vector_function
def _mark_inside(plan: Plan, row: Value, row_start: Value, inside: Array, codes: Array) -> None:
    """The last vector runs on into the next row, which is written later."""
    for group in range(codes.itemsize):
        row_mask = plan.row_masks[group, row]
        for at in steps(0, plan.column_masks.shape[1] - LANES):
            inside.store((group, row_start + at), plan.column_masks.load(group, at) & row_mask)


@vector_function
def _write_planes(
    band: Array, levels: Array, inside: Array, column: Value, plan: Plan, count: Value, codes: Array
) -> None:
    """In each byte here, bit k belongs to neighbour k of a group."""
    groups = range(codes.itemsize)
    sources = [[(plan.sources[g, k, 0], plan.halo + plan.sources[g, k, 1]) for k in range(8)] for g in groups]
    masks = [(plan.group_masks[group, 0], plan.group_masks[group, 1]) for group in groups]
    is_sigmoid = plan.coding.compare("==", SIGMOID)
    for at in steps(0, count):
        centre = band.load(plan.halo + at)
        present = -centre.compare("==", centre).resized(8)  # All ones, or zero for NaN.
        planes: list[Value] = []
        for group, (existing, reversed_signs) in enumerate(masks):
            neighbours = [levels.load(difference, first + at) for difference, first in sources[group]]
            stays = inside.load(group, column + at)
            negative, high, middle, low = _sign_and_size([bits & stays for bits in _transposed(neighbours)])
            negative = (negative ^ reversed_signs) & (high | middle | low)
            positive = ~negative & present & existing
            # Below zero, a sigmoid bin is the complement of its mirror image.
            flips = negative.replace(~is_sigmoid, 0)
            parts = (positive, high.replace(is_sigmoid, positive), middle ^ flips, low ^ flips)
            wide = [part.resized(8 * codes.itemsize) << (8 * group) for part in parts]
            planes = [plane | part for plane, part in zip(planes, wide, strict=True)] if group else wide
        codes.store(at * 4, interleave(planes))


def _transposed(levels: list[Value]) -> list[Value]:
    """From eight levels to four bytes, where bit k of byte b is bit b of level k."""
    rows = [levels[k] | (levels[k + 4] << 4) for k in range(4)]
    for i, j, mask in ((0, 1, 0x55), (2, 3, 0x55), (0, 2, 0x33), (1, 3, 0x33)):
        differing = ((rows[i] >> (j - i)) ^ rows[j]) & mask
        rows[i], rows[j] = rows[i] ^ (differing << (j - i)), rows[j] ^ differing
    return rows


def _sign_and_size(bits: list[Value]) -> tuple[Value, ...]:
    """From the bits of two's complement, lowest first, to the sign and the size's bits, highest first."""
    low, middle, high, sign = bits
    return sign, high ^ (sign & (middle | low)), middle ^ (sign & low), low
