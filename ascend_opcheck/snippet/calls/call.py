"""One call of a built-in function, with its arguments converted on request."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from typing import TypeVar

from ascend_opcheck.ascendc.numbers import Number
from ascend_opcheck.ascendc.values import CType, Type
from ascend_opcheck.device.core import Core
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.snippet.interpreter.conversions import (
    mismatch,
    store,
    to_number,
)
from ascend_opcheck.snippet.interpreter.machine import Machine
from ascend_opcheck.snippet.interpreter.values import Place, Value

_Kind = TypeVar("_Kind")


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
    def device(self) -> Core:
        return self.machine.device

    def refuse(self, cause: str, fix: str) -> OpcheckError:
        return OpcheckError(f"{self.name} {cause}", fix, self.machine.locate(self.at))

    def expect(self, *shapes: str) -> list[str]:
        """The parameter names of the first overload that has as many as the call."""
        for shape in shapes:
            names = shape.split()
            if len(names) == len(self.places):
                return names
        counted = "1 argument" if len(self) == 1 else f"{len(self)} arguments"
        raise self.refuse(
            f"does not take {counted}",
            "write " + " or ".join(f"{self.name}({', '.join(shape.split())})" for shape in shapes),
        )

    def type_argument(self) -> Type | None:
        """The one template argument of a cast, or of min or max, if it is given."""
        if not self.templates:
            return None
        if len(self.templates) > 1 or not isinstance(self.templates[0], DType | CType):
            raise self.refuse("does not take these template arguments", f"write {self.name}<T>")
        return self.templates[0]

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

    def number(self, index: int, dtype: DType, parameter: str = "") -> Number:
        what = f"{parameter} of {self.name}" if parameter else self.describe(index)
        return to_number(self.machine, self.value(index), dtype, what)

    def integer(self, index: int, dtype: DType, parameter: str = "") -> int:
        return self.number(index, dtype, parameter).raw

    def describe(self, index: int) -> str:
        return f"argument {index + 1} of {self.name}"
