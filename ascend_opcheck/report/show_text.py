"""The records that `opcheck show` found in a file, as lines of text."""

from __future__ import annotations

from collections.abc import Sequence
from typing import TYPE_CHECKING

from ascend_opcheck.report.text import counted, indented, number_text, table

if TYPE_CHECKING:
    from ascend_opcheck.commands.show import RecordSummary


def show_lines(records: Sequence[RecordSummary]) -> list[str]:
    lines = []
    for record in records:
        lines += [_heading(record), *indented(_details(record)), ""]
    return [*lines, counted(len(records), "record")]


def _heading(record: RecordSummary) -> str:
    if record.dtype is None:
        contents = "no values"
    else:
        contents = counted(record.count, f"{record.dtype} element")
        if record.shape is not None:
            contents += f", shape {list(record.shape)}"
    return f"{record.label or 'tensor'} ({record.file_format}): {contents}"


def _details(record: RecordSummary) -> list[str]:
    lines = []
    if record.details:
        lines.append(", ".join(f"{name} {value}" for name, value in record.details.items()))
    if record.problem:
        state = "incomplete" if record.incomplete else "not read"
        lines.append(f"{state}: {record.problem}")
    if record.statistics:
        statistics = (f"{name} {number_text(value)}" for name, value in record.statistics.items())
        lines.append(", ".join(statistics))
    lines += [f"note: {note}" for note in record.notes]
    if record.values:
        lines += _value_table(record)
    return lines


def _value_table(record: RecordSummary) -> list[str]:
    rows = (
        [index, value.text, value.bits] for index, value in enumerate(record.values, record.start)
    )
    lines = table(rows, ["index", "value", "bits"])
    remaining = record.count - record.start - len(record.values)
    if remaining > 0:
        lines.append(f"and {remaining:,} more; see --start and --limit")
    return lines
