"""What an entry of the API table states, in the vendor's own notation.

A prototype is written as in C++, without `const`, and with `&` only where the call changes its
argument. The result type may be left out if it is `void`:

    MaskReg UpdateMask<typename T>(uint32_t& scalarValue)
"""

from __future__ import annotations

import re
from collections.abc import Callable, Iterable
from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, cached_property
from types import SimpleNamespace
from typing import Any, TypeAlias

from ascend_opcheck.ascendc.values import Value
from ascend_opcheck.device.core import Core
from ascend_opcheck.numerics import dtypes
from ascend_opcheck.numerics.dtypes import DType

SCALAR_TYPES: dict[str, DType] = {
    **{f"{dtype}_t": dtype for dtype in (*dtypes.INTEGERS, dtypes.BFLOAT16)},
    **{str(dtype): dtype for dtype in (dtypes.HALF, dtypes.FLOAT, dtypes.DOUBLE, dtypes.BOOL)},
    "float16_t": dtypes.HALF,
    "float32_t": dtypes.FLOAT,
    "size_t": dtypes.UINT64,
    "uintptr_t": dtypes.UINT64,
    "event_t": dtypes.INT32,
    "TEventID": dtypes.INT8,
}
_PROTOTYPE = re.compile(r"(?:(\S+) )?(?:<(.*?)>)?\((.*)\)")
_PARAMETER = re.compile(r"(\w+)(?:<(\w+)>)?(\*)?(&)? (\w+)(\[\])?(?: = (.+))?")


class Arguments(SimpleNamespace):
    """A call's template arguments and arguments, by their parameters' names, as plain values.

    | Declared as | Arrives as |
    |---|---|
    | an integer type, bool | int, bool |
    | a float type, or a template type such as T | Scalar |
    | `typename` | DType |
    | LocalTensor, GlobalTensor, RegTensor | Tensor |
    | a pointer; MaskReg; UnalignReg | Pointer; MaskRegister; UnalignedRegister |
    | RoundMode, CMPMODE, SELMODE; any other enum | that mode; the member's name |
    | a struct; an array | Arguments; a tuple |

    `api` is the name that was called. A handler assigns to a reference parameter to change it.
    """

    def get(self, name: str, default: Any = None) -> Any:
        """For a parameter that only some of a handler's overloads have."""
        return vars(self).get(name, default)


Handler: TypeAlias = Callable[[Core, Arguments], object]
"""Carries a call out, and returns its result as a plain value."""


@dataclass(frozen=True)
class Parameter:
    """Of a function or a template; or a field of a struct."""

    name: str
    type: str
    element: str | None = None
    is_pointer: bool = False
    is_reference: bool = False
    is_array: bool = False
    default: str | None = None

    @staticmethod
    @cache  # Each run of a kernel reads the whole table, in which most lists occur many times.
    def parse_list(text: str) -> tuple[Parameter, ...]:
        return tuple(Parameter._parse(each.strip()) for each in text.split(",") if each.strip())

    @classmethod
    def _parse(cls, text: str) -> Parameter:
        match = _PARAMETER.fullmatch(text)
        if match is None:
            raise ValueError(f"{text!r} is no parameter")
        type_name, element, star, ampersand, name, brackets, default = match.groups()
        return cls(name, type_name, element, bool(star), bool(ampersand), bool(brackets), default)

    @property
    def type_text(self) -> str:
        text = f"{self.type}<{self.element}>" if self.element else self.type
        if self.is_pointer:
            text += "*"
        return f"{text}[]" if self.is_array else text


class Use(Enum):
    """Where an API can be called."""

    ANYWHERE = auto()
    KERNELS = auto()
    """It needs global memory or several cores, which a snippet lacks."""
    ORDERING = auto()
    """It only orders work. A snippet runs in order anyway, so there it does nothing."""


@dataclass(frozen=True, eq=False)
class Overload:
    name: str
    """As in `Add`, `Reg::Add` or `TQue::EnQue`; `::set_flag` lies outside namespace AscendC."""
    text: str
    """The prototype without the name."""
    handler: Handler
    use: Use = Use.ANYWHERE
    declared_by_hand: bool = False
    """Whether a written header declares it, as it must a method or a constexpr function."""

    @cached_property
    def _parts(self) -> tuple[str | None, ...]:
        match = _PROTOTYPE.fullmatch(self.text)
        if match is None:
            raise ValueError(f"{self.name}: {self.text!r} is no prototype")
        return match.groups()

    @property
    def result(self) -> str:
        return self._parts[0] or "void"

    @cached_property
    def templates(self) -> tuple[Parameter, ...]:
        return Parameter.parse_list(self._parts[1] or "")

    @cached_property
    def parameters(self) -> tuple[Parameter, ...]:
        return Parameter.parse_list(self._parts[2] or "")

    @cached_property
    def changes_arguments(self) -> bool:
        return any(parameter.is_reference for parameter in self.parameters)

    def __str__(self) -> str:
        result, templates, parameters = self._parts
        brackets = f"<{templates}>" if templates else ""
        return f"{result or 'void'} {self.name.removeprefix('::')}{brackets}({parameters})"


def overloads(
    names: str,
    handler: Handler,
    *prototypes: str,
    use: Use = Use.ANYWHERE,
    declared_by_hand: bool = False,
) -> list[Overload]:
    """Each of the space-separated names with each prototype. The first that fits a call is taken.

    The word MASK stands for both the contiguous and the bitwise mask parameter.
    """
    texts = []
    for prototype in prototypes:
        if re.search(r"\bMASK\b", prototype):
            for mask in ("uint64_t mask", "uint64_t mask[]"):
                texts.append(re.sub(r"\bMASK\b", mask, prototype))
        else:
            texts.append(prototype)
    return [
        Overload(name, text, handler, use, declared_by_hand)
        for name in names.split()
        for text in texts
    ]


@dataclass(frozen=True)
class EnumType:
    name: str
    """Qualified as an overload's is."""
    members: tuple[str, ...]
    """In the order of their values."""
    is_scoped: bool = True
    aliases: tuple[tuple[str, str], ...] = ()
    """Other names of members, each with the member that it stands for."""


def enum(name: str, members: str | Iterable[str], **options: Any) -> EnumType:
    return EnumType(
        name, tuple(members.split() if isinstance(members, str) else members), **options
    )


@dataclass(frozen=True, eq=False)
class StructType:
    name: str
    text: str
    """Its fields, as parameters that all have defaults. A field of type T makes it a template."""
    constructors: tuple[int, ...] | None = None
    """How many leading fields each constructor takes. An aggregate, with None, takes any number."""
    aliases: tuple[tuple[str, str], ...] = ()
    """Other names of fields, each with the field that it stands for."""

    @cached_property
    def fields(self) -> tuple[Parameter, ...]:
        return Parameter.parse_list(self.text)

    def takes(self, count: int) -> bool:
        if self.constructors is None:
            return count <= len(self.fields)
        return count == 0 or count in self.constructors


@dataclass(frozen=True)
class Constant:
    name: str
    value: Value
    """A number, or a struct, whose missing fields have their defaults."""


Declaration: TypeAlias = Overload | EnumType | StructType | Constant


def unqualified(name: str) -> str:
    """Types and constants are known by their last word; only functions share names."""
    return name.rpartition("::")[2]
