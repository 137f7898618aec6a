"""The model's objects that a kernel's C++ refers to by address or by id, and back again."""

from __future__ import annotations

import re
from collections.abc import Callable
from functools import cache

from ascend_opcheck.ascendc import table
from ascend_opcheck.ascendc.numbers import Number
from ascend_opcheck.ascendc.values import MASK_REG, Handle, Pointer, Register, Unset, Value
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Allocation, Space, Tensor
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.sync.queues import Buffer, Pool, Queue, QueueBuffer, QueueConfig
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.registers.masks import MaskRegister
from ascend_opcheck.device.vector.registers.unaligned import UnalignedRegister
from ascend_opcheck.device.vector.registers.unit import check_pair_type
from ascend_opcheck.kernel.addresses import BUFFER_SLOTS, Slots, nowhere
from ascend_opcheck.kernel.places import source_line
from ascend_opcheck.kernel.queue_states import QueueStates
from ascend_opcheck.numerics.dtypes import DType

_FIRST_ARGUMENT = re.compile(r"InitBuf\w*\s*\(\s*(?:this\s*->\s*)?([\w.\[\]]+)")
# `Type<T> name(`, a further `), name(` of the same declaration, or `name =`.
_DECLARED_NAME = re.compile(r"(?:>\s+|[)}]\s*,\s*)(\w+)\s*[=({]|(\w+)\s*=(?!=)")
_MOST_MASKS_KEPT = 4096
# include/opcheck/registers.h makes these ids: this bit, the lanes in a vector, the lanes enabled.
_LEADING_LANES = 1 << 63


class Objects:
    """Those of one core, and the global memory that all share."""

    def __init__(
        self, core: Core, global_slots: Slots, address_reused: Callable[[], None] = lambda: None
    ) -> None:
        """`address_reused` is called when an address has come to mean another object."""
        self._address_reused = address_reused
        self._core = core
        self._global_slots = global_slots
        self._buffer_slots = Slots(BUFFER_SLOTS)
        self._whole_buffer = Allocation("the Unified Buffer", core.buffer, 0, core.buffer.size)
        self._buffer_slots.address_of(self._whole_buffer)
        self._by_place: dict[tuple[str, int, int, type], Allocation] = {}
        self._handles: dict[int, Handle] = {}
        self._registers: dict[int, Tensor] = {}
        self._pairs: dict[int, Tensor] = {}
        self._masks: dict[int, MaskRegister] = {}
        self._unaligned: dict[int, UnalignedRegister] = {}
        self._last_mask_id = 0
        self.queue_states = QueueStates()

    def local_tensor(self, dtype: DType, address: int, length: int) -> Tensor:
        found = self._buffer_slots.find(address)
        if found is None:
            raise DeviceError(
                Rule.QUEUE_MISUSE,
                "a LocalTensor here was never given memory",
                "assign it from AllocTensor, DeQue or Get first",
            )
        return _view(*found, dtype, length)

    def global_tensor(self, dtype: DType, address: int, length: int) -> Tensor:
        allocation, byte = self._global_slots.find(address) or nowhere(address)
        return _view(allocation, byte, dtype, length)

    def pointer(self, dtype: DType, address: int) -> Pointer:
        found = self._buffer_slots.find(address) or self._global_slots.find(address)
        if found is None and address < self._core.buffer.size:
            found = self._whole_buffer, address  # A buffer address that went through 32 bits.
        allocation, byte = found or nowhere(address)
        return Pointer(_view(allocation, byte, dtype, max(allocation.end - byte, 0) // dtype.size))

    def register(self, dtype: DType, address: int) -> Register:
        if address not in self._registers:
            self._registers[address] = self._core.reg.vector("a RegTensor", dtype)
        return Register(self._registers[address].reinterpret(dtype))

    def register_pair(self, dtype: DType, address: int) -> Register:
        check_pair_type(dtype)
        if address not in self._pairs:
            self._pairs[address] = self._core.reg.pair("a RegTensor", dtype)
        return Register(self._pairs[address].reinterpret(dtype))

    def mask(self, mask_id: int) -> MaskRegister | Unset:
        if mask_id & _LEADING_LANES:
            return _leading_mask(mask_id)
        return self._masks.get(mask_id) or Unset("a MaskReg", MASK_REG)

    def unaligned_register(self, address: int) -> UnalignedRegister:
        return self._unaligned.setdefault(address, UnalignedRegister())

    def pool(self, handle: int) -> Handle:
        if handle not in self._handles:
            self._handles[handle] = Handle("TPipe", Pool(self._core, self._name_here("the pool")))
        return self._handles[handle]

    def queue(
        self, handle: int, source: int, destination: int, depth: int, count: int, size: int
    ) -> Handle:
        if handle not in self._handles:
            name, config = self._name_here("the queue"), QueueConfig(count, size)
            queue = Queue(name, _position(source), _position(destination), depth, config)
            self._handles[handle] = Handle("TQue", queue)
            self.queue_states.include(queue)
        return self._handles[handle]

    def buffer(self, handle: int, position: int) -> Handle:
        if handle not in self._handles:
            buffer = Buffer(self._name_here("the TBuf"), _position(position))
            self._handles[handle] = Handle("TBuf", buffer)
            self.queue_states.include(buffer)
        return self._handles[handle]

    def words_of(self, value: Value | None) -> tuple[int, int]:
        """A result as the C++ holds it: one word, and for a tensor its size in bytes."""
        if isinstance(value, Tensor):
            return self._address_of(value), value.size
        if isinstance(value, Number):
            return value.raw & value.dtype.all_ones, 0
        if isinstance(value, Pointer):
            return self._address_of(value.base.at(value.offset)), 0
        if isinstance(value, MaskRegister):
            return self._id_of(value), 0
        return 0, 0

    def forget_registers(self) -> None:
        """At the end of a vector function, which no register outlives."""
        for register in self._unaligned.values():
            register.clear()
        if len(self._masks) > _MOST_MASKS_KEPT:
            self._masks.clear()

    def _address_of(self, tensor: Tensor) -> int:
        allocation = tensor.allocation or self._whole_buffer
        if tensor.memory.space is Space.GLOBAL:
            known = allocation in self._global_slots
            return self._global_slots.address_of(allocation, tensor.address) if known else 0
        if allocation not in self._buffer_slots:
            allocation = self._with_slot(allocation)
        return self._buffer_slots.address_of(allocation, tensor.address)

    def _with_slot(self, new: Allocation) -> Allocation:
        """A loop may make the same buffer again and again, and one slot serves them all."""
        new.name = new.name or self._name_here("the tensor", _DECLARED_NAME)
        place = (new.name, new.start, new.end, type(new))
        old = self._by_place.get(place)
        if old is None and self._buffer_slots.is_full:
            # A buffer made this late is checked against the end of the Unified Buffer only.
            return self._whole_buffer
        if old is not None and not isinstance(new, QueueBuffer):
            return old
        if old is not None:
            self._buffer_slots.replace(old, new)
            self.queue_states.forget()
            self._address_reused()
        self._by_place[place] = new
        return new

    def _id_of(self, mask: MaskRegister) -> int:
        """A loop repeats a few masks of leading lanes, and equal ids let calls be recognised."""
        if mask.lanes.scattered is None and mask.first_read is None:
            return _LEADING_LANES | mask.lanes.per_repeat << 16 | mask.lanes.count
        self._last_mask_id += 1
        self._masks[self._last_mask_id] = mask
        return self._last_mask_id

    def _name_here(self, otherwise: str, pattern: re.Pattern[str] = _FIRST_ARGUMENT) -> str:
        """C++ has no names at run time, but the line that first uses an object usually has its."""
        place = self._core.journal.location
        if place is None:
            return otherwise
        names = [
            found[found.lastindex or 0] for found in pattern.finditer(source_line(place) or "")
        ]
        # Nothing tells which of several names on a line is meant, and a wrong one would mislead.
        return names[0] if len(names) == 1 else f"{otherwise} of line {place.line}"


@cache
def _leading_mask(mask_id: int) -> MaskRegister:
    per_repeat, count = divmod(mask_id - _LEADING_LANES, 1 << 16)
    return MaskRegister(Lanes(per_repeat, 1, count))


def _view(allocation: Allocation, byte: int, dtype: DType, length: int) -> Tensor:
    return Tensor(
        allocation.name, dtype, length, byte, allocation.memory, allocation.position, allocation
    )


def _position(value: int) -> str:
    return table.ENUMS["TPosition"].members[value]
