"""The tensors of one case: their types, sizes and contents."""

from __future__ import annotations

import math
from dataclasses import dataclass, replace
from fractions import Fraction
from functools import cached_property, partial

from ascend_opcheck.cases import draws, specials, streams
from ascend_opcheck.cases.case import CaseTensor
from ascend_opcheck.cases.nodes import Node
from ascend_opcheck.cases.spec import Spec
from ascend_opcheck.cases.values import Values
from ascend_opcheck.device.products import REPEAT_BYTES
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import Bits, DType
from ascend_opcheck.numerics.literals import FLOAT_ONLY_NAMES, parse_value, split_sign
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.operators.definition import BuiltIn, Operand, Role, Settings
from ascend_opcheck.operators.plugin import PluginOperator

MAX_PLUGIN_COUNT = 1 << 28
_CROSSED_ROLES = (Role.VALUE, Role.DIVISOR)


@dataclass
class TensorBuilder:
    spec: Spec
    settings: Settings

    @cached_property
    def _operands(self) -> dict[str, Operand]:
        operator = self.spec.operator
        return {each.name: each for each in operator.inputs + operator.outputs} if operator else {}

    @cached_property
    def _inputs(self) -> list[str]:
        return (
            [each.name for each in self.spec.operator.inputs]
            if self.spec.operator
            else list(self.spec.inputs)
        )

    def _role(self, name: str) -> Role:
        return self._operands[name].role if name in self._operands else Role.VALUE

    def _is_output(self, name: str) -> bool:
        return name in self._operands and name not in self._inputs

    def dtype(self, name: str) -> DType:
        spec, operand = self.spec, self._operands.get(name)
        typed = spec.tensor_options(name).dtype
        if operand is None:
            aliases = [name, *(alias for alias, target in spec.bindings.items() if target == name)]
            declared = spec.program.declared_dtypes if spec.program else {}
            return typed or next(
                (declared[alias] for alias in aliases if alias in declared), self.settings.dtype
            )
        if isinstance(spec.operator, PluginOperator):
            return typed or spec.operator.dtype_of(operand, self.settings)
        return operand.dtype(self.settings)

    def is_scalar(self, name: str) -> bool:
        values, operator = self.spec.inputs.get(name), self.spec.operator
        if isinstance(operator, BuiltIn) and name in self._operands:
            return operator.is_scalar(self._operands[name], self.settings)
        given = values is not None and values.form == "scalar"
        return given and not self._is_output(name) and self.spec.tensor_options(name).length is None

    def _shape(self, name: str) -> tuple[int, ...] | None:
        """As declared, or as a file has it; it may hold a -1."""
        spec, values = self.spec, self.spec.inputs.get(name)
        shape = spec.tensor_options(name).shape
        if shape is None and isinstance(spec.operator, PluginOperator):
            stored = values.stored(self.dtype(name)) if values else None
            return spec.operator.shape_of(name, self.settings.params) or (
                stored.shape if stored else None
            )
        return shape

    def _fixed_length(self, name: str) -> int | None:
        shape, length = self._shape(name), self.spec.tensor_options(name).length
        return math.prod(shape) if length is None and shape and -1 not in shape else length

    def _stored_length(self, name: str) -> int | None:
        values = self.spec.inputs.get(name)
        stored = values.stored(self.dtype(name)) if values else None
        return stored.count if stored else None

    @cached_property
    def _exhaustive(self) -> list[str]:
        return [
            name
            for name in self.spec.tensor_names
            if name in self.spec.inputs and self.spec.inputs[name].form == "exhaustive"
        ]

    def _patterns(self, names: list[str]) -> int:
        return math.prod(streams.patterns_of(self.dtype(name)) for name in names)

    def natural_count(self) -> int | None:
        """The count that the inputs imply, if they do."""
        if self._exhaustive:
            return self._patterns(self._exhaustive)
        names = self._inputs if self.spec.operator else self.spec.tensor_names
        names = [
            name
            for name in names
            if not self.is_scalar(name) and self._role(name) is not Role.PACKED
        ]
        if isinstance(self.spec.operator, BuiltIn):
            lengths = [
                self._stored_length(name) or math.prod(self._shape(name) or [0]) for name in names
            ]
        else:
            # A plugin's first input sets the count; the others may be rows or weights.
            lengths = [self._fixed_length(name) or self._stored_length(name) or 0 for name in names]
            lengths = (
                lengths[:1]
                if self.spec.operator and lengths[:1] != [0]
                else [
                    length
                    for name, length in zip(names, lengths, strict=True)
                    if not self.spec.operator or not self._shape(name)
                ]
            )
        longest = max(lengths, default=0)
        return longest if longest > 0 else None

    def _row_length(self) -> int:
        """What a count must be a multiple of, for the shapes that leave a size open."""
        shapes = filter(None, map(self._shape, self.spec.tensor_names))
        return math.lcm(*(-math.prod(shape) for shape in shapes if -1 in shape))

    def count_multiple(self) -> int:
        operator = self.spec.operator
        return math.lcm(
            self._row_length(), operator.count_multiple(self.settings) if operator else 1
        )

    def shortest_fixed_length(self) -> int | None:
        """In lanes, among a built-in operator's operands."""
        names = self._operands if isinstance(self.spec.operator, BuiltIn) else ()
        lengths = [
            (self._fixed_length(name) or 0) * self._lanes_per_element(name) for name in names
        ]
        return min(filter(None, lengths), default=None)

    def bytes_per_lane(self) -> Fraction:
        names = [name for name in self.spec.tensor_names if not self.is_scalar(name)]
        return sum(
            (Fraction(self.dtype(name).size, self._lanes_per_element(name)) for name in names),
            Fraction(0),
        )

    def _lanes_per_element(self, name: str) -> int:
        return 8 if self._role(name) is Role.PACKED else 1

    def check(self) -> None:
        """Raise `Unsupported` where the axes contradict what the case says of its operands."""
        operator = self.spec.operator
        for name in self._operands if isinstance(operator, BuiltIn) else ():
            values, typed = self.spec.inputs.get(name), self.spec.tensor_options(name).dtype
            if typed not in (None, self.dtype(name)):
                raise Unsupported(
                    Rule.UNSUPPORTED_DTYPE,
                    f"{name} is {self.dtype(name)} here, not {typed}",
                    "set `dtype` and `dst_dtype` instead",
                )
            may_be_either = self._role(name) is Role.VALUE and any(
                operator.is_scalar(self._operands[name], other)
                for other in self._alternatives()
                if operator
            )
            if values and may_be_either and (values.form == "scalar") != self.is_scalar(name):
                kind = "a scalar" if self.is_scalar(name) else "a tensor"
                raise Unsupported(
                    Rule.UNSUPPORTED_MODE,
                    f"{name} is {kind} in this mode, but `inputs` gives the other",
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
        if (fixed := self._fixed_length(name)) is not None:
            return fixed, fixed
        length = capacity = spec.get("length", settings.count)
        if isinstance(operator, BuiltIn) and self._is_output(name):
            length, capacity = operator.result_lanes(settings, length)
        per_element = self._lanes_per_element(name)
        if spec.program:
            # The narrowest type's repeat holds a whole number of every other's.
            repeat = max(REPEAT_BYTES // self.dtype(name).size, settings.per_repeat)
            capacity = -(-capacity // repeat) * repeat
        length, capacity = -(-length // per_element), -(-capacity // per_element)
        if name not in self._inputs or not operator:
            # Starting contents and expected values are never cut short.
            expect = spec.get("expect", {}).get(name) if name not in self._operands else None
            listed = expect.stored(self.dtype(name)) if expect else None
            length = max(
                length, self._stored_length(name) or 0, min(listed.count, capacity) if listed else 0
            )
            if spec.program and operator and name in spec.inputs:
                length = max(length, capacity)
        return length, max(length, capacity)

    def build(self) -> dict[str, CaseTensor]:
        tensors = {name: self._tensor(name) for name in self.spec.tensor_names}
        if isinstance(self.spec.operator, PluginOperator):
            tensors |= self._plugin_outputs(self.spec.operator, tensors)
        expect: dict[str, Values] = self.spec.get("expect", {})
        return tensors | {
            name: replace(tensors[name], expect=self._expected(tensors[name], values))
            for name, values in expect.items()
        }

    def _tensor(self, name: str, sizes: tuple[int, int] | None = None) -> CaseTensor:
        options, dtype = self.spec.tensor_options(name), self.dtype(name)
        length, capacity = sizes or self.sizes(name)
        shape = () if self.is_scalar(name) else self._shape(name) or (length,)
        shape = tuple(length // -math.prod(shape) if size == -1 else size for size in shape)
        if math.prod(shape) != length:
            raise self.spec.error(
                f"tensors.{name}",
                f"the shape {list(shape)} does not hold the {length} elements of {name}",
                "make them agree",
            )
        values = self._values(name, dtype, length)
        return CaseTensor(
            name,
            dtype,
            length,
            capacity,
            shape,
            options.position,
            options.offset,
            self.is_scalar(name),
            self._role(name) is Role.PACKED,
            streams.Stream(values, dtype, length, shape) if values else None,
        )

    def _plugin_outputs(
        self, operator: PluginOperator, tensors: dict[str, CaseTensor]
    ) -> dict[str, CaseTensor]:
        """Only the function knows its results' shapes, so it is run once here."""
        if max(tensor.length for tensor in tensors.values()) > MAX_PLUGIN_COUNT:
            raise self.spec.error(
                "count",
                f"a plugin's tensors are computed whole, up to {MAX_PLUGIN_COUNT} elements",
                "lower the count",
            )
        inputs = {name: tensor.values for name, tensor in tensors.items() if tensor.values}
        results = operator.compute(
            self.settings, inputs, {each.name: self.dtype(each.name) for each in operator.outputs}
        )
        resized = {}
        for name, result in results.items():
            if result.count != (self._fixed_length(name) or result.count):
                raise OpcheckError(
                    f"{operator.name} returned {result.count} elements for {name}, which has "
                    f"{self._fixed_length(name)}",
                    "make the function and the declared shape agree",
                    operator.location,
                )
            tensor = self._tensor(name, (result.count, max(result.count, tensors[name].capacity)))
            resized[name] = replace(tensor, shape=result.shape or ())
        return resized

    def _expected(self, tensor: CaseTensor, values: Values) -> Source:
        if values.is_random:
            raise values.node.error("an expected value cannot be random", "list the values")
        stored = values.stored(tensor.dtype)
        if stored is None:
            whole = tensor.values or not isinstance(self.spec.operator, BuiltIn) or tensor.is_packed
            length = tensor.length if whole else min(tensor.length, self.settings.count)
            return streams.Stream(values.rule(tensor.dtype, length), tensor.dtype, length)
        if stored.count > tensor.length:
            raise values.node.error(
                f"{stored.count} values are expected of {tensor.name}, which has {tensor.length}",
                "shorten the list, or raise the count",
            )
        return stored

    def _values(self, name: str, dtype: DType, length: int) -> streams.Rule | None:
        spec, role = self.spec, self._role(name)
        values = spec.inputs.get(name)
        if values is None and name not in self._inputs:
            return None
        if values is None:
            values = Values("random_bits" if role is Role.PACKED else "mixed", spec.node)
        self._check_length(name, values, length)
        later = (
            self._exhaustive[self._exhaustive.index(name) + 1 :] if name in self._exhaustive else []
        )
        if not values.is_random:
            return values.rule(dtype, length, hold=self._patterns(later))
        key = draws.stream_key(spec.get("seed", 0), name, dtype, values.form)
        rule = values.rule(dtype, length, key)
        if self.is_scalar(name):
            pattern = self._random_scalar(name, dtype, key, values.form == "mixed")
            return rule if pattern is None else streams.cycle(dtype.array(pattern))
        if role not in _CROSSED_ROLES or self._is_output(name):
            return rule
        planted = self._specials(dtype, specials.all_specials(dtype))
        if role is Role.DIVISOR and not dtype.is_float:
            rule = partial(_without_zeros, rule)
            planted = (
                planted if spec.get("specials") else tuple(pattern or 2 for pattern in planted)
            )
        crossing = [
            each
            for each in self._inputs
            if self._role(each) in _CROSSED_ROLES and not self.is_scalar(each)
        ]
        count = (
            min(self.settings.count, length)
            if self._fixed_length(name) is None or isinstance(spec.operator, BuiltIn)
            else length
        )
        slot = crossing.index(name) if name in crossing else 0
        return specials.with_specials(
            rule, planted, dtype, count, slot, len(crossing) > 1, bool(spec.get("specials"))
        )

    def _check_length(self, name: str, values: Values, length: int) -> None:
        operator, stored = self.spec.operator, self._stored_length(name)
        if self.is_scalar(name):
            if (stored or 1) != 1 or values.form in ("cycle", "start", "exhaustive"):
                raise values.node.error(f"{name} is one scalar", "write {scalar: V}")
            return
        if values.form == "scalar" and isinstance(operator, BuiltIn) and name in self._inputs:
            raise values.node.error(
                f"{name} of {operator.name} is a tensor, not a scalar",
                "write {cycle: [V]} to fill it",
            )
        needed = min(self.settings.count, length) if name in self._operands else 1
        if isinstance(operator, PluginOperator) and name in self._inputs:
            needed = length
        elif isinstance(operator, BuiltIn) and self._role(name) is Role.PACKED:
            period = operator.period(self._operands[name], self.settings) or self.settings.count
            needed = min(-(-min(period, self.settings.count) // 8), length)
        if stored is not None and stored < needed:
            raise values.node.error(
                f"{name} has {stored} values, but the case needs {needed}",
                "give more values, lower the count, or write {cycle: [...]}",
            )
        if stored is not None and stored > (self._fixed_length(name) or stored):
            raise values.node.error(
                f"{name} has {stored} values, but a length of {length}", "make them agree"
            )

    def _specials(self, dtype: DType, default: tuple[int, ...]) -> tuple[int, ...]:
        named: list[Node] | None = self.spec.get("specials")
        if named is None:
            return default
        usable = [
            node
            for node in named
            if dtype.is_float or split_sign(node.text)[1] not in FLOAT_ONLY_NAMES
        ]
        return tuple(node.parse(partial(parse_value, dtype=dtype)) for node in usable)

    def _random_scalar(self, name: str, dtype: DType, key: int, is_default: bool) -> int | None:
        slot = self._inputs.index(name)
        special: tuple[int, ...]
        if self._role(name) is Role.SHIFT:
            ordinary = 1 + key % (dtype.bits // 2)
            special = () if self.spec.get("specials") == [] else (0, 1, dtype.bits - 1, dtype.bits)
        else:
            ordinary = specials.ordinary_scalar(dtype, slot, key)
            special = self._specials(dtype, specials.scalar_specials(dtype))
        repeats, rest = divmod(self.settings.count, REPEAT_BYTES // dtype.size)
        if special and not rest and repeats in specials.SCALAR_SPECIAL_REPEATS:
            return special[(specials.SCALAR_SPECIAL_REPEATS.index(repeats) + slot) % len(special)]
        return ordinary if is_default else None


def _without_zeros(rule: streams.Rule, start: int, stop: int) -> Bits:
    bits = rule(start, stop)
    bits[bits == 0] = 2
    return bits
