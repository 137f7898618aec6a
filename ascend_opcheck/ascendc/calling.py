"""One call of an API, for either front end: choose the overload, convert the arguments, run it."""

from __future__ import annotations

from collections.abc import Callable, Hashable, Sequence
from dataclasses import dataclass
from functools import partial

from ascend_opcheck.ascendc.conversion import (
    CONTAINERS,
    Types,
    default_of,
    fits,
    from_plain,
    to_plain,
)
from ascend_opcheck.ascendc.declarations import SCALAR_TYPES, Arguments, Overload, Parameter
from ascend_opcheck.ascendc.numbers import Number
from ascend_opcheck.ascendc.table import FUNCTIONS
from ascend_opcheck.ascendc.values import (
    PLACEHOLDER_TYPES,
    CType,
    Items,
    Type,
    Value,
    type_of,
)
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import BOOL, DType


class BadCall(OpcheckError):
    """The call fits no overload. `argument` is the position of the one at fault, if one is."""

    argument: int | None = None

    def about(self, argument: int) -> BadCall:
        self.argument = argument
        return self


@dataclass(frozen=True)
class Choice:
    """An overload, and what its template types stand for in one call."""

    overload: Overload
    types: Types

    def bind(
        self,
        templates: Sequence[Value],
        arguments: Sequence[Value],
        warn: Callable[[int, str], None],
    ) -> Arguments:
        """`warn` is told of an argument, by position, whose value does not fit its parameter."""
        overload, types = self.overload, self.types
        plain: dict[str, object] = {"api": overload.name.removeprefix("::"), **types}
        for index, parameter in enumerate(overload.templates):
            if parameter.type != "typename":
                value = templates[index] if index < len(templates) else default_of(parameter)
                plain[parameter.name] = to_plain(parameter, value, types, partial(warn, -1))
        for index, parameter in enumerate(overload.parameters):
            value = arguments[index] if index < len(arguments) else default_of(parameter)
            plain[parameter.name] = self.convert(index, value, partial(warn, index))
        return Arguments(**plain)

    def convert(self, index: int, value: Value, warn: Callable[[str], None]) -> object:
        """One argument, as the handler takes it."""
        try:
            return to_plain(self.overload.parameters[index], value, self.types, warn)
        except OpcheckError as error:
            raise BadCall(error.cause, error.fix).about(index) from None

    def run(self, core: Core, arguments: Arguments) -> Value | None:
        result = self.overload.handler(core, arguments)
        return None if result is None else from_plain(self.overload.result, result)

    def changed(self, arguments: Arguments) -> dict[int, Value]:
        """After `run`: the new value of each reference parameter, by position."""
        return {
            index: from_plain(parameter.type, getattr(arguments, parameter.name))
            for index, parameter in enumerate(self.overload.parameters)
            if parameter.is_reference
        }


_choices: dict[Hashable, Choice] = {}


def choose(name: str, templates: Sequence[Value], arguments: Sequence[Value]) -> Choice:
    """The first overload of an API that fits. Only types decide, so the answer is kept."""
    key = (name, tuple(map(_template_kind, templates)), tuple(map(_kind, arguments)))
    if key not in _choices:
        _choices[key] = _first_that_fits(name, templates, arguments)
    return _choices[key]


def _first_that_fits(name: str, templates: Sequence[Value], arguments: Sequence[Value]) -> Choice:
    """Some overloads differ only in their tensors' elements. The first explains a refusal."""
    refusals = []
    for overload in _candidates(name, templates, arguments):
        try:
            return Choice(overload, _deduce(overload, templates, arguments))
        except (BadCall, DeviceError) as refusal:
            refusals.append(refusal)
    raise refusals[0]


def _kind(value: Value) -> Hashable:
    count = len(value.items) if isinstance(value, Items) else None
    return type(value).__name__, type_of(value), count


def _template_kind(value: Value) -> Hashable:
    return (value.dtype, value.raw) if isinstance(value, Number) else _kind(value)


def _candidates(
    name: str, templates: Sequence[Value], arguments: Sequence[Value]
) -> list[Overload]:
    """Each test narrows the candidates, and the first that leaves none explains the refusal."""
    every = FUNCTIONS[name]
    by_count = [each for each in every if _takes_count(each, len(arguments))]
    counted = "1 argument" if len(arguments) == 1 else f"{len(arguments)} arguments"
    if not by_count:
        raise BadCall(f"{name} does not take {counted}", _write(every, _call_form))
    by_kind = by_count
    for index, value in enumerate(arguments):
        fitting = [each for each in by_kind if fits(each.parameters[index], value)]
        if not fitting:
            wanted = dict.fromkeys(each.parameters[index].type_text for each in by_kind)
            raise BadCall(
                f"argument {index + 1} of {name} needs {' or '.join(wanted)}, not {type_of(value)}",
                f"with {counted}, {_write(by_count, _call_form)}",
            ).about(index)
        by_kind = fitting
    by_template = [each for each in by_kind if _takes_templates(each, templates)]
    if complete := [each for each in by_template if len(templates) >= _templates_needed(each)]:
        return complete
    if by_template:
        raise BadCall(f"{name} needs more template arguments", _write(by_kind, _template_form))
    raise BadCall(
        f"{name} does not take these template arguments in this form",
        _write(by_kind, _template_form),
    )


def _takes_count(overload: Overload, count: int) -> bool:
    needed = sum(parameter.default is None for parameter in overload.parameters)
    return needed <= count <= len(overload.parameters)


def _takes_templates(overload: Overload, templates: Sequence[Value]) -> bool:
    return len(templates) <= len(overload.templates) and all(
        map(_fits_template, overload.templates, templates)
    )


def _fits_template(parameter: Parameter, value: Value) -> bool:
    """A template argument is never narrowed, as a function's may be."""
    if parameter.type == "typename":
        return isinstance(value, DType | CType)
    if parameter.type in SCALAR_TYPES:
        if not isinstance(value, Number) or value.dtype.is_float:
            return False
        return SCALAR_TYPES[parameter.type] is not BOOL or value.raw in (0, 1)
    return not isinstance(value, Items) and fits(parameter, value)


def _templates_needed(overload: Overload) -> int:
    """Up to the last template parameter that has no default and cannot be deduced."""
    deducible = {each.element or each.type for each in overload.parameters}
    needed = 0
    for position, parameter in enumerate(overload.templates, 1):
        if parameter.default is None and parameter.name not in deducible:
            needed = position
    return needed


def _deduce(overload: Overload, templates: Sequence[Value], arguments: Sequence[Value]) -> Types:
    """Explicit types come first, then those of tensors. A scalar converts to what they give."""
    names = [each.name for each in overload.templates if each.type == "typename"]
    explicit = {
        parameter.name: value
        for parameter, value in zip(overload.templates, templates, strict=False)
        if isinstance(value, DType | CType) and value not in PLACEHOLDER_TYPES
    }
    types: dict[str, Type] = dict(explicit)
    pairs = list(zip(overload.parameters, map(type_of, arguments), strict=False))
    for parameter, actual in pairs:
        name = parameter.element or parameter.type
        holds_elements = parameter.type in CONTAINERS or parameter.is_pointer
        if name in SCALAR_TYPES and parameter.element:
            types[name] = SCALAR_TYPES[name]
        elif name not in names or not holds_elements:
            continue
        if not isinstance(actual, CType) or actual.element is None:
            continue
        if types.setdefault(name, actual.element) is actual.element:
            continue
        if name in explicit:
            raise BadCall(
                f"{overload.name} is given {explicit[name]} as its {name}, but the operand is "
                f"{actual.element}",
                f"write {actual.element}, or leave the template arguments to be deduced",
            )
        raise DeviceError(
            Rule.UNSUPPORTED_DTYPE,
            f"{overload.name}: {parameter.name} holds {actual.element}, where {types[name]} is "
            "needed",
            f"give it the type {types[name]}; the prototype is {overload}",
        )
    for parameter, actual in pairs:
        if parameter.type not in names or not isinstance(actual, DType):
            continue
        if not isinstance(types.setdefault(parameter.type, actual), DType):
            raise BadCall(
                f"{overload.name} is given {types[parameter.type]} as its {parameter.type}, "
                f"but the operand is {actual}",
                f"write {actual}, or leave the template arguments to be deduced",
            )
    return {name: types[name] for name in names if name in types}


def _write(overloads: Sequence[Overload], form: Callable[[Overload], str]) -> str:
    return "write " + " or ".join(dict.fromkeys(map(form, overloads)))


def _call_form(overload: Overload) -> str:
    names = [each.name for each in overload.parameters if each.name != "self"]
    return f"{overload.name.removeprefix('::')}({', '.join(names)})"


def _template_form(overload: Overload) -> str:
    if not overload.templates:
        return "it without them"
    words = [
        each.name if each.type == "typename" else f"{each.type} {each.name}"
        for each in overload.templates
    ]
    return f"{overload.name.removeprefix('::')}<{', '.join(words)}>"
