"""A run's results as lines of text: passing cases in groups, failing ones in detail."""

from __future__ import annotations

from collections import Counter, defaultdict
from collections.abc import Iterable, Sequence
from typing import TYPE_CHECKING

from ascend_opcheck.report.comparison_text import cause_line, detail_lines, headline
from ascend_opcheck.report.omissions import omissions
from ascend_opcheck.report.run_summary import Fact, run_facts
from ascend_opcheck.report.text import command_text, counted, indented, number_text, table
from ascend_opcheck.runner.results import CaseResult, RunReport, Status

if TYPE_CHECKING:
    from ascend_opcheck.device.journal import Step
    from ascend_opcheck.device.rules import Notice
    from ascend_opcheck.errors import Location

LABELS: dict[Status, str] = {
    "failed": "FAIL",
    "unchecked": "UNCHECKED",
    "passed": "PASS",
    "skipped": "SKIP",
}
CASES_IN_FULL = 5
"""Failing cases after this many are reported briefly."""
_MOST_NAMES = 60
"""With more case names than this, the overview has a row per file."""
_WIDEST_CELL = 22
_MOST_NOTES = 8
_BRIEF_OUTPUT_LINES = 3


def run_lines(report: RunReport, *, verbose: bool = False) -> list[str]:
    lines = _overview(report.cases, verbose) if report.cases else []
    for case in report.cases:
        if case.trace:
            lines += ["", f"trace of {case.id}"]
            for step in case.trace:
                lines += indented(step_lines(step))
    for case in report.having("passed"):
        if verbose and case.outputs:
            lines += ["", f"PASS  {case.id}", *indented(case_details(case))]
    if not verbose:
        lines += _printed_lines(report)
    for rank, case in enumerate(report.having("failed")):
        details = case_details(case, brief=rank >= CASES_IN_FULL and not verbose)
        details.append(f"rerun: {command_text(report.rerun_command(case))}")
        lines += ["", f"FAIL  {case.id}", *indented(details)]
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


def _printed_lines(report: RunReport) -> list[str]:
    """What the first kernels that did not fail have printed."""
    printing = [case for case in report.cases if case.stdout and case.status != "failed"]
    lines = []
    for case in printing[:CASES_IN_FULL]:
        lines += ["", f"output of {case.id}", *indented(case.stdout.split("\n"))]
    if len(printing) > CASES_IN_FULL:
        lines.append(
            f"and that of {counted(len(printing) - CASES_IN_FULL, 'more case')}; see --verbose"
        )
    return lines


def _overview(cases: Sequence[CaseResult], verbose: bool) -> list[str]:
    """A table with one row for the cases of one name and one status."""
    too_many_names = len({case.name for case in cases}) > _MOST_NAMES
    groups: dict[tuple[Status, str], list[CaseResult]] = defaultdict(list)
    for case in cases:
        if verbose:
            name = case.id
        elif too_many_names:
            name = case.file
        else:
            name = case.name
        groups[case.status, name].append(case)
    rows = [
        [
            LABELS[status],
            name,
            len(members),
            _list_or_count((case.product for case in members), "products"),
            _list_or_count((case.dtype for case in members), "dtypes"),
            _count_range(members),
            _group_result(members),
        ]
        for (status, name), members in groups.items()
    ]
    return table(rows, ["", "name", "cases", "product", "dtype", "count", "result"])


def _count_range(cases: Sequence[CaseResult]) -> str:
    counts = [case.count for case in cases]
    smallest, largest = min(counts), max(counts)
    return str(smallest) if smallest == largest else f"{smallest} to {largest}"


def _group_result(cases: Sequence[CaseResult]) -> str:
    broken_rules = [case.code for case in cases if case.code]
    if broken_rules:
        return _list_or_count(broken_rules, "rules")
    outputs = [output for case in cases for output in case.outputs.values()]
    if not outputs:
        return ""
    wrong = sum(output.mismatches for output in outputs)
    if wrong:
        return f"{wrong:,} wrong"
    return f"max {number_text(max(output.max_ulp for output in outputs))} ULP"


def _list_or_count(values: Iterable[str], plural: str) -> str:
    """The distinct values, as in "half, float"; or "7 dtypes" if they would not fit a cell."""
    distinct = list(dict.fromkeys(values))
    listed = ", ".join(distinct)
    if len(distinct) == 1 or len(listed) <= _WIDEST_CELL:
        return listed
    return f"{len(distinct)} {plural}"


def case_details(case: CaseResult, *, brief: bool = False) -> list[str]:
    lines = []
    error_says_the_same = case.error is not None and case.error.message == case.message
    if case.message and not error_says_the_same:
        lines.append(case.message)
    if case.error:
        lines += [str(case.error), *indented(quoted_lines(case.error)), f"fix: {case.error.fix}"]
    for name, comparison in case.outputs.items():
        if comparison.passed and not case.passed:
            continue  # A failing case shows only the outputs that are wrong.
        lines.append(f"{name}: {headline(comparison)}")
        if not brief:
            lines += indented(detail_lines(comparison))
        elif comparison.lane_map:
            lines += indented([cause_line(comparison)])
    lines += [f"warning: {warning}" for warning in case.warnings]
    for stream, text in (("stdout", case.stdout), ("stderr", case.stderr)):
        if text:
            printed = text.split("\n")
            if brief:
                printed = printed[-_BRIEF_OUTPUT_LINES:]
            lines += [f"end of its {stream}:", *indented(printed)]
    return lines


def quoted_lines(notice: Notice) -> list[str]:
    """The source lines that a notice is about, the earlier one first."""
    texts = dict(notice.quoted)
    places = dict.fromkeys(place for place in (notice.other, notice.location) if place)
    if not texts:
        return [f"see also {notice.other}"] if notice.other else []
    width = max(len(str(place)) for place in places)
    return [f"{place!s:<{width}} | {texts.get(place, '')}".rstrip() for place in places]


def remarks_on(case: CaseResult) -> list[str]:
    """What a passing case warned of or did not judge, for reports that list cases one by one."""
    lines = [f"{label}: {text}" for label, text in omissions(RunReport((case,)))]
    for warning in case.warnings:
        lines += [f"warning: {warning}", *indented(quoted_lines(warning))]
    for name, output in case.outputs.items():
        if output.unjudged:
            lines.append(f"not judged: {case.name}: some elements of {name}")
        lines += [f"note: {case.name}: {note}" for note in output.notes]
    return lines


def step_lines(step: Step) -> list[str]:
    heading = step.call
    if step.core is not None:
        heading = f"core {step.core}  {step.location}  {heading} on {step.pipe}"
    elif step.location:
        heading = f"{step.location.line}:{step.location.column}  {heading}"
    if step.lanes:
        heading += f": {step.lanes}"
    accesses = [f"reads {read}" for read in step.reads]
    if step.writes:
        accesses.append(f"writes {step.writes}")
    return [f"{heading}; then {step.mask_state}", *indented(indented(accesses))]


def _warning_lines(report: RunReport) -> list[str]:
    """Each warning once per code and place, with the first case that raised it."""
    by_place: dict[tuple[str, Location | None], list[tuple[CaseResult, Notice]]] = defaultdict(list)
    for case in report.cases:
        for warning in case.warnings:
            by_place[warning.code, warning.location].append((case, warning))
    lines = []
    for occurrences in by_place.values():
        first_case, warning = occurrences[0]
        cases = first_case.id
        if len(occurrences) > 1:
            cases += f" and {len(occurrences) - 1:,} more"
        lines += [f"WARN  {warning}", *indented(quoted_lines(warning))]
        lines.append(f"  in {cases}; fix: {warning.fix}")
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
        lines.append(f"and {len(notes) - _MOST_NOTES} more notes; see --verbose")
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
    return line
