"""A snippet's call of the vendor's API, through the table that kernels use too."""

from __future__ import annotations

from collections.abc import Sequence

from ascend_opcheck.ascendc import values as api
from ascend_opcheck.ascendc.calling import BadCall, Choice, choose
from ascend_opcheck.ascendc.declarations import Arguments
from ascend_opcheck.device.memory.access import Operation
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.snippet.calls.call import Call
from ascend_opcheck.snippet.interpreter.conversions import new_struct
from ascend_opcheck.snippet.interpreter.values import (
    Braces,
    CArray,
    Cell,
    Function,
    SnippetPool,
    StructVariable,
    Value,
)
from ascend_opcheck.snippet.limits import CALL_STEPS, ELEMENTS_PER_STEP


def call_api(name: str, call: Call) -> Value | None:
    choice, arguments = bind(name, call)
    operations: list[Operation] = []
    watchers = call.device.door.watchers
    watchers.append(operations.append)
    try:
        result = choice.run(call.device, arguments)
    finally:
        watchers.pop()
    for index, value in choice.changed(arguments).items():
        call.assign(index, _from_api(call, value))
    call.machine.at = call.at
    call.machine.spend(sum(map(_steps, operations)))
    return None if result is None else _from_api(call, result)


def bind(name: str, call: Call) -> tuple[Choice, Arguments]:
    """The overload and its arguments. A refusal points at the argument at fault."""
    machine = call.machine

    def warn(index: int, message: str) -> None:
        machine.at = call.offsets[index] if 0 <= index < len(call) else call.at
        machine.warn_wrapped(f"{call.name}'s {message}")

    templates = [_to_api(call, value) for value in call.templates]
    given = [_argument(call, index) for index in range(len(call))]
    try:
        choice = choose(name, templates, given)
        arguments = choice.bind(templates, given, warn)
    except BadCall as error:
        is_given = error.argument is not None and error.argument < len(call)
        at = call.offsets[error.argument or 0] if is_given else call.at
        raise OpcheckError(error.cause, error.fix, machine.locate(at)) from None
    machine.at = call.at
    return choice, arguments


def _argument(call: Call, index: int) -> api.Value:
    place = call.places[index]
    if isinstance(place, Cell) and place.value is None and place.type == api.MASK_REG:
        return api.Unset(place.name, place.type)
    return _to_api(call, call.value(index))


def _to_api(call: Call, value: Value) -> api.Value:
    def loaded(cells: Sequence[Cell]) -> tuple[api.Value, ...]:
        return tuple(_to_api(call, call.machine.load(cell)) for cell in cells)

    match value:
        case StructVariable():
            fields = loaded(list(value.fields.values()))
            return api.Struct(value.name, dict(zip(value.fields, fields, strict=True)))
        case CArray():
            return api.Items(loaded(value.cells), value.element)
        case Braces():
            return api.Items(tuple(_to_api(call, item) for item in value.items))
        case SnippetPool():
            return api.Handle(None, value)
        case Function():
            raise call.refuse("is given a function", "call it, or pass a value")
    return value


def _from_api(call: Call, value: api.Value) -> Value:
    if isinstance(value, api.Struct):
        fields = {name: _from_api(call, field) for name, field in value.fields.items()}
        return new_struct(call.machine, value.name, fields)
    assert not isinstance(value, api.Items | api.Handle | api.Unset)
    return value


def _steps(operation: Operation) -> int:
    """What an operation counts for towards the step limit."""
    steps = CALL_STEPS
    for access in operation.accesses:
        if access.elements is None:
            steps += access.reach // (2 * ELEMENTS_PER_STEP)
        else:
            # Strided repeats cost more, and may have to run one by one.
            steps += access.elements.size // 4
    return steps
