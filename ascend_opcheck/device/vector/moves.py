"""Calls that only move elements: what they share, and Copy and Brcb."""

from __future__ import annotations

from dataclasses import replace

from ascend_opcheck.device.memory.access import Access
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule, Unsupported
from ascend_opcheck.device.vector.instruction import Instruction, Overlap, Trait
from ascend_opcheck.device.vector.instructions.bitwise import move
from ascend_opcheck.device.vector.instructions.type_lists import INTS
from ascend_opcheck.device.vector.lanes import Lanes, Stride
from ascend_opcheck.device.vector.masks import ALL_ONES, FirstN, Strided
from ascend_opcheck.device.vector.ports import IndexedPort, Port
from ascend_opcheck.device.vector.support import SupportTable, on, row
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.numerics.spans import round_up

WORDS = f"{INTS} f16 f32"
"""The types that every product moves."""


def moving(api: str, support: SupportTable, overlap: Overlap) -> Instruction:
    traits = Trait.MOVES_BITS | Trait.BIT_BY_BIT
    return Instruction(api, move, support, traits=traits, overlap=overlap)


def run_move(
    unit: VectorUnit,
    instruction: Instruction,
    lanes: Lanes,
    dst: Port,
    src: Port,
    read_ahead: Access | None = None,
) -> None:
    dtype = dst.tensor.dtype
    context = unit.context(instruction, dtype, dtype)
    unit.run(instruction, context, lanes, dst, [src], read_ahead=read_ahead)


def long_repeats(api: str, dtype: DType, count: int, repeats: int) -> Lanes:
    """Counter mode as Copy and GatherMask have it: each repeat has `count` lanes, however many."""
    Lanes.first(count * repeats, REPEAT_BYTES // dtype.size).refuse_runaway(api)
    per_repeat = round_up(max(count, 1), BLOCK_BYTES // dtype.size)
    return Lanes.first(count, per_repeat).repeated(api, repeats)


_EVERY_TYPE = row(f"{WORDS} bf16 i8 u8 i64 u64")
_COPY_FIRST_N = moving("Copy", {Arch.V3510: _EVERY_TYPE}, Overlap.BY_REPEAT)
_COPY = moving(
    "Copy",
    {Arch.V3510: _EVERY_TYPE} | on(row(f"{WORDS} bf16"), Arch.V2201, Arch.V3002),
    Overlap.BY_REPEAT,
)
_MOST_COPY_REPEAT_STRIDE = 4095
_BRCB = moving(
    "Brcb",
    {
        Arch.V3510: _EVERY_TYPE,
        Arch.V2201: row(f"{WORDS} bf16"),
        Arch.V2002: row(WORDS),
    },
    Overlap.NEVER,
)


def copy_first_n(unit: VectorUnit, dst: Tensor, src: Tensor, count: int) -> None:
    if unit.product.arch in (Arch.V2201, Arch.V3002):
        raise Unsupported(
            Rule.UNSUPPORTED_PRODUCT,
            f"Copy on {unit.product} has no first-n form",
            "pass a mask, repeats and strides, or use DataCopy",
        )
    unit.check_types(_COPY_FIRST_N, dst.dtype, [src], None)
    lanes = unit.masks.enable(_COPY_FIRST_N, FirstN(count), REPEAT_BYTES // src.dtype.size)
    run_move(unit, _COPY_FIRST_N, lanes, Port(dst), Port(src))


def copy_strided(
    unit: VectorUnit,
    dst: Tensor,
    src: Tensor,
    extent: Strided,
    dst_stride: Stride,
    src_stride: Stride,
) -> None:
    dtype, masks = src.dtype, unit.masks
    unit.check_types(_COPY, dst.dtype, [src], None)
    if dtype.size == 1:
        raise NotModelled(f"Copy of {dtype} with a mask", "pass a count, or use DataCopy")
    longest = max(dst_stride.repeat, src_stride.repeat)
    if longest > _MOST_COPY_REPEAT_STRIDE:
        raise DeviceError(
            Rule.REPEAT_RANGE,
            f"Copy: a repeat stride of {longest} is over {_MOST_COPY_REPEAT_STRIDE}",
            "use smaller strides, with more calls",
        )
    per_repeat = REPEAT_BYTES // dtype.size
    if masks.counter_mode:
        count = masks.enable(_COPY, replace(extent, repeats=1), per_repeat).count
        lanes = long_repeats("Copy", dtype, count, extent.repeats)
    else:
        lanes = masks.enable(_COPY, extent, per_repeat)
    run_move(unit, _COPY, lanes, Port(dst, dst_stride), Port(src, src_stride))


def broadcast_to_blocks(
    unit: VectorUnit, dst: Tensor, src: Tensor, repeats: int, stride: Stride
) -> None:
    """Brcb: each repeat takes the next eight elements, and fills a block with each."""
    unit.check_types(_BRCB, dst.dtype, [src], None)
    size = src.dtype.size
    lanes = unit.masks.every_lane(_BRCB, repeats, REPEAT_BYTES // size)
    source = IndexedPort(src, elements=lanes.numbers // (BLOCK_BYTES // size))
    run_move(unit, _BRCB, lanes, Port(dst, stride), source)
    unit.masks.leave(ALL_ONES)
    if unit.product.arch is Arch.V2002:
        unit.masks.counter_mode = False
