"""Instructions that do two or three steps in one: the multiply-adds, and the forms of Relu."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.vector.instruction import (
    EVERYWHERE,
    Instruction,
    LaneContext,
    Overlap,
    Trait,
)
from ascend_opcheck.device.vector.instructions.arithmetic import add, multiply, relu, subtract
from ascend_opcheck.device.vector.instructions.float32 import from_float32, to_float32
from ascend_opcheck.device.vector.instructions.type_lists import (
    FLOATS,
    INTS,
    MIDDLE_ARCHS,
    OLDER_ARCHS,
    TWO_TENSORS,
    WIDE,
)
from ascend_opcheck.device.vector.non_finite import settle_non_finite
from ascend_opcheck.device.vector.softfloat import narrow
from ascend_opcheck.device.vector.support import on, row
from ascend_opcheck.numerics.dtypes import HALF, Array, Bits, DType


def multiply_add(context: LaneContext, a: Bits, b: Bits, addend: Bits) -> Bits:
    dtype, result = context.dtype, context.result
    if result is not dtype:
        # The product of two halves is exact in float, so there is only one rounding either way.
        product = from_float32(to_float32(a, dtype) * to_float32(b, dtype), result)
        return add(replace(context, dtype=result), product, addend)
    if dtype.is_float and context.assume.rely_on("multiply_add") == "fused":
        return _fused(dtype, a, b, addend)
    product = multiply(context, a, b)
    return add(
        context, settle_non_finite(context, product) if context.saturate else product, addend
    )


def _fused(dtype: DType, a: Bits, b: Bits, addend: Bits) -> Bits:
    """The product is exact in float64, but the sum is not, and two roundings could differ from one.

    So the sum's error is recovered exactly (Knuth's two-sum), and an inexact sum is moved to the
    neighbour whose last bit is odd. That is never a tie of the narrower type.
    """
    x, y, z = (to_float32(each, dtype).astype(np.float64) for each in (a, b, addend))
    product = x * y
    total: Array = product + z
    z_part = total - product
    error = (product - (total - z_part)) + (z - z_part)
    is_even = total.view(np.uint64) % 2 == 0
    moves = np.isfinite(total) & (error != 0) & is_even
    total[moves] = np.nextafter(total[moves], np.copysign(np.inf, error[moves]))
    return narrow(total, dtype)[0]


def _scale_destination(context: LaneContext, src0: Bits, src1: Bits, dst: Bits) -> Bits:
    return multiply_add(context, src0, dst, src1)


def _relu(context: LaneContext, a: Bits) -> Bits:
    return a if context.dtype.kind == "unsigned" else relu(context, a)


def _leaky_relu(context: LaneContext, a: Bits, slope: Bits) -> Bits:
    """The sign bit decides, so -0 is multiplied too."""
    return np.where(a >= context.dtype.sign_bit, multiply(context, a, slope), a)


_TENSOR_THEN_SCALAR = {"TS": EVERYWHERE}
_WIDENING = row(FLOATS) | row("f16", "f32")
_AXPY = on(_WIDENING, *OLDER_ARCHS) | {Arch.V3510: _WIDENING | row(f"bf16 {WIDE}")}
_MUL_ADD_DST = on(_WIDENING, Arch.V2201, Arch.V2002) | {
    Arch.V3510: _WIDENING | row(WIDE),
    Arch.V3002: row(f"{FLOATS} {INTS}"),
}
_FLOATS = on(row(FLOATS), Arch.V3510, *MIDDLE_ARCHS)
_FUSED_MUL_ADD = _FLOATS | {Arch.V3510: row(f"{FLOATS} bf16 {WIDE}")}
_MUL_ADD_RELU = _FLOATS | {Arch.V3510: row(f"{FLOATS} {WIDE}")}
_ADD_RELU = on(row(f"{FLOATS} i16"), Arch.V2201, Arch.V2002) | {
    Arch.V3510: row(f"{FLOATS} i16 {WIDE}"),
    Arch.V3002: row(FLOATS),
}
_READS_DST = Trait.READS_DESTINATION

INSTRUCTIONS = (
    Instruction("Axpy", multiply_add, _AXPY, _TENSOR_THEN_SCALAR, _READS_DST, (HALF,)),
    Instruction("MulAddDst", multiply_add, _MUL_ADD_DST, TWO_TENSORS, _READS_DST, (HALF,)),
    Instruction(
        "FusedMulAdd", _scale_destination, _FUSED_MUL_ADD, TWO_TENSORS, _READS_DST, (HALF,)
    ),
    *(
        Instruction(
            name,
            lambda context, *operands: _relu(context, _scale_destination(context, *operands)),
            _MUL_ADD_RELU,
            TWO_TENSORS,
            _READS_DST,
            (HALF,),
        )
        for name in ("MulAddRelu", "FusedMulAddRelu")
    ),
    Instruction(
        "AddRelu",
        lambda context, a, b: _relu(context, add(context, a, b)),
        _ADD_RELU,
        TWO_TENSORS,
        saturates=(HALF,),
        overlap=Overlap.ACCUMULATES,
    ),
    Instruction(
        "SubRelu",
        lambda context, a, b: _relu(context, subtract(context, a, b)),
        _ADD_RELU,
        TWO_TENSORS,
        saturates=(HALF,),
        overlap=Overlap.ACCUMULATES,
    ),
    Instruction(
        "LeakyRelu", _leaky_relu, _FLOATS, _TENSOR_THEN_SCALAR, Trait.FIRST_N_MASK_FLAG, (HALF,)
    ),
)
