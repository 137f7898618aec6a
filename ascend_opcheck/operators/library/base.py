"""What all the library's operators share: their types, their parameters and one rounding."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, replace
from functools import partial
from typing import Any

import numpy as np

from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.errors import OpcheckError, quote
from ascend_opcheck.numerics.dtypes import BFLOAT16, FLOAT, HALF, Array, Bits, DType
from ascend_opcheck.numerics.rounding import encode_integers
from ascend_opcheck.operators.definition import Draw, Fill, Operand, Operator, Role, Settings, Shape
from ascend_opcheck.operators.instructions.results import float_result

FLOATS = (HALF, BFLOAT16, FLOAT)
SAME_FLOAT = tuple((dtype, dtype) for dtype in FLOATS)
X = Operand("x")
Y = Operand("y", Role.RESULT)


def _is_number(value: Any) -> bool:
    return type(value) in (int, float) and math.isfinite(value)


_ParameterRule = tuple[Callable[[Any], bool], str]
_NUMBER: _ParameterRule = (_is_number, "a finite number")
_AXIS: _ParameterRule = (lambda value: type(value) is int, "one integer, such as -1")
_BOUND: _ParameterRule = (lambda value: value is None or _is_number(value), "a finite number")
_PARAMETER_RULES: dict[str, _ParameterRule] = {
    "alpha": _NUMBER,
    "approximate": (lambda value: value in ("none", "tanh"), "none or tanh"),
    "beta": (lambda value: _is_number(value) and value != 0, "a finite number other than 0"),
    "dim": _AXIS,
    "dim0": _AXIS,
    "dim1": _AXIS,
    "eps": (lambda value: _is_number(value) and value >= 0, "a finite number, 0 or more"),
    "keepdim": (lambda value: isinstance(value, bool), "true or false"),
    "max": _BOUND,
    "min": _BOUND,
    "negative_slope": _NUMBER,
    "threshold": _NUMBER,
}


def _for_the_product(fill: Fill, draw: Draw) -> Array:
    """Where half always saturates, what an infinity or NaN gives depends on the kernel's steps."""
    values = fill(draw)
    if draw.dtype is HALF and draw.settings.always_saturates_half:
        return np.where(np.isfinite(values), values, draw.noise)
    return values


@dataclass(eq=False, kw_only=True)
class LibraryOperator(Operator):
    def __post_init__(self) -> None:
        self.input_families = {
            name: {operand: partial(_for_the_product, fill) for operand, fill in family.items()}
            for name, family in self.input_families.items()
        }

    def check_params(self, params: Mapping[str, Any]) -> None:
        for name, value in params.items():
            is_allowed, allowed = _PARAMETER_RULES[name]
            if not is_allowed(value):
                raise OpcheckError(
                    f"the {name} of {self.name} is {quote(str(value))}", f"use {allowed}"
                )
        if self.example_params and all(params[name] is None for name in self.example_params):
            example = ", ".join(f"{name}: {value}" for name, value in self.example_params.items())
            raise OpcheckError(
                f"{self.name} needs {' or '.join(self.example_params)}",
                f"add params: {{{example}}}",
            )


def axis_of(shape: Shape, params: Mapping[str, Any], name: str = "dim") -> int:
    """The axis that a parameter names, counted from the front. A scalar has one axis of size 1."""
    dim: int = params.get(name, -1)
    rank = max(len(shape), 1)
    if not -rank <= dim < rank:
        raise Unsupported(
            Rule.UNSUPPORTED_SHAPE,
            f"{name} is {dim}, but the shape {list(shape)} has no such axis",
            f"use a {name} from {-rank} to {rank - 1}, or a shape with more axes",
        )
    return dim % rank


def rounded(values: Array, dtype: DType, settings: Settings) -> Bits:
    """A result's one rounding."""
    if dtype.is_float:
        return float_result(replace(settings, dst_dtype=dtype), values)
    return encode_integers(np.rint(values), dtype)
