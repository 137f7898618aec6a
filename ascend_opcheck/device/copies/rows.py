"""Which bytes a copy uses on one of its two sides."""

from __future__ import annotations

import math
from typing import NamedTuple

import numpy as np

from ascend_opcheck.device.memory.access import Access
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.numerics.dtypes import Array


class Loop(NamedTuple):
    times: int
    pitch: int
    """The bytes from the start of one pass to the start of the next."""


class Rows(NamedTuple):
    """Rows of `length` bytes, repeated by nested loops. The innermost loop comes first."""

    length: int
    loops: tuple[Loop, ...] = ()

    @property
    def size(self) -> int:
        """The bytes in all the rows."""
        return self.length * math.prod(loop.times for loop in self.loops)

    @property
    def span(self) -> int:
        """The bytes from the start of the first row to the end of the last."""
        return self.length + sum((times - 1) * pitch for times, pitch in self.loops)

    def merged(self) -> Rows:
        """The same bytes in the same order, with rows that follow each other joined into one."""
        if not self.loops:
            return self
        length = self.length
        loops: list[Loop] = []
        for loop in self.loops:
            if not loops and loop.pitch == length:
                length *= loop.times
            elif loop.times > 1:
                loops.append(loop)
        return Rows(length, tuple(loops))

    def divide_into(self, unit: int) -> bool:
        """Whether each row starts and ends on a multiple of `unit` bytes."""
        if not self.loops:
            return self.length % unit == 0
        length, loops = self.merged()
        return math.gcd(length, *(loop.pitch for loop in loops)) % unit == 0

    def starts(self) -> Array:
        """The offset of each row, in the order in which they are copied."""
        starts = np.zeros(1, np.intp)
        for times, pitch in self.loops:
            starts = (np.arange(times)[:, None] * pitch + starts).ravel()
        return starts

    def overlap_each_other(self) -> bool:
        if self.size > self.span:
            return True
        return bool((np.diff(np.sort(self.starts())) < self.length).any())

    def access(self, tensor: Tensor, *, is_write: bool = False) -> Access:
        """The rows must divide into the tensor's elements."""
        rows, unit = self.merged(), tensor.dtype.size
        if not rows.loops:
            return Access(tensor, rows.length // unit, None, is_write)
        elements = (rows.starts() // unit)[:, None] + np.arange(rows.length // unit)
        return Access(tensor, rows.span // unit, elements.ravel(), is_write)
