"""A call of the program's own function: overloads, template deduction and parameters."""

from __future__ import annotations

from collections.abc import Iterator, Sequence

from ascend_opcheck.ascendc.values import CType, Register, Type
from ascend_opcheck.errors import counted
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.snippet.calls.call import Call
from ascend_opcheck.snippet.interpreter.conversions import convert, mismatch
from ascend_opcheck.snippet.interpreter.expressions import Evaluator
from ascend_opcheck.snippet.interpreter.names import as_type, is_constant
from ascend_opcheck.snippet.interpreter.values import (
    AUTO,
    CArray,
    Cell,
    Function,
    Place,
    TensorElement,
    Value,
    type_of,
)
from ascend_opcheck.snippet.parsing.syntax import ABSENT, SyntaxNode


def choose_overload(function: Function, call: Call) -> SyntaxNode:
    def takes(definition: SyntaxNode) -> bool:
        parameters = parameters_of(definition)
        return sum(p.parts[3] is ABSENT for p in parameters) <= len(call) <= len(parameters)

    fitting = [definition for definition in function.definitions if takes(definition)]
    if not fitting:
        call.expect(*(" ".join(p.word for p in parameters_of(d)) for d in function.definitions))
    if len(fitting) > 1:
        raise call.refuse(
            f"has {len(fitting)} definitions that take {counted(len(call), 'argument')}",
            "rename one: overloads are told apart only by their number of arguments",
        )
    return fitting[0]


def parameters_of(definition: SyntaxNode) -> tuple[SyntaxNode, ...]:
    return definition.parts[3].parts


def bind_templates(
    evaluator: Evaluator, definition: SyntaxNode, given: Sequence[Value], call: Call
) -> None:
    machine, slots = evaluator.machine, definition.parts[0].parts
    if len(given) > len(slots):
        raise call.refuse(
            f"takes {counted(len(slots), 'template argument')}, not {len(given)}", "remove some"
        )
    for index, slot in enumerate(slots):
        deduced = list(dict.fromkeys(_deductions(slot.word, definition, call)))
        value: Value
        if index < len(given):
            value = given[index]
        elif len(deduced) == 1:
            value = deduced[0]
        elif not deduced and slot.parts[-1] is not ABSENT:
            value = evaluator.value(slot.parts[-1])
        else:
            seen = f": it would be {' and '.join(map(str, deduced))}" if deduced else ""
            raise call.refuse(f"cannot deduce {slot.word}{seen}", f"write {call.name}<...>(...)")
        if slot.kind == "type_parameter":
            machine.at = call.at
            value = as_type(value, f"the template argument {slot.word}")
        else:
            wanted = evaluator.type_named(*slot.parts[:2])
            machine.at = call.at
            value = convert(machine, value, wanted, slot.word)
        machine.declare(slot.word, Cell(slot.word, type_of(value), value, constant=True))


def _deductions(name: str, definition: SyntaxNode, call: Call) -> Iterator[Type]:
    for parameter, place in zip(parameters_of(definition), call.places, strict=False):
        type_node, marks, extent, _ = parameter.parts
        actual = _type_in(place)
        inner = [argument.words for argument in type_node.parts[1].parts[:1]]
        wraps = "*" in marks.words or extent is not ABSENT
        if type_node.word == name and not wraps:
            yield actual
        elif type_node.word == name or inner == [(name,)]:
            if isinstance(place, Cell) and isinstance(place.value, CArray):
                yield place.value.element
            elif isinstance(actual, CType) and actual.element:
                yield actual.element


def _type_in(place: Place) -> Type:
    if isinstance(place, TensorElement):
        return place.tensor.dtype
    return place.type if place.value is None else type_of(place.value)


def bind_parameters(evaluator: Evaluator, definition: SyntaxNode, call: Call) -> None:
    machine = evaluator.machine
    for index, parameter in enumerate(parameters_of(definition)):
        type_node, marks, extent, default = parameter.parts
        name, wanted = parameter.word, evaluator.type_named(type_node, marks)
        if extent is not ABSENT and isinstance(wanted, DType):
            wanted = CType("pointer", wanted)
        place = call.places[index] if index < len(call) else evaluator.place(default)
        machine.at = call.offsets[index] if index < len(call) else default.at
        constant = is_constant(type_node, marks)
        if "&" in marks.words:
            cell = reference(evaluator, name, wanted, place, constant)
        elif extent is not ABSENT and isinstance(array := machine.load(place), CArray):
            if wanted not in (array.element, CType("pointer", _scalar(array.element))):
                raise mismatch(name, wanted, array)
            cell = Cell(name, type_of(array), array)
        else:
            value = convert(machine, machine.load(place), wanted, name)
            cell = Cell(name, type_of(value) if wanted == AUTO else wanted, value, constant)
        machine.declare(name, cell)


def _scalar(type_: Type) -> DType | None:
    return type_ if isinstance(type_, DType) else None


def reference(evaluator: Evaluator, name: str, wanted: Type, place: Place, constant: bool) -> Cell:
    """The variable itself; or for a const reference to anything else, a converted copy."""
    machine = evaluator.machine
    if isinstance(place, Cell) and wanted in (AUTO, _type_in(place)):
        is_view = not place.name and isinstance(place.value, Register)
        if (place.name or is_view) and (
            constant or wanted == AUTO or not place.constant or is_view
        ):
            return place
    value = machine.load(place)
    if not constant:
        raise mismatch(f"the reference {name}", f"a variable of {wanted} that is not const", value)
    value = convert(machine, value, wanted, name)
    return Cell(name, type_of(value), value, constant=True)
