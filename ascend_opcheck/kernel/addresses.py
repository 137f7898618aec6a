"""The addresses that a kernel's C++ sees.

Each allocation, in global memory or in the buffer, lies in the middle of a slot of its own, 64 GiB
wide. However a kernel moves a pointer, the slot still names the allocation that it came from, so a
raw access is bounded like any other. The low 32 bits of a buffer address are the device's own.
"""

from __future__ import annotations

from ascend_opcheck.device.memory.tensor import Allocation, Memory, Space
from ascend_opcheck.device.rules import NotModelled

_SLOT_BITS = 36
_MIDDLE = 1 << (_SLOT_BITS - 1)
# include/opcheck/message.h has the same range. It lies below where Linux loads anything.
GLOBAL_SLOTS = range(16, 528)
BUFFER_SLOTS = range(528, 1040)
_PROGRAM_DATA = range(0x200000, 0x800000)
"""Where the linker puts the constants and static variables of a built kernel."""


class Slots:
    def __init__(self, numbers: range) -> None:
        self._free = list(reversed(numbers))
        self._allocations: dict[int, Allocation] = {}
        self._numbers: dict[Allocation, int] = {}

    def __contains__(self, allocation: Allocation) -> bool:
        return allocation in self._numbers

    @property
    def is_full(self) -> bool:
        return not self._free

    @property
    def allocations(self) -> list[Allocation]:
        return list(self._numbers)

    def address_of(self, allocation: Allocation, byte: int = 0) -> int:
        """`byte` counts from the start of the allocation's memory."""
        if allocation not in self._numbers:
            self._numbers[allocation] = self._free.pop()
            self._allocations[self._numbers[allocation]] = allocation
        return (self._numbers[allocation] << _SLOT_BITS) + _MIDDLE + byte

    def find(self, address: int) -> tuple[Allocation, int] | None:
        """The allocation, and the byte of its memory."""
        allocation = self._allocations.get(address >> _SLOT_BITS)
        if allocation is None:
            return None
        return allocation, address % (1 << _SLOT_BITS) - _MIDDLE

    def replace(self, old: Allocation, new: Allocation) -> None:
        self._numbers[new] = self._numbers.pop(old)
        self._allocations[self._numbers[new]] = new

    def release(self, allocation: Allocation) -> None:
        """Its slot is the last to be used again, so that a dangling pointer finds nothing."""
        number = self._numbers.pop(allocation)
        del self._allocations[number]
        self._free.insert(0, number)


def is_buffer_address(address: int) -> bool:
    return address >> _SLOT_BITS in BUFFER_SLOTS


def nowhere(address: int) -> tuple[Allocation, int]:
    """An allocation of no bytes for an address that has none, so that any access is refused."""
    if address in _PROGRAM_DATA:
        raise NotModelled(
            "an array of the kernel's own source as device memory",
            "pass the table as an input, or store it element by element with SetValue",
        )
    if address < 1 << 32:
        name = "an unset GlobalTensor or a null pointer"
    elif address >> _SLOT_BITS in GLOBAL_SLOTS:
        name = "memory that was freed or never allocated"
    else:
        name = "the host's memory or a wild pointer"
    return Allocation(name, Memory(0, Space.GLOBAL), 0, 0, "GM"), 0
