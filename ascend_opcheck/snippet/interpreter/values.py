"""What expressions evaluate to, and the places that hold them."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field
from typing import TypeAlias

from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.registers import MaskRegister
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.snippet.interpreter.arithmetic import Number
from ascend_opcheck.snippet.parsing.syntax import Node


@dataclass(frozen=True)
class CType:
    """Any type but a scalar's."""

    name: str
    element: DType | None = None

    def __str__(self) -> str:
        if self.name == "pointer":
            return f"{self.element or 'void'}*"
        return f"{self.name}<{self.element}>" if self.element else self.name


Type: TypeAlias = DType | CType
AUTO, VOID, MASK_REG = CType("auto"), CType("void"), CType("MaskReg")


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
        if self.offset < 0:
            raise DeviceError(
                Rule.OUT_OF_BOUNDS,
                f"the address is {-self.offset} elements before the start of {self.base.name}",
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
    fields: dict[str, Cell]


@dataclass(frozen=True)
class CArray:
    element: Type
    cells: list[Cell]


@dataclass(frozen=True)
class Braces:
    """A list that takes its type from where it goes."""

    items: tuple[Value, ...]


@dataclass(frozen=True)
class Function:
    """The program's own definitions of one name, and the template arguments given so far."""

    definitions: tuple[Node, ...]
    templates: tuple[Value, ...] = ()


@dataclass(eq=False)
class Pool:
    """A pipe, queue, buffer or allocator."""

    name: str
    size: int | None = None
    """Bytes in each tensor, once InitBuffer has said."""
    depth: int = 2
    queued: deque[Tensor | None] = field(default_factory=deque)
    """None stands for tensors that overflowed the queue."""
    block: Tensor | None = None
    """The bytes that every `Get` views."""


Value: TypeAlias = (
    Number
    | Tensor
    | Pointer
    | Register
    | MaskRegister
    | Enumerator
    | Struct
    | CArray
    | Braces
    | Function
    | Pool
    | DType
    | CType
    | str
)
NOTHING = Enumerator("void", "")
"""The result of a call that has none."""


@dataclass(slots=True, eq=False)
class Cell:
    """A variable, a field, an array element, or with no name a temporary."""

    name: str
    type: Type
    value: Value | None = None
    constant: bool = False


@dataclass(frozen=True)
class Element:
    """One element of a tensor, as `t(i)` or `address[i]` names it."""

    tensor: Tensor
    index: int


Place: TypeAlias = Cell | Element

_PLAIN_TYPES: dict[type, CType] = {
    MaskRegister: MASK_REG,
    Braces: CType("a list in braces"),
    Function: CType("a function"),
    Pool: CType("TQue"),
    str: CType("a string"),
}


def type_of(value: Value) -> Type:
    match value:
        case Number():
            return value.dtype
        case Tensor():
            return CType("LocalTensor", value.dtype)
        case Pointer():
            return CType("pointer", value.base.dtype)
        case Register():
            return CType("RegTensor", value.tensor.dtype)
        case Enumerator():
            return CType(value.kind)
        case Struct():
            return CType(value.name)
        case CArray():
            return CType(f"an array of {value.element}")
        case DType() | CType():
            return CType(f"the type {value}")
    return _PLAIN_TYPES[type(value)]


def temporary(value: Value) -> Cell:
    return Cell("", AUTO, value, constant=True)


def cells_within(value: Value | None) -> list[Cell]:
    if isinstance(value, Struct):
        return list(value.fields.values())
    return value.cells if isinstance(value, CArray) else []
