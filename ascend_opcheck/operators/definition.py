"""What an operator states, and the settings that one case gives it."""

from __future__ import annotations

from abc import ABC, abstractmethod
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import Any, TypeAlias

from ascend_opcheck.comparison.tolerance import EXACT, Tolerance
from ascend_opcheck.device.assumptions import Assumptions
from ascend_opcheck.device.memory.tensor import Tensor, TensorOrScalar
from ascend_opcheck.device.model import DeviceModel
from ascend_opcheck.device.products import REPEAT_BYTES, Product
from ascend_opcheck.device.vector.instruction import Instruction
from ascend_opcheck.device.vector.instructions import INSTRUCTIONS
from ascend_opcheck.device.vector.masks import FirstN, Mask
from ascend_opcheck.numerics.dtypes import BOOL, DEVICE_DTYPES, UINT8, Bits, DType
from ascend_opcheck.numerics.modes import MODE_AXES, Mode
from ascend_opcheck.numerics.spans import Spans

Placed: TypeAlias = Mapping[str, TensorOrScalar]
"""A tile's operands on the device, by name."""

SOURCES = ("tensor-tensor", "tensor-scalar", "scalar-tensor", "scalar-scalar")


@dataclass(frozen=True, kw_only=True)
class Settings:
    product: Product
    dtype: DType
    dst_dtype: DType
    count: int
    modes: Mapping[str, Mode] = field(default_factory=dict)
    """By axis: `round_mode`, `cmp_mode` or `sel_mode`."""
    sources: str | None = None
    saturation: bool = False
    mask: Mask | None = None
    assume: Mapping[str, str] = field(default_factory=dict)
    params: Mapping[str, Any] = field(default_factory=dict)

    @property
    def mode(self) -> Mode | None:
        return next(iter(self.modes.values()), None)

    @property
    def per_repeat(self) -> int:
        return REPEAT_BYTES // max(self.dtype.size, self.dst_dtype.size)

    def assumptions(self) -> Assumptions:
        return Assumptions(self.product.arch, self.assume)

    def as_dict(self) -> dict[str, Any]:
        """In the spellings of a case file."""
        optional = {
            "sources": self.sources,
            "mask": self.mask,
            "assume": dict(self.assume),
            "params": dict(self.params),
        }
        return {
            "product": self.product.name,
            "dtype": self.dtype.name,
            "dst_dtype": self.dst_dtype.name,
            **{axis: str(mode) for axis, mode in self.modes.items()},
            "saturation": self.saturation,
            "count": self.count,
            **{key: value for key, value in optional.items() if value not in (None, {})},
        }


class Role(Enum):
    VALUE = auto()
    DIVISOR = auto()
    """A value whose random integers are never 0."""
    SCALAR = auto()
    SHIFT = auto()
    """A scalar from 0 to the type's width."""
    CONDITION = auto()
    PACKED = auto()
    """One bit per lane."""
    RESULT = auto()


@dataclass(frozen=True)
class Operand:
    name: str
    role: Role = Role.VALUE

    @property
    def is_packed(self) -> bool:
        return self.role is Role.PACKED

    @property
    def holds_values(self) -> bool:
        """Whether its elements are numbers of the case's dtype, rather than amounts or choices."""
        return self.role in (Role.VALUE, Role.DIVISOR, Role.SCALAR)

    def dtype(self, settings: Settings) -> DType:
        fixed = {Role.CONDITION: BOOL, Role.PACKED: UINT8, Role.RESULT: settings.dst_dtype}
        return fixed.get(self.role, settings.dtype)


UNARY = (Operand("src"),)
BINARY = (Operand("src0"), Operand("src1"))
WITH_SCALAR = (Operand("src"), Operand("scalar", Role.SCALAR))
DST = Operand("dst", Role.RESULT)


class Operator(ABC):
    """What cases need to know of a built-in operator or a plugin's."""

    name: str
    summary: str
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]

    @property
    @abstractmethod
    def type_pairs(self) -> tuple[tuple[DType, DType], ...]:
        """The source and result types that any product takes."""

    @abstractmethod
    def check(self, settings: Settings) -> None:
        """Raise `Unsupported` for a product, type or mode that the operator lacks."""

    @abstractmethod
    def tolerance(self, settings: Settings, assume: Assumptions) -> Tolerance: ...

    @property
    def modes(self) -> tuple[Mode, ...]:
        """Those that any product has."""
        return ()

    @cached_property
    def mode_axis(self) -> str | None:
        kinds = set(map(type, self.modes))
        return next((axis for axis, kind in MODE_AXES.items() if kind in kinds), None)

    @property
    def source_choices(self) -> tuple[str, ...]:
        return ()

    def count_multiple(self, settings: Settings) -> int:
        return 1

    def check_count(self, settings: Settings) -> None:
        """Raise `Unsupported` for a count that the operator cannot take."""
        return

    def is_scalar(self, operand: Operand, settings: Settings) -> bool:
        return operand.role in (Role.SCALAR, Role.SHIFT)


@dataclass(eq=False)
class BuiltIn(Operator):
    """An element-wise operator that is one first-n call. Subclasses state what differs."""

    name: str
    summary: str
    inputs: tuple[Operand, ...]
    reference: Callable[..., Bits]
    """`(settings, *inputs)`: the plain mathematics, on one element per lane."""
    accuracy: Callable[[Settings, Assumptions], Tolerance] | None = None
    """Exact, if left out."""
    outputs: tuple[Operand, ...] = (DST,)

    @property
    def instruction(self) -> Instruction:
        return INSTRUCTIONS[self.name]

    @cached_property
    def modes(self) -> tuple[Mode, ...]:
        rows = self.instruction.support.values()
        modes = {mode for row in rows for cell in row.values() for mode in cell.modes}
        return tuple(sorted(modes, key=lambda mode: mode.value))

    @cached_property
    def type_pairs(self) -> tuple[tuple[DType, DType], ...]:
        rows = self.instruction.support.values()
        pairs = {pair for row in rows for pair in row}
        return tuple(sorted(pairs, key=lambda pair: [*map(DEVICE_DTYPES.index, pair)]))

    def check(self, settings: Settings) -> None:
        self.instruction.check(settings.product, settings.dtype, settings.dst_dtype, settings.mode)
        if settings.saturation:
            self.instruction.check_saturation(settings.product, settings.dst_dtype)

    def tolerance(self, settings: Settings, assume: Assumptions) -> Tolerance:
        return self.accuracy(settings, assume) if self.accuracy else EXACT

    def period(self, operand: Operand, settings: Settings) -> int | None:
        """After how many lanes the operand's leading lanes are used again, if they are."""
        return None

    def written(self, settings: Settings) -> int:
        """How many lanes of the result the call writes."""
        return settings.count

    def judged(self, settings: Settings) -> Spans:
        """The written lanes whose values are documented."""
        return Spans.first(self.written(settings))

    def result_lanes(self, settings: Settings, length: int) -> tuple[int, int]:
        """The default size of the result's file and of its tensor."""
        return length, max(length, self.written(settings))

    def run(self, device: DeviceModel, placed: Placed, count: int, settings: Settings) -> None:
        """The built-in kernel, on one tile."""
        sources = (placed[operand.name] for operand in self.inputs)
        device.vector.call(
            self.name, tensor(placed, "dst"), *sources, extent=FirstN(count), mode=settings.mode
        )


def tensor(placed: Placed, name: str) -> Tensor:
    operand = placed[name]
    assert isinstance(operand, Tensor)
    return operand
