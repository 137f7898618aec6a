"""Several records read as one tensor."""

from __future__ import annotations

from bisect import bisect_left, bisect_right
from collections.abc import Iterable, Iterator, Sequence
from itertools import accumulate

import numpy as np

from ascend_opcheck.numerics.dtypes import Bits
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.tensorfiles.print_precision import PrintedSource

_MOST_MERGED = 1 << 14


class JoinedSource(Source):
    """Sources of one dtype, end to end."""

    def __init__(self, records: Iterable[Source]) -> None:
        self.parts = parts = list(_merge_short(records))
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


def _merge_short(records: Iterable[Source]) -> Iterator[Source]:
    """Make one source of each run of short printed records.

    A log may have 100,000 records of a few values each, and a source has a fixed cost in memory
    and for every read.
    """
    run: list[PrintedSource] = []
    count = 0
    for record in records:
        if run and not (count + record.count <= _MOST_MERGED and _is_like(record, run[0])):
            yield _merged(run)
            run, count = [], 0
        if isinstance(record, PrintedSource) and record.count <= _MOST_MERGED:
            run.append(record)
            count += record.count
        else:
            yield record
    if run:
        yield _merged(run)


def _is_like(record: Source, first: PrintedSource) -> bool:
    return isinstance(record, PrintedSource) and record.style == first.style


def _merged(run: Sequence[PrintedSource]) -> Source:
    bits = np.concatenate([record.bits for record in run])
    printed = np.concatenate([record.printed for record in run])
    merged = PrintedSource(bits, run[0].dtype, printed, run[0].style)
    merged.notes = tuple(dict.fromkeys(note for record in run for note in record.notes))
    return merged
