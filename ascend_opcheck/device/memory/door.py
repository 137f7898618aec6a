"""The one door to memory: a call declares what it touches, and then reads and writes through it."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import TypeAlias

import numpy as np

from ascend_opcheck.device.journal import Journal
from ascend_opcheck.device.memory.access import Access, Operation, Pipe, Undefined
from ascend_opcheck.device.memory.bounds import check_bounds
from ascend_opcheck.device.memory.tensor import Memory, Space, Tensor
from ascend_opcheck.device.rules import DeviceError
from ascend_opcheck.numerics.dtypes import Array, Bits

Watcher: TypeAlias = Callable[[Operation], None]
"""Told of each operation that is within bounds, before it happens. It may raise `DeviceError`."""


class Door:
    def __init__(self, journal: Journal) -> None:
        self._journal = journal
        self.watchers: list[Watcher] = []

    def declare(
        self,
        api: str,
        pipe: Pipe,
        accesses: Sequence[Access],
        lanes: object = "",
        *,
        is_raw: bool = False,
        register: Memory | None = None,
    ) -> None:
        """Give the reads first, then the writes."""
        operation = Operation(api, pipe, accesses, self._journal.location, lanes, is_raw, register)
        check_bounds(operation, self._journal)
        for watcher in self.watchers:
            watcher(operation)

    def read(self, api: str, access: Access) -> tuple[Bits, Undefined | None]:
        """The values, which may be a view of the memory, and what is undefined about them."""
        tensor = access.tensor
        memory, start, stop = tensor.memory, tensor.address, access.stop
        bits = _used(access, memory.data[start:stop].view(tensor.dtype.storage))
        if memory.is_defined(start, stop):
            return bits, None
        undefined = ~_used(access, memory.defined[start:stop].view(tensor.dtype.storage))
        if not undefined.any():
            return bits, None
        first_read = _used(access, _first_reads(tensor, access.reach)) * (undefined != 0)
        never_written = (undefined != 0) & (first_read == 0)
        if never_written.any():
            elements = _used(access, np.arange(access.reach))[never_written]
            first_read[never_written] = self._journal.note_undefined_read(api, tensor, elements)
        return bits, Undefined(undefined, first_read)

    def read_defined(self, api: str, access: Access) -> Bits:
        """For values that steer the kernel, such as a scalar or an index."""
        bits, undefined = self.read(api, access)
        if undefined is not None:
            raise self.undefined_error(undefined, f"{api} needs the value")
        return bits

    def undefined_error(self, undefined: Undefined, consequence: str) -> DeviceError:
        return self._journal.undefined_error(int(undefined.first_read.max()), consequence)

    def write(self, access: Access, bits: Bits | int, undefined: Undefined | None = None) -> None:
        tensor, elements = access.tensor, access.elements
        memory, start, stop = tensor.memory, tensor.address, access.stop
        storage = tensor.dtype.storage
        if elements is None and undefined is None:
            memory.data[start:stop].view(storage)[:] = bits
            memory.defined[start:stop] = 0xFF
        else:
            index = slice(None) if elements is None else elements
            memory.data[start:stop].view(storage)[index] = bits
            defined = memory.defined[start:stop].view(storage)
            if undefined is None:
                defined[index] = tensor.dtype.all_ones
            else:
                defined[index] = ~undefined.bits
                by_element = memory.first_read[start:stop].reshape(-1, tensor.dtype.size)
                by_element[index] = undefined.first_read[:, None]
        if memory.space is Space.BUFFER and elements is None:
            memory.computed[start:stop] = True
        elif memory.space is Space.BUFFER:
            memory.computed[start:stop].reshape(-1, tensor.dtype.size)[elements] = True

    def copy(self, api: str, pipe: Pipe, destination: Tensor, source: Tensor) -> None:
        """All of `source` to the start of `destination`, undefined bits and all."""
        read = Access(source, source.length)
        write = Access(destination, source.length, is_write=True, copy_of=read)
        self.declare(api, pipe, (read, write))
        self.write(write, *self.read(api, read))


def give_contents(tensor: Tensor, bits: Bits) -> None:
    """Fill the start of a tensor from outside, as a case or a host does. No call is involved."""
    memory, start = tensor.memory, tensor.address
    stop = start + bits.size * tensor.dtype.size
    memory.data[start:stop].view(tensor.dtype.storage)[:] = bits
    memory.defined[start:stop] = 0xFF
    if memory.space is Space.BUFFER:
        memory.computed[start:stop] = False


def carry_contents(destination: Tensor, source: Tensor) -> None:
    """A host's copy within global memory. What was undefined stays so, and is not yet read."""
    target, origin = slice(destination.address, destination.end), slice(source.address, source.end)
    destination.memory.data[target] = source.memory.data[origin]
    if not source.is_defined():
        destination.memory.first_read[target] = source.memory.first_read[origin]
    destination.memory.defined[target] = source.memory.defined[origin]


def forget_contents(tensor: Tensor) -> None:
    """Make a tensor never written."""
    memory, start, stop = tensor.memory, tensor.address, tensor.end
    memory.defined[start:stop] = 0
    # These two exist only once they are needed.
    for record in ("first_read", "computed"):
        if record in vars(memory):
            getattr(memory, record)[start:stop] = 0


def first_undefined(tensor: Tensor, among: Array | None = None) -> tuple[Array, int]:
    """The elements made from never-written bytes, and the call that first read those.

    `among` flags the elements to look at. An element that was itself never written is not listed.
    """
    first_reads = _first_reads(tensor, tensor.length)
    flags = ~tensor.written() & (first_reads != 0)
    elements = np.flatnonzero(flags if among is None else flags & among)
    return elements, int(first_reads[elements[0]]) if elements.size else 0


def _first_reads(tensor: Tensor, count: int) -> Array:
    start, size = tensor.address, tensor.dtype.size
    by_byte = tensor.memory.first_read[start : start + count * size]
    reads: Array = by_byte[::size]
    for byte in range(1, size):
        reads = np.maximum(reads, by_byte[byte::size])
    return reads


def _used(access: Access, spanned: Array) -> Array:
    return spanned if access.elements is None else spanned[access.elements]
