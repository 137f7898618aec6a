"""The results of `golden`, `audit` and `show` as lines of text."""

from __future__ import annotations

from collections import Counter
from collections.abc import Sequence
from itertools import groupby
from typing import TYPE_CHECKING

from ascend_opcheck.report.run_text import case_details
from ascend_opcheck.report.text import counted, indented, number_text, table
from ascend_opcheck.runner.results import AuditReport, GoldenReport

if TYPE_CHECKING:
    from ascend_opcheck.commands.show import RecordSummary

_DEFECTS_SHOWN = 40


def golden_lines(report: GoldenReport) -> list[str]:
    lines = []
    for rank, case in enumerate(report.failures):
        lines += [f"FAIL  {case.id}", *indented(case_details(case, brief=rank >= 5))]
    if report.failures and not report.checked:
        files = ", ".join(dict.fromkeys(case.file for case in report.failures))
        lines.append(
            f"a case that fails on the model has no golden, so nothing was written for {files}"
        )
    for kind, number in Counter(defect.kind for defect in report.defects).items():
        shown = [defect for defect in report.defects if defect.kind == kind][:_DEFECTS_SHOWN]
        lines += [f"FAIL  {kind}: {defect.path}: {defect.detail}" for defect in shown]
        lines += [f"  and {number - len(shown):,} more that are {kind}"] * (number > len(shown))
    cases = counted(sum(map(len, report.cases.values())), "case")
    stored = "digests" if report.digests_only else "goldens"
    what = f"{stored} of {cases} from {counted(len(report.cases), 'file')} in {report.folder}"
    skipped = f"; {counted(report.skipped, 'case')} skipped, having no golden" * bool(
        report.skipped
    )
    if not report.checked:
        return [*lines, f"wrote the {what}{skipped}"]
    if report.defects:
        lines.append("if the change is meant, run `opcheck golden` again without --check")
    found = len(report.defects) + len(report.failures)
    return [
        *lines,
        f"{'FAIL' if found else 'PASS'}  checked the {what}: {counted(found, 'problem')}{skipped}",
    ]


def audit_lines(report: AuditReport, *, verbose: bool = False) -> list[str]:
    lines = []
    for operator, group in groupby(report.faults, lambda each: each.operator):
        faults = list(group)
        judged = [each for each in faults if each.caught is not None]
        missed = [each for each in judged if not each.caught]
        lines.append(
            f"{'FAIL' if missed else 'PASS'}  {operator}: the cases catch "
            f"{len(judged) - len(missed)} of {len(judged)} faults"
        )
        for each in missed:
            lines += [f"MISSED  {each.fault}: {each.detail}", f"  fix: {each.remedy}"]
        if verbose:
            lines += indented(
                f"caught: {each.fault}, by {each.detail}" for each in judged if each.caught
            )
        for why in dict.fromkeys(each.detail for each in faults if each.caught is None):
            names = ", ".join(
                each.fault for each in faults if each.caught is None and each.detail == why
            )
            lines.append(f"  not judged, as {why}: {names}")
    surviving = sum(each.caught is False for each in report.faults)
    others = (
        f"; {counted(report.not_audited, 'case')} with no operator's result not audited"
        * bool(report.not_audited)
    )
    return [
        *lines,
        "",
        f"{counted(surviving, 'fault')} would get past {counted(report.audited, 'case')}{others}",
    ]


def show_lines(records: Sequence[RecordSummary]) -> list[str]:
    lines = []
    for record in records:
        shape = f", shape {list(record.shape)}" if record.shape is not None else ""
        contents = (
            f"{counted(record.count, f'{record.dtype} element')}{shape}"
            if record.dtype
            else "no values"
        )
        details = [", ".join(f"{key} {value}" for key, value in record.details.items())] * bool(
            record.details
        )
        details += [
            f"{'incomplete' if record.incomplete else 'not read'}: {record.problem}"
        ] * bool(record.problem)
        details += [
            ", ".join(f"{key} {number_text(value)}" for key, value in record.statistics.items())
        ] * bool(record.statistics)
        details += [f"note: {note}" for note in record.notes]
        if record.values:
            rows = (
                [index, value.text, value.bits]
                for index, value in enumerate(record.values, record.start)
            )
            more = record.count - record.start - len(record.values)
            details += table(rows, ["index", "value", "bits"]) + [
                f"and {more:,} more; see --start and --limit"
            ] * (more > 0)
        lines += [
            f"{record.label or 'tensor'} ({record.file_format}): {contents}",
            *indented(details),
            "",
        ]
    return [*lines, counted(len(records), "record")]
