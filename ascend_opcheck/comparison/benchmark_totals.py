"""The errors of an output and of its benchmark against one golden, totalled over chunks."""

from __future__ import annotations

import math
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ascend_opcheck.comparison.standards import SmallValues, relative_error
from ascend_opcheck.numerics.dtypes import Array, Bits, DType
from ascend_opcheck.numerics.rounding import decode_wide, encode

CLOSE_SHARE = 0.01
"""The share of its golden by which an element may be off and still count as close to it."""
_TRUSTED_ROUNDINGS = 32


def trusted_share(small: SmallValues) -> float:
    """How far off a benchmark may be, as a share of the golden: 1/64 for half."""
    return _TRUSTED_ROUNDINGS * small.bound


class ChunkValues(NamedTuple):
    """A chunk of the output or of the benchmark, and of the golden, as float64."""

    result: Array
    golden: Array

    @classmethod
    def decoded(cls, bits: tuple[Bits, Bits], dtype: DType, golden_dtype: DType) -> ChunkValues:
        """Where an infinity is the correctly rounded golden, the golden becomes that infinity."""
        result, golden = decode_wide(bits[0], dtype), decode_wide(bits[1], golden_dtype)
        is_infinite = np.isinf(result)
        if is_infinite.any():
            rounded = decode_wide(encode(golden, dtype), dtype)
            golden = np.where(is_infinite & (rounded == result), result, golden)
        return cls(result, golden)

    def at(self, flags: Array) -> ChunkValues:
        return ChunkValues(self.result[flags], self.golden[flags])

    @property
    def finite(self) -> Array:
        flags: Array = np.isfinite(self.result) & np.isfinite(self.golden)
        return flags

    @property
    def disagreements(self) -> Array:
        """Where a NaN or an infinity stands against something else."""
        flags: Array = ~self.finite & ~same_values(self.result, self.golden)
        return flags


def same_values(first: Array, second: Array) -> Array:
    flags: Array = (first == second) | (np.isnan(first) & np.isnan(second))
    return flags


def excused(actual: ChunkValues, benchmark: ChunkValues) -> Array:
    """Where the output disagrees with the golden over NaN or infinity, but equals the benchmark."""
    flags: Array = actual.disagreements & same_values(actual.result, benchmark.result)
    return flags


@dataclass
class ErrorTotals:
    """The standard's four measures, for one side."""

    ordinary: int = 0
    """Elements whose golden is not small. MARE, MERE and RMSE are over these."""
    mare: float = 0.0
    mare_index: int = 0
    relative_sum: float = 0.0
    square_sum: float = 0.0
    small_errors: int = 0

    @property
    def mere(self) -> float:
        return self.relative_sum / max(self.ordinary, 1)

    @property
    def rmse(self) -> float:
        return math.sqrt(self.square_sum / max(self.ordinary, 1))

    @classmethod
    def of(cls, values: ChunkValues, indices: Array, small: SmallValues) -> ErrorTotals:
        """The values are finite, and `indices` are their places in the tensor."""
        error = np.abs(values.result - values.golden)
        is_small = np.abs(values.golden) < small.bound
        totals = cls(small_errors=_count(is_small & (error > small.error)))
        if is_small.all():
            return totals
        relative = relative_error(*values)
        relative[is_small] = error[is_small] = 0
        totals.ordinary = _count(~is_small)
        totals.mare = float(relative.max())
        totals.mare_index = int(indices[relative.argmax()])
        totals.relative_sum = float(relative.sum())
        totals.square_sum = float(np.square(error).sum())
        return totals

    def merge(self, later: ErrorTotals) -> None:
        self.ordinary += later.ordinary
        if later.mare > self.mare:
            self.mare, self.mare_index = later.mare, later.mare_index
        self.relative_sum += later.relative_sum
        self.square_sum += later.square_sum
        self.small_errors += later.small_errors


@dataclass
class BenchmarkTotals:
    """Like a `Tally`, it takes chunks and merges in order."""

    small: SmallValues
    actual: ErrorTotals = field(default_factory=ErrorTotals)
    benchmark: ErrorTotals = field(default_factory=ErrorTotals)
    count: int = 0
    differing: int = 0
    """Elements in which the output and the benchmark differ."""
    excused: int = 0
    # The rest describe the benchmark alone.
    disagreements: int = 0
    far_off: int = 0
    """Elements whose golden is not small, and which are off by more than the trusted share."""
    largest_golden: float = 0.0
    largest_error: float = 0.0
    beyond_rounding: float = 0.0
    """The most by which an error exceeds the small bound times its golden."""
    beyond_close: float = 0.0
    """The most by which an error exceeds `CLOSE_SHARE` of its golden."""

    def add(
        self,
        actual: ChunkValues,
        benchmark: ChunkValues,
        start: int,
        judged: Array | None,
        unwritten: Array | None,
    ) -> None:
        """Files and arrays have no `unwritten` flags; only the model knows those."""
        indices = np.arange(start, start + actual.result.size)
        if judged is not None:
            actual, benchmark, indices = actual.at(judged), benchmark.at(judged), indices[judged]
        self.count += indices.size
        self.differing += _count(~same_values(actual.result, benchmark.result))
        if not (actual.finite.all() and benchmark.finite.all()):
            self.excused += _count(excused(actual, benchmark))
            self.disagreements += _count(benchmark.disagreements)
            # Where only the benchmark is not finite, the output is still measured. The benchmark
            # counts as exact there, so that its fault earns the output no allowance.
            stand_in = np.where(benchmark.finite, benchmark.result, actual.golden)
            measured = actual.finite
            golden = np.where(benchmark.finite, benchmark.golden, actual.golden)
            benchmark = ChunkValues(stand_in, golden).at(measured)
            actual, indices = actual.at(measured), indices[measured]
        if indices.size:
            with np.errstate(over="ignore"):
                self.actual.merge(ErrorTotals.of(actual, indices, self.small))
                self.benchmark.merge(ErrorTotals.of(benchmark, indices, self.small))
            self._describe_benchmark(benchmark)

    def _describe_benchmark(self, benchmark: ChunkValues) -> None:
        error, size = np.abs(benchmark.result - benchmark.golden), np.abs(benchmark.golden)
        bound = self.small.bound
        self.far_off += _count((size >= bound) & (error > trusted_share(self.small) * size))
        self.largest_golden = float(size.max(initial=self.largest_golden))
        self.largest_error = float(error.max(initial=self.largest_error))
        self.beyond_rounding = float((error - bound * size).max(initial=self.beyond_rounding))
        self.beyond_close = float((error - CLOSE_SHARE * size).max(initial=self.beyond_close))

    def merge(self, later: BenchmarkTotals) -> None:
        self.actual.merge(later.actual)
        self.benchmark.merge(later.benchmark)
        self.count += later.count
        self.differing += later.differing
        self.excused += later.excused
        self.disagreements += later.disagreements
        self.far_off += later.far_off
        self.largest_golden = max(self.largest_golden, later.largest_golden)
        self.largest_error = max(self.largest_error, later.largest_error)
        self.beyond_rounding = max(self.beyond_rounding, later.beyond_rounding)
        self.beyond_close = max(self.beyond_close, later.beyond_close)


def _count(flags: Array) -> int:
    return int(np.count_nonzero(flags))
