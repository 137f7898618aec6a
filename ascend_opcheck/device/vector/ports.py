"""How the enabled lanes of a call reach one operand's bytes.

A call's lanes are those of its result. Each source's port yields one value per lane, or one row of
values, so element-wise calls, gathers and reductions all go through the one executor.
"""

from __future__ import annotations

from dataclasses import dataclass
from typing import TypeAlias

import numpy as np

from ascend_opcheck.device.memory.access import Access, Undefined
from ascend_opcheck.device.memory.door import Door
from ascend_opcheck.device.memory.tensor import Scalar, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.device.vector.lanes import MOST_REPEATS, Lanes, Stride
from ascend_opcheck.numerics.dtypes import Array, Bits
from ascend_opcheck.numerics.sources import pack_lanes, unpack_lanes
from ascend_opcheck.numerics.spans import round_up


@dataclass(slots=True)
class Port:
    """A tensor with one element per lane."""

    tensor: Tensor
    stride: Stride | None = None
    alignment: int = BLOCK_BYTES

    def access(self, lanes: Lanes, is_write: bool = False) -> Access:
        tensor = self.tensor
        if self.stride is None and lanes.scattered is None:
            return Access(tensor, lanes.count, None, is_write)
        reach = lanes.reach(tensor.dtype, self.stride)
        if reach > tensor.room or lanes.repeats > MOST_REPEATS:
            # It is about to be refused, and a runaway count is too large to spell out.
            return Access(tensor, reach, None, is_write)
        elements = lanes.elements(tensor.dtype, self.stride)
        return Access(tensor, reach, None if isinstance(elements, slice) else elements, is_write)

    def repeats(self, lanes: Lanes) -> Array:
        """The repeat that uses each element of the access."""
        return lanes.numbers // lanes.per_repeat

    def read(
        self, door: Door, api: str, access: Access, lanes: Lanes
    ) -> tuple[Bits, Undefined | None]:
        return door.read(api, access)

    def write(
        self, door: Door, access: Access, lanes: Lanes, bits: Bits, undefined: Undefined | None
    ) -> None:
        door.write(access, bits, undefined)


@dataclass(slots=True, kw_only=True)
class IndexedPort(Port):
    """A tensor whose elements the lanes pick by index, as a broadcast or a gather does."""

    elements: Array
    """For each lane, an element or a row of elements. No index is negative."""

    def access(self, lanes: Lanes, is_write: bool = False) -> Access:
        reach = int(self.elements.max()) + 1 if self.elements.size else 0
        return Access(self.tensor, reach, self.elements.ravel(), is_write)

    def repeats(self, lanes: Lanes) -> Array:
        return np.repeat(Port.repeats(self, lanes), self.elements.size // lanes.count)

    def read(
        self, door: Door, api: str, access: Access, lanes: Lanes
    ) -> tuple[Bits, Undefined | None]:
        bits, undefined = door.read(api, access)
        if undefined is not None:
            undefined = Undefined(*(part.reshape(self.elements.shape) for part in undefined))
        return bits.reshape(self.elements.shape), undefined

    def write(
        self, door: Door, access: Access, lanes: Lanes, bits: Bits, undefined: Undefined | None
    ) -> None:
        if undefined is not None:
            per_lane = self.elements.size // lanes.count
            undefined = Undefined(*(np.repeat(part, per_lane) for part in undefined))
        door.write(access, bits.ravel(), undefined)


@dataclass(slots=True, kw_only=True)
class GroupedPort(Port):
    """The source of a reduction. Each lane of the result reads one group of the source's lanes."""

    source_lanes: Lanes
    group: int
    """How many neighbouring lanes of the source make a group."""
    groups: Array
    """For each lane of the result, the number of its group."""
    filler: int = 0
    """The pattern that stands in a group for a lane that is not enabled."""
    enabled_values: tuple[Bits, Undefined | None] | None = None
    """Once it has been read: what the enabled lanes held, which the result may then overwrite."""

    def access(self, lanes: Lanes, is_write: bool = False) -> Access:
        return Port.access(self, self.source_lanes)

    def repeats(self, lanes: Lanes) -> Array:
        return Port.repeats(self, self.source_lanes)

    def read(
        self, door: Door, api: str, access: Access, lanes: Lanes
    ) -> tuple[Bits, Undefined | None]:
        bits, undefined = door.read(api, access)
        self.enabled_values = bits.copy(), undefined
        if undefined is not None:
            undefined = Undefined(*(self.rows(part, 0) for part in undefined))
        return self.rows(bits, self.filler), undefined

    def rows(self, enabled: Array, filler: int) -> Array:
        """Arrange one value for each enabled lane of the source as one row for each group."""
        source = self.source_lanes
        size = round_up(source.repeats * source.per_repeat, self.group)
        every_lane = np.full(size, filler, enabled.dtype)
        every_lane[source.index] = enabled
        rows: Array = every_lane.reshape(-1, self.group)[self.groups]
        return rows


@dataclass(slots=True)
class SelectionPort(Port):
    """Bytes that are read as one bit per lane."""

    period: int | None = None
    """After how many lanes the same bits are used again."""

    def access(self, lanes: Lanes, is_write: bool = False) -> Access:
        return Access(self.tensor, -(-min(lanes.stop, self.period or lanes.stop) // 8))

    def repeats(self, lanes: Lanes) -> Array:
        if self.period and lanes.repeats > 1:
            return np.full(self.access(lanes).reach, lanes.repeats - 1)
        return np.arange(self.access(lanes).reach) * 8 // lanes.per_repeat

    def read(
        self, door: Door, api: str, access: Access, lanes: Lanes
    ) -> tuple[Bits, Undefined | None]:
        packed, undefined = door.read(api, access)
        used = lanes.numbers % self.period if self.period else lanes.index
        if undefined is not None:
            undefined = Undefined(
                unpack_lanes(undefined.bits)[used], np.repeat(undefined.first_read, 8)[used]
            )
        return unpack_lanes(packed)[used], undefined


@dataclass(slots=True)
class ComparisonPort(Port):
    """Bytes that are written one bit per lane: whole repeats, with 0 for a disabled lane."""

    granule: int = 64
    """The number of lanes that the written bits are rounded up to."""

    def access(self, lanes: Lanes, is_write: bool = False) -> Access:
        size = round_up(lanes.repeats * lanes.per_repeat, self.granule) // 8
        return Access(self.tensor, size, None, is_write)

    def repeats(self, lanes: Lanes) -> Array:
        return np.arange(self.access(lanes).reach) * 8 // lanes.per_repeat

    def write(
        self, door: Door, access: Access, lanes: Lanes, bits: Bits, undefined: Undefined | None
    ) -> None:
        def by_bit(enabled: Array) -> Array:
            every_lane = np.zeros(access.reach * 8, enabled.dtype)
            every_lane[lanes.index] = enabled
            return every_lane

        if undefined is not None:
            first_read = by_bit(undefined.first_read).reshape(-1, 8).max(axis=1)
            undefined = Undefined(pack_lanes(by_bit(undefined.bits)), first_read)
        door.write(access, pack_lanes(by_bit(bits)), undefined)


@dataclass(slots=True)
class Supplied:
    """A source that lies in no memory, such as positions: one value or one row for each lane."""

    values: Array


Feed: TypeAlias = Port | Scalar | Supplied
"""What gives a call one of its operands."""
