"""Several records read as one tensor."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterator, Sequence
from itertools import accumulate

import numpy as np

from ascend_opcheck.numerics.dtypes import Bits
from ascend_opcheck.numerics.sources import Source


class JoinedSource(Source):
    """Sources of one dtype, end to end."""

    def __init__(self, parts: Sequence[Source]) -> None:
        self.parts = parts
        self.starts = [0, *accumulate(part.count for part in parts)]
        self.dtype = parts[0].dtype
        self.count = self.starts[-1]
        self.notes = tuple(dict.fromkeys(note for part in parts for note in part.notes))

    def read(self, start: int, stop: int) -> Bits:
        return self._join([part.read(low, high) for part, low, high in self._cover(start, stop)])

    def read_bounds(self, start: int, stop: int) -> tuple[Bits, Bits] | None:
        cover = list(self._cover(start, stop))
        bounds = [part.read_bounds(low, high) for part, low, high in cover]
        if not any(bounds):
            return None
        lowest, highest = [], []
        for pair, (part, low, high) in zip(bounds, cover, strict=True):
            if pair is None:  # This part is exact, so each element is its own bounds.
                bits = part.read(low, high)
                pair = (bits, bits)
            lowest.append(pair[0])
            highest.append(pair[1])
        return self._join(lowest), self._join(highest)

    def _cover(self, start: int, stop: int) -> Iterator[tuple[Source, int, int]]:
        """Each part that the range touches, with the range within that part."""
        last = bisect_left(self.starts, min(stop, self.count))
        for index in range(bisect_right(self.starts, start) - 1, last):
            part, first = self.parts[index], self.starts[index]
            yield part, max(start - first, 0), min(stop - first, part.count)

    def _join(self, pieces: Sequence[Bits]) -> Bits:
        return np.concatenate([self.dtype.array([]), *pieces])
