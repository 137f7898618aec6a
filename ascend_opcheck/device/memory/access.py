"""The record of what one call touches. Every check of memory is a reader of it."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from enum import IntEnum
from typing import NamedTuple

import numpy as np

from ascend_opcheck.device.memory.tensor import Memory, Tensor
from ascend_opcheck.errors import Location
from ascend_opcheck.numerics.dtypes import Array, Bits


class Pipe(IntEnum):
    """The units of a core, which work side by side unless something orders them."""

    S = 0
    """Scalar loads and stores. It also issues the work of every other pipe."""
    V = 1
    """Vector calls, and copies within the buffer."""
    MTE2 = 2
    """Copies from global memory."""
    MTE3 = 3
    """Copies to global memory."""


@dataclass(slots=True)
class Access:
    """One operand's part in a call."""

    tensor: Tensor
    reach: int
    """How many of the tensor's leading elements the access spans."""
    elements: Array | None = None
    """The index of each element that it uses, in order. None stands for all that it spans."""
    is_write: bool = False
    is_atomic: bool = False
    copy_of: Access | None = None
    """For the write of a plain copy, the read that gives it its bytes."""

    @property
    def stop(self) -> int:
        """The address of the byte after the last."""
        return self.tensor.address + self.reach * self.tensor.dtype.size

    def addresses(self, unit: int = 1) -> Array:
        """Each byte that it uses, or with `unit`, which divides an element, each such piece."""
        size = self.tensor.dtype.size
        elements = np.arange(self.reach) if self.elements is None else self.elements.ravel()
        starts: Array = self.tensor.address + elements * size
        if unit == size:
            return starts
        return (starts[:, None] + np.arange(0, size, unit)).ravel()


@dataclass(slots=True)
class Operation:
    """One call, as memory sees it. It reads before it writes."""

    api: str
    pipe: Pipe
    accesses: Sequence[Access]
    location: Location | None
    lanes: object = ""
    """What a trace prints of its extent."""
    is_raw: bool = False
    """Made through a bare pointer, which the compiler's automatic synchronisation cannot see."""
    register: Memory | None = None
    """The vector register that it loads or stores."""


class Undefined(NamedTuple):
    """What is wrong with values that came, however indirectly, from bytes never written."""

    bits: Bits
    """For each value, a 1 for each of its bits that is undefined."""
    first_read: Array
    """For each value, as `Memory.first_read`."""
