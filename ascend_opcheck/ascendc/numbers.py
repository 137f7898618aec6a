"""Scalars as C has them, and its conversions between their types."""

from __future__ import annotations

import math
import struct
from contextlib import suppress
from dataclasses import dataclass
from fractions import Fraction

from ascend_opcheck.device.memory.tensor import Scalar
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import (
    BFLOAT16,
    BOOL,
    DOUBLE,
    FLOAT,
    HALF,
    DType,
)
from ascend_opcheck.numerics.literals import round_fraction

_STRUCT_FORMATS = {HALF: "<e", FLOAT: "<f", DOUBLE: "<d"}


@dataclass(slots=True)
class Number:
    dtype: DType
    raw: int
    """An integer's value, but a float's bit pattern, so that NaN payloads survive."""
    means_bits: bool = False
    """Written as a pattern (`0xAAAA`, `~0`, `-1`), so that a change of sign is no surprise."""

    @classmethod
    def of(cls, scalar: Scalar) -> Number:
        dtype = scalar.dtype
        return cls(dtype, scalar.pattern if dtype.is_float else wrap(scalar.pattern, dtype))

    @property
    def scalar(self) -> Scalar:
        return Scalar(self.dtype, self.raw & self.dtype.all_ones)

    @property
    def value(self) -> int | float:
        if not self.dtype.is_float:
            return self.raw
        if self.dtype is BFLOAT16:
            return Number(FLOAT, self.raw << 16).value
        data = self.raw.to_bytes(self.dtype.size, "little")
        return float(struct.unpack(_STRUCT_FORMATS[self.dtype], data)[0])


def wrap(value: int, dtype: DType) -> int:
    if dtype is BOOL:
        return int(value != 0)
    return ((value - dtype.lowest) & dtype.all_ones) + dtype.lowest


def boolean(truth: bool) -> Number:
    return Number(BOOL, int(truth))


def rounded(value: int | float, dtype: DType) -> Number:
    """The nearest value of a float type."""
    if value != value:
        return Number(dtype, dtype.quiet_nan)
    sign = dtype.sign_bit if math.copysign(1, value) < 0 else 0
    if math.isinf(value):
        return Number(dtype, sign | dtype.infinity)
    if dtype in _STRUCT_FORMATS and float(value) == value:
        with suppress(OverflowError):  # Many times quicker than fractions, and as exact.
            data = struct.pack(_STRUCT_FORMATS[dtype], value)
            return Number(dtype, int.from_bytes(data, "little"))
    return Number(dtype, sign | min(round_fraction(abs(Fraction(value)), dtype), dtype.infinity))


def converted(number: Number, dtype: DType) -> Number:
    if number.dtype is dtype:
        return Number(dtype, number.raw)
    value = number.value
    if dtype.is_float:
        return rounded(value, dtype)
    if dtype is BOOL:
        return boolean(value != 0)
    if isinstance(value, float) and not (
        math.isfinite(value) and dtype.lowest <= int(value) <= dtype.highest
    ):
        raise OpcheckError(
            f"{value} does not fit {dtype}, so C leaves the conversion undefined",
            "clamp it first, or use a wider type",
        )
    return Number(dtype, wrap(int(value), dtype))


def is_surprising(before: Number, after: Number) -> bool:
    """Whether a conversion between integer types changed a value that was meant as a quantity."""
    if before.raw == after.raw or after.dtype is BOOL:
        return False
    if before.dtype.is_float or after.dtype.is_float:
        return False
    dropped = (before.raw & before.dtype.all_ones) >> after.dtype.bits
    return not (before.means_bits and dropped in (0, before.dtype.all_ones >> after.dtype.bits))
