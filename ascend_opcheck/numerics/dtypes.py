"""Element types as records; every limit is derived from the field widths."""

from __future__ import annotations

import re
from dataclasses import dataclass
from functools import cached_property
from typing import Any, Literal, TypeAlias

import numpy as np
from numpy.typing import NDArray

from ascend_opcheck.errors import OpcheckError, one_of, quote, suggest

Array: TypeAlias = NDArray[Any]
Bits: TypeAlias = NDArray[Any]
"""A flat array of bit patterns, in the unsigned type `DType.storage`."""


@dataclass(frozen=True, eq=False, repr=False)
class DType:
    """One element type. There is one instance of each, so `is` compares them."""

    name: str
    kind: Literal["float", "signed", "unsigned", "bool"]
    bits: int
    aliases: tuple[str, ...] = ()
    fraction_bits: int = 0
    has_infinity: bool = True

    def __repr__(self) -> str:
        return self.name

    def __reduce__(self) -> tuple[Any, ...]:
        return dtype_named, (self.name,)

    @cached_property
    def size(self) -> int:
        return self.bits // 8

    @cached_property
    def is_float(self) -> bool:
        return self.kind == "float"

    @cached_property
    def storage(self) -> np.dtype[Any]:
        return np.dtype(f"<u{self.size}")

    @cached_property
    def signed_storage(self) -> np.dtype[Any]:
        return np.dtype(f"<i{self.size}")

    @cached_property
    def native(self) -> np.dtype[Any] | None:
        """NumPy's type with the same layout, if it has one."""
        if self.is_float:
            return np.dtype(f"<f{self.size}") if self in (HALF, FLOAT, DOUBLE) else None
        return self.signed_storage if self.kind == "signed" else self.storage

    @cached_property
    def all_ones(self) -> int:
        return (1 << self.bits) - 1

    @cached_property
    def sign_bit(self) -> int:
        return 1 << (self.bits - 1)

    @cached_property
    def magnitude_mask(self) -> int:
        return self.sign_bit - 1

    @cached_property
    def bias(self) -> int:
        return (1 << (self.bits - self.fraction_bits - 2)) - 1

    @cached_property
    def min_exponent(self) -> int:
        return 1 - self.bias

    @cached_property
    def min_normal(self) -> int:
        """The pattern of the smallest normal float."""
        return 1 << self.fraction_bits

    @cached_property
    def max_finite(self) -> int:
        """The pattern of the largest finite float."""
        return self.magnitude_mask - (self.min_normal if self.has_infinity else 1)

    @cached_property
    def infinity(self) -> int:
        """The pattern that overflow gives, which is NaN in a format without infinities."""
        return self.max_finite + 1

    @cached_property
    def quiet_nan(self) -> int:
        return self.infinity | (self.min_normal >> 1)

    @cached_property
    def one(self) -> int:
        return self.bias << self.fraction_bits if self.is_float else 1

    @cached_property
    def lowest(self) -> int:
        """The smallest value of an integer type."""
        return -self.sign_bit if self.kind == "signed" else 0

    @cached_property
    def highest(self) -> int:
        """The largest value of an integer type."""
        if self.kind == "bool":
            return 1
        return self.magnitude_mask if self.kind == "signed" else self.all_ones

    def can_carry(self, other: DType) -> bool:
        """Whether an array of this type may stand for one of `other`, bit for bit.

        NumPy has no bfloat16 and C has no half, so people keep such values in integers of the same
        size.
        """
        lacking = (
            other.native is None or other is BOOL or (other is HALF and self.kind == "unsigned")
        )
        return self.kind in ("signed", "unsigned") and self.size == other.size and lacking

    def array(self, patterns: Any) -> Bits:
        return np.array(patterns, dtype=self.storage, ndmin=1)

    def is_nan(self, bits: Bits) -> Array:
        last_number = self.infinity if self.has_infinity else self.max_finite
        nan: Array = (bits & self.magnitude_mask) > last_number
        return nan


def _integer(kind: Literal["signed", "unsigned"], bits: int) -> DType:
    name = f"int{bits}" if kind == "signed" else f"uint{bits}"
    short = (f"i{bits}", f"s{bits}") if kind == "signed" else (f"u{bits}",)
    return DType(name, kind, bits, (f"{name}_t", *short))


BOOL = DType("bool", "bool", 8, ("bool_",))
INT8, INT16, INT32, INT64 = (_integer("signed", bits) for bits in (8, 16, 32, 64))
UINT8, UINT16, UINT32, UINT64 = (_integer("unsigned", bits) for bits in (8, 16, 32, 64))
HALF = DType("half", "float", 16, ("float16", "fp16", "f16", "float16_t"), 10)
BFLOAT16 = DType("bfloat16", "float", 16, ("bfloat16_t", "bf16"), 7)
FLOAT = DType("float", "float", 32, ("float32", "fp32", "f32", "float32_t"), 23)
DOUBLE = DType("double", "float", 64, ("float64", "fp64", "f64"), 52)
E4M3FN = DType(
    "e4m3fn", "float", 8, ("float8_e4m3fn", "fp8_e4m3fn", "fp8_e4m3fn_t"), 3, has_infinity=False
)
E5M2 = DType("e5m2", "float", 8, ("float8_e5m2", "fp8_e5m2", "fp8_e5m2_t"), 2)

INTEGERS = (INT8, UINT8, INT16, UINT16, INT32, UINT32, INT64, UINT64)
DEVICE_DTYPES = (HALF, BFLOAT16, FLOAT, DOUBLE, *INTEGERS, BOOL)
ALL_DTYPES = (*DEVICE_DTYPES, E4M3FN, E5M2)

_BY_NAME = {name: dtype for dtype in ALL_DTYPES for name in (dtype.name, *dtype.aliases)}
_NOT_MODELLED = re.compile(
    r"complex\d*|c(32|64)|(u?int|[isu])4b?(x2)?(_t)?|(fp|float)[48](_\w+)?|hif(loat)?8(_t)?|e\dm\d\w*"
)


def find_dtype(name: str) -> DType | None:
    """The type with this Ascend, NumPy, torch or short name."""
    return _BY_NAME.get(re.sub(r"^(dt_|np\.|numpy\.|torch\.)", "", name.strip().lower()))


def is_unmodelled_dtype(name: str) -> bool:
    """Whether this names a complex, 4-bit or 8-bit float type."""
    return _NOT_MODELLED.fullmatch(name.lower()) is not None


def dtype_named(name: str) -> DType:
    dtype = find_dtype(name)
    if dtype is not None:
        return dtype
    if is_unmodelled_dtype(name):
        raise OpcheckError(f"the type {quote(name)} is not modelled", one_of(map(str, ALL_DTYPES)))
    raise OpcheckError(
        f"unknown dtype {quote(name)}", suggest(name, _BY_NAME, one_of(map(str, ALL_DTYPES)))
    )


def device_dtype_named(name: str) -> DType:
    """As `dtype_named`, for the types that the device model computes with."""
    if is_unmodelled_dtype(name):
        raise OpcheckError(
            f"the type {quote(name)} is not modelled, nor is any complex, 4-bit or "
            "8-bit float type",
            one_of(map(str, DEVICE_DTYPES)),
        )
    return dtype_named(name)
