"""From a vector of differences to their levels, as the last four bits of a byte, in two's complement.

A 3DLBP level is the rounded difference, from −7 to 7. The sigmoid's bins are symmetric about zero, so its
level is 4 to 7 for the upper bins, and −4 to −7 for their mirror images.

Floats past `rounder` are whole, so adding it rounds a number, with ties to even, and leaves the result in
its last bits. Missing pixels need no test: arithmetic passes on their NaN, whose last bits are level 0.
"""

from lbp3d.descriptors.simd import Value


def linear_level(x: Value, slope: Value, zero: Value, low: Value, high: Value, rounder: Value) -> Value:
    return (x.multiply_add(slope, zero).at_least(low).at_most(high) + rounder).bits().resized(8) & 15


def exact_level(x: Value, slope: Value, zero: Value, low: Value, high: Value, rounder: Value) -> Value:
    """Where scaling is exact, one instruction both scales and rounds."""
    return (
        x.multiply_add(slope, rounder).at_least(low + rounder).at_most(high + rounder).bits().resized(8) & 15
    )


def whole_level(neighbour: Value, centre: Value) -> Value:
    """From unsigned counts with a step of 1, which need no floats and fill a register twice as well."""
    rise, fall = neighbour.excess_over(centre), centre.excess_over(neighbour)
    # Each is cut down to 7 by taking away its excess over 7.
    return (rise - rise.excess_over(7) - fall + fall.excess_over(7)).resized(8) & 15


def sigmoid_level(x: Value, *curve: Value) -> Value:
    negative = x.bits() >> (x.width - 1)  # All ones or all zeros.
    return ((_sigmoid_size(x, *curve) ^ negative) - negative).resized(8) & 15


def shared_sigmoid_level(x: Value, *curve: Value) -> Value:
    """No difference is level 0, so that it counts as positive for both of the pixels that share it."""
    size, sign = _sigmoid_size(x, *curve).resized(8), x.bits().at_least(-128).at_most(127).resized(8)
    return size.replace(sign.compare("<", 0), -size).replace(sign.compare("==", 0), 0) & 15


def _sigmoid_size(x: Value, *curve: Value) -> Value:
    """The lower of two lines, which round up just where the sigmoid enters a bin. `rounder` adds the 4."""
    slope, intercept, other_slope, other_intercept, rounder = curve
    other_line = abs(x).multiply_add(other_slope, other_intercept).at_most(3.0)
    return (abs(x).multiply_add(slope, intercept).at_most(other_line) + rounder).bits()
