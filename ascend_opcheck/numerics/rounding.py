"""Bit patterns to values and back, in floating-point arithmetic.

References, input streams and file readers round here. The device model has its own code.
"""

from __future__ import annotations

from functools import cache

import numpy as np

from ascend_opcheck.numerics.dtypes import DOUBLE, FLOAT, Array, Bits, DType
from ascend_opcheck.numerics.modes import RoundMode


def decode(bits: Bits, dtype: DType) -> Array:
    """Exact values: float32 for floats up to that width, else the type's own NumPy form."""
    if dtype.is_float and dtype.size <= 2:
        return _value_table(dtype).take(bits)
    assert dtype.native is not None
    return bits.view(dtype.native)


def decode_wide(bits: Bits, dtype: DType) -> Array:
    """Values as float64, which is exact for everything but large 64-bit integers."""
    with np.errstate(invalid="ignore"):
        return decode(bits, dtype).astype(np.float64)


@cache
def _value_table(dtype: DType) -> Array:
    """The value of every bit pattern of an 8-bit or 16-bit float type."""
    patterns = np.arange(1 << dtype.bits)
    magnitude = patterns & dtype.magnitude_mask
    binade = np.maximum(magnitude >> dtype.fraction_bits, 1)
    significand = magnitude - ((binade - 1) << dtype.fraction_bits)
    scale = (binade - dtype.bias - dtype.fraction_bits).astype(np.int32)
    values = np.ldexp(significand.astype(np.float64), scale)
    values[magnitude > dtype.max_finite] = np.inf
    values[dtype.is_nan(patterns)] = np.nan
    signed: Array = np.where(patterns & dtype.sign_bit, -values, values)
    return signed.astype(np.float32)


def round_to_integer(values: Array, mode: RoundMode) -> Array:
    """Integral floats of the same type. Zeros keep the sign of their input."""
    result: Array
    with np.errstate(invalid="ignore"):
        if mode is RoundMode.ROUND:
            whole = np.trunc(values)
            result = whole + np.copysign(np.abs(values - whole) >= 0.5, values)
        elif mode is RoundMode.ODD:
            whole = np.trunc(values)
            result = whole + np.copysign((whole != values) & (whole % 2 == 0), values)
        else:
            directed = {
                RoundMode.FLOOR: np.floor,
                RoundMode.CEIL: np.ceil,
                RoundMode.TRUNC: np.trunc,
            }
            result = directed.get(mode, np.rint)(values)
    return result


def step_position(values: Array, dtype: DType) -> Array:
    """How many steps of `dtype` each finite magnitude lies above zero, fraction included."""
    binade, steps = _split(np.abs(values), dtype)
    position: Array = binade * float(dtype.min_normal) + steps
    return position


def spacing(values: Array, dtype: DType) -> Array:
    """The size of one step of `dtype` at each finite value."""
    binade, _ = _split(values, dtype)
    size: Array = np.ldexp(1.0, binade + (dtype.min_exponent - dtype.fraction_bits))
    return size


def _split(values: Array, dtype: DType) -> tuple[Array, Array]:
    """For each value, its binade and its size in steps of that binade.

    A binade is the range between two powers of two, in which floats are evenly spaced. They count
    from 0 for the lowest, whose spacing the subnormals share. In half, 3.0 lies in binade 15, and
    is 1536 steps of 2**-9. The pattern of a magnitude is then `binade * min_normal + steps`, and
    rounding a value is rounding its steps to an integer.
    """
    exponent = np.frexp(np.maximum(np.abs(values), 2.0**dtype.min_exponent))[1] - 1
    return exponent - dtype.min_exponent, np.ldexp(values, dtype.fraction_bits - exponent)


def encode(values: Array, dtype: DType, mode: RoundMode = RoundMode.RINT) -> Bits:
    """Round floats once to a float type, with IEEE overflow. NaNs stay NaNs, of any payload."""
    nearest_even = mode in (RoundMode.RINT, RoundMode.NONE)
    with np.errstate(all="ignore"):
        if dtype is DOUBLE or (nearest_even and dtype.native is not None):
            return values.astype(dtype.native, copy=False).view(dtype.storage)
        values = values.astype(np.float64, copy=False)
        finite = np.isfinite(values)
        negative = np.signbit(values)
        binade, steps = _split(np.where(finite, values, 0.0), dtype)
        magnitude = binade * float(dtype.min_normal) + np.abs(round_to_integer(steps, mode))
    # IEEE 754: a mode that rounds this value towards zero stops at the largest finite value.
    to_infinity: Array | bool
    if mode is RoundMode.FLOOR:
        to_infinity = negative
    elif mode is RoundMode.CEIL:
        to_infinity = ~negative
    else:
        to_infinity = mode not in (RoundMode.TRUNC, RoundMode.ODD)
    magnitude = np.minimum(magnitude, np.where(to_infinity, dtype.infinity, dtype.max_finite))
    magnitude[~finite] = dtype.infinity
    magnitude[np.isnan(values)] = dtype.quiet_nan
    bits: Bits = np.where(negative, magnitude + dtype.sign_bit, magnitude).astype(dtype.storage)
    return bits


def without_false_ties(integers: Array) -> Array:
    """Float64 values that round to a narrower float exactly as the integers would.

    Float64 would round an integer beyond 2^53, perhaps onto a tie of the narrower type. So the low
    12 bits of such an integer are replaced by one bit, which says whether any of them was set.
    """
    if integers.dtype.itemsize < 8:
        return integers.astype(np.float64)
    remainder = integers % 4096
    stand_in = np.where(remainder == 0, integers, integers - remainder + 2048)
    nearest = integers.astype(np.float64)
    return np.where(np.abs(nearest) < 2.0**53, nearest, stand_in.astype(np.float64))


def encode_from_integers(integers: Array, dtype: DType) -> Bits:
    """Round integers once to a float type."""
    if dtype is DOUBLE:
        return encode(integers.astype(np.float64), dtype)
    return encode(without_false_ties(integers), dtype)


def encode_integers(values: Array, dtype: DType) -> Bits:
    """Integral floats to an integer type, clamped to its range. NaN gives 0."""
    with np.errstate(invalid="ignore"):
        values = values.astype(np.float64)
    values[np.isnan(values)] = 0.0
    # Float64 cannot hold the largest 64-bit integers, so those are set after the conversion.
    too_high = values >= float(dtype.highest + 1)
    result = np.where(too_high, 0.0, np.maximum(values, float(dtype.lowest))).astype(dtype.native)
    result[too_high] = dtype.highest
    return result.view(dtype.storage)


def largest_value(dtype: DType) -> float:
    return float(decode_wide(dtype.array(dtype.max_finite), dtype)[0])


def value_text(pattern: int, dtype: DType) -> str:
    """The shortest decimal that reads back as this pattern; whole numbers are written in full."""
    bits = dtype.array(pattern)
    if not dtype.is_float:
        return str(int(decode(bits, dtype)[0]))
    value = float(decode_wide(bits, dtype)[0])
    if (
        dtype.size > FLOAT.size
        or not np.isfinite(value)
        or (value.is_integer() and abs(value) < 1e16)
    ):
        return repr(value)
    candidates = (float(f"{value:.{digits}g}") for digits in range(1, 10))
    return repr(next(near for near in candidates if encode(np.array([near]), dtype)[0] == pattern))
