"""Another tool's description of an input, as values in a case file."""

from __future__ import annotations

import math
import os
from collections.abc import Sequence
from pathlib import Path
from typing import Any

from ascend_opcheck.convert.foreign import ForeignTensor, Normal, Uniform
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import BOOL, DType
from ascend_opcheck.numerics.literals import parse_value
from ascend_opcheck.numerics.rounding import largest_value


def input_values(tensor: ForeignTensor, notes: list[str]) -> Any:
    """What stands under `inputs` for this tensor."""
    values, dtype = tensor.values, tensor.dtype
    if isinstance(values, Uniform):
        return _uniform(values, dtype, notes)
    if isinstance(values, Normal):
        return {"normal": [values.mean, values.deviation]}
    if isinstance(values, Path):
        notes.append("Paths start from the current folder, so save the case file there.")
        return {"file": os.path.relpath(values), "raw": True}
    assert values is not None
    return [element(each, dtype, notes) for each in values]


def element(value: float, dtype: DType, notes: list[str]) -> float:
    """The value as a tensor of this type holds it. Both tools cast from float64 with NumPy."""
    if dtype is BOOL:
        return int(value != 0)
    if dtype.is_float:
        return math.copysign(math.inf, value) if _overflows(value, dtype) else value
    if math.isnan(value):
        raise OpcheckError(f"an input of type {dtype} is to be NaN")
    if not dtype.lowest <= value <= dtype.highest:
        notes.append("Integers that lie outside their type are moved to its nearest limit.")
    return math.trunc(min(max(value, dtype.lowest), dtype.highest))


def _overflows(value: float, dtype: DType) -> bool:
    try:
        parse_value(str(value), dtype)
    except OpcheckError:
        return True
    return False


def _uniform(values: Uniform, dtype: DType, notes: list[str]) -> dict[str, list[Any]]:
    low, high = values.low, values.high
    if low == high or math.isnan(low):
        return {"cycle": [element(low, dtype, notes)]}
    if dtype is BOOL:
        return {"uniform": [0, 1]}
    if dtype.is_float:
        return {"uniform": _float_bounds(low, high, dtype, notes)}
    # The tool draws floats and cuts off their fractions, so it never reaches a positive end.
    if not values.includes_high and 0 < high < math.inf:
        high = math.ceil(high) - 1
    return {"uniform": [element(low, dtype, notes), element(high, dtype, notes)]}


def _float_bounds(low: float, high: float, dtype: DType, notes: list[str]) -> list[float | str]:
    if low < 0 < high and max(-low, high) >= 0.99 * largest_value(dtype):
        notes.append(
            "A range that spans its type is drawn uniformly, so nearly every value is huge. "
            "Remove it from `inputs` to get the operator's default inputs."
        )
    bounds: list[float | str] = []
    for bound in (low, high):
        if math.isinf(bound) or _overflows(bound, dtype):
            notes.append("A range that reaches past its type ends at the type's finite limit.")
            bounds.append("max" if bound > 0 else "min")
        else:
            bounds.append(bound)
    return bounds


def shared_specials(tensors: Sequence[ForeignTensor], notes: list[str]) -> list[str] | str:
    """The case's `specials`, which go into all its random inputs.

    A value that only one input asks for would leave the range of another, so it is dropped.
    """
    wanted: list[list[str]] = []
    for tensor in tensors:
        values = tensor.values
        if not isinstance(values, Uniform):
            continue
        planted = [
            str(element(each, tensor.dtype, notes))
            for each in values.planted
            if tensor.dtype.is_float or math.isfinite(each)
        ]
        if "cycle" in _uniform(values, tensor.dtype, notes):
            if planted:
                notes.append("Values that must occur in a constant input are not carried over.")
        elif tensor.dtype is not BOOL:
            wanted.append(planted)
    every = list(dict.fromkeys(value for each in wanted for value in each))
    shared = [value for value in every if all(value in each for each in wanted)]
    if shared != every:
        notes.append(
            "Values that must occur in only some of the inputs are not carried over, because "
            "`specials` applies to all of them."
        )
    return shared or "none"
