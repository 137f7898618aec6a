"""What a report adds to a verdict: the cosine, the relative error, other standards and a picture.

None of it decides anything, so it has its own pass, which a large tensor gets only if it fails.
"""

from __future__ import annotations

import math
from dataclasses import replace

import numpy as np

from ascend_opcheck.comparison.chunk import JudgedChunk
from ascend_opcheck.comparison.picture import PictureGrid
from ascend_opcheck.comparison.result import Comparison
from ascend_opcheck.comparison.standards import STANDARDS
from ascend_opcheck.comparison.tally import Tally
from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.numerics.dtypes import BOOL, Array, Bits, DType
from ascend_opcheck.numerics.rounding import decode_wide

_STANDARD_TOLERANCES = {name: Tolerance(standard=name) for name in STANDARDS}


class SecondLook:
    """Like a `Tally`, it takes chunks and merges in order."""

    def __init__(self, verdict: Comparison, expected_dtype: DType, length: int) -> None:
        self._verdict, self._expected_dtype = verdict, expected_dtype
        self._products = np.zeros(3)
        """The sums of actual * expected, of actual squared and of expected squared."""
        self._max_relative_error = 0.0
        self._grid = None
        if verdict.shape and verdict.mismatches and not verdict.passed:
            self._grid = PictureGrid(verdict.shape, length)
        self._standards: dict[str, Tally] = {}
        """The standards that the output may yet meet."""
        # No standard forgives a NaN or an infinity, except an overflow of a wider golden.
        is_hopeless = verdict.non_finite_mismatches and verdict.dtype is expected_dtype
        if not verdict.passed and not is_hopeless:
            self._standards = {
                name: Tally(verdict.dtype, expected_dtype, tolerance, lists_mismatches=False)
                for name, tolerance in _STANDARD_TOLERANCES.items()
                if verdict.dtype in STANDARDS[name].limits
            }

    def add(
        self,
        actual: Bits,
        expected: Bits,
        start: int,
        judged: Array | None,
        unwritten: Array | None,
    ) -> None:
        if self._grid:
            self._grid.add(start, self._wrong(actual, expected, judged, unwritten), judged)
        for name, tally in list(self._standards.items()):
            tally.add(actual, expected, start, judged, unwritten)
            if tally.must_fail(self._verdict.count):
                del self._standards[name]
        for flags in (judged, None if unwritten is None else ~unwritten):
            if flags is not None:
                # A pair of zeros adds nothing to any measure.
                actual, expected = actual * flags, expected * flags
        if self._verdict.dtype is not BOOL:
            with np.errstate(all="ignore"):
                self._measure(actual, expected)

    def _wrong(
        self, actual: Bits, expected: Bits, judged: Array | None, unwritten: Array | None
    ) -> Array:
        verdict = self._verdict
        bad = JudgedChunk(
            actual, expected, verdict.dtype, self._expected_dtype, verdict.tolerance
        ).bad
        wrong = np.zeros(actual.size, bool) if bad is None else bad
        if unwritten is not None:
            wrong |= unwritten
        if judged is not None:
            wrong &= judged
        return wrong

    def _measure(self, actual_bits: Bits, expected_bits: Bits) -> None:
        actual = decode_wide(actual_bits, self._verdict.dtype)
        expected = decode_wide(expected_bits, self._expected_dtype)
        is_finite = np.isfinite(actual) & np.isfinite(expected)
        if not is_finite.all():
            actual, expected = actual[is_finite], expected[is_finite]
        # Not `np.dot`, whose threads would compete with our workers and reorder the sum.
        factors = ((actual, expected), (actual, actual), (expected, expected))
        self._products += [np.einsum("i,i", left, right) for left, right in factors]
        relative = np.abs((actual - expected) / expected)
        largest = np.max(relative, initial=self._max_relative_error, where=expected != 0)
        self._max_relative_error = float(largest)

    def merge(self, later: SecondLook) -> None:
        with np.errstate(all="ignore"):
            self._products += later._products
        self._max_relative_error = max(self._max_relative_error, later._max_relative_error)
        if self._grid and later._grid:
            self._grid.merge(later._grid)
        for name in list(self._standards):
            if name in later._standards:
                self._standards[name].merge(later._standards[name])
            else:
                del self._standards[name]

    def completed(self) -> Comparison:
        comparison = self._verdict
        if self._grid:
            comparison = replace(comparison, picture=self._grid.picture())
        if comparison.dtype.is_float and not comparison.passed:
            met = tuple(name for name, tally in self._standards.items() if tally.verdict().passed)
            comparison = replace(comparison, standards_met=met)
        if comparison.dtype is BOOL or not sum(comparison.histogram):
            return comparison  # No pair of numbers was measured.
        return replace(
            comparison, max_relative_error=self._max_relative_error, cosine=self._cosine()
        )

    def _cosine(self) -> float | None:
        product, actual_squares, expected_squares = self._products.tolist()
        lengths = math.sqrt(actual_squares) * math.sqrt(expected_squares)
        if not 0 < lengths < math.inf:
            return None
        return float(min(max(product / lengths, -1.0), 1.0))
