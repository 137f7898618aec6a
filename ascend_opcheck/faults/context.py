"""What is known of a failing output, beside its values and the expected ones."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from typing import TYPE_CHECKING

from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.operators.computation import Computation

if TYPE_CHECKING:
    from ascend_opcheck.cases.expected import Expected


@dataclass(frozen=True, kw_only=True)
class FailureContext:
    """Of two bare files, nothing is known."""

    output: str | None = None
    """The output's name."""
    inputs: Mapping[str, Source] = field(default_factory=dict)
    """What the subject was given. Under an output's name are its starting contents."""
    computation: Computation | None = None
    result_length: int | None = None
    """How many leading positions are results. The rest should keep their starting contents."""
    cores: int | None = None
    """The user's word that this many cores took equal shares."""
    blocks: int | None = None
    """How many cores a kernel was launched on, however it divided its work."""
    on_model: bool = False
    """If so, there is no host program to blame, and it is known which elements were written."""


def context_of(expected: Expected, output: str) -> FailureContext:
    context = FailureContext(output=output, inputs=expected.inputs_by_lane)
    computation = expected.computation
    # A program may have outputs of its own, beside the operator's.
    if computation is None or output not in computation.result_dtypes:
        return context
    lanes_per_element = expected.case.tensors[output].lanes_per_element
    result_length = expected.goldens[output].result_length * lanes_per_element
    return replace(context, computation=computation, result_length=result_length)
