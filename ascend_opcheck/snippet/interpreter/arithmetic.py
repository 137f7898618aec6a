"""C's literals and operators on scalars, with its widths and promotions."""

from __future__ import annotations

import math
import operator
import re
from collections.abc import Callable
from functools import cache, lru_cache
from typing import Any

from ascend_opcheck.ascendc.numbers import Number, boolean, converted, rounded, wrap
from ascend_opcheck.errors import OpcheckError, quote
from ascend_opcheck.numerics.dtypes import (
    BFLOAT16,
    BOOL,
    DOUBLE,
    FLOAT,
    HALF,
    INT32,
    INT64,
    UINT32,
    UINT64,
    DType,
)
from ascend_opcheck.numerics.literals import parse_number, round_fraction

_INTEGER = re.compile(
    r"(0x[0-9a-f]{1,64}|0b[01]{1,128}|0[0-7]{0,64}|[1-9][0-9]{0,64})(u?l?l?|ll?u)"
)
_FLOATING = re.compile(
    r"((?=.*[.e])[0-9]*(?:\.[0-9]*)?(?:e[+-]?[0-9]{1,9})?"
    r"|0x(?=\.?[0-9a-f])[0-9a-f]*(?:\.[0-9a-f]*)?p[+-]?[0-9]{1,9})([fh]?)"
)
COMPARISONS: dict[str, Callable[[Any, Any], bool]] = {
    "<": operator.lt,
    ">": operator.gt,
    "<=": operator.le,
    ">=": operator.ge,
    "==": operator.eq,
    "!=": operator.ne,
}
_OPERATORS: dict[str, Callable[[Any, Any], Any]] = {
    "+": operator.add,
    "-": operator.sub,
    "*": operator.mul,
    "&": operator.and_,
    "|": operator.or_,
    "^": operator.xor,
    "<<": operator.lshift,
    ">>": operator.rshift,
}
_BITWISE = ("&", "|", "^", "<<", ">>")


@lru_cache(maxsize=4096)
def literal(text: str) -> Number:
    word = text.lower().replace("'", "")
    if match := _INTEGER.fullmatch(word):
        digits, suffix = match.groups()
        is_decimal = digits[0] != "0"
        value = int(digits, 0 if is_decimal or digits[1:2] in ("x", "b") else 8)
        for dtype in (INT64, UINT64) if "l" in suffix else (INT32, UINT32, INT64, UINT64):
            if dtype.kind == "signed":
                allowed = "u" not in suffix
            else:
                allowed = "u" in suffix or not is_decimal or dtype is UINT64
            if allowed and value <= dtype.highest:
                return Number(dtype, value, not is_decimal)
        raise OpcheckError(f"{quote(text)} does not fit 64 bits", "use a smaller number")
    if match := _FLOATING.fullmatch(word):
        dtype = {"f": FLOAT, "h": HALF, "": DOUBLE}[match[2]]
        pattern = round_fraction(parse_number(match[1]), dtype)
        if pattern > dtype.max_finite:
            raise OpcheckError(f"{quote(text)} overflows {dtype}", "use a smaller one, or INFINITY")
        return Number(dtype, pattern)
    raise OpcheckError(
        f"{quote(text)} is not a number that C accepts", "write it as 12, 12u, 0xC, 1.5 or 1.5f"
    )


def promoted(dtype: DType) -> DType:
    return INT32 if dtype.bits < 32 and not dtype.is_float else dtype


@cache
def common_type(left: DType, right: DType) -> DType:
    """The usual arithmetic conversions."""
    if {left, right} == {HALF, BFLOAT16}:
        return FLOAT
    both = promoted(left), promoted(right)
    return max(both, key=lambda dtype: (dtype.is_float, dtype.bits, dtype.kind == "unsigned"))


def result_type(symbol: str, left: DType, right: DType) -> DType:
    if symbol in COMPARISONS:
        return BOOL
    return promoted(left) if symbol in ("<<", ">>") else common_type(left, right)


def unary(symbol: str, number: Number) -> Number:
    dtype = promoted(number.dtype)
    if symbol == "+":
        return Number(dtype, number.raw)
    if symbol == "-" and dtype.is_float:
        return Number(dtype, number.raw ^ dtype.sign_bit)
    if symbol == "-":
        return Number(dtype, wrap(-number.raw, dtype), number.raw == 1)
    if dtype.is_float:
        raise _needs_integers(symbol, dtype)
    return Number(dtype, wrap(~number.raw, dtype), True)


def binary(symbol: str, left: Number, right: Number, overflow: Callable[[str], None]) -> Number:
    """`overflow` is told when a signed result wraps."""
    dtype = common_type(left.dtype, right.dtype)
    if dtype.is_float:
        return _floating(symbol, converted(left, dtype).value, converted(right, dtype).value, dtype)
    a, b = left.raw, right.raw
    if symbol in ("<<", ">>"):
        dtype = promoted(left.dtype)
        if not 0 <= b < dtype.bits:
            raise OpcheckError(
                f"a shift by {b} is undefined for {dtype}",
                f"shift by 0 to {dtype.bits - 1}; write 1ULL for a 64-bit one, and UINT64_MAX "
                "for 64 one-bits",
            )
    elif dtype.kind == "unsigned":
        a, b = a & dtype.all_ones, b & dtype.all_ones
    if symbol in COMPARISONS:
        return boolean(COMPARISONS[symbol](a, b))
    exact = _OPERATORS[symbol](a, b) if symbol in _OPERATORS else _divide(symbol, a, b)
    result = wrap(exact, dtype)
    into_sign_bit = symbol == "<<" and 0 <= exact <= dtype.all_ones
    if result != exact and dtype.kind == "signed" and not into_sign_bit:
        overflow(f"{a} {symbol} {b} overflows {dtype} and becomes {result}")
    return Number(dtype, result, symbol in _BITWISE and (left.means_bits or right.means_bits))


def _divide(symbol: str, a: int, b: int) -> int:
    if b == 0:
        raise OpcheckError("division by zero", "check the divisor first")
    quotient = abs(a) // abs(b) * (1 if (a < 0) == (b < 0) else -1)
    return quotient if symbol == "/" else a - quotient * b


def _floating(symbol: str, a: float, b: float, dtype: DType) -> Number:
    # A double has over twice the digits of the narrower types, so rounding twice does no harm.
    if symbol in COMPARISONS:
        return boolean(COMPARISONS[symbol](a, b))
    if symbol == "/":
        return rounded(a / b if b else a * math.copysign(math.inf, b), dtype)
    if symbol == "%" or symbol in _BITWISE:
        raise _needs_integers(symbol, dtype)
    return rounded(_OPERATORS[symbol](a, b), dtype)


def _needs_integers(symbol: str, dtype: DType) -> OpcheckError:
    return OpcheckError(f"'{symbol}' does not take {dtype}", "cast the operands to an integer type")
