"""The values under `expect`, which are the goldens of a kernel's case that has no `op`."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

import numpy as np

from ascend_opcheck.cases.case import CaseTensor
from ascend_opcheck.cases.expected import Expected
from ascend_opcheck.numerics.sources import ArraySource
from ascend_opcheck.subjects.subject import Outcome, Output, Parts, Subject, WorkOptions


class StatedValues(Subject):
    """Stands in for the kernel where only goldens are wanted, as nothing may be built for those."""

    under_test = "nothing"
    without_outputs = "only the case's own `expect` gives its goldens"

    @contextmanager
    def run(self, expected: Expected, options: WorkOptions) -> Iterator[Parts]:
        case = expected.case
        outputs = {name: _stated(case.tensors[name]) for name in case.outputs or ()}
        yield Parts.whole(Outcome(outputs))


def _stated(tensor: CaseTensor) -> Output:
    """The elements that `expect` does not list are stored as zeros, and not judged."""
    if tensor.expect is not None and tensor.expect.count == tensor.length:
        return Output(tensor.expect)
    bits = np.zeros(tensor.length, tensor.dtype.storage)
    unlisted = np.ones(tensor.length, bool)
    if tensor.expect is not None:
        listed = tensor.expect.count
        bits[:listed], unlisted[:listed] = tensor.expect.read(0, listed), False
    return Output(ArraySource(bits, tensor.dtype), unlisted)
