"""Sums, extremes and running sums along an axis."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.comparison.tolerance import EITHER_ZERO, EXACT
from ascend_opcheck.numerics.dtypes import INT64, Array
from ascend_opcheck.numerics.portable import row_means, row_sums
from ascend_opcheck.operators.definition import Draw, InputFamily
from ascend_opcheck.operators.library.row_inputs import (
    LARGE,
    TINY,
    Places,
    scaled,
    shifted,
    with_peaks,
)
from ascend_opcheck.operators.library.row_operator import RowOperator, RowOutput, one_per_row

_REDUCTION = {"dim": -1, "keepdim": False}


def _terms(draw: Draw) -> Array:
    """Mostly positive, so that a sum is large beside its rounding errors."""
    places = Places.of(draw)
    peak = 3 + places.length / 4 + draw.noise
    # Long rows are scaled down, so that their sums stay finite in half.
    shrink = 1 << max(places.length.bit_length() - 13, 0)
    terms: Array = np.where(places.is_peak, peak, 2 * draw.noise + 1) * places.scale / shrink
    return terms


def _large_terms(draw: Draw) -> Array:
    """Each row's sum is some thousands, whatever its length."""
    terms: Array = _terms(draw) * (1 << max(12 - Places.of(draw).length.bit_length(), 0))
    return terms


_SUM_INPUTS: dict[str, InputFamily] = {
    "ordinary": {"x": _terms},
    "large": {"x": _large_terms},
    "tiny": {"x": scaled(_terms, -TINY)},
    "cancelling": {"x": lambda draw: draw.noise},
    "special": {"x": with_peaks(_terms, np.inf, np.nan, -np.inf)},
}
# Here the sum may overflow half, although the mean does not.
_MEAN_INPUTS = _SUM_INPUTS | {"large": {"x": scaled(_terms, 16 * LARGE)}}


def _candidates(draw: Draw) -> Array:
    """From -4 to 4, but for one peak from 5 to 7."""
    return np.where(Places.of(draw).is_peak, 6 + draw.noise, 4 * draw.noise)


def _extreme_inputs(sign: int) -> dict[str, InputFamily]:
    """For a maximum if `sign` is 1, and for a minimum if it is -1.

    There is no NaN: a comparison drops it and PyTorch keeps it, and either kernel is reasonable.
    """
    # Padding with zeros, or starting from a small number, beats every element of these rows.
    one_sided = scaled(shifted(_candidates, -8), sign * 16 * LARGE)
    ordinary = scaled(_candidates, sign)
    return {
        "ordinary": {"x": ordinary},
        "large": {"x": one_sided},
        "tiny": {"x": scaled(ordinary, TINY)},
        "ties": {"x": lambda draw: np.rint(2 * draw.noise)},
        "special": {"x": with_peaks(ordinary, sign * np.inf, -sign * np.inf)},
    }


def _sum_of_magnitudes(x: Array) -> Array:
    return row_sums(np.abs(x))


# Adding 0 to an extreme turns -0 into +0. Which of the two NumPy finds depends on the processor.
OPERATORS = (
    RowOperator(
        "ReduceSum",
        "the sum of x along dim",
        [RowOutput("y", row_sums, one_per_row, cancelled=_sum_of_magnitudes)],
        _SUM_INPUTS,
        _REDUCTION,
    ),
    RowOperator(
        "ReduceMean",
        "the mean of x along dim",
        [RowOutput("y", row_means, one_per_row, cancelled=lambda x: row_means(np.abs(x)))],
        _MEAN_INPUTS,
        _REDUCTION,
    ),
    RowOperator(
        "ReduceMax",
        "the largest x along dim",
        [
            RowOutput(
                "y", lambda x: x.max(-1, keepdims=True) + 0.0, one_per_row, tolerance=EITHER_ZERO
            )
        ],
        _extreme_inputs(1),
        _REDUCTION,
        takes_empty_rows=False,
    ),
    RowOperator(
        "ReduceMin",
        "the smallest x along dim",
        [
            RowOutput(
                "y", lambda x: x.min(-1, keepdims=True) + 0.0, one_per_row, tolerance=EITHER_ZERO
            )
        ],
        _extreme_inputs(-1),
        _REDUCTION,
        takes_empty_rows=False,
    ),
    RowOperator(
        "ArgMax",
        "the index of the first largest x along dim",
        [RowOutput("y", lambda x: x.argmax(-1, keepdims=True) + 0.0, one_per_row, INT64, EXACT)],
        _extreme_inputs(1),
        _REDUCTION,
        takes_empty_rows=False,
    ),
    RowOperator(
        "CumSum",
        "the running sum of x along dim",
        # Each partial sum is an output, so NumPy has no choice of order here.
        [RowOutput("y", lambda x: np.cumsum(x, axis=-1), cancelled=_sum_of_magnitudes)],
        _SUM_INPUTS,
        {"dim": -1},
    ),
)
