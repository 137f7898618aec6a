"""The role, type and shape of each of a case's tensors, before it has a size or contents."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass
from functools import cached_property

from ascend_opcheck.cases.file.spec import Spec
from ascend_opcheck.cases.inputs import streams
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.operators.definition import Operand, Role, Settings, Shape


@dataclass
class TensorPlan:
    spec: Spec
    settings: Settings

    @cached_property
    def operands(self) -> dict[str, Operand]:
        operator = self.spec.operator
        return {each.name: each for each in operator.inputs + operator.outputs} if operator else {}

    @cached_property
    def inputs(self) -> list[str]:
        return (
            [each.name for each in self.spec.operator.inputs]
            if self.spec.operator
            else list(self.spec.inputs)
        )

    @property
    def is_elementwise(self) -> bool:
        return self.spec.operator is not None and self.spec.operator.is_elementwise

    @property
    def reference_sizes_outputs(self) -> bool:
        operator = self.spec.operator
        return operator is not None and not (operator.is_elementwise or operator.operand_shapes)

    @property
    def works_on_rows(self) -> bool:
        return self.spec.operator is not None and self.spec.operator.works_on_rows

    def role(self, name: str) -> Role:
        return self.operands[name].role if name in self.operands else Role.VALUE

    def is_output(self, name: str) -> bool:
        return name in self.operands and name not in self.inputs

    def dtype(self, name: str) -> DType:
        spec, operand = self.spec, self.operands.get(name)
        typed = spec.tensor_options(name).dtype
        if operand is None:
            declared = spec.declaration_of(name)
            by_name = self.settings.dst_dtype if declared == "U" else self.settings.dtype
            return typed or (declared if isinstance(declared, DType) else by_name)
        if spec.operator and spec.operator.has_fixed_operands:
            return operand.dtype(self.settings)
        return typed or operand.dtype(self.settings)

    def is_scalar(self, name: str) -> bool:
        values, operator = self.spec.inputs.get(name), self.spec.operator
        if operator and operator.has_fixed_operands and name in self.operands:
            return operator.is_scalar(self.operands[name], self.settings)
        given = values is not None and values.form == "scalar"
        return given and not self.is_output(name) and self.spec.tensor_options(name).length is None

    def own_shape(self, name: str) -> Shape | None:
        """As `tensors`, a plugin or a file states it. It may hold a -1."""
        spec, values = self.spec, self.spec.inputs.get(name)
        shape = spec.tensor_options(name).shape
        if shape is not None:
            return shape
        if name in self.operands and (shape := self.operands[name].shape_for(self.settings)):
            return shape
        has_shape = self.settings.shape is not None
        # With only a count, an element-wise operator or a program takes a file's elements flat.
        if not has_shape and (self.is_elementwise or not spec.operator):
            return None
        stored = values.stored(self.dtype(name)) if values else None
        if stored is None or (has_shape and len(stored.shape or ()) < 2):
            return None
        return stored.shape

    @cached_property
    def _operator_shapes(self) -> Mapping[str, Shape]:
        operator, settings = self.spec.operator, self.settings
        if operator is None or operator.operand_shapes is None or settings.shape is None:
            return {}
        return operator.operand_shapes(settings.shape, settings.params)

    def required_shape(self, name: str) -> Shape | None:
        """What the case's `shape` demands of a tensor. A shape of its own must agree with that."""
        settings = self.settings
        if name in settings.shapes:
            if self._operator_shapes.get(name, settings.shapes[name]) != settings.shapes[name]:
                raise Unsupported(
                    Rule.UNSUPPORTED_SHAPE,
                    f"{name} must have the shape {list(self._operator_shapes[name])} here",
                    f"leave {name} out of `shape`",
                )
            return settings.shapes[name]
        if name in self._operator_shapes:
            return self._operator_shapes[name]
        if self.is_scalar(name) or self.role(name) is Role.PACKED:
            return None
        if self.is_elementwise and name in self.operands:
            return settings.broadcast_shape
        return settings.shape if self.spec.operator and name == self.inputs[0] else None

    def shape_from_case(self, name: str) -> Shape | None:
        """What a tensor with no size of its own takes from the case's `shape`, if it has one."""
        if (required := self.required_shape(name)) is not None:
            return required
        is_left_to_reference = self.reference_sizes_outputs and self.is_output(name)
        if is_left_to_reference or self.role(name) is Role.PACKED or self.own_shape(name):
            return None
        return self.settings.broadcast_shape if self.is_elementwise else self.settings.shape

    def fixed_length(self, name: str) -> int | None:
        shape, length = self.own_shape(name), self.spec.tensor_options(name).length
        return math.prod(shape) if length is None and shape and -1 not in shape else length

    def follows_count(self, name: str) -> bool:
        """Whether a tensor has one element per counted lane, rather than a size of its own."""
        is_packed = self.role(name) is Role.PACKED
        return self.fixed_length(name) is None and not self.is_scalar(name) and not is_packed

    def stored_length(self, name: str) -> int | None:
        values = self.spec.inputs.get(name)
        stored = values.stored(self.dtype(name)) if values else None
        return stored.count if stored else None

    @cached_property
    def exhaustive(self) -> list[str]:
        return [
            name
            for name in self.spec.tensor_names
            if name in self.spec.inputs and self.spec.inputs[name].form == "exhaustive"
        ]

    def patterns(self, names: list[str]) -> int:
        return math.prod(streams.patterns_of(self.dtype(name)) for name in names)

    def lanes_per_element(self, name: str) -> int:
        return 8 if self.role(name) is Role.PACKED else 1


def filled_shape(shape: Shape, length: int) -> Shape:
    """The shape with its -1, if any, replaced by what the length leaves."""
    # With one -1 in the shape, its product is minus that of the other sizes.
    return tuple(length // -math.prod(shape) if size == -1 else size for size in shape)
