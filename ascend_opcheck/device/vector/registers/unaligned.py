"""Loads and stores at any address. The buffer is still reached in whole blocks, so an UnalignReg
carries the block that two neighbouring calls share from one to the next.
"""

from __future__ import annotations

from dataclasses import dataclass

from ascend_opcheck.device.memory.access import Access, Operation, Pipe
from ascend_opcheck.device.memory.bounds import check_bounds, check_placement
from ascend_opcheck.device.memory.door import forget_contents
from ascend_opcheck.device.memory.tensor import Memory, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.device.vector.registers.contents import (
    Contents,
    in_units,
    joined,
    whole,
    write_register,
)
from ascend_opcheck.device.vector.registers.transfers import Transfers, check_same_type
from ascend_opcheck.device.vector.unit import VectorUnit

_LOAD, _STORE, _FINISH = "Reg::LoadUnAlign", "Reg::StoreUnAlign", "Reg::StoreUnAlignPost"


@dataclass(eq=False)
class UnalignedRegister:
    loaded_block: int | None = None
    """Which block of the buffer it holds for the next load."""
    tail: tuple[Tensor, Contents] | None = None
    """The bytes that stores have left past the last whole block, and where they belong."""
    stored_from: Memory | None = None
    """The register that the tail came from."""

    def clear(self) -> None:
        self.loaded_block = self.tail = None


def prepare_load(carry: UnalignedRegister, source: Tensor) -> None:
    check_placement("Reg::LoadUnAlignPre", source, source.dtype.size)
    carry.loaded_block = source.address // BLOCK_BYTES


def load(
    unit: VectorUnit, register: Tensor, carry: UnalignedRegister, source: Tensor, step: int | None
) -> None:
    """The next load is to start `step` elements on; with None, a whole vector on."""
    check_same_type(_LOAD, register, source)
    check_placement(_LOAD, source, source.dtype.size)
    loaded = Transfers(unit.door).read_span(_LOAD, [register], source, register.length)
    write_register(unit.door, register, loaded)
    if carry.loaded_block != source.address // BLOCK_BYTES:
        # The lanes before the first boundary come from the UnalignReg, which holds something else.
        forget_contents(register.resized(-source.address % BLOCK_BYTES // source.dtype.size))
    step_bytes = REPEAT_BYTES if step is None else min(step * source.dtype.size, REPEAT_BYTES)
    carry.loaded_block = (source.address + step_bytes) // BLOCK_BYTES


def store(
    unit: VectorUnit, dst: Tensor, register: Tensor, carry: UnalignedRegister, count: int
) -> None:
    """The first `count` lanes. Only what reaches a block boundary is written yet."""
    check_same_type(_STORE, register, dst)
    check_placement(_STORE, dst, dst.dtype.size)
    if count > register.length:
        raise DeviceError(
            Rule.COPY_RANGE,
            f"{_STORE} is to store {count} elements, but a register holds {register.length}",
            "store them in several calls",
        )
    # The tail is written by a later call, but if it is out of bounds, this call is at fault.
    in_the_end = [Access(dst, count, is_write=True)]
    check_bounds(Operation(_STORE, Pipe.V, in_the_end, unit.journal.location), unit.journal)
    read, start = whole(in_units(register, 1)), in_units(dst, 1)
    parts = [Contents(*unit.door.read(_STORE, read)).part(slice(count * dst.dtype.size))]
    if carry.tail is not None:
        place, tail = carry.tail
        _require_continuation(_STORE, place, dst)
        parts.insert(0, tail)
        start = place.resized(place.length + dst.size)
    pending = joined(parts)
    end = start.address + pending.bits.size
    written = max(end - end % BLOCK_BYTES - start.address, 0)
    write = Access(start, written, is_write=True)
    unit.door.declare(_STORE, Pipe.V, [read, write], register=register.memory)
    unit.door.write(write, *pending.part(slice(written)))
    rest = pending.part(slice(written, None))
    carry.tail = (start.at(written).resized(rest.bits.size), rest) if rest.bits.size else None
    carry.stored_from = register.memory


def finish_store(unit: VectorUnit, dst: Tensor, carry: UnalignedRegister) -> None:
    if carry.tail is None:
        return
    place, tail = carry.tail
    _require_continuation(_FINISH, place, dst)
    write = whole(place, is_write=True)
    unit.door.declare(_FINISH, Pipe.V, [write], register=carry.stored_from)
    unit.door.write(write, *tail)
    carry.tail = None


def _require_continuation(api: str, tail: Tensor, dst: Tensor) -> None:
    """No page says where a tail goes if the next address is not the one that follows it."""
    if tail.end != dst.address:
        raise NotModelled(
            f"{api} at byte {dst.address}, after a {_STORE} that ended at byte {tail.end},",
            f"call {_FINISH} at the end of each run of stores, with the address that they moved on",
        )
