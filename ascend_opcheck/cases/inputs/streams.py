"""Inputs that are computed on demand. Each element depends on its index alone."""

from __future__ import annotations

import math
from collections.abc import Callable
from fractions import Fraction
from functools import cache

import numpy as np

from ascend_opcheck.numerics.dtypes import Array, Bits, DType
from ascend_opcheck.numerics.rounding import encode
from ascend_opcheck.numerics.sources import Source

ReadElements = Callable[[int, int], Bits]
"""Given `start` and `stop`, returns elements `start` to `stop - 1`."""


class Stream(Source):
    def __init__(
        self, read: ReadElements, dtype: DType, count: int, shape: tuple[int, ...] | None = None
    ) -> None:
        self._read = read
        self.dtype = dtype
        self.count = count
        self.shape = shape

    def read(self, start: int, stop: int) -> Bits:
        return self._read(start, stop)


def remembering(source: Source) -> Source:
    """Keep the last chunk, since the model, the reference and the golden writer each ask for it."""
    last: dict[tuple[int, int], Bits] = {}

    def read(start: int, stop: int) -> Bits:
        if (start, stop) not in last:
            last.clear()
            last[start, stop] = source.read(start, stop)
        return last[start, stop]

    return Stream(read, source.dtype, source.count, source.shape)


def padded(source: Source) -> ReadElements:
    """A source's elements, then zeros."""

    def read(start: int, stop: int) -> Bits:
        if stop <= source.count:
            return source.read(start, stop)
        bits = np.zeros(stop - start, source.dtype.storage)
        if start < source.count:
            bits[: source.count - start] = source.read(start, source.count)
        return bits

    return read


def cycle(bits: Bits) -> ReadElements:
    return lambda start, stop: np.resize(np.roll(bits, -(start % bits.size)), stop - start)


@cache
def _counting(storage: np.dtype[np.unsignedinteger]) -> Array:
    return np.arange(1 << 18).astype(storage)


def indices(start: int, stop: int, storage: np.dtype[np.unsignedinteger]) -> Array:
    """`start` to `stop - 1`, wrapping around in an unsigned type."""
    if 1 << 12 <= stop - start <= 1 << 18:
        offsets = _counting(storage)  # Chunks of the usual sizes share one cached array.
    else:
        offsets = np.arange(stop - start).astype(storage)
    numbers: Array = offsets[: stop - start] + storage.type(start % (1 << 8 * storage.itemsize))
    return numbers


def ramp(first: Fraction, step: Fraction, dtype: DType) -> ReadElements:
    """`first + index * step`, with no error carried from one element to the next."""
    if not dtype.is_float:
        origin, stride = (dtype.array(int(number) & dtype.all_ones) for number in (first, step))
        return lambda start, stop: origin + indices(start, stop, dtype.storage) * stride
    # Count in whole numbers and divide last, where float64 can hold them: with a step of 0.1,
    # element 3 is then 3 / 10, and not 3 times a rounded 0.1.
    scale = math.lcm(first.denominator, step.denominator)
    if max(Fraction(1), abs(first), abs(step)) * scale >= 2**53:
        scale = 1
    offset, slope = float(first * scale), float(step * scale)
    return lambda start, stop: encode((offset + np.arange(start, stop) * slope) / scale, dtype)


def patterns_of(dtype: DType) -> int:
    return dtype.highest + 1 if dtype.kind == "bool" else 1 << dtype.bits


def exhaustive(dtype: DType, hold: int) -> ReadElements:
    """Every pattern in turn, each for `hold` elements while other operands run through theirs."""
    if hold == 1 and dtype.kind != "bool":
        return lambda start, stop: indices(start, stop, dtype.storage)
    shift, mask = min(hold.bit_length() - 1, 63), patterns_of(dtype) - 1

    def read(start: int, stop: int) -> Bits:
        index = np.arange(start, stop, dtype=np.uint64)
        return ((index >> shift) & mask).astype(dtype.storage)

    return read
