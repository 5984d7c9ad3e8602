"""Turning a descriptor's parameters into the kernel's tables."""

import math
from functools import lru_cache

import numpy as np

from lbp3d.descriptors.codings import CODINGS, Planes
from lbp3d.descriptors.kernel import BIT_ORDER, Plan
from lbp3d.descriptors.neighbours import taps

# Interpolating and scaling both round, so whole-numbered depths would fall on either side of a tie that they
# lie on exactly. Adding this number to |x| drops the last bits, and with them that error.
_COARSENER = {"float32": 32.0, "float64": 2.0**17}


@lru_cache(maxsize=16)
def make_plan(
    method: str, radius: float | None, points: int, step: float, height: int, width: int, dtype: np.dtype
) -> Plan:
    coding = CODINGS[method]
    # The last group of eight is filled up with the centre itself, which flips nothing.
    bits = np.add.outer(np.arange(0, points, 8), BIT_ORDER)
    rows, columns, weights = (np.pad(table, ((0, 7), (0, 0)))[bits] for table in taps(radius, points))
    offsets = rows * width + columns
    interpolated = offsets[..., 0] != offsets[..., 3]

    coarsener = _COARSENER[dtype.name]
    # The sigmoid's only tie is at zero. On whole pixels, scaling by a power of two is exact.
    rounds = (interpolated | (math.frexp(step)[0] != 0.5)) & (not coding.signed_zero)
    tie_width = np.spacing(dtype.type(coarsener)).item() / 2
    (slope, intercept), (other_slope, other_intercept) = coding.lines[0], coding.lines[-1]
    rounder = 1.5 / float(np.finfo(dtype).eps)
    curve = np.array([slope / step, intercept, other_slope / step, other_intercept, coding.top, rounder])
    with np.errstate(over="ignore"):
        curves = (curve + np.multiply.outer(rounds * coarsener, [0, 1, 0, 1, 1, 0])).astype(dtype)
        biases = (interpolated * (tie_width * step * coding.signed_zero)).astype(dtype)
    return Plan(
        offsets=offsets,
        weights=weights.astype(dtype),
        biases=biases,
        curves=curves,
        row_masks=_inside(rows, height),
        column_masks=_inside(columns, width),
        at_zero=((1 << bits % 8) * (bits < points) * _word(coding.at_zero)).sum(axis=1).astype(np.uint32),
        negative_flips=_word(coding.negative_flips),
        signed_zero=255 * coding.signed_zero,
        reach=int(np.abs(columns).max()),
        halo=int(np.abs(offsets).max() + 15) // 16 * 16,
    )


def _inside(positions: np.ndarray, length: int) -> np.ndarray:
    """For each group and each place along an axis, the bits of the neighbours whose taps stay on the axis."""
    index = np.arange(length)
    stays = (index >= -positions.min(-1, keepdims=True)) & (index < length - positions.max(-1, keepdims=True))
    return (stays * (15 << 4 * np.arange(8))[:, None]).sum(axis=1).astype(np.uint32)


def _word(planes: Planes) -> int:
    return int.from_bytes(bytes(planes), "little")
