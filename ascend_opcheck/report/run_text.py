"""A run's results as lines of text: passing cases in groups, failing ones in detail."""

from __future__ import annotations

from collections import Counter, defaultdict
from typing import TYPE_CHECKING

from ascend_opcheck.report.case_text import case_details, quoted_lines, step_lines
from ascend_opcheck.report.causes import by_cause
from ascend_opcheck.report.layout import Layout
from ascend_opcheck.report.overview_text import LABELS, overview_lines
from ascend_opcheck.report.run_summary import Fact, run_facts
from ascend_opcheck.report.text import Verbatim, counted, indented
from ascend_opcheck.runner.results import CaseResult, RunReport, Status

if TYPE_CHECKING:
    from ascend_opcheck.device.rules import Notice
    from ascend_opcheck.errors import Location

CASES_IN_FULL = 5
"""Failures after this many are reported briefly."""
_MOST_NOTES, _MOST_NAMES = 8, 3


def run_lines(report: RunReport, layout: Layout) -> list[str]:
    causes = by_cause(report.having("failed"))
    lines = overview_lines(report, causes, layout) if report.cases else []
    for case in report.cases:
        if case.trace:
            lines += ["", f"trace of {report.title(case)}"]
            for step in case.trace:
                lines += indented(step_lines(step))
    for case in report.having("passed"):
        if layout.verbose and case.outputs:
            lines += [
                "",
                f"PASS  {report.title(case)}",
                *indented(case_details(case, layout.inside)),
            ]
    if not layout.verbose:
        lines += _printed_lines(report)
    lines += _failure_lines(report, causes, layout)
    remarks = [
        *_warning_lines(report),
        *_reason_lines(report, "unchecked"),
        *_reason_lines(report, "skipped"),
        *_notes_on_passed_cases(report),
    ]
    if remarks:
        lines += ["", *remarks]
    if lines:
        lines.append("")
    return [*lines, *map(_fact_line, run_facts(report)), _totals_line(report)]


def _failure_lines(report: RunReport, causes: list[list[CaseResult]], layout: Layout) -> list[str]:
    """The failures of one cause are printed once, by their smallest case."""
    if layout.verbose:
        causes = [[case] for cases in causes for case in cases]
    lines = []
    for rank, (smallest, *others) in enumerate(causes):
        is_brief = rank >= CASES_IN_FULL and not layout.verbose
        details = case_details(smallest, layout.inside, brief=is_brief)
        details += layout.inside.command_lines("rerun", report.rerun_command(smallest))
        if others:
            details.append(_others_line(smallest, others))
        lines += ["", f"FAIL  {report.title(smallest)}", *indented(details)]
    return lines


def _others_line(shown: CaseResult, others: list[CaseResult]) -> str:
    text = f"{counted(len(others), 'more case')} failed in the same way"
    names = list(dict.fromkeys(case.name for case in others))
    if names != [shown.name]:
        text += f", in {', '.join(names[:_MOST_NAMES])}"
        if len(names) > _MOST_NAMES:
            text += f" and {len(names) - _MOST_NAMES:,} more"
    return f"{text}; --verbose shows each"


def _printed_lines(report: RunReport) -> list[str]:
    """What the first kernels that did not fail have printed."""
    printing = [case for case in report.cases if case.stdout and case.status != "failed"]
    lines = []
    for case in printing[:CASES_IN_FULL]:
        lines += [
            "",
            f"output of {report.title(case)}",
            *indented(map(Verbatim, case.stdout.split("\n"))),
        ]
    if len(printing) > CASES_IN_FULL:
        lines.append(
            f"{counted(len(printing) - CASES_IN_FULL, 'more case')} printed too; see --verbose"
        )
    return lines


def _warning_lines(report: RunReport) -> list[str]:
    """Each warning once per code and place, with the first case that raised it."""
    by_place: dict[tuple[str, Location | None], list[tuple[CaseResult, Notice]]] = defaultdict(list)
    for case in report.cases:
        for warning in case.warnings:
            by_place[warning.code, warning.location].append((case, warning))
    lines = []
    for occurrences in by_place.values():
        first_case, warning = occurrences[0]
        cases = report.title(first_case)
        if len(occurrences) > 1:
            cases += f" and {len(occurrences) - 1:,} more"
        lines += [f"WARN  {warning}", *indented(quoted_lines(warning))]
        lines += [f"  in {cases}", f"  fix: {warning.fix}"]
    return lines


def _reason_lines(report: RunReport, status: Status) -> list[str]:
    reasons = Counter(case.message for case in report.having(status))
    return [
        f"{LABELS[status]}  {counted(number, 'case')}: {reason}"
        for reason, number in reasons.items()
    ]


def _notes_on_passed_cases(report: RunReport) -> list[str]:
    """A passing case prints no details, but its notes may say that only a part was judged."""
    notes = list(
        dict.fromkeys(
            (case.name, note)
            for case in report.having("passed")
            for output in case.outputs.values()
            for note in output.notes
        )
    )
    lines = [f"note: {name}: {note}" for name, note in notes[:_MOST_NOTES]]
    if len(notes) > _MOST_NOTES:
        lines.append(f"and {counted(len(notes) - _MOST_NOTES, 'more note')}; see --verbose")
    return lines


def _fact_line(fact: Fact) -> str:
    if fact.label is None:
        return fact.text
    if fact.see_command:
        return f"{fact.label} (see `{fact.see_command}`): {fact.text}"
    return f"{fact.label}: {fact.text}"


def _totals_line(report: RunReport) -> str:
    totals = Counter(case.status for case in report.cases)
    line = f"{totals['passed']} passed, {totals['failed']} failed"
    if totals["unchecked"]:
        line += f", {totals['unchecked']} unchecked"
    if totals["skipped"]:
        line += f", {totals['skipped']} skipped"
    if report.not_run:
        line += f"; stopped at the first failure, with {counted(report.not_run, 'case')} not run"
    return line
