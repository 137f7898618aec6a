"""Div, Sqrt, Rsqrt, Reciprocal, Exp and Ln: correctly rounded goldens, documented tolerances."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ascend_opcheck.comparison.tolerance import EXACT, Tolerance
from ascend_opcheck.device.assumptions import Assumptions
from ascend_opcheck.numerics import elementary
from ascend_opcheck.numerics.dtypes import Array, Bits, DType
from ascend_opcheck.numerics.rounding import decode, decode_wide, encode
from ascend_opcheck.operators.definition import UNARY, Operand, Role, Settings
from ascend_opcheck.operators.instructions.built_in import BuiltIn
from ascend_opcheck.operators.instructions.results import float_result


def _flushed(settings: Settings, bits: Bits, *, flush: bool = True) -> Array:
    """Float64 values, with subnormals as zeros where the product flushes them."""
    values = decode_wide(bits, settings.dtype)
    product_flushes = settings.assumptions()["subnormal_results"] == "flush"
    if not flush or not product_flushes or settings.keeps_subnormals:
        return values
    return np.where(np.abs(values) < 2.0**settings.dtype.min_exponent, values * 0, values)


def _function(rounded: Callable[[Array, DType], Bits]) -> Callable[..., Bits]:
    def reference(settings: Settings, src: Bits) -> Bits:
        values = _flushed(
            settings, src, flush=settings.assumptions()["subnormal_inputs"] == "flush"
        )
        return float_result(settings, _flushed(settings, rounded(values, settings.dtype)))

    return reference


def _div(settings: Settings, src0: Bits, src1: Bits) -> Bits:
    dtype = settings.dtype
    if dtype.is_float:
        quotient = encode(_flushed(settings, src0) / _flushed(settings, src1), dtype)
        return float_result(settings, _flushed(settings, quotient))
    a, b = decode(src0, dtype), decode(src1, dtype)
    # Dividing by 0, or the most negative value by -1, would trap.
    negates = (src1 == dtype.all_ones) & (dtype.kind == "signed")
    divisor = np.where((b == 0) | negates, b.dtype.type(1), b)
    whole = (a - np.fmod(a, divisor)) // divisor
    bits: Bits = np.where(negates, -whole, whole).view(dtype.storage)
    bits[b == 0] = dtype.all_ones if settings.assumptions()["division_by_zero"] == "ones" else 0
    return bits


def _reciprocal(settings: Settings, src: Bits) -> Bits:
    return _div(settings, np.full_like(src, settings.dtype.one), src)


def _within(ulp: int, *, rough_when_older: bool = False) -> Callable[..., Tolerance]:
    def accuracy(settings: Settings, assume: Assumptions) -> Tolerance:
        dtype = settings.dtype
        if not dtype.is_float:
            return EXACT
        if assume.rely_on("error_bounds") == "loose" and rough_when_older:
            # The absolute part is one step of a subnormal result.
            return Tolerance(rtol=2.0**-8, atol=2.0 ** (dtype.min_exponent - dtype.fraction_bits))
        return Tolerance(ulp=ulp)

    return accuracy


_sqrt = _function(lambda values, dtype: encode(np.sqrt(values), dtype))

OPERATORS = (
    BuiltIn(
        "Div", "src0 / src1", (Operand("src0"), Operand("src1", Role.DIVISOR)), _div, _within(1)
    ),
    BuiltIn("Sqrt", "the square root of src", UNARY, _sqrt, _within(1)),
    BuiltIn(
        "Rsqrt",
        "1 / sqrt(src)",
        UNARY,
        _function(elementary.rsqrt),
        _within(2, rough_when_older=True),
    ),
    BuiltIn(
        "Reciprocal",
        "1 / src",
        (Operand("src", Role.DIVISOR),),
        _reciprocal,
        _within(1, rough_when_older=True),
    ),
    BuiltIn("Exp", "e to the power of src", UNARY, _function(elementary.exp), _within(1)),
    BuiltIn("Ln", "the natural logarithm of src", UNARY, _function(elementary.ln), _within(1)),
)
