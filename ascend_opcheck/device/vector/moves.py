"""Calls that only move elements, by strides or by offsets."""

from __future__ import annotations

from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES, Arch
from ascend_opcheck.device.vector.instruction import Instruction, Overlap, Trait
from ascend_opcheck.device.vector.instructions.bitwise import move
from ascend_opcheck.device.vector.instructions.type_lists import INTS
from ascend_opcheck.device.vector.lanes import Lanes, Stride
from ascend_opcheck.device.vector.masks import ALL_ONES
from ascend_opcheck.device.vector.ports import IndexedPort, Port
from ascend_opcheck.device.vector.support import SupportTable, row
from ascend_opcheck.device.vector.unit import VectorUnit

WORDS = f"{INTS} f16 f32"
"""The types that every product moves."""


def moving(api: str, support: SupportTable, overlap: Overlap) -> Instruction:
    traits = Trait.MOVES_BITS | Trait.BIT_BY_BIT
    return Instruction(api, move, support, traits=traits, overlap=overlap)


def run_move(
    unit: VectorUnit, instruction: Instruction, lanes: Lanes, dst: Port, src: Port
) -> None:
    dtype = dst.tensor.dtype
    unit.run(instruction, unit.context(instruction, dtype, dtype), lanes, dst, [src])


_BRCB = moving(
    "Brcb",
    {
        Arch.V3510: row(f"{WORDS} bf16 i8 u8 i64 u64"),
        Arch.V2201: row(f"{WORDS} bf16"),
        Arch.V2002: row(WORDS),
    },
    Overlap.NEVER,
)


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
