"""A tensor that is read a chunk at a time, wherever its elements come from."""

from __future__ import annotations

from abc import ABC, abstractmethod

import numpy as np

from ascend_opcheck.numerics.dtypes import BOOL, Bits, DType
from ascend_opcheck.numerics.spans import ceil_div


class Source(ABC):
    """`count` elements of `dtype`, flat and in row-major order.

    A source keeps no read position, so forked workers may share one.
    """

    dtype: DType
    count: int
    shape: tuple[int, ...] | None = None
    notes: tuple[str, ...] = ()
    """What a report should say about how the elements were read."""

    @abstractmethod
    def read(self, start: int, stop: int) -> Bits:
        """Elements `start` to `stop - 1`, which the caller must not modify."""

    def read_bounds(self, start: int, stop: int) -> tuple[Bits, Bits] | None:
        """For printed text: the lowest and highest value that each element may stand for."""
        return None


class ArraySource(Source):
    def __init__(self, bits: Bits, dtype: DType, shape: tuple[int, ...] | None = None) -> None:
        self.bits = bits
        self.dtype = dtype
        self.count = bits.size
        self.shape = shape

    def read(self, start: int, stop: int) -> Bits:
        return self.bits[start:stop]


class LaneSource(Source):
    """The bits of a packed mask as one bool per lane, least significant bit first."""

    def __init__(self, packed: Source) -> None:
        self.packed = packed
        self.dtype = BOOL
        self.count = packed.count * packed.dtype.bits
        self.notes = packed.notes

    def read(self, start: int, stop: int) -> Bits:
        width = self.packed.dtype.bits
        words = self.packed.read(start // width, ceil_div(stop, width))
        return unpack_lanes(words)[start % width :][: stop - start]


def unpack_lanes(packed: Bits) -> Bits:
    return np.unpackbits(np.ascontiguousarray(packed).view(np.uint8), bitorder="little")


def pack_lanes(lanes: Bits) -> Bits:
    return np.packbits(lanes, bitorder="little")
