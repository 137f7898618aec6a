"""The parts from which the default inputs of operators on rows are made.

Noise alone is a weak test: one element dropped from a long row changes its sum by less than the
tolerance, and all long rows have nearly the same statistics. So every row gets a scale that differs
from its neighbours', and one peak that weighs about as much as the rest of the row.
"""

from __future__ import annotations

import math
from dataclasses import dataclass

import numpy as np

from ascend_opcheck.numerics.dtypes import Array
from ascend_opcheck.numerics.rounding import largest_value
from ascend_opcheck.operators.definition import Draw, Fill
from ascend_opcheck.operators.library.base import axis_of

TINY = 2.0**-10
"""Its square is about the usual `eps`, and is subnormal in half."""
LARGE = 2.0**8
"""Its square overflows half."""


@dataclass(frozen=True)
class Places:
    """Where each element of a draw lies."""

    length: int
    row: Array
    column: Array

    @classmethod
    def of(cls, draw: Draw) -> Places:
        shape = draw.shape or (1,)
        axis = axis_of(shape, draw.settings.params)
        length, stride = max(shape[axis], 1), max(math.prod(shape[axis + 1 :]), 1)
        along = draw.index // stride
        slab = along // length
        return cls(length, slab * stride + (draw.index - along * stride), along - slab * length)

    @property
    def is_peak(self) -> Array:
        """The last column in every other row, the first in row 1, and anywhere in the rest."""
        anywhere = (self.row >> 1) * 104_729 % self.length
        is_peak: Array = self.column == np.where(self.row & 1, anywhere, self.length - 1)
        return is_peak

    @property
    def scale(self) -> Array:
        """From 1 to 2, in quarters."""
        scale: Array = 1 + self.row % 5 / 4
        return scale


def scaled(fill: Fill, factor: float) -> Fill:
    def values(draw: Draw) -> Array:
        limit = largest_value(draw.dtype)
        result: Array = np.clip(fill(draw) * factor, -limit, limit)
        return result

    return values


def shifted(fill: Fill, offset: float) -> Fill:
    return lambda draw: fill(draw) + offset


def with_peaks(fill: Fill, *peaks: float) -> Fill:
    """Rows take these values as their peaks in turn, and an unchanged row follows each."""

    def values(draw: Draw) -> Array:
        places = Places.of(draw)
        planted = np.array(peaks)[places.row // 2 % len(peaks)]
        return np.where(places.is_peak & (places.row % 2 == 0), planted, fill(draw))

    return values
