"""The state of one run: variables, the current place in the text, and the steps taken."""

from __future__ import annotations

from collections.abc import Callable, Iterator, Mapping
from typing import TypeAlias

from ascend_opcheck.ascendc.apis.common import enumerator_of
from ascend_opcheck.ascendc.numbers import Number, boolean, rounded
from ascend_opcheck.ascendc.values import CType, Pointer
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Scalar, Tensor
from ascend_opcheck.device.rules import Rule
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.numerics.dtypes import DOUBLE, INT32, INT64, UINT32, UINT64, DType
from ascend_opcheck.numerics.modes import Mode
from ascend_opcheck.snippet.calls.storage import Storage
from ascend_opcheck.snippet.interpreter.values import (
    Cell,
    Place,
    SnippetPool,
    TensorElement,
    Value,
    cells_within,
    type_of,
)
from ascend_opcheck.snippet.limits import MAX_STEPS, SLOW_OPERATION_STEPS

Variable: TypeAlias = Tensor | Scalar | int | float | bool | DType | Mode
Scope: TypeAlias = dict[str, Cell]


class Machine:
    def __init__(self, device: Core, locate: Callable[[int], Location]) -> None:
        self.device = device
        self.locate = locate
        self.at = 0
        """The offset that errors and warnings point at."""
        self.supplied: Scope = {}
        self.scopes: list[Scope] = [self.supplied, {}]
        """What the running code can see, outermost first: the case's names, then the top level."""
        self.callers: list[list[Scope]] = []
        self.storage = Storage(device, self._tensors_in_use)
        self._steps_left = MAX_STEPS

    def supply(self, variables: Mapping[str, Variable]) -> None:
        for given_name, variable in variables.items():
            name = given_name.removeprefix("this->").replace("->", ".")
            value = _value_of(name, variable)
            self.supplied[name] = Cell(name, type_of(value), value)
            if isinstance(value, Tensor):
                self.storage.case_tensors[name] = value
            elif name == "count" and isinstance(variable, int):
                self.storage.count = variable

    def find(self, name: str) -> Cell | None:
        for scope in reversed(self.scopes):
            if name in scope:
                return scope[name]
        if name.startswith("this->"):
            member = name.removeprefix("this->")
            return self.supplied.get(member) or self.scopes[1].get(member)
        return None

    def declare(self, name: str, cell: Cell) -> None:
        if name in self.scopes[-1]:
            raise OpcheckError(
                f"{name} is already declared here", "rename it, or drop the type to assign to it"
            )
        self.scopes[-1][name] = cell

    def load(self, place: Place) -> Value:
        if isinstance(place, TensorElement):
            self.reach_device(self.at, SLOW_OPERATION_STEPS)
            return Number.of(self.device.get_value(place.tensor, place.index))
        if place.value is not None:
            return place.value
        if isinstance(place.type, CType) and place.type.name == "LocalTensor":
            raise OpcheckError(
                f"the case has no tensor named {place.name}, and the program gives it no memory",
                self.storage.how_to_supply(place.name),
            )
        raise OpcheckError(f"{place.name} is read before it has a value", "initialise it first")

    def reach_device(self, at: int, steps: int) -> None:
        """Tell the device where the next call stands."""
        self.device.journal.location = self.locate(at)
        self.spend(steps)

    def warn_wrapped(self, message: str) -> None:
        self.spend(SLOW_OPERATION_STEPS)
        self.device.journal.warn(Rule.INTEGER_WRAPPED, message, location=self.locate(self.at))

    def spend(self, steps: int) -> None:
        self._steps_left -= steps
        if self._steps_left < 0:
            raise OpcheckError(
                f"the program is still running after {MAX_STEPS:,} steps",
                "check that the loop ends, and that its counter's type can reach the bound",
            )

    def _tensors_in_use(self) -> Iterator[Tensor]:
        frames = (*self.callers, self.scopes)
        cells = [cell for scopes in frames for scope in scopes for cell in scope.values()]
        while cells:
            self.spend(1)
            value = cells.pop().value
            cells += cells_within(value)
            if isinstance(value, SnippetPool):
                yield from filter(None, value.queued)
            elif isinstance(value, Pointer):
                yield value.base
            elif isinstance(value, Tensor):
                yield value


def _value_of(name: str, variable: Variable) -> Value:
    match variable:
        case Tensor() | DType():
            return variable
        case Scalar():
            return Number.of(variable)
        case bool():
            return boolean(variable)
        case float():
            return rounded(variable, DOUBLE)
        case int():
            for dtype in (UINT32 if name == "count" else INT32, INT64, UINT64):
                if dtype.lowest <= variable <= dtype.highest:
                    return Number(dtype, variable)
            raise OpcheckError(f"the value of {name} does not fit 64 bits", "bind a smaller one")
    return enumerator_of(variable)
