"""WholeReduceSum: one sum for each repeat of the count."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.products import MAX_REPEATS
from ascend_opcheck.device.vector.instruction import Instruction
from ascend_opcheck.device.vector.masks import Strided
from ascend_opcheck.device.vector.reductions import (
    FLOAT_TYPES,
    Group,
    Reduction,
    instruction_of,
    reduce_groups,
)
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, Bits
from ascend_opcheck.numerics.rounding import decode_wide
from ascend_opcheck.numerics.sources import ArraySource, Source
from ascend_opcheck.numerics.spans import Spans
from ascend_opcheck.operators.computation import Computation
from ascend_opcheck.operators.definition import UNARY, Placed, Settings
from ascend_opcheck.operators.instructions.built_in import BuiltIn, tensor
from ascend_opcheck.operators.instructions.results import float_result
from ascend_opcheck.operators.instructions.saturation import saturated

_CHUNK_LANES = 1 << 16
_SUM = Reduction("WholeReduceSum", "SUM", Group.REPEAT)
# The API also takes integers on one product. The operator keeps to the types that all of them have.
_SUM_OF_FLOATS = replace(instruction_of(_SUM), support=FLOAT_TYPES)


def _sum_each_repeat(settings: Settings, src: Bits) -> Bits:
    """Add the list's pairs until each repeat is one number. A short repeat ends in zeros."""
    values = decode_wide(np.pad(src, (0, -src.size % settings.per_repeat)), settings.dtype)
    repeats = values.size // settings.per_repeat
    partial_sums = settings
    if settings.dtype is HALF and settings.assumptions()["half_sums"] == "float":
        partial_sums = replace(settings, dst_dtype=FLOAT, saturation=False)
    with np.errstate(all="ignore"):
        while values.size > repeats:
            rounded = float_result(partial_sums, values[0::2] + values[1::2])
            values = decode_wide(rounded, partial_sums.dst_dtype)
        return float_result(settings, values)


def _sums(computation: Computation, *, saturate_inputs: bool = False) -> Bits:
    settings, src = computation.settings, computation.inputs["src"]
    count = min(settings.count, src.count)
    parts = [settings.dtype.array([])]
    for start in range(0, count, _CHUNK_LANES):
        bits = src.read(start, min(start + _CHUNK_LANES, count))
        parts.append(_sum_each_repeat(settings, saturated(bits, HALF) if saturate_inputs else bits))
    return np.concatenate(parts)


def _reference(computation: Computation) -> dict[str, Source]:
    sums = _sums(computation)
    return {"dst": ArraySource(sums, computation.settings.dtype, sums.shape)}


class WholeReduceSum(BuiltIn):
    def __init__(self) -> None:
        summary = "the sum of each repeat of src"
        super().__init__("WholeReduceSum", summary, UNARY, None, reference=_reference)
        # With the usual mix of special values, nearly every repeat would sum to NaN.
        self.input_families = {"ordinary": {"src": lambda draw: 1.5 + draw.noise}}

    @property
    def instruction(self) -> Instruction:
        return _SUM_OF_FLOATS

    def lanes_per_result(self, settings: Settings) -> int:
        return settings.per_repeat

    def unsettled(self, computation: Computation) -> Spans:
        """Products that always saturate may do so to an input before they add it, or after."""
        settings = computation.settings
        if settings.dtype is HALF and settings.always_saturates_half:
            differs = _sums(computation) != _sums(computation, saturate_inputs=True)
            # A case with nothing to judge could never pass. The model's reading decides it.
            if not differs.all():
                return Spans.of(differs)
        return Spans(())

    def run(self, device: Core, placed: Placed, count: int, settings: Settings) -> None:
        """The call has no first-n form, so a kernel takes whole repeats and then the tail."""
        dst, src, per_repeat = tensor(placed, "dst"), tensor(placed, "src"), settings.per_repeat
        whole, tail = divmod(count, per_repeat)
        calls = [
            (first, Strided(per_repeat, min(whole - first, MAX_REPEATS)))
            for first in range(0, whole, MAX_REPEATS)
        ]
        if tail:
            calls.append((whole, Strided(tail)))
        for first, extent in calls:
            reduce_groups(device.unit, _SUM, dst.at(first), src.at(first * per_repeat), extent)


OPERATORS = (WholeReduceSum(),)
