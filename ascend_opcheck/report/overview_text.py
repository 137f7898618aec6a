"""The table at the top of a run's report."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Iterable, Iterator, Sequence
from pathlib import Path

from ascend_opcheck.report.layout import Layout
from ascend_opcheck.report.text import number_text, table
from ascend_opcheck.runner.results import CaseResult, RunReport, Status

LABELS: dict[Status, str] = {
    "failed": "FAIL",
    "unchecked": "UNCHECKED",
    "passed": "PASS",
    "skipped": "SKIP",
}
_MOST_NAMES = 60
"""With more case names than this, the overview has a row per file."""
_MOST_NAMES_OF_A_CAUSE = 3
"""With more names than this, the failures of one cause share a row."""
_WIDEST_CELL = 22
_COLUMNS_TO_DROP = ((), ("product",), ("product", "count"), ("product", "count", "dtype", "cases"))
_NAME_LENGTHS = (56, 44, 32, 20)
"""In characters. A Chinese one takes two columns."""


def overview_lines(
    report: RunReport, causes: Sequence[Sequence[CaseResult]], layout: Layout
) -> list[str]:
    """A table with one row for the cases of one name and one status."""
    cases = report.cases
    too_many_names = len({case.name for case in cases}) > _MOST_NAMES
    shared_rows = {}
    for failures in causes:
        names = {case.name for case in failures}
        if len(names) > _MOST_NAMES_OF_A_CAUSE:
            row = f"{failures[0].name} and {len(names) - 1:,} more"
            shared_rows.update({report.title(case): row for case in failures})
    groups: dict[tuple[Status, str], list[CaseResult]] = defaultdict(list)
    for case in cases:
        if layout.verbose:
            name = report.title(case)
        elif too_many_names:
            name = case.file
        elif report.file_name(case) != Path(case.file).stem:
            name = f"{report.file_name(case)}/{case.name}"  # Another file has its stem.
        else:
            name = case.name
            name = shared_rows.get(report.title(case), name)
        groups[case.status, name].append(case)
    rows = [
        {
            "": LABELS[status],
            "name": name,
            "cases": str(len(members)),
            "product": _list_or_count((case.product for case in members), "products"),
            "dtype": _list_or_count((case.dtype for case in members), "dtypes"),
            "count": _count_range(members),
            "result": _group_result(members),
        }
        for (status, name), members in groups.items()
    ]
    return layout.first_that_fits(_narrowing_tables(rows))


def _narrowing_tables(rows: list[dict[str, str]]) -> Iterator[list[str]]:
    """Columns go first. Only then are names cut, so that a row stays on one line."""
    for dropped in _COLUMNS_TO_DROP:
        yield _table_without(rows, dropped)
    for length in _NAME_LENGTHS:
        shorter = [row | {"name": _shortened(row["name"], length)} for row in rows]
        yield _table_without(shorter, _COLUMNS_TO_DROP[-1])


def _shortened(name: str, length: int) -> str:
    """Both ends stay, as long names often differ only in a number at the end."""
    if len(name) <= length + len("..."):
        return name
    return f"{name[: length // 2]}...{name[-(length // 2) :]}"


def _table_without(rows: list[dict[str, str]], dropped: tuple[str, ...]) -> list[str]:
    headers = [header for header in rows[0] if header not in dropped]
    return table([[row[header] for header in headers] for row in rows], headers)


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
    result = f"max {number_text(max(output.max_ulp for output in outputs))} ULP"
    # No code of the user's ran: the built-in instruction agreed with the reference.
    if all(case.under_test == "model" for case in cases):
        return f"{result}, model only"
    return result


def _list_or_count(values: Iterable[str], plural: str) -> str:
    """The distinct values, as in "half, float"; or "7 dtypes" if they would not fit a cell."""
    distinct = list(dict.fromkeys(values))
    listed = ", ".join(distinct)
    if len(distinct) == 1 or len(listed) <= _WIDEST_CELL:
        return listed
    return f"{len(distinct)} {plural}"
