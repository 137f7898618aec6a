"""Cast to and from int4b_t. Its tensors reach the model as bytes, with the low half first."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.device.vector.calls import strides_by_operand
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Overlap
from ascend_opcheck.device.vector.instructions.conversion import cast
from ascend_opcheck.device.vector.lanes import Lanes, Stride
from ascend_opcheck.device.vector.masks import Extent
from ascend_opcheck.device.vector.ports import IndexedPort, Port, Supplied
from ascend_opcheck.device.vector.support import row
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import INT8, UINT8, Array, Bits, DType
from ascend_opcheck.numerics.modes import RoundMode

# The other type always has 16 bits, and it decides how many lanes a repeat has.
_PER_REPEAT = REPEAT_BYTES // 2
_NONE = (RoundMode.NONE,)
_ROUNDING = (RoundMode.RINT, RoundMode.FLOOR, RoundMode.CEIL, RoundMode.ROUND, RoundMode.TRUNC)


def _pack(context: LaneContext, pairs: Bits) -> Bits:
    whole = cast(replace(context, result=INT8), pairs.ravel()).view(np.int8)
    low, high = (np.clip(whole, -8, 7).view(np.uint8) & 0xF).reshape(-1, 2).T
    packed: Bits = low | high << 4
    return packed


def _unpack(context: LaneContext, packed: Bits, is_high: Array) -> Bits:
    # Move each value to the top of its byte, so that the shift back down extends its sign.
    whole = np.where(is_high, packed, packed << 4).view(np.int8) >> 4
    return cast(replace(context, dtype=INT8), whole.view(np.uint8))


# Each table lists the type that is not int4b_t.
_TO_INT4 = Instruction(
    "Cast to int4b_t",
    _pack,
    {
        Arch.V3510: row("f16", modes=_ROUNDING) | row("i16", modes=_NONE),
        Arch.V2201: row("f16", modes=_NONE + _ROUNDING),
        Arch.V2002: row("f16", modes=_NONE),
    },
    overlap=Overlap.CAST,
)
_FROM_INT4 = Instruction(
    "Cast from int4b_t",
    _unpack,
    {Arch.V3510: row("f16 bf16 i16", modes=_NONE), Arch.V2201: row("f16", modes=_NONE)},
    overlap=Overlap.CAST,
)


def cast_to_int4(
    unit: VectorUnit, dst: Tensor, source: Tensor, extent: Extent, mode: RoundMode
) -> None:
    _TO_INT4.check(unit.product, source.dtype, source.dtype, mode)
    if unit.control.wraps_casts:
        raise NotModelled(f"{_TO_INT4.name} without saturation")
    dst_stride, source_stride = _strides(_TO_INT4, source, extent)
    lanes, byte_lanes = _enable(unit, _TO_INT4, extent)
    pairs = _places(lanes, source.dtype, source_stride).reshape(-1, 2)
    context = unit.context(_TO_INT4, source.dtype, UINT8, mode)
    ports = [IndexedPort(source, elements=pairs)]
    unit.run(_TO_INT4, context, byte_lanes, Port(dst, dst_stride), ports)


def cast_from_int4(
    unit: VectorUnit, dst: Tensor, source: Tensor, extent: Extent, mode: RoundMode
) -> None:
    _FROM_INT4.check(unit.product, dst.dtype, dst.dtype, mode)
    dst_stride, source_stride = _strides(_FROM_INT4, source, extent)
    lanes, byte_lanes = _enable(unit, _FROM_INT4, extent)
    packed = IndexedPort(source, elements=np.repeat(_places(byte_lanes, UINT8, source_stride), 2))
    context = unit.context(_FROM_INT4, UINT8, dst.dtype, mode)
    is_high = Supplied(lanes.numbers % 2)
    unit.run(_FROM_INT4, context, lanes, Port(dst, dst_stride), [packed, is_high])


def _strides(
    instruction: Instruction, source: Tensor, extent: Extent
) -> tuple[Stride | None, Stride | None]:
    strides = strides_by_operand(instruction, [source], extent)
    return strides[0], strides[-1]


def _enable(unit: VectorUnit, instruction: Instruction, extent: Extent) -> tuple[Lanes, Lanes]:
    """The call's lanes, and the same with one lane for each byte of int4b_t values."""
    lanes = unit.masks.enable(instruction, extent, _PER_REPEAT)
    lanes.refuse_runaway(instruction.name)
    flags = np.zeros(lanes.repeats * _PER_REPEAT, bool)
    flags[lanes.index] = True
    if (flags[0::2] != flags[1::2]).any():
        raise DeviceError(
            Rule.COUNT_ALIGNMENT,
            f"{instruction.name} enables only one of the two values in a byte",
            "use an even count or mask, and set the bits of a bitwise mask in pairs",
        )
    return lanes, Lanes.where(flags[0::2], _PER_REPEAT // 2)


def _places(lanes: Lanes, dtype: DType, stride: Stride | None) -> Array:
    return lanes.numbers if stride is None else lanes.places(dtype, stride)
