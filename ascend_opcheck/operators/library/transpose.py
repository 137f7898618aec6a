"""Transpose: two axes change places."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

import numpy as np

from ascend_opcheck.numerics.dtypes import Array, Bits
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.operators.computation import Computation
from ascend_opcheck.operators.definition import Draw, Shape
from ascend_opcheck.operators.library.base import SAME_FLOAT, LibraryOperator, X, Y, axis_of
from ascend_opcheck.operators.library.slabs import SlabResult, Slabs, check_slab, shape_of

_SPECIALS = np.array([np.inf, -0.0, np.nan, -np.inf, 2.0**-24])


def _axes(shape: Shape, params: Mapping[str, Any]) -> list[int]:
    return sorted(axis_of(shape, params, name) for name in ("dim0", "dim1"))


def _operand_shapes(shape: Shape, params: Mapping[str, Any]) -> dict[str, Shape]:
    first, second = _axes(shape, params)
    check_slab(shape, first)
    swapped = list(shape)
    if first != second:
        swapped[first], swapped[second] = shape[second], shape[first]
    return {"x": shape, "y": tuple(swapped)}


def _reference(computation: Computation) -> dict[str, Source]:
    x, params = computation.inputs["x"], computation.settings.params
    first, second = _axes(shape_of(x), params)

    def swap(batch: Bits) -> Bits:
        return batch.swapaxes(1, 1 + second - first)

    shape = _operand_shapes(shape_of(x), params)["y"]
    return {"y": SlabResult(Slabs(x, first), swap, x.dtype, shape)}


def _with_specials(draw: Draw) -> Array:
    """Values that a transpose by multiplying with the identity matrix would not preserve."""
    return np.where(draw.index % 3, draw.noise, _SPECIALS[draw.index // 3 % _SPECIALS.size])


OPERATORS = (
    LibraryOperator(
        name="Transpose",
        summary="x with the axes dim0 and dim1 swapped",
        inputs=(X,),
        outputs=(Y,),
        reference=_reference,
        type_pairs=SAME_FLOAT,
        works_on_rows=True,
        operand_shapes=_operand_shapes,
        input_families={
            "ordinary": {"x": lambda draw: 100 * draw.noise},
            "special": {"x": _with_specials},
        },
        params={"dim0": -2, "dim1": -1},
        has_fixed_operands=True,
    ),
)
