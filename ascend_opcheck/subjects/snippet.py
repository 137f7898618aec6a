"""A case's `program`, interpreted on the model."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager

from ascend_opcheck.cases.expected import Expected
from ascend_opcheck.cases.program_run import run_program, start_device
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Operation
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.errors import Location
from ascend_opcheck.numerics.spans import Spans
from ascend_opcheck.subjects.on_model import notices_of, output_of
from ascend_opcheck.subjects.subject import Outcome, Parts, Subject, WorkOptions

_BIND = "if it has a name of its own for the output, give that under `bind`"


class Snippet(Subject):
    under_test = "program"
    answers_to_expect = True
    without_outputs = f"the program writes no tensor of the case; {_BIND}"
    if_never_written = f"the program never writes it; {_BIND}"

    @contextmanager
    def run(self, expected: Expected, options: WorkOptions) -> Iterator[Parts]:
        case = expected.case
        device = start_device(case, trace=options.trace)
        writes = _FurthestWrites()
        device.door.watchers.append(writes)
        tensors, error = {}, None
        try:
            tensors = run_program(case, device)
        except DeviceError as broken:
            error = broken.notice(device.journal.location)
        outputs = {}
        for name in _output_names(expected, tensors):
            described, golden = case.tensors[name], expected.goldens.get(name)
            allowed = golden.result_length if golden else described.length
            _warn_of_overrun(device, writes, tensors[name], allowed)
            outputs[name] = output_of(
                tensors[name].resized(described.length), device.journal, described.shape
            )
        notices = notices_of(device.journal, device.assume)
        notices.error = error
        yield Parts.whole(Outcome(outputs, notices))


class _FurthestWrites:
    """Watches how far each call writes into each tensor, to name the one that overran."""

    def __init__(self) -> None:
        self._stops: dict[tuple[str, Location | None], int] = {}

    def __call__(self, operation: Operation) -> None:
        for access in operation.accesses:
            if access.is_write:
                key = (access.tensor.name, operation.location)
                self._stops[key] = max(access.stop, self._stops.get(key, 0))

    def first_to_reach(self, tensor: str, address: int) -> Location | None:
        for (name, location), stop in self._stops.items():
            if name == tensor and stop > address:
                return location
        return None


def _output_names(expected: Expected, tensors: dict[str, Tensor]) -> list[str]:
    """Those that the case names, or else those that it expects or that the program wrote."""
    case = expected.case
    if case.outputs:
        return [name for name in case.outputs if name in tensors]
    return [
        name
        for name, tensor in tensors.items()
        if case.tensors[name].expect or tensor.computed().any()
    ]


def _warn_of_overrun(device: Core, writes: _FurthestWrites, tensor: Tensor, allowed: int) -> None:
    beyond = Spans.of(tensor.computed()[allowed:], allowed)
    if beyond.count:
        first_byte = tensor.address + beyond.ranges[0][0] * tensor.dtype.size
        device.journal.warn(
            Rule.WROTE_PAST_COUNT,
            f"elements {beyond} of {tensor.name} were written, but only {allowed} are its result",
            location=writes.first_to_reach(tensor.name, first_byte),
        )
