"""The verdict on one tensor, with everything that a report shows."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.numerics.rounding import value_text

HISTOGRAM_LIMITS = (0, 1, 2, 4, 16, 256, 65536)
HISTOGRAM_LABELS = ("0", "1", "2", "3-4", "5-16", "17-256", "257-65536", ">65536")


@dataclass(frozen=True)
class Value:
    pattern: int
    dtype: DType

    @property
    def text(self) -> str:
        return value_text(self.pattern, self.dtype)

    @property
    def bits(self) -> str:
        return f"0x{self.pattern:0{2 * self.dtype.size}X}"


@dataclass(frozen=True)
class Element:
    index: int
    actual: Value | None
    """None for an element that was never written."""
    expected: Value
    distance: float | None
    """In ULP; None where NaN or infinity stands against something else."""
    inputs: Mapping[str, Value] = field(default_factory=dict)


@dataclass(frozen=True)
class Finding:
    """A known fault that fits the data."""

    fault: str
    evidence: str
    fix: str
    explained: int


@dataclass(frozen=True)
class LaneMap:
    """Where the mismatches lie, in a size that does not grow with the tensor."""

    lanes_per_block: int
    lanes_per_repeat: int
    rows: tuple[tuple[int, str], ...]
    """Failing repeats: the number, and per lane `x` (wrong), `.` (right) or space (unjudged)."""
    omitted_rows: int
    sampled: bool
    """Whether only part of a large tensor was looked at."""
    places: tuple[str, ...]
    """The same in words: by block, repeat, lane and core."""
    row_places: tuple[str, ...] = ()
    """And by row and column, if the tensor has those."""


@dataclass(frozen=True)
class Picture:
    """Where a tensor with rows is wrong. Its leading axes together count the rows."""

    rows: int
    columns: int
    rows_per_cell: int
    columns_per_cell: int
    cells: tuple[str, ...]
    """Each line of the grid: `x` (wrong), `.` (right), `:` (some of each) or space (unjudged)."""


@dataclass(frozen=True)
class Ratio:
    """One measure of the cross-check standard: the output's error over the benchmark's."""

    name: str
    actual: float
    benchmark: float
    floor: float
    """The least that `actual` is divided by, since a benchmark may have no error at all."""
    limit: float

    @property
    def value(self) -> float:
        return self.actual / max(self.benchmark, self.floor)

    @property
    def passed(self) -> bool:
        return self.value <= self.limit

    @property
    def is_floored(self) -> bool:
        return self.actual > 0 and self.benchmark < self.floor

    @property
    def label(self) -> str:
        return "small-value errors" if self.name == "small_errors" else self.name.upper()

    @property
    def value_text(self) -> str:
        """A failure is never rounded down to its limit."""
        if 1000 <= self.value < 1e9:
            return f"{self.value:,.0f}"
        text = f"{self.value:.3g}"
        return text if self.passed or float(text) > self.limit else repr(self.value)


@dataclass(frozen=True, kw_only=True)
class Comparison:
    passed: bool
    dtype: DType
    tolerance: Tolerance
    count: int = 0
    """Elements judged; lanes for a packed mask."""
    mismatches: int = 0
    first_mismatch: int | None = None
    last_mismatch: int | None = None
    reasons: tuple[str, ...] = ()
    """Why it did not pass."""
    max_ulp: float = 0
    mean_ulp: float = 0.0
    max_error: float = 0.0
    mean_error: float = 0.0
    max_relative_error: float | None = None
    """Over the finite goldens other than 0. This and `cosine` are None where not measured."""
    cosine: float | None = None
    tolerance_used: float | None = None
    """The largest share of its allowance that an element took. None if there is no allowance."""
    standards_met: tuple[str, ...] | None = None
    """After a failure of floats, the published standards that the output would meet."""
    histogram: tuple[int, ...] = (0,) * len(HISTOGRAM_LABELS)
    """Pairs by distance, as `HISTOGRAM_LABELS` names them; a fraction counts as the next whole."""
    non_finite_mismatches: int = 0
    zero_sign_differences: int = 0
    unjudged: int = 0
    packed: bool = False
    metrics: Mapping[str, float] = field(default_factory=dict)
    ratios: tuple[Ratio, ...] = ()
    """Under the cross-check standard, the output's errors beside the benchmark's."""
    worst: tuple[Element, ...] = ()
    """The worst mismatches, worst first; with none, the element that is furthest off."""
    leading: tuple[Element, ...] = ()
    """The first mismatches."""
    notes: tuple[str, ...] = ()
    diagnosis: tuple[Finding, ...] = ()
    lane_map: LaneMap | None = None
    shape: tuple[int, ...] | None = None
    """The tensor's, if it has two axes or more."""
    picture: Picture | None = None

    def __bool__(self) -> bool:
        """So that `assert compare(a, b)` cannot pass a failure."""
        return self.passed

    @property
    def unit(self) -> str:
        return "lane" if self.packed else "element"

    def position(self, index: int) -> tuple[int, ...]:
        """An element's index along each axis."""
        along_later_axes: list[int] = []
        for size in reversed((self.shape or ())[1:]):
            index, along = divmod(index, size)
            along_later_axes.insert(0, along)
        return (index, *along_later_axes)

    def position_text(self, index: int) -> str:
        """Such as "(2, 5)", or in a flat tensor "37"."""
        return str(self.position(index)) if self.shape else str(index)
