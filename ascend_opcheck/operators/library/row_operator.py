"""An operator that maps each row to its results. A row runs along `dim`, or else the last axis."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterator, Mapping, Sequence
from dataclasses import dataclass
from functools import partial
from typing import Any, TypeAlias

import numpy as np

from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.errors import OpcheckError, counted
from ascend_opcheck.numerics.dtypes import Array, Bits, DType
from ascend_opcheck.numerics.rounding import decode_wide
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.operators.computation import Computation
from ascend_opcheck.operators.definition import InputFamily, Operand, Role, Settings, Shape
from ascend_opcheck.operators.library.accuracy import float32_tolerance
from ascend_opcheck.operators.library.base import FLOATS, LibraryOperator, X, axis_of, rounded
from ascend_opcheck.operators.library.slabs import CHUNK, SlabResult, Slabs, check_slab, shape_of

MAX_ROW = 1 << 24
_EXPONENT_LIMIT = 1075
"""No exponent that `frexp` gives is this far from 0."""
_DOUBLINGS_ABOVE_MEDIAN = 6

RowFunction: TypeAlias = Callable[..., Array]
"""It takes `x` as a float64 matrix of rows, then the weights, then any parameters but `dim` and
`keepdim` by name. It returns a matrix with as many rows."""
AxisSizes: TypeAlias = Callable[[int, Mapping[str, Any]], Shape]
"""From a row's length and the parameters, the sizes that an output has in place of that axis."""


def whole_row(length: int, params: Mapping[str, Any]) -> Shape:
    return (length,)


def one_per_row(length: int, params: Mapping[str, Any]) -> Shape:
    return (1,) if params.get("keepdim") else ()


@dataclass(frozen=True)
class RowOutput:
    name: str
    function: RowFunction
    sizes: AxisSizes = whole_row
    dtype: DType | None = None
    """If it is not the input's."""
    tolerance: Tolerance | None = None
    """If it is not that of a result in float32, which the fields below describe."""
    is_summed: bool = True
    """Whether a sum over the row goes into it."""
    cancelled: RowFunction | None = None
    """The magnitude of the numbers that may cancel in it."""
    steps_at_one: int = 0

    def tolerance_for(self, dtype: DType, length: int, cancelled: float) -> Tolerance:
        return self.tolerance or float32_tolerance(
            dtype,
            terms=length if self.is_summed else 0,
            cancelled=cancelled,
            steps_at_one=self.steps_at_one,
        )


class RowOperator(LibraryOperator):
    def __init__(
        self,
        name: str,
        summary: str,
        outputs: Sequence[RowOutput],
        input_families: Mapping[str, InputFamily],
        params: Mapping[str, Any],
        *,
        weights: Sequence[str] = (),
        takes_empty_rows: bool = True,
        length_multiple: int = 1,
    ) -> None:
        """`weights` names further inputs, which have one element for each column."""
        self._results = outputs
        self._takes_empty_rows = takes_empty_rows
        self._length_multiple = length_multiple
        main = outputs[0]
        super().__init__(
            name=name,
            summary=summary,
            inputs=(X, *map(Operand, weights)),
            outputs=(
                Operand(main.name, Role.RESULT),
                *(Operand(each.name, Role.RESULT, each.dtype) for each in outputs[1:]),
            ),
            reference=self._reference,
            type_pairs=tuple((dtype, main.dtype or dtype) for dtype in FLOATS),
            tolerance=lambda settings, assume: main.tolerance_for(settings.dst_dtype, 0, 0.0),
            tolerance_by_output=self._tolerances,
            works_on_rows=True,
            operand_shapes=self._operand_shapes,
            input_families=input_families,
            params=params,
        )

    def count_multiple(self, settings: Settings) -> int:
        return self._length_multiple

    def _operand_shapes(self, shape: Shape, params: Mapping[str, Any]) -> dict[str, Shape]:
        axis = axis_of(shape, params)
        length = shape[axis] if shape else 1
        self._check_length(length)
        check_slab(shape, axis)
        shapes = {"x": shape} | {weight.name: (length,) for weight in self.inputs[1:]}
        for output in self._results:
            sizes = output.sizes(length, params) if shape else ()
            shapes[output.name] = (*shape[:axis], *sizes, *shape[axis + 1 :])
        return shapes

    def _check_length(self, length: int) -> None:
        if length > MAX_ROW:
            fix = f"use rows of at most {MAX_ROW:,}, and more of them"
        elif length == 0 and not self._takes_empty_rows:
            fix = "use rows of 1 or more; the other sizes may be 0"
        elif length % self._length_multiple:
            fix = f"use a multiple of {self._length_multiple}"
        else:
            return
        raise Unsupported(
            Rule.UNSUPPORTED_SHAPE,
            f"{self.name} cannot take rows of {counted(length, 'element')}",
            fix,
        )

    def _shapes_of(self, computation: Computation) -> dict[str, Shape]:
        shapes = self._operand_shapes(
            shape_of(computation.inputs["x"]), computation.settings.params
        )
        for weight in self.inputs[1:]:
            count, (length,) = computation.inputs[weight.name].count, shapes[weight.name]
            if count != length:
                raise OpcheckError(
                    f"{weight.name} has {counted(count, 'element')}, but a row of x has {length}",
                    f"give {weight.name} the shape [{length}]",
                )
        return shapes

    def _reference(self, computation: Computation) -> dict[str, Source]:
        shapes, rows = self._shapes_of(computation), _Rows(computation)
        results: dict[str, Source] = {}
        for output in self._results:
            dtype = computation.result_dtypes[output.name]
            compute = partial(rows.compute, output.function, dtype)
            results[output.name] = SlabResult(rows.slabs, compute, dtype, shapes[output.name])
        return results

    def _tolerances(self, computation: Computation) -> dict[str, Tolerance]:
        self._shapes_of(computation)
        rows, tolerances = _Rows(computation), {}
        for output in self._results:
            cancelled = rows.magnitude(output.cancelled) if output.cancelled else 0.0
            dtype = computation.result_dtypes[output.name]
            tolerances[output.name] = output.tolerance_for(dtype, rows.length, cancelled)
        return tolerances


class _Rows:
    """One case's rows, to which row functions are applied a chunk at a time."""

    def __init__(self, computation: Computation) -> None:
        self._settings = computation.settings
        x, *weights = (computation.inputs[each.name] for each in computation.operator.inputs)
        self._dtype = x.dtype
        self._weights = [decode_wide(each.read(0, each.count), each.dtype) for each in weights]
        params = self._settings.params
        self._params = {name: params[name] for name in params if name not in ("dim", "keepdim")}
        self.slabs = Slabs(x, axis_of(shape_of(x), params))
        self.length = self.slabs.slab_shape[0]
        self._rows_per_slab = math.prod(self.slabs.slab_shape[1:])

    def _chunks(self, batch: Bits) -> Iterator[Array]:
        rows = np.moveaxis(batch, 1, -1).reshape(len(batch) * self._rows_per_slab, self.length)
        step = max(CHUNK // max(self.length, 1), 1)
        for first in range(0, len(rows), step):
            yield decode_wide(rows[first : first + step], self._dtype)

    def _apply(self, function: RowFunction, x: Array) -> Array:
        with np.errstate(all="ignore"):
            return function(x, *self._weights, **self._params)

    def compute(self, function: RowFunction, dtype: DType, batch: Bits) -> Bits:
        """One output for a batch of slabs, with its axes in the input's order."""
        results = np.concatenate(
            [rounded(self._apply(function, x), dtype, self._settings) for x in self._chunks(batch)]
        )
        return results.reshape(len(batch), self._rows_per_slab, -1).swapaxes(1, 2)

    def magnitude(self, function: RowFunction) -> float:
        """A power of two above the function's values in all rows, but for rare and huge ones.

        All rows share one `atol`, and a single huge row must not excuse the errors of the rest.
        Infinities and NaNs among the inputs are taken as 0.
        """
        rows_by_exponent = np.zeros(2 * _EXPONENT_LIMIT, np.int64)
        for batch in self.slabs.batches:
            for x in self._chunks(self.slabs.read(batch)):
                values = self._apply(function, np.where(np.isfinite(x), x, 0.0))
                largest = values.max(axis=-1, initial=0.0)
                _, exponents = np.frexp(largest[(largest > 0) & (largest < np.inf)])
                rows_by_exponent += np.bincount(
                    exponents + _EXPONENT_LIMIT, minlength=rows_by_exponent.size
                )
        running = np.cumsum(rows_by_exponent)
        if running[-1] == 0:
            return 0.0
        median, highest = np.searchsorted(running, [running[-1] / 2, running[-1]]) - _EXPONENT_LIMIT
        return math.ldexp(1.0, int(min(highest, median + _DOUBLINGS_ABOVE_MEDIAN)))
