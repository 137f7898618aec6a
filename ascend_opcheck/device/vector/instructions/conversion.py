"""Cast, and rounding to integral values: Truncate, Floor, Ceil, Round, Rint and Trunc."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Overlap, Trait
from ascend_opcheck.device.vector.instructions.float32 import from_float32, to_float32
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

_NEAREST_EVEN = (RoundMode.NONE, RoundMode.RINT)
# Float64 steps by 1 around this number, so adding it rounds a value to the nearest integer.
_NO_FRACTION_BITS = 1.5 * 2.0**52


def truncate(context: LaneContext, a: Bits) -> Bits:
    dtype = context.dtype
    result = round_to_integral(a, dtype, context.round_mode)
    negative_zero = result == dtype.sign_bit
    if negative_zero.any() and context.assume.rely_on("rounded_zero") == "positive":
        result[negative_zero] = 0
    return result


def _rounding(name: str, mode: RoundMode, *archs: Arch) -> Instruction:
    """A high-level API with one fixed mode, on arch 3510 and `archs`."""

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
        traits=Trait.FIRST_N_ONLY | Trait.TAKES_SCRATCH,
        # Most of their pages forbid it, but the vendor's code for each works in place, and the
        # vendor's own operators rely on that.
        overlap=Overlap.BY_REPEAT,
        saturates=(HALF,),
        saturation_assumption="truncate_saturation",
    )


def cast(context: LaneContext, a: Bits) -> Bits:
    source, result = context.dtype, context.result
    if source.is_float and result.is_float:
        return _float_to_float(context, a)
    if source.is_float:
        return _float_to_integer(context, a)
    if result.is_float:
        return _integer_to_float(context, a)
    negative, magnitude = split_integer(a, source)
    if context.wrap_casts:
        return wrap(negative, magnitude, result)
    return join_integer(negative, magnitude, result)


def _float_to_float(context: LaneContext, a: Bits) -> Bits:
    source, result, mode = context.dtype, context.result, context.round_mode
    if source is result:
        return truncate(context, a)
    is_doubted_pair = source is HALF and result is BFLOAT16
    if is_doubted_pair and context.assume.rely_on("half_to_bfloat16") == "integral":
        a = round_to_integral(a, source, mode)
    if mode in _NEAREST_EVEN:
        return from_float32(to_float32(a, source), result)
    bits, overflowed = narrow(widen(a, source), result, mode)
    if context.saturate:
        return bits  # Either answer to `cast_overflow` ends as the largest finite value.
    held_finite = overflowed & ((bits & result.magnitude_mask) == result.max_finite)
    if held_finite.any() and context.assume.rely_on("cast_overflow") == "infinity":
        bits[held_finite] += 1  # The next pattern is infinity.
    return bits


def _float_to_integer(context: LaneContext, a: Bits) -> Bits:
    source, result, mode = context.dtype, context.result, context.round_mode
    if mode in _NEAREST_EVEN:
        whole = to_float32(a, source).astype(np.float64) + _NO_FRACTION_BITS - _NO_FRACTION_BITS
    else:
        whole = to_float32(round_to_integral(a, source, mode), source)
    # Hosts differ in what they make of NaN, which fails this test, and of values out of range.
    if result.lowest <= float(whole.min()) and float(whole.max()) <= result.highest:
        return whole.astype(result.native).view(result.storage)
    return float_to_integer(widen(a, source), result, mode, clamp=not context.wrap_casts)


def _integer_to_float(context: LaneContext, a: Bits) -> Bits:
    source, result, mode = context.dtype, context.result, context.round_mode
    # Some hosts take a 64-bit integer to float through double, which rounds it twice. The types
    # that go on to half have at most 16 bits, and float holds them exactly.
    if mode in _NEAREST_EVEN and source.bits < 64:
        assert source.native is not None
        return from_float32(a.view(source.native).astype(np.float32), result)
    return integer_to_float(a, source, result, mode)


_NONE = (RoundMode.NONE,)
_ALL_BUT_RINT = (RoundMode.FLOOR, RoundMode.CEIL, RoundMode.ROUND, RoundMode.TRUNC)
_ROUNDING = (RoundMode.RINT, *_ALL_BUT_RINT)

# Each architecture has the conversions of the one before it, and adds types or modes.
_CAST_1001: Row = (
    row("f32", "f16", (*_NONE, RoundMode.ODD))
    | row("f32 f16", "i32", _ROUNDING)
    | row("f16", "i8 u8", _NONE + _ALL_BUT_RINT)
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
    | row("f32", "f16", (*_NONE, *_ROUNDING, RoundMode.ODD))
    | row("f32", "bf16 i16 i64 f32", _ROUNDING)
    | row("bf16", "i32", _ROUNDING)
    | row("i64", "f32", _ROUNDING)
    | row("f16", "i16", _ROUNDING)
    | row("f16", "i8 u8", _NONE + _ROUNDING)
    | row("i16", "f16", _NONE + _ROUNDING)
    | row("i32", "f32", _NONE + _ROUNDING)
    | row("bf16 i16", "f32", _NONE)
    | row("i32", "i64", _NONE)
    | row("i64", "i32", _NONE)
)
_CAST_3510: Row = (
    _CAST_2201
    | row("f16", "bf16", _ROUNDING)
    | row("bf16", "f16", _ROUNDING)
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
    {Arch.V3510: row("f16 bf16 f32", modes=_ROUNDING)},
    traits=Trait.FIRST_N_ONLY,
    saturates=(HALF, BFLOAT16),
    saturation_assumption="truncate_saturation",
)
INSTRUCTIONS = (
    Instruction(
        "Cast",
        cast,
        _CAST,
        traits=Trait.ALWAYS_CLAMPS,
        overlap=Overlap.CAST,
        saturates=(HALF, BFLOAT16, *INTEGERS),
    ),
    _TRUNCATE,
    _rounding("Floor", RoundMode.FLOOR, Arch.V2201, Arch.V3002, Arch.V2002),
    _rounding("Ceil", RoundMode.CEIL, Arch.V2201, Arch.V2002),
    # Round sends ties to even, unlike CAST_ROUND.
    _rounding("Round", RoundMode.RINT, Arch.V2201, Arch.V2002),
    _rounding("Rint", RoundMode.RINT),
    _rounding("Trunc", RoundMode.TRUNC, Arch.V2201, Arch.V2002),
)
