"""Running a case on the model, and checking what it states."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.cross_check import cross_check
from ascend_opcheck.cases.evaluation import EXPECT, Check, Evaluation, Sink, WorkOptions
from ascend_opcheck.cases.goldens import Golden, input_sources, reference_goldens
from ascend_opcheck.cases.program_run import run_program, start_device
from ascend_opcheck.comparison.pair import Pair, compare_pair
from ascend_opcheck.comparison.tolerance import EXACT
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.model import DeviceModel
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.numerics.dtypes import Array
from ascend_opcheck.numerics.sources import ArraySource, Source
from ascend_opcheck.numerics.spans import Spans


def evaluate(case: Case, effort: WorkOptions, sink: Sink | None = None) -> Evaluation:
    """`sink` is offered leading parts of the files as they go by, to save computing them again."""
    result = Evaluation(case, input_sources(case), case.tolerance or EXACT, error=case.refusal)
    if case.refusal:
        return result
    if case.operator and case.tolerance is None:
        assume = case.settings.assumptions()
        result.tolerance = case.operator.tolerance(case.settings, assume)
        result.assumptions.update(assume.touched)
    result.goldens = reference_goldens(case, result.inputs)
    if case.program:
        _judge_program(result, effort)
    else:
        if problem := result.problem:
            cross_check(result, problem, effort, sink)
        for name, golden in () if result.error else result.goldens.items():
            _check_expect(result, name, golden.source, None)
    return result


def _judge_program(result: Evaluation, effort: WorkOptions) -> None:
    case = result.case
    device = start_device(case, trace=effort.trace)
    try:
        tensors = run_program(case, device)
    except DeviceError as error:
        result.error, tensors = error.notice(device.journal.location), {}
    outputs = case.outputs or [
        name
        for name, tensor in tensors.items()
        if case.tensors[name].expect or tensor.computed().any()
    ]
    for name in (name for name in outputs if name in tensors):
        _judge_output(result, device, tensors[name])
    result.absorb(device.journal, device.assume.touched)


def _judge_output(result: Evaluation, device: DeviceModel, tensor: Tensor) -> None:
    name, described = tensor.name, result.case.tensors[tensor.name]
    written = tensor.written()[: described.length]
    actual = ArraySource(tensor.bits[: described.length] * written, tensor.dtype, described.shape)
    unwritten = np.repeat(~written, described.lanes_per_element)
    if golden := result.goldens.get(name):
        pair = Pair(
            actual,
            golden.source,
            result.tolerance,
            judged=golden.judged,
            packed=golden.packed,
            unwritten=unwritten,
        )
        result.checks.append(Check(name, "the reference", compare_pair(pair), pair))
        problem = result.problem
        allowed = (
            -(-problem.operator.written(problem.settings) // described.lanes_per_element)
            if problem
            else golden.source.count
        )
    else:
        result.goldens[name] = Golden(actual, Spans.of(written))
        allowed = described.length
    beyond = Spans.of(tensor.computed()[allowed:], allowed)
    if beyond.count:
        device.journal.warn(
            Rule.WROTE_PAST_COUNT,
            f"elements {beyond} of {name} were written, but only {allowed} are its result",
            location=device.journal.first_to_reach(
                tensor.name, tensor.address + beyond.ranges[0][0] * tensor.dtype.size
            ),
        )
    _check_expect(result, name, actual, unwritten)


def _check_expect(result: Evaluation, name: str, actual: Source, unwritten: Array | None) -> None:
    tensor = result.case.tensors[name]
    if tensor.expect is None:
        return
    count = tensor.expect.count * tensor.lanes_per_element
    pair = Pair(
        actual,
        tensor.expect,
        result.case.tolerance or EXACT,
        count,
        packed=tensor.is_packed,
        unwritten=unwritten,
    )
    comparison = compare_pair(pair)
    note = f"expect: {tensor.expect.count} of the {tensor.length} values of {name} were checked"
    notes = comparison.notes + (note,) * (tensor.expect.count < tensor.length)
    comparison = replace(
        comparison,
        notes=notes,
        unjudged=tensor.length * tensor.lanes_per_element - count,
    )
    result.checks.append(Check(name, EXPECT, comparison, pair))
