"""The result of `opcheck golden` as lines of text."""

from __future__ import annotations

from collections import defaultdict
from typing import TYPE_CHECKING

from ascend_opcheck.report.case_text import case_details
from ascend_opcheck.report.layout import Layout
from ascend_opcheck.report.run_text import CASES_IN_FULL
from ascend_opcheck.report.text import counted, indented
from ascend_opcheck.runner.results import GoldenReport

if TYPE_CHECKING:
    from ascend_opcheck.golden.store import Defect

_DEFECTS_SHOWN_PER_KIND = 40


def golden_lines(report: GoldenReport, layout: Layout) -> list[str]:
    lines = _failed_case_lines(report, layout) + _defect_lines(report.defects)
    if report.checked and report.defects:
        lines.append("if the change is meant, run `opcheck golden` again without --check")
    if report.stale_outputs:
        first, *others = report.stale_outputs
        more = f", and so are {len(others):,} more" if others else ""
        lines += [
            f"WARN  [stale-output] {first} was kept, but is older than its inputs{more}",
            "  fix: run the device again before `opcheck run --dumps`",
        ]
    return [*lines, _summary(report)]


def _failed_case_lines(report: GoldenReport, layout: Layout) -> list[str]:
    lines = []
    for rank, case in enumerate(report.failures):
        lines.append(f"FAIL  {case.id}")
        lines += indented(case_details(case, layout.inside, brief=rank >= CASES_IN_FULL))
    if report.failures and not report.checked:
        files = ", ".join(dict.fromkeys(case.file for case in report.failures))
        lines.append(
            f"a case that fails on the model has no golden, so nothing was written for {files}"
        )
    return lines


def _defect_lines(defects: list[Defect]) -> list[str]:
    by_kind: dict[str, list[Defect]] = defaultdict(list)
    for defect in defects:
        by_kind[defect.kind].append(defect)
    lines = []
    for kind, of_kind in by_kind.items():
        for defect in of_kind[:_DEFECTS_SHOWN_PER_KIND]:
            lines.append(f"FAIL  {kind}: {defect.path}: {defect.detail}")
        hidden = len(of_kind) - _DEFECTS_SHOWN_PER_KIND
        if hidden > 0:
            lines.append(f"  and {hidden:,} more that are {kind}")
    return lines


def _summary(report: GoldenReport) -> str:
    stored = "digests" if report.digests_only else "goldens"
    cases = counted(sum(len(ids) for ids in report.cases.values()), "case")
    what = f"{stored} of {cases} from {counted(len(report.cases), 'file')} in {report.folder}"
    if report.checked:
        problems = len(report.defects) + len(report.failures)
        label = "FAIL" if problems else "PASS"
        summary = f"{label}  checked the {what}: {counted(problems, 'problem')}"
    else:
        summary = f"wrote the {what}"
    if report.skipped:
        summary += f"; {counted(report.skipped, 'case')} skipped, having no golden"
    return summary
