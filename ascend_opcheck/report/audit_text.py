"""The result of `opcheck audit` as lines of text."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from itertools import groupby

from ascend_opcheck.report.omissions import left_out_lines
from ascend_opcheck.report.text import counted
from ascend_opcheck.runner.results import AuditReport, FaultResult


def audit_lines(report: AuditReport, *, verbose: bool = False) -> list[str]:
    lines = []
    for operator, results in groupby(report.faults, lambda result: result.operator):
        lines += _operator_lines(operator, list(results), verbose)
    missed = sum(result.caught is False for result in report.faults)
    summary = f"{counted(missed, 'fault')} would get past {counted(report.audited, 'case')}"
    if report.not_audited:
        summary += f"; not audited: {counted(report.not_audited, 'case')} with no operator's result"
    return [*lines, "", *left_out_lines(report), summary]


def _operator_lines(operator: str, results: Sequence[FaultResult], verbose: bool) -> list[str]:
    caught, missed = [], []
    not_judged_by_reason: dict[str, list[str]] = defaultdict(list)
    for result in results:
        if result.caught is None:
            not_judged_by_reason[result.detail].append(result.fault)
        elif result.caught:
            caught.append(result)
        else:
            missed.append(result)

    label = "FAIL" if missed else "PASS"
    judged = len(caught) + len(missed)
    lines = [f"{label}  {operator}: the cases catch {len(caught)} of {judged} faults"]
    if judged < len(results) and not verbose:
        lines[0] += f"; --verbose names the {len(results) - judged} not judged"
    for result in missed:
        lines += [f"MISSED  {result.fault}: {result.detail}", f"  fix: {result.remedy}"]
    if verbose:
        lines += [f"  caught: {result.fault}, by {result.detail}" for result in caught]
        for reason, faults in not_judged_by_reason.items():
            lines.append(f"  not judged, as {reason}: {', '.join(faults)}")
    return lines
