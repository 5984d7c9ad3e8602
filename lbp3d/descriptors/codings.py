"""The two codings, as data for one kernel.

Either coding is its code for x = 0, with some planes flipped if x is negative, and the last three planes
flipped by the bits of a magnitude: the number of edges that |x| has reached.
"""

from typing import NamedTuple

import numpy as np


class Coding(NamedTuple):
    """Attributes:
    at_zero: the four planes' bits for x = 0.
    negative_flips: the planes that a negative x flips.
    negative_below: x counts as negative when it is less than this.
    edges: where the magnitude steps up, in units of `step`; NaN is never reached.
    reached_on_tie: whether an |x| exactly on each edge has reached it.
    """

    at_zero: tuple[int, int, int, int]
    negative_flips: tuple[int, int, int, int]
    negative_below: float
    edges: tuple[float, ...]
    reached_on_tie: tuple[bool, ...]


CODINGS = {
    # Rounding sends ties to the even side.
    "3dlbp": Coding(
        (1, 0, 0, 0), (1, 0, 0, 0), -0.5, tuple(np.arange(7) + 0.5), tuple(k % 2 == 0 for k in range(1, 8))
    ),
    # The sigmoid is symmetric: bins 4 to 7 mirror bins 3 to 0, which are their complements.
    "sigmoid": Coding(
        (1, 1, 0, 0), (1, 1, 1, 1), 0.0, (*np.log([5 / 3, 6 / 2, 7 / 1]), *[np.nan] * 4), (True,) * 7
    ),
}


def limits(coding: Coding, step: float, dtype: np.dtype, tie_width: float) -> np.ndarray:
    """The eight depth differences that the kernel compares with: negative below [0], magnitude k from [k].

    Comparing differences, rather than dividing them by `step`, is faster and adds no rounding.
    An x within `tie_width` of an edge counts as lying on it.
    """
    inclusive = np.array([True, *coding.reached_on_tie])
    exact = (np.array([coding.negative_below, *coding.edges]) + np.where(inclusive, -1, 1) * tie_width) * step
    with np.errstate(over="ignore"):
        nearest = exact.astype(dtype)
    too_low = np.where(inclusive, nearest < exact, nearest <= exact)
    return np.where(too_low, np.nextafter(nearest, dtype.type(np.inf)), nearest)
