"""What the subjects that run on the model share: its record and its tensors, for the judge."""

from __future__ import annotations

from dataclasses import replace
from functools import partial

from ascend_opcheck.device.assumptions import Assumptions
from ascend_opcheck.device.journal import Journal
from ascend_opcheck.device.memory.door import first_undefined
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.rules import Notice
from ascend_opcheck.numerics.sources import ArraySource
from ascend_opcheck.numerics.spans import Spans
from ascend_opcheck.subjects.subject import Notices, Output


def notices_of(journal: Journal, assume: Assumptions) -> Notices:
    """The steps are taken out of the journal, so that the next part starts without them."""
    return Notices(
        warnings=dict.fromkeys(journal.warnings),
        assumptions=dict(assume.touched),
        first_needed_by=dict(assume.first_needed_by),
        config_kept_subnormals=assume.config_kept_subnormals,
        steps=journal.take_steps(),
    )


def output_of(tensor: Tensor, journal: Journal, shape: tuple[int, ...] | None = None) -> Output:
    """An element that was never written counts as 0, so that goldens do not depend on it."""
    if tensor.is_defined():
        return Output(ArraySource(tensor.bits, tensor.dtype, shape))
    written = tensor.written()
    values = ArraySource(tensor.bits * written, tensor.dtype, shape)
    return Output(values, ~written, partial(_undefined_among, tensor, journal))


def _undefined_among(tensor: Tensor, journal: Journal, judged: Spans) -> Notice | None:
    """The notice points at the call that first read the never-written bytes."""
    elements, read_number = first_undefined(tensor, judged.flags(0, tensor.length))
    if not elements.size:
        return None
    read = journal.undefined_reads[read_number - 1]
    if elements.size == 1:
        spoiled = f"element {elements[0]} of {tensor.name} comes"
    else:
        spoiled = f"{elements.size} elements of {tensor.name}, from element {elements[0]}, come"
    return replace(read, message=f"{read.message}; {spoiled} from such bytes")
