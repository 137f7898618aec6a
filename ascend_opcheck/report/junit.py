"""Results as JUnit XML, for CI systems."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from ascend_opcheck.report.case_text import case_details, remarks_on
from ascend_opcheck.report.comparison_text import detail_lines, headline
from ascend_opcheck.report.layout import Layout
from ascend_opcheck.report.text import join_lines, printable
from ascend_opcheck.runner.results import (
    AuditReport,
    CompareReport,
    GoldenReport,
    RunReport,
)

_Outcome = Literal["failure", "error", "skipped"]


class _Test(NamedTuple):
    suite: str
    name: str
    outcome: _Outcome | None = None
    message: str = ""
    details: Sequence[str] = ()
    remarks: Sequence[str] = ()
    """What a pass leaves open."""
    seconds: float | None = None


def run_junit(report: RunReport) -> str:
    outcomes: dict[str, _Outcome] = {
        "failed": "failure",
        "skipped": "skipped",
        "unchecked": "skipped" if report.allow_unchecked else "error",
    }

    tests = []
    for case in report.cases:
        message = f"[{case.code}] {case.message}" if case.code else case.message
        details = []
        if case.status == "failed":
            details = case_details(case, Layout())
            details += Layout().command_lines("rerun", report.rerun_command(case))
        suite = report.file_name(case)
        remarks = remarks_on(case) if case.passed else []
        outcome = outcomes.get(case.status)
        tests.append(_Test(suite, case.id, outcome, message, details, remarks, case.seconds))
    if report.nothing_runnable:
        # A CI system would show a file of skipped tests as green.
        tests.append(_Test("opcheck", "selection", "error", "every selected case is skipped"))
    return _document(tests)


def compare_junit(report: CompareReport) -> str:
    return _document(
        _Test(
            "compare",
            name,
            None if each.passed else "failure",
            headline(each),
            detail_lines(each, Layout()),
            remarks=detail_lines(each, Layout()) if each.passed and each.ratios else (),
            seconds=report.seconds.get(name),
        )
        for name, each in report.files.items()
    )


def golden_junit(report: GoldenReport) -> str:
    """A passing test for each sound case, and a failing one for each failed case or defect."""
    # A defect's path is FOLDER, FOLDER/manifest.json, FOLDER/ID or a file below that.
    unsound = {Path(defect.path).relative_to(report.folder).parts[:2] for defect in report.defects}
    tests: list[_Test] = []
    for name, ids in report.cases.items():
        if (name, "manifest.json") not in unsound:
            tests += [
                _Test(name, case_id, seconds=report.seconds[name, case_id])
                for case_id in ids
                if (name, case_id) not in unsound
            ]
    for case in report.failures:
        suite = report.file_names[case.file]
        details, seconds = case_details(case, Layout()), report.seconds[suite, case.id]
        tests.append(_Test(suite, case.id, "failure", case.message, details, seconds=seconds))
    for defect in report.defects:
        tests.append(_Test("golden", defect.path, "failure", f"{defect.kind}: {defect.detail}"))
    return _document(tests)


def audit_junit(report: AuditReport) -> str:
    outcomes: dict[bool | None, _Outcome] = {False: "failure", None: "skipped"}
    return _document(
        _Test(each.operator, each.fault, outcomes.get(each.caught), each.detail, [each.remedy])
        for each in report.faults
    )


def _document(tests: Iterable[_Test]) -> str:
    suites: dict[str, list[_Test]] = {}
    for test in tests:
        suites.setdefault(test.suite, []).append(test)
    root = ElementTree.Element(
        "testsuites",
        _totals([test for members in suites.values() for test in members]),
        name="opcheck",
    )
    for name, members in suites.items():
        suite = ElementTree.SubElement(root, "testsuite", _totals(members), name=printable(name))
        for test in members:
            case = ElementTree.SubElement(
                suite, "testcase", classname=printable(name), name=printable(test.name)
            )
            if test.seconds is not None:
                case.set("time", f"{test.seconds:.3f}")
            if test.outcome:
                outcome = ElementTree.SubElement(
                    case, test.outcome, message=printable(test.message)
                )
                outcome.text = join_lines(test.details)
            if test.remarks:
                ElementTree.SubElement(case, "system-out").text = join_lines(test.remarks)
    ElementTree.indent(root)
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        + ElementTree.tostring(root, encoding="unicode")
        + "\n"
    )


def _totals(tests: Sequence[_Test]) -> dict[str, str]:
    attributes = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    totals = {"tests": str(len(tests))}
    for attribute, outcome in attributes.items():
        totals[attribute] = str(sum(test.outcome == outcome for test in tests))
    if times := [test.seconds for test in tests if test.seconds is not None]:
        totals["time"] = f"{sum(times):.3f}"
    return totals
