"""One foreign case as an entry of a case file.

An `OpcheckError` says why the case cannot be carried over. That is so wherever the entry would
compute something else than the original did, since its golden would then fail a right kernel.
"""

from __future__ import annotations

import inspect
import math
from collections.abc import Mapping
from typing import Any

from ascend_opcheck.cases.case import Case
from ascend_opcheck.convert.foreign import ForeignCase, ForeignTensor, as_number
from ascend_opcheck.convert.inputs import element, input_values, shared_specials
from ascend_opcheck.device.products import Product
from ascend_opcheck.errors import OpcheckError, quote
from ascend_opcheck.numerics.dtypes import BOOL, DType
from ascend_opcheck.numerics.modes import RoundMode
from ascend_opcheck.operators.definition import Operand, Operator, Role, Settings

_PARAMETER_NAMES = {
    "axes": "dim",
    "axis": "dim",
    "dimension": "dim",
    "keep_dims": "keepdim",
    "keepdims": "keepdim",
    "epsilon": "eps",
}
_PLAIN_EXPONENTIAL = {"base": -1, "scale": 1, "shift": 0}
_WITHOUT_EFFECT: dict[str, Mapping[str, Any]] = {
    "Exp": _PLAIN_EXPONENTIAL,
    "Ln": _PLAIN_EXPONENTIAL,
    "Round": {"decimals": 0},
    "CumSum": {"exclusive": False, "reverse": False},
}
"""The values at which a framework's further attributes change nothing."""
_RESULT_TYPE_ATTRIBUTES = ("dst_type", "dstType", "dtype")
"""These repeat the type of the output."""


class ConvertedEntry:
    def __init__(self, foreign: ForeignCase, operator: Operator, product: Product) -> None:
        self._foreign, self._operator, self._product = foreign, operator, product
        self.notes = list(foreign.notes)
        self._attributes = {
            name: value for name, value in foreign.attributes.items() if value is not None
        }
        self._params = self._take_params()
        self._inputs = self._match_inputs()
        self._outputs = self._match_outputs()
        self._dtype = _leading_dtype(operator.inputs, self._inputs) or foreign.inputs[0].dtype
        self._dst_dtype = _leading_dtype(operator.outputs, self._outputs)
        self.keys = self._keys()
        """All but `name`, `op` and `product`."""

    def _take_params(self) -> dict[str, Any]:
        params = {}
        for name in list(self._attributes):
            ours = name if name in self._operator.params else _PARAMETER_NAMES.get(name, name)
            if ours in self._operator.params:
                value = self._attributes.pop(name)
                takes_one = isinstance(self._operator.params[ours], int)
                is_list_of_one = isinstance(value, list) and len(value) == 1
                params[ours] = value[0] if takes_one and is_list_of_one else value
        for name, default in self._operator.params.items():
            if name not in params and default not in (None, "", inspect.Parameter.empty):
                self.notes.append(
                    f"The file gives no {name}, so it is {default!r}. Check that your operator "
                    "has the same default."
                )
        return params

    def _match_inputs(self) -> dict[str, ForeignTensor]:
        """The tensors go to the operands in order. A scalar may come from an attribute."""
        tensors, operands = list(self._foreign.inputs), list(self._operator.inputs)
        if "dim" in self._params and self._operator.defined_at is None and len(tensors) == 2:
            tensors.pop()
            self.notes.append("The input that holds the axis becomes the parameter `dim`.")
        if len(tensors) < len(operands):
            operands = [each for each in operands if each.role not in (Role.SCALAR, Role.SHIFT)]
        if len(tensors) != len(operands) or not tensors:
            names = ", ".join(each.name for each in self._operator.inputs)
            raise OpcheckError(
                f"{self._operator.name} takes {names}, but the number of inputs is {len(tensors)}"
            )
        # Frameworks put a condition first, and Ascend C puts it last.
        if operands[-1].role is Role.CONDITION and tensors[0].dtype is BOOL:
            tensors.append(tensors.pop(0))
            is_per_row = len(tensors[-1].shape or ()) == 1 < len(tensors[0].shape or ())
            if is_per_row and self._foreign.op.lower() == "select":
                raise OpcheckError("the condition chooses whole rows, which Where does not do")
        return {each.name: tensor for each, tensor in zip(operands, tensors, strict=True)}

    def _match_outputs(self) -> dict[str, ForeignTensor]:
        tensors, names = self._foreign.outputs, [each.name for each in self._operator.outputs]
        if not 0 < len(tensors) <= len(names):
            raise OpcheckError(
                f"{self._operator.name} gives {', '.join(names)}, but the number of outputs is "
                f"{len(tensors)}"
            )
        return dict(zip(names, tensors, strict=False))

    def _keys(self) -> dict[str, Any]:
        keys = self._types()
        shapes = {
            each.name: self._inputs[each.name].shape
            for each in self._operator.inputs
            if each.name in self._inputs and each.role not in (Role.SCALAR, Role.SHIFT)
        }
        distinct = set(shapes.values())
        keys["shape"] = distinct.pop() if len(distinct) == 1 else shapes
        if self._params:
            keys["params"] = self._params
        keys["inputs"] = {each.name: self._values(each) for each in self._operator.inputs}
        keys["specials"] = shared_specials(list(self._inputs.values()), self.notes)
        if len(self._outputs) < len(self._operator.outputs):
            keys["outputs"] = list(self._outputs)
        if tolerance := self._tolerance():
            keys["tolerance"] = tolerance
        self._check_remaining_attributes()
        return keys

    def _types(self) -> dict[str, Any]:
        operator, dtype = self._operator, self._dtype
        results = [result for source, result in operator.type_pairs if source is dtype]
        dst_dtype = self._dst_dtype or next(iter(results), dtype)
        keys: dict[str, Any] = {"dtype": dtype.name}
        if dst_dtype is not dtype or len(results) > 1:
            keys["dst_dtype"] = dst_dtype.name
        settings = Settings(product=self._product, dtype=dtype, dst_dtype=dst_dtype, count=0)
        if operator.name == "Cast" and operator.mode_axis:
            keys["round_mode"] = self._cast_mode(dtype, dst_dtype)
        tensors = self._inputs | self._outputs
        others = {
            each.name: {"dtype": tensors[each.name].dtype.name}
            for each in operator.inputs + operator.outputs
            if each.name in tensors and tensors[each.name].dtype is not each.dtype(settings)
        }
        if others:
            keys["tensors"] = others
        return keys

    def _cast_mode(self, dtype: DType, dst_dtype: DType) -> str:
        """Frameworks cast as C does: toward zero for an integer, and else to the nearest."""
        self.notes.append("The file names no rounding, so `round_mode` is that of a cast in C.")
        if dtype.is_float and not dst_dtype.is_float:
            return "trunc"
        nearest = Settings(
            product=self._product,
            dtype=dtype,
            dst_dtype=dst_dtype,
            count=0,
            modes={"round_mode": RoundMode.RINT},
        )
        return "rint" if self._operator.supports(nearest) else "none"

    def _values(self, operand: Operand) -> Any:
        tensor = self._inputs.get(operand.name)
        if tensor is None:
            name = operand.name if operand.name in self._attributes else "value"
            if name not in self._attributes:
                raise OpcheckError(
                    f"no attribute `value` gives the scalar of {self._operator.name}"
                )
            number = as_number(self._attributes.pop(name), name)
            return {"scalar": element(number, self._dtype, self.notes)}
        if operand.role in (Role.SCALAR, Role.SHIFT):
            if math.prod(tensor.shape or ()) != 1:
                raise OpcheckError(f"{self._operator.name} takes a scalar in place of a tensor")
            values = input_values(tensor, self.notes)
            return {"scalar": values["cycle"][0]} if "cycle" in values else values
        # In TTK, an attribute with the name of an input holds that input's values.
        if operand.name in self._attributes:
            given = self._attributes.pop(operand.name)
            listed = given if isinstance(given, list) else [given]
            numbers = [as_number(each, operand.name) for each in listed]
            return {"cycle": [element(each, tensor.dtype, self.notes) for each in numbers]}
        return input_values(tensor, self.notes)

    def _tolerance(self) -> Mapping[str, Any]:
        by_output = {
            name: tolerance
            for name, tolerance in zip(self._outputs, self._foreign.tolerances, strict=False)
            if tolerance
        }
        if not by_output:
            return {}
        self.notes.append(
            "`tolerance` is the file's, and may be looser than the operator's own. Remove it to "
            "get the operator's."
        )
        if any("max_mismatch_ratio" in each for each in by_output.values()):
            self.notes.append(
                "`max_mismatch_ratio` is the file's. It lets a share of the elements be wrong, "
                "which can hide a wrong tail."
            )
        first = next(iter(by_output.values()))
        if all(by_output.get(name) == first for name in self._outputs):
            return first
        return by_output

    def _check_remaining_attributes(self) -> None:
        is_shipped = self._operator.defined_at is None
        harmless = _WITHOUT_EFFECT.get(self._operator.name, {}) if is_shipped else {}
        for name, value in self._attributes.items():
            if harmless.get(name) == value or (is_shipped and name in _RESULT_TYPE_ATTRIBUTES):
                continue
            if name in harmless:
                raise OpcheckError(f"{self._operator.name} has only {name} = {harmless[name]}")
            raise OpcheckError(f"{self._operator.name} has no parameter {quote(name)}")

    def check_loaded(self, case: Case) -> None:
        """Raise unless the case, as it loaded, has the tensors that the original has."""
        if case.refusal:
            raise OpcheckError(case.refusal.message)
        if case.size_outputs:
            return  # Only running a plugin's function tells the shapes of its outputs.
        for name, tensor in self._outputs.items():
            ours = case.tensors[name]
            if tensor.shape is not None and _without_ones(tensor.shape) != _without_ones(
                ours.shape
            ):
                raise OpcheckError(
                    f"the output has the shape {list(tensor.shape)}, but {self._operator.name} "
                    f"gives {list(ours.shape)}"
                )


def _leading_dtype(
    operands: tuple[Operand, ...], tensors: Mapping[str, ForeignTensor]
) -> DType | None:
    """The type of the first operand that follows the case's `dtype` or `dst_dtype`."""
    for operand in operands:
        follows = operand.fixed_dtype is None and operand.role not in (Role.CONDITION, Role.PACKED)
        if follows and operand.name in tensors:
            return tensors[operand.name].dtype
    return None


def _without_ones(shape: tuple[int, ...]) -> list[int]:
    """Axes of size 1 do not change the bytes."""
    return [size for size in shape if size != 1]
