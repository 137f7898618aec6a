"""The element-wise high-level APIs: arithmetic, types by product, and what the pages rule out."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass
from functools import cache, partial

import numpy as np

from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.vector.high_level import formulas
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Overlap
from ascend_opcheck.device.vector.instructions.arithmetic import maximum, minimum
from ascend_opcheck.device.vector.instructions.type_lists import FLOATS, INTS
from ascend_opcheck.device.vector.softfloat import narrow, split_integer, widen
from ascend_opcheck.device.vector.support import SupportTable, on, row
from ascend_opcheck.numerics import portable
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, INT32, Array, Bits, DType

HIGH_LEVEL_ARCHS = (Arch.V3510, Arch.V2201, Arch.V2002)
ON_FLOATS = on(row(FLOATS), *HIGH_LEVEL_ARCHS)
_HALF_RANGE = (-65504, 65504)


@dataclass(frozen=True)
class MathsFunction:
    instruction: Instruction
    domain: tuple[float, float] | None = None
    """The inputs for which its page promises a result."""
    rereads_source: tuple[DType, ...] = ()
    """The types for which the vendor's code reads a source after it has written the destination.

    Nearly every page forbids a call in place, but only these go wrong, and not on Atlas 350.
    """
    uses_scratch: tuple[DType, ...] = (HALF, FLOAT, INT32)
    """The types for which the vendor's code has any use for scratch space."""
    lacks_last_barrier: tuple[DType, ...] = ()
    """The types for which the vendor's code has no barrier after its last step."""
    is_one_step: bool = False
    """The vendor's code is one basic call, with no barrier and no scratch space."""


def instruction(name: str, compute: Callable[..., Bits], support: SupportTable) -> Instruction:
    """The callers have their own rules on overlap."""
    return Instruction(name, compute, support, saturates=(HALF,), overlap=Overlap.ANY)


def rounded_once(context: LaneContext, values: Array) -> Bits:
    context.assume.rely_on("high_level_accuracy")
    return narrow(values, context.result)[0]


def _in_float64(
    name: str, formula: Callable[..., Array], support: SupportTable = ON_FLOATS
) -> Instruction:
    def compute(context: LaneContext, *sources: Bits) -> Bits:
        return rounded_once(context, formula(*(widen(bits, context.dtype) for bits in sources)))

    return instruction(name, compute, support)


def _sign(context: LaneContext, a: Bits) -> Bits:
    """Both zeros and NaN give +0."""
    dtype = context.dtype
    values = widen(a, dtype) if dtype.is_float else a.view(dtype.signed_storage)
    signs = (values > 0).astype(np.int64) - (values < 0)
    if dtype.is_float:
        return narrow(signs.astype(np.float64), dtype)[0]
    return signs.astype(dtype.storage)


def _power(context: LaneContext, base: Bits, exponent: Bits) -> Bits:
    dtype = context.dtype
    if dtype.is_float:
        return rounded_once(context, formulas.power(widen(base, dtype), widen(exponent, dtype)))
    is_inverse, remaining = split_integer(exponent, dtype)
    result, square = np.ones_like(base), base
    while remaining.any():
        result = np.where(remaining & np.uint64(1), result * square, result)
        remaining, square = remaining >> np.uint64(1), square * square
    # The inverse is truncated, which leaves something only of 1 and -1.
    result[is_inverse & (base != 1) & (base != dtype.all_ones)] = 0
    return result


def _clamp(context: LaneContext, a: Bits, lowest: Bits, highest: Bits) -> Bits:
    return minimum(context, maximum(context, a, lowest), highest)


def _axpy(context: LaneContext, addend: Bits, source: Bits, factor: Bits) -> Bits:
    dtype = HALF if source.itemsize == HALF.size else FLOAT
    product = widen(source, dtype) * widen(factor, dtype)
    return rounded_once(context, product + widen(addend, context.result))


AXPY = instruction("Axpy", _axpy, on(row(FLOATS) | row("f16", "f32"), *HIGH_LEVEL_ARCHS))
_SIGMOID = ON_FLOATS | {Arch.V1001: row(FLOATS)}
_SIGN = ON_FLOATS | {Arch.V3510: row(f"{FLOATS} i64")}
_POWER = on(row(f"{FLOATS} i32"), *HIGH_LEVEL_ARCHS) | {
    Arch.V3510: row(f"{FLOATS} bf16 i8 u8 {INTS}")
}
_CLAMP = {Arch.V3510: row(f"{FLOATS} bf16 i8 u8 {INTS} i64 u64")}

_ALL_FUNCTIONS = (
    MathsFunction(_in_float64("Log", portable.log), is_one_step=True),
    MathsFunction(
        _in_float64("Log2", formulas.log2), uses_scratch=(HALF,), lacks_last_barrier=(FLOAT,)
    ),
    MathsFunction(
        _in_float64("Log10", formulas.log10), uses_scratch=(), lacks_last_barrier=(HALF, FLOAT)
    ),
    MathsFunction(_in_float64("Sin", portable.sin), domain=_HALF_RANGE),
    MathsFunction(_in_float64("Cos", portable.cos), domain=_HALF_RANGE),
    MathsFunction(_in_float64("Tan", formulas.tan), domain=_HALF_RANGE),
    MathsFunction(_in_float64("Asin", formulas.asin), domain=(-1, 1), rereads_source=(HALF, FLOAT)),
    MathsFunction(
        _in_float64("Acos", formulas.acos),
        domain=(-1, 1),
        rereads_source=(HALF, FLOAT),
        lacks_last_barrier=(HALF, FLOAT),
    ),
    MathsFunction(_in_float64("Atan", portable.atan)),
    MathsFunction(_in_float64("Sinh", portable.sinh)),
    MathsFunction(_in_float64("Cosh", portable.cosh)),
    MathsFunction(_in_float64("Tanh", portable.tanh)),
    MathsFunction(_in_float64("Asinh", formulas.asinh), domain=_HALF_RANGE),
    MathsFunction(_in_float64("Acosh", formulas.acosh), domain=(1, 65504)),
    MathsFunction(
        _in_float64("Atanh", formulas.atanh), domain=(-0.99, 0.99), lacks_last_barrier=(HALF,)
    ),
    MathsFunction(_in_float64("Erf", portable.erf)),
    MathsFunction(_in_float64("Erfc", portable.erfc)),
    MathsFunction(
        _in_float64("Frac", formulas.frac), rereads_source=(FLOAT,), uses_scratch=(HALF,)
    ),
    # A remainder needs no rounding, so every host gives the same one.
    MathsFunction(_in_float64("Fmod", np.fmod), rereads_source=(FLOAT,), uses_scratch=(HALF,)),
    MathsFunction(_in_float64("Sigmoid", portable.sigmoid, _SIGMOID)),
    MathsFunction(
        _in_float64("Silu", formulas.silu), rereads_source=(HALF, FLOAT), uses_scratch=()
    ),
    MathsFunction(
        _in_float64("Swish", formulas.swish), rereads_source=(HALF, FLOAT), uses_scratch=()
    ),
    MathsFunction(_in_float64("Gelu", formulas.gelu)),
    MathsFunction(_in_float64("FasterGelu", formulas.faster_gelu)),
    MathsFunction(_in_float64("FasterGeluV2", formulas.faster_gelu_v2)),
    MathsFunction(instruction("Power", _power, _POWER), rereads_source=(FLOAT, INT32)),
    MathsFunction(instruction("Sign", _sign, _SIGN), rereads_source=(HALF, FLOAT)),
    MathsFunction(instruction("ClampMin", maximum, ON_FLOATS), is_one_step=True),
    MathsFunction(instruction("ClampMax", minimum, ON_FLOATS), is_one_step=True),
    MathsFunction(instruction("Clamp", _clamp, _CLAMP), is_one_step=True),
)
FUNCTIONS = {function.instruction.name: function for function in _ALL_FUNCTIONS}


@cache
def exp_by_series(highest_power: int) -> MathsFunction:
    support = on(row(FLOATS), Arch.V3510, Arch.V2201)
    return MathsFunction(
        _in_float64("Exp", partial(formulas.exp_by_series, highest_power), support)
    )
