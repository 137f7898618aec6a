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
    # The patterns of floats of one sign count up with their magnitudes, so they subtract. For
    # opposite signs, the distance is the sum of the two distances from zero.
    steps: Array = np.abs((a - b).view(dtype.signed_storage)).view(dtype.storage)
    signs = a ^ b
    if signs.max(initial=0) < dtype.sign_bit:
        return steps
    across_zero = (a & dtype.magnitude_mask) + (b & dtype.magnitude_mask)
    return np.where(signs >= dtype.sign_bit, across_zero, steps)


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
