"""And, Or, Xor, Not, the shifts and Duplicate."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.numerics.dtypes import Bits
from ascend_opcheck.numerics.rounding import decode
from ascend_opcheck.operators.definition import BINARY, UNARY, Operand, Role, Settings
from ascend_opcheck.operators.instructions.built_in import BuiltIn


def _shift_left(settings: Settings, src: Bits, scalar: Bits) -> Bits:
    dtype, places = settings.dtype, int(scalar[0])
    product: Bits = src * dtype.array(pow(2, places, 2**dtype.bits))
    keeps_sign = dtype.kind == "signed" and settings.assumptions()["shift_left_sign"] == "keep"
    if keeps_sign and places <= dtype.bits:
        product = product % dtype.sign_bit + (decode(src, dtype) < 0) * dtype.array(dtype.sign_bit)
    return product


def _shift_right(settings: Settings, src: Bits, scalar: Bits) -> Bits:
    """Floor division by a power of two, in steps small enough for the type to hold the divisor."""
    dtype = settings.dtype
    values, places = decode(src, dtype), min(int(scalar[0]), dtype.bits)
    for step in (places // 2, places - places // 2):
        values = values // 2**step
    return values.view(dtype.storage)


_SHIFTED = (Operand("src"), Operand("scalar", Role.SHIFT))

OPERATORS = (
    BuiltIn(
        "And", "the bits set in both src0 and src1", BINARY, lambda _, a, b: np.bitwise_and(a, b)
    ),
    BuiltIn(
        "Or", "the bits set in either of src0 and src1", BINARY, lambda _, a, b: np.bitwise_or(a, b)
    ),
    BuiltIn(
        "Xor",
        "the bits set in just one of src0 and src1",
        BINARY,
        lambda _, a, b: (a | b) - (a & b),
    ),
    BuiltIn(
        "Not", "every bit of src inverted", UNARY, lambda settings, a: settings.dtype.all_ones - a
    ),
    BuiltIn("ShiftLeft", "src shifted left by scalar; a sign bit stays", _SHIFTED, _shift_left),
    BuiltIn(
        "ShiftRight", "src shifted right by scalar; arithmetic if signed", _SHIFTED, _shift_right
    ),
    BuiltIn(
        "Duplicate", "scalar in every element", (Operand("scalar", Role.SCALAR),), lambda _, a: a
    ),
)
