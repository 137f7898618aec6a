"""And, Or, Not, the shifts and Duplicate."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.instruction import (
    EVERYWHERE,
    ONLY_3510,
    Instruction,
    LaneContext,
    Trait,
)
from ascend_opcheck.device.vector.instructions.type_lists import (
    BYTES,
    FLOATS,
    INTS,
    OLDER_ARCHS,
    TENSOR_AND_SCALAR,
    TWO_TENSORS,
    WIDE,
)
from ascend_opcheck.device.vector.support import on, row
from ascend_opcheck.numerics.dtypes import Bits, DType


def check_shift(arch: Arch, dtype: DType, amounts: Bits) -> None:
    """Amounts run from 0 to the width; only arch 3510 defines larger ones."""
    largest = int(amounts.max())
    if largest > (dtype.highest if arch is Arch.V3510 else dtype.bits):
        amount = largest - (1 << dtype.bits) if largest > dtype.highest else largest
        raise DeviceError(
            Rule.UNSUPPORTED_MODE, f"a shift of {dtype} by {amount}", f"shift by 0 to {dtype.bits}"
        )


def shift_left(context: LaneContext, a: Bits, amount: Bits) -> Bits:
    dtype = context.dtype
    check_shift(context.arch, dtype, amount)
    shifted: Bits = (a << np.minimum(amount, dtype.bits - 1)) * (amount < dtype.bits)
    if dtype.kind == "signed":
        sign_change = ((shifted ^ a) & dtype.sign_bit) * (amount <= dtype.bits)
        if sign_change.any() and context.assume.rely_on("shift_left_sign") == "keep":
            shifted ^= sign_change
    return shifted


def shift_right(context: LaneContext, a: Bits, amount: Bits) -> Bits:
    dtype = context.dtype
    check_shift(context.arch, dtype, amount)
    fill = ((a >= dtype.sign_bit) & (dtype.kind == "signed")) * dtype.storage.type(dtype.all_ones)

    def shift_by(places: Bits) -> Bits:
        moved: Bits = ((a ^ fill) >> np.minimum(places, dtype.bits - 1)) * (places < dtype.bits)
        moved ^= fill
        return moved

    if not context.round_shift:
        return shift_by(amount)
    rounded: Bits = shift_by(amount) + (shift_by(np.maximum(amount, 1) - 1) & 1) * (amount != 0)
    return rounded


def move(context: LaneContext, a: Bits) -> Bits:
    return a


_ALL_INTEGERS = f"{INTS} {BYTES} {WIDE}"
_NEWEST = {Arch.V3510: row(_ALL_INTEGERS)}
_LOGIC = _NEWEST | on(row("i16 u16"), *OLDER_ARCHS)
_NOT = _LOGIC | {Arch.V3510: row(f"{_ALL_INTEGERS} {FLOATS}")}
_SHIFT = _NEWEST | on(row(INTS), Arch.V2201, Arch.V3002)
_SHIFT_SOURCES = {"TS": EVERYWHERE, "TT": ONLY_3510}
_DUPLICATE = (
    {Arch.V3510: row(f"f16 bf16 f32 {_ALL_INTEGERS} bool*")}
    | on(row(f"f16 bf16 f32 {INTS}"), Arch.V2201, Arch.V3002)
    | on(row(f"{FLOATS} {INTS}"), Arch.V2002, Arch.V1001)
)

INSTRUCTIONS = (
    Instruction("And", lambda _, a, b: a & b, _LOGIC, TWO_TENSORS),
    Instruction("Or", lambda _, a, b: a | b, _LOGIC, TWO_TENSORS),
    Instruction("Ands", lambda _, a, b: a & b, _NEWEST, TENSOR_AND_SCALAR, Trait.FIRST_N_MASK_FLAG),
    Instruction("Ors", lambda _, a, b: a | b, _NEWEST, TENSOR_AND_SCALAR, Trait.FIRST_N_MASK_FLAG),
    Instruction("Not", lambda _, a: ~a, _NOT, traits=Trait.MOVES_BITS),
    Instruction("ShiftLeft", shift_left, _SHIFT, _SHIFT_SOURCES, Trait.FIRST_N_MASK_FLAG),
    Instruction("ShiftRight", shift_right, _SHIFT, _SHIFT_SOURCES, Trait.FIRST_N_MASK_FLAG),
    Instruction("Duplicate", move, _DUPLICATE, {"S": EVERYWHERE}, Trait.MOVES_BITS),
)
