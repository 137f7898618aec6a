"""The functions that belong to C++ or to the host side rather than to a core's API."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

from ascend_opcheck.ascendc.numbers import Number, converted
from ascend_opcheck.ascendc.values import CType
from ascend_opcheck.device.core import temporary_size
from ascend_opcheck.device.vector.instructions import INSTRUCTIONS
from ascend_opcheck.numerics.dtypes import BOOL, UINT32, UINT64, DType
from ascend_opcheck.snippet.calls.call import Call
from ascend_opcheck.snippet.interpreter.arithmetic import binary, common_type
from ascend_opcheck.snippet.interpreter.conversions import cast
from ascend_opcheck.snippet.interpreter.values import (
    AUTO,
    CArray,
    SnippetPool,
    TensorElement,
    Value,
    type_of,
)

CASTS = ("static_cast", "reinterpret_cast", "const_cast")


def _cast(call: Call) -> Value:
    call.expect("value")
    target = call.type_argument()
    if target is None:
        raise call.refuse("needs more template arguments", f"write {call.name}<T>")
    value = call.value(0)
    if call.name != "static_cast" and isinstance(value, Number) and isinstance(target, DType):
        if value.dtype is not target:
            raise call.refuse(f"cannot turn {value.dtype} into {target}", "use static_cast")
        return value
    call.machine.at = call.at
    return cast(call.machine, value, target)


def _sizeof(call: Call) -> Value:
    call.expect("type")
    place = call.places[0]
    if isinstance(place, TensorElement):
        return Number(UINT64, place.tensor.dtype.size)
    value, length = place.value, 1
    if isinstance(value, CArray):
        measured, length = value.element, len(value.cells)
    elif isinstance(value, DType | CType):
        measured = value
    else:
        measured = place.type if value is None or place.type != AUTO else type_of(value)
    if not isinstance(measured, DType):
        raise call.refuse(f"{measured} is not modelled", "measure a scalar type or an array")
    return Number(UINT64, measured.size * length)


def _extreme(symbol: str, call: Call) -> Value:
    call.expect("a b")
    dtype = call.type_argument()
    if isinstance(dtype, DType):
        a, b = (call.number(index, dtype) for index in range(2))
    else:
        a, b = (call.of_kind(index, Number, "a scalar") for index in range(2))
    chosen = b if binary(symbol, b, a, call.machine.warn_wrapped).raw else a
    return converted(chosen, a.dtype if a.dtype is b.dtype else common_type(a.dtype, b.dtype))


def _static_assert(call: Call) -> None:
    call.expect("condition", "condition message")
    if not call.integer(0, BOOL):
        message = call.of_kind(1, str, "a string") if len(call) > 1 else "its condition is false"
        raise call.refuse(f"failed: {message[:200]}", "keep the case to what the program allows")


def _temporary_size(sizes: tuple[int, int], call: Call) -> None:
    call.expect(
        "platform srcShape typeSize isReuseSource maxValue minValue",
        "srcShape typeSize isReuseSource maxValue minValue",
    )
    for index, size in enumerate(sizes, len(call) - 2):
        call.assign(index, Number(UINT32, size))


LANGUAGE_CALLS: dict[str, Callable[[Call], Value | None]] = {
    **dict.fromkeys(CASTS, _cast),
    **{
        f"Get{api}MaxMinTmpSize": partial(_temporary_size, sizes)
        for api in INSTRUCTIONS
        if (sizes := temporary_size(api))
    },
    "sizeof": _sizeof,
    "static_assert": _static_assert,
    "min": partial(_extreme, "<"),
    "max": partial(_extreme, ">"),
    "GetTPipePtr": lambda call: SnippetPool("the pipe"),
}
