"""And, Or, Xor, Not, the shifts and Duplicate."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.instruction import (
    EVERYWHERE,
    ONLY_3510,
    Instruction,
    LaneContext,
    Overlap,
    Trait,
)
from ascend_opcheck.device.vector.instructions.type_lists import (
    BYTES,
    FLOATS,
    INTS,
    MIDDLE_ARCHS,
    OLDER_ARCHS,
    TENSOR_AND_SCALAR,
    TWO_TENSORS,
    WIDE,
)
from ascend_opcheck.device.vector.support import on, row
from ascend_opcheck.numerics.dtypes import INT32, UINT32, Bits, DType


def check_shift(arch: Arch, dtype: DType, amounts: Bits) -> None:
    """Amounts run from 0 to the width; only arch 3510 defines larger ones."""
    largest = int(amounts.max())
    limit = dtype.highest if arch is Arch.V3510 else dtype.bits
    if largest <= limit:
        return
    if largest > dtype.highest:
        largest -= 1 << dtype.bits  # The pattern is that of a negative amount.
    raise DeviceError(
        Rule.UNSUPPORTED_MODE, f"a shift of {dtype} by {largest}", f"shift by 0 to {dtype.bits}"
    )


def shift_left(context: LaneContext, a: Bits, amount: Bits) -> Bits:
    dtype = context.dtype
    check_shift(context.arch, dtype, amount)
    shifted: Bits = a << np.minimum(amount, dtype.bits - 1)
    shifted[amount >= dtype.bits] = 0
    if dtype.kind == "signed":
        # A shift by more than the width clears the sign bit too.
        sign_changed = ((shifted ^ a) >= dtype.sign_bit) & (amount <= dtype.bits)
        if sign_changed.any() and context.assume.rely_on("shift_left_sign") == "keep":
            shifted[sign_changed] ^= dtype.storage.type(dtype.sign_bit)
    return shifted


def shift_right(context: LaneContext, a: Bits, amount: Bits) -> Bits:
    dtype = context.dtype
    check_shift(context.arch, dtype, amount)
    shifted = _shifted_right(a, amount, dtype)
    if context.round_shift:
        last_bit_out = _shifted_right(a, np.maximum(amount, 1) - 1, dtype) & 1
        last_bit_out[amount == 0] = 0
        shifted += last_bit_out
    return shifted


def _shifted_right(a: Bits, amount: Bits, dtype: DType) -> Bits:
    """A negative value is inverted before and after, so that ones come in from the left."""
    fill = np.zeros_like(a)
    if dtype.kind == "signed":
        fill[a >= dtype.sign_bit] = dtype.all_ones
    shifted: Bits = (a ^ fill) >> np.minimum(amount, dtype.bits - 1)
    shifted[amount >= dtype.bits] = 0
    shifted ^= fill
    return shifted


def runs_as_int16(api: str, arch: Arch, dtype: DType) -> bool:
    """Whether a first-n call takes this type only by reading its operands as int16.

    The count is then one of 16-bit lanes, so the caller must double it. The vendor advises against
    this form, and it is in no support table, so that `all` leaves it out.
    """
    return api in ("And", "Or") and arch is Arch.V2201 and dtype in (INT32, UINT32)


def move(context: LaneContext, a: Bits) -> Bits:
    return a


_ALL_INTEGERS = f"{INTS} {BYTES} {WIDE}"
_INTEGERS_ON_3510 = {Arch.V3510: row(_ALL_INTEGERS)}
_LOGIC = _INTEGERS_ON_3510 | on(row("i16 u16"), *OLDER_ARCHS)
_SCALAR_LOGIC = {Arch.V3510: row(f"i16 u16 {WIDE}")}
_NOT = _LOGIC | {Arch.V3510: row(f"{_ALL_INTEGERS} {FLOATS}")}
_SHIFT = _INTEGERS_ON_3510 | on(row(INTS), Arch.V2201, Arch.V3002)
_SHIFT_SOURCES = {"TS": EVERYWHERE, "TT": ONLY_3510}
_DUPLICATE = (
    {Arch.V3510: row(f"f16 bf16 f32 {_ALL_INTEGERS} bool*")}
    | on(row(f"f16 bf16 f32 {INTS}"), Arch.V2201, Arch.V3002)
    | on(row(f"{FLOATS} {INTS}"), Arch.V2002, Arch.V1001)
)

_XOR = on(row("i16 u16"), Arch.V3510, *MIDDLE_ARCHS)
_XOR_TRAITS = (
    Trait.FIRST_N_ONLY
    | Trait.TAKES_SCRATCH
    | Trait.SPOILS_SCRATCH
    | Trait.BIT_BY_BIT
    | Trait.CANCELS
)
_WITH_SCALAR = Trait.FIRST_N_MASK_FLAG | Trait.BIT_BY_BIT

INSTRUCTIONS = (
    Instruction("And", lambda _, a, b: a & b, _LOGIC, TWO_TENSORS, Trait.BIT_BY_BIT),
    Instruction("Or", lambda _, a, b: a | b, _LOGIC, TWO_TENSORS, Trait.BIT_BY_BIT),
    Instruction("Ands", lambda _, a, b: a & b, _SCALAR_LOGIC, TENSOR_AND_SCALAR, _WITH_SCALAR),
    Instruction("Ors", lambda _, a, b: a | b, _SCALAR_LOGIC, TENSOR_AND_SCALAR, _WITH_SCALAR),
    Instruction(
        "Xor", lambda _, a, b: a ^ b, _XOR, TWO_TENSORS, _XOR_TRAITS, overlap=Overlap.NEVER
    ),
    Instruction("Not", lambda _, a: ~a, _NOT, traits=Trait.MOVES_BITS | Trait.BIT_BY_BIT),
    Instruction("ShiftLeft", shift_left, _SHIFT, _SHIFT_SOURCES, Trait.FIRST_N_MASK_FLAG),
    Instruction("ShiftRight", shift_right, _SHIFT, _SHIFT_SOURCES, Trait.FIRST_N_MASK_FLAG),
    Instruction("Duplicate", move, _DUPLICATE, {"S": EVERYWHERE}, Trait.MOVES_BITS),
)
