"""Truncate, Floor and their kind, and Cast."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ascend_opcheck.comparison.tolerance import EITHER_ZERO, EXACT, Tolerance
from ascend_opcheck.device.assumptions import Assumptions
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.vector.instruction import Instruction
from ascend_opcheck.device.vector.registers.instructions import REGISTER_INSTRUCTIONS
from ascend_opcheck.numerics.dtypes import BFLOAT16, HALF, INT32, Array, Bits
from ascend_opcheck.numerics.modes import RoundMode
from ascend_opcheck.numerics.rounding import (
    decode,
    decode_wide,
    encode_integers,
    round_to_integer,
    without_false_ties,
)
from ascend_opcheck.operators.definition import UNARY, Placed, Settings
from ascend_opcheck.operators.instructions.built_in import BuiltIn, tensor
from ascend_opcheck.operators.instructions.results import float_result


def _round_mode(settings: Settings) -> RoundMode:
    assert isinstance(settings.mode, RoundMode)
    return settings.mode


def _integral_result(settings: Settings, whole: Array) -> Bits:
    assume = settings.assumptions()
    if assume["rounded_zero"] == "positive":
        whole = whole + whole.dtype.type(0)  # -0 + 0 is +0.
    return float_result(settings, whole, may_saturate=assume["truncate_saturation"] == "clamp")


def _truncate(settings: Settings, src: Bits) -> Bits:
    return _integral_result(
        settings, round_to_integer(decode(src, settings.dtype), _round_mode(settings))
    )


def _rounding(mode: RoundMode) -> Callable[..., Bits]:
    def reference(settings: Settings, src: Bits) -> Bits:
        whole = round_to_integer(decode(src, settings.dtype), mode)
        if settings.assumptions()["large_rounding"] == "int32":
            limit = whole.dtype.type(INT32.highest)
            whole = np.clip(np.nan_to_num(whole, nan=0.0), -limit, limit)
        return _integral_result(settings, whole)

    return reference


def _cast(settings: Settings, src: Bits) -> Bits:
    source, result, mode = settings.dtype, settings.dst_dtype, _round_mode(settings)
    if source is result:
        return _truncate(settings, src)
    if not source.is_float:
        values = decode(src, source)
        if result.is_float:
            return float_result(settings, without_false_ties(values), mode)
        return np.clip(values.astype(np.int64), result.lowest, result.highest).astype(
            result.storage
        )
    values, assume = decode_wide(src, source), settings.assumptions()
    if not result.is_float:
        return encode_integers(round_to_integer(values, mode), result)
    if (source, result) == (HALF, BFLOAT16) and assume["half_to_bfloat16"] == "integral":
        values = round_to_integer(values, mode)
    if assume["cast_overflow"] == "infinity":
        values = np.where(np.abs(values) >= 2.0 ** (result.bias + 1), values * np.inf, values)
    return float_result(settings, values, mode)


def _either_zero(settings: Settings, assume: Assumptions) -> Tolerance:
    return EITHER_ZERO if settings.dtype is settings.dst_dtype else EXACT


class Truncate(BuiltIn):
    """Reg::Truncate in its loop. Each register stands for all of a tile's passes."""

    @property
    def instruction(self) -> Instruction:
        return REGISTER_INSTRUCTIONS["Truncate"]

    def run(self, device: Core, placed: Placed, count: int, settings: Settings) -> None:
        dtype, reg = settings.dtype, device.reg
        passes = -(-count // settings.per_repeat)
        loaded, rounded = (reg.vector(name, dtype, passes) for name in ("src", "dstReg"))
        reg.transfers.load_align(loaded, tensor(placed, "src"))
        mask, _ = reg.update_mask(dtype, count, passes)
        reg.call("Truncate", rounded, loaded, mask=mask, mode=settings.mode)
        reg.transfers.store_align(tensor(placed, "dst"), rounded, mask)


_TRUNCATE = Truncate(
    "Truncate", "src rounded to an integral value of the same type", UNARY, _truncate, _either_zero
)


class Rounding(BuiltIn):
    """Truncate with one fixed mode."""

    with_any_mode = _TRUNCATE

    def __init__(self, name: str, summary: str, mode: RoundMode) -> None:
        super().__init__(name, summary, UNARY, _rounding(mode), _either_zero)
        self.mode = mode


OPERATORS = (
    _TRUNCATE,
    BuiltIn("Cast", "src converted to another type, rounded once", UNARY, _cast, _either_zero),
    Rounding("Floor", "src rounded down", RoundMode.FLOOR),
    Rounding("Ceil", "src rounded up", RoundMode.CEIL),
    Rounding("Round", "src rounded to nearest, ties to even", RoundMode.RINT),
    Rounding("Rint", "src rounded to nearest, ties to even", RoundMode.RINT),
    Rounding("Trunc", "src rounded towards zero", RoundMode.TRUNC),
)
