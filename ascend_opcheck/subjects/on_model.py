"""What the subjects that run on the model share: its record and its tensors, for the judge."""

from __future__ import annotations

from ascend_opcheck.device.assumptions import Assumptions
from ascend_opcheck.device.journal import Journal
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.numerics.sources import ArraySource
from ascend_opcheck.subjects.subject import Notices, Output


def notices_of(journal: Journal, assume: Assumptions) -> Notices:
    """The steps are taken out of the journal, so that the next part starts without them."""
    return Notices(
        warnings=dict.fromkeys(journal.warnings),
        assumptions=dict(assume.touched),
        config_kept_subnormals=assume.config_kept_subnormals,
        steps=journal.take_steps(),
    )


def output_of(tensor: Tensor, shape: tuple[int, ...] | None = None) -> Output:
    """An element that was never written counts as 0, so that goldens do not depend on it."""
    if tensor.is_defined():
        return Output(ArraySource(tensor.bits, tensor.dtype, shape))
    written = tensor.written()
    return Output(ArraySource(tensor.bits * written, tensor.dtype, shape), ~written)
