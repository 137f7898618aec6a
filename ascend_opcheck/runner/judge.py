"""The one judge: a subject's outputs against the goldens, and against what the case states."""

from __future__ import annotations

from dataclasses import dataclass, field, replace

import numpy as np

from ascend_opcheck.cases.case import Case, CaseTensor
from ascend_opcheck.cases.expected import Expected, Golden
from ascend_opcheck.cases.inputs.streams import Stream
from ascend_opcheck.comparison.pair import Pair, compare_pair
from ascend_opcheck.comparison.result import Comparison
from ascend_opcheck.comparison.tally import Tally
from ascend_opcheck.comparison.tolerance import EXACT, Tolerance
from ascend_opcheck.errors import counted
from ascend_opcheck.golden.render import CaseFiles, Piece
from ascend_opcheck.numerics.dtypes import Array
from ascend_opcheck.numerics.sources import ArraySource
from ascend_opcheck.numerics.spans import Spans
from ascend_opcheck.parallel import ordered_map
from ascend_opcheck.subjects.subject import Notices, Outcome, Output, Parts, Subject, WorkOptions

EXPECT = "`expect`"
_PARTS_PER_TASK = 16
# One process hashes and writes; more workers than this would only hold more data waiting for it.
_MOST_JOBS_WHEN_WRITING = 6


@dataclass(frozen=True)
class Check:
    output: str
    against: str
    """What it was compared with, as a message names it."""
    comparison: Comparison
    pair: Pair | None = None
    """What was compared, if all of it can still be read for a diagnosis."""


@dataclass
class Judgement:
    subject: Subject
    expected: Expected
    """Where no reference gave an output a golden, it has what the subject wrote."""
    notices: Notices = field(default_factory=Notices)
    checks: list[Check] = field(default_factory=list)
    outputs: dict[str, Output] = field(default_factory=dict)
    """Those that came whole."""

    @property
    def case(self) -> Case:
        return self.expected.case

    @property
    def failure(self) -> str | None:
        """Why the case fails, in a line."""
        case, error = self.case, self.notices.error
        got = error.code if error else "none"
        if case.expect_error and got != case.expect_error:
            return f"expected the error {case.expect_error}, but got {got}"
        if error and not case.expect_error:
            return error.message
        if self.notices.failure:
            return self.notices.failure
        failed = [check for check in self.checks if not check.comparison.passed]
        if failed and not case.expect_error:
            against = failed[0].against
            names = [check.output for check in failed if check.against == against]
            if len(names) == 1:
                return f"{names[0]} does not match {against}"
            return f"{', '.join(names[:-1])} and {names[-1]} do not match {against}"
        raised = {warning.code for warning in self.notices.warnings}
        missing = [code for code in case.expect_warnings if code not in raised]
        if missing:
            return f"expected the warning {', '.join(missing)}, which was not raised"
        return None

    @property
    def unchecked(self) -> list[str]:
        """The outputs that the subject gave, and on which nothing was tested."""
        tested = {check.output for check in self.checks}
        return [
            name
            for name, output in self.outputs.items()
            if name not in tested and output.values.count
        ]


def judge(
    subject: Subject,
    expected: Expected,
    parts: Parts,
    options: WorkOptions,
    files: CaseFiles | None = None,
) -> Judgement:
    """`files` is offered the inputs and goldens as they go by, to save computing them again."""
    judgement = Judgement(subject, expected, Notices(assumptions=dict(expected.assumptions)))
    if parts.count == 1:
        _judge_whole(judgement, parts.outcome_of(0), options)
    else:
        _judge_in_parts(judgement, parts, options, files)
    notices = judgement.notices
    notices.error = notices.error or expected.too_short
    if notices.error:
        return judgement
    for name, tensor in expected.case.tensors.items():
        if tensor.expect is not None:
            _check_expect(judgement, tensor)
        if name in judgement.outputs and not notices.error:
            notices.error = judgement.outputs[name].undefined_among(_judged(expected, tensor))
    return judgement


def _judge_whole(judgement: Judgement, outcome: Outcome, options: WorkOptions) -> None:
    expected, subject = judgement.expected, judgement.subject
    judgement.notices.merge(outcome.notices)
    judgement.outputs = dict(outcome.outputs)
    goldens = dict(expected.goldens)
    for name, output in outcome.outputs.items():
        if name not in goldens:
            goldens[name] = _golden_from(output)
        elif goldens[name].judged.count:
            pair = _pair(output, goldens[name], subject.tolerance(expected, name))
            comparison = compare_pair(pair, options.jobs, for_report=options.for_report)
            judgement.checks.append(Check(name, subject.against, comparison, pair))
        elif goldens[name].source.count == 0 and expected.case.settings.shape is not None:
            check = _check_empty(output, subject.tolerance(expected, name))
            judgement.checks.append(Check(name, subject.against, check))
    judgement.expected = replace(expected, goldens=goldens)


def _check_empty(output: Output, tolerance: Tolerance) -> Comparison:
    """A shape with a size of 0 tests that the subject gets through it, and gives nothing."""
    count = output.values.count
    reasons = (f"{counted(count, 'element')}, where the shape has none",) if count else ()
    return Comparison(
        passed=not reasons, dtype=output.values.dtype, tolerance=tolerance, reasons=reasons
    )


def _golden_from(output: Output) -> Golden:
    count = output.values.count
    written = Spans.first(count) if output.unwritten is None else Spans.of(~output.unwritten)
    return Golden(output.values, written, count)


def _pair(output: Output, golden: Golden, tolerance: Tolerance) -> Pair:
    return Pair(
        output.values,
        golden.source,
        tolerance,
        judged=golden.judged,
        packed=golden.packed,
        unwritten=_unwritten_lanes(output, golden.packed),
    )


def _unwritten_lanes(output: Output, packed: bool) -> Array | None:
    if output.unwritten is None or not packed:
        return output.unwritten
    return np.repeat(output.unwritten, 8)


def _judged(expected: Expected, tensor: CaseTensor) -> Spans:
    """The elements of an output that matter: all of them, unless something says otherwise."""
    golden = expected.goldens.get(tensor.name)
    if golden is None:
        return Spans.first(tensor.length if tensor.expect is None else tensor.expect.count)
    scale = tensor.lanes_per_element
    return Spans(tuple((low // scale, -(-high // scale)) for low, high in golden.judged.ranges))


@dataclass
class _Tallied:
    """What a worker hands back for a run of parts."""

    notices: Notices = field(default_factory=Notices)
    tallies: dict[str, Tally] = field(default_factory=dict)
    pieces: list[Piece] = field(default_factory=list)


def _judge_in_parts(
    judgement: Judgement, parts: Parts, options: WorkOptions, files: CaseFiles | None
) -> None:
    expected, subject = judgement.expected, judgement.subject

    def tally_task(first: int) -> _Tallied:
        tallied = _Tallied()
        for index in range(first, min(first + _PARTS_PER_TASK, parts.count)):
            options.check_stopped()
            outcome = parts.outcome_of(index)
            tallied.notices.merge(outcome.notices)
            if outcome.notices.error:
                break
            _tally_part(expected, outcome, subject, tallied.tallies)
            if files:
                tallied.pieces += _pieces(expected, outcome)
        return tallied

    totals: dict[str, Tally] = {}
    tasks = range(0, parts.count, _PARTS_PER_TASK)
    jobs = min(options.jobs, _MOST_JOBS_WHEN_WRITING) if files else options.jobs
    for tallied in ordered_map(tally_task, tasks, jobs):
        judgement.notices.merge(tallied.notices)
        if tallied.notices.error:
            return
        for name, tally in tallied.tallies.items():
            if name in totals:
                totals[name].merge(tally)
            else:
                totals[name] = tally
        if files:
            files.add(tallied.pieces)
        options.advance(expected.case.file_bytes // len(tasks))
    for name, tally in totals.items():
        comparison = tally.verdict(packed=expected.goldens[name].packed)
        judgement.checks.append(Check(name, subject.against, comparison))


def _tally_part(
    expected: Expected, outcome: Outcome, subject: Subject, tallies: dict[str, Tally]
) -> None:
    assert outcome.covers is not None
    for name, golden in expected.goldens.items():
        start, stop = outcome.covers[name]
        if start == stop:
            continue
        tolerance = subject.tolerance(expected, name)
        part = ArraySource(golden.source.read(start, stop), golden.source.dtype)
        pair = _pair(outcome.outputs[name], replace(golden, source=part), tolerance)
        if mismatch := pair.size_problem():
            raise ValueError(f"elements {start} to {stop} of {name}: {mismatch}")
        actual_side, expected_side = pair.sides
        if name not in tallies:
            tallies[name] = Tally(actual_side.dtype, expected_side.dtype, tolerance)
        first_lane, lanes = start * 8 if golden.packed else start, expected_side.count
        judged = golden.judged.flags(first_lane, first_lane + lanes)
        tallies[name].add(*pair.read(0, lanes), first_lane, judged, pair.unwritten)


def _pieces(expected: Expected, outcome: Outcome) -> list[Piece]:
    assert outcome.covers is not None
    sources = [(name, False, source) for name, source in expected.inputs.items()]
    sources += [(name, True, golden.source) for name, golden in expected.goldens.items()]
    pieces = []
    for name, is_golden, source in sources:
        start, stop = outcome.covers[name]
        if start < stop:
            pieces.append(Piece(name, is_golden, source.read(start, stop)))
    return pieces


def _check_expect(judgement: Judgement, tensor: CaseTensor) -> None:
    assert tensor.expect is not None
    name, goldens = tensor.name, judgement.expected.goldens
    if judgement.subject.answers_to_expect:
        output = judgement.outputs.get(name)
    else:
        output = Output(goldens[name].source) if name in goldens else None
    if output is None:
        return
    lanes = tensor.expect.count * tensor.lanes_per_element
    # `expect` may list only the leading values. The note below then says so.
    listed = min(output.values.count, tensor.expect.count)
    pair = Pair(
        Stream(output.values.read, output.values.dtype, listed),
        tensor.expect,
        tensor.tolerance or EXACT,
        lanes,
        packed=tensor.is_packed,
        unwritten=_unwritten_lanes(output, tensor.is_packed),
    )
    comparison = compare_pair(pair)
    notes = list(comparison.notes)
    if tensor.expect.count < tensor.length:
        notes.append(
            f"expect: {tensor.expect.count} of the {tensor.length} values of {name} were checked"
        )
    unjudged = tensor.length * tensor.lanes_per_element - lanes
    comparison = replace(comparison, notes=tuple(notes), unjudged=unjudged)
    judgement.checks.append(Check(name, EXPECT, comparison, pair))
