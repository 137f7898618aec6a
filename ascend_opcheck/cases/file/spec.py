"""One entry of a case file with the defaults merged in, before its axes are multiplied out."""

from __future__ import annotations

import inspect
import re
from dataclasses import dataclass, field
from functools import cached_property
from typing import TYPE_CHECKING, Any

from ascend_opcheck.cases.file.kernel import KernelSpec, parse_kernel
from ascend_opcheck.cases.file.keys import KEYS, Axis, TensorOptions
from ascend_opcheck.cases.file.nodes import Node
from ascend_opcheck.cases.file.shapes import WrittenShape
from ascend_opcheck.cases.file.values import Values, number
from ascend_opcheck.device.assumptions import check_assumption
from ascend_opcheck.device.rules import Notice, Rule
from ascend_opcheck.errors import OpcheckError, nearest, quote, suggest
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.numerics.modes import MODE_AXES
from ascend_opcheck.operators.definition import Operator

if TYPE_CHECKING:
    from ascend_opcheck.snippet import Program

PROGRAM_VARIABLES = ("T", "U", "count", *MODE_AXES)


@dataclass(frozen=True)
class SweptValue:
    name: str
    label: str
    """How an id spells it, as in `eps1e-5`."""
    value: Any = field(compare=False)


@dataclass
class Spec:
    node: Node
    values: dict[str, Any]
    nodes: dict[str, Node]
    """Where each key stands; an entry of a map is under `key.name`."""
    default_params: dict[str, Node] = field(default_factory=dict)
    """The `params` at the top of the file, which a case's own replace whole."""

    @classmethod
    def parse(cls, node: Node, defaults: Spec | None = None) -> Spec:
        values, nodes = (dict(defaults.values), dict(defaults.nodes)) if defaults else ({}, {})
        for name, value in node.mapping(KEYS if defaults else [*KEYS, "cases"]).items():
            if name == "cases":
                continue
            key, nodes[name] = KEYS[name], node.keys[name]
            nodes.update({f"{name}.{entry}": place for entry, place in value.keys.items()})
            if key.by_name:
                entries = {entry: key.parse(item) for entry, item in value.mapping().items()}
                values[name] = values.get(name, {}) | entries
            elif name == "kernel":
                values[name] = parse_kernel(value, values.get(name))
            else:
                values[name] = key.parse(value)
        spec = cls(node, values, nodes, defaults.get("params", {}) if defaults else {})
        spec._drop_overridden_defaults()
        return spec

    def _drop_overridden_defaults(self) -> None:
        """Two pairs of keys say the same thing. A case's own wins over the other's default."""
        own = self.node.mapping()
        for key, other in (("shape", "count"), ("count", "shape")):
            if key in own and other not in own:
                self.values.pop(other, None)
                self.nodes.pop(other, None)
        pinned = dict(own["params"].keys) if "params" in own else {}
        if "seed" in own:
            pinned["seed"] = self.nodes["seed"]
        for name, place in pinned.items():
            sweep = self.get("sweep", {})
            if name in sweep and "sweep" in own:
                raise place.error(f"{name} is given here, and also swept", "remove one of them")
            if name in sweep:
                self.values["sweep"] = {key: sweep[key] for key in sweep if key != name}

    def get(self, key: str, default: Any = None) -> Any:
        return self.values.get(key, default)

    def error(self, key: str, cause: str, fix: str) -> OpcheckError:
        return self.nodes.get(key, self.node).error(cause, fix)

    @property
    def operator(self) -> Operator | None:
        return self.values.get("op")

    @property
    def program(self) -> Program | None:
        return self.values.get("program")

    @property
    def kernel(self) -> KernelSpec | None:
        return self.values.get("kernel")

    @property
    def name(self) -> str:
        if self.kernel and not self.operator:
            return str(self.get("name", "kernel"))
        return str(self.get("name", self.operator.name.lower() if self.operator else "program"))

    @property
    def inputs(self) -> dict[str, Values]:
        return self.values.get("inputs") or {}

    def tensor_options(self, name: str) -> TensorOptions:
        return self.get("tensors", {}).get(name) or _NO_OPTIONS

    @cached_property
    def operator_outputs(self) -> tuple[str, ...]:
        """Those that the subject has: all, unless `outputs` names some of them."""
        names = [operand.name for operand in self.operator.outputs] if self.operator else []
        listed = {node.text for node in self.get("outputs", [])}
        if listed.isdisjoint(names):
            return tuple(names)
        return tuple(name for name in names if name in listed or self.reads(name))

    @cached_property
    def tensor_names(self) -> tuple[str, ...]:
        """The operands, then whatever else a program's case names."""
        names = [operand.name for operand in self.operator.inputs] if self.operator else []
        names += self.operator_outputs
        if self.program or self.kernel:
            names += self.get("tensors", {})
        if not self.operator:
            names += [
                *self.inputs,
                *self.get("expect", {}),
                *(node.text for node in self.get("outputs", [])),
            ]
        return tuple(dict.fromkeys(names))

    @cached_property
    def assume(self) -> dict[str, str]:
        chosen = {name: node.text.lower() for name, node in self.get("assume", {}).items()}
        for name, value in chosen.items():
            try:
                check_assumption(name, value)
            except OpcheckError as error:
                raise error.at(self.nodes[f"assume.{name}"].location) from None
        return chosen

    @cached_property
    def sweep(self) -> list[list[SweptValue]]:
        """The values of each swept name."""
        defaults = self.operator.params if self.operator else {}
        self._check_names("sweep", (*defaults, "seed"), "parameter")
        axes = []
        for name, nodes in self.get("sweep", {}).items():
            values = {}
            for node in nodes:
                if name in defaults:
                    value = _parameter(node, defaults[name])
                else:
                    value = KEYS["seed"].parse(node)
                label = _label(name, node)
                values[label, repr(value)] = SweptValue(name, label, value)
            axes.append(list(values.values()))
        return axes

    @cached_property
    def input_families(self) -> tuple[str | None, ...]:
        """Those that multiply the cases. None stands for the operator's first, if it has any."""
        if self.operator is None or not self.operator.input_families:
            return (None,)
        known = list(self.operator.input_families)
        first_is_given = self.operator.inputs[0].name in self.inputs
        axis = self.get("input_family", Axis((), every=not first_is_given))
        chosen = [node.choice(known, "input family") for node in axis.typed]
        names = [name for name in known if axis.every or name in chosen] or known[:1]
        return tuple(None if name == known[0] else name for name in names)

    @cached_property
    def params(self) -> dict[str, Any]:
        """A swept parameter has its first value here."""
        if self.operator is None:
            return {}
        defaults = self.operator.params
        self._check_names("params", tuple(defaults), "parameter")
        given = {
            name: _parameter(node, defaults[name]) for name, node in self.get("params", {}).items()
        }
        swept = {first.name: first.value for first, *_ in self.sweep if first.name in defaults}
        params = {**defaults, **given, **swept}
        for name, value in params.items():
            if value is inspect.Parameter.empty:
                raise self.error(
                    "params",
                    f"{self.operator.name} needs the parameter {name}",
                    f"add params: {{{name}: ...}}",
                )
        return params

    @cached_property
    def given_params(self) -> tuple[str, ...]:
        swept = [values[0].name for values in self.sweep if values[0].name != "seed"]
        return tuple(dict.fromkeys([*self.get("params", {}), *swept]))

    @cached_property
    def warnings(self) -> tuple[Notice, ...]:
        """One for each entry of the file's `params` that the case drops, if that changes it."""
        found = []
        for name, node in self.default_params.items():
            is_given = name in self.get("params", {}) or name in self.get("sweep", {})
            if is_given or name not in self.params:
                continue
            in_force = self.params[name]
            try:
                dropped = _parameter(node, in_force)
            except OpcheckError:  # It is meant for another operator's parameter of this name.
                continue
            if dropped != in_force:
                message = (
                    f"these `params` replace the file's, so {name} is the operator's default "
                    f"{in_force!r} here, and not {dropped!r}"
                )
                rule, place = Rule.DEFAULT_DROPPED, self.nodes["params"].location
                found.append(Notice(rule.code, message, rule.fix, place))
        return tuple(found)

    @cached_property
    def bindings(self) -> dict[str, str | int | float]:
        """A program's name to another name, or to a number."""
        known = (*self.tensor_names, *PROGRAM_VARIABLES, "rows", "columns", *self.params)
        bound: dict[str, str | int | float] = {}
        for name, node in self.get("bind", {}).items():
            if node.text in known:
                bound[name] = node.text
            elif node.text.isidentifier() and not (node.is_word("true") or node.is_word("false")):
                raise node.error(
                    f"{quote(node.text)} is not a tensor of this case", suggest(node.text, known)
                )
            else:
                bound[name] = _parameter(node, None)
        return bound

    def _aliases(self, name: str) -> list[str]:
        return [name, *(alias for alias, target in self.bindings.items() if target == name)]

    def reads(self, variable: str) -> bool:
        """Whether the program uses a variable, under its own name or a bound one."""
        if self.kernel:
            return variable in self.kernel.names
        return self.program is not None and not self.program.names.isdisjoint(
            self._aliases(variable)
        )

    def declaration_of(self, tensor: str) -> DType | str | None:
        """The element type with which the program declares a tensor, if it does."""
        declared = self.program.declared_tensors if self.program else {}
        return next((declared[alias] for alias in self._aliases(tensor) if alias in declared), None)

    def check(self) -> None:
        """Refuse keys that would have no effect: an ignored key is a false pass in waiting."""
        operator = self.operator
        if self.kernel:
            self.kernel.check(has_program=self.program is not None)
        elif not operator and not self.program:
            raise self.node.error(
                "this case has neither `op` nor `program`", "add one, such as `op: IsInf`"
            )
        applies = {
            "sources": bool(operator and operator.source_choices),
            "mask": bool(operator and operator.takes_mask),
            "params": bool(operator and (operator.params or not operator.has_fixed_operands)),
            "bind": bool(self.program),
            "input_family": bool(operator and operator.input_families),
            **{
                axis: not operator or operator.mode_axis == axis or self.reads(axis)
                for axis in MODE_AXES
            },
        }
        for key, applicable in applies.items():
            if key in self.values and not applicable:
                owner = operator.name if operator else "a case without `op`"
                raise self.error(
                    key,
                    f"`{key}` does not apply to {owner}",
                    "remove it, or move it to the cases that use it",
                )
        for name in self.tensor_names:
            if not name.isidentifier() or name in PROGRAM_VARIABLES or len(name) > 60:
                raise self.error(
                    f"tensors.{name}",
                    f"{quote(name)} cannot name a tensor",
                    "use a C identifier other than T, U and count",
                )
        if operator:
            self._check_outputs(operator)
        for key in ("inputs", "tensors", "files", "expect"):
            self._check_names(key, self.tensor_names, "operand")
        for node in self.get("outputs", []):
            if node.text not in self.tensor_names:
                raise node.error(
                    f"unknown operand {quote(node.text)}", suggest(node.text, self.tensor_names)
                )
        self._check_shape()
        if "tolerance" in self.values:
            outputs = [each.name for each in operator.outputs] if operator else []
            if self.program or not operator:
                outputs += self.tensor_names
            self.get("tolerance").check(tuple(outputs))
        if operator:
            self._check_for_typos([operand.name for operand in operator.inputs + operator.outputs])
            inputs = [operand.name for operand in operator.inputs]
            self._check_names(
                "expect", tuple(name for name in self.tensor_names if name not in inputs), "output"
            )

    def _check_shape(self) -> None:
        if "shape" in self.values and "count" in self.values:
            raise self.error(
                "shape", "a case cannot have both `shape` and `count`", "remove one of them"
            )
        has_shape = "shape" in self.values or (self.operator and self.operator.works_on_rows)
        if has_shape and "length" in self.values:
            raise self.error(
                "length",
                "a case with a `shape` takes its lengths from the shape",
                "remove `length`",
            )
        names = [each.name for each in self.operator.inputs] if self.operator else self.tensor_names
        written: WrittenShape
        for written in self.get("shape", Axis(())).typed:
            if written.whole is not None:
                continue
            given = written.node.mapping(names, "input")
            if self.operator and not self.operator.is_elementwise and names[0] not in given:
                raise written.node.error(f"this map has no shape for {names[0]}", "add one")

    def _check_outputs(self, operator: Operator) -> None:
        if self.program:
            return  # Any of its tensors may be judged.
        known = [operand.name for operand in operator.outputs]
        for node in self.get("outputs", []):
            if node.text not in known:
                raise node.error(f"unknown output {quote(node.text)}", suggest(node.text, known))

    def _check_for_typos(self, operands: list[str]) -> None:
        """Defaults may list tensors for other programs, but no near miss of an operand."""
        for name in self.tensor_names:
            is_used = name in operands or self.reads(name) or self.declaration_of(name) is not None
            if not is_used and nearest(name, operands):
                raise self.error(
                    f"tensors.{name}",
                    f"nothing uses the tensor {quote(name)}",
                    suggest(name, operands),
                )

    def _check_names(self, key: str, known: tuple[str, ...], what: str) -> None:
        for name in self.get(key, {}):
            if name not in known:
                raise self.error(
                    f"{key}.{name}", f"unknown {what} {quote(name)}", suggest(name, known)
                )


_NO_OPTIONS = TensorOptions()


def _label(name: str, node: Node) -> str:
    if isinstance(node.value, list):
        return name + "x".join(_label("", item) for item in node.value)
    text = re.sub(r"(?<=\.)\.|\.$|[^\w.+-]", "_", node.text)
    return f"{name}_{text}" if text[0].isalpha() else name + text


def _parameter(node: Node, default: Any) -> Any:
    """A parameter's value, of the type of its default if it has one."""
    if isinstance(node.value, list):
        return [_parameter(item, None) for item in node.value]
    if isinstance(default, bool) or node.is_word("true") or node.is_word("false"):
        return node.boolean()
    if isinstance(default, str) or (
        node.text[0].isalpha() and not isinstance(default, int | float)
    ):
        return node.text
    digits = node.text.lstrip("+-").lower()
    is_integer = digits.isdigit() or (digits.startswith("0x") and "p" not in digits)
    if is_integer and not isinstance(default, float):
        return node.integer(-(1 << 63), (1 << 64) - 1)
    return number(node)
