"""Distance as the number of representable steps between two values."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.numerics.dtypes import Array, Bits, DType
from ascend_opcheck.numerics.rounding import step_position


def steps_between(a: Bits, b: Bits, dtype: DType) -> Array:
    """The distance in ULP between finite values, as unsigned integers. -0 and +0 are 0 apart."""
    if not dtype.is_float:
        first, second = (x.view(dtype.native or dtype.storage) for x in (a, b))
        difference: Array = np.maximum(first, second) - np.minimum(first, second)
        return difference.view(dtype.storage)
    steps = pattern_steps(a, b, dtype)
    if not may_cross_zero(steps.max(initial=0), dtype):
        return steps
    # For opposite signs, the distance is the sum of the two distances from zero.
    across_zero = (a & dtype.magnitude_mask) + (b & dtype.magnitude_mask)
    return np.where((a ^ b) >= dtype.sign_bit, across_zero, steps)


def pattern_steps(a: Bits, b: Bits, dtype: DType) -> Array:
    """The distance between floats of one sign, whose patterns count up with their magnitudes."""
    difference = (a - b).view(dtype.signed_storage)
    steps: Array = np.abs(difference, out=difference).view(dtype.storage)
    return steps


def may_cross_zero(most_steps: int, dtype: DType) -> bool:
    """Whether `pattern_steps` this large can come from finite floats of opposite signs.

    The patterns of such a pair differ by the sign bit, less the difference of their magnitudes.
    """
    return most_steps >= dtype.sign_bit - dtype.max_finite


def fractional_steps(a: Array, b: Array, dtype: DType) -> Array:
    """The same distance for finite float64 values that `dtype` need not be able to hold."""
    first, second = (np.copysign(step_position(x, dtype), x) for x in (a, b))
    distance: Array = np.abs(first - second)
    return distance


def clamp(bits: Bits, low: Bits, high: Bits, dtype: DType) -> Bits:
    """The pattern between two bounds that lies nearest to each float, with -0 below +0."""

    def flip(words: Array) -> Array:
        """Map float patterns to integers that sort as the floats do, or back again."""
        signed = words.view(dtype.signed_storage)
        return np.where(signed < 0, signed ^ dtype.magnitude_mask, signed)

    return flip(np.clip(flip(bits), flip(low), flip(high))).view(dtype.storage)
