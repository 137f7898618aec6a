"""Each kind of report in each format. A format's module is imported only when it is asked for."""

from __future__ import annotations

from typing import TypeAlias

from ascend_opcheck.report.layout import Layout
from ascend_opcheck.runner.results import AuditReport, CompareReport, GoldenReport, RunReport

Report: TypeAlias = RunReport | CompareReport | GoldenReport | AuditReport


def as_lines(report: Report, layout: Layout) -> list[str]:
    from ascend_opcheck.report import audit_text, comparison_text, golden_text, run_text

    match report:
        case RunReport():
            return run_text.run_lines(report, layout)
        case CompareReport():
            return comparison_text.compare_lines(report, layout)
        case GoldenReport():
            return golden_text.golden_lines(report, layout)
        case AuditReport():
            return audit_text.audit_lines(report, verbose=layout.verbose)


def as_json(report: Report) -> str:
    from ascend_opcheck.report import json_documents as documents

    match report:
        case RunReport():
            return documents.dumps(documents.run_json(report))
        case CompareReport():
            return documents.dumps(documents.compare_json(report))
        case GoldenReport():
            return documents.dumps(documents.golden_json(report))
        case AuditReport():
            return documents.dumps(documents.audit_json(report))


def as_junit(report: Report) -> str:
    from ascend_opcheck.report import junit

    match report:
        case RunReport():
            return junit.run_junit(report)
        case CompareReport():
            return junit.compare_junit(report)
        case GoldenReport():
            return junit.golden_junit(report)
        case AuditReport():
            return junit.audit_junit(report)


def as_html(report: Report) -> str:
    from ascend_opcheck.report.html import page

    assert isinstance(report, RunReport | CompareReport)
    return page(report)
