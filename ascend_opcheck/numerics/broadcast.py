"""NumPy's broadcasting, for tensors that are read a chunk at a time."""

from __future__ import annotations

import math
from collections.abc import Iterable

import numpy as np

from ascend_opcheck.numerics.dtypes import Array, Bits
from ascend_opcheck.numerics.sources import Source

_LONGEST_READ = 1 << 18


def broadcast_shape(shapes: Iterable[tuple[int, ...]]) -> tuple[int, ...] | None:
    """None if the shapes do not broadcast together."""
    try:
        return np.broadcast_shapes(*shapes)
    except ValueError:
        return None


class Broadcast(Source):
    """A source of one shape, repeated to fill a larger one."""

    def __init__(self, source: Source, own: tuple[int, ...], shape: tuple[int, ...]) -> None:
        self._source = source
        self.dtype = source.dtype
        self.count = math.prod(shape)
        self.shape = shape
        # For each axis along which the source varies: its stride in the result, its size, and its
        # stride in the source. Shapes are aligned at their ends, so axes count from there.
        self._axes = [
            (math.prod(shape[::-1][:back]), size, math.prod(own[::-1][:back]))
            for back, size in enumerate(reversed(own))
            if size > 1
        ]

    def read(self, start: int, stop: int) -> Bits:
        if start >= stop:
            return np.empty(0, self.dtype.storage)
        index = np.arange(start, stop, dtype=np.int64)
        places = np.zeros_like(index)
        for stride, size, source_stride in self._axes:
            places += index // stride % size * source_stride
        return self._gather(places)

    def _gather(self, places: Array) -> Bits:
        low, high = int(places.min()), int(places.max()) + 1
        if high - low <= max(places.size, _LONGEST_READ):
            gathered: Bits = self._source.read(low, high)[places - low]
            return gathered
        # The chunk wraps from the end of a long row to its start. Halving it isolates that jump,
        # so the row is never read whole.
        middle = places.size // 2
        return np.concatenate([self._gather(places[:middle]), self._gather(places[middle:])])
