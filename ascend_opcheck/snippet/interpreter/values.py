"""What expressions evaluate to, and the places that hold them."""

from __future__ import annotations

from collections import deque
from dataclasses import dataclass, field
from typing import TypeAlias

from ascend_opcheck.ascendc import values
from ascend_opcheck.ascendc.numbers import Number
from ascend_opcheck.ascendc.values import CType, Enumerator, Pointer, Register, Type
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.vector.registers.masks import MaskRegister
from ascend_opcheck.device.vector.registers.unaligned import UnalignedRegister
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.snippet.parsing.syntax import SyntaxNode

AUTO, VOID = CType("auto"), CType("void")


@dataclass(frozen=True)
class StructVariable:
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

    definitions: tuple[SyntaxNode, ...]
    templates: tuple[Value, ...] = ()


@dataclass(eq=False)
class SnippetPool:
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
    | UnalignedRegister
    | Enumerator
    | StructVariable
    | CArray
    | Braces
    | Function
    | SnippetPool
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
class TensorElement:
    """One element of a tensor, as `t(i)` or `address[i]` names it."""

    tensor: Tensor
    index: int


Place: TypeAlias = Cell | TensorElement


def type_of(value: Value) -> Type:
    match value:
        case StructVariable():
            return CType(value.name)
        case CArray():
            return CType(f"an array of {value.element}")
        case Braces():
            return CType("a list in braces")
        case Function():
            return CType("a function")
        case SnippetPool():
            return CType("TQue")
    return values.type_of(value)


def temporary(value: Value) -> Cell:
    return Cell("", AUTO, value, constant=True)


def cells_within(value: Value | None) -> list[Cell]:
    if isinstance(value, StructVariable):
        return list(value.fields.values())
    return value.cells if isinstance(value, CArray) else []
