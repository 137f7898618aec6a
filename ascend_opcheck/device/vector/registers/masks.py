"""Mask registers, and the calls that make one mask from others."""

from __future__ import annotations

import itertools
from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ascend_opcheck.device.memory.access import Access, Undefined
from ascend_opcheck.device.memory.door import Door
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import REPEAT_BYTES
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.registers.contents import (
    Contents,
    deinterleaved,
    halves,
    interleaved,
    joined,
)
from ascend_opcheck.numerics.dtypes import Array, DType
from ascend_opcheck.numerics.sources import pack_lanes, unpack_lanes

MASK_PATTERNS = (
    "ALL",
    *(f"VL{n}" for n in (1, 2, 3, 4, 8, 16, 32, 64, 128)),
    *("M3", "M4", "H", "Q", "ALLF"),
)
MASK_BYTES = REPEAT_BYTES // 8


@dataclass(frozen=True)
class MaskRegister:
    """One bit per byte of a vector. A lane is enabled by the bit of its lowest byte."""

    lanes: Lanes
    first_read: Array | None = None
    """For each bit that a comparison made from undefined values, as `Memory.first_read`; else 0."""

    @classmethod
    def of_bits(cls, bits: Array, first_read: Array | None = None) -> MaskRegister:
        return cls(Lanes.where(bits, REPEAT_BYTES), first_read)

    @classmethod
    def holding(cls, contents: Contents) -> MaskRegister:
        """From one element, 0 or 1, for each bit."""
        undefined = contents.undefined
        return cls.of_bits(contents.bits, undefined.first_read if undefined else None)

    @property
    def bits(self) -> Array:
        bits = np.zeros(self.lanes.repeats * REPEAT_BYTES, np.uint8)
        bits[:: REPEAT_BYTES // self.lanes.per_repeat][self.lanes.index] = 1
        return bits

    @property
    def contents(self) -> Contents:
        if self.first_read is None:
            return Contents(self.bits)
        is_undefined = (self.first_read != 0).astype(np.uint8)
        return Contents(self.bits, Undefined(is_undefined, self.first_read))

    def lanes_of(self, dtype: DType) -> Lanes:
        per_repeat = REPEAT_BYTES // dtype.size
        if per_repeat == self.lanes.per_repeat:
            return self.lanes
        return Lanes.where(self.bits[:: dtype.size], per_repeat)

    def shifted(self, places: int) -> MaskRegister:
        """The mask in which each lane has the bit that lies `places` above its own."""
        return MaskRegister.holding(self.contents.rearranged(lambda each: np.roll(each, -places)))


def require_defined(door: Door, api: str, mask: MaskRegister, dtype: DType) -> None:
    """For a mask that decides which bytes of the buffer are touched."""
    if mask.first_read is None:
        return
    first_read = mask.first_read[:: dtype.size]
    if first_read.any():
        undefined = Undefined(first_read != 0, first_read)
        raise door.undefined_error(undefined, f"{api} takes its mask from them")


def spoil_lanes(door: Door, register: Tensor, mask: MaskRegister) -> None:
    """After a masked call: a lane whose mask bit was undefined is undefined."""
    if mask.first_read is not None:
        spoil(door, register, mask.first_read[:: register.dtype.size])


def spoil(door: Door, register: Tensor, first_read: Array) -> None:
    """Make those lanes undefined for which `first_read` is not 0."""
    lanes, dtype = np.flatnonzero(first_read), register.dtype
    undefined = Undefined(np.full(lanes.size, dtype.all_ones, dtype.storage), first_read[lanes])
    door.write(Access(register, register.length, lanes, is_write=True), 0, undefined)


def unpacked_bits(packed: Contents) -> Contents:
    """Bytes as one element for each bit."""
    if packed.undefined is None:
        return Contents(unpack_lanes(packed.bits))
    is_undefined = unpack_lanes(packed.undefined.bits)
    first_read = np.repeat(packed.undefined.first_read, 8) * is_undefined
    return Contents(unpack_lanes(packed.bits), Undefined(is_undefined, first_read))


def packed_bits(bits: Contents) -> Contents:
    if bits.undefined is None:
        return Contents(pack_lanes(bits.bits))
    first_read = bits.undefined.first_read.reshape(-1, 8).max(axis=1)
    return Contents(pack_lanes(bits.bits), Undefined(pack_lanes(bits.undefined.bits), first_read))


def combine(logic: Callable[..., Array], *masks: MaskRegister) -> MaskRegister:
    """Bit by bit. An undefined bit spoils the result only if trying 0 and 1 there changes it."""
    guesses = []
    first_read = np.zeros(REPEAT_BYTES, np.uint32)
    for mask in masks:
        bits = mask.bits != 0
        if mask.first_read is None:
            guesses.append([bits])
        else:
            is_undefined = mask.first_read != 0
            guesses.append([bits & ~is_undefined, bits | is_undefined])
            first_read = np.maximum(first_read, mask.first_read)
    results = np.array([logic(*guess) for guess in itertools.product(*guesses)])
    varies = results.any(axis=0) != results.all(axis=0)
    return MaskRegister.of_bits(results[0], first_read * varies if varies.any() else None)


def for_pair(mask: MaskRegister) -> MaskRegister:
    """Its 32-bit lanes, as the 64-bit lanes of two vectors."""
    spread = mask.contents.placed(slice(None, None, 2), 2 * REPEAT_BYTES)
    return MaskRegister.holding(spread)


def from_pair(mask: MaskRegister) -> MaskRegister:
    return MaskRegister.holding(mask.contents.part(slice(None, None, 2)))


def pack(mask: MaskRegister, is_high: bool) -> MaskRegister:
    """The even bits, in one half. The other half is 0."""
    even_bits = mask.contents.part(slice(None, None, 2))
    middle = REPEAT_BYTES // 2
    half = slice(middle, None) if is_high else slice(middle)
    return MaskRegister.holding(even_bits.placed(half, REPEAT_BYTES))


def unpack(mask: MaskRegister, is_high: bool) -> MaskRegister:
    low, high = halves(mask.contents)
    half = high if is_high else low
    return MaskRegister.holding(half.placed(slice(None, None, 2), REPEAT_BYTES))


def interleave(
    first: MaskRegister, second: MaskRegister, dtype: DType
) -> tuple[MaskRegister, MaskRegister]:
    low, high = halves(interleaved(first.contents, second.contents, dtype.size))
    return MaskRegister.holding(low), MaskRegister.holding(high)


def deinterleave(
    first: MaskRegister, second: MaskRegister, dtype: DType
) -> tuple[MaskRegister, MaskRegister]:
    even, odd = deinterleaved(joined([first.contents, second.contents]), dtype.size)
    return MaskRegister.holding(even), MaskRegister.holding(odd)
