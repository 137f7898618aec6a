"""Correctly rounded arithmetic: Add, Sub, Mul, Max, Min, their scalar forms, Abs and Relu."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Trait
from ascend_opcheck.device.vector.instructions.type_lists import (
    BYTES,
    FLOATS,
    INTS,
    MIDDLE_ARCHS,
    OLDER_ARCHS,
    STANDARD,
    TENSOR_AND_SCALAR,
    TWO_TENSORS,
    WIDE,
)
from ascend_opcheck.device.vector.softfloat import join_integer, narrow, split_integer, widen, wrap
from ascend_opcheck.device.vector.support import on, row
from ascend_opcheck.numerics.dtypes import HALF, INTEGERS, Array, Bits, DType


def in_float64(operation: Callable[..., Array], dtype: DType, *operands: Bits) -> Bits:
    """Float64 has over twice float's precision, so rounding its result again changes nothing."""
    return narrow(operation(*(widen(operand, dtype) for operand in operands)), dtype)[0]


def ordering_key(bits: Bits, dtype: DType) -> Bits:
    """Unsigned keys in the order of the values, with -0 just below +0."""
    if dtype.is_float:
        key: Bits = np.where(bits >= dtype.sign_bit, ~bits, bits | dtype.sign_bit)
        return key
    return bits ^ dtype.sign_bit if dtype.kind == "signed" else bits


def add(context: LaneContext, a: Bits, b: Bits) -> Bits:
    if context.dtype.is_float:
        return in_float64(np.add, context.dtype, a, b)
    return _signed_sum(context, a, b, subtract=False)


def subtract(context: LaneContext, a: Bits, b: Bits) -> Bits:
    if context.dtype.is_float:
        return in_float64(np.subtract, context.dtype, a, b)
    return _signed_sum(context, a, b, subtract=True)


def _signed_sum(context: LaneContext, a: Bits, b: Bits, *, subtract: bool) -> Bits:
    (a_negative, a_size), (b_negative, b_size) = (split_integer(x, context.dtype) for x in (a, b))
    b_negative ^= subtract
    alike = a_negative == b_negative
    larger, smaller = np.maximum(a_size, b_size), np.minimum(a_size, b_size)
    magnitude = np.where(alike, larger + smaller, larger - smaller)
    negative = np.where(a_size >= b_size, a_negative, b_negative)
    return _fit(context, negative, magnitude, carried=alike & (magnitude < larger))


def multiply(context: LaneContext, a: Bits, b: Bits) -> Bits:
    if context.dtype.is_float:
        return in_float64(np.multiply, context.dtype, a, b)
    (a_negative, a_size), (b_negative, b_size) = (split_integer(x, context.dtype) for x in (a, b))
    carried = context.saturate and b_size > ~np.uint64(0) // np.maximum(a_size, 1)
    return _fit(context, a_negative != b_negative, a_size * b_size, carried)


def _fit(context: LaneContext, negative: Array, magnitude: Array, carried: Array | bool) -> Bits:
    if context.saturate:
        return join_integer(negative, magnitude, context.dtype, carried)
    return wrap(negative, magnitude, context.dtype)


def maximum(context: LaneContext, a: Bits, b: Bits) -> Bits:
    return _pick(context, a, b, ordering_key(a, context.dtype) >= ordering_key(b, context.dtype))


def minimum(context: LaneContext, a: Bits, b: Bits) -> Bits:
    return _pick(context, a, b, ordering_key(a, context.dtype) <= ordering_key(b, context.dtype))


def _pick(context: LaneContext, a: Bits, b: Bits, take_first: Array) -> Bits:
    dtype = context.dtype
    if dtype.is_float:
        opposite_zeros = ((a | b) == dtype.sign_bit) & (a != b)
        if opposite_zeros.any() and context.assume.rely_on("zero_order") == "first":
            take_first |= opposite_zeros
        take_first = (take_first | dtype.is_nan(a)) & ~dtype.is_nan(b)
    return np.where(take_first, a, b)


def absolute(context: LaneContext, a: Bits) -> Bits:
    if context.dtype.is_float:
        return a & context.dtype.magnitude_mask
    negative, magnitude = split_integer(a, context.dtype)
    return _fit(context, np.zeros_like(negative), magnitude, carried=False)


def relu(context: LaneContext, a: Bits) -> Bits:
    keep = a < context.dtype.sign_bit
    if context.dtype.is_float:
        keep |= context.dtype.is_nan(a)
    return a * keep


_HALF_AND_INTEGERS = (HALF, *INTEGERS)
_OLDER_BINARY = on(row(STANDARD), *MIDDLE_ARCHS) | {Arch.V1001: row("f16 f32 i32")}
_ADD = {Arch.V3510: row(f"f16 bf16 f32 {INTS} {BYTES} {WIDE}")} | _OLDER_BINARY
_MUL = {Arch.V3510: row(f"f16 bf16 f32 {INTS} {WIDE}")} | _OLDER_BINARY
_SUBS = {Arch.V3510: row(f"{STANDARD} bf16 {WIDE}")}
_MAXS = {Arch.V3510: row(f"{STANDARD} bf16 {BYTES} {WIDE}")} | on(row(STANDARD), *MIDDLE_ARCHS)
_ADDS = _MAXS | {Arch.V1001: row(FLOATS)}
_MULS = _ADDS | _SUBS
_ABS = on(row(FLOATS), *OLDER_ARCHS) | {
    Arch.V3510: row(f"{STANDARD} i8* i64*"),
    Arch.V3002: row("f16 f32 i16"),
}
_RELU = on(row("f16 f32 i32"), *MIDDLE_ARCHS) | {
    Arch.V3510: row("f16 f32 i32 i64*"),
    Arch.V1001: row("f16"),
}

INSTRUCTIONS = (
    Instruction("Add", add, _ADD, TWO_TENSORS, Trait.ACCUMULATES, _HALF_AND_INTEGERS),
    Instruction("Sub", subtract, _ADD, TWO_TENSORS, Trait.ACCUMULATES, _HALF_AND_INTEGERS),
    Instruction("Mul", multiply, _MUL, TWO_TENSORS, Trait.ACCUMULATES, _HALF_AND_INTEGERS),
    Instruction("Max", maximum, _ADD, TWO_TENSORS, Trait.ACCUMULATES, (HALF,)),
    Instruction("Min", minimum, _ADD, TWO_TENSORS, Trait.ACCUMULATES, (HALF,)),
    Instruction("Adds", add, _ADDS, TENSOR_AND_SCALAR, Trait.FIRST_N_MASK_FLAG, _HALF_AND_INTEGERS),
    Instruction(
        "Subs", subtract, _SUBS, TENSOR_AND_SCALAR, Trait.FIRST_N_MASK_FLAG, _HALF_AND_INTEGERS
    ),
    Instruction(
        "Muls", multiply, _MULS, TENSOR_AND_SCALAR, Trait.FIRST_N_MASK_FLAG, _HALF_AND_INTEGERS
    ),
    Instruction("Maxs", maximum, _MAXS, TENSOR_AND_SCALAR, Trait.FIRST_N_MASK_FLAG, (HALF,)),
    Instruction("Mins", minimum, _MAXS, TENSOR_AND_SCALAR, Trait.FIRST_N_MASK_FLAG, (HALF,)),
    Instruction("Abs", absolute, _ABS, saturates=_HALF_AND_INTEGERS),
    Instruction("Relu", relu, _RELU, saturates=(HALF,)),
)
