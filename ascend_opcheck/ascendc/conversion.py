"""A front end's value to the plain one that a handler takes, as a parameter's type demands."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from typing import Any, TypeAlias

from ascend_opcheck.ascendc.apis.common import MODES
from ascend_opcheck.ascendc.declarations import SCALAR_TYPES, Arguments, Parameter, StructType
from ascend_opcheck.ascendc.numbers import Number, converted, is_surprising
from ascend_opcheck.ascendc.table import CONSTANTS, ENUMS, STRUCTS
from ascend_opcheck.ascendc.values import (
    MASK_REG,
    UNALIGN_REG,
    CType,
    Enumerator,
    Handle,
    Items,
    Pointer,
    Register,
    Struct,
    Type,
    Unset,
    Value,
    type_of,
)
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import BOOL, INT64, UINT64, DType

Types: TypeAlias = Mapping[str, Type]
"""What each template type of a call stands for."""
Warn: TypeAlias = Callable[[str], None]
"""Told that a value does not fit its parameter, and what becomes of it."""
CONTAINERS = ("LocalTensor", "GlobalTensor", "RegTensor")
_SMALL_REGISTERS = (MASK_REG.name, UNALIGN_REG.name)
_CLASSES = ("TPipe", "TQue", "TBuf", "TBufPool", "LocalMemAllocator")


def fits(parameter: Parameter, value: Value) -> bool:
    """Whether the value is of a kind that the parameter takes. Element types are deduced later."""
    actual, name = type_of(value), parameter.type
    if parameter.is_array and name in CONTAINERS:
        return isinstance(value, Items) and all(isinstance(each, Tensor) for each in value.items)
    if parameter.is_array:
        return isinstance(value, Items) and value.element in (None, SCALAR_TYPES.get(name))
    if parameter.is_pointer and name not in STRUCTS:
        # A tensor converts to its address, but that is no variable which a call could move on.
        is_pointer = isinstance(actual, CType) and actual.name == "pointer"
        return is_pointer or (isinstance(value, Tensor) and not parameter.is_reference)
    if name in SCALAR_TYPES:
        if parameter.is_reference:
            return actual is SCALAR_TYPES[name]
        # On a device, GetPhyAddr returns an integer.
        is_address = isinstance(value, Pointer) and SCALAR_TYPES[name] in (INT64, UINT64)
        return isinstance(actual, DType) or is_address
    if name in STRUCTS and isinstance(value, Items) and value.element is None:
        return STRUCTS[name].takes(len(value.items))
    if name in _CLASSES:
        return isinstance(value, Handle) and value.kind in (None, name)
    if name == "string":
        return isinstance(value, str)
    if name in CONTAINERS or name in ENUMS or name in STRUCTS or name in _SMALL_REGISTERS:
        return isinstance(actual, CType) and actual.name == name
    return isinstance(actual, DType)  # A scalar of a template type.


def to_plain(parameter: Parameter, value: Value, types: Types, warn: Warn) -> Any:
    """The value must fit the parameter."""
    if isinstance(value, Tensor):
        return Pointer(value) if parameter.is_pointer else value
    if isinstance(value, Number):
        return _number(parameter, value, types, warn)
    if isinstance(value, Register):
        return value.tensor
    if isinstance(value, Handle):
        return value.target
    if isinstance(value, Enumerator):
        return MODES.get(value, value.name)
    if isinstance(value, Items) and parameter.is_array:
        element = Parameter(parameter.name, parameter.type)
        return tuple(_member(element, item, types, warn) for item in value.items)
    if isinstance(value, Items | Struct):
        return _struct(STRUCTS[parameter.type], value, types, warn)
    if isinstance(value, Pointer) and not parameter.is_pointer:
        return value.address
    if isinstance(value, Unset):
        if not (parameter.is_reference and value.type == MASK_REG):
            raise OpcheckError(f"{value.name} is read before it has a value", "initialise it first")
        return None
    return value


def from_plain(type_name: str, plain: Any) -> Value:
    """A handler's result, or its new value for a reference parameter."""
    if isinstance(plain, int):
        return converted(Number(INT64, int(plain)), SCALAR_TYPES[type_name])
    if hasattr(plain, "pattern"):
        return Number.of(plain)
    result: Value = plain
    return result


def default_of(parameter: Parameter) -> Value:
    text = parameter.default
    assert text is not None
    if text in CONSTANTS:
        return CONSTANTS[text].value
    if parameter.type in ENUMS:
        return Enumerator(parameter.type, text)
    if parameter.type in STRUCTS:
        return Struct(parameter.type, {})
    if text in ("true", "false"):
        return Number(BOOL, int(text == "true"))
    number = Number(INT64, int(text, 0))
    return converted(number, SCALAR_TYPES.get(parameter.type, INT64))


def _number(parameter: Parameter, number: Number, types: Types, warn: Warn) -> Any:
    declared = SCALAR_TYPES.get(parameter.type)
    dtype = declared or types.get(parameter.type, number.dtype)
    assert isinstance(dtype, DType)
    if number.dtype is not dtype:
        before, number = number, converted(number, dtype)
        if is_surprising(before, number):
            warn(f"{parameter.name}: {before.raw} does not fit {dtype} and becomes {number.raw}")
    if declared is None or dtype.is_float:
        return number.scalar
    return bool(number.raw) if dtype is BOOL else number.raw


def _struct(struct: StructType, value: Items | Struct, types: Types, warn: Warn) -> Arguments:
    if isinstance(value, Struct):
        given = value.fields
    else:
        given = {field.name: item for field, item in zip(struct.fields, value.items, strict=False)}
    return Arguments(
        **{
            field.name: _member(field, given.get(field.name) or default_of(field), types, warn)
            for field in struct.fields
        }
    )


def _member(field: Parameter, value: Value, types: Types, warn: Warn) -> Any:
    if not fits(field, value):
        raise OpcheckError(
            f"{field.name} needs {field.type_text}, not {type_of(value)}",
            "check the types, and the order of the values",
        )
    return to_plain(field, value, types, warn)
