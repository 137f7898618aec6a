"""Operators on any values: numbers, addresses, enumerators, arrays and structs."""

from __future__ import annotations

from ascend_opcheck.ascendc.numbers import Number, boolean
from ascend_opcheck.ascendc.values import Enumerator, Pointer
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.errors import OpcheckError, quote, suggest
from ascend_opcheck.numerics.dtypes import INT64, UINT32
from ascend_opcheck.snippet.interpreter.arithmetic import COMPARISONS, binary
from ascend_opcheck.snippet.interpreter.conversions import mismatch, to_integer, to_number
from ascend_opcheck.snippet.interpreter.machine import Machine
from ascend_opcheck.snippet.interpreter.values import (
    CArray,
    Place,
    StructVariable,
    TensorElement,
    Value,
    temporary,
    type_of,
)
from ascend_opcheck.snippet.limits import SLOW_OPERATION_STEPS


def is_true(value: Value) -> bool:
    if not isinstance(value, Number):
        raise mismatch("a condition", "a scalar", value)
    return value.value != 0


def operate(machine: Machine, symbol: str, left: Value, right: Value) -> Value:
    if isinstance(left, Number) and isinstance(right, Number):
        if left.dtype.is_float or right.dtype.is_float:
            machine.spend(2 * SLOW_OPERATION_STEPS)
        return binary(symbol, left, right, machine.warn_wrapped)
    if isinstance(left, Enumerator) and symbol in ("==", "!=") and type_of(left) == type_of(right):
        return boolean(COMPARISONS[symbol](left, right))
    first, second = (Pointer(side) if isinstance(side, Tensor) else side for side in (left, right))
    match first, symbol, second:
        case (Pointer() as pointer, "+", Number() as n) | (
            Number() as n,
            "+",
            Pointer() as pointer,
        ):
            return pointer.moved(to_integer(n, "an offset"))
        case Pointer() as pointer, "-", Number() as n:
            return pointer.moved(-to_integer(n, "an offset"))
    if isinstance(left, Pointer) and isinstance(right, Pointer) and type_of(left) == type_of(right):
        if symbol in COMPARISONS:
            return boolean(COMPARISONS[symbol](left.address, right.address))
        if symbol == "-":
            return Number(INT64, (left.address - right.address) // left.base.dtype.size)
    raise OpcheckError(
        f"'{symbol}' does not take {type_of(left)} and {type_of(right)}",
        "operators work on scalars and addresses; for tensors call the API, such as Add",
    )


def subscript(machine: Machine, owner: Value, index: Value) -> Place:
    if isinstance(owner, Tensor):
        to_integer(index, "an offset")
        offset = to_number(machine, index, UINT32, f"the offset into {owner.name}")
        return temporary(owner.at(offset.raw))
    position = to_integer(index, "an index")
    if isinstance(owner, Pointer):
        return TensorElement(owner.base, owner.offset + position)
    if not isinstance(owner, CArray):
        raise mismatch("'[]'", "a tensor, an address or an array", owner)
    if not 0 <= position < len(owner.cells):
        raise OpcheckError(
            f"index {position} is outside an array of {len(owner.cells)}",
            f"use 0 to {len(owner.cells) - 1}",
        )
    return owner.cells[position]


def member(owner: Value, name: str) -> Place:
    if isinstance(owner, Number) and name == "value":
        return temporary(owner)  # is_same<A, B>::value
    fields = owner.fields if isinstance(owner, StructVariable) else {}
    if name not in fields:
        raise OpcheckError(f"{type_of(owner)} has no field {quote(name)}", suggest(name, fields))
    return fields[name]
