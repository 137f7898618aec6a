"""Which lanes a call enables, and where each operand keeps them."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cached_property
from typing import NamedTuple

import numpy as np

from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.errors import counted
from ascend_opcheck.numerics.dtypes import Array, DType

MOST_REPEATS = 1 << 14
"""In one call. A repeat stride of 0 would let a runaway counter stay in bounds for ever."""


class Stride(NamedTuple):
    """One operand's distances, in 32-byte blocks from start to start."""

    block: int
    repeat: int


DENSE = Stride(1, 8)


@dataclass(frozen=True, eq=False)
class Lanes:
    """Enabled lanes, numbered `repeat * per_repeat + lane`."""

    per_repeat: int
    repeats: int
    count: int
    scattered: Array | None = None
    """The numbers in order, unless they are simply the first `count`."""

    @classmethod
    def first(cls, count: int, per_repeat: int) -> Lanes:
        return cls(per_repeat, -(-count // per_repeat), count)

    @classmethod
    def where(cls, flags: Array, per_repeat: int) -> Lanes:
        numbers = np.flatnonzero(flags)
        leading = numbers.size == 0 or numbers[-1] == numbers.size - 1
        return cls(per_repeat, flags.size // per_repeat, numbers.size, None if leading else numbers)

    @classmethod
    def masked(cls, mask: int, per_repeat: int, repeats: int) -> Lanes:
        """The same lanes of every repeat; bit `i` of the mask is lane `i`."""
        words = np.frombuffer(mask.to_bytes(max(16, per_repeat // 8), "little"), np.uint8)
        flags = np.unpackbits(words, bitorder="little")[:per_repeat]
        return cls.where(np.tile(flags, repeats), per_repeat)

    def __str__(self) -> str:
        return f"{counted(self.count, 'lane')} in {counted(self.repeats, 'repeat')}"

    @cached_property
    def numbers(self) -> Array:
        return np.arange(self.count) if self.scattered is None else self.scattered

    @property
    def index(self) -> slice | Array:
        return slice(0, self.count) if self.scattered is None else self.scattered

    @property
    def stop(self) -> int:
        """One past the last enabled lane."""
        return self.count if self.scattered is None else int(self.scattered[-1]) + 1

    def refuse_runaway(self, api: str) -> None:
        if self.repeats > MOST_REPEATS:
            raise DeviceError(
                Rule.REPEAT_RANGE,
                f"{api}: {self.count} lanes make {self.repeats} repeats, far more than the buffer "
                "holds",
                "check the counter and the repeat strides",
            )

    def repeated(self, api: str, times: int) -> Lanes:
        """The lanes of this one repeat, in each of `times` repeats."""
        every = Lanes(self.per_repeat, times, self.count * times)
        every.refuse_runaway(api)
        if self.count == self.per_repeat:
            return every
        flags = np.zeros((times, self.per_repeat), bool)
        flags[:, self.index] = True
        return Lanes.where(flags.ravel(), self.per_repeat)

    def only_repeat(self, repeat: int) -> Lanes:
        bounds = np.array([repeat, repeat + 1]) * self.per_repeat
        low, high = np.searchsorted(self.numbers, bounds).tolist()
        return Lanes(self.per_repeat, self.repeats, high - low, self.numbers[low:high])

    def elements(self, dtype: DType, stride: Stride | None) -> slice | Array:
        """The element of the operand that each enabled lane uses."""
        if self._is_dense(dtype, stride):
            return self.index
        assert stride is not None
        return self._place(self.numbers, dtype, stride)

    def places(self, dtype: DType, stride: Stride) -> Array:
        """As `elements`, but always spelled out."""
        return self._place(self.numbers, dtype, stride)

    def reach(self, dtype: DType, stride: Stride | None) -> int:
        """How many elements the operand needs. A runaway count is never spelled out."""
        if self._is_dense(dtype, stride):
            return self.stop
        assert stride is not None
        last = np.arange(max(self.count - 2 * self.per_repeat, 0), self.count)
        numbers = last if self.scattered is None else self.scattered
        return int(self._place(numbers, dtype, stride).max()) + 1

    def _is_dense(self, dtype: DType, stride: Stride | None) -> bool:
        return stride is None or stride == (1, self.per_repeat * dtype.size // BLOCK_BYTES)

    def _place(self, numbers: Array, dtype: DType, stride: Stride) -> Array:
        per_block = BLOCK_BYTES // dtype.size
        repeat, lane = np.divmod(numbers, self.per_repeat)
        block, within = np.divmod(lane, per_block)
        place: Array = (repeat * stride.repeat + block * stride.block) * per_block + within
        return place
