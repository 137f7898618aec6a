"""What the case files asked for and a run did not try, in words."""

from __future__ import annotations

from collections import defaultdict
from collections.abc import Sequence
from typing import TYPE_CHECKING

from ascend_opcheck.report.text import counted
from ascend_opcheck.runner.results import AuditReport, DroppedCounts, GoldenReport, RunReport

if TYPE_CHECKING:
    from ascend_opcheck.cases.case import LeftOut

_IDS_PER_REASON = 4


def omissions(report: RunReport) -> list[tuple[str, str]]:
    """Each as a label and a text."""
    found = [("left out", text) for text in _typed_texts(report.typed_left_out)]

    alike: dict[tuple[str, tuple[int, ...], int], list[DroppedCounts]] = defaultdict(list)
    for dropped in report.dropped_counts:
        alike[dropped.name, dropped.counts, dropped.largest_count].append(dropped)
    return found + [("dropped", _dropped_text(group)) for group in alike.values()]


def left_out_lines(report: GoldenReport | AuditReport) -> list[str]:
    texts = _typed_texts(report.typed_left_out)
    if report.left_out:
        texts.insert(0, counted(report.left_out, "unsupported combination"))
    return [f"left out: {text}" for text in texts]


def _typed_texts(combinations: Sequence[LeftOut]) -> list[str]:
    ids_by_reason: dict[str, list[str]] = defaultdict(list)
    for combination in combinations:
        ids_by_reason[combination.reason.message].append(combination.id)
    return [f"{_some(ids)}: {reason}" for reason, ids in ids_by_reason.items()]


def _some(ids: Sequence[str]) -> str:
    text = ", ".join(ids[:_IDS_PER_REASON])
    if len(ids) > _IDS_PER_REASON:
        text += f" and {len(ids) - _IDS_PER_REASON:,} more (all are in --format json)"
    return text


def _dropped_text(group: Sequence[DroppedCounts]) -> str:
    first = group[0]
    dtypes = ", ".join(dict.fromkeys(each.dtype for each in group))
    products = ", ".join(dict.fromkeys(each.product for each in group))
    counts = ", ".join(map(str, first.counts))
    return (
        f"{first.name}: the counts {counts} of `edges` do not fit ({dtypes} on {products}); "
        f"the largest that fits is {first.largest_count}"
    )
