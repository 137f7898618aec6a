"""Results that are computed a few slabs at a time, as they are read.

A slab is the smallest run of consecutive elements that an operator can work on by itself. For
Softmax of a [2, 3, 4] tensor, that is one row of 4 if `dim` is -1, and 3 x 4 elements if it is 1.
"""

from __future__ import annotations

import math
from collections.abc import Callable

import numpy as np

from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.numerics.dtypes import Bits, DType
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.operators.definition import Shape

CHUNK = 1 << 16
"""About how many elements are computed at once."""
MAX_SLAB = 1 << 26


def shape_of(source: Source) -> Shape:
    return (source.count,) if source.shape is None else source.shape


def check_slab(shape: Shape, axis: int) -> None:
    size = math.prod(shape[axis:])
    if size > MAX_SLAB:
        raise Unsupported(
            Rule.UNSUPPORTED_SHAPE,
            f"the {size:,} elements from axis {axis} of {list(shape)} on would be held in memory "
            f"together, and the limit is {MAX_SLAB:,}",
            "use a smaller shape, or work along a later axis",
        )


class Slabs:
    """An input, cut into slabs that span its axes from `axis` on, and those into batches."""

    def __init__(self, source: Source, axis: int) -> None:
        self._source = source
        shape = shape_of(source) or (1,)
        self.count = math.prod(shape[:axis])
        self.slab_shape = shape[axis:]
        self.per_batch = max(CHUNK // math.prod(max(size, 1) for size in self.slab_shape), 1)
        self.batches = range(-(-self.count // self.per_batch))

    def read(self, batch: int) -> Bits:
        """One batch, with its slabs along the first axis."""
        first, size = batch * self.per_batch, math.prod(self.slab_shape)
        slabs = min(self.per_batch, self.count - first)
        bits = np.empty(slabs * size, self._source.dtype.storage)
        # Drawing an element takes many times its size in scratch memory.
        for start in range(0, bits.size, CHUNK):
            stop = min(start + CHUNK, bits.size)
            bits[start:stop] = self._source.read(first * size + start, first * size + stop)
        return bits.reshape(slabs, *self.slab_shape)


class SlabResult(Source):
    """An output that has one run of elements for each slab of the input."""

    def __init__(
        self, slabs: Slabs, compute: Callable[[Bits], Bits], dtype: DType, shape: Shape
    ) -> None:
        self._slabs, self._compute = slabs, compute
        self.dtype, self.shape, self.count = dtype, shape, math.prod(shape)
        self._latest: tuple[int, Bits] | None = None

    def read(self, start: int, stop: int) -> Bits:
        result = np.empty(stop - start, self.dtype.storage)
        position = start
        while position < stop:
            batch_size = self.count // self._slabs.count * self._slabs.per_batch
            batch, offset = divmod(position, batch_size)
            piece = self._batch(batch)[offset : offset + stop - position]
            result[position - start : position - start + piece.size] = piece
            position += piece.size
        return result

    def _batch(self, batch: int) -> Bits:
        if self._latest is None or self._latest[0] != batch:
            self._latest = batch, self._compute(self._slabs.read(batch)).ravel()
        return self._latest[1]
