"""Published precision standards. docs/comparing.md gives each one's source and formula."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from fractions import Fraction
from typing import NamedTuple

import numpy as np

from ascend_opcheck.numerics.dtypes import BFLOAT16, DOUBLE, E4M3FN, E5M2, FLOAT, HALF, Array, DType
from ascend_opcheck.numerics.rounding import spacing


class Marks(NamedTuple):
    bad: Array
    fatal: Array | None = None
    """Elements that fail the whole comparison, whatever share may be bad."""
    relative_error: Array | None = None


@dataclass(frozen=True)
class Standard:
    name: str
    mark: Callable[..., Marks]
    """`(actual, golden, dtype, *limits)`, on finite float64 values."""
    limits: Mapping[DType, tuple[float, ...]]
    bad_share: Fraction = Fraction(0)
    mean_limits: Mapping[DType, float] = field(default_factory=dict)
    """The mean relative error must stay below these."""


def _mere_mare(actual: Array, golden: Array, dtype: DType, threshold: float) -> Marks:
    relative = np.abs(actual - golden) / (np.abs(golden) + 1e-7)
    return Marks(relative >= 10 * threshold, relative_error=relative)


def close(actual: Array, golden: Array, dtype: DType, rtol: float, atol: float) -> Marks:
    # Halving keeps the difference of two huge float64 values finite.
    scale = 0.5 if dtype is DOUBLE and np.abs(golden).max() > 1e290 else 1.0
    error = np.abs(actual * scale - golden * scale)
    return Marks(error > atol * scale + rtol * (np.abs(golden) * scale))


def _mixed(
    actual: Array, golden: Array, dtype: DType, rtol: float, atol: float, cap: float
) -> Marks:
    fatal = np.abs(actual - golden) > np.maximum(cap, 32 * spacing(golden, dtype))
    return Marks(close(actual, golden, dtype, rtol, atol).bad | fatal, fatal)


def _double_thousandth(actual: Array, golden: Array, dtype: DType) -> Marks:
    return Marks((actual != golden) & (np.abs(actual - golden) / np.abs(golden) >= 0.001))


def _msopst(actual: Array, golden: Array, dtype: DType, threshold: float) -> Marks:
    difference = np.abs(actual - golden)
    scale = np.maximum(np.maximum(np.abs(actual), np.abs(golden)), 2.0**-14 / threshold) + 1e-9
    error = np.where(difference < threshold, difference, difference / scale)
    return Marks(error > threshold, error >= 0.1)


_FLOATS = (HALF, BFLOAT16, FLOAT, DOUBLE, E4M3FN, E5M2)
_THRESHOLDS = {HALF: 2**-10, BFLOAT16: 2**-7, FLOAT: 2**-13, E4M3FN: 2**-3, E5M2: 2**-2}
_REV2_CAPS = {HALF: 0.1, BFLOAT16: 0.1, FLOAT: 0.01, E4M3FN: 1, E5M2: 1}

_LIST = (
    Standard(
        "mere-mare",
        _mere_mare,
        {dtype: (threshold,) for dtype, threshold in _THRESHOLDS.items()},
        mean_limits=_THRESHOLDS,
    ),
    Standard(
        "mixed-2026-07",
        _mixed,
        {
            HALF: (2**-9, 2**-9, 0.1),
            BFLOAT16: (2**-6, 2**-6, 1),
            FLOAT: (2**-10, 2**-16, 0.01),
            E4M3FN: (2**-2, 2**-4, 1),
            E5M2: (2**-1, 2**-3, 0.1),
        },
        Fraction(1, 100),
    ),
    Standard(
        "mixed-rev2",
        _mixed,
        {dtype: (_THRESHOLDS[dtype], _THRESHOLDS[dtype], cap) for dtype, cap in _REV2_CAPS.items()},
        Fraction(1, 100),
    ),
    Standard(
        "double-thousandth", _double_thousandth, dict.fromkeys(_FLOATS, ()), Fraction(1, 1000)
    ),
    Standard("msopst", _msopst, dict.fromkeys(_FLOATS, (0.01,)), Fraction(5, 100)),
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
STANDARDS = {standard.name: standard for standard in _LIST}
