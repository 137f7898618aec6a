"""The mask mode and register: which lanes each form of call enables, and what it leaves behind."""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TypeAlias

from ascend_opcheck.device.assumptions import Assumptions
from ascend_opcheck.device.journal import Journal, Step
from ascend_opcheck.device.products import MAX_REPEATS, Arch, Product
from ascend_opcheck.device.rules import DeviceError, Rule, Unsupported
from ascend_opcheck.device.vector.instruction import Instruction, Trait
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.errors import Location
from ascend_opcheck.numerics.dtypes import DType

ALL_ONES = (1 << 128) - 1
MAX_COUNTER = (1 << 32) - 1
_WORD = (1 << 64) - 1
_COMPARES_TO_TENSOR = Trait.PACKED_RESULT | Trait.IGNORES_MASK_FLAG

Mask: TypeAlias = int | tuple[int, int]
"""A number of leading lanes, or the bits as `(low, high)`."""


@dataclass(frozen=True)
class FirstN:
    """The form of a call that takes a count, and computes that many leading elements."""

    count: int
    set_mask: bool = True


@dataclass(frozen=True)
class Strided:
    """The form of a call that takes a mask, a number of repeats and strides."""

    mask: Mask | None
    """None for the overloads that have no mask argument and read the register."""
    repeats: int = 1
    strides: tuple[int, ...] | None = None
    """The fields of the repeat parameters in the vendor's order: block strides, then repeat."""
    set_mask: bool = True


Extent: TypeAlias = FirstN | Strided


def _ones(count: int) -> int:
    return (1 << min(count, 128)) - 1


def mask_bits(api: str, mask: Mask, per_repeat: int) -> int:
    """A normal-mode mask argument as bits, refused if it names lanes that a repeat lacks."""
    if isinstance(mask, int):
        if not 0 <= mask <= per_repeat:
            raise DeviceError(
                Rule.MASK_RANGE,
                f"{api}: a mask of {mask} lanes, but a repeat has {per_repeat}",
                f"use 1 to {per_repeat} lanes; a bit pattern goes in an array, {{low, high}}",
            )
        return _ones(mask)
    low, high = mask
    bits = high << 64 | low
    if not (0 <= low <= _WORD and 0 <= high <= _WORD) or bits >> per_repeat:
        raise DeviceError(
            Rule.MASK_RANGE,
            f"{api}: the mask {{{low:#x}, {high:#x}}} has bits beyond a repeat's {per_repeat} "
            "lanes",
        )
    return bits


class MaskUnit:
    def __init__(self, product: Product, assume: Assumptions, journal: Journal) -> None:
        self._product = product
        self._assume = assume
        self._journal = journal
        # Arch 3510 emulates masks in software, so most calls leave the register alone.
        self._emulated = product.arch is Arch.V3510
        # Archs 3510 and 3002 count lanes in predicate registers, and others in the mask register.
        self._has_predicates = product.arch in (Arch.V3510, Arch.V3002)
        self.counter_mode = False
        self.register = ALL_ONES
        self._set_by_hand = False
        self._mask_set_at: Location | None = None
        self._counter_set_at: Location | None = None
        self._counter_used_by_hand = False

    def __str__(self) -> str:
        if self.counter_mode:
            return f"counter mode, count {self.register & MAX_COUNTER}"
        if self.register == ALL_ONES:
            return "normal mode, mask all ones"
        return f"normal mode, mask {self.register:#x}"

    def set_norm(self) -> None:
        """SetMaskNorm."""
        self._require("SetMaskNorm")
        self.counter_mode = False
        self._trace("SetMaskNorm")

    def set_count(self) -> None:
        """SetMaskCount."""
        self._require("SetMaskCount")
        self.counter_mode = True
        self._counter_set_at = self._journal.location
        self._counter_used_by_hand = False
        self._trace("SetMaskCount")

    def set_words(self, high: int, low: int) -> None:
        """SetVectorMask(maskHigh, maskLow), which stores both words unchecked."""
        self._require("SetVectorMask", on_1001=True)
        self._store_by_hand((high & _WORD) << 64 | low & _WORD)

    def set_length(self, dtype: DType, length: int, *, counter: bool = False) -> None:
        """SetVectorMask<T, mode>(len). It never switches the mode."""
        if counter:
            self._require("SetVectorMask<T, COUNTER>")
        else:
            self._require("SetVectorMask", on_1001=True)
        if length < 0:
            raise DeviceError(
                Rule.MASK_RANGE, f"SetVectorMask: a length of {length}", "pass 0 or more"
            )
        if counter:
            self._store_by_hand(length & _WORD)
        elif length == 32 and dtype.size == 8:
            self._store_by_hand(ALL_ONES)  # A whole repeat of a 64-bit type sets both words.
        else:
            self._store_by_hand(_ones(length))

    def reset(self) -> None:
        """ResetMask. It never switches the mode."""
        self._require("ResetMask")
        self._store(ALL_ONES)
        self._trace("ResetMask")

    def restore(self) -> None:
        self.counter_mode = False
        self._store(ALL_ONES)

    def warn_if_not_restored(self) -> None:
        if self.counter_mode:
            self._journal.warn(
                Rule.MASK_NOT_RESTORED,
                "counter mode is still on at the end, and the next call would inherit it",
                location=self._counter_set_at,
            )
        elif self._set_by_hand and self.register != ALL_ONES:
            self._journal.warn(
                Rule.MASK_NOT_RESTORED,
                f"the mask {self.register:#x}, set by hand, is still on at the end",
                "call ResetMask() after the last call that uses it",
                self._mask_set_at,
            )

    def enable(self, instruction: Instruction, extent: Extent, per_repeat: int) -> Lanes:
        """The lanes of a call; the state changes as the product's own code changes it."""
        if not extent.set_mask and Trait.IGNORES_MASK_FLAG in instruction:
            self._warn_ignored(instruction, "isSetMask=false; it uses its own mask argument")
            extent = replace(extent, set_mask=True)
        if isinstance(extent, FirstN):
            return self._first_n(instruction, extent, per_repeat)
        return self._strided(instruction, extent, per_repeat)

    def every_lane(self, instruction: Instruction, repeats: int, per_repeat: int) -> Lanes:
        """The lanes of a call that has repeats but no mask."""
        if not 0 <= repeats <= MAX_REPEATS:
            raise DeviceError(
                Rule.REPEAT_RANGE, f"{instruction.name}: repeatTimes is {repeats}, outside 0 to 255"
            )
        if repeats == 0:
            self._empty_call(instruction, "repeatTimes")
        return Lanes.first(repeats * per_repeat, per_repeat)

    def leave(self, register: int) -> None:
        """Record the mask that a call's own last step sets, where masks are in hardware."""
        if not self._has_predicates:
            self._store(register)

    def _first_n(self, instruction: Instruction, extent: FirstN, per_repeat: int) -> Lanes:
        count = extent.count
        if not 0 <= count <= MAX_COUNTER:
            raise DeviceError(
                Rule.OUT_OF_BOUNDS,
                f"{instruction.name}: a count of {count}",
                "pass 1 or more, within the tensor",
            )
        if not extent.set_mask:
            if Trait.FIRST_N_MASK_FLAG not in instruction:
                raise DeviceError(
                    Rule.UNSUPPORTED_MODE,
                    f"first-n {instruction.name} has no isSetMask flag",
                    "use the strided form with MASK_PLACEHOLDER",
                )
            if not self._emulated:
                self._warn_if_flag_is_unsettled(instruction, "in the first-n form")
                lanes = self._from_register(instruction, 1, per_repeat)
                if count not in (1, lanes.count):
                    self._warn_ignored(
                        instruction, f"its count of {count}; the mask enables {lanes.count}"
                    )
                return lanes
            self._warn_ignored(instruction, f"isSetMask=false and computes its count of {count}")
        elif not self._emulated and not self._ignores_mask(instruction):
            self._finish_first_n(instruction, count, per_repeat)
        if count == 0:
            self._empty_call(instruction, "count")
        return Lanes.first(count, per_repeat)

    def _finish_first_n(self, instruction: Instruction, count: int, per_repeat: int) -> None:
        """Leave the state as a first-n call does on a product with hardware masks."""
        self.counter_mode = False
        if self._has_predicates:
            return
        if self._product.arch is not Arch.V1001:
            self._store(ALL_ONES)
        elif count:
            # With no counter mode, the call is whole repeats and then one for the tail, each
            # under its own mask. Only Select resets the mask after the tail.
            tail = count % per_repeat
            if tail and Trait.PACKED_SELECTION in instruction:
                self._store(ALL_ONES)
            else:
                self._store(_ones(tail or per_repeat))

    def _strided(self, instruction: Instruction, extent: Strided, per_repeat: int) -> Lanes:
        api, mask, repeats = instruction.name, extent.mask, extent.repeats
        if not 0 <= repeats <= MAX_REPEATS:
            raise DeviceError(
                Rule.REPEAT_RANGE, f"{api}: repeatTimes is {repeats}, outside 0 to 255"
            )
        if mask is None or not extent.set_mask:
            if mask not in (None, 0, (0, 0)):
                self._warn_ignored(instruction, "its mask argument under isSetMask=false")
            if isinstance(mask, int):
                self._warn_if_flag_is_unsettled(instruction, "with a contiguous mask")
            return self._from_register(instruction, repeats, per_repeat)
        if self._ignores_mask(instruction):
            if mask not in (0, (0, 0)) and mask_bits(api, mask, per_repeat) != _ones(per_repeat):
                self._warn_ignored(instruction, "its mask and compares every lane")
            return self._normal_mode_lanes(instruction, ALL_ONES, repeats, per_repeat)
        if self._counting():
            return self._counter_mode_lanes(
                instruction, self._count_from_argument(instruction, mask), repeats, per_repeat
            )
        bits = mask_bits(api, mask, per_repeat)
        if isinstance(mask, tuple) or not self._has_predicates:
            self._store(bits)
        return self._normal_mode_lanes(instruction, bits, repeats, per_repeat)

    def _from_register(self, instruction: Instruction, repeats: int, per_repeat: int) -> Lanes:
        if self._counting():
            self._counter_used_by_hand = True
            return self._counter_mode_lanes(instruction, self.register, repeats, per_repeat)
        return self._normal_mode_lanes(instruction, self.register, repeats, per_repeat)

    def _count_from_argument(self, instruction: Instruction, mask: Mask) -> int:
        """What a mask argument means in counter mode.

        Hardware masks expand a plain number n to n one bits whatever the mode, so that it is read
        as a count of 2^n - 1. That is rarely meant, and neither is a mask argument that follows a
        counter set by hand: both suggest a forgotten SetMaskNorm.
        """
        api = instruction.name
        if isinstance(mask, tuple):
            if mask[1]:
                raise DeviceError(
                    Rule.MASK_RANGE,
                    f"{api}: counter mode is on, but the mask's high word is {mask[1]:#x}",
                    "pass {count, 0}, or call SetMaskNorm() first",
                )
            count = mask[0]
        elif not 0 <= mask <= MAX_COUNTER:
            raise DeviceError(Rule.MASK_RANGE, f"{api}: a counter of {mask}, outside 0 to 2^32 - 1")
        else:
            count = mask if self._emulated else _ones(mask)
        if self._counter_used_by_hand or (isinstance(mask, int) and not self._emulated):
            self._journal.warn(
                Rule.MASK_NOT_RESTORED,
                f"{api}: counter mode is still on, so its mask is read as a total count of "
                f"{count & MAX_COUNTER}",
                "call SetMaskNorm() first, or pass the count as {count, 0}",
            )
        if not self._emulated or Trait.PACKED_SELECTION in instruction:
            self._store(count)
        return count

    def _counter_mode_lanes(
        self, instruction: Instruction, register: int, repeats: int, per_repeat: int
    ) -> Lanes:
        count = register & MAX_COUNTER
        if register > MAX_COUNTER:
            self._warn_ignored(instruction, f"all but the low 32 bits of the counter {register:#x}")
        if repeats > 1:
            self._warn_ignored(
                instruction, f"repeatTimes={repeats} in counter mode and computes {count}"
            )
        if count == 0:
            self._empty_call(instruction, "counter")
        return Lanes.first(count, per_repeat)

    def _normal_mode_lanes(
        self, instruction: Instruction, bits: int, repeats: int, per_repeat: int
    ) -> Lanes:
        if repeats == 0:
            self._empty_call(instruction, "repeatTimes")
        elif not bits & _ones(per_repeat):
            message = f"{instruction.name}: the mask enables no lane"
            if self._product.arch in (Arch.V1001, Arch.V2002):
                raise DeviceError(Rule.MASK_RANGE, message, "guard the call with `if`")
            self._journal.warn(Rule.NO_OP, message, "guard the call with `if`, or set a mask")
        return Lanes.masked(bits, per_repeat, repeats)

    def _warn_if_flag_is_unsettled(self, instruction: Instruction, form: str) -> None:
        """Arch 3002's pages describe isSetMask=false, but its code uses the call's argument."""
        if self._product.arch is Arch.V3002:
            self._journal.warn(
                Rule.UNSETTLED,
                f"{instruction.name} on {self._product} may not obey isSetMask=false {form}",
            )

    def _counting(self) -> bool:
        if not self.counter_mode or self._assume.rely_on("counter_mode") != "obeyed":
            return False
        if self._assume.is_open("counter_mode"):
            self._journal.warn(Rule.UNSETTLED, f"{self._product} may not obey counter mode")
        return True

    def _ignores_mask(self, instruction: Instruction) -> bool:
        """Older products compare to a tensor without reading or writing the mask state."""
        return not self._has_predicates and _COMPARES_TO_TENSOR in instruction

    def _empty_call(self, instruction: Instruction, argument: str) -> None:
        message = f"{instruction.name}: {argument} is 0, so the call does nothing"
        if self._assume.rely_on("empty_call") == "error":
            raise DeviceError(Rule.REPEAT_RANGE, message, Rule.NO_OP.fix)
        self._journal.warn(Rule.NO_OP, message)

    def _warn_ignored(self, instruction: Instruction, what: str) -> None:
        self._journal.warn(
            Rule.ARGUMENT_IGNORED, f"{instruction.name} on {self._product} ignores {what}"
        )

    def _store(self, register: int) -> None:
        self.register = register
        self._set_by_hand = False

    def _store_by_hand(self, register: int) -> None:
        self.register = register
        self._set_by_hand = True
        self._mask_set_at = self._journal.location
        self._trace("SetVectorMask")

    def _trace(self, call: str) -> None:
        if self._journal.steps is not None:
            self._journal.steps.append(Step(call, self._journal.location, str(self)))

    def _require(self, api: str, *, on_1001: bool = False) -> None:
        arch = self._product.arch
        if arch is Arch.VECTOR_CORE or (arch is Arch.V1001 and not on_1001):
            raise Unsupported(
                Rule.UNSUPPORTED_PRODUCT,
                f"{self._product} has no {api}",
                "pass the mask to each call, or use the first-n form",
            )
