"""Two sources, compared chunk by chunk."""

from __future__ import annotations

import math
from collections.abc import Callable
from dataclasses import dataclass, replace
from functools import cache, partial
from typing import Any, Protocol, TypeVar

import numpy as np

from ascend_opcheck.comparison.result import Comparison
from ascend_opcheck.comparison.second_look import SecondLook
from ascend_opcheck.comparison.tally import Tally
from ascend_opcheck.comparison.tolerance import EXACT, Tolerance
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import BOOL, Array, Bits, DType
from ascend_opcheck.numerics.rounding import decode_wide, encode
from ascend_opcheck.numerics.sources import LaneSource, Source
from ascend_opcheck.numerics.spans import Spans
from ascend_opcheck.numerics.ulp import clamp
from ascend_opcheck.parallel import ordered_map

CHUNK_BYTES = 1 << 18
# Segments do not depend on the job count, so neither do the sums.
_SEGMENT_BYTES = 1 << 25
_ALWAYS_MEASURED_UP_TO = 1 << 20
"""A larger tensor that passes is spared the second look."""


class _Totals(Protocol):
    def add(
        self, first: Any, second: Any, start: int, judged: Array | None, unwritten: Array | None, /
    ) -> None:
        """Take the next chunk of the two things that are compared."""

    def merge(self, later: Any, /) -> None: ...


Totals = TypeVar("Totals", bound=_Totals)


@dataclass(frozen=True)
class Pair:
    """What to judge against what. For packed masks, `count` and `judged` are in lanes."""

    actual: Source
    expected: Source
    tolerance: Tolerance = EXACT
    count: int | None = None
    """Judge only this many leading elements; otherwise the sizes must agree."""
    judged: Spans | None = None
    packed: bool = False
    unwritten: Array | None = None
    """Where the model knows that `actual` was never written."""
    shape: tuple[int, ...] | None = None
    """The tensor's, where the user or a manifest knows better than the two sides."""

    def __post_init__(self) -> None:
        actual, expected = self.actual.dtype, self.expected.dtype
        if self.packed and (actual.is_float or expected.is_float):
            raise OpcheckError(f"a packed mask cannot be {actual}", "use --dtype uint8")
        if actual is not expected and not is_wider_float(expected, actual) and not self.packed:
            raise OpcheckError(
                f"the actual values are {actual} but the expected ones are {expected}",
                "save both in one type; only a wider float may stand as the expected type",
            )
        self.tolerance.check_covers(actual)

    @property
    def length(self) -> int:
        """How many leading elements, or lanes, are compared."""
        return self.sides[1].count if self.count is None else self.count

    @property
    def sides(self) -> tuple[Source, Source]:
        """The actual and the expected values, as they are judged: packed masks lane by lane."""
        return self._unpacked(self.actual), self._unpacked(self.expected)

    @property
    def row_shape(self) -> tuple[int, ...] | None:
        """The tensor's shape, if it has rows and columns. The lanes of a packed mask have none."""
        if self.packed:
            return None
        shapes = [self.shape] if self.shape else [self.expected.shape, self.actual.shape]
        for shape in shapes:
            if shape and len(shape) > 1 and math.prod(shape) in (self.expected.count, self.count):
                return shape
        return None

    def _unpacked(self, side: Source) -> Source:
        # Truth values are one lane each already.
        return LaneSource(side) if self.packed and side.dtype is not BOOL else side

    def read(self, start: int, stop: int) -> tuple[Bits, Bits]:
        """Both sides. Printed text stands for the value in its interval nearest the other side."""
        actual_side, expected_side = self.sides
        actual, expected = actual_side.read(start, stop), expected_side.read(start, stop)
        actual = _nearest_printable(actual_side, start, actual, expected, expected_side.dtype)
        return actual, _nearest_printable(expected_side, start, expected, actual, actual_side.dtype)

    def size_problem(self, actual_name: str = "actual") -> str | None:
        actual, expected = self.sides
        unit = "lanes" if self.packed else f"{actual.dtype} elements"
        sizes = f"{actual_name} has {actual.count} {unit}, expected has {expected.count}"
        if self.count is not None and min(actual.count, expected.count) < self.count:
            return f"{sizes}: fewer than the {self.count} to compare"
        if actual.count != expected.count:
            return f"sizes differ: {sizes}" if self.count is None else None
        # Sizes of 1 do not change the order of elements, and a flat dump fits any shape.
        shapes = [[size for size in side.shape or () if size != 1] for side in (actual, expected)]
        if min(map(len, shapes)) > 1 and shapes[0] != shapes[1]:
            return f"shapes differ: {actual_name} is {actual.shape}, expected is {expected.shape}"
        return None


def is_wider_float(dtype: DType, than: DType) -> bool:
    return dtype.is_float and than.is_float and dtype.bits > than.bits


def _nearest_printable(
    source: Source, start: int, read: Bits, other: Bits, other_dtype: DType
) -> Bits:
    bounds, dtype = source.read_bounds(start, start + read.size), source.dtype
    if bounds is None or not dtype.is_float:
        return read
    if other_dtype is not dtype:
        other = encode(decode_wide(other, other_dtype), dtype)
    # Text shows no NaN payload, and a number against a NaN is reported as it was printed.
    against_nan = np.where(dtype.is_nan(read), other, read)
    return np.where(dtype.is_nan(other), against_nan, clamp(other, *bounds, dtype))


def gather(
    pair: Pair,
    read: Callable[[int, int], tuple[Any, Any]],
    new_totals: Callable[[], Totals],
    jobs: int,
    advance: Callable[[int], None] = lambda elements: None,
) -> Totals:
    """One pass over both sides. Each segment fills totals of its own, and those merge in order."""
    expected, count = pair.sides[1], pair.length
    chunk, segment = (size // expected.dtype.size for size in (CHUNK_BYTES, _SEGMENT_BYTES))

    def gather_segment(first: int) -> Totals:
        totals = new_totals()
        for start in range(first, min(first + segment, count), chunk):
            stop = min(start + chunk, count)
            judged = pair.judged.flags(start, stop) if pair.judged else None
            unwritten = None if pair.unwritten is None else pair.unwritten[start:stop]
            totals.add(*read(start, stop), start, judged, unwritten)
        return totals

    whole = new_totals()
    starts = range(0, count, segment)
    for first, part in zip(starts, ordered_map(gather_segment, starts, jobs), strict=True):
        whole.merge(part)
        advance(min(segment, count - first))
    return whole


def compare_pair(
    pair: Pair,
    jobs: int = 1,
    advance: Callable[[int], None] = lambda elements: None,
    *,
    for_report: bool = True,
) -> Comparison:
    """A comparison that no report will show lists no elements, and has no second look."""
    actual, expected = pair.sides
    notes = tuple(dict.fromkeys(actual.notes + expected.notes))
    if problem := pair.size_problem():
        return Comparison(
            passed=False,
            dtype=actual.dtype,
            tolerance=pair.tolerance,
            reasons=(problem,),
            packed=pair.packed,
            notes=notes,
        )
    count = pair.length
    is_small = count <= _ALWAYS_MEASURED_UP_TO
    # A golden may be computed as it is read, so a small one is kept for the second look.
    read = cache(pair.read) if is_small else pair.read
    new_tally = partial(
        Tally, actual.dtype, expected.dtype, pair.tolerance, lists_mismatches=for_report
    )
    tally = gather(pair, read, new_tally, jobs, advance)
    verdict = tally.verdict(packed=pair.packed, shape=pair.row_shape)
    if verdict.passed and not verdict.max_error:
        if actual.dtype is not BOOL:
            verdict = replace(verdict, max_relative_error=0.0, cosine=1.0)
    elif for_report and (is_small or not verdict.passed):
        verdict = gather(
            pair, read, partial(SecondLook, verdict, expected.dtype, count), jobs
        ).completed()
    notes += verdict.notes
    if actual.dtype is not expected.dtype:
        notes += (
            f"the expected values are {expected.dtype}; distances are in ULP of {actual.dtype}",
        )
        if pair.tolerance.nan_payload:
            notes += ("NaN payloads were not compared, as the two types differ",)
    if actual.count > expected.count:
        # `unjudged` counts the expected side only.
        more = actual.count - expected.count
        notes += (f"the actual values go on for {more:,} more, which were not judged",)
    return replace(verdict, notes=notes, unjudged=verdict.unjudged + expected.count - count)
