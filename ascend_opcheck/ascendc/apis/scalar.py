"""Calls that compute no vectors: sizes, and rounding up."""

from __future__ import annotations

from ascend_opcheck.ascendc.declarations import Arguments, Declaration, overloads
from ascend_opcheck.ascendc.numbers import wrap
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.device.rules import Rule
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import INT32, UINT32


def _ceil_division(core: Core, args: Arguments) -> int:
    """`(num1 + num2 - 1) / num2` as C computes it in int32, but 0 for a divisor of 0."""
    if args.num2 == 0:
        return 0
    exact = args.num1 + args.num2 - 1
    dividend = wrap(exact, INT32)
    if dividend != exact:
        message = f"CeilDivision: {args.num1} + {args.num2} - 1 overflows int32"
        core.journal.warn(Rule.INTEGER_WRAPPED, message)
    quotient: int = abs(dividend) // abs(args.num2)
    return quotient if (dividend < 0) == (args.num2 < 0) else -quotient


def _divide_up(core: Core, args: Arguments) -> int:
    if args.b == 0:
        raise OpcheckError("division by zero", "check the divisor first")
    quotient: int = wrap(args.a + args.b - 1, UINT32) // args.b
    return quotient


_UNSIGNED_PAIR = "uint32_t (uint32_t a, uint32_t b)"

# Kernels use these in constant expressions, so the header computes them itself.
DECLARATIONS: list[Declaration] = [
    *overloads(
        "CeilDivision",
        _ceil_division,
        "int32_t (int32_t num1, int32_t num2)",
        declared_by_hand=True,
    ),
    *overloads("DivCeil Ceil", _divide_up, _UNSIGNED_PAIR, declared_by_hand=True),
    *overloads(
        "AlignUp",
        lambda core, args: _divide_up(core, args) * args.b,
        _UNSIGNED_PAIR,
        declared_by_hand=True,
    ),
    *overloads(
        "GetVecLen", lambda core, args: core.vector_length, "uint32_t ()", declared_by_hand=True
    ),
    *overloads(
        "GetDataBlockSizeInBytes",
        lambda core, args: BLOCK_BYTES,
        "int16_t ()",
        declared_by_hand=True,
    ),
]
