"""Text printed by DumpTensor, DumpAccChkPoint and asc_dump, anywhere in a log."""

from __future__ import annotations

import math
import re
from collections import Counter
from functools import lru_cache
from typing import TYPE_CHECKING

from ascend_opcheck.errors import Location, OpcheckError, quote
from ascend_opcheck.numerics.dtypes import DType, find_dtype
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.tensorfiles.decoding import is_text, read_text
from ascend_opcheck.tensorfiles.records import RAW_HINT, Entry, UnknownType
from ascend_opcheck.tensorfiles.storage import DataFile

if TYPE_CHECKING:
    from ascend_opcheck.tensorfiles.formats.dumptensor.log import LogRecord

_PRINTED_DECIMALS = 6
_SIGNS = (b"DumpTensor:", b"DumpTensor (Part", b"DumpHead:", b"[AIV Block ", b"[AIC Block ")
_OUT_OF_SPACE = b"Remain block space is not enough"
_UNKNOWN = "unknown"


def recognises(file: DataFile) -> bool:
    if b"DumpTensor: desc=" in file.head:
        return True
    return is_text(file) and any(map(read_text(file).__contains__, _SIGNS))


def entries(file: DataFile) -> list[Entry]:
    return _entries(read_text(file), file.location)


@lru_cache(maxsize=2)  # Keyed by content, so that a rewritten file is never served stale.
def _entries(text: bytes, location: Location) -> list[Entry]:
    from ascend_opcheck.tensorfiles.formats.dumptensor.log import scan

    records = scan(text, location)
    if not records:
        raise OpcheckError(
            "this log has no 'DumpTensor: desc=...' header",
            f"call DumpTensor in the kernel and capture the whole output; {RAW_HINT}",
            location,
        )
    notes: tuple[str, ...] = ()
    if _OUT_OF_SPACE in text:
        notes = ("the log warns that the dump space ran out, so later records may be missing",)
    found = []
    omission: tuple[str, ...] = ()
    for record, keys in zip(records, _identify(records), strict=True):
        found.append(_entry(record, keys, Location(location.file, record.line), notes + omission))
        if record.precedes_omission and not omission:
            omission = (
                f"a record may be missing after the one on line {record.line}, "
                "which would shift the loop numbers",
            )
    return found


def _identify(records: list[LogRecord]) -> list[dict[str, str]]:
    """Each record's keys. `kind` and `core` appear only where the log tells them apart."""
    has_kinds = len({record.core.kind for record in records} - {None}) > 1
    has_cores = any(record.core.number is not None for record in records)
    seen: Counter[tuple[str, ...]] = Counter()
    identities = []
    for record in records:
        keys = {"desc": record.fields.get("desc", _UNKNOWN)}
        if has_kinds:
            keys["kind"] = record.core.kind or _UNKNOWN
        if has_cores:
            keys["core"] = _UNKNOWN if record.core.number is None else str(record.core.number)
        series = tuple(keys.values())
        identities.append(keys | {"loop": str(seen[series])})
        seen[series] += 1
    return identities


def _entry(
    record: LogRecord, keys: dict[str, str], location: Location, notes: tuple[str, ...]
) -> Entry:
    expected, size_notes = _expected_count(record)
    values = record.body.values(expected)
    shape = record.declared_shape or values.shape
    if shape and math.prod(shape) > values.count and not values.problem:
        size_notes += (f"the shape {list(shape)} is larger than the {values.count} values dumped",)

    def load(dtype: DType) -> Source:
        from ascend_opcheck.tensorfiles.number_parser import BadNumber, read_numbers

        try:
            source = read_numbers(values.numbers, dtype, usual_decimals=_PRINTED_DECIMALS)
        except BadNumber as bad:
            cause = f"in this record, {bad.cause}"
            raise OpcheckError(cause, "capture the log again, unedited", location) from None
        if shape and len(shape) > 1 and math.prod(shape) == source.count:
            source.shape = shape
        return source

    type_name = record.fields.get("data_type")
    stored = (find_dtype(type_name) or UnknownType(type_name)) if type_name else None
    details = _details(record, shape)
    return Entry(
        location,
        stored,
        load,
        keys,
        details,
        values.problem,
        size_notes + notes,
        record.core.launched,
    )


def _expected_count(record: LogRecord) -> tuple[int | None, tuple[str, ...]]:
    size = record.fields.get("dump_size")
    if size is None:
        return None, ("the header gives no dump_size, so a lost line of values would not show",)
    if not re.fullmatch(r"[0-9]+", size):
        record.body.spoil(f"its dump_size, {quote(size)}, is not a number")
        return None, ()
    shape = record.declared_shape
    if shape and (shown := math.prod(shape)) < int(size):
        return shown, (f"the shape {list(shape)} shows only {shown} of the {size} values dumped",)
    return int(size), ()


def _details(record: LogRecord, shape: tuple[int, ...] | None) -> dict[str, str]:
    fields = record.fields
    details = {
        "line": str(record.line),
        "kind": record.core.kind,
        "addr": "0x" + fields["addr"].lower().removeprefix("0x") if "addr" in fields else None,
        "position": fields.get("position"),
        "dump_size": fields.get("dump_size"),
        "shape": str(list(shape)) if shape and len(shape) > 1 else None,
    }
    return {key: value for key, value in details.items() if value}
