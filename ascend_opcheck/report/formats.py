"""Each kind of report in each format. A format's module is imported only when it is asked for."""

from __future__ import annotations

from typing import TypeAlias

from ascend_opcheck.report.layout import Layout
from ascend_opcheck.runner.results import AuditReport, CompareReport, GoldenReport, RunReport

Report: TypeAlias = RunReport | CompareReport | GoldenReport | AuditReport


def as_lines(report: Report, layout: Layout) -> list[str]:
    match report:
        case RunReport():
            from ascend_opcheck.report.run_text import run_lines

            return run_lines(report, layout)
        case CompareReport():
            from ascend_opcheck.report.comparison_text import compare_lines

            return compare_lines(report, layout)
        case GoldenReport():
            from ascend_opcheck.report.golden_text import golden_lines

            return golden_lines(report, layout)
        case AuditReport():
            from ascend_opcheck.report.audit_text import audit_lines

            return audit_lines(report, verbose=layout.verbose)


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
