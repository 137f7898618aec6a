"""Which failures of a run have one cause, so that a report shows them once."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Hashable, Mapping, Sequence
from dataclasses import replace

from ascend_opcheck.runner.results import CaseResult


def by_cause(failures: Sequence[CaseResult]) -> list[list[CaseResult]]:
    """A list for each cause, with its smallest case first.

    One bug can look like several. A dropped tail is the whole output of a case of one element, so
    `nothing-written` fits that case as well as `tail-unwritten` does. Among the faults that fit a
    case equally well, the one that fits the most failures of its file is therefore put first.
    """
    rankings = _fault_rankings(failures)
    groups: dict[Hashable, list[CaseResult]] = defaultdict(list)
    for failure in failures:
        case = _with_faults_in_order(failure, rankings.get(failure.file, {}))
        groups[_cause_of(case)].append(case)
    smallest_first = [sorted(cases, key=lambda case: case.count) for cases in groups.values()]
    # One bug often gets no cause in its smallest cases. Those should not hide the ones that do.
    return sorted(smallest_first, key=lambda cases: _lacks_a_cause(cases[0]))


def _fault_rankings(failures: Sequence[CaseResult]) -> dict[str, dict[str, int]]:
    """For each file, the rank of each fault, from 0 for the one that fits the most failures.

    A fault that is never more than a runner-up gets no rank, so it cannot join two real causes.
    """
    fits: dict[str, Counter[str]] = defaultdict(Counter)
    comes_first: dict[str, Counter[str]] = defaultdict(Counter)
    for case in failures:
        for output in case.outputs.values():
            if output.diagnosis:
                fits[case.file].update(finding.fault for finding in output.diagnosis)
                comes_first[case.file][output.diagnosis[0].fault] += 1
    rankings = {}
    for file, leaders in comes_first.items():
        # The sort is stable, so of two faults that fit as often, the one more often first wins.
        faults = [fault for fault, _ in leaders.most_common()]
        faults.sort(key=fits[file].__getitem__, reverse=True)
        rankings[file] = {fault: rank for rank, fault in enumerate(faults)}
    return rankings


def _with_faults_in_order(case: CaseResult, ranks: Mapping[str, int]) -> CaseResult:
    outputs = {}
    for name, output in case.outputs.items():
        findings = sorted(output.diagnosis, key=lambda found: ranks.get(found.fault, len(ranks)))
        outputs[name] = replace(output, diagnosis=tuple(findings))
    return replace(case, outputs=outputs)


def _lacks_a_cause(case: CaseResult) -> bool:
    """Whether it has wrong values that neither a rule nor a known fault explains."""
    wrong = [output for output in case.outputs.values() if not output.passed]
    return bool(wrong) and not case.error and not any(output.diagnosis for output in wrong)


def _cause_of(case: CaseResult) -> Hashable:
    """Cases of different names share a cause only if it is known: a line, or a fault."""
    if case.error and case.error.message == case.message:
        return case.file, case.error.code, case.error.location or case.name, case.error.other
    faults = tuple(
        (name, output.diagnosis[0].fault if output.diagnosis else None)
        for name, output in case.outputs.items()
        if not output.passed
    )
    is_known = bool(faults) and all(fault for _, fault in faults)
    return case.file, None if is_known else case.name, case.message, faults
