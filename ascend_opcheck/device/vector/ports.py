"""How the enabled lanes of a call reach one operand's bytes."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascend_opcheck.device.memory.tensor import COMPUTED, NEVER_WRITTEN, Tensor
from ascend_opcheck.device.vector.lanes import Lanes, Stride
from ascend_opcheck.numerics.dtypes import Array, Bits
from ascend_opcheck.numerics.sources import pack_lanes, unpack_lanes
from ascend_opcheck.numerics.spans import Spans, round_up


@dataclass(frozen=True)
class Port:
    """A tensor with one element per lane."""

    tensor: Tensor
    stride: Stride | None = None

    def reach(self, lanes: Lanes) -> int:
        """How many of the tensor's elements the call needs."""
        return lanes.reach(self.tensor.dtype, self.stride)

    def elements(self, lanes: Lanes) -> slice | Array:
        return lanes.elements(self.tensor.dtype, self.stride)

    def read(self, lanes: Lanes) -> Bits:
        return self.tensor.bits[self.elements(lanes)]

    def unwritten(self, lanes: Lanes) -> Array | None:
        """Which lanes would read bytes never written; None when no lane would."""
        if self.tensor.state[: self.reach(lanes) * self.tensor.dtype.size].min() != NEVER_WRITTEN:
            return None
        flags: Array = ~self.tensor.written()[self.elements(lanes)]
        return flags

    def write(self, lanes: Lanes, bits: Bits, unknown: Array | None) -> None:
        tensor, dtype, elements = self.tensor, self.tensor.dtype, self.elements(lanes)
        tensor.bits[elements] = bits
        if unknown is None and isinstance(elements, slice):
            tensor.state[: lanes.count * dtype.size] = COMPUTED
            return
        computed = dtype.storage.type(dtype.all_ones // 0xFF * COMPUTED)
        tensor.state.view(dtype.storage)[elements] = (
            computed if unknown is None else ~unknown * computed
        )

    def touched(self, lanes: Lanes) -> tuple[Array, Array]:
        """The address of each byte used, and the repeat that uses it."""
        size = self.tensor.dtype.size
        elements = np.arange(self.tensor.length)[self.elements(lanes)]
        addresses = (self.tensor.address + elements * size)[:, None] + np.arange(size)
        return addresses.ravel(), np.repeat(lanes.numbers // lanes.per_repeat, size)

    def describe(self, lanes: Lanes) -> str:
        if self.tensor.memory.is_register:
            return self.tensor.name
        addresses, _ = self.touched(lanes)
        if not addresses.size:
            return self.tensor.name
        flags = np.zeros(self.tensor.memory.size, bool)
        flags[addresses] = True
        return f"{self.tensor.name} bytes {Spans.of(flags)}"


@dataclass(frozen=True)
class SelectionPort(Port):
    """Bytes that are read as one bit per lane."""

    period: int | None = None
    """After how many lanes the same bits are used again."""

    def reach(self, lanes: Lanes) -> int:
        return -(-min(lanes.stop, self.period or lanes.stop) // 8)

    def elements(self, lanes: Lanes) -> Array:
        return self._bit_numbers(lanes) // 8

    def read(self, lanes: Lanes) -> Bits:
        flags = unpack_lanes(self.tensor.bits[: self.reach(lanes)])
        return flags[self._bit_numbers(lanes) if self.period else lanes.index]

    def _bit_numbers(self, lanes: Lanes) -> Array:
        return lanes.numbers % self.period if self.period else lanes.numbers


@dataclass(frozen=True)
class ComparisonPort(Port):
    """Bytes that are written one bit per lane: whole repeats, with 0 for a disabled lane."""

    granule: int = 64
    """The number of lanes that the written bits are rounded up to."""

    def reach(self, lanes: Lanes) -> int:
        return round_up(lanes.repeats * lanes.per_repeat, self.granule) // 8

    def write(self, lanes: Lanes, bits: Bits, unknown: Array | None) -> None:
        size = self.reach(lanes)
        flags = np.zeros(size * 8, np.uint8)
        flags[lanes.index] = bits
        self.tensor.bits[:size] = pack_lanes(flags)
        self.tensor.state[:size] = COMPUTED

    def touched(self, lanes: Lanes) -> tuple[Array, Array]:
        offsets = np.arange(self.reach(lanes))
        return self.tensor.address + offsets, offsets * 8 // lanes.per_repeat
