"""Cast from int32 to half, which multiplies by the scale that SetDeqScale has set."""

from __future__ import annotations

from functools import cache

import numpy as np

from ascend_opcheck.device.memory.tensor import Scalar
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Overlap
from ascend_opcheck.device.vector.instructions import INSTRUCTIONS
from ascend_opcheck.device.vector.instructions.float32 import from_float32, to_float32
from ascend_opcheck.device.vector.support import find_support, on, row
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import HALF, Bits
from ascend_opcheck.numerics.modes import RoundMode

_SCALING_ARCHS = (Arch.V3510, Arch.V2201, Arch.V2002)
# Those archs ignore the round mode. Arch 3002 has no scale, and converts plainly.
_TYPES = on(row("i32", "f16"), *_SCALING_ARCHS) | {Arch.V3002: row("i32", "f16", [RoundMode.NONE])}
_HALF_ONE = 0x3C00


def set_scale(unit: VectorUnit, scale: Scalar) -> None:
    find_support("SetDeqScale", on(row("f16"), *_SCALING_ARCHS), unit.product, HALF, HALF, None)
    unit.special.cast_scale = scale.pattern


def int32_to_half(unit: VectorUnit) -> Instruction:
    arch, scale = unit.product.arch, unit.special.cast_scale
    if arch not in _TYPES:
        return INSTRUCTIONS["Cast"]  # Its table words the refusal.
    if arch is Arch.V3002:
        return _scaled_by(_HALF_ONE)
    if scale is None:
        raise Unsupported(
            Rule.UNSUPPORTED_DTYPE,
            f"Cast on {unit.product} takes int32 to half only with a scale, and none is set",
            "call SetDeqScale((half)1.0) first",
        )
    return _scaled_by(scale)


@cache
def _scaled_by(scale: int) -> Instruction:
    factor = to_float32(HALF.array([scale]), HALF)

    def compute(context: LaneContext, a: Bits) -> Bits:
        return from_float32(a.view(np.int32).astype(np.float32) * factor, HALF)

    return Instruction("Cast", compute, _TYPES, saturates=(HALF,), overlap=Overlap.CAST)
