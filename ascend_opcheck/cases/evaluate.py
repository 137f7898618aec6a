"""What the model makes of a case: its goldens, and how the kernel or the program measures up."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.goldens import Golden, input_sources, problem_of, reference_goldens
from ascend_opcheck.cases.kernel import TiledKernel, tile_lanes
from ascend_opcheck.cases.program_run import run_program, start_device
from ascend_opcheck.comparison.pair import Pair, compare_pair
from ascend_opcheck.comparison.result import Comparison
from ascend_opcheck.comparison.tally import Tally
from ascend_opcheck.comparison.tolerance import BIT_FOR_BIT, EXACT, Tolerance
from ascend_opcheck.device.journal import Journal, Step
from ascend_opcheck.device.memory import Tensor
from ascend_opcheck.device.model import DeviceModel
from ascend_opcheck.device.rules import DeviceError, Notice, Rule
from ascend_opcheck.numerics.dtypes import BOOL, Array, Bits
from ascend_opcheck.numerics.sources import ArraySource, Source, unpack_lanes
from ascend_opcheck.numerics.spans import Spans
from ascend_opcheck.operators.problem import Problem
from ascend_opcheck.parallel import ordered_map

EXPECT = "`expect`"
_TILES_PER_SEGMENT = 16
# One process hashes and writes; more workers than this would only hold more data waiting for it.
_MOST_JOBS_WITH_SINK = 6


@dataclass(frozen=True)
class Check:
    output: str
    against: str
    """What it was compared with, as a message would name it."""
    comparison: Comparison
    pair: Pair | None = None
    """What was compared, where a diagnosis makes sense."""


@dataclass(frozen=True)
class Effort:
    """How to go about a case; none of it changes a result."""

    jobs: int = 1
    trace: bool = False
    advance: Callable[[int], None] = lambda size: None
    """Told of each further share of `Case.file_bytes` that is done."""


Sink = Callable[[str, bool, Bits], None]
"""Takes the next elements of a tensor's input file or, if the flag is set, of its golden."""


@dataclass
class Evaluation:
    case: Case
    inputs: Mapping[str, Source]
    tolerance: Tolerance = EXACT
    goldens: dict[str, Golden] = field(default_factory=dict)
    checks: list[Check] = field(default_factory=list)
    error: Notice | None = None
    warnings: dict[Notice, None] = field(default_factory=dict)
    assumptions: dict[str, str] = field(default_factory=dict)
    steps: list[Step] = field(default_factory=list)

    @property
    def problem(self) -> Problem | None:
        return problem_of(self.case, self.inputs)

    @property
    def failure(self) -> str | None:
        """Why the case fails on the model, in a line."""
        case, codes = self.case, {warning.code for warning in self.warnings}
        if case.expect_error:
            got = self.error.code if self.error else "none"
            return (
                None
                if got == case.expect_error
                else f"expected the error {case.expect_error}, but got {got}"
            )
        if self.error:
            return self.error.message
        for check in (check for check in self.checks if not check.comparison.passed):
            return f"{check.output} does not match {check.against}"
        missing = [code for code in case.expect_warnings if code not in codes]
        return (
            f"expected the warning {', '.join(missing)}, which was not raised" if missing else None
        )

    @property
    def unchecked(self) -> list[str]:
        """Outputs on which nothing was tested."""
        tested = {check.output for check in self.checks if self.case.program or self.problem}
        return [name for name in self.goldens if name not in tested]

    def absorb(self, journal: Journal, assumptions: Mapping[str, str]) -> None:
        self.warnings.update(dict.fromkeys(journal.warnings))
        self.assumptions.update(assumptions)
        self.steps += journal.steps or []


def evaluate(case: Case, effort: Effort, sink: Sink | None = None) -> Evaluation:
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
            _cross_check(result, problem, effort, sink)
        for name, golden in () if result.error else result.goldens.items():
            _check_expect(result, name, golden.source, None)
    return result


@dataclass
class _Segment:
    tally: Tally
    journal: Journal
    assumptions: Mapping[str, str]
    pieces: list[tuple[str, bool, Bits]] = field(default_factory=list)
    error: Notice | None = None


def _cross_check(result: Evaluation, problem: Problem, effort: Effort, sink: Sink | None) -> None:
    """The built-in kernel against the reference, bit for bit."""
    case, golden, dst = result.case, result.goldens["dst"], result.case.tensors["dst"]
    dtype, scale, tile = (
        BOOL if dst.is_packed else dst.dtype,
        dst.lanes_per_element,
        tile_lanes(case),
    )
    lanes = max(dst.length * scale, case.settings.count, 1)
    streamed = [(name, False, source) for name, source in result.inputs.items()] + [
        ("dst", True, golden.source)
    ]

    def run_segment(first: int) -> _Segment:
        device = start_device(case, trace=effort.trace)
        kernel = TiledKernel(case, problem, device)
        segment = _Segment(Tally(dtype, dtype, BIT_FOR_BIT), device.journal, device.assume.touched)
        try:
            for start in range(first, min(first + tile * _TILES_PER_SEGMENT, lanes), tile):
                actual, unwritten = kernel.run_tile(start)
                stop = min(start + tile, dst.length * scale)
                expected = golden.source.read(start // scale, stop // scale)
                expected = unpack_lanes(expected) if dst.is_packed else expected
                unwritten = None if unwritten is None else unwritten[: expected.size]
                segment.tally.add(
                    actual[: expected.size],
                    expected,
                    start,
                    golden.judged.flags(start, stop),
                    unwritten,
                )
                for name, is_golden, source in streamed if sink else ():
                    low, high = (
                        at // case.tensors[name].lanes_per_element for at in (start, start + tile)
                    )
                    if low < source.count:
                        segment.pieces.append(
                            (name, is_golden, source.read(low, min(high, source.count)))
                        )
        except DeviceError as error:
            segment.error = error.notice(case.location)
        return segment

    total = Tally(dtype, dtype, BIT_FOR_BIT)
    starts = range(0, lanes, tile * _TILES_PER_SEGMENT)
    jobs = min(effort.jobs, _MOST_JOBS_WITH_SINK) if sink else effort.jobs
    for segment in ordered_map(run_segment, starts, jobs):
        result.absorb(segment.journal, segment.assumptions)
        if segment.error:
            result.error = segment.error
            return
        total.merge(segment.tally)
        for piece in segment.pieces:
            assert sink
            sink(*piece)
        effort.advance(case.file_bytes // len(starts))
    if case.settings.count:
        result.checks.append(Check("dst", "the reference", total.verdict(packed=dst.is_packed)))


def _judge_program(result: Evaluation, effort: Effort) -> None:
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
    if (
        unwritten is not None
        and result.case.operator
        and name in {each.name for each in result.case.operator.outputs}
    ):
        unwritten = None  # The reference's check has already said which must be written.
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
