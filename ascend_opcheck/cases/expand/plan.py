"""The types, shapes and sizes of a case's tensors, before they have contents."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from functools import cached_property

from ascend_opcheck.cases.file.spec import Spec
from ascend_opcheck.cases.inputs import streams
from ascend_opcheck.device.products import REPEAT_BYTES
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.numerics.spans import round_up
from ascend_opcheck.operators.definition import Operand, Role, Settings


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
        return self.spec.operator is not None and not self.spec.operator.is_elementwise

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

    def shape(self, name: str) -> tuple[int, ...] | None:
        """As declared, or as a file has it; it may hold a -1."""
        spec, values = self.spec, self.spec.inputs.get(name)
        shape = spec.tensor_options(name).shape
        if shape is not None or not self.reference_sizes_outputs:
            return shape
        if name in self.operands and (shape := self.operands[name].shape_for(self.settings.params)):
            return shape
        stored = values.stored(self.dtype(name)) if values else None
        return stored.shape if stored else None

    def fixed_length(self, name: str) -> int | None:
        shape, length = self.shape(name), self.spec.tensor_options(name).length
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

    def natural_count(self) -> int | None:
        """The count that the inputs imply, if they do."""
        if self.exhaustive:
            return self.patterns(self.exhaustive)
        names = self.inputs if self.spec.operator else self.spec.tensor_names
        names = [
            name
            for name in names
            if not self.is_scalar(name) and self.role(name) is not Role.PACKED
        ]
        return max(map(self._implied_count, names), default=0) or None

    def _implied_count(self, name: str) -> int:
        operator, shape, stored = self.spec.operator, self.shape(name), self.stored_length(name)
        if self.is_elementwise:
            # A tensor's `length` says how long it is, not how much of it is computed.
            return stored or max(math.prod(shape or [0]), 0)
        # Later inputs with shapes of their own may be rows or weights.
        if operator and shape and name != self.inputs[0]:
            return 0
        whole = 0 if operator else self.spec.get("length", 0)
        return self.fixed_length(name) or max(stored or 0, whole)

    def _row_length(self) -> int:
        """What a count must be a multiple of, for the shapes that leave a size open."""
        shapes = filter(None, map(self.shape, self.spec.tensor_names))
        # With one -1 in a shape, its product is minus that of the other sizes.
        return math.lcm(*(-math.prod(shape) for shape in shapes if -1 in shape))

    def count_multiple(self) -> int:
        operator = self.spec.operator
        return math.lcm(
            self._row_length(), operator.count_multiple(self.settings) if operator else 1
        )

    def longest_count(self) -> int | None:
        """The most lanes that the tensors hold, if the case fixes their lengths."""
        if length := self.spec.get("length"):
            return int(length)
        if not self.is_elementwise:
            return None
        lengths = [
            (self.fixed_length(name) or 0) * self.lanes_per_element(name) for name in self.operands
        ]
        return min(filter(None, lengths), default=None)

    def lanes_per_element(self, name: str) -> int:
        return 8 if self.role(name) is Role.PACKED else 1

    def check(self) -> None:
        """Raise `Unsupported` where the axes contradict what the case says of its operands."""
        operator = self.spec.operator
        if operator is None or not operator.has_fixed_operands:
            return
        for name in self.operands:
            values, typed = self.spec.inputs.get(name), self.spec.tensor_options(name).dtype
            if typed not in (None, self.dtype(name)):
                raise Unsupported(
                    Rule.UNSUPPORTED_DTYPE,
                    f"{name} is {self.dtype(name)} here, not {typed}",
                    "set `dtype` and `dst_dtype` instead",
                )
            may_be_either = self.role(name) is Role.VALUE and any(
                operator.is_scalar(self.operands[name], other) for other in self._alternatives()
            )
            # Being given values, or being declared by the program, pins an operand's side.
            pinned = values is not None or self.spec.declaration_of(name) is not None
            given_as_scalar = values is not None and values.form == "scalar"
            if pinned and may_be_either and given_as_scalar != self.is_scalar(name):
                kind = "a scalar" if self.is_scalar(name) else "a tensor"
                raise Unsupported(
                    Rule.UNSUPPORTED_MODE,
                    f"{name} is {kind} in this mode, but the case has the other",
                    "give a scalar as {scalar: V}, and only in the modes that take one",
                )

    def _alternatives(self) -> list[Settings]:
        operator, settings = self.spec.operator, self.settings
        sources = operator.source_choices if operator else ()
        modes = [
            {**settings.modes, axis: other}
            for axis, mode in settings.modes.items()
            for other in type(mode)
        ]
        return [replace(settings, sources=each) for each in sources] + [
            replace(settings, modes=each) for each in modes
        ]

    def check_count(self) -> None:
        if self.spec.operator:
            self.spec.operator.check_count(self.settings)
        row, count = self._row_length(), self.settings.count
        if count % row:
            raise Unsupported(
                Rule.COUNT_ALIGNMENT,
                f"a count of {count} does not fill rows of {row}",
                f"use a multiple of {row}",
            )

    def sizes(self, name: str) -> tuple[int, int]:
        """Elements in the file and in the buffer."""
        spec, settings, operator = self.spec, self.settings, self.spec.operator
        if self.is_scalar(name):
            return 1, 1
        if (fixed := self.fixed_length(name)) is not None:
            return fixed, fixed
        length = capacity = spec.get("length", settings.count)
        if operator and operator.is_elementwise and self.is_output(name):
            length, capacity = operator.result_lanes(settings, length)
        per_element = self.lanes_per_element(name)
        if spec.program:
            # The narrowest type's repeat holds a whole number of every other's.
            repeat = max(REPEAT_BYTES // self.dtype(name).size, settings.per_repeat)
            capacity = round_up(capacity, repeat)
        length, capacity = -(-length // per_element), -(-capacity // per_element)
        if name not in self.inputs or not operator:
            # Starting contents and expected values are never cut short.
            expect = spec.get("expect", {}).get(name) if name not in self.operands else None
            listed = expect.stored(self.dtype(name)) if expect else None
            length = max(
                length, self.stored_length(name) or 0, min(listed.count, capacity) if listed else 0
            )
            if spec.program and operator and name in spec.inputs:
                length = max(length, capacity)
        return length, max(length, capacity)
