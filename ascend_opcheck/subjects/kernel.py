"""A case's `kernel`, built with the system's compiler and run on the model."""

from __future__ import annotations

from collections.abc import Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import replace
from functools import partial
from pathlib import Path

import numpy as np

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.expected import Expected
from ascend_opcheck.device.chip import Chip
from ascend_opcheck.device.memory.door import give_contents
from ascend_opcheck.device.memory.races import PastAccess
from ascend_opcheck.device.memory.tensor import Allocation, Scalar, Tensor
from ascend_opcheck.device.rules import DeviceError, Notice, Rule
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.kernel.building.compiler import side_by_side
from ascend_opcheck.kernel.case_run import Build, CaseRun
from ascend_opcheck.kernel.host_process import HostProcess
from ascend_opcheck.kernel.places import with_source_lines
from ascend_opcheck.kernel.project.arguments import LaunchArguments
from ascend_opcheck.kernel.project.launch import Plan, Project, ProjectLaunch
from ascend_opcheck.kernel.request import Kernel, TensorList
from ascend_opcheck.numerics.sources import ArraySource
from ascend_opcheck.numerics.spans import Spans
from ascend_opcheck.parallel import available_cores
from ascend_opcheck.subjects.on_model import notices_of, output_of
from ascend_opcheck.subjects.project import call_of, unwritten_output_warnings, with_inferred_shapes
from ascend_opcheck.subjects.subject import Outcome, Output, Parts, Subject, WorkOptions

_ELEMENTS_AT_A_TIME = 1 << 16  # Few enough for the processor's cache.


class Kernels(Subject):
    """Those of one run. Each source is built once, however many cases share it."""

    under_test = "kernel"
    answers_to_expect = True
    without_outputs = "the case names no output; list them under `outputs`"

    def __init__(self) -> None:
        self._built: dict[Build, Path | Project] = {}

    def build_all(self, cases: Iterable[Case]) -> None:
        """Side by side, and before any case runs, so that a typo is found at once.

        Of a project, that is the host program. Only its tiling can tell which kernel a case needs.
        """
        runnable = (case for case in cases if case.kernel and not case.skip_reason)
        one_of_each = {_build_of(case): case for case in runnable if not case.refusal}
        jobs = [partial(self._build, case) for case in one_of_each.values()]
        side_by_side(jobs, available_cores())

    def _build(self, case: Case) -> Path | Project:
        assert case.kernel
        build, place = _build_of(case), case.kernel.location
        if build.source.file.is_dir():
            if build not in self._built:
                self._built[build] = Project(build.source, build.product)
        elif case.kernel.attributes:
            raise OpcheckError(
                "only an operator project has `attributes`", "pass the values under `args`", place
            )
        elif case.kernel.formats:
            raise OpcheckError("only an operator project has `formats`", "remove them", place)
        elif build.source.host_files:
            raise OpcheckError("only an operator project has `host_files`", "remove them", place)
        elif any(isinstance(each.value, TensorList) for each in case.kernel.arguments):
            raise OpcheckError(
                "only an operator project takes a list of tensors under `args`",
                "give each tensor a parameter of its own",
                place,
            )
        elif build not in self._built:
            self._built[build] = build.program(place)
        return self._built[build]

    @contextmanager
    def run(self, expected: Expected, options: WorkOptions) -> Iterator[Parts]:
        assert expected.case.kernel
        built = self._build(expected.case)
        if isinstance(built, Project):
            yield Parts.whole(_run_project(built, expected, options))
        else:
            host, operands = _prepare(built, expected, options)
            yield Parts.whole(_run(expected.case.kernel, host, operands, expected, options))


def _run_project(project: Project, expected: Expected, options: WorkOptions) -> Outcome:
    case = expected.case
    assert case.kernel
    launch = ProjectLaunch(project, options.timeout)
    try:
        call = call_of(expected, project.definition())
        plan = launch.plan(call, has_reference=case.operator is not None)
        outcome = _run_plan(plan, with_inferred_shapes(expected, plan), options)
        error = launch.shape_error
    except DeviceError as broken:
        outcome, error = Outcome(), broken
    except OpcheckError as refused:
        raise refused.at(case.kernel.location) from None
    notices = outcome.notices
    if error and not notices.error:
        notices.error = error.notice(case.kernel.location)
        if error.place:
            notices.error = with_source_lines(notices.error)
    if launch.type_warning:
        notices.warnings[launch.type_warning.notice(case.kernel.location)] = None
    notices.warnings.update(dict.fromkeys(unwritten_output_warnings(expected, outcome.outputs)))
    notices.tiling = launch.tiling
    notices.stdout = "\n".join(filter(None, [*launch.host_program.printed, notices.stdout]))
    return outcome


def _run_plan(plan: Plan, expected: Expected, options: WorkOptions) -> Outcome:
    case = expected.case
    assert case.kernel
    if plan.program is None:
        return Outcome({name: _empty_output(case, name) for name in case.outputs or ()})
    host, operands = _prepare(plan.program, expected, options)
    kernel = LaunchArguments(host, operands).given_to(case.kernel, plan)
    return _run(kernel, host, operands, expected, options)


def _empty_output(case: Case, name: str) -> Output:
    tensor = case.tensors[name]
    return Output(ArraySource(np.zeros(0, tensor.dtype.storage), tensor.dtype, tensor.shape))


def _prepare(
    program: Path, expected: Expected, options: WorkOptions
) -> tuple[HostProcess, dict[str, Allocation | Scalar]]:
    """A chip whose global memory holds the case's tensors."""
    case, settings = expected.case, expected.case.settings
    assert case.kernel
    chip = Chip(
        settings.product, settings.assume, trace=options.trace, saturate=settings.saturation
    )
    host = HostProcess(program, chip, auto_sync=case.kernel.auto_sync)
    try:
        return host, {name: _operand(host, expected, name) for name in case.tensors}
    except OpcheckError as error:
        raise error.at(case.location) from None


def _run(
    kernel: Kernel,
    host: HostProcess,
    operands: Mapping[str, Allocation | Scalar],
    expected: Expected,
    options: WorkOptions,
) -> Outcome:
    case, chip = expected.case, host.chip
    tensors = {
        name: operand.tensor(case.tensors[name].dtype)
        for name, operand in operands.items()
        if isinstance(operand, Allocation) and name in case.tensors
    }
    run, broken_rule, outputs = CaseRun(kernel, host, operands), None, {}
    try:
        run.run(options.timeout)
    except DeviceError as broken:
        notice = broken.notice(chip.journal.location or kernel.location)
        broken_rule = with_source_lines(replace(notice, core=chip.journal.core))
    else:
        for name, tensor in tensors.items():
            if name in (case.outputs or ()):
                outputs[name] = _output(chip, tensor, case.tensors[name].shape)
            elif name in expected.inputs:
                _warn_if_changed(chip, tensor, expected)
    notices = notices_of(chip.journal, chip.assume)
    notices.warnings = dict.fromkeys(map(with_source_lines, notices.warnings))
    notices.error, notices.stdout = broken_rule, run.printed
    return Outcome(outputs, notices)


def _build_of(case: Case) -> Build:
    assert case.kernel
    return Build.of(case.kernel, case.settings.product)


def _operand(host: HostProcess, expected: Expected, name: str) -> Allocation | Scalar:
    described, values = expected.case.tensors[name], expected.inputs.get(name)
    if described.is_scalar and values:
        return Scalar(described.dtype, int(values.read(0, 1)[0]))
    allocation = host.allocate(name, described.length * described.dtype.size)
    if values:
        tensor = allocation.tensor(described.dtype)
        for start, stop in _chunks(tensor):
            give_contents(tensor.at(start), values.read(start, stop))
    return allocation


def _chunks(tensor: Tensor) -> Iterator[tuple[int, int]]:
    for start in range(0, tensor.length, _ELEMENTS_AT_A_TIME):
        yield start, min(start + _ELEMENTS_AT_A_TIME, tensor.length)


def _output(chip: Chip, tensor: Tensor, shape: tuple[int, ...]) -> Output:
    output = output_of(tensor, chip.journal, shape)

    def undefined_among(judged: Spans) -> Notice | None:
        notice = output.undefined_among(judged)
        return notice and with_source_lines(notice)

    return replace(
        output, undefined_among=undefined_among, stored_by=partial(_stored_by, chip, tensor)
    )


def _last_write(chip: Chip, tensor: Tensor, element: int) -> PastAccess | None:
    if chip.launch is None or element >= tensor.length:
        return None
    return chip.launch.histories.last_write(tensor.memory, tensor.at(element).address)


def _stored_by(chip: Chip, tensor: Tensor, element: int) -> str | None:
    write = _last_write(chip, tensor, element)
    if write is None:
        return None
    return f"core {write.core}, with {write.api} at {write.location}"


def _warn_if_changed(chip: Chip, tensor: Tensor, expected: Expected) -> None:
    assert chip.launch
    if not chip.launch.histories.has_write(tensor.memory):
        return
    for start, stop in _chunks(tensor):
        differs = tensor.bits[start:stop] != expected.inputs[tensor.name].read(start, stop)
        if differs.any():
            element = start + int(differs.argmax())
            write = _last_write(chip, tensor, element)
            chip.journal.core = write.core if write else None
            chip.journal.warn(
                Rule.INPUT_WRITTEN,
                f"the kernel changed its input {tensor.name}, from element {element}",
                location=write.location if write else expected.case.location,
            )
            return
