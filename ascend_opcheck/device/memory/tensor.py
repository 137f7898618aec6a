"""Byte-addressed memory that knows which bytes were written, and the operands that view it."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import TypeAlias

import numpy as np

from ascend_opcheck.numerics.dtypes import Array, Bits, DType

NEVER_WRITTEN, COPIED_IN, COMPUTED = 0, 1, 2

BUFFER_POSITIONS = ("VECIN", "VECOUT", "VECCALC", "LCM")
POSITIONS = (
    *BUFFER_POSITIONS,
    *("GM", "A1", "A2", "B1", "B2", "C1", "C2", "CO1", "CO2", "TSCM", "SPM", "SHM", "C2PIPE2GM"),
)


class Memory:
    def __init__(self, size: int, *, is_register: bool = False) -> None:
        self.size = size
        self.is_register = is_register
        self.data = np.zeros(size, np.uint8)
        self.state = np.zeros(size, np.uint8)


@dataclass(frozen=True, slots=True)
class Tensor:
    """A typed view of the buffer or of a register. `address` counts bytes, `length` elements."""

    name: str
    dtype: DType
    length: int
    address: int
    memory: Memory = field(repr=False)
    position: str = "VECCALC"

    @property
    def size(self) -> int:
        return self.length * self.dtype.size

    @property
    def end(self) -> int:
        return self.address + self.length * self.dtype.size

    @property
    def bits(self) -> Bits:
        return self.memory.data[self.address : self.end].view(self.dtype.storage)

    @property
    def state(self) -> Array:
        """One state per byte."""
        return self.memory.state[self.address : self.end]

    def is_defined(self) -> bool:
        return not self.length or bool(self.state.min())

    def written(self) -> Array:
        """Which elements have had all their bytes written."""
        return np.asarray(self.state.reshape(-1, self.dtype.size).all(axis=1))

    def computed(self) -> Array:
        """Which elements an instruction has written to."""
        flags: Array = (self.state == COMPUTED).reshape(-1, self.dtype.size).any(axis=1)
        return flags

    def at(self, offset: int) -> Tensor:
        """The view that starts `offset` elements later, as `tensor[offset]` does in a kernel."""
        address = self.address + offset * self.dtype.size
        length = max(self.length - offset, 0)
        return Tensor(self.name, self.dtype, length, address, self.memory, self.position)

    def resized(self, length: int) -> Tensor:
        return Tensor(self.name, self.dtype, length, self.address, self.memory, self.position)

    def reinterpret(self, dtype: DType) -> Tensor:
        length = self.size // dtype.size
        return Tensor(self.name, dtype, length, self.address, self.memory, self.position)


@dataclass(frozen=True)
class Scalar:
    dtype: DType
    pattern: int


TensorOrScalar: TypeAlias = Tensor | Scalar
