"""Text printed by DumpTensor, DumpAccChkPoint and asc_dump, anywhere in a log."""

from __future__ import annotations

import math
import re
import sys
import zlib
from collections import Counter
from dataclasses import dataclass, field, replace
from functools import lru_cache
from typing import TYPE_CHECKING

from ascend_opcheck.errors import Location, OpcheckError, quote
from ascend_opcheck.numerics.dtypes import DType, find_dtype
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.tensorfiles import limits
from ascend_opcheck.tensorfiles.decoding import read_text
from ascend_opcheck.tensorfiles.formats.dumptensor.marker import encoding_at_marker
from ascend_opcheck.tensorfiles.records import RAW_HINT, Entry, UnknownType
from ascend_opcheck.tensorfiles.storage import DataFile

if TYPE_CHECKING:
    from ascend_opcheck.tensorfiles.formats.dumptensor.log import LogRecord, PrintingCore

_PRINTED_DECIMALS = 6
_OUT_OF_SPACE = b"Remain block space is not enough"
_UNKNOWN = "unknown"
_CHECKSUM_BLOCK_BYTES = 1 << 20


def recognises(file: DataFile) -> bool:
    return encoding_at_marker(file) is not None


def entries(file: DataFile) -> list[Entry]:
    checksum = 0
    for offset in range(0, min(file.size, limits.TEXT_BYTES), _CHECKSUM_BLOCK_BYTES):
        checksum = zlib.crc32(file.read(offset, _CHECKSUM_BLOCK_BYTES), checksum)
    return _parse(_LogVersion(file.location, file.size, checksum, file))


@dataclass(frozen=True)
class _LogVersion:
    """The key of a parsed log. It covers the content, so a rewritten file is never served stale."""

    location: Location
    size: int
    checksum: int
    file: DataFile = field(compare=False)


@lru_cache(maxsize=2)  # A comparison opens each of its two files several times.
def _parse(log: _LogVersion) -> list[Entry]:
    from ascend_opcheck.tensorfiles.formats.dumptensor.log import scan

    text = read_text(log.file, encoding_at_marker(log.file) or "utf-8")
    notes: tuple[str, ...] = ()
    if _OUT_OF_SPACE in text:
        notes = ("the log warns that the dump space ran out, so later records may be missing",)
    found: list[Entry] = []
    cores: list[PrintingCore] = []
    omission: tuple[str, ...] = ()
    for record in scan(text):
        found.append(_entry(record, Location(log.location.file, record.line), notes + omission))
        cores.append(record.core)
        limits.check_limit("the number of records", len(found), limits.RECORDS, log.location)
        if record.precedes_omission and not omission:
            omission = (
                f"a record may be missing after the one on line {record.line}, "
                "which would shift the loop numbers",
            )
    if not found:
        raise OpcheckError(
            "this log has no 'DumpTensor: desc=...' header",
            f"call DumpTensor in the kernel and capture the whole output; {RAW_HINT}",
            log.location,
        )
    _complete_keys(found, cores)
    return found


def _complete_keys(found: list[Entry], cores: list[PrintingCore]) -> None:
    """Add the keys that depend on the whole log: `kind` and `core` only where it has them."""
    has_kinds = len({core.kind for core in cores} - {None}) > 1
    has_cores = any(core.number is not None for core in cores)
    launch_notes = _launch_notes(cores)
    loops: Counter[tuple[str, ...]] = Counter()
    for index, (entry, core) in enumerate(zip(found, cores, strict=True)):
        keys = dict(entry.keys)
        if has_kinds:
            keys["kind"] = core.kind or _UNKNOWN
        if has_cores:
            keys["core"] = _UNKNOWN if core.number is None else sys.intern(str(core.number))
        series = tuple(keys.values())
        keys["loop"] = str(loops[series])
        loops[series] += 1
        found[index] = replace(entry, keys=keys, notes=entry.notes + launch_notes)


def _launch_notes(cores: list[PrintingCore]) -> tuple[str, ...]:
    """In a log that was appended to, loop 0 is the oldest run's, which may hide a new fault."""
    first_lines: dict[tuple[int | None, str | None], int] = {}
    for core in cores:
        if core.line is None or core.number is None:
            continue
        if first_lines.setdefault((core.number, core.kind), core.line) != core.line:
            return (f"another launch starts on line {core.line}, and loops count on through it",)
    return ()


@dataclass(frozen=True, slots=True)
class _Loader:
    """Parses one record's numbers on demand. A closure would cost several times the memory."""

    numbers: bytes
    shape: tuple[int, ...] | None
    location: Location

    def __call__(self, dtype: DType) -> Source:
        from ascend_opcheck.tensorfiles.number_parser import BadNumber, read_numbers

        try:
            source = read_numbers(self.numbers, dtype, usual_decimals=_PRINTED_DECIMALS)
        except BadNumber as bad:
            cause = f"in this record, {bad.cause}"
            raise OpcheckError(cause, "capture the log again, unedited", self.location) from None
        if self.shape and math.prod(self.shape) == source.count:
            source.shape = self.shape
        return source


def _entry(record: LogRecord, location: Location, notes: tuple[str, ...]) -> Entry:
    expected, size_notes = _expected_count(record)
    values = record.body.values(expected)
    shape = record.declared_shape or values.shape
    if shape and math.prod(shape) > values.count and not values.problem:
        size_notes += (f"the shape {list(shape)} is larger than the {values.count} values dumped",)
    if shape and len(shape) == 1:
        shape = None  # Every dump without a shape prints as one flat list.
    stored: DType | UnknownType | None = None
    if type_name := record.fields.get("data_type"):
        stored = find_dtype(type_name) or UnknownType(type_name)
    return Entry(
        location,
        stored,
        _Loader(values.numbers, shape, location),
        keys=_shared_dict((("desc", record.fields.get("desc", _UNKNOWN)),)),
        details=_details(record, shape),
        problem=values.problem,
        notes=size_notes + notes,
        launched_cores=record.core.launched,
    )


def _expected_count(record: LogRecord) -> tuple[int | None, tuple[str, ...]]:
    size = record.fields.get("dump_size")
    if size is None:
        return None, ("the header gives no dump_size, so a lost line of values would not show",)
    if not re.fullmatch(r"[0-9]+", size):
        record.body.mark_damaged(f"its dump_size, {quote(size)}, is not a number")
        return None, ()
    shape = record.declared_shape
    if shape and (shown := math.prod(shape)) < int(size):
        return shown, (f"the shape {list(shape)} shows only {shown} of the {size} values dumped",)
    return int(size), ()


def _details(record: LogRecord, shape: tuple[int, ...] | None) -> dict[str, str]:
    fields = record.fields
    details = {
        "kind": record.core.kind,
        "addr": "0x" + fields["addr"].lower().removeprefix("0x") if "addr" in fields else None,
        "position": fields.get("position"),
        "dump_size": fields.get("dump_size"),
        "shape": str(list(shape)) if shape else None,
    }
    return _shared_dict(tuple((key, value) for key, value in details.items() if value))


@lru_cache(maxsize=1024)
def _shared_dict(items: tuple[tuple[str, str], ...]) -> dict[str, str]:
    """One copy for all the records that say the same, as those of a loop do."""
    return dict(items)
