"""Add, Sub, Mul, Max, Min, their scalar forms, Abs and Relu."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ascend_opcheck.numerics.dtypes import Array, Bits
from ascend_opcheck.numerics.rounding import decode, decode_wide
from ascend_opcheck.operators.definition import BINARY, UNARY, WITH_SCALAR, Settings
from ascend_opcheck.operators.instructions.built_in import BuiltIn
from ascend_opcheck.operators.instructions.results import float_result


def _arithmetic(operation: Callable[..., Array]) -> Callable[..., Bits]:
    def reference(settings: Settings, *operands: Bits) -> Bits:
        dtype = settings.dtype
        if dtype.is_float:
            # Float64 has over twice float's precision, so rounding its result again is harmless.
            return float_result(settings, operation(*(decode_wide(x, dtype) for x in operands)))
        low_64_bits = operation(*(decode(x, dtype).astype(np.int64) for x in operands))
        values: Array = low_64_bits.astype(dtype.native)
        if settings.saturation:
            # Wrapping moves a result by a multiple of 2^bits, which float64 cannot miss.
            excess = operation(*(decode_wide(operand, dtype) for operand in operands)) - values
            values[excess > 2.0 ** (dtype.bits - 1)] = dtype.highest
            values[excess < -(2.0 ** (dtype.bits - 1))] = dtype.lowest
        return values.view(dtype.storage)

    return reference


def _extreme(
    operation: Callable[[Array, Array], Array], winning_zero: float
) -> Callable[..., Bits]:
    def reference(settings: Settings, src0: Bits, src1: Bits) -> Bits:
        a, b = decode(src0, settings.dtype), decode(src1, settings.dtype)
        values = operation(a, b)
        if not settings.dtype.is_float:
            return values.view(settings.dtype.storage)
        ordered = settings.assumptions()["zero_order"] == "ordered"
        zero = np.where(ordered & (np.signbit(b) == np.signbit(winning_zero)), b, a)
        return float_result(settings, np.where((a == 0) & (b == 0), zero, values))

    return reference


def _relu(values: Array) -> Array:
    return np.where(values <= 0, values.dtype.type(0), values)


_add, _sub, _mul = map(_arithmetic, (np.add, np.subtract, np.multiply))
_max, _min = _extreme(np.maximum, 0.0), _extreme(np.minimum, -0.0)

OPERATORS = (
    BuiltIn("Add", "src0 + src1", BINARY, _add),
    BuiltIn("Sub", "src0 - src1", BINARY, _sub),
    BuiltIn("Mul", "src0 * src1", BINARY, _mul),
    BuiltIn("Max", "the larger of src0 and src1; NaN if either is", BINARY, _max),
    BuiltIn("Min", "the smaller of src0 and src1; NaN if either is", BINARY, _min),
    BuiltIn("Adds", "src + scalar", WITH_SCALAR, _add),
    BuiltIn("Muls", "src * scalar", WITH_SCALAR, _mul),
    BuiltIn("Maxs", "the larger of src and scalar; NaN if either is", WITH_SCALAR, _max),
    BuiltIn("Mins", "the smaller of src and scalar; NaN if either is", WITH_SCALAR, _min),
    BuiltIn("Abs", "the magnitude of src", UNARY, _arithmetic(np.abs)),
    BuiltIn("Relu", "src where it is positive or NaN, else +0", UNARY, _arithmetic(_relu)),
)
