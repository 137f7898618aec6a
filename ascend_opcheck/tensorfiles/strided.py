"""A tensor stored with any strides, served in row-major order with bounded memory."""

from __future__ import annotations

import math
from collections.abc import Sequence

import numpy as np
from numpy.lib.stride_tricks import as_strided

from ascend_opcheck.numerics.dtypes import Array, Bits
from ascend_opcheck.numerics.sources import Source

TILE_BYTES = 32 << 20
WINDOW_BYTES = 1 << 20
_CHEAP_GAP_BYTES = 1 << 16  # Reading through this much costs less than a second read.


def row_major_strides(shape: Sequence[int]) -> tuple[int, ...]:
    return tuple(math.prod(shape[axis + 1 :]) for axis in range(len(shape)))


def span(shape: Sequence[int], strides: Sequence[int]) -> int:
    """How many stored elements lie from a tensor's first to its last."""
    if 0 in shape:
        return 0
    return 1 + sum((length - 1) * stride for length, stride in zip(shape, strides, strict=True))


def arranged(stored: Source, shape: tuple[int, ...], strides: Sequence[int]) -> Source:
    """The tensor whose `span` elements are `stored`. Strides count elements."""
    axes = [axis for axis, length in enumerate(shape) if length > 1]
    lengths = tuple(shape[axis] for axis in axes)
    steps = tuple(strides[axis] for axis in axes)
    in_order = 0 in shape or steps == row_major_strides(lengths)
    source = stored if in_order else _Strided(stored, lengths, steps)
    source.shape = shape
    return source


class _Strided(Source):
    """Gathers one tile at a time: a run of slices along one axis, and all the axes after it."""

    def __init__(self, stored: Source, lengths: tuple[int, ...], steps: tuple[int, ...]) -> None:
        self.stored = stored
        self.dtype = stored.dtype
        self.count = math.prod(lengths)
        self.lengths = lengths
        self.steps = steps
        self._tile: tuple[int, Bits] = (0, self.dtype.array([]))

    def read(self, start: int, stop: int) -> Bits:
        bits = np.empty(max(0, min(stop, self.count) - start), self.dtype.storage)
        done = 0
        while done < bits.size:
            first, tile = self._tile
            if not first <= start + done < first + tile.size:
                first, tile = self._tile = self._tile_at(start + done)
            piece = tile[start + done - first :][: bits.size - done]
            bits[done : done + piece.size] = piece
            done += piece.size
        return bits

    def _tile_at(self, position: int) -> tuple[int, Bits]:
        capacity = TILE_BYTES // self.dtype.size
        pitches = row_major_strides(self.lengths)
        axis = next(axis for axis, pitch in enumerate(pitches) if pitch <= capacity)
        slices = capacity // pitches[axis]
        corner = [position // pitches[outer] % self.lengths[outer] for outer in range(axis + 1)]
        corner[axis] -= corner[axis] % slices
        shape = (min(slices, self.lengths[axis] - corner[axis]), *self.lengths[axis + 1 :])
        tile = np.empty(shape, self.dtype.storage)
        self._gather(tile, _dot(corner, self.steps), self.steps[axis:])
        return _dot(corner, pitches), tile.ravel()

    def _gather(self, box: Array, offset: int, steps: tuple[int, ...]) -> None:
        """Fill `box` with the stored elements that start at `offset` and lie `steps` apart.

        One read fetches all from the first element to the last, gaps included. If that is too
        long or mostly gaps, the box is halved along the axis with the largest step.
        """
        size = self.dtype.size
        extent = span(box.shape, steps)
        if extent * size <= min(WINDOW_BYTES, 16 * box.nbytes + _CHEAP_GAP_BYTES):
            window = self.stored.read(offset, offset + extent)
            box[...] = as_strided(window, box.shape, [step * size for step in steps])
            return
        axis = max(range(box.ndim), key=lambda axis: (box.shape[axis] > 1, steps[axis]))
        middle = box.shape[axis] // 2
        before = (slice(None),) * axis
        self._gather(box[(*before, slice(middle))], offset, steps)
        self._gather(box[(*before, slice(middle, None))], offset + middle * steps[axis], steps)


def _dot(indices: Sequence[int], strides: Sequence[int]) -> int:
    return sum(index * stride for index, stride in zip(indices, strides, strict=False))
