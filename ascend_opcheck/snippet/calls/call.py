"""One call of a built-in function, with its arguments converted on request."""

from __future__ import annotations

from collections.abc import Mapping, Sequence
from dataclasses import dataclass
from typing import TypeVar

from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.model import DeviceModel
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import BOOL, DType
from ascend_opcheck.numerics.modes import Mode
from ascend_opcheck.snippet.interpreter.arithmetic import Number
from ascend_opcheck.snippet.interpreter.conversions import (
    convert,
    mismatch,
    store,
    to_integer,
    to_number,
)
from ascend_opcheck.snippet.interpreter.machine import Machine
from ascend_opcheck.snippet.interpreter.values import (
    CType,
    Enumerator,
    Place,
    Struct,
    Type,
    Value,
    type_of,
)
from ascend_opcheck.snippet.vocabulary import MODE_KINDS, MODES, PLACEHOLDER_TYPES

_Kind = TypeVar("_Kind")
_Mode = TypeVar("_Mode", bound=Mode)

_FLAGS = ("isSetMask", "isReuseSource")
_INTEGER_SLOTS = ("startBit", "endBit", "length")
_TYPE_SLOTS = ("T", "DstT", "SrcT", "SelT", "ScalarT", "Src0", "Src1")


@dataclass(slots=True)
class Call:
    machine: Machine
    name: str
    at: int
    templates: Sequence[Value]
    places: Sequence[Place]
    offsets: Sequence[int]
    """Where each argument stands in the text."""

    def __len__(self) -> int:
        return len(self.places)

    @property
    def device(self) -> DeviceModel:
        return self.machine.device

    def refuse(self, cause: str, fix: str) -> OpcheckError:
        return OpcheckError(f"{self.name} {cause}", fix, self.machine.locate(self.at))

    def expect(self, *shapes: str) -> list[str]:
        """The parameter names of the first overload that has as many as the call."""
        for shape in shapes:
            names = shape.split()
            if len(names) == len(self.places):
                return names
        raise self.refuse(
            f"does not take {len(self)} argument{'s' * (len(self) != 1)}",
            "write " + " or ".join(f"{self.name}({', '.join(shape.split())})" for shape in shapes),
        )

    def template_arguments(self, *shapes: str, required: int = 0) -> dict[str, Value]:
        """The template arguments by parameter name, for the first overload that they fit.

        A parameter is a type, a flag or an integer, or else is named after its enum or struct.
        """
        if not self.templates and not required:
            return {}
        for shape in shapes:
            slots = shape.split()
            if required <= len(self.templates) <= len(slots) and all(
                map(_fits, slots, self.templates)
            ):
                return dict(zip(slots, self.templates, strict=False))
        forms = (f"{self.name}<{', '.join(shape.split())}>" for shape in shapes if shape)
        raise self.refuse(
            "needs more template arguments"
            if len(self.templates) < required
            else "does not take these template arguments in this form",
            "write " + (" or ".join(forms) or "it without them"),
        )

    def check_types(self, templates: Mapping[str, Value], actual: Mapping[str, Type]) -> None:
        """Explicit template types must be those of the operands."""
        for slot, given in templates.items():
            if slot in actual and given != actual[slot] and given not in PLACEHOLDER_TYPES:
                raise self.refuse(
                    f"is given {given} as its {slot}, but the operand is {actual[slot]}",
                    f"write {actual[slot]}, or leave the template arguments to be deduced",
                )

    def element_type(self, templates: Mapping[str, Value]) -> DType:
        dtype = templates.get("T")
        if not isinstance(dtype, DType):
            raise self.refuse("needs an element type", f"write {self.name}<half>, or another")
        return dtype

    def value(self, index: int) -> Value:
        self.machine.at = self.offsets[index]
        return self.machine.load(self.places[index])

    def assign(self, index: int, value: Value) -> None:
        """Write through a reference parameter."""
        self.machine.at = self.offsets[index]
        store(self.machine, self.places[index], value)

    def of_kind(self, index: int, kind: type[_Kind], wanted: str) -> _Kind:
        value = self.value(index)
        if not isinstance(value, kind):
            raise mismatch(self.describe(index), wanted, value)
        return value

    def tensor(self, index: int) -> Tensor:
        return self.of_kind(index, Tensor, "a LocalTensor")

    def number(self, index: int, dtype: DType, parameter: str = "") -> Number:
        what = f"{parameter} of {self.name}" if parameter else self.describe(index)
        return to_number(self.machine, self.value(index), dtype, what)

    def integer(self, index: int, dtype: DType, parameter: str = "") -> int:
        return self.number(index, dtype, parameter).raw

    def mode(self, index: int, kind: type[_Mode]) -> _Mode:
        value = self.value(index)
        mode = MODES.get(value) if isinstance(value, Enumerator) else None
        if not isinstance(mode, kind):
            raise mismatch(self.describe(index), MODE_KINDS[kind], value)
        return mode

    def fields(self, index: int, struct: str) -> tuple[int, ...]:
        """The integer fields of a parameter struct, in order."""
        value = convert(self.machine, self.value(index), CType(struct), self.describe(index))
        assert isinstance(value, Struct)
        return tuple(to_integer(self.machine.load(cell), struct) for cell in value.fields.values())

    def describe(self, index: int) -> str:
        return f"argument {index + 1} of {self.name}"


def _fits(slot: str, value: Value) -> bool:
    if slot in _TYPE_SLOTS:
        return isinstance(value, DType | CType)
    if slot in _FLAGS:
        return isinstance(value, Number) and (value.dtype is BOOL or value.value in (0, 1))
    if slot in _INTEGER_SLOTS:
        return isinstance(value, Number) and not value.dtype.is_float
    return isinstance(value, Enumerator | Struct) and type_of(value) == CType(slot)


def settings_of(templates: Mapping[str, Value]) -> dict[str, Value | None]:
    """The template arguments, and beside them the fields of any that is a struct."""
    settings: dict[str, Value | None] = dict(templates)
    for value in templates.values():
        if isinstance(value, Struct):
            settings |= {name: cell.value for name, cell in value.fields.items()}
    return settings


def integer_setting(settings: Mapping[str, Value | None], name: str, default: int) -> int:
    value = settings.get(name)
    return value.raw if isinstance(value, Number) else default


def named_setting(settings: Mapping[str, Value | None], name: str, default: str) -> str:
    value = settings.get(name)
    return value.name if isinstance(value, Enumerator) else default


def mode_setting(settings: Mapping[str, Value | None], default: _Mode) -> _Mode:
    value = settings.get(MODE_KINDS[type(default)])
    mode = MODES.get(value) if isinstance(value, Enumerator) else None
    return mode if isinstance(mode, type(default)) else default
