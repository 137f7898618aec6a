"""Every built-in function by name, and the choice between those that share one."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ascend_opcheck.device.vector.instructions import INSTRUCTIONS
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.snippet.calls.call import Call
from ascend_opcheck.snippet.calls.language import SCALAR_CALLS, divide_up
from ascend_opcheck.snippet.interpreter.values import MASK_REG, Cell, Register, Value
from ascend_opcheck.snippet.limits import CALL_STEPS, SLOW_OPERATION_STEPS
from ascend_opcheck.snippet.register_calls import REGISTER_CALLS
from ascend_opcheck.snippet.state_calls import STATE_CALLS
from ascend_opcheck.snippet.tensor_calls import call_instruction
from ascend_opcheck.snippet.vocabulary import plain, unknown

VECTOR_FUNCTION_CALLS = ("asc_vf_call", "VF_CALL")

_DEVICE_CALLS: dict[str, Callable[[Call], Value | None]] = {
    **{name: partial(call_instruction, record) for name, record in INSTRUCTIONS.items()},
    "CompareScalar": partial(call_instruction, INSTRUCTIONS["Compares"]),
    **STATE_CALLS,
}
FUNCTIONS = frozenset(
    (
        *_DEVICE_CALLS,
        *SCALAR_CALLS,
        *REGISTER_CALLS,
        *(f"Reg::{name}" for name in REGISTER_CALLS),
        *VECTOR_FUNCTION_CALLS,
    )
)


def unknown_function(name: str, defined: frozenset[str]) -> OpcheckError:
    choices = sorted(FUNCTIONS | defined)
    return unknown(name, "function", choices, "define it, or see the APIs in docs/programs.md")


def call_builtin(call: Call) -> Value | None:
    name = call.name
    if name in SCALAR_CALLS or (name == "Ceil" and len(call) == 2):
        call.machine.spend(SLOW_OPERATION_STEPS)
        return SCALAR_CALLS.get(name, divide_up)(call)
    call.machine.reach_device(call.at, CALL_STEPS)
    # As in C++, an unqualified name is the Reg one when its arguments are registers.
    if name in _DEVICE_CALLS and not (name in REGISTER_CALLS and _on_registers(call)):
        return _DEVICE_CALLS[name](call)
    call.device.reg.require(plain(name))
    return REGISTER_CALLS[plain(name)](call)


def _on_registers(call: Call) -> bool:
    first = call.places[0] if call.places else None
    return isinstance(first, Cell) and (isinstance(first.value, Register) or first.type == MASK_REG)
