"""Which failures of a run have one cause, so that a report shows them once."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Hashable, Iterable

from ascend_opcheck.runner.results import CaseResult


def by_cause(failures: Iterable[CaseResult]) -> list[list[CaseResult]]:
    """A list for each cause, with its smallest case first."""
    groups: dict[Hashable, list[CaseResult]] = defaultdict(list)
    for case in failures:
        groups[_cause_of(case)].append(case)
    smallest_first = [sorted(cases, key=lambda case: case.count) for cases in groups.values()]
    # One bug often gets no cause in its smallest cases. Those should not hide the ones that do.
    return sorted(smallest_first, key=lambda cases: _lacks_a_cause(cases[0]))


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
