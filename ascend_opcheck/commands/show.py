"""`opcheck show`: a dump's records, statistics and values."""

from __future__ import annotations

from collections import Counter
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path

import numpy as np

from ascend_opcheck.commands.compare_files import find_in_manifest
from ascend_opcheck.comparison.result import Value
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.numerics.rounding import decode
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.tensorfiles import list_records

_CHUNK = 1 << 16


@dataclass(frozen=True)
class RecordSummary:
    label: str
    file_format: str
    details: Mapping[str, str]
    problem: str | None
    incomplete: bool
    dtype: DType | None = None
    count: int = 0
    shape: tuple[int, ...] | None = None
    notes: tuple[str, ...] = ()
    statistics: Mapping[str, float] = field(default_factory=dict)
    start: int = 0
    values: tuple[Value, ...] = ()


def show_file(
    path: Path, dtype: DType | None, record: str | None, raw: bool, start: int, limit: int
) -> list[RecordSummary]:
    listed = find_in_manifest(path)
    dtype = dtype or (listed.dtype if listed else None)
    records = list_records(
        path, dtype=dtype, record=record, file_format="raw" if raw or listed else None
    )
    if not records:
        raise OpcheckError(
            "it holds no tensor", "check that the kernel calls DumpTensor", Location(str(path))
        )
    summaries = []
    for each in records:
        header = RecordSummary(
            each.label, each.file_format, each.details, each.problem, each.problem is not None
        )
        try:
            source = each.open()
        except OpcheckError as error:
            if len(records) == 1 and not each.problem:
                raise
            summaries.append(replace(header, problem=each.problem or error.cause))
            continue
        first = min(start, source.count)
        values = source.read(first, min(first + limit, source.count)).tolist()
        summaries.append(
            replace(
                header,
                dtype=source.dtype,
                count=source.count,
                shape=source.shape,
                notes=source.notes,
                start=first,
                statistics=_statistics(source),
                values=tuple(Value(bits, source.dtype) for bits in values),
            )
        )
    return summaries


def _statistics(source: Source) -> dict[str, float]:
    """The least, greatest and mean of the finite values, and counts of the special ones."""
    dtype, counts = source.dtype, Counter[str]()
    extremes: list[float] = []
    total = 0.0
    for start in range(0, source.count, _CHUNK):
        values = decode(source.read(start, min(start + _CHUNK, source.count)), dtype)
        counts["zeros"] += int(np.count_nonzero(values == 0))
        if dtype.is_float:
            counts.update(nan=int(np.isnan(values).sum()), inf=int(np.isinf(values).sum()))
            values = values[np.isfinite(values)]
            counts["subnormal"] += int(
                np.count_nonzero((values != 0) & (np.abs(values) < 2.0**dtype.min_exponent))
            )
        if values.size:
            extremes += [values.min().item(), values.max().item()]
            with np.errstate(all="ignore"):
                total += float(values.sum(dtype=np.float64))
    finite = source.count - counts["nan"] - counts["inf"]
    if not extremes:
        return dict(counts)
    return {"min": min(extremes), "max": max(extremes), "mean": total / finite, **counts}
