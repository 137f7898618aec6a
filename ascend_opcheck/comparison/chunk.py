"""One chunk of pairs, measured and marked."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.comparison.standards import Marks, close
from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.numerics.dtypes import BOOL, Array, Bits, DType
from ascend_opcheck.numerics.rounding import decode, decode_wide
from ascend_opcheck.numerics.ulp import fractional_steps, steps_between

_NOWHERE = np.empty(0, np.intp)


class JudgedChunk:
    """Rare kinds of pair are kept as positions, and then count as equal in the dense arrays."""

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
        self.non_finite = self.other_payload = self.other_zero = _NOWHERE
        with np.errstate(all="ignore"):
            self.distance, self.error = self._measure()
            self.max_distance = self.distance.max().item()
            marks = self._mark(tolerance)
        self.relative_error = marks.relative_error if marks else None
        self.fatal_count = (
            0 if not marks or marks.fatal is None else int(np.count_nonzero(marks.fatal))
        )
        self.bad: Array | None = marks.bad if marks else None
        """None when nothing is."""
        for positions, counts in (
            (self.non_finite, True),
            (self.other_zero, tolerance.tells_zeros_apart),
            (self.other_payload, tolerance.nan_payload),
        ):
            if counts and positions.size:
                self.bad = np.zeros(actual.size, bool) if self.bad is None else self.bad
                self.bad[positions] = True

    def _measure(self) -> tuple[Array, Array]:
        dtype = self._dtype
        if not dtype.is_float:
            steps = steps_between(self._actual, self._expected, dtype)
            return steps, steps
        error = decode(self._actual, dtype) - decode(self._expected, self._expected_dtype)
        np.abs(error, out=error)
        if not np.isfinite(error.max()):
            self._set_aside_non_finite()
            error = np.abs(np.subtract(*self._values()))
        if dtype is self._expected_dtype:
            distance = steps_between(self._actual, self._expected, dtype)
            opposite = (self._actual ^ self._expected).max() >= dtype.sign_bit
        else:
            distance, opposite = fractional_steps(*self._values(), dtype), True
        if opposite:
            signs = (self._actual >= dtype.sign_bit) != (
                self._expected >= self._expected_dtype.sign_bit
            )
            self.other_zero = np.flatnonzero(signs & (distance == 0))
        return distance, error

    def _set_aside_non_finite(self) -> None:
        actual, expected = self._values()
        positions = np.flatnonzero(~(np.isfinite(actual) & np.isfinite(expected)))
        actual, expected = actual[positions], expected[positions]
        both_nan = np.isnan(actual) & np.isnan(expected)
        self.non_finite = positions[~both_nan & (actual != expected)]
        if self._dtype is self._expected_dtype:
            self.other_payload = positions[both_nan & (self._actual != self._expected)[positions]]
        self._actual, self._expected = self._actual.copy(), self._expected.copy()
        self._actual[positions] = self._expected[positions] = 0

    def _values(self) -> tuple[Array, Array]:
        return decode_wide(self._actual, self._dtype), decode_wide(
            self._expected, self._expected_dtype
        )

    def _mark(self, tolerance: Tolerance) -> Marks | None:
        dtype = self._dtype
        if standard := tolerance.standard_for(dtype):
            return standard.mark(*self._values(), dtype, *standard.limits[dtype])
        if tolerance.is_relative and dtype is not BOOL:
            rtol, atol = tolerance.rtol or 0.0, tolerance.atol or 0.0
            if dtype.is_float:
                return close(*self._values(), dtype, rtol, atol)
            # The difference is taken in integers, where 2^53 + 1 is not 2^53.
            return Marks(self.distance > atol + rtol * np.abs(self._values()[1]))
        # A wrong truth value is one step from the right one, so no tolerance applies to bool.
        limit = 0 if dtype is BOOL else tolerance.ulp or 0
        if self.max_distance <= limit:
            return None
        return Marks(self.distance > (limit if self.distance.dtype.kind == "f" else int(limit)))


def mismatch_flags(actual: Bits, expected: Bits, dtype: DType, tolerance: Tolerance) -> Array:
    """Which elements the tolerance rejects."""
    bad = JudgedChunk(actual, expected, dtype, dtype, tolerance).bad if actual.size else None
    return np.zeros(actual.size, bool) if bad is None else bad
