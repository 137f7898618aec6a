"""Sine and cosine of any float32 value, and the arc tangent."""

from __future__ import annotations

import math
from functools import cache

import numpy as np

from ascend_opcheck.numerics.dtypes import FLOAT, Array
from ascend_opcheck.numerics.portable.sums import polynomial

_SIN_SERIES = [(-1) ** n / math.factorial(2 * n + 1) for n in range(9)]
_COS_SERIES = [(-1) ** n / math.factorial(2 * n) for n in range(10)]
_ATAN_SERIES = [(-1) ** n / (2 * n + 1) for n in range(12)]

_TWO_OVER_PI = 0xA2F9836E4E441529FC2757D1F534DDC0DB6295993C439041FE5163ABDEBBC561
"""2/pi, times 2^256."""
_SIGNIFICAND_BITS = FLOAT.fraction_bits + 1
_PIECE_BITS = 53 - _SIGNIFICAND_BITS
_PIECES = 4


def sin(x: Array) -> Array:
    """Each element must be a value that float32 can hold."""
    quarter_turns, rest = _reduce(np.abs(x))
    result: Array = _sine(quarter_turns, rest) * np.copysign(1.0, x)
    return result


def cos(x: Array) -> Array:
    """Each element must be a value that float32 can hold."""
    quarter_turns, rest = _reduce(np.abs(x))
    return _sine(quarter_turns + 1, rest)


def _sine(quarter_turns: Array, rest: Array) -> Array:
    square = rest * rest
    magnitude = np.where(
        quarter_turns & 1, polynomial(square, _COS_SERIES), rest * polynomial(square, _SIN_SERIES)
    )
    return np.where(quarter_turns & 2, -magnitude, magnitude)


def _reduce(x: Array) -> tuple[Array, Array]:
    """`q` and `r` such that x = q pi/2 + r, whole turns aside, and |r| is at most pi/4.

    This is Payne and Hanek's method. A float32 is m 2^e, with m an integer of 24 bits, so it is
    m (2^e 2/pi) quarter turns. Only that count modulo 4 matters, and as m is an integer, the second
    factor may be taken modulo 4 first. A table has it for each e, in pieces of 29 bits, whose
    products with m are exact. So nothing is lost where x is close to a multiple of pi/2.
    """
    is_finite = np.isfinite(x)
    if np.any(is_finite & (x.astype(np.float32) != x)):
        raise ValueError("sin and cos take only values that float32 can hold")
    needs_reducing = is_finite & (x > math.pi / 4)
    fraction, exponent = np.frexp(np.where(needs_reducing, x, 1.0))
    significand = fraction * (1 << _SIGNIFICAND_BITS)
    first, second, third, fourth = (significand * row.take(exponent) for row in _turn_table())
    quarter_turns = np.rint(first + second)
    rest = ((((first - quarter_turns) + second) + third) + fourth) * (math.pi / 2)
    return (
        np.where(needs_reducing, quarter_turns, 0).astype(np.int64),
        np.select([needs_reducing, is_finite], [rest, x], np.nan),
    )


@cache
def _turn_table() -> Array:
    """By piece, then by the exponent that `frexp` gives: 2^e 2/pi modulo 4."""
    table = np.empty((_PIECES, FLOAT.bias + 2))
    for piece, exponent in np.ndindex(*table.shape):
        # The first piece starts with the two bits before the binary point.
        fraction_bits = (piece + 1) * _PIECE_BITS - 2
        bits = _TWO_OVER_PI >> (256 - (exponent - _SIGNIFICAND_BITS) - fraction_bits)
        table[piece, exponent] = math.ldexp(bits % (1 << _PIECE_BITS), -fraction_bits)
    return table


def atan(x: Array) -> Array:
    is_steep = np.abs(x) > 1
    slope = np.where(is_steep, 1 / np.abs(x), np.abs(x))
    # Halving the angle twice brings the slope below 0.2, where the series is short. The slope is
    # kept at four times its value, so that a subnormal one loses no bits.
    slope = slope / ((1 + np.sqrt(1 + slope * slope)) / 2)
    slope = slope / ((1 + np.sqrt(1 + slope * slope / 4)) / 2)
    angle = slope * polynomial(slope * slope / 16, _ATAN_SERIES)
    result: Array = np.copysign(np.where(is_steep, math.pi / 2 - angle, angle), x)
    return result
