"""The error function and its complement."""

from __future__ import annotations

import math

import numpy as np

from ascend_opcheck.numerics.dtypes import Array
from ascend_opcheck.numerics.portable.exponential import exp
from ascend_opcheck.numerics.portable.sums import polynomial

_ROOT_PI = math.sqrt(math.pi)
# The series serves below this magnitude, and the continued fraction from there on.
_SERIES_LIMIT = 1.5
_SERIES = [(-1) ** n / (math.factorial(n) * (2 * n + 1)) for n in range(25)]
_FRACTION_DEPTH = 40
# Beyond this, erfc is 0 in float64.
_TAIL_LIMIT = 28.0


def erf(x: Array) -> Array:
    result, is_near = np.empty_like(x), np.abs(x) < _SERIES_LIMIT
    far = x[~is_near]
    result[is_near] = _erf_near_zero(x[is_near])
    result[~is_near] = np.copysign(1 - _tail(np.abs(far)), far)
    return result


def erfc(x: Array) -> Array:
    """1 - erf(x), without the cancellation for large x."""
    result, is_near = np.empty_like(x), np.abs(x) < _SERIES_LIMIT
    far = x[~is_near]
    tail = _tail(np.abs(far))
    result[is_near] = 1 - _erf_near_zero(x[is_near])
    result[~is_near] = np.where(far < 0, 2 - tail, tail)
    return result


def _erf_near_zero(x: Array) -> Array:
    result: Array = x * (polynomial(x * x, _SERIES) * (2 / _ROOT_PI))
    return result


def _tail(x: Array) -> Array:
    """erfc of a positive x, by the even part of Laplace's continued fraction.

    With s = 2x^2, erfc(x) = 2x e^(-x^2) / sqrt(pi) / (s + 1 - 1*2 / (s + 5 - 3*4 / (s + 9 - ...))).
    """
    x = np.minimum(x, _TAIL_LIMIT)
    s = 2 * x * x
    denominator = s + (4 * _FRACTION_DEPTH + 1)
    for n in range(_FRACTION_DEPTH, 0, -1):
        denominator = (s + (4 * n - 3)) - (2 * n - 1) * 2 * n / denominator
    result: Array = exp(-x * x) * (2 * x / _ROOT_PI / denominator)
    return result
