"""A case: one combination of a case file's axes, ready to run."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TYPE_CHECKING

from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.device.products import Product
from ascend_opcheck.device.rules import Notice
from ascend_opcheck.errors import Location
from ascend_opcheck.kernel.request import Kernel
from ascend_opcheck.numerics.dtypes import Array, DType
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.operators.definition import Operator, Settings, rows_and_columns

if TYPE_CHECKING:
    from ascend_opcheck.snippet import Program


@dataclass(frozen=True, slots=True)
class CaseTensor:
    name: str
    dtype: DType
    length: int
    """Elements in its file."""
    capacity: int
    """Elements in the buffer, before any tiling."""
    shape: tuple[int, ...]
    position: str = "VECCALC"
    offset: int | None = None
    is_scalar: bool = False
    is_packed: bool = False
    values: Source | None = None
    """Its contents before the run; `capacity` elements can be read."""
    expect: Source | None = None
    computed_shape: tuple[int, ...] | None = None
    """The shape of the leading `count` elements, if the case's `length` made it longer."""
    is_drawn: bool = False
    """Whether its contents are random, rather than chosen by the user."""
    tolerance: Tolerance | None = None
    """As the case file gives it, for an output. None leaves it to the operator."""

    @property
    def lanes_per_element(self) -> int:
        return 8 if self.is_packed else 1


@dataclass(frozen=True)
class LeftOut:
    """A combination of values that the user typed, for which no case runs."""

    id: str
    reason: Notice
    product_was_replaced: bool = False
    """`--product` asks to skip what that product lacks."""


@dataclass(eq=False)
class CaseGroup:
    """One file's cases of one name, operator and dtype. They are weak or sound together."""

    cases: list[Case] = field(default_factory=list)


@dataclass(frozen=True, kw_only=True, eq=False)
class Case:
    id: str
    name: str
    file: Path
    real_file: Path
    """Absolute and with no links, so that it tells two files apart from any current folder."""
    location: Location
    settings: Settings
    operator: Operator | None = None
    program: Program | None = None
    kernel: Kernel | None = None
    tensors: Mapping[str, CaseTensor] = field(default_factory=dict)
    size_outputs: Callable[[Mapping[str, Source]], Mapping[str, CaseTensor]] | None = None
    """Gives `tensors` again from the reference's results, if only those tell the outputs' shapes.

    Loading a file does not run a reference, so until then each output has `count` elements.
    """
    outputs: tuple[str, ...] | None = None
    """None leaves it to what the program writes."""
    given_params: tuple[str, ...] = ()
    """The parameters that the case file gives, rather than leaving them to the operator."""
    bindings: Mapping[str, str | int | float] = field(default_factory=dict)
    tolerance: Tolerance | None = None
    """The case file's, if it gives one for all outputs. Each tensor has the one that applies."""
    expect_error: str | None = None
    expect_warnings: tuple[str, ...] = ()
    files: Mapping[str, str] = field(default_factory=dict)
    extra_files: Mapping[str, Source] = field(default_factory=dict)
    refusal: Notice | None = None
    """Set where the user typed a value that no product table allows."""
    skip_reason: str | None = None
    written_for: tuple[Product, ...] = ()
    """The products that the case file names for it."""
    warnings: tuple[Notice, ...] = ()
    """About the way in which the case is written."""
    left_out: tuple[LeftOut, ...] = ()
    """Those of the entry in the case file that it comes from."""
    dropped_counts: tuple[int, ...] = ()
    """The counts of `edges` that are too large for its product, types and modes."""
    largest_count: Callable[[int], int] = lambda limit: limit
    """The largest count, up to a limit, that fits its tensors and the buffer. May run a program."""
    group: CaseGroup | None = None

    def __repr__(self) -> str:
        return f"<Case {self.id}>"

    @property
    def rows_and_columns(self) -> dict[str, int]:
        """Those of the first input, whether `shape` or `tensors` gave it a shape."""
        shape = self.settings.shape
        if shape is None:
            tensors = [
                each for each in self.tensors.values() if not (each.is_scalar or each.is_packed)
            ]
            tensors.sort(key=lambda tensor: tensor.values is None)  # Inputs first.
            shapes = [tensor.computed_shape or tensor.shape for tensor in tensors]
            shape = shapes[0] if shapes else (self.settings.count,)
        return rows_and_columns(shape)

    def broadcasts(self, name: str) -> bool:
        """Whether an element-wise operator must repeat this input to fill its result."""
        if self.operator is None or not self.operator.is_elementwise:
            return False
        tensor = self.tensors[name]
        is_shaped = name in self.settings.shapes and not tensor.is_scalar
        return is_shaped and tensor.length != self.settings.count

    def inputs(self) -> dict[str, Array]:
        """Fresh arrays by name: the inputs in order, and any output's starting contents."""
        from ascend_opcheck.cases.arrays import input_arrays

        return input_arrays(self)

    def goldens(self) -> dict[str, Array]:
        """Fresh arrays by name: the reference's results, or without one the `expect` values."""
        from ascend_opcheck.cases.arrays import golden_arrays

        return golden_arrays(self)

    @property
    def file_bytes(self) -> int:
        """About how much data the case moves, and its golden folder holds."""
        sizes = [tensor.length * tensor.dtype.size for tensor in self.tensors.values()]
        return sum(sizes) + sum(
            source.count * source.dtype.size for source in self.extra_files.values()
        )


@dataclass(frozen=True)
class CaseFile:
    path: Path
    cases: tuple[Case, ...]
    left_out: int
    """Combinations of the axes that a product does not support."""
    data_files: tuple[Path, ...] = ()
    """The files that it names under `file`, which no command may replace."""

    @property
    def real_path(self) -> Path:
        return self.cases[0].real_file
