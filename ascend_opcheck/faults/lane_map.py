"""Where a failure lies: by block, repeat, lane and core, and by row and column."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.comparison.result import LaneMap
from ascend_opcheck.faults.sample import OutputSample
from ascend_opcheck.numerics.dtypes import Array
from ascend_opcheck.numerics.spans import Spans, ceil_div

_MOST_ROWS = 64


def lane_map(sample: OutputSample, sampled: bool) -> LaneMap:
    repeat = sample.repeats[0]
    failing = np.unique(sample.wrong_at // repeat)
    half = _MOST_ROWS // 2
    shown = failing
    if failing.size > _MOST_ROWS:
        shown = np.concatenate([failing[:half], failing[-half:]])
    marks = np.full(sample.index.size, ord(" "), np.uint8)
    marks[sample.judged] = ord(".")
    marks[sample.wrong] = ord("x")
    starts = np.searchsorted(sample.index, shown * repeat)
    stops = np.searchsorted(sample.index, (shown + 1) * repeat)
    rows = tuple(
        (number, marks[start:stop].tobytes().decode().ljust(repeat))
        for number, start, stop in zip(shown.tolist(), starts.tolist(), stops.tolist(), strict=True)
    )
    places = {
        "repeat": failing,
        "32-byte block": sample.wrong_at // (repeat // 8),
        "lane": sample.wrong_at % repeat,
    }
    if sample.cores:
        per_core = ceil_div(sample.count, sample.cores)
        places["core"] = np.minimum(sample.wrong_at // per_core, sample.cores - 1)
    words = tuple(_in_words(name, np.unique(numbers)) for name, numbers in places.items())
    row_places: tuple[str, ...] = ()
    if shape := sample.pair.row_shape:
        row, column = np.divmod(sample.wrong_at, shape[-1])
        row_places = (_in_words("row", np.unique(row)), _in_words("column", np.unique(column)))
    omitted = failing.size - shown.size
    return LaneMap(repeat // 8, repeat, rows, omitted, sampled, words, row_places)


def _in_words(name: str, numbers: Array) -> str:
    """Sorted, distinct numbers as ranges, such as "lanes 0 to 7, 16"."""
    breaks = np.flatnonzero(np.diff(numbers) != 1)
    starts, lasts = numbers[np.append(0, breaks + 1)], numbers[np.append(breaks, -1)]
    spans = Spans(tuple(zip(starts.tolist(), (lasts + 1).tolist(), strict=True)))
    return f"{name}s {spans}" if numbers.size > 1 else f"{name} {spans}"
