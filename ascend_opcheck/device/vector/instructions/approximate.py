"""Div, Sqrt, Rsqrt, Reciprocal, Exp and Ln.

No public source gives a device's last bit, so these return the correctly rounded result, flushed
where the product flushes.
"""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Trait
from ascend_opcheck.device.vector.instructions.arithmetic import in_float64
from ascend_opcheck.device.vector.instructions.type_lists import (
    FLOATS,
    INTS,
    OLDER_ARCHS,
    TENSOR_AND_SCALAR,
    TWO_TENSORS,
    WIDE,
)
from ascend_opcheck.device.vector.softfloat import split_integer, widen, wrap
from ascend_opcheck.device.vector.support import on, row
from ascend_opcheck.numerics import elementary
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, Bits

ALGORITHMS = (
    "INTRINSIC",
    "PRECISION_1ULP_FTZ_TRUE",
    "PRECISION_1ULP_FTZ_FALSE",
    "PRECISION_0ULP_FTZ_TRUE",
    "PRECISION_0ULP_FTZ_FALSE",
)
_TWO_TO_126 = (FLOAT.bias + 126) << FLOAT.fraction_bits


def _flush(context: LaneContext, bits: Bits, *, doubtful_input: bool = False) -> Bits:
    magnitude = bits & context.dtype.magnitude_mask
    subnormal = (magnitude < context.dtype.min_normal) & (magnitude != 0)
    if (
        context.algorithm.endswith("FTZ_FALSE")
        or not subnormal.any()
        or context.assume.rely_on("subnormal_results") == "keep"
        or (doubtful_input and context.assume.rely_on("subnormal_inputs") == "keep")
    ):
        return bits
    flushed: Bits = bits ^ magnitude * subnormal
    return flushed


def _unary(context: LaneContext, a: Bits, function: Callable[[Bits], Bits]) -> Bits:
    return _flush(context, function(_flush(context, a, doubtful_input=True)))


def divide(context: LaneContext, a: Bits, b: Bits) -> Bits:
    dtype = context.dtype
    if dtype.is_float:
        return _flush(context, in_float64(np.divide, dtype, _flush(context, a), _flush(context, b)))
    (a_negative, a_size), (b_negative, b_size) = (split_integer(x, dtype) for x in (a, b))
    quotient = wrap(a_negative != b_negative, a_size // np.maximum(b_size, 1), dtype)
    if not b.all():
        quotient[b == 0] = dtype.all_ones * (context.assume.rely_on("division_by_zero") == "ones")
    return quotient


def reciprocal(context: LaneContext, a: Bits) -> Bits:
    return divide(context, np.full_like(a, context.dtype.one), a)


def square_root(context: LaneContext, a: Bits) -> Bits:
    roots = _unary(context, a, lambda x: in_float64(np.sqrt, context.dtype, x))
    return _past_promise(context, a, roots, 0)


def reciprocal_root(context: LaneContext, a: Bits) -> Bits:
    roots = _unary(context, a, lambda x: in_float64(lambda v: 1 / np.sqrt(v), context.dtype, x))
    return _past_promise(context, a, roots, FLOAT.infinity)


def _past_promise(context: LaneContext, a: Bits, roots: Bits, documented: int) -> Bits:
    if context.dtype is FLOAT and "0ULP" in context.algorithm:
        large = (a > _TWO_TO_126) & (a < FLOAT.infinity)
        if large.any() and context.assume.rely_on("large_roots") == "overflow":
            roots[large] = documented
    return roots


def exponential(context: LaneContext, a: Bits) -> Bits:
    return _unary(context, a, lambda x: elementary.exp(widen(x, context.dtype), context.dtype))


def logarithm(context: LaneContext, a: Bits) -> Bits:
    return _unary(context, a, lambda x: elementary.ln(widen(x, context.dtype), context.dtype))


_FLOATS_ONLY = on(row(FLOATS), Arch.V3510, *OLDER_ARCHS)
_WITH_WIDE = {Arch.V3510: row(f"{FLOATS} {WIDE}")}
_DIV = _FLOATS_ONLY | {Arch.V3510: row(f"{FLOATS} {INTS} {WIDE}")}

INSTRUCTIONS = (
    Instruction("Div", divide, _DIV, TWO_TENSORS, saturates=(HALF,)),
    Instruction("Divs", divide, _WITH_WIDE, TENSOR_AND_SCALAR, Trait.FIRST_N_MASK_FLAG, (HALF,)),
    Instruction("Sqrt", square_root, _FLOATS_ONLY, saturates=(HALF,)),
    Instruction("Rsqrt", reciprocal_root, _FLOATS_ONLY, saturates=(HALF,)),
    Instruction("Reciprocal", reciprocal, _FLOATS_ONLY | _WITH_WIDE, saturates=(HALF,)),
    Instruction("Exp", exponential, _FLOATS_ONLY, saturates=(HALF,)),
    Instruction("Ln", logarithm, _FLOATS_ONLY, saturates=(HALF,)),
)
