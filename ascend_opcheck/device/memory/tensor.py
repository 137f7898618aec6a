"""Byte-addressed memory that knows which bits are defined, and the operands that view it.

Everything here only looks. `door.py` is the one place that changes a memory.
"""

from __future__ import annotations

from dataclasses import dataclass, field
from enum import Enum
from functools import cached_property
from typing import TypeAlias

import numpy as np

from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.numerics.dtypes import Array, Bits, DType
from ascend_opcheck.numerics.spans import round_up

BUFFER_POSITIONS = ("VECIN", "VECOUT", "VECCALC", "LCM")
POSITIONS = (
    *BUFFER_POSITIONS,
    *("GM", "A1", "A2", "B1", "B2", "C1", "C2", "CO1", "CO2", "TSCM", "SPM", "SHM", "C2PIPE2GM"),
)
_ALL_DEFINED = memoryview(b"\xff" * (1 << 18))
"""What `Memory.defined` holds for 256 KiB of fully defined bytes, to compare a range with."""


class Space(Enum):
    BUFFER = "the Unified Buffer"
    GLOBAL = "global memory"
    REGISTER = "a register"


class Memory:
    """A core's Unified Buffer, one allocation of global memory, or one register."""

    def __init__(self, size: int, space: Space = Space.BUFFER) -> None:
        self.size = size
        self.space = space
        # A copy may run on to the end of an allocation's last block.
        stored = round_up(size, BLOCK_BYTES)
        self.data = np.zeros(stored, np.uint8)
        self._defined = bytearray(stored)
        self.defined = np.frombuffer(self._defined, np.uint8)
        """A 1 for each bit of `data` that holds a value. A comparison defines single bits."""

    @cached_property
    def first_read(self) -> Array:
        """For each undefined byte: 0 if it was never written, else which call of
        `Journal.undefined_reads` first read the never-written bytes that it was made from.
        """
        return np.zeros(self.data.size, np.uint32)

    @cached_property
    def computed(self) -> Array:
        """The bytes of a buffer that a call has written, as opposed to those it was given."""
        return np.zeros(self.data.size, bool)

    def is_defined(self, start: int, stop: int) -> bool:
        if stop - start <= len(_ALL_DEFINED):
            # This is asked several times in each call, and a memcmp is far quicker than NumPy.
            return self._defined.startswith(_ALL_DEFINED[: stop - start], start)
        return bool(self.defined[start:stop].min() == 0xFF)


@dataclass(eq=False)
class Allocation:
    """Bytes that were set aside together. No access through a view of them may pass their end."""

    name: str
    memory: Memory = field(repr=False)
    start: int
    end: int
    position: str = "VECCALC"
    queue_pipes: tuple[str, str] | None = None
    """For a queue's buffer: the pipe that fills it, and the one that waits at DeQue."""

    def tensor(self, dtype: DType) -> Tensor:
        length = (self.end - self.start) // dtype.size
        return Tensor(self.name, dtype, length, self.start, self.memory, self.position, self)


@dataclass(slots=True, unsafe_hash=True)
class Tensor:
    """A typed view of a memory. `address` counts bytes, and `length` elements.

    Never change one. It would be frozen, but a frozen dataclass is several times slower to create.
    """

    name: str
    dtype: DType
    length: int
    address: int
    memory: Memory = field(repr=False)
    position: str = "VECCALC"
    allocation: Allocation | None = None
    """Without one, the view's own length is its bound."""

    @property
    def size(self) -> int:
        return self.length * self.dtype.size

    @property
    def end(self) -> int:
        return self.address + self.length * self.dtype.size

    @property
    def room(self) -> int:
        """How many elements an access through this view may use."""
        if self.allocation is None:
            return self.length
        return max(self.allocation.end - self.address, 0) // self.dtype.size

    @property
    def bits(self) -> Bits:
        return self.memory.data[self.address : self.end].view(self.dtype.storage)

    def is_defined(self) -> bool:
        return self.memory.is_defined(self.address, self.end)

    def written(self) -> Array:
        """Which elements hold a defined value in every bit."""
        defined = self.memory.defined[self.address : self.end].view(self.dtype.storage)
        flags: Array = defined == self.dtype.all_ones
        return flags

    def computed(self) -> Array:
        """Which elements a call has written to."""
        flags: Array = self.memory.computed[self.address : self.end].view(self.dtype.storage) != 0
        return flags

    def at(self, offset: int) -> Tensor:
        """The view that starts `offset` elements later, as `tensor[offset]` does in a kernel."""
        address = self.address + offset * self.dtype.size
        return self._view(self.dtype, max(self.length - offset, 0), address)

    def resized(self, length: int) -> Tensor:
        return self._view(self.dtype, length, self.address)

    def reinterpret(self, dtype: DType) -> Tensor:
        return self._view(dtype, self.size // dtype.size, self.address)

    def _view(self, dtype: DType, length: int, address: int) -> Tensor:
        return Tensor(
            self.name, dtype, length, address, self.memory, self.position, self.allocation
        )


@dataclass(frozen=True)
class Scalar:
    dtype: DType
    pattern: int


TensorOrScalar: TypeAlias = Tensor | Scalar
