"""The element-wise calls of the Reg API, and their types.

The types differ from those of the tensor calls of the same names: Reg::Adds takes uint16, for
example, and Reg::Muls does not take bfloat16. Rsqrt, Subs and Divs have no Reg form.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import replace

import numpy as np

from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.vector.instruction import (
    ONLY_3510,
    Instruction,
    LaneContext,
    Overlap,
    Trait,
)
from ascend_opcheck.device.vector.instructions import INSTRUCTIONS
from ascend_opcheck.device.vector.instructions.arithmetic import absolute, subtract
from ascend_opcheck.device.vector.instructions.bitwise import move
from ascend_opcheck.device.vector.instructions.float32 import to_float32
from ascend_opcheck.device.vector.support import Row, row
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, INTEGERS, Bits
from ascend_opcheck.numerics.modes import CmpMode, RoundMode

_WIDER_INTEGERS = "i16 u16 i32 u32 i64 u64"
_INTEGERS = f"i8 u8 {_WIDER_INTEGERS}"
_NUMBERS = f"f16 bf16 f32 {_INTEGERS}"
_TRUNCATE_MODES = (
    RoundMode.NONE,
    RoundMode.RINT,
    RoundMode.FLOOR,
    RoundMode.CEIL,
    RoundMode.ROUND,
    RoundMode.TRUNC,
)


def _like(like: str, shape: str, types: Row, name: str | None = None) -> Instruction:
    """The lane arithmetic of a tensor call, with the Reg API's own types and one shape."""
    return replace(
        INSTRUCTIONS[like],
        name=f"Reg::{name or like}",
        support={Arch.V3510: types},
        sources={shape: ONLY_3510},
        overlap=Overlap.ANY,
    )


def _own(name: str, shape: str, types: Row, compute: Callable[..., Bits]) -> Instruction:
    """A call that has no tensor form."""
    return Instruction(
        f"Reg::{name}",
        compute,
        {Arch.V3510: types},
        {shape: ONLY_3510},
        saturates=(HALF, *INTEGERS),
    )


def _negate(context: LaneContext, a: Bits) -> Bits:
    if context.dtype.is_float:
        return a ^ context.dtype.sign_bit
    return subtract(context, np.zeros_like(a), a)


def _absolute_difference(context: LaneContext, a: Bits, b: Bits) -> Bits:
    return absolute(context, subtract(context, a, b))


def _exp_of_difference(context: LaneContext, a: Bits, b: Bits) -> Bits:
    """Halves are widened before they are subtracted."""
    in_float = replace(context, dtype=FLOAT)
    wide_a, wide_b = (to_float32(each, context.dtype).view(FLOAT.storage) for each in (a, b))
    return INSTRUCTIONS["Exp"].compute(in_float, subtract(in_float, wide_a, wide_b))


_FLOATS = row("f16 f32")
_MULTIPLIED = row(f"f16 bf16 f32 {_WIDER_INTEGERS}")
_LOGICAL = row(f"{_INTEGERS} bool")
_ANY = row(f"{_NUMBERS} bool")

_KEEPING_THE_TYPE = (
    *(_like(name, "TT", row(_NUMBERS)) for name in ("Add", "Sub", "Max", "Min")),
    *(_like(name, "TS", row(_NUMBERS)) for name in ("Adds", "Maxs", "Mins")),
    _like("Mul", "TT", _MULTIPLIED),
    _like("Muls", "TS", row(f"f16 f32 {_WIDER_INTEGERS}")),
    _like("Div", "TT", row(f"f16 f32 {_WIDER_INTEGERS}")),
    _like("Abs", "T", row("f16 f32 i8 i16 i32 i64")),
    _own("Neg", "T", row("f16 f32 i8 i16 i32 i64"), _negate),
    _own("AbsSub", "TT", row("f16 f32 i64"), _absolute_difference),
    _like("Relu", "T", row("f16 f32 i32 i64")),
    _like("LeakyRelu", "TS", _FLOATS),
    _like("LeakyRelu", "TT", _FLOATS, "Prelu"),
    *(_like(name, "T", _FLOATS) for name in ("Sqrt", "Exp", "Ln")),
    _like("Ln", "T", _FLOATS, "Log"),
    _like("Axpy", "TS", row("f16 f32 i64 u64")),
    _like("MulAddDst", "TT", _MULTIPLIED),
    _like("FusedMulAdd", "TT", row("f16 bf16 f32"), "MulDstAdd"),
    *(_like(name, "TT", _LOGICAL) for name in ("And", "Or", "Xor")),
    _like("Not", "T", row(f"f16 f32 {_INTEGERS}")),
    # The amounts are a register of signed integers; with a final s, they are one int16 scalar.
    _like("ShiftLeft", "TT", row(_INTEGERS)),
    _like("ShiftRight", "TT", row(_INTEGERS)),
    _like("ShiftLeft", "TS", row(_INTEGERS), "ShiftLefts"),
    _like("ShiftRight", "TS", row(_INTEGERS), "ShiftRights"),
    _like("Duplicate", "S", _ANY),
    replace(_own("Move", "T", _ANY, move), traits=Trait.MOVES_BITS | Trait.BIT_BY_BIT),
    _like("Truncate", "T", row("f16 bf16 f32", modes=_TRUNCATE_MODES)),
)
REGISTER_INSTRUCTIONS = {each.name.removeprefix("Reg::"): each for each in _KEEPING_THE_TYPE}
"""Those that give a register of their sources' type, under a mask."""

SELECT = _like("Where", "TT", _ANY, "Select")
COMPARE = _like("Compare", "TT", row(_NUMBERS, "u8", CmpMode))
COMPARES = _like("Compares", "TS", row(_NUMBERS, "u8", CmpMode))
ARANGE = _like("Adds", "TS", row("f16 f32 i8 i16 i32 i64"), "Arange")
EXP_SUB = _own("ExpSub", "TT", row("f16 f32", "f32"), _exp_of_difference)

# The calls that take MaskMergeMode::MERGING. With any other, it does not compile.
MERGING_CALLS = frozenset({"Add", "Max", "Min", "Duplicate", "Move"})
