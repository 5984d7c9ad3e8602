"""The two codings, as data for one kernel.

Either coding sorts a difference by its sign and a three-bit magnitude. Its code is that of x = 0, with
the last three planes flipped by the magnitude's bits, and some planes flipped if x is negative.
"""

import math
from typing import NamedTuple

Planes = tuple[int, int, int, int]
Line = tuple[float, float]


class Coding(NamedTuple):
    """The magnitude is the lowest of `lines` (slope, intercept) at |x| and `top`, rounded with ties to even.

    Attributes:
        at_zero: the four planes' bits for x = 0.
        negative_flips: the planes that a negative x flips.
        signed_zero: whether an x of magnitude 0 can count as negative.
    """

    lines: tuple[Line, ...]
    top: int
    at_zero: Planes
    negative_flips: Planes
    signed_zero: bool


def _sigmoid_line(magnitude: int) -> Line:
    """The line that steps into and out of a magnitude where 8 / (1 + exp(−x)) does."""
    enters, leaves = (math.log((4 + m) / (4 - m)) for m in (magnitude, magnitude + 1))
    slope = 1 / (leaves - enters)
    return slope, magnitude - 0.5 - slope * enters


CODINGS = {
    "3dlbp": Coding(((1.0, 0.0),), 7, (1, 0, 0, 0), (1, 0, 0, 0), signed_zero=False),
    # The sigmoid is symmetric: bins 4 to 7 mirror bins 3 to 0, which are their complements.
    "sigmoid": Coding((_sigmoid_line(1), _sigmoid_line(2)), 3, (1, 1, 0, 0), (1, 1, 1, 1), signed_zero=True),
}
