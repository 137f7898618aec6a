"""The vector unit's small registers, through which one call hands a value to a later one."""

from __future__ import annotations

from dataclasses import dataclass
from typing import NamedTuple

from ascend_opcheck.device.memory.access import Undefined
from ascend_opcheck.device.vector.instruction import LaneContext
from ascend_opcheck.numerics.dtypes import Array, Bits


class Search(NamedTuple):
    """What a maximum or minimum went through. Few kernels ask, so the answer is found on demand."""

    kind: str
    context: LaneContext
    values: Bits
    undefined: Undefined | None
    positions: Array | None
    """None where the vendor says that the register's index is not the right one."""


@dataclass
class SpecialRegisters:
    """Each is None until a call has given it a documented value."""

    last_sum: tuple[int, Undefined | None] | None = None
    last_search: Search | None = None
    cast_scale: int | None = None
    """The pattern of the half that SetDeqScale was given."""
    merged_counts: tuple[int, ...] | None = None
    """How many records of each of its four queues MrgSort took."""
