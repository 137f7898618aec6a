"""Where a tensor with rows is wrong, counted into a grid whose size does not grow with it."""

from __future__ import annotations

import math

import numpy as np

from ascend_opcheck.comparison.result import Picture
from ascend_opcheck.numerics.dtypes import Array
from ascend_opcheck.numerics.spans import ceil_div

_MOST_ROWS, _MOST_COLUMNS = 64, 128


def _cell_size(length: int, most_cells: int) -> int:
    """A power of two, so that cells end where blocks, repeats and the usual tiles do."""
    return 1 << (ceil_div(length, most_cells) - 1).bit_length()


class PictureGrid:
    def __init__(self, shape: tuple[int, ...], count: int) -> None:
        """Only the first `count` elements are compared."""
        self._columns, self._count = shape[-1], count
        self._rows = math.prod(shape[:-1])
        self._rows_per_cell = _cell_size(self._rows, _MOST_ROWS)
        self._columns_per_cell = _cell_size(self._columns, _MOST_COLUMNS)
        self._size = (
            ceil_div(self._rows, self._rows_per_cell),
            ceil_div(self._columns, self._columns_per_cell),
        )
        self._wrong = np.zeros(self._size, np.int64)
        self._unjudged = np.zeros(self._size, np.int64)

    def add(self, start: int, wrong: Array | None, judged: Array | None) -> None:
        """Take the flags of the chunk that begins at `start`."""
        if wrong is not None:
            self._wrong += self._per_cell(start + np.flatnonzero(wrong))
        if judged is not None:
            self._unjudged += self._per_cell(start + np.flatnonzero(~judged))

    def _per_cell(self, indices: Array) -> Array:
        row = indices // self._columns
        column = indices - row * self._columns
        cell = row // self._rows_per_cell * self._size[1] + column // self._columns_per_cell
        return np.bincount(cell, minlength=self._wrong.size).reshape(self._size)

    def merge(self, later: PictureGrid) -> None:
        self._wrong += later._wrong
        self._unjudged += later._unjudged

    def _compared_per_cell(self) -> Array:
        """The compared elements are some whole rows, and then the start of one more."""
        whole_rows, rest = divmod(self._count, self._columns)
        first_rows = np.arange(self._size[0]) * self._rows_per_cell
        first_columns = np.arange(self._size[1]) * self._columns_per_cell
        compared = np.outer(
            np.clip(whole_rows - first_rows, 0, self._rows_per_cell),
            np.clip(self._columns - first_columns, 0, self._columns_per_cell),
        )
        if rest:
            in_last_row = np.clip(rest - first_columns, 0, self._columns_per_cell)
            compared[whole_rows // self._rows_per_cell] += in_last_row
        return compared

    def picture(self) -> Picture:
        judged = self._compared_per_cell() - self._unjudged
        marks = np.select(
            [judged == 0, self._wrong == 0, self._wrong < judged], [" ", ".", ":"], "x"
        )
        cells = tuple("".join(row) for row in marks.tolist())
        return Picture(
            self._rows, self._columns, self._rows_per_cell, self._columns_per_cell, cells
        )
