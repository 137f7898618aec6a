"""Calls whose source and result differ in width: Reg::Cast, and Reg::ExpSub of halves.

They compute as many lanes as the wider type has. The narrower elements lie in groups as wide as
one such lane, and the layout says which element of each group is used.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Overlap
from ascend_opcheck.device.vector.instructions import INSTRUCTIONS
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.ports import IndexedPort, Port
from ascend_opcheck.device.vector.registers.contents import in_units, is_pair
from ascend_opcheck.device.vector.registers.instructions import EXP_SUB
from ascend_opcheck.device.vector.registers.masks import MaskRegister, for_pair, spoil_lanes
from ascend_opcheck.device.vector.support import row
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import UINT32
from ascend_opcheck.numerics.modes import RoundMode

LAYOUTS = ("ZERO", "ONE", "TWO", "THREE")

_ROUNDING = tuple(RoundMode[name] for name in ["NONE", "RINT", "FLOOR", "CEIL", "ROUND", "TRUNC"])
# A conversion that is listed without modes is exact, and ignores the trait's.
_WITH_SAT_MODE = (
    row("f32", "f16", (*_ROUNDING, RoundMode.ODD))
    | row("f32", "bf16 i16 i32 i64", _ROUNDING)
    | row("f16", "i8 u8 i16", _ROUNDING)
    | row("bf16", "f16 i32", _ROUNDING)
    | row("i16 u16", "u8")
    | row("i32 u32", "u8 i16 u16")
    | row("i64", "i32")
)
_WITHOUT_SAT_MODE = (
    row("f16", "bf16 i32", _ROUNDING)
    | row("i16", "f16", _ROUNDING)
    | row("i32 i64", "f32", _ROUNDING)
    | row("f16 bf16 i16", "f32")
    | row("i8", "f16 i16 i32")
    | row("u8", "f16 u16 u32")
    | row("i16", "i32 u32")
    | row("u16", "u32")
    | row("i32", "i64")
)
_CAST = replace(
    INSTRUCTIONS["Cast"],
    name="Reg::Cast",
    support={Arch.V3510: _WITH_SAT_MODE | _WITHOUT_SAT_MODE},
    overlap=Overlap.ANY,
)


def cast(
    unit: VectorUnit,
    dst: Tensor,
    source: Tensor,
    mask: MaskRegister,
    layout: str,
    sat_mode: str,
    mode: RoundMode | None,
) -> None:
    """`sat_mode` counts only while CTRL bit 60 is 0. Otherwise the global switches do."""
    support = unit.check_types(_CAST, dst.dtype, [source], mode)
    rounding = mode if support.modes else RoundMode.NONE
    context = unit.context(_CAST, source.dtype, dst.dtype, rounding)
    has_sat_mode = (source.dtype, dst.dtype) in _WITH_SAT_MODE
    if not has_sat_mode:
        context = replace(context, wrap_casts=False)  # So int16 to uint32 always clamps at 0.
    if not unit.control.has_global_switch:
        if has_sat_mode and sat_mode == "UNKNOWN":
            raise _bad_trait(_CAST, source, dst, "SatMode::UNKNOWN", "use SAT or NO_SAT")
        saturates = has_sat_mode and sat_mode == "SAT"
        context = replace(context, saturate=saturates, wrap_casts=has_sat_mode and not saturates)
    _run(unit, _CAST, context, dst, [source], mask, layout)


def exp_sub(
    unit: VectorUnit, dst: Tensor, sources: Sequence[Tensor], mask: MaskRegister, layout: str
) -> None:
    unit.check_types(EXP_SUB, dst.dtype, sources, None)
    context = unit.context(EXP_SUB, sources[0].dtype, dst.dtype)
    _run(unit, EXP_SUB, context, dst, sources, mask, layout)


def _run(
    unit: VectorUnit,
    instruction: Instruction,
    context: LaneContext,
    dst: Tensor,
    sources: Sequence[Tensor],
    mask: MaskRegister,
    layout: str,
) -> None:
    source = sources[0]
    if is_pair(dst) or is_pair(source):
        # Both have 64 lanes, so the layout plays no part.
        unit.run(
            instruction, context, mask.lanes_of(UINT32), Port(dst), [Port(source)], zeroing=True
        )
        spoil_lanes(unit.door, dst, for_pair(mask) if is_pair(dst) else mask)
        return
    narrow, wide = sorted((source.dtype, dst.dtype), key=lambda dtype: dtype.size)
    group = wide.size // narrow.size
    if group > 1 and layout not in LAYOUTS[:group]:
        fix = f"use {', '.join(LAYOUTS[:group])}"
        raise _bad_trait(instruction, source, dst, f"RegLayout::{layout}", fix)
    position = LAYOUTS.index(layout) if group > 1 else 0
    if position and source.dtype is narrow:
        # The mask belongs to the source, so the bit of the element that is read decides.
        mask = mask.shifted(position * narrow.size)
    lanes = mask.lanes_of(wide)
    ports = [_port(each, lanes, wide.size, position) for each in (dst, *sources)]
    unit.run(instruction, context, lanes, ports[0], ports[1:], zeroing=True)
    spoil_lanes(unit.door, in_units(dst, wide.size), mask)


def _port(register: Tensor, lanes: Lanes, lane_bytes: int, position: int) -> Port:
    group = lane_bytes // register.dtype.size
    if group == 1:
        return Port(register)
    return IndexedPort(register, elements=lanes.numbers * group + position)


def _bad_trait(
    instruction: Instruction, source: Tensor, dst: Tensor, member: str, fix: str
) -> DeviceError:
    message = f"{instruction.name} from {source.dtype} to {dst.dtype} does not take {member}"
    return DeviceError(Rule.UNSUPPORTED_MODE, message, fix)
