"""Sets of element indices, kept as sorted half-open ranges, and the rounding of their bounds."""

from __future__ import annotations

from dataclasses import dataclass

import numpy as np

from ascend_opcheck.errors import counted
from ascend_opcheck.numerics.dtypes import Array


def ceil_div(number: int, divisor: int) -> int:
    return -(-number // divisor)


def round_up(number: int, multiple: int) -> int:
    return ceil_div(number, multiple) * multiple


@dataclass(frozen=True)
class Spans:
    ranges: tuple[tuple[int, int], ...]

    @classmethod
    def first(cls, count: int) -> Spans:
        return cls(((0, count),) if count else ())

    @classmethod
    def of(cls, flags: Array, offset: int = 0) -> Spans:
        """The positions of the true flags."""
        edges = np.flatnonzero(np.diff(flags.astype(np.int8), prepend=0, append=0)) + offset
        return cls(tuple(zip(edges[::2].tolist(), edges[1::2].tolist(), strict=True)))

    @property
    def count(self) -> int:
        return sum(stop - start for start, stop in self.ranges)

    @property
    def stop(self) -> int:
        return self.ranges[-1][1] if self.ranges else 0

    def without(self, subset: Spans) -> Spans:
        """The members that are not in `subset`, all of whose positions must be members."""
        if not subset.ranges:
            return self
        # Membership flips at every bound of either set, so two bounds at one position cancel.
        bounds, times = np.unique(np.array(self.ranges + subset.ranges), return_counts=True)
        edges = bounds[times % 2 == 1].tolist()
        return Spans(tuple(zip(edges[::2], edges[1::2], strict=True)))

    def flags(self, start: int, stop: int) -> Array | None:
        """Which of these positions are members; None when all are."""
        if any(low <= start and stop <= high for low, high in self.ranges):
            return None
        edges = np.array(self.ranges, dtype=np.int64).ravel()
        inside: Array = np.searchsorted(edges, np.arange(start, stop), side="right") % 2 == 1
        return inside

    def __str__(self) -> str:
        shown = [
            str(low) if high == low + 1 else f"{low} to {high - 1}" for low, high in self.ranges[:4]
        ]
        more = len(self.ranges) - len(shown)
        text = ", ".join(shown)
        if more:
            text += f" and {counted(more, 'more range')}"
        return text
