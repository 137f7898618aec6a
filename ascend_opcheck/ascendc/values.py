"""The values that a front end passes to an API, and gets back."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass
from typing import TypeAlias

from ascend_opcheck.ascendc.numbers import Number
from ascend_opcheck.device.memory.tensor import Space, Tensor
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.registers.contents import is_pair
from ascend_opcheck.device.vector.registers.masks import MaskRegister
from ascend_opcheck.device.vector.registers.unaligned import UnalignedRegister
from ascend_opcheck.errors import counted
from ascend_opcheck.numerics.dtypes import DType


@dataclass(frozen=True)
class CType:
    """Any type but a scalar's."""

    name: str
    element: DType | None = None
    is_pair: bool = False
    """For a RegTensor, whether it has RegTraitNumTwo."""

    def __str__(self) -> str:
        if self.is_pair:
            return f"{self.name}<{self.element}, RegTraitNumTwo>"
        if self.name == "pointer":
            return f"{self.element or 'void'}*"
        return f"{self.name}<{self.element}>" if self.element else self.name


Type: TypeAlias = DType | CType
MASK_REG = CType("MaskReg")
UNALIGN_REG = CType("UnalignReg")
PLACEHOLDER_TYPES = (CType("DefaultType"), CType("BinaryDefaultType"))
"""Given as a template argument, these leave the type to be deduced."""
REDUCE_PATTERNS = (CType("Pattern::Reduce::AR"), CType("Pattern::Reduce::RA"))
"""Template arguments that say which axis of a matrix is reduced (R), and which is kept (A)."""


@dataclass(frozen=True)
class Pointer:
    """An address that remembers its tensor, so that the device can check bounds."""

    base: Tensor
    offset: int = 0

    @property
    def address(self) -> int:
        return self.base.address + self.offset * self.base.dtype.size

    def moved(self, elements: int) -> Pointer:
        return Pointer(self.base, self.offset + elements)

    def view(self) -> Tensor:
        # The door checks a view of an allocation. Any other would not know where its tensor began.
        if self.offset < 0 and self.base.allocation is None:
            raise DeviceError(
                Rule.OUT_OF_BOUNDS,
                f"the address is {counted(-self.offset, 'element')} before the start of "
                f"{self.base.name}",
                "use an offset of 0 or more",
            )
        return self.base.at(self.offset)


@dataclass(frozen=True)
class Register:
    tensor: Tensor


@dataclass(frozen=True)
class Enumerator:
    kind: str
    name: str


@dataclass(frozen=True)
class Struct:
    name: str
    fields: Mapping[str, Value]


@dataclass(frozen=True)
class Items:
    """An array, or a list in braces, which takes its type from where it goes."""

    items: tuple[Value, ...]
    element: Type | None = None
    """An array's."""


@dataclass(frozen=True, eq=False)
class Handle:
    """An object that the model keeps, such as a queue. A kind of None fits any class."""

    kind: str | None
    target: object


@dataclass(frozen=True)
class Unset:
    """A variable that has no value yet, which an API may give it through a reference."""

    name: str
    type: Type


Value: TypeAlias = (
    Number
    | Tensor
    | Pointer
    | Register
    | MaskRegister
    | UnalignedRegister
    | Enumerator
    | Struct
    | Items
    | Handle
    | Unset
    | DType
    | CType
    | str
)


def type_of(value: Value) -> Type:
    match value:
        case Number():
            return value.dtype
        case Tensor():
            is_global = value.memory.space is Space.GLOBAL
            return CType("GlobalTensor" if is_global else "LocalTensor", value.dtype)
        case Pointer():
            return CType("pointer", value.base.dtype)
        case Register():
            return CType("RegTensor", value.tensor.dtype, is_pair(value.tensor))
        case MaskRegister():
            return MASK_REG
        case UnalignedRegister():
            return UNALIGN_REG
        case Enumerator():
            return CType(value.kind)
        case Struct():
            return CType(value.name)
        case Items(element=None):
            return CType("a list in braces")
        case Items():
            return CType(f"an array of {value.element}")
        case Handle():
            return CType(value.kind or "an object")
        case Unset():
            return value.type
        case str():
            return CType("a string")
    return CType(f"the type {value}")
