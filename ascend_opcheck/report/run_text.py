"""A run's results as lines of text: passing cases in groups, failing ones in detail."""

from __future__ import annotations

from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from typing import TYPE_CHECKING

from ascend_opcheck.report.comparison_text import detail_lines, headline
from ascend_opcheck.report.text import command_text, counted, indented, number_text, table
from ascend_opcheck.runner.results import CaseResult, RunReport, Status

if TYPE_CHECKING:
    from ascend_opcheck.device.journal import Step

LABELS: dict[Status, str] = {
    "failed": "FAIL",
    "unchecked": "UNCHECKED",
    "passed": "PASS",
    "skipped": "SKIP",
}
_UNDER_TEST = {
    "model": "the device model, built from public documentation and never run against an NPU",
    "program": "the cases' programs, on the device model and not on an NPU",
    "device": "a device's outputs",
}
_CASES_IN_FULL = 5
_MOST_NAMES = 60


def run_lines(report: RunReport, *, verbose: bool = False) -> list[str]:
    lines = _overview(report.cases, verbose) if report.cases else []
    for case in (case for case in report.cases if case.trace):
        lines += [
            "",
            f"trace of {case.id}",
            *indented(line for step in case.trace for line in _step_lines(step)),
        ]
    for case in report.having("passed") if verbose else ():
        lines += ["", f"PASS  {case.id}", *indented(case_details(case))] * bool(case.outputs)
    for rank, case in enumerate(report.having("failed")):
        details = case_details(case, brief=rank >= _CASES_IN_FULL and not verbose)
        lines += [
            "",
            f"FAIL  {case.id}",
            *indented([*details, f"rerun: {command_text(report.rerun_command(case))}"]),
        ]
    remarks = [
        *_warnings(report),
        *_reasons(report, "unchecked"),
        *_reasons(report, "skipped"),
        *_partial_expectations(report),
    ]
    return [*lines, *[""] * bool(remarks), *remarks, *[""] * bool(lines), *summary_lines(report)]


def _overview(cases: Sequence[CaseResult], verbose: bool) -> list[str]:
    by_file = len({case.name for case in cases}) > _MOST_NAMES
    groups: dict[tuple[str, ...], list[CaseResult]] = {}
    for case in cases:
        name = case.id if verbose else case.file if by_file else case.name
        groups.setdefault((LABELS[case.status], name), []).append(case)
    rows = []
    for key, members in groups.items():
        counts = sorted({case.count for case in members})
        distances = [output.max_ulp for case in members for output in case.outputs.values()]
        codes = [case.code for case in members if case.code]
        wrong = sum(output.mismatches for case in members for output in case.outputs.values())
        verdict = (
            f"{wrong:,} wrong" if wrong else f"max {number_text(max(distances, default=0))} ULP"
        )
        rows.append(
            [
                *key,
                len(members),
                _few((case.product for case in members), "products"),
                _few((case.dtype for case in members), "dtypes"),
                f"{counts[0]} to {counts[-1]}" if len(counts) > 1 else counts[0],
                _few(codes, "rules") if codes else verdict if distances else "",
            ]
        )
    return table(rows, ["", "name", "cases", "product", "dtype", "count", "result"])


def _few(values: Iterable[str], plural: str) -> str:
    distinct = list(dict.fromkeys(values))
    return (
        ", ".join(distinct)
        if len(distinct) == 1 or len(", ".join(distinct)) <= 22
        else f"{len(distinct)} {plural}"
    )


def case_details(case: CaseResult, *, brief: bool = False) -> list[str]:
    lines = (
        [case.message]
        if case.message and not (case.error and case.error.message == case.message)
        else []
    )
    if case.error:
        lines += [str(case.error), f"fix: {case.error.fix}"]
    for name, comparison in case.outputs.items():
        if case.passed or not comparison.passed:
            details = detail_lines(comparison)
            lines += [
                f"{name}: {headline(comparison)}",
                *indented(details[: bool(comparison.lane_map)] if brief else details),
            ]
    lines += [f"warning: {warning}" for warning in case.warnings]
    for stream, text in (("stdout", case.stdout), ("stderr", case.stderr)):
        lines += [
            f"end of its {stream}:",
            *indented(text.split("\n")[-3 if brief else 0 :]),
        ] * bool(text)
    return lines


def _step_lines(step: Step) -> list[str]:
    place = f"{step.location.line}:{step.location.column}  " if step.location else ""
    touched = [f"reads {each}" for each in step.reads] + [f"writes {step.writes}"] * bool(
        step.writes
    )
    return [
        f"{place}{step.call}{f': {step.lanes}' * bool(step.lanes)}; then {step.mask_state}",
        *indented(indented(touched)),
    ]


def _warnings(report: RunReport) -> Iterator[str]:
    by_place: dict[tuple[str, object], list[tuple[CaseResult, str, str]]] = {}
    for case in report.cases:
        for warning in case.warnings:
            by_place.setdefault((warning.code, warning.location), []).append(
                (case, str(warning), warning.fix)
            )
    for (case, text, fix), *others in by_place.values():
        yield f"WARN  {text}"
        yield f"  in {case.id}" + f" and {len(others):,} more" * bool(others) + f"; fix: {fix}"


def _reasons(report: RunReport, status: Status) -> list[str]:
    reasons = Counter(case.message for case in report.having(status))
    return [
        f"{LABELS[status]}  {counted(number, 'case')}: {reason}"
        for reason, number in reasons.items()
    ]


def _partial_expectations(report: RunReport) -> list[str]:
    notes = dict.fromkeys(
        (case.name, note)
        for case in report.having("passed")
        for output in case.outputs.values()
        for note in output.notes
    )
    shown = [f"note: {name}: {note}" for name, note in list(notes)[:8]]
    return shown + [f"and {len(notes) - 8} more notes; see --verbose"] * (len(notes) > 8)


def summary_lines(report: RunReport) -> list[str]:
    tested = [
        text
        for kind, text in _UNDER_TEST.items()
        if any(case.under_test == kind for case in report.cases)
    ]
    lines = [f"under test: {text}" for text in tested]
    assumed = sorted(
        {f"{name}: {value}" for case in report.cases for name, value in case.assumptions.items()}
    )
    lines += [f"assumed (see `opcheck explain NAME`): {', '.join(assumed)}"] * bool(assumed)
    unjudged = sum(output.unjudged for case in report.cases for output in case.outputs.values())
    lines += [f"not judged: {counted(unjudged, 'element')} of the outputs"] * bool(unjudged)
    lines += [f"left out: {counted(report.left_out, 'unsupported combination')}"] * bool(
        report.left_out
    )
    if report.nothing_runnable:
        lines.append("nothing was judged: every selected case is skipped")
    if report.having("unchecked") and not report.allow_unchecked:
        lines.append("an unchecked case is no pass; --allow-unchecked accepts it")
    statuses: tuple[Status, ...] = ("passed", "failed", "unchecked", "skipped")
    numbers = {status: len(report.having(status)) for status in statuses}
    return [
        *lines,
        ", ".join(
            f"{number} {status}"
            for status, number in numbers.items()
            if number or status in statuses[:2]
        ),
    ]
