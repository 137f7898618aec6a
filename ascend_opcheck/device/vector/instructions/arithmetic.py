"""Correctly rounded arithmetic: Add, Sub, Mul, Max, Min, their scalar forms, Abs and Relu."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Overlap, Trait
from ascend_opcheck.device.vector.instructions.float32 import in_float32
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
from ascend_opcheck.device.vector.softfloat import join_integer, split_integer, wrap
from ascend_opcheck.device.vector.support import on, row
from ascend_opcheck.numerics.dtypes import HALF, INTEGERS, UINT64, Array, Bits, DType


def ordering_key(bits: Bits, dtype: DType) -> Bits:
    """Unsigned keys in the order of the values, with -0 just below +0."""
    if dtype.is_float:
        key: Bits = np.where(bits >= dtype.sign_bit, ~bits, bits | dtype.sign_bit)
        return key
    return bits ^ dtype.sign_bit if dtype.kind == "signed" else bits


def _wraps_on_host(context: LaneContext) -> bool:
    """Whether the host's wrapping arithmetic on the bit patterns gives an integer result.

    It would for 64-bit types too. But the references have no wider type for those and use it
    themselves, so the model computes them, like clamped results, on signs and magnitudes.
    """
    return not context.saturate and context.dtype.bits < 64


def add(context: LaneContext, a: Bits, b: Bits) -> Bits:
    if context.dtype.is_float:
        return in_float32(np.add, context.dtype, a, b)
    if _wraps_on_host(context):
        total: Bits = a + b
        return total
    return _signed_sum(context, a, b, subtract=False)


def subtract(context: LaneContext, a: Bits, b: Bits) -> Bits:
    if context.dtype.is_float:
        return in_float32(np.subtract, context.dtype, a, b)
    if _wraps_on_host(context):
        difference: Bits = a - b
        return difference
    return _signed_sum(context, a, b, subtract=True)


def _signed_sum(context: LaneContext, a: Bits, b: Bits, *, subtract: bool) -> Bits:
    a_negative, a_size = split_integer(a, context.dtype)
    b_negative, b_size = split_integer(b, context.dtype)
    if subtract:
        b_negative = ~b_negative
    same_sign = a_negative == b_negative
    larger, smaller = np.maximum(a_size, b_size), np.minimum(a_size, b_size)
    magnitude = np.where(same_sign, larger + smaller, larger - smaller)
    negative = np.where(a_size >= b_size, a_negative, b_negative)
    if not context.saturate:
        return wrap(negative, magnitude, context.dtype)
    beyond_64_bits = same_sign & (magnitude < larger)
    return join_integer(negative, magnitude, context.dtype, too_large=beyond_64_bits)


def multiply(context: LaneContext, a: Bits, b: Bits) -> Bits:
    if context.dtype.is_float:
        return in_float32(np.multiply, context.dtype, a, b)
    if _wraps_on_host(context):
        product: Bits = a * b
        return product
    a_negative, a_size = split_integer(a, context.dtype)
    b_negative, b_size = split_integer(b, context.dtype)
    negative, magnitude = a_negative != b_negative, a_size * b_size
    if not context.saturate:
        return wrap(negative, magnitude, context.dtype)
    beyond_64_bits = b_size > np.uint64(UINT64.highest) // np.maximum(a_size, 1)
    return join_integer(negative, magnitude, context.dtype, too_large=beyond_64_bits)


def maximum(context: LaneContext, a: Bits, b: Bits) -> Bits:
    return _with_special_values(context, a, b, _larger(a, b, context.dtype))


def minimum(context: LaneContext, a: Bits, b: Bits) -> Bits:
    # Of a and b, XOR cancels the larger and leaves the smaller.
    return _with_special_values(context, a, b, a ^ b ^ _larger(a, b, context.dtype))


def _larger(a: Bits, b: Bits, dtype: DType) -> Bits:
    """The larger of each pair, with -0 below +0. A NaN counts as a number beyond infinity."""
    if not dtype.is_float:
        return np.where(ordering_key(a, dtype) >= ordering_key(b, dtype), a, b)
    # Read as signed integers, floats keep their order unless both are negative. Just then the
    # integers' maximum is negative, and XOR with a ^ b turns it into the other operand.
    signed_a, signed_b = a.view(dtype.signed_storage), b.view(dtype.signed_storage)
    larger: Array = np.maximum(signed_a, signed_b)
    ones_if_negative = larger >> (dtype.bits - 1)
    larger ^= (signed_a ^ signed_b) & ones_if_negative
    return larger.view(dtype.storage)


def _with_special_values(context: LaneContext, a: Bits, b: Bits, picked: Bits) -> Bits:
    """Correct the pick of Max or Min where an operand is NaN, or the two are opposite zeros."""
    dtype = context.dtype
    if not dtype.is_float:
        return picked
    magnitude = np.maximum(a & dtype.magnitude_mask, b & dtype.magnitude_mask)
    if magnitude.max() > dtype.infinity:
        picked[magnitude > dtype.infinity] = dtype.quiet_nan
    if magnitude.min() == 0:
        opposite_zeros = (magnitude == 0) & (a != b)
        if opposite_zeros.any() and context.assume.rely_on("zero_order") == "first":
            return np.where(opposite_zeros, a, picked)
    return picked


def absolute(context: LaneContext, a: Bits) -> Bits:
    dtype = context.dtype
    if dtype.is_float:
        return a & dtype.magnitude_mask
    # Of x and -x, the one without a sign bit is the smaller pattern. The most negative value is
    # its own negation, and so the only one that can overflow.
    magnitude: Bits = np.minimum(a, -a)
    if context.saturate:
        magnitude = np.minimum(magnitude, dtype.storage.type(dtype.highest))
    return magnitude


def relu(context: LaneContext, a: Bits) -> Bits:
    dtype = context.dtype
    # Read as signed integers, the floats from -0 to -infinity are the lowest. NaNs lie above them.
    last_cleared = dtype.infinity - dtype.sign_bit if dtype.is_float else 0
    kept: Bits = a * (a.view(dtype.signed_storage) > last_cleared)
    return kept


_HALF_AND_INTEGERS = (HALF, *INTEGERS)

# Each table is named for the first instruction below that uses it.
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
    Instruction(
        "Add", add, _ADD, TWO_TENSORS, saturates=_HALF_AND_INTEGERS, overlap=Overlap.ACCUMULATES
    ),
    Instruction(
        "Sub",
        subtract,
        _ADD,
        TWO_TENSORS,
        Trait.CANCELS,
        saturates=_HALF_AND_INTEGERS,
        overlap=Overlap.ACCUMULATES,
    ),
    Instruction(
        "Mul",
        multiply,
        _MUL,
        TWO_TENSORS,
        saturates=_HALF_AND_INTEGERS,
        overlap=Overlap.ACCUMULATES,
    ),
    Instruction("Max", maximum, _ADD, TWO_TENSORS, saturates=(HALF,), overlap=Overlap.ACCUMULATES),
    Instruction("Min", minimum, _ADD, TWO_TENSORS, saturates=(HALF,), overlap=Overlap.ACCUMULATES),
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
