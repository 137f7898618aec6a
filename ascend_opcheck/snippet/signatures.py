"""The parameter lists of the calls on tensors, derived from the device's instruction records."""

from __future__ import annotations

from dataclasses import dataclass
from functools import cache

from ascend_opcheck.device.vector.instruction import Instruction, Trait
from ascend_opcheck.numerics.modes import Mode
from ascend_opcheck.snippet.vocabulary import MODE_KINDS, STRUCTS

# Where the vendor's template parameters do not follow from the record.
_IRREGULAR_TEMPLATES = {
    "IsFinite": "SrcT DstT",
    "Where": "T Src0 Src1 SelT",
    "Truncate": "T RoundMode",
}
_EXTRA_OVERLOADS = {
    "ShiftRight": "dst src0 src1 mask repeatTimes repeatParams roundEn",
    "Trunc": "dst src0",
}


@dataclass(frozen=True)
class Signature:
    overloads: tuple[str, ...]
    first_n_templates: tuple[str, ...]
    strided_templates: tuple[str, ...]
    mode_kind: type[Mode] | None


def source_names(instruction: Instruction) -> list[str]:
    return [f"src{index}" for index in range(len(next(iter(instruction.sources))))]


@cache
def mode_kind(instruction: Instruction) -> type[Mode] | None:
    cells = (cell for row in instruction.support.values() for cell in row.values())
    return next((type(cell.modes[0]) for cell in cells if cell.modes), None)


@cache
def signature(instruction: Instruction) -> Signature:
    kind = mode_kind(instruction)
    first_n = _templates(instruction, Trait.FIRST_N_MASK_FLAG in instruction)
    operands = ["dst", *source_names(instruction)]
    if Trait.PACKED_SELECTION in instruction:
        operands.insert(1, "selMask")
    elif Trait.SELECTS in instruction:
        operands.append("condition")
    if kind and MODE_KINDS[kind] not in first_n[0].split():
        operands.append("mode")
    tails = ["count"]
    if Trait.TAKES_SCRATCH in instruction:
        tails.append("sharedTmpBuffer count")
    if Trait.FIRST_N_ONLY not in instruction:
        has_source = any("T" in shape for shape in instruction.sources)
        strides = "repeatParams" if has_source else "dstBlockStride dstRepeatStride"
        tails.append(f"mask repeatTimes {strides}")
    overloads = [" ".join((*operands, tail)) for tail in tails]
    if instruction.name in _EXTRA_OVERLOADS:
        overloads.append(_EXTRA_OVERLOADS[instruction.name])
    return Signature(tuple(overloads), first_n, _templates(instruction, True), kind)


def _templates(instruction: Instruction, has_mask_flag: bool) -> tuple[str, ...]:
    if instruction.name in _IRREGULAR_TEMPLATES:
        return (_IRREGULAR_TEMPLATES[instruction.name],)
    flag = "isSetMask" * has_mask_flag
    config = f"{instruction.name}Config" * (f"{instruction.name}Config" in STRUCTS)
    converts = any(src is not dst for row in instruction.support.values() for src, dst in row)
    types = "DstT SrcT" if converts else "T"
    if Trait.HIGH_LEVEL in instruction:
        return (f"{config} {types}" if config else f"{types} isReuseSource",)
    if Trait.PACKED_RESULT in instruction:
        either_side = ("SrcT DstT isSetMask BinaryConfig",) * ("ST" in instruction.sources)
        return (f"SrcT DstT {flag}", *either_side)
    if Trait.PACKED_SELECTION in instruction:
        return (f"T SelT {flag} BinaryConfig",)
    if "TS" in instruction.sources:
        return (f"T {flag} {'BinaryConfig' * ('ST' in instruction.sources)}", f"T ScalarT {flag}")
    return (f"{types} {flag} {config}",)
