"""The result of `opcheck golden` as lines of text."""

from __future__ import annotations

from collections import defaultdict
from pathlib import Path
from typing import TYPE_CHECKING

from ascend_opcheck.report.case_text import case_details
from ascend_opcheck.report.layout import Layout
from ascend_opcheck.report.omissions import left_out_lines
from ascend_opcheck.report.run_text import CASES_IN_FULL
from ascend_opcheck.report.text import counted, indented
from ascend_opcheck.runner.results import GoldenReport

if TYPE_CHECKING:
    from ascend_opcheck.golden.store import Defect

_LINES_PER_KIND = 40
_MOST_LISTED_SINGLY = 3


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
    return [*lines, *left_out_lines(report), *_namesake_lines(report), _summary(report)]


def _failed_case_lines(report: GoldenReport, layout: Layout) -> list[str]:
    lines = []
    for rank, case in enumerate(report.failures):
        name = report.file_names[case.file]
        lines.append(
            f"FAIL  {case.id}" if name == Path(case.file).stem else f"FAIL  {name}/{case.id}"
        )
        lines += indented(case_details(case, layout.inside, brief=rank >= CASES_IN_FULL))
    if report.failures and not report.checked:
        files = ", ".join(dict.fromkeys(case.file for case in report.failures))
        lines.append(
            f"a case that fails on the model has no golden, so nothing was written for {files}"
        )
    return lines


def _defect_lines(defects: list[Defect]) -> list[str]:
    by_kind: dict[str, list[str]] = defaultdict(list)
    for (kind, folder, detail), alike in _alike(defects).items():
        if len(alike) > _MOST_LISTED_SINGLY:
            cases, first = counted(len(alike), "case"), Path(alike[0].path).name
            by_kind[kind].append(
                f"FAIL  {kind}: {folder}: in {cases}, {detail}; the first is {first}"
            )
        else:
            by_kind[kind] += [f"FAIL  {kind}: {each.path}: {each.detail}" for each in alike]
    lines = []
    for kind, of_kind in by_kind.items():
        lines += of_kind[:_LINES_PER_KIND]
        if len(of_kind) > _LINES_PER_KIND:
            lines.append(f"  and {len(of_kind) - _LINES_PER_KIND:,} more that are {kind}")
    return lines


def _alike(defects: list[Defect]) -> dict[tuple[str, Path, str], list[Defect]]:
    """The stale cases of one folder with one change go together. Other defects stand alone."""
    groups: dict[tuple[str, Path, str], list[Defect]] = defaultdict(list)
    for defect in defects:
        place = Path(defect.path).parent if defect.kind == "stale" else Path(defect.path)
        groups[defect.kind, place, defect.detail].append(defect)
    return groups


def _namesake_lines(report: GoldenReport) -> list[str]:
    """Where the folder is not named as the file is, the reader must be told which it is."""
    renamed = [(file, name) for file, name in report.file_names.items() if name != Path(file).stem]
    if not renamed:
        return []
    file, name = renamed[0]
    line = f"note: {file} shares its name with another file, so its folder is {name}"
    if len(renamed) > 1:
        line += f"; likewise {counted(len(renamed) - 1, 'more file')}"
    return [line]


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
