"""Results as JUnit XML, for CI systems."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from pathlib import Path
from typing import Literal, NamedTuple
from xml.etree import ElementTree

from ascend_opcheck.report.comparison_text import detail_lines, headline
from ascend_opcheck.report.run_text import case_details
from ascend_opcheck.report.text import command_text, join_lines, printable
from ascend_opcheck.runner.results import (
    AuditReport,
    CaseResult,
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


def run_junit(report: RunReport) -> str:
    outcomes: dict[str, _Outcome] = {
        "failed": "failure",
        "skipped": "skipped",
        "unchecked": "skipped" if report.allow_unchecked else "error",
    }

    def test(case: CaseResult) -> _Test:
        details = (
            [*case_details(case), f"rerun: {command_text(report.rerun_command(case))}"]
            if case.status == "failed"
            else []
        )
        message = f"[{case.code}] " * bool(case.code) + case.message
        return _Test(Path(case.file).stem, case.id, outcomes.get(case.status), message, details)

    nothing = _Test("opcheck", "selection", "error", "every selected case is skipped")
    return _document([*map(test, report.cases), *[nothing] * report.nothing_runnable])


def compare_junit(report: CompareReport) -> str:
    return _document(
        _Test(
            "compare", name, None if each.passed else "failure", headline(each), detail_lines(each)
        )
        for name, each in report.files.items()
    )


def golden_junit(report: GoldenReport) -> str:
    at_fault = {part for defect in report.defects for part in Path(defect.path).parts[-3:]}
    without_manifest = {
        Path(defect.path).parent.name
        for defect in report.defects
        if Path(defect.path).name == "manifest.json"
    }
    return _document(
        [
            *(
                _Test(stem, case_id)
                for stem, ids in report.cases.items()
                for case_id in ids
                if case_id not in at_fault and stem not in without_manifest
            ),
            *(
                _Test(Path(case.file).stem, case.id, "failure", case.message, case_details(case))
                for case in report.failures
            ),
            *(
                _Test("golden", defect.path, "failure", f"{defect.kind}: {defect.detail}")
                for defect in report.defects
            ),
        ]
    )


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
            if test.outcome:
                ElementTree.SubElement(
                    case, test.outcome, message=printable(test.message)
                ).text = join_lines(test.details)
    ElementTree.indent(root)
    return (
        '<?xml version="1.0" encoding="utf-8"?>\n'
        + ElementTree.tostring(root, encoding="unicode")
        + "\n"
    )


def _totals(tests: Sequence[_Test]) -> dict[str, str]:
    attributes = {"failures": "failure", "errors": "error", "skipped": "skipped"}
    return {"tests": str(len(tests))} | {
        attribute: str(sum(test.outcome == outcome for test in tests))
        for attribute, outcome in attributes.items()
    }
