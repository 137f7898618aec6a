"""The exponential, the logarithm, and the functions that are built from them."""

from __future__ import annotations

import math

import numpy as np

from ascend_opcheck.numerics.dtypes import Array
from ascend_opcheck.numerics.portable.sums import polynomial

# ln 2 in two parts. The first has 32 bits, so its product with any exponent is exact.
_LN_2_HIGH = float.fromhex("0x1.62e42feep-1")
_LN_2_LOW = float.fromhex("0x1.a39ef35793c76p-33")
# Beyond this, e^x is 0 or infinite in float64.
_EXP_LIMIT = 750.0
_EXPM1_SERIES = [1 / math.factorial(n) for n in range(1, 14)]
_TWICE_ATANH_SERIES = [2 / n for n in range(1, 23, 2)]


def _split_exp(x: Array) -> tuple[Array, Array]:
    """`k` and `e^r - 1`, where x = k ln 2 + r and |r| is at most half of ln 2."""
    x = np.clip(x, -_EXP_LIMIT, _EXP_LIMIT)
    k = np.rint(np.where(np.isnan(x), 0.0, x) / _LN_2_HIGH)
    r = (x - k * _LN_2_HIGH) - k * _LN_2_LOW
    return k.astype(np.int32), r * polynomial(r, _EXPM1_SERIES)


def exp(x: Array) -> Array:
    k, excess = _split_exp(x)
    result: Array = np.ldexp(1 + excess, k)
    return result


def expm1(x: Array) -> Array:
    """e^x - 1, without the cancellation near 0."""
    k, excess = _split_exp(x)
    return np.where(k == 0, np.copysign(excess, x), np.ldexp(1 + excess, k) - 1)


def log(x: Array) -> Array:
    is_ordinary = (x > 0) & (x < np.inf)
    fraction, exponent = np.frexp(np.where(is_ordinary, x, 1.0))
    # A fraction on either side of 1 keeps the series short, and log(1 + tiny) accurate.
    is_low = fraction < math.sqrt(0.5)
    fraction, exponent = np.where(is_low, 2 * fraction, fraction), exponent - is_low
    ratio = (fraction - 1) / (fraction + 1)
    series = ratio * polynomial(ratio * ratio, _TWICE_ATANH_SERIES)
    result = exponent * _LN_2_HIGH + (series + exponent * _LN_2_LOW)
    return np.select([is_ordinary, x == 0, x > 0], [result, -np.inf, np.inf], np.nan)


def log1p(x: Array) -> Array:
    """log(1 + x), without the cancellation near 0."""
    rounded = 1 + x
    # The last factor undoes the rounding of 1 + x.
    corrected = log(rounded) * (x / (rounded - 1))
    return np.where((rounded == 1) | (x == np.inf), x, corrected)


def sigmoid(x: Array) -> Array:
    small = exp(-np.abs(x))
    result: Array = np.where(x < 0, small, 1.0) / (1 + small)
    return result


def softplus(x: Array) -> Array:
    """log(1 + e^x)."""
    result: Array = np.where(x > 0, x, 0.0) + log1p(exp(-np.abs(x)))
    return result


def tanh(x: Array) -> Array:
    excess = expm1(-2 * np.abs(x))
    result: Array = np.copysign(excess / (excess + 2), x)
    return result


def sinh(x: Array) -> Array:
    result: Array = tanh(x) * cosh(x)
    return result


def cosh(x: Array) -> Array:
    k, excess = _split_exp(np.abs(x))
    # Halving through the exponent avoids an overflow of e^x where cosh is still finite.
    result: Array = np.ldexp(1 + excess, k - 1) + np.ldexp(1 / (1 + excess), -k - 1)
    return result
