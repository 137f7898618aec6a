"""Elements on their way from one place to another, with what is undefined about them."""

from __future__ import annotations

from collections.abc import Callable, Sequence
from typing import NamedTuple

import numpy as np

from ascend_opcheck.device.memory.access import Access, Pipe, Undefined
from ascend_opcheck.device.memory.door import Door
from ascend_opcheck.device.memory.tensor import Memory, Space, Tensor
from ascend_opcheck.device.products import REPEAT_BYTES
from ascend_opcheck.numerics.dtypes import UINT8, UINT16, UINT32, UINT64, Array, Bits

_UNSIGNED = {dtype.size: dtype for dtype in (UINT8, UINT16, UINT32, UINT64)}


class RegisterPair(Memory):
    """RegTraitNumTwo. A device splits each lane between the two; here the lanes lie whole."""

    def __init__(self) -> None:
        super().__init__(2 * REPEAT_BYTES, Space.REGISTER)


def is_pair(register: Tensor) -> bool:
    return isinstance(register.memory, RegisterPair)


class WideRegister(Memory):
    """It stands for one register in several passes of a loop, with a vector for each."""

    def __init__(self, original: Memory, passes: int) -> None:
        super().__init__(passes * original.size, Space.REGISTER)
        self.original = original


def hardware_register(register: Tensor) -> Memory:
    """The one that a load or store uses on the device, which decides whether two keep order."""
    memory = register.memory
    return memory.original if isinstance(memory, WideRegister) else memory


class Contents(NamedTuple):
    bits: Bits
    undefined: Undefined | None = None

    @classmethod
    def never_written(cls, count: int, like: Bits) -> Contents:
        zeros = np.zeros(count, like.dtype)
        return cls(zeros, Undefined(~zeros, np.zeros(count, np.uint32)))

    def rearranged(self, move: Callable[[Array], Array]) -> Contents:
        """`move` may reorder, drop and repeat elements. Any zeros that it adds are defined."""
        if self.undefined is None:
            return Contents(move(self.bits))
        return Contents(move(self.bits), Undefined(*map(move, self.undefined)))

    def part(self, index: slice | Array) -> Contents:
        return self.rearranged(lambda each: each[index])

    def placed(self, index: slice | Array, count: int) -> Contents:
        """`count` zeros, but for these elements at `index`."""

        def place(each: Array) -> Array:
            result = np.zeros(count, each.dtype)
            result[index] = each
            return result

        return self.rearranged(place)

    def padded(self, count: int) -> Contents:
        """Made up to `count` elements with ones that were never written."""
        if self.bits.size == count:
            return self
        return joined([self, Contents.never_written(count - self.bits.size, self.bits)])


def joined(parts: Sequence[Contents]) -> Contents:
    """One after the other, in new arrays."""
    bits = np.concatenate([part.bits for part in parts])
    if all(part.undefined is None for part in parts):
        return Contents(bits)
    flaws = [
        part.undefined or Undefined(np.zeros_like(part.bits), np.zeros(part.bits.size, np.uint32))
        for part in parts
    ]
    return Contents(bits, Undefined(*map(np.concatenate, zip(*flaws, strict=True))))


def interleaved(first: Contents, second: Contents, group: int = 1) -> Contents:
    """`group` elements of the first, then as many of the second, and so on."""
    both = joined([first, second])
    return both.rearranged(lambda each: each.reshape(2, -1, group).swapaxes(0, 1).ravel())


def deinterleaved(contents: Contents, group: int = 1) -> tuple[Contents, Contents]:
    """The even groups of elements, and the odd ones."""
    return (
        contents.rearranged(lambda each: each.reshape(-1, 2, group)[:, 0].flatten()),
        contents.rearranged(lambda each: each.reshape(-1, 2, group)[:, 1].flatten()),
    )


def halves(contents: Contents) -> tuple[Contents, Contents]:
    middle = contents.bits.size // 2
    return contents.part(slice(middle)), contents.part(slice(middle, None))


def in_units(tensor: Tensor, size: int) -> Tensor:
    """The same bytes, as elements of `size` bytes."""
    return tensor if tensor.dtype.size == size else tensor.reinterpret(_UNSIGNED[size])


def whole(register: Tensor, is_write: bool = False) -> Access:
    return Access(register, register.length, is_write=is_write)


def read_registers(
    door: Door, api: str, sources: Sequence[Tensor], destinations: Sequence[Tensor]
) -> list[Contents]:
    """Declare a call that touches registers only, and read its sources."""
    reads = [whole(source) for source in sources]
    writes = [whole(destination, is_write=True) for destination in destinations]
    door.declare(api, Pipe.V, [*reads, *writes])
    return [Contents(*door.read(api, read)) for read in reads]


def write_register(door: Door, register: Tensor, contents: Contents) -> None:
    door.write(whole(register, is_write=True), *contents)
