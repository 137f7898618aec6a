"""Saturation in the references, and what it leaves open on the products that always saturate."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.numerics.dtypes import HALF, Bits, DType
from ascend_opcheck.numerics.rounding import decode, encode, largest_value
from ascend_opcheck.numerics.spans import Spans
from ascend_opcheck.operators.computation import Computation
from ascend_opcheck.operators.definition import Settings

_CHUNK_LANES = 1 << 16


def saturates(settings: Settings) -> bool:
    return settings.saturation or (settings.dst_dtype is HALF and settings.always_saturates_half)


def saturated(bits: Bits, dtype: DType) -> Bits:
    """Infinity becomes the largest finite value of its sign, and NaN becomes 0."""
    limit = largest_value(dtype)
    return encode(np.nan_to_num(decode(bits, dtype), nan=0.0, posinf=limit, neginf=-limit), dtype)


def lanes_that_depend_on_input_saturation(computation: Computation) -> Spans:
    """The lanes whose result changes if their half inputs are saturated first.

    The vendor says that these products saturate an infinite or NaN input, but not whether that
    happens before or after the operation. NaN + 1 is 1 in the first case, and 0 in the second.
    """
    count = computation.settings.count
    ranges: list[tuple[int, int]] = []
    for start in range(0, count, _CHUNK_LANES):
        stop = min(start + _CHUNK_LANES, count)
        given = {
            operand.name: computation.lanes(operand, start, stop)
            for operand in computation.operator.inputs
        }
        if all((bits & HALF.magnitude_mask).max() < HALF.infinity for bits in given.values()):
            continue
        finite = {name: saturated(bits, HALF) for name, bits in given.items()}
        differs = computation.evaluate(given) != computation.evaluate(finite)
        ranges += Spans.of(differs, start).ranges
    return Spans(tuple(ranges))
