"""Loads and stores between the Unified Buffer and registers, at aligned addresses."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from typing import TypeVar

import numpy as np

from ascend_opcheck.device.memory.access import Access, Pipe
from ascend_opcheck.device.memory.bounds import check_placement
from ascend_opcheck.device.memory.door import Door
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.lanes import Lanes, Stride
from ascend_opcheck.device.vector.registers import distributions
from ascend_opcheck.device.vector.registers.contents import (
    Contents,
    deinterleaved,
    hardware_register,
    in_units,
    interleaved,
    whole,
    write_register,
)
from ascend_opcheck.device.vector.registers.masks import (
    MASK_BYTES,
    MaskRegister,
    packed_bits,
    require_defined,
    unpacked_bits,
)
from ascend_opcheck.numerics.dtypes import BOOL, UINT8, Array

_LOAD, _STORE = "Reg::LoadAlign", "Reg::StoreAlign"
_Layout = TypeVar("_Layout")


class Transfers:
    def __init__(self, door: Door) -> None:
        self._door = door

    def load_align(self, register: Tensor, source: Tensor, dist: str = "DIST_NORM") -> None:
        check_same_type(_LOAD, register, source)
        load = _layout(_LOAD, distributions.LOADS[register.dtype.size], dist)
        check_placement(_LOAD, source, load.alignment)
        passes = register.size // REPEAT_BYTES
        register, source = in_units(register, load.unit), in_units(source, load.unit)
        loaded = self.read_span(_LOAD, [register], source, passes * load.span // load.unit)
        write_register(self._door, register, loaded.rearranged(load.expand))

    def load_pair(self, even: Tensor, odd: Tensor, source: Tensor, dist: str) -> None:
        """Two vectors' worth, dealt to two registers in turn."""
        check_same_type(_LOAD, even, source)
        unit = _layout(_LOAD, distributions.PAIR_LOADS, dist)
        check_placement(_LOAD, source)
        registers = [in_units(even, unit), in_units(odd, unit)]
        loaded = self.read_span(_LOAD, registers, in_units(source, unit), 2 * registers[0].length)
        for register, contents in zip(registers, deinterleaved(loaded), strict=True):
            write_register(self._door, register, contents)

    def load_blocks(
        self, register: Tensor, source: Tensor, block_stride: int, mask: MaskRegister
    ) -> None:
        """A block with any enabled lane is loaded whole. The others become 0."""
        check_same_type(_LOAD, register, source)
        check_placement(_LOAD, source)
        dtype = register.dtype
        require_defined(self._door, _LOAD, mask, dtype)
        per_block = BLOCK_BYTES // dtype.size
        enabled_blocks = mask.bits[:: dtype.size].reshape(-1, per_block).any(axis=1)
        lanes = Lanes.where(np.repeat(enabled_blocks, per_block), register.length)
        elements = lanes.places(dtype, Stride(block_stride, 0))
        # As in any aligned load, lanes past the tensor's end are undefined, and no error yet.
        inside = elements[elements < source.room]
        loaded = self.read(_LOAD, [register], picked(source, inside)).padded(lanes.count)
        write_register(self._door, register, loaded.placed(lanes.index, register.length))

    def store_align(
        self, dst: Tensor, register: Tensor, mask: MaskRegister, dist: str = "DIST_NORM"
    ) -> None:
        check_same_type(_STORE, register, dst)
        if unit := distributions.FIRST_ELEMENT_STORES.get(dist):
            check_placement(_STORE, dst, unit)
            write = Access(in_units(dst, unit), 1, is_write=True)
            self.write(_STORE, write, in_units(register, unit), slice(1))
            return
        store = _layout(_STORE, distributions.STORES[register.dtype.size], dist)
        check_placement(_STORE, dst)
        lane_type = in_units(register, store.lane).dtype
        require_defined(self._door, _STORE, mask, lane_type)
        lanes, step = mask.lanes_of(lane_type), store.lane // store.kept
        write = Access(in_units(dst, store.kept), lanes.stop, lanes.scattered, is_write=True)
        low_parts: slice | Array = slice(0, lanes.count * step, step)
        if lanes.scattered is not None:
            low_parts = lanes.scattered * step
        self.write(_STORE, write, in_units(register, store.kept), low_parts)

    def store_pair(self, dst: Tensor, even: Tensor, odd: Tensor, dist: str) -> None:
        """Every lane of two registers, in turn. The call's mask has no effect."""
        check_same_type(_STORE, even, dst)
        unit = _layout(_STORE, distributions.PAIR_STORES, dist)
        check_placement(_STORE, dst)
        reads = [whole(in_units(register, unit)) for register in (even, odd)]
        write = Access(in_units(dst, unit), 2 * reads[0].reach, is_write=True)
        self._door.declare(_STORE, Pipe.V, [*reads, write], register=even.memory)
        first, second = (Contents(*self._door.read(_STORE, read)) for read in reads)
        self._door.write(write, *interleaved(first, second))

    def store_blocks(
        self, dst: Tensor, register: Tensor, block_stride: int, mask: MaskRegister
    ) -> None:
        check_same_type(_STORE, register, dst)
        check_placement(_STORE, dst)
        require_defined(self._door, _STORE, mask, register.dtype)
        lanes = mask.lanes_of(register.dtype)
        elements = lanes.places(register.dtype, Stride(block_stride, 0))
        self.write(_STORE, picked(dst, elements, is_write=True), register, lanes.index)

    def load_mask(self, source: Tensor, dist: str = "DIST_NORM") -> MaskRegister:
        """DIST_US uses each bit twice, and DIST_DS every other bit."""
        spans = {"DIST_NORM": MASK_BYTES, "DIST_US": MASK_BYTES // 2, "DIST_DS": 2 * MASK_BYTES}
        span = _layout(_LOAD, spans, dist)
        check_placement(_LOAD, source, min(span, BLOCK_BYTES))
        access = Access(source.reinterpret(UINT8), span)
        self._door.declare(_LOAD, Pipe.V, [access])
        bits = unpacked_bits(Contents(*self._door.read(_LOAD, access)))
        return MaskRegister.holding(bits.part(np.arange(REPEAT_BYTES) * span // MASK_BYTES))

    def store_mask(self, dst: Tensor, mask: MaskRegister, dist: str = "DIST_NORM") -> None:
        """DIST_PACK keeps every other bit."""
        step = _layout(_STORE, {"DIST_NORM": 1, "DIST_PACK": 2}, dist)
        check_placement(_STORE, dst, MASK_BYTES // step)
        access = Access(dst.reinterpret(UINT8), MASK_BYTES // step, is_write=True)
        self._door.declare(_STORE, Pipe.V, [access])
        self._door.write(access, *packed_bits(mask.contents.part(slice(None, None, step))))

    def read_span(
        self, api: str, registers: Sequence[Tensor], source: Tensor, count: int
    ) -> Contents:
        """A load has no mask, so it may pass the tensor's end. Those elements are undefined."""
        return self.read(api, registers, Access(source, min(count, source.room))).padded(count)

    def read(self, api: str, registers: Sequence[Tensor], read: Access) -> Contents:
        """Declare a load into these registers, and read what it loads."""
        writes = [whole(register, is_write=True) for register in registers]
        self._door.declare(api, Pipe.V, [read, *writes], register=hardware_register(registers[0]))
        return Contents(*self._door.read(api, read))

    def write(self, api: str, write: Access, register: Tensor, lanes: slice | Array) -> None:
        """Store these lanes of a register."""
        read = whole(register)
        self._door.declare(api, Pipe.V, [read, write], register=hardware_register(register))
        self._door.write(write, *Contents(*self._door.read(api, read)).part(lanes))


def picked(tensor: Tensor, elements: Array, is_write: bool = False) -> Access:
    reach = int(elements.max()) + 1 if elements.size else 0
    return Access(tensor, reach, elements, is_write)


def check_same_type(api: str, register: Tensor, tensor: Tensor) -> None:
    if register.dtype is not tensor.dtype and {register.dtype, tensor.dtype} != {BOOL, UINT8}:
        raise DeviceError(
            Rule.UNSUPPORTED_DTYPE,
            f"{api}: {register.name} holds {register.dtype}, but {tensor.name} holds "
            f"{tensor.dtype}",
            "give the register and the address one type",
        )


def _layout(api: str, layouts: Mapping[str, _Layout], dist: str) -> _Layout:
    if dist not in layouts:
        raise DeviceError(
            Rule.UNSUPPORTED_MODE,
            f"{api} does not take {dist} with these operands",
            f"use {', '.join(layouts)}",
        )
    return layouts[dist]
