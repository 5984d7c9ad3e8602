"""Turning a descriptor's parameters into the kernel's tables."""

from functools import lru_cache

import numpy as np

from lbp3d.descriptors.codings import CODINGS, limits
from lbp3d.descriptors.kernel import Plan
from lbp3d.descriptors.neighbours import taps

# Interpolation rounds, so whole-numbered depths would fall on either side of an edge that they lie on exactly.
# An interpolated x this near an edge therefore counts as a tie.
_TIE_WIDTH = {"float32": 2e-6, "float64": 1e-11}


@lru_cache(maxsize=16)
def make_plan(
    method: str, radius: float | None, points: int, step: float, height: int, width: int, dtype: np.dtype
) -> Plan:
    coding = CODINGS[method]
    rows, columns, weights = taps(radius, points)
    offsets = rows * width + columns
    bits = (1 << np.arange(points) % 8).astype(np.uint32)
    groups = np.arange(0, points, 8)

    def inside(positions: np.ndarray, length: int) -> np.ndarray:
        index = np.arange(length)
        leaves = (index < -positions.min(1, keepdims=True)) | (
            index >= length - positions.max(1, keepdims=True)
        )
        return ~np.bitwise_or.reduceat(leaves * bits[:, None] * _word((1, 1, 1, 1)), groups)

    on_pixel = limits(coding, step, dtype, 0.0)
    between_pixels = limits(coding, step, dtype, _TIE_WIDTH[dtype.name])
    flipped_planes = [coding.negative_flips, (0, 1, 0, 0), (0, 0, 1, 0), (0, 0, 0, 1)]
    return Plan(
        offsets=offsets,
        weights=weights.astype(dtype),
        limits=np.where(offsets[:, :1] == offsets[:, 3:], on_pixel, between_pixels),
        flips=np.outer(bits, [_word(planes) for planes in flipped_planes]),
        at_zero=np.bitwise_or.reduceat(bits * _word(coding.at_zero), groups),
        row_masks=inside(rows, height),
        column_masks=inside(columns, width),
        reach=int(np.abs(columns).max()),
        halo=int(np.abs(offsets).max() + 15) // 16 * 16,
    )


def _word(planes: tuple[int, int, int, int]) -> np.uint32:
    return np.array(planes, np.uint8).view(np.uint32)[0]
