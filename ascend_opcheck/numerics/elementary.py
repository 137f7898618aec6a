"""Exp, Ln and Rsqrt, correctly rounded whatever the host's maths library."""

from __future__ import annotations

from collections.abc import Callable
from decimal import Context, Decimal
from fractions import Fraction

import numpy as np

from ascend_opcheck.numerics.dtypes import Array, Bits, DType
from ascend_opcheck.numerics.literals import round_fraction
from ascend_opcheck.numerics.rounding import encode

# The host's float64 result is trusted to 128 of its own ULP; real libraries stay within 4.
_HOST_ERROR = 2.0**-45
_EXACT = Context(prec=50)


def exp(values: Array, dtype: DType) -> Bits:
    return _correctly_rounded(values, dtype, np.exp, _EXACT.exp)


def ln(values: Array, dtype: DType) -> Bits:
    return _correctly_rounded(values, dtype, np.log, _EXACT.ln)


def rsqrt(values: Array, dtype: DType) -> Bits:
    return _correctly_rounded(
        values, dtype, lambda x: 1 / np.sqrt(x), lambda x: _EXACT.divide(1, _EXACT.sqrt(x))
    )


def _correctly_rounded(
    values: Array, dtype: DType, host: Callable[[Array], Array], exact: Callable[[Decimal], Decimal]
) -> Bits:
    with np.errstate(all="ignore"):
        values = values.astype(np.float64)
        estimate = host(values)
        bits = encode(estimate * (1 - _HOST_ERROR), dtype)
        undecided = (bits != encode(estimate * (1 + _HOST_ERROR), dtype)) & ~np.isnan(estimate)
    # About one float in a million lies this close to a tie; decimal arithmetic settles those.
    for value in np.unique(values[undecided]):
        result = Fraction(exact(Decimal(float(value))))
        magnitude = min(round_fraction(abs(result), dtype), dtype.infinity)
        bits[values == value] = magnitude | (dtype.sign_bit if result < 0 else 0)
    return bits
