"""The model's own conversions, in integer arithmetic. The references never call these."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.numerics.dtypes import DOUBLE, Array, Bits, DType
from ascend_opcheck.numerics.modes import RoundMode

_WIDE_FRACTION = DOUBLE.fraction_bits


def shift_right_rounding(magnitude: Array, drop: Array, negative: Array, mode: RoundMode) -> Array:
    """Drop each magnitude's low bits, rounding the signed value that it belongs to.

    The increment is chosen so that it carries into the kept bits exactly when the magnitude is to
    round up: all of the dropped bits if any remainder does that, half of a step for the nearest.
    """
    if mode is RoundMode.TRUNC:
        return magnitude >> drop
    dropped = (magnitude.dtype.type(1) << drop) - 1
    increment: Array
    if mode is RoundMode.ODD:
        increment = dropped * ((magnitude >> drop) & 1 == 0)
    elif mode is RoundMode.FLOOR:
        increment = dropped * negative
    elif mode is RoundMode.CEIL:
        increment = dropped * ~negative
    elif mode is RoundMode.ROUND:
        increment = (dropped + 1) >> 1
    else:
        increment = (dropped + ((magnitude >> drop) & 1)) >> 1
    rounded: Array = (magnitude + increment) >> drop
    return rounded


def round_to_integral(bits: Bits, dtype: DType, mode: RoundMode) -> Bits:
    """Clear the fraction bits that lie below the binary point; a carry runs into the exponent."""
    word, whole_from = dtype.storage.type, dtype.bias + dtype.fraction_bits
    exponent = bits & dtype.magnitude_mask
    exponent >>= dtype.fraction_bits
    lowest = exponent.min()
    if lowest >= whole_from:
        return bits.copy()
    if lowest < dtype.bias and exponent.max() < dtype.bias:
        return _round_below_one(bits, dtype, mode)
    drop = word(whole_from) - exponent.clip(word(dtype.bias), word(whole_from))
    result = shift_right_rounding(bits, drop, bits >= dtype.sign_bit, mode)
    result <<= drop
    if lowest < dtype.bias:
        small = np.flatnonzero(exponent < dtype.bias)
        result[small] = _round_below_one(bits[small], dtype, mode)
    return result


def _round_below_one(bits: Bits, dtype: DType, mode: RoundMode) -> Bits:
    """The whole pattern is fraction, and the result is 0 or 1."""
    sign: Bits = bits & dtype.sign_bit
    if mode is RoundMode.TRUNC:
        return sign
    if mode is RoundMode.FLOOR:
        to_one = bits > dtype.sign_bit
    elif mode is RoundMode.CEIL:
        to_one = bits.view(dtype.signed_storage) > 0
    else:
        one_half = dtype.one - dtype.min_normal
        magnitude = bits ^ sign
        # One half is a tie, which only ROUND sends away from the even neighbour, 0.
        to_one = magnitude >= one_half if mode is RoundMode.ROUND else magnitude > one_half
    sign |= to_one.astype(dtype.storage) * dtype.storage.type(dtype.one)
    return sign


def widen(bits: Bits, dtype: DType) -> Array:
    """Exact float64 values, by moving the fields and rescaling the exponent."""
    if dtype is DOUBLE:
        return bits.view(np.float64)
    magnitude = bits & dtype.magnitude_mask
    wide = magnitude.astype(np.uint64) << (_WIDE_FRACTION - dtype.fraction_bits)
    wide |= (magnitude >= dtype.infinity) * np.uint64(DOUBLE.infinity)
    wide |= (bits ^ magnitude).astype(np.uint64) << (64 - dtype.bits)
    values: Array = wide.view(np.float64) * 2.0 ** (DOUBLE.bias - dtype.bias)
    return values


def narrow(values: Array, dtype: DType, mode: RoundMode = RoundMode.RINT) -> tuple[Bits, Array]:
    """Float64 values rounded once to a narrower float, and which finite ones overflowed.

    The kept significand still has its leading one, so it is added to an exponent that is one too
    low. A carry from rounding then raises the exponent by itself. A subnormal result has exponent
    0, and drops one more bit for each binade that it lies below the smallest normal.
    """
    negative, exponent, significand = _fields(values)
    biased = exponent - (DOUBLE.bias - dtype.bias)
    drop = np.minimum(_WIDE_FRACTION - dtype.fraction_bits + np.maximum(1 - biased, 0), 60)
    kept = shift_right_rounding(significand, drop, negative, mode)
    magnitude = (np.maximum(biased - 1, 0) << dtype.fraction_bits) + kept

    too_large = magnitude > dtype.max_finite
    not_finite = exponent == 2 * DOUBLE.bias + 1
    if too_large.any():
        stays_finite = _never_rounds_to_infinity(negative, mode) & ~not_finite
        magnitude = np.minimum(magnitude, np.where(stays_finite, dtype.max_finite, dtype.infinity))
        magnitude[not_finite & (significand != DOUBLE.min_normal)] = dtype.quiet_nan
    return _with_sign(magnitude, negative, dtype), too_large & ~not_finite


def _never_rounds_to_infinity(negative: Array, mode: RoundMode) -> Array:
    if mode is RoundMode.FLOOR:
        return ~negative
    if mode is RoundMode.CEIL:
        return negative
    return np.full_like(negative, mode in (RoundMode.TRUNC, RoundMode.ODD))


def integer_to_float(bits: Bits, source: DType, dtype: DType, mode: RoundMode) -> Bits:
    """Round once: the highest set bit gives the exponent, and those below it the fraction."""
    negative, magnitude = split_integer(bits, source)
    # A binary search for the position of the highest set bit.
    top_bit = np.zeros(bits.size, np.uint64)
    for step in (32, 16, 8, 4, 2, 1):
        top_bit += ((magnitude >> (top_bit + step)) != 0) * np.uint64(step)
    drop = np.maximum(top_bit, dtype.fraction_bits) - dtype.fraction_bits
    kept = shift_right_rounding(magnitude, drop, negative, mode)
    kept <<= dtype.fraction_bits - (top_bit - drop)
    pattern = ((top_bit + (dtype.bias - 1)) << dtype.fraction_bits) + kept
    return _with_sign(pattern * (magnitude != 0), negative, dtype)


def float_to_integer(values: Array, dtype: DType, mode: RoundMode, *, clamp: bool) -> Bits:
    """Round, then clamp or keep the low bits. NaN gives 0 and infinities give the limits."""
    negative, exponent, significand = _fields(values)
    scale = exponent - (DOUBLE.bias + _WIDE_FRACTION)
    whole = shift_right_rounding(significand, np.clip(-scale, 0, 60), negative, mode)
    magnitude = (whole.astype(np.uint64) << np.clip(scale, 0, 63).astype(np.uint64)) * (scale < 64)
    not_finite = exponent == 2 * DOUBLE.bias + 1
    beyond_64_bits = scale + _WIDE_FRACTION >= 64
    clamped = join_integer(negative, magnitude, dtype, too_large=beyond_64_bits)
    result = clamped if clamp else np.where(not_finite, clamped, wrap(negative, magnitude, dtype))
    result[not_finite & (significand != DOUBLE.min_normal)] = 0
    return result


def split_integer(bits: Bits, dtype: DType) -> tuple[Array, Array]:
    """Signs, and magnitudes as uint64."""
    negative = (bits >= dtype.sign_bit) & (dtype.kind == "signed")
    return negative, np.where(negative, ~bits + 1, bits).astype(np.uint64)


def wrap(negative: Array, magnitude: Array, dtype: DType) -> Bits:
    """The low bits of a sign and a magnitude."""
    bits: Bits = np.where(negative, ~magnitude + 1, magnitude)
    return bits.astype(dtype.storage)


def join_integer(
    negative: Array, magnitude: Array, dtype: DType, too_large: Array | bool = False
) -> Bits:
    """A sign and a magnitude, clamped to an integer type."""
    limit = np.where(negative, np.uint64(-dtype.lowest), np.uint64(dtype.highest))
    return wrap(negative, np.where(too_large, limit, np.minimum(magnitude, limit)), dtype)


def _fields(values: Array) -> tuple[Array, Array, Array]:
    """The signs, biased exponents and significands (leading one included) of float64 values."""
    words = values.view(np.int64)
    exponent = (words >> _WIDE_FRACTION) & (2 * DOUBLE.bias + 1)
    leading_one = (exponent != 0) * np.int64(DOUBLE.min_normal)
    return words < 0, exponent, (words & (DOUBLE.min_normal - 1)) | leading_one


def _with_sign(magnitude: Array, negative: Array, dtype: DType) -> Bits:
    bits: Bits = magnitude.astype(dtype.storage) | negative * dtype.storage.type(dtype.sign_bit)
    return bits
