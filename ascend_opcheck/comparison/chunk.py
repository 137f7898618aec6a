"""One chunk of pairs, measured and marked."""

from __future__ import annotations

import math
from functools import cached_property

import numpy as np

from ascend_opcheck.comparison.standards import FinitePairs, Marks, close, within_limits
from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.numerics.dtypes import BOOL, Array, Bits, DType
from ascend_opcheck.numerics.rounding import decode, decode_wide, encode, spacing
from ascend_opcheck.numerics.ulp import (
    fractional_steps,
    may_cross_zero,
    pattern_steps,
    steps_between,
)

_NOWHERE = np.empty(0, np.intp)


class JudgedChunk:
    """The distance and error of each pair, and which pairs the tolerance rejects.

    Pairs with a NaN or an infinity are rare, so they are kept as positions and then replaced by
    zeros. The arithmetic on the whole chunk then needs no masks.
    """

    def __init__(
        self,
        actual: Bits,
        expected: Bits,
        dtype: DType,
        expected_dtype: DType,
        tolerance: Tolerance,
    ) -> None:
        self._actual, self._expected = actual, expected
        self._dtype, self._expected_dtype = dtype, expected_dtype
        self._tolerance = tolerance
        self.non_finite = _NOWHERE
        """Where a NaN or an infinity stands against something else."""
        self.other_payload = _NOWHERE
        """Where two NaNs differ in their bits."""
        self.other_zero = _NOWHERE
        """Where +0 stands against -0."""
        with np.errstate(all="ignore"):
            if dtype.is_float:
                self.error, self.max_error = self._float_errors()
                self.distance, self.max_distance = self._float_distances()
            else:
                self.distance = self.error = steps_between(actual, expected, dtype)
                self.max_distance = self.max_error = self.distance.max().item()
            marks = self._mark()
        self.bad: Array | None = None
        """A flag for each rejected pair, or None if there is none."""
        self.relative_error: Array | None = None
        self.fatal_count = 0
        self.tolerance_used: float | None = None
        if marks:
            self.tolerance_used = marks.tolerance_used
            self.bad, self.relative_error = marks.bad, marks.relative_error
            if marks.fatal is not None:
                self.fatal_count = int(np.count_nonzero(marks.fatal))
        self._reject(self.non_finite)
        if tolerance.tells_zeros_apart:
            self._reject(self.other_zero)
        if tolerance.nan_payload:
            self._reject(self.other_payload)

    def _reject(self, positions: Array) -> None:
        if positions.size:
            if self.bad is None:
                self.bad = np.zeros(self._actual.size, bool)
            self.bad[positions] = True

    def _float_errors(self) -> tuple[Array, float]:
        """Each pair's absolute error, and the largest."""
        error = decode(self._actual, self._dtype) - decode(self._expected, self._expected_dtype)
        largest = np.abs(error, out=error).max().item()
        if math.isfinite(largest):
            return error, largest
        self._set_aside_non_finite()
        error = np.abs(np.subtract(*self._values))
        return error, error.max().item()

    def _float_distances(self) -> tuple[Array, float]:
        """Each pair's distance in ULP, and the largest."""
        actual, expected, dtype = self._actual, self._expected, self._dtype
        if dtype is self._expected_dtype:
            distance = pattern_steps(actual, expected, dtype)
            largest = distance.max().item()
            if not may_cross_zero(largest, dtype):
                return distance, largest
            distance = steps_between(actual, expected, dtype)
        else:
            distance = _steps_to_wider(*self._values, dtype)
        signs = (actual >= dtype.sign_bit) != (expected >= self._expected_dtype.sign_bit)
        self.other_zero = np.flatnonzero(signs & (distance == 0))
        return distance, distance.max().item()

    def _set_aside_non_finite(self) -> None:
        values = self._values
        actual, expected = values
        positions = np.flatnonzero(~(np.isfinite(actual) & np.isfinite(expected)))
        actual, expected = actual[positions], expected[positions]
        if self._dtype is not self._expected_dtype and self._tolerance.accepts_overflow:
            rounded = decode_wide(encode(expected, self._dtype), self._dtype)
            expected = np.where(np.isinf(actual), rounded, expected)
        both_nan = np.isnan(actual) & np.isnan(expected)
        self.non_finite = positions[~both_nan & (actual != expected)]
        if self._dtype is self._expected_dtype:
            self.other_payload = positions[both_nan & (self._actual != self._expected)[positions]]
        self._actual, self._expected = self._actual.copy(), self._expected.copy()
        for side in (self._actual, self._expected, *values):
            side[positions] = 0

    @cached_property
    def _values(self) -> tuple[Array, Array]:
        return decode_wide(self._actual, self._dtype), decode_wide(
            self._expected, self._expected_dtype
        )

    def _finite_pairs(self) -> FinitePairs:
        return FinitePairs(*self._values, self._dtype, self._expected_dtype)

    def _mark(self) -> Marks | None:
        dtype, tolerance = self._dtype, self._tolerance
        if dtype is BOOL:
            # A wrong truth value is one step from the right one, so no tolerance applies.
            return self._further_than(0)
        if standard := tolerance.standard_for(dtype):
            return standard.mark(self._finite_pairs(), *standard.limits[dtype])
        if tolerance.is_relative:
            rtol, atol = tolerance.rtol or 0.0, tolerance.atol or 0.0
            if dtype.is_float:
                return close(self._finite_pairs(), rtol, atol)
            # The difference is taken in integers, where 2^53 + 1 is not 2^53.
            return within_limits(self.distance, atol + rtol * np.abs(self._values[1]))
        return self._further_than(tolerance.ulp or 0)

    def _further_than(self, steps: float) -> Marks | None:
        if self.max_distance <= steps:
            return None
        if self.distance.dtype.kind != "f":
            steps = int(steps)  # Against a float, NumPy would round large distances.
        return Marks(self.distance > steps)


def _steps_to_wider(actual: Array, golden: Array, dtype: DType) -> Array:
    """Counting steps from zero drops a double's last bits; the difference keeps them."""
    largest_step = spacing(np.maximum(np.abs(actual), np.abs(golden)), dtype)
    at_least = np.abs(actual - golden) / largest_step
    steps: Array = np.maximum(fractional_steps(actual, golden, dtype), at_least)
    return steps


def mismatch_flags(actual: Bits, expected: Bits, dtype: DType, tolerance: Tolerance) -> Array:
    """Which elements the tolerance rejects."""
    bad = JudgedChunk(actual, expected, dtype, dtype, tolerance).bad if actual.size else None
    return np.zeros(actual.size, bool) if bad is None else bad
