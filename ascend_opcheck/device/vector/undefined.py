"""How undefined bits spread from a call's sources to its result, lane by lane.

Real kernels compute on padding all the time, so this raises nothing. The judge, or a scalar read,
reports the lanes that turn out to matter.
"""

from __future__ import annotations

import itertools
from collections.abc import Sequence

import numpy as np

from ascend_opcheck.device.memory.access import Access, Undefined
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Trait
from ascend_opcheck.numerics.dtypes import Array, Bits


def cancels_out(instruction: Instruction, context: LaneContext, reads: Sequence[Access]) -> bool:
    """Whether the call is like `Sub(p, p, p)`, with which kernels set integers to 0.

    Floats do not cancel: the bytes may hold an infinity or a NaN, and the result is then NaN.
    """
    if Trait.CANCELS not in instruction or context.dtype.is_float or len(reads) != 2:
        return False
    first, second = reads
    if first.tensor.memory is not second.tensor.memory:
        return False
    size = context.dtype.size
    return np.array_equal(first.addresses(size), second.addresses(size))


def spread(
    instruction: Instruction,
    context: LaneContext,
    values: Sequence[Bits],
    sources: Sequence[Undefined | None],
) -> Undefined | None:
    lane_count = len(values[0])
    flags, first_read = np.zeros(lane_count, bool), np.zeros(lane_count, np.uint32)
    for index, source in enumerate(sources):
        if source is None:
            continue
        matters = source.bits != 0
        if Trait.SELECTS in instruction and index < 2:
            # The side that is not chosen may hold anything.
            matters &= (values[2] != 0) == (index == 0)
        reads = source.first_read * matters
        if matters.ndim > 1:
            matters, reads = matters.any(axis=1), reads.max(axis=1)
        flags |= matters
        first_read = np.where(first_read == 0, reads, first_read)
    if Trait.BIT_BY_BIT in instruction:
        bits = _undefined_bits(instruction, context, values, sources)
    else:
        bits = flags * context.result.storage.type(context.result.all_ones)
    return Undefined(bits, first_read) if bits.any() else None


def _undefined_bits(
    instruction: Instruction,
    context: LaneContext,
    values: Sequence[Bits],
    sources: Sequence[Undefined | None],
) -> Array:
    """The result's bits that change when the undefined ones are tried as 0s and as 1s.

    Kernels combine comparison masks with And and Or, sixteen lanes to an element. One padding lane
    must not spoil the other fifteen.
    """
    guesses = [
        (value,) if source is None else (value & ~source.bits, value | source.bits)
        for value, source in zip(values, sources, strict=True)
    ]
    first, *others = (instruction.compute(context, *each) for each in itertools.product(*guesses))
    differing = np.zeros_like(first)
    for other in others:
        differing |= first ^ other
    return differing
