"""Published precision standards. docs/comparing.md gives each one's source and formula."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from typing import NamedTuple

import numpy as np

from ascend_opcheck.numerics.dtypes import BFLOAT16, DOUBLE, E4M3FN, E5M2, FLOAT, HALF, Array, DType
from ascend_opcheck.numerics.rounding import decode_wide, encode, spacing


class FinitePairs(NamedTuple):
    """Finite values as float64, and the types that they were stored in."""

    actual: Array
    golden: Array
    dtype: DType
    golden_dtype: DType


class Marks(NamedTuple):
    bad: Array
    fatal: Array | None = None
    """Elements that fail the whole comparison, whatever share may be bad."""
    relative_error: Array | None = None
    tolerance_used: float | None = None
    """The largest share of its limit that an element's error takes."""


def within_limits(error: Array, limits: Array) -> Marks:
    # An error of 0 under a limit of 0 gives NaN, which `fmax` passes over.
    used = np.fmax.reduce(error / limits, initial=0.0)
    return Marks(error > limits, tolerance_used=float(used))


def _none_allowed(pairs: int, finite_pairs: int) -> int:
    return 0


@dataclass(frozen=True)
class Standard:
    name: str
    mark: Callable[..., Marks]
    """Called as `mark(pairs, *limits[dtype])`."""
    limits: Mapping[DType, tuple[float, ...]]
    allowed_mismatches: Callable[[int, int], int] = _none_allowed
    """From the number of pairs, and of those that are finite."""
    mean_limits: Mapping[DType, float] = field(default_factory=dict)
    """The mean relative error must stay below these."""
    cap_floors: Mapping[DType, float] = field(default_factory=dict)
    """L in the cap on the largest error; see `error_cap`."""
    accepts_overflow: bool = False

    def error_cap(self, golden: float, dtype: DType) -> float:
        """The most that the largest error may be, given the golden where it occurs."""
        rounded = decode_wide(encode(np.array([golden]), dtype), dtype)
        if not np.isfinite(rounded[0]):
            return self.cap_floors[dtype]
        return max(self.cap_floors[dtype], 32 * float(spacing(rounded, dtype)[0]))


def relative_error(actual: Array, golden: Array) -> Array:
    """The vendor's MARE is the maximum of this, and its MERE is the mean."""
    relative: Array = np.abs(actual - golden) / (np.abs(golden) + 1e-7)
    return relative


def _mere_mare(pairs: FinitePairs, threshold: float) -> Marks:
    relative = relative_error(pairs.actual, pairs.golden)
    limit = 10 * threshold
    return Marks(relative >= limit, None, relative, float(relative.max()) / limit)


def close(pairs: FinitePairs, rtol: float, atol: float) -> Marks:
    # Halving keeps the difference of two huge float64 values finite.
    is_huge = pairs.golden_dtype is DOUBLE and np.abs(pairs.golden).max() > 1e290
    scale = 0.5 if is_huge else 1.0
    error = np.abs(pairs.actual * scale - pairs.golden * scale)
    return within_limits(error, atol * scale + rtol * (np.abs(pairs.golden) * scale))


def _double_thousandth(pairs: FinitePairs) -> Marks:
    # msprobe adds the epsilon of the golden's type, but has a constant of its own for bfloat16.
    epsilon = 2.0**-8 if pairs.dtype is BFLOAT16 else 2.0**-pairs.golden_dtype.fraction_bits
    relative = np.abs(pairs.actual - pairs.golden) / (np.abs(pairs.golden) + epsilon)
    return Marks(relative >= 0.001, tolerance_used=float(relative.max()) / 0.001)


def _msopst(pairs: FinitePairs, threshold: float) -> Marks:
    difference = np.abs(pairs.actual - pairs.golden)
    magnitude = np.maximum(np.abs(pairs.actual), np.abs(pairs.golden))
    scale = np.maximum(magnitude, 2.0**-14 / threshold) + 1e-9
    error = np.where(difference < threshold, difference, difference / scale)
    return Marks(error > threshold, error >= 0.1, tolerance_used=float(error.max()) / threshold)


def _one_percent(pairs: int, finite_pairs: int) -> int:
    return pairs // 100


def _five_percent(pairs: int, finite_pairs: int) -> int:
    return pairs // 20


def _under_a_thousandth(pairs: int, finite_pairs: int) -> int:
    """More than 99.9% must match, and msprobe does not count a NaN as matching."""
    return max(finite_pairs - 1, 0) // 1000


_FLOATS = (HALF, BFLOAT16, FLOAT, DOUBLE, E4M3FN, E5M2)
_THRESHOLDS = {HALF: 2**-10, BFLOAT16: 2**-7, FLOAT: 2**-13, E4M3FN: 2**-3, E5M2: 2**-2}

_PUBLISHED = (
    Standard(
        "mere-mare",
        _mere_mare,
        {dtype: (threshold,) for dtype, threshold in _THRESHOLDS.items()},
        mean_limits=_THRESHOLDS,
    ),
    Standard(
        "mixed-2026-07",
        close,
        {
            HALF: (2**-9, 2**-9),
            BFLOAT16: (2**-6, 2**-6),
            FLOAT: (2**-10, 2**-16),
            E4M3FN: (2**-2, 2**-4),
            E5M2: (2**-1, 2**-3),
        },
        _one_percent,
        cap_floors={HALF: 0.1, BFLOAT16: 1, FLOAT: 0.01, E4M3FN: 1, E5M2: 0.1},
        accepts_overflow=True,
    ),
    Standard(
        "mixed-rev2",
        close,
        {dtype: (threshold, threshold) for dtype, threshold in _THRESHOLDS.items()},
        _one_percent,
        cap_floors={HALF: 0.1, BFLOAT16: 0.1, FLOAT: 0.01, E4M3FN: 1, E5M2: 1},
        accepts_overflow=True,
    ),
    Standard(
        "double-thousandth", _double_thousandth, dict.fromkeys(_FLOATS, ()), _under_a_thousandth
    ),
    Standard("msopst", _msopst, dict.fromkeys(_FLOATS, (0.01,)), _five_percent),
    Standard(
        "torch",
        close,
        {
            HALF: (1e-3, 1e-5),
            BFLOAT16: (1.6e-2, 1e-5),
            FLOAT: (1.3e-6, 1e-5),
            DOUBLE: (1e-7, 1e-7),
            E4M3FN: (0, 0),
            E5M2: (0, 0),
        },
    ),
)
STANDARDS = {standard.name: standard for standard in _PUBLISHED}
"""The standards that need only an output and its golden."""


class RatioLimits(NamedTuple):
    """How many times the benchmark's each measure of the output's error may be."""

    mare: float
    mere: float
    rmse: float


class SmallValues(NamedTuple):
    """Where a golden is below `bound`, only the errors above `error` are counted."""

    bound: float
    error: float


CROSS_CHECKS = {
    # L1 is the default level of the vendor's test kit.
    "cross-check": RatioLimits(5, 1.5, 1.5),
    "cross-check-L0": RatioLimits(10, 2, 2),
    "cross-check-L1": RatioLimits(5, 1.5, 1.5),
    "cross-check-L2": RatioLimits(2, 1.2, 1.2),
}
"""The standards that also need a benchmark. `cross_check.py` applies them."""
SMALL_VALUES = {
    HALF: SmallValues(2**-11, 2**-16),
    BFLOAT16: SmallValues(2**-8, 2**-16),
    FLOAT: SmallValues(2**-14, 2**-30),
}
