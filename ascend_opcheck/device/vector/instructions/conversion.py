"""Cast, and rounding to integral values: Truncate, Floor, Ceil, Round, Rint and Trunc."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Trait
from ascend_opcheck.device.vector.instructions.type_lists import FLOATS
from ascend_opcheck.device.vector.softfloat import (
    float_to_integer,
    integer_to_float,
    join_integer,
    narrow,
    round_to_integral,
    split_integer,
    widen,
    wrap,
)
from ascend_opcheck.device.vector.support import Row, on, row
from ascend_opcheck.numerics.dtypes import BFLOAT16, HALF, INT32, INTEGERS, Bits
from ascend_opcheck.numerics.modes import RoundMode


def truncate(context: LaneContext, a: Bits) -> Bits:
    dtype = context.dtype
    result = round_to_integral(a, dtype, context.round_mode)
    negative_zero = result == dtype.sign_bit
    if negative_zero.any() and context.assume.rely_on("rounded_zero") == "positive":
        result[negative_zero] = 0
    return result


def _rounding(name: str, mode: RoundMode, *archs: Arch) -> Instruction:
    def compute(context: LaneContext, a: Bits) -> Bits:
        result = truncate(replace(context, mode=mode), a)
        if context.assume.is_open("large_rounding"):
            values = widen(result, context.dtype)
            large = ~(np.abs(values) <= INT32.highest)
            if large.any() and context.assume.rely_on("large_rounding") == "int32":
                limited = float_to_integer(values[large], INT32, mode, clamp=True)
                result[large] = narrow(limited.view(np.int32).astype(np.float64), context.dtype)[0]
        return result

    return Instruction(
        name,
        compute,
        on(row(FLOATS), Arch.V3510, *archs),
        traits=Trait.HIGH_LEVEL | Trait.FIRST_N_ONLY | Trait.TAKES_SCRATCH,
        saturates=(HALF,),
        saturation_assumption="truncate_saturation",
    )


def cast(context: LaneContext, a: Bits) -> Bits:
    source, result, mode = context.dtype, context.result, context.round_mode
    if not source.is_float:
        if result.is_float:
            return integer_to_float(a, source, result, mode)
        return (wrap if context.wrap_casts else join_integer)(*split_integer(a, source), result)
    if source is result:
        return truncate(context, a)
    if (source, result) == (HALF, BFLOAT16) and context.assume.rely_on(
        "half_to_bfloat16"
    ) == "integral":
        a = round_to_integral(a, source, mode)
    if not result.is_float:
        return float_to_integer(widen(a, source), result, mode, clamp=not context.wrap_casts)
    bits, overflowed = narrow(widen(a, source), result, mode)
    if context.saturate:
        return bits  # Either answer to `cast_overflow` ends as the largest finite value.
    held_finite = overflowed & ((bits & result.magnitude_mask) == result.max_finite)
    if held_finite.any() and context.assume.rely_on("cast_overflow") == "infinity":
        bits += held_finite
    return bits


_NONE = (RoundMode.NONE,)
_FOUR = (RoundMode.FLOOR, RoundMode.CEIL, RoundMode.ROUND, RoundMode.TRUNC)
_FIVE = (RoundMode.RINT, *_FOUR)

_CAST_1001: Row = (
    row("f32", "f16", (*_NONE, RoundMode.ODD))
    | row("f32 f16", "i32", _FIVE)
    | row("f16", "i8 u8", _NONE + _FOUR)
    | row("i32 f16", "f32", _NONE)
    | row("i8 u8", "f16", _NONE)
)
_CAST_2002: Row = (
    _CAST_1001
    | row("f16", "i16", [RoundMode.RINT])
    | row("i16", "f16", _NONE)
    | row("i32", "i16", _NONE)
)
_CAST_2201: Row = (
    _CAST_2002
    | row("f32", "f16", (*_NONE, *_FIVE, RoundMode.ODD))
    | row("f32", "bf16 i16 i64 f32", _FIVE)
    | row("bf16", "i32", _FIVE)
    | row("i64", "f32", _FIVE)
    | row("f16", "i16", _FIVE)
    | row("f16", "i8 u8", _NONE + _FIVE)
    | row("i16", "f16", _NONE + _FIVE)
    | row("i32", "f32", _NONE + _FIVE)
    | row("bf16 i16", "f32", _NONE)
    | row("i32", "i64", _NONE)
    | row("i64", "i32", _NONE)
)
_CAST_3510: Row = (
    _CAST_2201
    | row("f16", "bf16", _FIVE)
    | row("bf16", "f16", _FIVE)
    | row("i8", "i16 i32", _NONE)
    | row("u8", "u16 u32", _NONE)
    | row("i16", "u8 i32 u32", _NONE)
    | row("u16", "u8 u32", _NONE)
    | row("i32", "u8 u16", _NONE)
    | row("u32", "u8 i16 u16", _NONE)
)
_CAST = {
    Arch.V3510: _CAST_3510,
    Arch.V2201: _CAST_2201,
    Arch.V3002: _CAST_2201,
    Arch.V2002: _CAST_2002,
    Arch.V1001: _CAST_1001,
}

_TRUNCATE = Instruction(
    "Truncate",
    truncate,
    {Arch.V3510: row("f16 bf16 f32", modes=_FIVE)},
    traits=Trait.FIRST_N_ONLY,
    saturates=(HALF, BFLOAT16),
    saturation_assumption="truncate_saturation",
)
REGISTER_TRUNCATE = replace(
    _TRUNCATE, name="Reg::Truncate", support={Arch.V3510: row("f16 bf16 f32", modes=_NONE + _FIVE)}
)
INSTRUCTIONS = (
    Instruction(
        "Cast", cast, _CAST, traits=Trait.ALWAYS_CLAMPS, saturates=(HALF, BFLOAT16, *INTEGERS)
    ),
    _TRUNCATE,
    _rounding("Floor", RoundMode.FLOOR, Arch.V2201, Arch.V3002, Arch.V2002),
    _rounding("Ceil", RoundMode.CEIL, Arch.V2201, Arch.V2002),
    # Round sends ties to even, unlike CAST_ROUND.
    _rounding("Round", RoundMode.RINT, Arch.V2201, Arch.V2002),
    _rounding("Rint", RoundMode.RINT),
    _rounding("Trunc", RoundMode.TRUNC, Arch.V2201, Arch.V2002),
)
