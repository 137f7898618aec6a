"""The device rules: stable codes, what each means, and the error that carries one."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum

from ascend_opcheck.errors import Location


class Rule(Enum):
    """A member's value is its code, its explanation and the usual way out."""

    UNSUPPORTED_PRODUCT = (
        "unsupported-product",
        "The product does not have this API. On some products the call compiles to nothing.",
        "choose a product that has it; `opcheck list OP` shows them",
    )
    UNSUPPORTED_DTYPE = (
        "unsupported-dtype",
        "The API does not take this type, or this pair of types, on this product.",
        "use a listed type; `opcheck list OP` shows them",
    )
    UNSUPPORTED_MODE = (
        "unsupported-mode",
        "The API does not have this round, compare, select, merge or saturation mode for these "
        "types on this product.",
        "use a listed mode; `opcheck list OP` shows them",
    )
    UNSUPPORTED_SHAPE = (
        "unsupported-shape",
        "The operator has no result for this shape, such as the maximum of an empty row or a "
        "`dim` that the tensor lacks, or the shape is past a limit of its reference.",
        "change the shape or the parameter that the message names",
    )
    BAD_POSITION = (
        "bad-position",
        "Vector operands live in the Unified Buffer: at VECIN, VECOUT or VECCALC.",
        "copy the data to a tensor at VECIN, VECOUT or VECCALC first",
    )
    MISALIGNED = (
        "misaligned",
        "A vector operand starts on a 32-byte boundary; those of GetCmpMask and SetCmpMask on a "
        "16-byte one.",
        "start the operand on a boundary, and skip leading elements with a bitwise mask",
    )
    OVERLAP = (
        "overlap",
        "High-level APIs (IsInf, Where, Floor and their kind) allow no overlap of source and "
        "destination. Basic APIs allow the two to coincide exactly within a repeat, but no repeat "
        "may read what an earlier one wrote, except when Add, Sub, Mul, Max or Min accumulates "
        "into src1 with a repeat stride of 0.",
        "give the destination its own bytes",
    )
    OUT_OF_BOUNDS = (
        "out-of-bounds",
        "An enabled lane lies past the end of its tensor, or a tensor past the end of the buffer.",
        "lengthen the tensor, or lower the count, repeats or strides",
    )
    BUFFER_TOO_SMALL = (
        "buffer-too-small",
        "The tensors do not fit the Unified Buffer, or a tensor is below the size that the API "
        "demands: 128 bytes for GetCmpMask, and more than none for sharedTmpBuffer.",
        "process the data in smaller tiles, or enlarge the tensor named",
    )
    MASK_RANGE = (
        "mask-range",
        "A mask names lanes that a repeat does not have: 128 for 16-bit types, 64 for 32-bit and "
        "32 for 64-bit ones. In counter mode the count is the low word, and the high word is 0.",
        "keep the mask within one repeat; an array is {low, high}, but SetVectorMask(high, low)",
    )
    REPEAT_RANGE = (
        "repeat-range",
        "repeatTimes and the strides are 8-bit fields (unary block strides 16-bit), and a "
        "destination block stride of 0 is undefined.",
        "split the call into pieces of at most 255 repeats, or use the first-n form",
    )
    COUNT_ALIGNMENT = (
        "count-alignment",
        "First-n Compare and Compares need a whole number of 256-byte repeats. Atlas A2 and A3 "
        "silently drop a partial one.",
        "round the count up to a whole repeat and ignore the extra bits",
    )
    UNINITIALIZED_READ = (
        "uninitialized-read",
        "An enabled lane's result depends on bytes that were never written.",
        "give the tensor values under `inputs`, write it first, or mask those lanes off",
    )
    MASK_NOT_RESTORED = (
        "mask-not-restored",
        "Counter mode, or a mask set by hand, is left on. The next call inherits it: a strided "
        "call then reads its mask as a total count and ignores repeatTimes.",
        "call SetMaskNorm() and ResetMask() when the manual section ends",
    )
    ARGUMENT_IGNORED = (
        "argument-ignored",
        "The product ignores an argument that looks as if it were meant to matter.",
        "pass the placeholder that the API documents, or use a form that honours the argument",
    )
    NO_OP = (
        "no-op",
        "The call enables no lane: its count, mask or repeatTimes is 0. A repeatTimes of 256 "
        "becomes 0 in a uint8_t.",
        "guard the call with `if`, and keep repeatTimes at or below 255",
    )
    WROTE_PAST_COUNT = (
        "wrote-past-count",
        "The program writes elements of an output beyond `count`, where a neighbour's data may be.",
        "handle the tail with a shorter mask, counter mode or the first-n form",
    )
    INTEGER_WRAPPED = (
        "integer-wrapped",
        "A value does not fit the C type that it is stored in or passed as, so it changes: "
        "256 in a uint8_t is 0.",
        "use a wider type, or split the work so that the value fits",
    )
    UNSETTLED = (
        "unsettled",
        "The vendor's documents and code disagree on what this product does here. The model "
        "follows the documents.",
        "confirm the result on a device, or use the first-n form",
    )
    INPUT_WRITTEN = (
        "input-written",
        "The subject changed an input. In a network, whatever reads that tensor next gets the "
        "changed values.",
        "write only to the outputs, and copy an input before using it as scratch space",
    )
    WEAK_CASE = (
        "weak-case",
        "The cases of one name and dtype can hardly fail: drawn inputs leave a plugin's goldens "
        "nearly all NaN, infinity or zero, or the tolerance would accept zeros for goldens that "
        "are not.",
        "draw the inputs from a range that suits the operator, or tighten the tolerance",
    )
    STALE_OUTPUT = (
        "stale-output",
        "A device's output is older than the inputs beside it, so it was left by an earlier run, "
        "perhaps of an earlier kernel.",
        "run the device again; copy trees with their times, as `cp -a` and `rsync -a` do",
    )
    DEFAULT_DROPPED = (
        "default-dropped",
        "A case's `params` replace those at the top of the file, so an entry that it does not "
        "repeat is lost.",
        "repeat the entry in the case, with the value that it should have there",
    )

    def __init__(self, code: str, explanation: str, fix: str) -> None:
        self.code = code
        self.explanation = explanation
        self.fix = fix


WARNINGS = (
    Rule.MASK_NOT_RESTORED,
    Rule.ARGUMENT_IGNORED,
    Rule.NO_OP,
    Rule.WROTE_PAST_COUNT,
    Rule.INTEGER_WRAPPED,
    Rule.UNSETTLED,
    Rule.INPUT_WRITTEN,
    Rule.WEAK_CASE,
    Rule.STALE_OUTPUT,
    Rule.DEFAULT_DROPPED,
)
ERRORS = tuple(rule for rule in Rule if rule not in WARNINGS)


@dataclass(frozen=True)
class Notice:
    """One rule, broken at one place."""

    code: str
    message: str
    fix: str
    location: Location | None = None

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        return f"{place}[{self.code}] {self.message}"


class DeviceError(Exception):
    """Something that the hardware forbids."""

    def __init__(self, rule: Rule, message: str, fix: str = "") -> None:
        super().__init__(rule, message, fix)
        self.rule = rule
        self.code = rule.code
        self.message = message
        self.fix = fix or rule.fix

    def notice(self, location: Location | None) -> Notice:
        return Notice(self.code, self.message, self.fix, location)

    def __str__(self) -> str:
        return f"[{self.code}] {self.message}"


class Unsupported(DeviceError):
    """A combination outside the product's tables, which an axis may leave out."""
