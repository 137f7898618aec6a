"""Finds the DumpTensor records in a log, with the core that printed each."""

from __future__ import annotations

import io
import re
import sys
from collections.abc import Iterator
from dataclasses import dataclass, field
from functools import lru_cache

from ascend_opcheck.tensorfiles.decoding import readable
from ascend_opcheck.tensorfiles.formats.dumptensor.body import Body, cells, is_row

_MARKER = re.compile(rb"DumpTensor ?(?:\(Part ?([0-9]{1,9})\))? ?: ?")
_FIELD = re.compile(rb"\b(\w{1,20}) ?= ?(-?\w{1,40})")
_HEADER_KEYS = {"desc", "addr", "data_type", "position", "dump_size"}
_BLOCK = re.compile(rb"\[(AI[VC]|SIMT) Block ([0-9]{1,9})\] ?")
_CORE_NAME = re.compile(rb"DumpHead: *([A-Z]{3,4})-([0-9]{1,9})\b")
_BLOCK_ID = re.compile(rb"block_id=([0-9]{1,9})\b")
_BLOCK_TOTAL = re.compile(rb"block dim=([0-9]{1,9})|total_block_num=([0-9]{1,9})")
_SHAPE_LINE = re.compile(rb"shape is \[([0-9, ]{1,200})\], dumpSize is ([0-9]{1,18})")
_LONGEST_PREFIX = 300


@dataclass(frozen=True)
class PrintingCore:
    number: int | None = None
    kind: str | None = None
    launched: int | None = None
    """How many cores the launch had."""
    line: int | None = None
    """The line of the DumpHead that announced this core."""


@dataclass
class LogRecord:
    line: int
    core: PrintingCore
    fields: dict[str, str]
    prefix: bytes
    """What the logger put before the header, and may have put before each line of values."""
    follows_unfinished: bool
    """Whether the record before it lacked its end, as when two cores print at once."""
    precedes_omission: bool = False
    """Whether '...' or values with no header come next, as when records were removed."""
    declared_shape: tuple[int, ...] | None = None
    body: Body = field(default_factory=Body)


def scan(text: bytes) -> Iterator[LogRecord]:
    """Each record, as soon as no later line can belong to it."""
    core = PrintingCore()
    current: LogRecord | None = None
    lines = io.BytesIO(text)
    for number, whole_line in enumerate(lines, 1):
        line = whole_line.strip(b" \t\n\0")
        marker = _MARKER.search(line)
        rest = line[marker.end() :].lstrip() if marker else line
        if marker and (fields := _header_fields(rest)):
            if current:
                yield current
            current = _start_record(number, line[: marker.start()], fields, core, current)
            if b"[" in rest:
                _feed(current, rest[rest.index(b"[") :], is_last=False)
        elif b"DumpHead:" in line:
            if current:
                yield current
            core, current = _announced_core(line, number), None
        elif current is None or _is_from_another_core(line, current.core):
            continue
        elif marker and marker[1]:
            if not current.body.is_closed:
                current.body.add_part(int(marker[1]), rest)
        else:
            content = rest if marker else _without_prefix(line, current.prefix)
            _feed(current, content, is_last=lines.tell() == len(text))
    if current:
        yield current


def _is_from_another_core(line: bytes, core: PrintingCore) -> bool:
    block = _BLOCK.search(line)
    if block is None or core.number is None or core.line is not None:
        return False
    return _tagged_core(block) != core


def _tagged_core(block: re.Match[bytes]) -> PrintingCore:
    return PrintingCore(int(block[2]), sys.intern(readable(block[1]).lower()))


def _header_fields(text: bytes) -> dict[str, str]:
    if not _FIELD.match(text):
        return {}
    # Reversed, so that the first of a repeated key wins. Interned, as headers repeat their words.
    pairs = reversed(_FIELD.findall(text))
    fields = {readable(key): sys.intern(readable(value)) for key, value in pairs}
    return fields if _HEADER_KEYS & fields.keys() else {}


def _start_record(
    number: int,
    before: bytes,
    fields: dict[str, str],
    core: PrintingCore,
    previous: LogRecord | None,
) -> LogRecord:
    if block := _BLOCK.search(before):
        core = _tagged_core(block)
        before = before[: block.start()]
    unfinished = previous is not None and not previous.body.is_closed
    return LogRecord(number, core, fields, before, unfinished)


def _announced_core(line: bytes, number: int) -> PrintingCore:
    total = _BLOCK_TOTAL.search(line)
    launched = int(total[1] or total[2]) if total else None
    if name := _CORE_NAME.search(line):
        return PrintingCore(int(name[2]), readable(name[1]).lower(), launched, number)
    block = _BLOCK_ID.search(line)
    return PrintingCore(int(block[1]) if block else None, None, launched, number)


def _watch_after_body(record: LogRecord, line: bytes) -> None:
    """Look for signs that a header was lost after this record's values ended."""
    if line.startswith(b"..."):
        record.precedes_omission = True
    elif is_row(line) and len(cells(line)) >= record.body.first_line_width():
        record.precedes_omission = True
        if record.follows_unfinished or "dump_size" not in record.fields:
            record.body.mark_damaged(
                "more values follow it with no header, so its own values cannot be told apart", 0
            )


def _feed(record: LogRecord, line: bytes, is_last: bool) -> None:
    body = record.body
    if body.is_closed:
        _watch_after_body(record, line)
    elif not body.text and (shape := _SHAPE_LINE.search(line)):
        record.declared_shape = tuple(map(int, cells(shape[1])))
        record.fields.setdefault("dump_size", readable(shape[2]))
    else:
        body.add_line(line, is_last)


def _without_prefix(line: bytes, prefix: bytes) -> bytes:
    logged = _prefix_pattern(prefix).match(line) if 0 < len(prefix) <= _LONGEST_PREFIX else None
    # Unfinished printf text before a header can look like the start of a row.
    if logged and (logged.end() == len(line) or not is_row(line)):
        line = line[logged.end() :]
    block = _BLOCK.match(line)
    return line[block.end() :] if block else line


@lru_cache(maxsize=16)
def _prefix_pattern(prefix: bytes) -> re.Pattern[bytes]:
    """Matches prefixes with the same punctuation, whatever their time, level or process."""
    parts = re.findall(rb"(\w+)|(\S)", prefix)
    return re.compile(
        b"".join((rb"\w+\b" if word else re.escape(mark)) + rb"\s*" for word, mark in parts)
    )
