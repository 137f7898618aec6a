"""Reductions within one register. The results fill its lowest lanes, and the rest become 0."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, Arch
from ascend_opcheck.device.vector.instruction import Instruction
from ascend_opcheck.device.vector.instructions.reductions import extremes, neutral, sum_groups
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.ports import Feed, GroupedPort, IndexedPort, Port, Supplied
from ascend_opcheck.device.vector.registers.masks import MaskRegister, spoil
from ascend_opcheck.device.vector.support import Row, row
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import HALF, Bits

_SUMS = row("f16 f32 i32 u32") | row("i16", "i32") | row("u16", "u32")
_EXTREMES = row("f16 f32 i16 u16 i32 u32")
_WIDE = row("i64 u64")


def _instruction(name: str, compute: Callable[..., Bits], types: Row) -> Instruction:
    return Instruction(f"Reg::{name}", compute, {Arch.V3510: types}, saturates=(HALF,))


def _by_kind(name: str, more_types: Row) -> dict[str, Instruction]:
    found = {"SUM": _instruction(name, sum_groups, _SUMS | more_types)}
    for kind in ("MAX", "MIN"):
        search = partial(extremes, kind, "ORDER_VALUE_INDEX")
        found[kind] = _instruction(name, search, _EXTREMES | more_types)
    return found


_WHOLE = _by_kind("Reduce", _WIDE)
_BLOCKS = _by_kind("ReduceDataBlock", {})
_PAIRS = _instruction("PairReduceElem", sum_groups, row("f16 f32"))


def reduce(unit: VectorUnit, kind: str, dst: Tensor, source: Tensor, mask: MaskRegister) -> None:
    """A maximum or minimum is followed by the number of the first lane that holds it."""
    _reduce(unit, _WHOLE[kind], kind, dst, source, mask, source.length, with_index=kind != "SUM")


def reduce_blocks(
    unit: VectorUnit, kind: str, dst: Tensor, source: Tensor, mask: MaskRegister
) -> None:
    _reduce(unit, _BLOCKS[kind], kind, dst, source, mask, BLOCK_BYTES // source.dtype.size)


def sum_pairs(unit: VectorUnit, dst: Tensor, source: Tensor, mask: MaskRegister) -> None:
    _reduce(unit, _PAIRS, "SUM", dst, source, mask, 2)


def _reduce(
    unit: VectorUnit,
    instruction: Instruction,
    kind: str,
    dst: Tensor,
    source: Tensor,
    mask: MaskRegister,
    group: int,
    with_index: bool = False,
) -> None:
    unit.check_types(instruction, dst.dtype, [source], None)
    results = Lanes.first(source.length // group, dst.length)
    grouped = GroupedPort(
        source,
        source_lanes=mask.lanes_of(source.dtype),
        group=group,
        groups=results.numbers,
        filler=neutral(kind, source.dtype),
    )
    port = Port(dst)
    feeds: list[Feed] = [grouped]
    if with_index:
        port = IndexedPort(dst, elements=np.array([[0, 1]]))
        feeds.append(Supplied(np.arange(source.length)[None, :]))
    context = unit.context(instruction, source.dtype, dst.dtype)
    unit.run(instruction, context, results, port, feeds, zeroing=True)
    if mask.first_read is not None:
        by_result = mask.first_read[:: source.dtype.size].reshape(-1, group).max(axis=1)
        spoil(unit.door, dst, np.repeat(by_result, 2) if with_index else by_result)
