"""What to build and how to launch it. These are checked values, never C++ text or flags."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import TypeAlias

from ascend_opcheck.errors import Location
from ascend_opcheck.numerics.dtypes import DType

Word: TypeAlias = DType | int | float | str
"""A template argument or a macro's value. A `str` is one C identifier."""


@dataclass(frozen=True)
class KernelSource:
    """Everything that decides a build. Cases with equal sources share one."""

    file: Path
    entry: str | None = None
    """A `__global__` function, perhaps with its namespaces. None stands for the only one."""
    template_arguments: tuple[Word, ...] = ()
    defines: tuple[tuple[str, Word], ...] = ()
    include: tuple[Path, ...] = ()
    host_files: tuple[Path, ...] = ()
    """An operator project's host sources that lie outside its op_host/."""


@dataclass(frozen=True)
class TensorArgument:
    """A pointer to a tensor of the case, or the value of one that is a scalar."""

    name: str
    offset: int = 0
    """In bytes."""


@dataclass(frozen=True)
class TensorList:
    """Tensors of the case, for one DYNAMIC operand of an operator project."""

    names: tuple[str, ...]


@dataclass(frozen=True)
class Workspace:
    size: int


@dataclass(frozen=True)
class StructValue:
    type_name: str
    """A C identifier, perhaps with its namespaces."""
    fields: tuple[tuple[str, int | float], ...]
    """A name is a C identifier, or a path of them such as `tile.rows` or `sizes[2]`."""


@dataclass(frozen=True)
class Argument:
    value: TensorArgument | TensorList | Workspace | StructValue | int | float | None
    """None is a null pointer."""
    location: Location


@dataclass(frozen=True)
class Kernel:
    """A case's `kernel`, with its expressions worked out for that case."""

    source: KernelSource
    location: Location
    blocks: int = 1
    arguments: tuple[Argument, ...] = ()
    auto_sync: bool = True
    lists_arguments: bool = False
    """Whether the case has `args`, rather than leaving the order to its operator."""
    attributes: Mapping[str, object] = field(default_factory=dict)
    formats: Mapping[str, str] = field(default_factory=dict)
    """Both are for an operator project, and go by the names in its OpDef."""
    unsized_outputs: tuple[str, ...] = ()
    """The outputs of whose size the case says nothing. A project's InferShape sizes them."""


@dataclass(frozen=True)
class Tiling:
    """What a project's tiling function decided for one case, and from which attributes."""

    blocks: int
    key: int
    workspace_bytes: int
    fields: Mapping[str, str]
    attributes: Mapping[str, str]
    template_arguments: Mapping[str, str] = field(default_factory=dict)
    inferred_shapes: Mapping[str, str] = field(default_factory=dict)
    """Those of the outputs that InferShape sized, because the case did not."""
    guessed_shapes: Mapping[str, str] = field(default_factory=dict)
    """Those of the outputs that neither the case nor InferShape sized. They may be too small."""
