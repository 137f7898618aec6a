"""What the high-level functions compute, on float64 values, where `portable` has no routine."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.numerics.dtypes import Array
from ascend_opcheck.numerics.portable import atan, cos, exp, log, log1p, sigmoid, sin

_LN_2 = 0.6931471805599453
_LN_10 = 2.302585092994046
_TWICE_ROOT_OF_2_OVER_PI = 1.5957691216057308


def log2(x: Array) -> Array:
    return log(x) / _LN_2


def log10(x: Array) -> Array:
    return log(x) / _LN_10


def exp_by_series(highest_power: int, x: Array) -> Array:
    """The whole part goes to exp, and the fraction to the start of its Taylor series."""
    whole = np.floor(x)
    series = np.ones_like(x)
    for exponent in range(highest_power, 0, -1):
        series = 1 + series * (x - whole) / exponent
    return np.multiply(exp(whole), series)


def tan(x: Array) -> Array:
    return np.divide(sin(x), cos(x))


def asin(x: Array) -> Array:
    return atan(x / np.sqrt((1 - x) * (1 + x)))


def acos(x: Array) -> Array:
    return 2 * atan(np.sqrt((1 - x) / (1 + x)))


def asinh(x: Array) -> Array:
    size, square = np.abs(x), x * x
    result = np.copysign(log1p(size + square / (1 + np.sqrt(1 + square))), x)
    return np.where(np.isinf(x), x, result)


def acosh(x: Array) -> Array:
    return np.where(x < 1, np.nan, log1p(x - 1 + np.sqrt((x - 1) * (x + 1))))


def atanh(x: Array) -> Array:
    size = np.abs(x)
    return np.copysign(log1p(2 * size / (1 - size)) / 2, x)


def frac(x: Array) -> Array:
    return np.subtract(x, np.trunc(x))


def swish(x: Array, beta: Array | float) -> Array:
    return np.multiply(x, sigmoid(beta * x))


def silu(x: Array) -> Array:
    return swish(x, 1.0)


def gelu(x: Array) -> Array:
    """The vendor's Gelu is the tanh approximation, here in the form of a sigmoid."""
    return swish(x, _TWICE_ROOT_OF_2_OVER_PI * (1 + 0.044715 * x * x))


def faster_gelu(x: Array) -> Array:
    return swish(x, 1.702)


def faster_gelu_v2(x: Array) -> Array:
    """A parabola stands in for the tail of the normal distribution."""
    distance = np.minimum(0.7071 * np.abs(x), 1.769) - 1.769
    tail = 0.1444 * distance * distance
    return np.multiply(x, np.where(x < 0, tail, 1 - tail))


def power(base: Array, exponent: Array) -> Array:
    """With the special cases of C's `pow`, which the vendor's code takes care to follow."""
    size = np.abs(base)
    result = exp(exponent * log(size))
    is_whole = exponent == np.trunc(exponent)
    result = np.where(np.signbit(base) & is_whole & ~is_even(exponent), -result, result)
    result = np.where((base < 0) & np.isfinite(base) & ~is_whole, np.nan, result)
    is_one = (exponent == 0) | (base == 1) | ((size == 1) & np.isinf(exponent))
    return np.where(is_one, 1.0, result)


def is_even(x: Array) -> Array:
    return np.equal(x / 2, np.trunc(x / 2))
