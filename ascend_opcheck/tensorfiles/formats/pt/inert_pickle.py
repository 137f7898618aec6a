"""Reads a pickle as plain data: nothing is imported, called, built or hashed.

`pickle.Unpickler` with an allow-list would still let a file exhaust memory through a memo index,
or overflow the C stack through a deeply nested key.
"""

from __future__ import annotations

import warnings
from collections.abc import Callable
from dataclasses import dataclass, field
from typing import Any

_CONSTANTS = {"NONE": None, "NEWTRUE": True, "NEWFALSE": False, "EMPTY_TUPLE": ()}
_TUPLE_SIZES = {"TUPLE1": 1, "TUPLE2": 2, "TUPLE3": 3}
_LITERALS = frozenset(
    {
        *("INT", "BININT", "BININT1", "BININT2", "LONG", "LONG1", "FLOAT", "BINFLOAT"),
        *("BINUNICODE", "SHORT_BINUNICODE", "BINSTRING", "SHORT_BINSTRING"),
        *("BINBYTES", "SHORT_BINBYTES"),
    }
)


class PickleError(Exception):
    """The pickle is malformed, or uses an instruction that tensors do not need."""


@dataclass(frozen=True)
class PickledName:
    """A class or function that the pickle refers to."""

    path: str


@dataclass(eq=False)
class PickledCall:
    """A call that the pickle asks for, with the keys and values that it then stores in turn."""

    function: str
    arguments: tuple[Any, ...] = ()
    items: list[Any] = field(default_factory=list)


@dataclass(eq=False)
class PersistentId:
    """A reference to something outside the pickle."""

    key: Any


def load(data: bytes, check_name: Callable[[str], None]) -> Any:
    """The pickled value, with each dict as a call of `dict`. `check_name` may raise to refuse."""
    import pickletools

    machine = _Machine(check_name)
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            for opcode, argument, _ in pickletools.genops(data):
                machine.step(opcode.name, argument)
        (value,) = machine.stack
    except (ValueError, LookupError, OverflowError):
        raise PickleError("its pickle is cut off or malformed") from None
    return value


class _Machine:
    def __init__(self, check_name: Callable[[str], None]) -> None:
        self.check_name = check_name
        self.stack: list[Any] = []
        self.marks: list[int] = []
        self.memo: dict[int, Any] = {}

    def step(self, opcode: str, argument: Any) -> None:
        stack = self.stack
        match opcode:
            case "PROTO" | "FRAME" | "STOP":
                pass
            case _ if opcode in _LITERALS:
                stack.append(argument)
            case _ if opcode in _CONSTANTS:
                stack.append(_CONSTANTS[opcode])
            case "MARK":
                self.marks.append(len(stack))
            case "BINPUT" | "LONG_BINPUT":
                self.memo[argument] = stack[-1]
            case "MEMOIZE":
                self.memo[len(self.memo)] = stack[-1]
            case "BINGET" | "LONG_BINGET":
                stack.append(self.memo[argument])
            case "TUPLE":
                stack.append(tuple(self._pop_marked()))
            case _ if opcode in _TUPLE_SIZES:
                stack.append(tuple(self._pop(_TUPLE_SIZES[opcode])))
            case "EMPTY_LIST" | "EMPTY_SET":
                stack.append([])
            case "APPEND" | "APPENDS" | "ADDITEMS":
                items = self._pop(1) if opcode == "APPEND" else self._pop_marked()
                _expect(stack[-1], list).extend(items)
            case "EMPTY_DICT":
                stack.append(PickledCall("dict"))
            case "SETITEM" | "SETITEMS":
                items = self._pop(2) if opcode == "SETITEM" else self._pop_marked()
                _expect(stack[-1], PickledCall).items.extend(items)
            case "GLOBAL" | "STACK_GLOBAL":
                parts = argument.split(" ") if opcode == "GLOBAL" else self._pop(2)
                path = ".".join(_expect(part, str) for part in parts)
                self.check_name(path)
                stack.append(PickledName(path))
            case "REDUCE":
                function, arguments = self._pop(2)
                stack.append(
                    PickledCall(_expect(function, PickledName).path, _expect(arguments, tuple))
                )
            case "BUILD":  # Attributes, such as a state dict's versions, hold no elements.
                stack.pop()
            case "BINPERSID":
                stack.append(PersistentId(stack.pop()))
            case _:
                raise PickleError(f"its pickle uses {opcode}, which tensors do not need")

    def _pop(self, count: int) -> list[Any]:
        return [self.stack.pop() for _ in range(count)][::-1]

    def _pop_marked(self) -> list[Any]:
        return self._pop(len(self.stack) - self.marks.pop())


def _expect(value: Any, kind: type) -> Any:
    if not isinstance(value, kind):
        raise ValueError(kind)
    return value
