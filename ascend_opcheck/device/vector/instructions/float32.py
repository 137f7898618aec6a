"""The model's quick route for floats: the host's float32 operations, rounded to nearest even.

IEEE 754 fixes every bit of a float32 sum, difference, product, quotient and square root. Half and
bfloat16 are computed in float32 too: it has over twice their precision, so rounding its result a
second time gives what one rounding would. The references compute in float64 instead.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ascend_opcheck.numerics.dtypes import BFLOAT16, FLOAT, HALF, Array, Bits, DType


def to_float32(bits: Bits, dtype: DType) -> Array:
    """The exact values of half, bfloat16 or float patterns."""
    if dtype is FLOAT:
        return bits.view(np.float32)
    if dtype is HALF:
        return bits.view(np.float16).astype(np.float32)
    # A bfloat16 is the upper half of a float.
    upper_half: Bits = bits.astype(np.uint32) << 16
    return upper_half.view(np.float32)


def from_float32(values: Array, dtype: DType) -> Bits:
    """The patterns of the nearest half, bfloat16 or float values."""
    if dtype is FLOAT:
        return values.view(np.uint32)
    if dtype is HALF:
        return values.astype(np.float16).view(np.uint16)
    # Adding just under half a step carries when above the midpoint; an odd value carries on it too.
    words = values.view(np.uint32)
    is_odd = (words >> 16) & 1
    bits: Bits = ((words + is_odd + 0x7FFF) >> 16).astype(np.uint16)
    bits[np.isnan(values)] = BFLOAT16.quiet_nan
    return bits


def in_float32(operation: Callable[[Array, Array], Array], dtype: DType, a: Bits, b: Bits) -> Bits:
    return from_float32(operation(to_float32(a, dtype), to_float32(b, dtype)), dtype)
