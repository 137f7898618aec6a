"""Every function that a snippet can call, and the choice between those that share a name."""

from __future__ import annotations

from ascend_opcheck.ascendc import table
from ascend_opcheck.ascendc.declarations import Use
from ascend_opcheck.ascendc.values import MASK_REG, Register
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.snippet.calls.api import call_api
from ascend_opcheck.snippet.calls.call import Call
from ascend_opcheck.snippet.calls.language import LANGUAGE_CALLS
from ascend_opcheck.snippet.interpreter.values import Cell, Value
from ascend_opcheck.snippet.limits import CALL_STEPS, SLOW_OPERATION_STEPS
from ascend_opcheck.snippet.vocabulary import plain, unknown

VECTOR_FUNCTION_CALLS = ("asc_vf_call", "VF_CALL")
_APIS = {
    name: overloads[0].use
    for name, overloads in table.FUNCTIONS.items()
    if overloads[0].use is not Use.KERNELS and "::" not in plain(name)
}
# An unqualified Reg name is found through its arguments. DataCopy is nearly always the other one.
_FOUND_BY_ARGUMENTS = frozenset(map(plain, _APIS)) - set(table.FUNCTIONS)
FUNCTIONS = frozenset((*_APIS, *_FOUND_BY_ARGUMENTS, *LANGUAGE_CALLS, *VECTOR_FUNCTION_CALLS)) - {
    "DataCopy"
}


def unknown_function(name: str, defined: frozenset[str]) -> OpcheckError:
    choices = sorted(FUNCTIONS | defined)
    return unknown(name, "function", choices, "define it, or see `opcheck list --calls`")


def call_builtin(call: Call) -> Value | None:
    name = call.name
    if name in LANGUAGE_CALLS:
        call.machine.spend(SLOW_OPERATION_STEPS)
        return LANGUAGE_CALLS[name](call)
    # As in C++, an unqualified name is the Reg one when its arguments are registers.
    if f"Reg::{name}" in _APIS and (name not in _APIS or _on_registers(call)):
        name = f"Reg::{name}"
    is_scalar = table.FUNCTIONS[name][0].declared_by_hand or _APIS[name] is Use.ORDERING
    call.machine.reach_device(call.at, SLOW_OPERATION_STEPS if is_scalar else CALL_STEPS)
    if name.startswith("Reg::"):
        call.device.reg.require(plain(name))
    return None if _APIS[name] is Use.ORDERING else call_api(name, call)


def _on_registers(call: Call) -> bool:
    return any(
        isinstance(place, Cell) and (isinstance(place.value, Register) or place.type == MASK_REG)
        for place in call.places
    )
