"""Div, Sqrt, Rsqrt, Reciprocal, Exp and Ln.

No public source gives a device's last bit, so these return the correctly rounded result, flushed
where the product flushes.
"""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Trait
from ascend_opcheck.device.vector.instructions.float32 import from_float32, in_float32, to_float32
from ascend_opcheck.device.vector.instructions.type_lists import (
    FLOATS,
    INTS,
    OLDER_ARCHS,
    TENSOR_AND_SCALAR,
    TWO_TENSORS,
    WIDE,
)
from ascend_opcheck.device.vector.softfloat import narrow, split_integer, widen, wrap
from ascend_opcheck.device.vector.support import on, row
from ascend_opcheck.numerics import elementary
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, Bits


@dataclass(frozen=True)
class _Algorithm:
    """What a member of DivAlgo, SqrtAlgo or one of their kind promises."""

    keeps_subnormals: bool = False
    correctly_rounded: bool = False


_ALGORITHMS = {
    "INTRINSIC": _Algorithm(),
    "PRECISION_1ULP_FTZ_TRUE": _Algorithm(),
    "PRECISION_1ULP_FTZ_FALSE": _Algorithm(keeps_subnormals=True),
    "PRECISION_0ULP_FTZ_TRUE": _Algorithm(correctly_rounded=True),
    "DIFF_COMPENSATION": _Algorithm(correctly_rounded=True),
    "PRECISION_0ULP_FTZ_FALSE": _Algorithm(keeps_subnormals=True, correctly_rounded=True),
    "FAST_INVERSE": _Algorithm(keeps_subnormals=True, correctly_rounded=True),
}


_ONE_ULP_ALGORITHMS = ("INTRINSIC", "PRECISION_1ULP_FTZ_TRUE", "PRECISION_1ULP_FTZ_FALSE")
_ROOT_ALGORITHMS = (
    "INTRINSIC",
    "FAST_INVERSE",
    "PRECISION_1ULP_FTZ_TRUE",
    "PRECISION_0ULP_FTZ_FALSE",
    "PRECISION_1ULP_FTZ_FALSE",
)
# The members of each API's enum, in the order of their values.
ALGORITHMS_BY_API = {
    "Div": (
        "INTRINSIC",
        "DIFF_COMPENSATION",
        "PRECISION_1ULP_FTZ_TRUE",
        "PRECISION_0ULP_FTZ_TRUE",
        "PRECISION_0ULP_FTZ_FALSE",
        "PRECISION_1ULP_FTZ_FALSE",
    ),
    "Sqrt": _ROOT_ALGORITHMS,
    "Rsqrt": _ROOT_ALGORITHMS,
    "Reciprocal": _ONE_ULP_ALGORITHMS,
    "Exp": _ONE_ULP_ALGORITHMS,
    "Ln": _ONE_ULP_ALGORITHMS,
}
_TWO_TO_126 = (FLOAT.bias + 126) << FLOAT.fraction_bits


def _check_algorithm(api: str, context: LaneContext) -> None:
    """Refuse a config that does not compile for this type."""
    algorithm, dtype = _ALGORITHMS[context.algorithm], context.dtype
    if algorithm.correctly_rounded and dtype is not FLOAT:
        allowed = "float"
    elif algorithm.keeps_subnormals and not dtype.is_float:
        allowed = "half and float"
    else:
        return
    raise DeviceError(
        Rule.UNSUPPORTED_MODE,
        f"{api}Algo::{context.algorithm} is for {allowed} only, not {dtype}",
        f"leave the config out, or use {api}Algo::INTRINSIC",
    )


def _flush(context: LaneContext, bits: Bits, *, doubtful_input: bool = False) -> Bits:
    """Turn subnormals into zeros of the same sign, where the product and the algorithm do.

    An input is doubtful if no example shows whether the device flushes it.
    """
    magnitude = bits & context.dtype.magnitude_mask
    if magnitude.min() >= context.dtype.min_normal:
        return bits
    subnormal = (magnitude < context.dtype.min_normal) & (magnitude != 0)
    if not subnormal.any():
        return bits
    if _ALGORITHMS[context.algorithm].keeps_subnormals:
        context.assume.config_kept_subnormals = True
        return bits
    if context.assume.rely_on("subnormal_results") == "keep":
        return bits
    if doubtful_input and context.assume.rely_on("subnormal_inputs") == "keep":
        return bits
    return np.where(subnormal, bits ^ magnitude, bits)


def divide(context: LaneContext, a: Bits, b: Bits) -> Bits:
    _check_algorithm("Div", context)
    return _quotient(context, a, b)


def reciprocal(context: LaneContext, a: Bits) -> Bits:
    return _quotient(context, np.full_like(a, context.dtype.one), a)


def _quotient(context: LaneContext, a: Bits, b: Bits) -> Bits:
    dtype = context.dtype
    if dtype.is_float:
        return _flush(context, in_float32(np.divide, dtype, _flush(context, a), _flush(context, b)))
    a_negative, a_size = split_integer(a, dtype)
    b_negative, b_size = split_integer(b, dtype)
    quotient = wrap(a_negative != b_negative, a_size // np.maximum(b_size, 1), dtype)
    if not b.all():
        gives_ones = context.assume.rely_on("division_by_zero") == "ones"
        quotient[b == 0] = dtype.all_ones if gives_ones else 0
    return quotient


def square_root(context: LaneContext, a: Bits) -> Bits:
    _check_algorithm("Sqrt", context)
    values = to_float32(_flush(context, a, doubtful_input=True), context.dtype)
    roots = from_float32(np.sqrt(values), context.dtype)  # No root is subnormal.
    return _with_large_roots(context, a, roots, documented=0)


def reciprocal_root(context: LaneContext, a: Bits) -> Bits:
    # Unlike Sqrt, Rsqrt compiles for half under every algorithm.
    values = widen(_flush(context, a, doubtful_input=True), context.dtype)
    roots, _ = narrow(1 / np.sqrt(values), context.dtype)
    return _with_large_roots(context, a, roots, documented=FLOAT.infinity)


def _with_large_roots(context: LaneContext, a: Bits, roots: Bits, documented: int) -> Bits:
    """The 0-ULP algorithms are promised up to 2^126. Above it the pages give `documented`."""
    if context.dtype is FLOAT and _ALGORITHMS[context.algorithm].correctly_rounded:
        large = (a > _TWO_TO_126) & (a < FLOAT.infinity)
        if large.any() and context.assume.rely_on("large_roots") == "overflow":
            roots[large] = documented
    return roots


def exponential(context: LaneContext, a: Bits) -> Bits:
    values = widen(_flush(context, a, doubtful_input=True), context.dtype)
    return _flush(context, elementary.exp(values, context.dtype))


def logarithm(context: LaneContext, a: Bits) -> Bits:
    values = widen(_flush(context, a, doubtful_input=True), context.dtype)
    return _flush(context, elementary.ln(values, context.dtype))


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
