"""DynamicQuant: each row to int8, with a scale of its own."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.numerics.dtypes import FLOAT, INT8, Array
from ascend_opcheck.numerics.rounding import decode_wide, encode
from ascend_opcheck.operators.definition import Draw, Fill
from ascend_opcheck.operators.library.row_inputs import LARGE, TINY, Places
from ascend_opcheck.operators.library.row_operator import RowOperator, RowOutput, one_per_row

_LEVELS = INT8.highest


def _largest_magnitude(x: Array) -> Array:
    largest: Array = np.abs(x).max(axis=-1, keepdims=True)
    return largest


def _away_from_ties(magnitude: float) -> Fill:
    """Rows in which no value lies about halfway between two levels.

    There, x / scale and x * (1 / scale) can round apart, and both are right. Such ties are common
    among 16-bit values, and a small case has no share of inexact elements to spare for them.
    """

    def fill(draw: Draw) -> Array:
        places = Places.of(draw)
        largest = magnitude * places.scale
        values = decode_wide(encode(0.8 * largest * draw.noise, draw.dtype), draw.dtype)
        level = values * _LEVELS / largest
        values = np.where(np.abs(level - np.rint(level)) > 0.49, 0.0, values)
        return np.where(places.is_peak, np.where(places.row % 3, largest, -largest), values)

    return fill


OPERATORS = (
    RowOperator(
        "DynamicQuant",
        "x / scale, rounded to int8, where scale is each row's largest magnitude over 127",
        [
            RowOutput(
                "y",
                lambda x: x * _LEVELS / _largest_magnitude(x),
                dtype=INT8,
                tolerance=Tolerance(ulp=1, max_inexact_ratio=0.001),
            ),
            RowOutput(
                "scale",
                lambda x: _largest_magnitude(x) / _LEVELS,
                one_per_row,
                FLOAT,
                is_summed=False,
            ),
        ],
        {
            "ordinary": {"x": _away_from_ties(4)},
            "large": {"x": _away_from_ties(64 * LARGE)},
            "tiny": {"x": _away_from_ties(TINY)},
        },
        {},
        takes_empty_rows=False,
    ),
)
