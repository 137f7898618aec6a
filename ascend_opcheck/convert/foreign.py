"""Another tool's cases, in one form for every tool, and the checks that their readers share."""

from __future__ import annotations

import json
from collections.abc import Mapping
from dataclasses import dataclass, field
from pathlib import Path
from typing import Any

from ascend_opcheck.cases.file.text import MAX_FILE_BYTES
from ascend_opcheck.errors import Location, OpcheckError, file_error, quote
from ascend_opcheck.numerics.dtypes import DType, device_dtype_named
from ascend_opcheck.operators.definition import Shape

MAX_FOREIGN_CASES = 20_000
"""Each one is loaded as it is converted, which takes a millisecond or two."""


@dataclass(frozen=True)
class Uniform:
    low: float
    high: float
    includes_high: bool = True
    planted: tuple[float, ...] = ()
    """Values that must occur among the random ones."""


@dataclass(frozen=True)
class Normal:
    mean: float
    deviation: float


@dataclass(frozen=True)
class ForeignTensor:
    dtype: DType
    shape: Shape | None
    """None for an output whose shape the file leaves open."""
    values: Uniform | Normal | list[float] | Path | None = None
    """None for an output. A path names a file of raw elements."""
    name: str = ""


@dataclass(frozen=True, order=True)
class Place:
    """How a user finds a case in the file, as in `line 7` or `case 2.1`."""

    noun: str
    number: int
    combination: int = 0
    """Counts from 1, if the entry stands for several cases."""

    @property
    def suffix(self) -> str:
        return f".{self.combination}" if self.combination else ""

    @property
    def label(self) -> str:
        return f"{self.number}{self.suffix}"

    def __str__(self) -> str:
        return f"{self.noun} {self.label}"


@dataclass(frozen=True, kw_only=True)
class ForeignCase:
    place: Place
    name: str
    op: str
    inputs: tuple[ForeignTensor, ...]
    outputs: tuple[ForeignTensor, ...]
    attributes: Mapping[str, Any]
    tolerances: tuple[Mapping[str, float] | None, ...] = ()
    """For each output, in the keys of a case file."""
    remark: str = ""
    notes: tuple[str, ...] = ()
    """What its reader could not carry over."""


@dataclass
class ForeignFile:
    tool: str
    cases: list[ForeignCase] = field(default_factory=list)
    unread: list[tuple[Place, str]] = field(default_factory=list)
    """The place of each case that could not be read, and the reason."""


def read_text(path: Path) -> str:
    try:
        with path.open("rb") as file:
            data = file.read(MAX_FILE_BYTES + 1)
    except OSError as error:
        raise file_error(error, path) from None
    if len(data) > MAX_FILE_BYTES:
        raise too_large(path, "the file")
    try:
        return data.decode(json.detect_encoding(data))
    except UnicodeDecodeError as error:
        raise OpcheckError(
            "this text is not UTF-8; the file may be in GBK or another local encoding",
            'save it as UTF-8, which Excel calls "CSV UTF-8"',
            Location(str(path), data.count(b"\n", 0, error.start) + 1),
        ) from None


def too_large(path: Path, what: str) -> OpcheckError:
    return OpcheckError(
        f"{what} is larger than {MAX_FILE_BYTES >> 20} MiB", "split it", Location(str(path))
    )


def too_many_cases(path: Path) -> OpcheckError:
    return OpcheckError(
        f"the file has over {MAX_FOREIGN_CASES:,} cases", "split it", Location(str(path))
    )


def as_number(value: Any, what: str) -> float:
    if not isinstance(value, int | float):
        raise OpcheckError(f"{what} holds {quote(str(value))}, which is not a number")
    if isinstance(value, int) and value.bit_length() > 1000:
        raise OpcheckError(f"{what} holds a number that is too large for any type")
    return value


def as_shape(value: Any, what: str) -> Shape:
    if not isinstance(value, list) or not all(map(_is_whole, value)):
        raise OpcheckError(f"{what} holds {quote(str(value))}, which is not a shape")
    if any(size < 0 for size in value):
        raise OpcheckError(f"{what} holds a negative size, and a case needs a definite shape")
    return tuple(map(int, value))


def _is_whole(value: Any) -> bool:
    return isinstance(value, int) or (isinstance(value, float) and value.is_integer())


def as_dtype(value: Any, what: str) -> DType:
    if not isinstance(value, str):
        raise OpcheckError(f"{what} holds {quote(str(value))}, which is not a type")
    return device_dtype_named(value)


def format_notes(formats: list[Any]) -> list[str]:
    return [
        f"The format {quote(str(each))} is not carried over. Each tensor is a plain array of the "
        "given shape."
        for each in formats
        if each is not None and str(each).strip().upper() != "ND"
    ]
