"""`opcheck audit`: plant each known fault in the results, and see whether a case notices."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Sequence
from dataclasses import dataclass, field, replace

import numpy as np

from ascend_opcheck.cases.case import Case, CaseFile
from ascend_opcheck.cases.expected import expected_values
from ascend_opcheck.cases.load import Selection
from ascend_opcheck.commands.audit_probes import legal_count, probe_cases
from ascend_opcheck.comparison.pair import Pair
from ascend_opcheck.comparison.tally import Tally
from ascend_opcheck.comparison.tolerance import BIT_FOR_BIT, EXACT, Tolerance
from ascend_opcheck.device.rules import Rule
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.faults.catalogue import FAULTS
from ascend_opcheck.faults.context import context_of
from ascend_opcheck.faults.fault import Fault, Variant, effect_of
from ascend_opcheck.faults.sample import OutputSample, choose_windows
from ascend_opcheck.numerics.dtypes import Bits
from ascend_opcheck.parallel import Progress, no_progress, ordered_map
from ascend_opcheck.runner.results import AuditReport, FaultResult, distinct_left_out
from ascend_opcheck.runner.schedule import choose_jobs
from ascend_opcheck.runner.weak_cases import Weakness, weaknesses

_OVERRUN = FAULTS["overrun"]
_ADDED_TO_OLD = FAULTS["added-to-old"]
_FAULTS_OF_ROWS = (FAULTS["row-pitch"], FAULTS["row-tail"])
_REPEATS_IN_REMEDIES = {"ragged": (2, 1, 0), "two_repeats": (8, 2), "overflowing": (256,)}
"""For each count that a remedy may name, the numbers of repeats that would do, best first."""


@dataclass
class _Forms:
    """What is known of one fault's forms in one operator, each named by its detail."""

    changes_bits: bool = False
    """Whether any form changes any result, given the harshest inputs."""
    judged: dict[str, Case] = field(default_factory=dict)
    """The forms that harsh inputs expose, each with the case that those were put into."""
    caught: dict[str, str] = field(default_factory=dict)
    """The id of the case that catches each."""
    tolerated: set[str] = field(default_factory=set)
    """The forms that change a case's results, but within its tolerance."""


def audit_files(
    files: Sequence[CaseFile],
    selection: Selection,
    jobs: int | None = None,
    progress: Progress = no_progress,
) -> AuditReport:
    """All the cases of one operator count together, whichever files they are in."""
    cases = [case for file in selection.narrow(files) for case in file.cases]
    by_operator: dict[str, list[Case]] = {}
    for case in cases:
        if case.refusal and not case.expect_error:
            raise OpcheckError(
                f"[{case.refusal.code}] {case.refusal.message}",
                case.refusal.fix,
                case.refusal.location,
            )
        if case.operator and not case.expect_error and not case.skip_reason and case.settings.count:
            by_operator.setdefault(case.operator.name, []).append(case)
    if not by_operator:
        raise OpcheckError(
            "no selected case has an operator's result to plant faults in", "select cases with `op`"
        )
    share = selection.own_share(by_operator)
    groups = [group for name, group in by_operator.items() if name in share]
    faults: list[FaultResult] = []
    with progress(len(groups)) as advance:
        for results in ordered_map(_audit_operator, groups, choose_jobs(cases, jobs)):
            faults += results
            advance(1)
    audited = sum(map(len, groups))
    return AuditReport(
        tuple(faults),
        audited,
        len(cases) - sum(map(len, by_operator.values())),
        selection.count_left_out(files),
        distinct_left_out(case.left_out for group in groups for case in group),
    )


def _samples(case: Case) -> Iterator[OutputSample]:
    expected = expected_values(case)
    for name, golden in expected.goldens.items():
        pair = Pair(
            golden.source,
            golden.source,
            expected.tolerances[name],
            judged=golden.judged,
            packed=golden.packed,
        )
        yield OutputSample(
            pair,
            choose_windows(pair.sides[1].count, [case.settings.count]),
            context_of(expected, name),
            observed=False,
        )


def _plant(sample: OutputSample, variant: Variant) -> Bits:
    """What is never written keeps its starting contents, or the zeros of a fresh buffer."""
    effect = effect_of(variant)
    result = sample.expected if effect.result is None else effect.result
    old = np.zeros_like(result) if sample.before is None else sample.before
    for flags in (effect.lost, effect.free):
        if flags is not None:
            result = np.where(flags, old, result)
    return result


def _fails(sample: OutputSample, planted: Bits, tolerance: Tolerance) -> bool:
    if np.array_equal(planted, sample.expected):
        return False
    tally = Tally(sample.dtype, sample.dtype, tolerance)
    tally.add(planted, sample.expected, 0, sample.judged)
    # Elements outside a large tensor's sample count as right, so a ratio is never overstated.
    tally.sums["count"] += sample.length - sample.index.size
    return not tally.verdict().passed


def _planted_results(
    case: Case, wanted: Callable[[Fault, str], bool]
) -> Iterator[tuple[Fault, str, OutputSample, Bits]]:
    for sample in _samples(case):
        for fault in FAULTS.values():
            for variant in fault.variants(sample):
                if wanted(fault, variant.detail):
                    yield fault, variant.detail, sample, _plant(sample, variant)


def _audit_operator(cases: list[Case]) -> list[FaultResult]:
    """First find the forms of each fault that any input could expose, then try the cases on those.

    Without the first step, Abs would be blamed for missing a fault that cannot change its result.
    """
    known = {name: _Forms() for name in FAULTS}
    cases = sorted(cases, key=lambda case: case.settings.count)
    kinds = {_kind_of(case): case for case in cases}
    with np.errstate(all="ignore"):
        for case in kinds.values():
            for probe in probe_cases(case):
                for fault, detail, sample, planted in _planted_results(
                    probe, lambda fault, detail: detail not in known[fault.name].judged
                ):
                    known[fault.name].changes_bits |= _fails(sample, planted, BIT_FOR_BIT)
                    if _fails(sample, planted, sample.pair.tolerance):
                        known[fault.name].judged[detail] = case
        for case in filter(_has_room_past_count, cases):
            known[_OVERRUN.name].judged.setdefault("past the count", case)

        def uncaught(fault: Fault, detail: str) -> bool:
            return detail in known[fault.name].judged and detail not in known[fault.name].caught

        for case in cases:
            for fault, detail, sample, planted in _planted_results(case, uncaught):
                if _fails(sample, planted, sample.pair.tolerance):
                    known[fault.name].caught[detail] = case.id
                elif not np.array_equal(planted, sample.expected):
                    known[fault.name].tolerated.add(detail)
    weak = _weaknesses(cases)
    results = [_result(fault, known[fault.name], cases[0], weak) for fault in FAULTS.values()]
    # A weak group is a finding of its own, for which no fault has to be planted.
    operator = results[0].operator
    return [
        FaultResult(operator, each.notice.code, False, each.notice.message, each.notice.fix)
        for each in weak
    ] + results


def _kind_of(case: Case) -> str:
    """Cases that differ only in their size or their inputs have the same probes."""
    settings = case.settings
    axes = None if settings.shape is None else (0,) * len(settings.shape)
    sizeless = replace(settings, count=0, shape=axes, shapes={}, mask=None)
    return repr(replace(sizeless, seed=0, swept=(), input_family=None))


def _weaknesses(cases: list[Case]) -> list[Weakness]:
    groups = dict.fromkeys(
        case.group
        for case in cases
        if case.group and Rule.WEAK_CASE.code not in case.expect_warnings
    )
    return [weakness for group in groups for weakness in weaknesses(group)]


def _has_room_past_count(case: Case) -> bool:
    operator = case.operator
    if operator is None or not operator.is_elementwise:
        return False
    output = case.tensors[operator.outputs[0].name]
    return output.length * output.lanes_per_element > operator.written(case.settings)


def _why_not_judged(fault: Fault, forms: _Forms, case: Case) -> str:
    if forms.changes_bits:
        return "the operator's default tolerance allows it"
    if fault is _OVERRUN:
        return "no element lies past the count"
    if fault is _ADDED_TO_OLD:
        return "no case gives starting contents to a numeric output"
    if fault in _FAULTS_OF_ROWS and case.settings.shape is None:
        return "no case has a `shape` whose rows could end inside a 32-byte block"
    if case.operator and not case.operator.is_elementwise:
        return "it changes none of the results, or is planted in element-wise operators only"
    return "it cannot change this operator's result"


def _result(fault: Fault, forms: _Forms, any_case: Case, weak: list[Weakness]) -> FaultResult:
    assert any_case.operator
    operator = any_case.operator.name
    if not forms.judged:
        return FaultResult(operator, fault.name, None, _why_not_judged(fault, forms, any_case))
    surviving = {
        detail: case for detail, case in forms.judged.items() if detail not in forms.caught
    }
    if not surviving:
        return FaultResult(operator, fault.name, True, next(iter(forms.caught.values())))
    details = "; ".join(surviving)
    if forms.tolerated.issuperset(surviving) and any(each.blames_tolerance for each in weak):
        remedy = "tighten the tolerance: these cases show the fault, and it lets that pass"
        return FaultResult(operator, fault.name, False, details, remedy)
    case = next(iter(surviving.values()))
    remedy = _remedy(fault, case)
    if case.tolerance not in (None, EXACT):
        remedy += f"; or tighten the tolerance ({case.tolerance})"
    return FaultResult(operator, fault.name, False, details, remedy)


def _remedy(fault: Fault, case: Case) -> str:
    """The fault's own advice, unless it names a count at which the case would not run."""
    counts = {}
    for placeholder, choices in _REPEATS_IN_REMEDIES.items():
        if f"{{{placeholder}}}" not in fault.remedy:
            continue
        if case.settings.shape is not None:
            return "add a case with `shape: edges`, which varies the rows' number and length"
        useful = [legal_count(case, repeats) for repeats in choices]
        largest = case.largest_count(max(useful))
        if largest < min(useful):
            return (
                f"no count above {largest} fits {case.name}, and this fault needs a larger one; "
                "add a case with `count: edges` and with no `program` or `length`, for a device"
            )
        counts[placeholder] = next(count for count in useful if count <= largest)
    return fault.remedy.format(**counts)
