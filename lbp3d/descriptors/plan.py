"""Turning a descriptor's parameters into the kernel's tables."""

import math
from functools import lru_cache

import numpy as np

from lbp3d.descriptors.kernel import EXACT, LINEAR, SIGMOID, TAP_COUNTS, Plan
from lbp3d.descriptors.neighbours import taps
from lbp3d.descriptors.simd import LANES

_CHUNK = 2048
# Interpolating and scaling both round, so whole-numbered depths would fall on either side of a tie that they
# lie on exactly. Adding this number to x drops the last bits, and with them that error.
_COARSENER = {"float32": 48.0, "float64": 1.5 * 2**17}

# The offset and the weight of each pixel that a difference is read from.
_Difference = tuple[tuple[int, float], ...]


@lru_cache(maxsize=16)
def make_plan(
    method: str, radius: float | None, points: int, step: float, height: int, width: int, pixels: np.dtype
) -> Plan:
    """`pixels` is the type of the images: uint16, float32 or float64."""
    dtype = np.promote_types(pixels, np.float32)
    neighbours, groups = taps(radius, points), np.min_scalar_type(2**points - 1).itemsize
    in_rows, in_columns = _inside(neighbours.rows, height), _inside(neighbours.columns, width)
    # A tap on the centre adds nothing, and a neighbour that never lies in the image needs no difference.
    useful = (neighbours.weights > 0) & ((neighbours.rows != 0) | (neighbours.columns != 0))
    needed = useful.any(axis=1) & in_rows.any(axis=1) & in_columns.any(axis=1)
    offsets = neighbours.rows * width + neighbours.columns

    numbers: dict[_Difference, int] = {}
    sources = np.zeros((8 * groups, 2), np.int64)
    for k in np.flatnonzero(needed):
        difference = tuple(zip(offsets[k, useful[k]], neighbours.weights[k, useful[k]], strict=True))
        offset, weight = difference[0]
        if weight == 1 and len(difference) == 1:  # The earlier of the two pixels holds their difference.
            difference, sources[k, 1] = ((abs(offset), 1.0),), min(offset, 0)
        else:
            difference = _padded(difference, min(TAP_COUNTS))
        sources[k, 0] = numbers.setdefault(difference, len(numbers))
    differences = list(numbers) or [((0, 1.0),)]

    coding = SIGMOID if method == "sigmoid" else EXACT if math.frexp(step)[0] == 0.5 else LINEAR
    table = np.array([_padded(difference, max(TAP_COUNTS)) for difference in differences])
    halo = LANES * math.ceil(np.abs(table[..., 0]).max() / LANES)
    with np.errstate(over="ignore"):
        curves = np.array([_curve(coding, step, len(one) > 1, dtype) for one in differences]).astype(dtype)
    return Plan(
        tap_counts=np.array([len(difference) for difference in differences], np.int64),
        offsets=table[..., 0].astype(np.int64),
        weights=-table[..., 1].astype(dtype),
        curves=curves,
        sources=sources.reshape(groups, 8, 2),
        row_masks=_packed(in_rows & needed[:, None], groups),
        column_masks=_packed(np.pad(in_columns, ((0, 0), (0, LANES))), groups),
        group_masks=_packed(np.stack([np.ones(points, bool), sources[:points, 1] < 0], axis=1), groups),
        coding=coding,
        halo=halo,
        # Long enough that doing the halo again for each chunk costs little.
        chunk=max(_CHUNK, 8 * halo),
        numbers=np.empty(0, pixels if (method, radius, step) == ("3dlbp", None, 1) else dtype),
    )


def _padded(difference: _Difference, length: int) -> _Difference:
    return difference + ((0, 0.0),) * (length - len(difference))


def _curve(coding: int, step: float, interpolated: bool, dtype: np.dtype) -> list[float]:
    """The bias of an interpolation, and then the arguments of the level's function."""
    coarsener, rounder = _COARSENER[dtype.name], 1.5 / float(np.finfo(dtype).eps)
    if coding == SIGMOID:  # Its only tie is at zero, which counts as positive.
        tie_width = np.spacing(dtype.type(coarsener)).item() / 2
        return [tie_width * step, *_sigmoid_line(1, step), *_sigmoid_line(2, step), rounder + 4]
    zero = coarsener if interpolated or coding == LINEAR else 0.0
    return [0.0, 1 / step, zero, zero - 7, zero + 7, rounder]


def _sigmoid_line(size: int, step: float) -> tuple[float, float]:
    """Slope and intercept of a line that rounds to `size` where 8 / (1 + exp(−x)) is in bin 4 + `size`."""
    enters, leaves = (math.log((4 + m) / (4 - m)) for m in (size, size + 1))
    slope = 1 / (leaves - enters)
    return slope / step, size - 0.5 - slope * enters


def _inside(positions: np.ndarray, length: int) -> np.ndarray:
    """For each neighbour and each place along an axis, whether all its taps stay on the axis."""
    index = np.arange(length)
    return (index >= -positions.min(1, keepdims=True)) & (index < length - positions.max(1, keepdims=True))


def _packed(flags: np.ndarray, groups: int) -> np.ndarray:
    """From a row for each neighbour to a row for each group, with a bit for each of its neighbours."""
    return np.packbits(np.pad(flags, ((0, 8 * groups - len(flags)), (0, 0))), axis=0, bitorder="little")
