"""Classifying, comparing and selecting: IsInf and its kind, Compare, Select and Where."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.vector.instruction import (
    EVERYWHERE,
    Instruction,
    LaneContext,
    Overlap,
    Trait,
)
from ascend_opcheck.device.vector.instructions.arithmetic import ordering_key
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
from ascend_opcheck.device.vector.support import Row, on, row
from ascend_opcheck.numerics.dtypes import Array, Bits, DType
from ascend_opcheck.numerics.modes import CmpMode, SelMode

# Whether each mode holds for a first operand that is less, equal or greater.
_OUTCOMES = {
    CmpMode.LT: (1, 0, 0),
    CmpMode.GT: (0, 0, 1),
    CmpMode.EQ: (0, 1, 0),
    CmpMode.LE: (1, 1, 0),
    CmpMode.GE: (0, 1, 1),
    CmpMode.NE: (1, 0, 1),
}


def _truth(context: LaneContext, flags: Array) -> Bits:
    """1 or 0 in the result's type."""
    bits: Bits = flags * context.result.storage.type(context.result.one)
    return bits


def is_inf(context: LaneContext, a: Bits) -> Bits:
    return _truth(context, (a & context.dtype.magnitude_mask) == context.dtype.infinity)


def is_nan(context: LaneContext, a: Bits) -> Bits:
    return _truth(context, (a & context.dtype.magnitude_mask) > context.dtype.infinity)


def is_finite(context: LaneContext, a: Bits) -> Bits:
    return _truth(context, (a & context.dtype.magnitude_mask) < context.dtype.infinity)


def _without_negative_zeros(bits: Bits, dtype: DType) -> Bits:
    """The two zeros compare equal, though their ordering keys differ."""
    return np.where(bits == dtype.sign_bit, dtype.storage.type(0), bits)


def compare(context: LaneContext, a: Bits, b: Bits) -> Bits:
    dtype, mode = context.dtype, context.mode
    assert isinstance(mode, CmpMode)
    if dtype.is_float:
        a, b = _without_negative_zeros(a, dtype), _without_negative_zeros(b, dtype)
    first, second = ordering_key(a, dtype), ordering_key(b, dtype)
    # 0 for less, 1 for equal and 2 for greater.
    order = (first >= second).astype(np.uint8) + (first > second)
    result: Bits = np.array(_OUTCOMES[mode], np.uint8).take(order)
    if dtype.is_float:
        unordered = dtype.is_nan(a) | dtype.is_nan(b)
        if unordered.any():
            result[unordered] = (
                mode is CmpMode.NE and context.assume.rely_on("ne_with_nan") == "true"
            )
    return result


def choose(context: LaneContext, a: Bits, b: Bits, condition: Bits) -> Bits:
    take_first = (condition != 0) * context.dtype.storage.type(context.dtype.all_ones)
    chosen: Bits = (a & take_first) | (b & ~take_first)
    return chosen


def _comparing(types: str, *modes: CmpMode) -> Row:
    """These types with these modes, or with every mode if none is named."""
    return row(types, "u8", modes or CmpMode)


_NUMBERS = f"f16 bf16 f32 {INTS} {BYTES} {WIDE}"
_COMPARE = on(_comparing(FLOATS), *OLDER_ARCHS) | {
    Arch.V3510: _comparing(f"{_NUMBERS} f64*"),
    Arch.V2201: _comparing(FLOATS) | _comparing("i32", CmpMode.EQ),
}
_COMPARES = {
    Arch.V3510: _comparing(_NUMBERS) | _comparing("f64*", CmpMode.EQ),
    Arch.V2201: _COMPARE[Arch.V2201],
    Arch.V3002: _comparing(f"{FLOATS} {INTS}"),
    Arch.V2002: _comparing(FLOATS),
}
_SELECT = on(row(FLOATS, modes=SelMode), *MIDDLE_ARCHS) | {
    Arch.V3510: row(_NUMBERS, modes=SelMode),
    Arch.V1001: row(FLOATS, modes=[SelMode.VSEL_CMPMASK_SPR]),
}
_HIGH_LEVEL = Trait.FIRST_N_ONLY | Trait.MOVES_BITS
_CLASSIFY = {Arch.V3510: row(FLOATS, "same bool")}
_TO_TENSOR = Trait.PACKED_RESULT | Trait.IGNORES_MASK_FLAG

COMPARE_TO_REGISTER = Instruction(
    "Compare to CmpMask",
    compare,
    on(_comparing(FLOATS), Arch.V3510, Arch.V2201, Arch.V2002),
    TWO_TENSORS,
    Trait.PACKED_RESULT,
)
INSTRUCTIONS = (
    Instruction(
        "IsInf", is_inf, _CLASSIFY, traits=_HIGH_LEVEL | Trait.TAKES_SCRATCH, overlap=Overlap.NEVER
    ),
    Instruction(
        "IsNan", is_nan, _CLASSIFY, traits=_HIGH_LEVEL | Trait.TAKES_SCRATCH, overlap=Overlap.NEVER
    ),
    Instruction(
        "IsFinite",
        is_finite,
        {Arch.V3510: row("f16 bf16 f32", "same bool")},
        traits=_HIGH_LEVEL,
        overlap=Overlap.NEVER,
    ),
    Instruction(
        "Where",
        choose,
        {Arch.V3510: row(f"{_NUMBERS} bool")},
        dict.fromkeys(("TT", "TS", "ST", "SS"), EVERYWHERE),
        _HIGH_LEVEL | Trait.SELECTS,
        overlap=Overlap.NEVER,
    ),
    Instruction("Compare", compare, _COMPARE, TWO_TENSORS, _TO_TENSOR | Trait.SIGNED_BYTES_TOO),
    Instruction("Compares", compare, _COMPARES, TENSOR_AND_SCALAR, _TO_TENSOR),
    Instruction(
        "Select",
        choose,
        _SELECT,
        TWO_TENSORS | TENSOR_AND_SCALAR,
        Trait.MOVES_BITS | Trait.SELECTS | Trait.PACKED_SELECTION | Trait.IGNORES_MASK_FLAG,
    ),
)
