"""IsInf and its kind, Where, Select, and the comparisons."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.device.vector.calls import CMP_MASK_BYTES, check_whole_repeats
from ascend_opcheck.device.vector.instruction import Instruction
from ascend_opcheck.device.vector.instructions.selection import COMPARE_TO_REGISTER
from ascend_opcheck.device.vector.masks import Mask, Strided
from ascend_opcheck.numerics.dtypes import Array, Bits
from ascend_opcheck.numerics.modes import CmpMode, SelMode
from ascend_opcheck.numerics.rounding import decode, encode
from ascend_opcheck.numerics.spans import Spans, round_up
from ascend_opcheck.operators.definition import (
    BINARY,
    SOURCES,
    UNARY,
    WITH_SCALAR,
    Operand,
    Placed,
    Role,
    Settings,
)
from ascend_opcheck.operators.instructions.built_in import BuiltIn, tensor

_CMP_MASK_LANES = CMP_MASK_BYTES * 8
_RELATIONS: dict[object, Callable[[Array, Array], Array]] = {
    CmpMode.LT: np.less,
    CmpMode.GT: np.greater,
    CmpMode.EQ: np.equal,
    CmpMode.LE: np.less_equal,
    CmpMode.GE: np.greater_equal,
    CmpMode.NE: np.not_equal,
}


def _classify(test: Callable[[Array], Array]) -> Callable[..., Bits]:
    def reference(settings: Settings, src: Bits) -> Bits:
        flags, dtype = test(decode(src, settings.dtype)), settings.dst_dtype
        truth = encode(np.array([0.0, 1.0]), dtype) if dtype.is_float else dtype.array([0, 1])
        return truth.take(flags.view(np.uint8))

    return reference


def _where(settings: Settings, src0: Bits, src1: Bits, condition: Bits) -> Bits:
    return np.where(condition != 0, src0, src1)


def _compare(settings: Settings, src0: Bits, src1: Bits) -> Bits:
    a, b = decode(src0, settings.dtype), decode(src1, settings.dtype)
    if settings.mode is CmpMode.NE and settings.assumptions()["ne_with_nan"] == "false":
        return np.logical_or(a < b, a > b).view(np.uint8)
    return _RELATIONS[settings.mode](a, b).view(np.uint8)


def _masked_compare(settings: Settings, src0: Bits, src1: Bits) -> Bits:
    lanes: Bits = _compare(settings, src0, src1) & _enabled(settings)[: src0.size]
    return lanes


def _mask(settings: Settings) -> Mask:
    return settings.count if settings.mask is None else settings.mask


def _enabled(settings: Settings) -> Array:
    mask, lane = _mask(settings), np.arange(_CMP_MASK_LANES, dtype=np.uint64)
    if isinstance(mask, int):
        return lane < mask
    flags: Array = (np.array(mask, np.uint64).repeat(64) >> (lane % 64)) % 2 == 1
    return flags


class Where(BuiltIn):
    source_choices = SOURCES

    def is_scalar(self, operand: Operand, settings: Settings) -> bool:
        sides = dict(zip(BINARY, (settings.sources or SOURCES[0]).split("-"), strict=True))
        return sides.get(operand) == "scalar"


class Select(BuiltIn):
    def is_scalar(self, operand: Operand, settings: Settings) -> bool:
        return operand.name == "src1" and settings.mode is SelMode.VSEL_TENSOR_SCALAR_MODE

    def period(self, operand: Operand, settings: Settings) -> int | None:
        if not operand.is_packed or settings.mode is not SelMode.VSEL_CMPMASK_SPR:
            return None
        wide = settings.dtype.size == 8
        return int(settings.assumptions()["select_reuse_64bit"]) if wide else settings.per_repeat


class Compare(BuiltIn):
    def count_multiple(self, settings: Settings) -> int:
        return settings.per_repeat

    def check_count(self, settings: Settings) -> None:
        check_whole_repeats(self.name, settings.dtype, settings.count)

    def written(self, settings: Settings) -> int:
        """64-bit types are compared 64 lanes at a time, and the rest is filled with 0."""
        return round_up(settings.count, 64)


class GetCmpMask(BuiltIn):
    """One repeat compared into the CmpMask register, which is then copied out."""

    takes_mask = True

    @property
    def instruction(self) -> Instruction:
        return COMPARE_TO_REGISTER

    def check_count(self, settings: Settings) -> None:
        if settings.count > settings.per_repeat:
            raise Unsupported(
                Rule.MASK_RANGE,
                f"GetCmpMask: a count of {settings.count}, but CmpMask holds the result of one "
                f"repeat, {settings.per_repeat} {settings.dtype} lanes",
                "lower the count, or use Compare",
            )

    def written(self, settings: Settings) -> int:
        return _CMP_MASK_LANES

    def judged(self, settings: Settings, result_lanes: int) -> Spans:
        if settings.assumptions()["cmpmask_idle_bits"] == "zero":
            return Spans.first(result_lanes)
        return Spans.of(_enabled(settings))

    def result_lanes(self, settings: Settings, length: int) -> tuple[int, int]:
        return _CMP_MASK_LANES, 128 * 8

    def run(self, device: Core, placed: Placed, count: int, settings: Settings) -> None:
        assert isinstance(settings.mode, CmpMode)
        sources = tensor(placed, "src0"), tensor(placed, "src1")
        device.vector.compare_to_register(*sources, settings.mode, Strided(_mask(settings)))
        device.vector.get_cmp_mask(tensor(placed, "dst"))


_BITS = (Operand("dst", Role.PACKED),)

OPERATORS = (
    BuiltIn("IsInf", "true where src is infinite", UNARY, _classify(np.isinf)),
    BuiltIn("IsNan", "true where src is NaN", UNARY, _classify(np.isnan)),
    BuiltIn(
        "IsFinite", "true where src is neither NaN nor infinite", UNARY, _classify(np.isfinite)
    ),
    Where(
        "Where",
        "src0 where condition holds, else src1",
        (*BINARY, Operand("condition", Role.CONDITION)),
        _where,
    ),
    Select(
        "Select",
        "src0 where sel_mask has a 1 bit, else src1",
        (*BINARY, Operand("sel_mask", Role.PACKED)),
        _where,
    ),
    Compare("Compare", "one bit per lane: src0 against src1", BINARY, _compare, outputs=_BITS),
    Compare(
        "Compares", "one bit per lane: src against scalar", WITH_SCALAR, _compare, outputs=_BITS
    ),
    GetCmpMask(
        "GetCmpMask",
        "the CmpMask register after one repeat of Compare",
        BINARY,
        _masked_compare,
        outputs=_BITS,
    ),
)
