"""The one Operator, which built-ins, the library and plugins all build, and its settings."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from enum import Enum, auto
from functools import cached_property
from typing import TYPE_CHECKING, Any, ClassVar, TypeAlias

from ascend_opcheck.comparison.tolerance import EXACT, Tolerance
from ascend_opcheck.device.assumptions import Assumptions
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import TensorOrScalar
from ascend_opcheck.device.products import REPEAT_BYTES, Product
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.device.vector.instruction import Instruction
from ascend_opcheck.device.vector.masks import Mask
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.numerics.broadcast import broadcast_shape
from ascend_opcheck.numerics.dtypes import BOOL, UINT8, Array, Bits, DType
from ascend_opcheck.numerics.modes import MODE_AXES, Mode
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.numerics.spans import Spans

if TYPE_CHECKING:
    from ascend_opcheck.operators.computation import Computation

Placed: TypeAlias = Mapping[str, TensorOrScalar]
"""A tile's operands on the device, by name."""

Shape: TypeAlias = tuple[int, ...]

SOURCES = ("tensor-tensor", "tensor-scalar", "scalar-tensor", "scalar-scalar")


def rows_and_columns(shape: Shape) -> dict[str, int]:
    """The variables of those names: the leading sizes multiplied, and the last."""
    return {"rows": math.prod(shape[:-1]), "columns": math.prod(shape[-1:])}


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
    shape: Shape | None = None
    """The first input's, if the case has a `shape` in place of a `count`."""
    shapes: Mapping[str, Shape] = field(default_factory=dict)
    """By operand, if the case's `shape` is a map."""
    seed: int = 0
    swept: tuple[str, ...] = ()
    """The values that `sweep` chose, as the id spells them."""
    input_family: str | None = None
    """Which of the operator's `input_families` fills the inputs, if not the first."""
    keeps_subnormals: bool = False
    """Whether the reference keeps subnormals, as a program's precision config asks."""

    @property
    def mode(self) -> Mode | None:
        return next(iter(self.modes.values()), None)

    @property
    def broadcast_shape(self) -> Shape | None:
        """The shape of an element-wise operator's result."""
        return broadcast_shape(self.shapes.values()) if self.shapes else self.shape

    @property
    def per_repeat(self) -> int:
        return REPEAT_BYTES // max(self.dtype.size, self.dst_dtype.size)

    @property
    def always_saturates_half(self) -> bool:
        return self.assumptions()["half_overflow"] == "saturate"

    def assumptions(self) -> Assumptions:
        return Assumptions(self.product.arch, self.assume)

    def as_dict(self) -> dict[str, Any]:
        """In the spellings of a case file."""
        optional = {
            "sources": self.sources,
            "mask": self.mask,
            "assume": dict(self.assume),
            "params": dict(self.params),
            "shape": None if self.shape is None else list(self.shape),
            "shapes": {name: list(shape) for name, shape in self.shapes.items()},
            "input_family": self.input_family,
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
    fixed_dtype: DType | None = None
    """Its type, if that does not follow the case's."""
    shape: tuple[int | str, ...] | None = None
    """A size is a number, a parameter, `rows`, `columns`, or -1 for whatever the count leaves."""

    @property
    def is_packed(self) -> bool:
        return self.role is Role.PACKED

    @property
    def holds_values(self) -> bool:
        """Whether its elements are numbers of the case's dtype, rather than amounts or choices."""
        return self.role in (Role.VALUE, Role.DIVISOR, Role.SCALAR)

    def dtype(self, settings: Settings) -> DType:
        if self.fixed_dtype:
            return self.fixed_dtype
        if self.role is Role.CONDITION:
            return BOOL
        if self.role is Role.PACKED:
            return UINT8
        return settings.dst_dtype if self.role is Role.RESULT else settings.dtype

    def shape_for(self, settings: Settings) -> Shape | None:
        """The shape with its names filled in. A -1 is left for the count to settle."""
        if self.shape is None:
            return None
        named = dict(settings.params)
        if settings.shape is not None:
            named = rows_and_columns(settings.shape) | named
        if any(isinstance(size, str) and size not in named for size in self.shape):
            return None  # The case's shape is not chosen yet.
        sizes = tuple(named[size] if isinstance(size, str) else size for size in self.shape)
        are_sizes = all(isinstance(size, int) and size >= -1 for size in sizes)
        if not are_sizes or (-1 in sizes and (0 in sizes or sizes.count(-1) > 1)):
            raise OpcheckError(
                f"the shape of {self.name} would be {sizes}",
                "give positive integers in `params`; a size may be 0 if no other is -1",
            )
        return sizes


UNARY = (Operand("src"),)
BINARY = (Operand("src0"), Operand("src1"))
WITH_SCALAR = (Operand("src"), Operand("scalar", Role.SCALAR))
DST = Operand("dst", Role.RESULT)


@dataclass(frozen=True)
class Draw:
    """A run of one input's elements that are to be given their default values."""

    settings: Settings
    dtype: DType
    shape: Shape
    """Of the whole input."""
    index: Array
    """Each element's place in row-major order, as int64."""
    noise: Array
    """For each element, a random float64 from -1 to 1 that depends on its place and the seed."""
    normal_noise: Callable[[], Array]
    """The same from the standard normal distribution. It is slower, so it is drawn on demand."""


Fill: TypeAlias = Callable[[Draw], Array]
"""An input's default values as float64. They are then rounded to its type."""
InputFamily: TypeAlias = Mapping[str, Fill]
"""Default inputs that belong together, by operand."""
OperandShapes: TypeAlias = Callable[[Shape, Mapping[str, Any]], Mapping[str, Shape]]
"""From the first input's shape and the parameters, the shape of every input and output.

It raises `Unsupported` for a shape that the operator cannot take.
"""
Reference: TypeAlias = Callable[["Computation"], Mapping[str, Source]]
"""Each output by name, with its shape. A result may put off its work until it is read."""
DefaultTolerance: TypeAlias = Callable[[Settings, Assumptions], Tolerance]


def exact(settings: Settings, assume: Assumptions) -> Tolerance:
    return EXACT


@dataclass(eq=False, kw_only=True)
class Operator:
    """The methods state what holds for most operators. An irregular one overrides a few."""

    name: str
    summary: str
    inputs: tuple[Operand, ...]
    outputs: tuple[Operand, ...]
    reference: Reference
    type_pairs: tuple[tuple[DType, DType], ...]
    """The source and result types that any product takes."""
    per_element: Callable[..., Bits] | None = None
    """For an element-wise operator, `(settings, *inputs)`: its mathematics on any run of lanes."""
    tolerance: DefaultTolerance = exact
    tolerance_by_output: Callable[[Computation], Mapping[str, Tolerance]] | None = None
    """Takes the place of `tolerance` where that depends on the output, the shape or the inputs."""
    works_on_rows: bool = False
    """If so, a case with no size of its own gets `shape: edges` rather than `count: edges`."""
    operand_shapes: OperandShapes | None = None
    """None if it is element-wise, or if only running the reference tells the outputs' shapes."""
    input_families: Mapping[str, InputFamily] = field(default_factory=dict)
    """Its default inputs by name, the ordinary ones first. With none, inputs are `mixed`."""
    modes: tuple[Mode, ...] = ()
    """Those that any product has."""
    params: Mapping[str, Any] = field(default_factory=dict)
    """Each parameter's default, or `inspect.Parameter.empty` if a case must give a value."""
    example_params: Mapping[str, Any] = field(default_factory=dict)
    """What a starter case file gives, where the defaults alone would be refused."""
    has_fixed_operands: bool = False
    """Whether it alone decides each operand's type, and which ones are scalars."""
    defined_at: Location | None = None
    """Where a user wrote its reference."""
    takes_mask: ClassVar[bool] = False
    source_choices: ClassVar[tuple[str, ...]] = ()

    @property
    def is_elementwise(self) -> bool:
        """If so, a case of any size streams, and a diagnosis can compute any element again."""
        return self.per_element is not None

    @cached_property
    def mode_axis(self) -> str | None:
        kinds = set(map(type, self.modes))
        return next((axis for axis, kind in MODE_AXES.items() if kind in kinds), None)

    def check(self, settings: Settings) -> None:
        """Raise `Unsupported` for a product, type or mode that the operator lacks."""
        if (settings.dtype, settings.dst_dtype) not in self.type_pairs:
            takes = ", ".join(str(a) if a is b else f"{a} to {b}" for a, b in self.type_pairs)
            raise Unsupported(
                Rule.UNSUPPORTED_DTYPE,
                f"{self.name} does not take {settings.dtype} to {settings.dst_dtype}",
                f"use {takes}",
            )
        if settings.saturation:
            raise Unsupported(
                Rule.UNSUPPORTED_MODE, f"{self.name} never saturates", "set saturation: false"
            )

    def supports(self, settings: Settings) -> bool:
        try:
            self.check(settings)
        except Unsupported:
            return False
        return True

    def check_params(self, params: Mapping[str, Any]) -> None:
        """Raise `OpcheckError` for a parameter that is wrong whatever the shape."""

    def tolerances(self, computation: Computation, assume: Assumptions) -> Mapping[str, Tolerance]:
        """The default for each output. Finding it may take a pass over the inputs."""
        if self.tolerance_by_output:
            return self.tolerance_by_output(computation)
        shared = self.tolerance(computation.settings, assume)
        return {output.name: shared for output in self.outputs}

    def count_multiple(self, settings: Settings) -> int:
        """What the count must be a multiple of. For an operator on rows, a row's length."""
        return 1

    def check_count(self, settings: Settings) -> None:
        """Raise `Unsupported` for a count that the operator cannot take."""

    def is_scalar(self, operand: Operand, settings: Settings) -> bool:
        return operand.role in (Role.SCALAR, Role.SHIFT)

    def judged(self, settings: Settings, result_lanes: int) -> Spans:
        """The lanes of a result whose values are documented."""
        return Spans.first(result_lanes)

    def unsettled(self, computation: Computation) -> Spans:
        """Those among them that, for these inputs, no document settles."""
        return Spans(())

    # The next three describe element-wise operators.

    def period(self, operand: Operand, settings: Settings) -> int | None:
        """After how many lanes the operand's leading lanes are used again, if they are."""
        return None

    def written(self, settings: Settings) -> int:
        """How many lanes of the result it writes."""
        return settings.count

    def result_lanes(self, settings: Settings, length: int) -> tuple[int, int]:
        """The default size of the result's file and of its tensor."""
        return length, max(length, self.written(settings))

    # The last three describe operators that the model has an instruction for.

    @property
    def instruction(self) -> Instruction | None:
        return None

    def lanes_per_result(self, settings: Settings) -> int:
        """How many lanes of the inputs make one element of the output."""
        return 1

    def run(self, device: Core, placed: Placed, count: int, settings: Settings) -> None:
        """Run the instruction on one tile."""
        raise NotImplementedError(f"the model has no instruction for {self.name}")
