"""A value to a type: initialisation, assignment, argument passing and casts."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import replace

from ascend_opcheck.ascendc.apis.common import MODES
from ascend_opcheck.ascendc.numbers import Number, converted, is_surprising
from ascend_opcheck.ascendc.table import STRUCTS
from ascend_opcheck.ascendc.values import UNALIGN_REG, CType, Enumerator, Pointer, Register, Type
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.device.vector.registers.contents import is_pair
from ascend_opcheck.device.vector.registers.unaligned import UnalignedRegister
from ascend_opcheck.errors import OpcheckError, counted
from ascend_opcheck.numerics.dtypes import INT32, UINT8, UINT32, UINT64, DType
from ascend_opcheck.snippet.interpreter.machine import Machine
from ascend_opcheck.snippet.interpreter.values import (
    AUTO,
    NOTHING,
    VOID,
    Braces,
    CArray,
    Cell,
    Function,
    Place,
    SnippetPool,
    StructVariable,
    TensorElement,
    Value,
    type_of,
)
from ascend_opcheck.snippet.limits import CALL_STEPS, MAX_ARRAY_LENGTH, SLOW_OPERATION_STEPS
from ascend_opcheck.snippet.vocabulary import struct_defaults


def convert(machine: Machine, value: Value, target: Type, what: str) -> Value:
    """An implicit conversion, which copies what C++ would copy. `what` names the destination."""
    if isinstance(value, Braces):
        return construct(machine, target, value.items, what)
    if isinstance(target, DType):
        return to_number(machine, value, target, what)
    if target == AUTO and value is not NOTHING and not isinstance(value, DType | CType | Function):
        target_type = type_of(value)
        return value if isinstance(value, CArray) else convert(machine, value, target_type, what)
    if target.name == "pointer":
        if isinstance(value, Tensor):
            value = Pointer(value)
        if isinstance(value, Pointer) and target.element is None:
            return value
        if isinstance(value, SnippetPool) or (
            isinstance(value, CArray) and value.element is target.element
        ):
            return value
    if type_of(value) != target:
        raise mismatch(what, target, value)
    if isinstance(value, StructVariable):
        return new_struct(
            machine, value.name, {name: machine.load(cell) for name, cell in value.fields.items()}
        )
    if isinstance(value, Register):
        copy = new_register(machine, what, value.tensor.dtype, is_pair(value.tensor))
        machine.device.reg.assign(copy.tensor, value.tensor)
        return copy
    return value


def mismatch(what: str, wanted: object, value: Value) -> OpcheckError:
    return OpcheckError(
        f"{what} needs {wanted}, not {type_of(value)}",
        "check the types, and the order of arguments",
    )


def to_number(machine: Machine, value: Value, dtype: DType, what: str) -> Number:
    if isinstance(value, Pointer) and dtype.bits == 64 and not dtype.is_float:
        return Number(dtype, value.address)  # On a device, GetPhyAddr returns an integer.
    if not isinstance(value, Number):
        raise mismatch(what, dtype, value)
    if dtype.is_float and value.dtype is not dtype:
        machine.spend(SLOW_OPERATION_STEPS)
    result = converted(value, dtype)
    if is_surprising(value, result):
        machine.warn_wrapped(f"{what}: {value.raw} does not fit {dtype} and becomes {result.raw}")
    return result


def to_integer(value: Value, what: str) -> int:
    if not isinstance(value, Number) or value.dtype.is_float:
        raise mismatch(what, "an integer", value)
    return value.raw


def cast(machine: Machine, value: Value, target: Type) -> Value:
    if isinstance(target, DType):
        if isinstance(value, Pointer):
            value = Number(UINT64, value.address)
        elif isinstance(value, Enumerator) and value in MODES:
            value = Number(INT32, MODES[value].value)
        # A wide cast is deliberate, but a narrow one is how a repeat count gets lost.
        if isinstance(value, Number) and target.bits > 16:
            if target.is_float:
                machine.spend(SLOW_OPERATION_STEPS)
            return converted(value, target)
    elif target == VOID:
        return NOTHING
    elif target.name == "pointer" and isinstance(value, Number | Pointer | Tensor):
        return _retyped(machine, value, target.element or UINT8)
    elif target.name == "RegTensor" and target.element and isinstance(value, Register):
        if target.is_pair != is_pair(value.tensor):
            raise NotModelled("a cast between RegTraits", "convert with Reg::Cast")
        return Register(value.tensor.reinterpret(target.element))
    elif isinstance(value, Number) and not value.dtype.is_float:
        for enumerator, mode in MODES.items():
            if (enumerator.kind, mode.value) == (target.name, value.raw):
                return enumerator
    return convert(machine, value, target, "the cast")


def _retyped(machine: Machine, value: Number | Pointer | Tensor, dtype: DType) -> Pointer:
    if isinstance(value, Number):
        value = machine.storage.pointer_to(to_integer(value, "an address"))
    pointer = Pointer(value) if isinstance(value, Tensor) else value
    offset, skew = divmod(pointer.address - pointer.base.address, dtype.size)
    return Pointer(pointer.base.reinterpret(UINT8).at(skew).reinterpret(dtype), offset)


def construct(machine: Machine, target: Type, items: Sequence[Value], what: str) -> Value:
    """`Type{items}` or `Type(items)`."""
    if isinstance(target, DType):
        if not items:
            return Number(target, 0)
    elif len(items) == 1 and type_of(items[0]) == target:
        pass
    elif target.name in STRUCTS:
        return _struct(machine, target.name, items)
    elif target.name == "LocalTensor" and target.element and len(items) == 3:
        return _placed_tensor(machine, target.element, items, what)
    elif not items and (value := default_value(machine, target, what)) is not None:
        return value
    if len(items) != 1:
        raise OpcheckError(
            f"{what}: {target} cannot be made from {len(items)} values", "give it one value"
        )
    return convert(machine, items[0], target, what)


def default_value(machine: Machine, target: Type, name: str) -> Value | None:
    """What a declaration without an initialiser holds; None if reading it is a mistake."""
    if isinstance(target, DType):
        return None
    if target in (AUTO, VOID):
        raise OpcheckError(f"{name} cannot be {target} without a value", "give it a type")
    if target.name in STRUCTS:
        return _struct(machine, target.name, ())
    if target.name == "TQue":
        return SnippetPool(name)
    if target == UNALIGN_REG:
        return UnalignedRegister()
    if target.name == "RegTensor" and target.element:
        return new_register(machine, name, target.element, target.is_pair)
    if target.name == "LocalTensor" and target.element:
        return machine.storage.attach(name, target.element)
    return None


def new_register(machine: Machine, name: str, dtype: DType, as_pair: bool) -> Register:
    machine.reach_device(machine.at, SLOW_OPERATION_STEPS)
    registers = machine.device.reg
    return Register(registers.pair(name, dtype) if as_pair else registers.vector(name, dtype))


def new_array(
    machine: Machine, name: str, element: Type, length: int | None, start: Value | None
) -> CArray:
    if start is not None and not isinstance(start, Braces):
        raise mismatch(name, "a list in braces", start)
    items = start.items if start else ()
    length = len(items) if length is None else length
    if not max(len(items), 1) <= length <= MAX_ARRAY_LENGTH:
        raise OpcheckError(
            f"{name} has a length of {length} and {counted(len(items), 'value')}",
            f"use a length from 1 to {MAX_ARRAY_LENGTH} that holds them all",
        )
    machine.spend(length)
    cells = [Cell(f"{name}[{index}]", element) for index in range(length)]
    for index, cell in enumerate(cells):
        if start is None:
            cell.value = default_value(machine, element, cell.name)
        else:
            cell.value = construct(machine, element, items[index : index + 1], cell.name)
    return CArray(element, cells)


def _struct(machine: Machine, name: str, items: Sequence[Value]) -> StructVariable:
    declared, names = STRUCTS[name], list(struct_defaults(name))
    if not declared.takes(len(items)):
        count = min(declared.constructors or [len(names)])
        raise OpcheckError(
            f"{name} takes {counted(count, 'value')}, not {len(items)}",
            f"give {', '.join(names[:count])}",
        )
    return new_struct(machine, name, dict(zip(names, items, strict=False)))


def new_struct(machine: Machine, name: str, given: Mapping[str, Value]) -> StructVariable:
    """The fields that are not given have their defaults."""
    defaults = struct_defaults(name)
    machine.spend(len(defaults))
    fields = {field: Cell(field, type_of(value), value) for field, value in defaults.items()}
    for field, item in given.items():
        fields[field].value = convert(machine, item, fields[field].type, field)
    return StructVariable(name, fields)


def _placed_tensor(machine: Machine, dtype: DType, items: Sequence[Value], name: str) -> Tensor:
    position = items[0]
    if not (isinstance(position, Enumerator) and position.kind == "TPosition"):
        raise mismatch(f"the position of {name}", "TPosition", position)
    address, length = (to_number(machine, item, UINT32, name).raw for item in items[1:])
    machine.reach_device(machine.at, CALL_STEPS)
    if attached := machine.storage.attach(name, dtype):
        return replace(attached, position=position.name)
    return machine.storage.place(name, dtype, position.name, address, length)


def store(machine: Machine, place: Place, value: Value) -> None:
    if isinstance(place, TensorElement):
        tensor = place.tensor
        number = to_number(machine, value, tensor.dtype, f"an element of {tensor.name}")
        machine.reach_device(machine.at, SLOW_OPERATION_STEPS)
        machine.device.set_value(tensor, place.index, number.scalar)
    elif place.constant or isinstance(place.value, CArray | DType | CType):
        raise OpcheckError(
            f"{place.name or 'this value'} cannot be changed",
            "use a variable that is not const, or one element of an array",
        )
    elif isinstance(place.value, Register) and isinstance(value, Register):
        if type_of(value) != place.type:
            raise mismatch(place.name, place.type, value)
        machine.device.reg.assign(place.value.tensor, value.tensor)
    else:
        place.value = convert(machine, value, place.type, place.name)
