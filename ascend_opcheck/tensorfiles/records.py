"""What a reader finds in a file, and the errors that callers tell apart."""

from __future__ import annotations

from collections.abc import Callable, Mapping
from dataclasses import dataclass, field

from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.numerics.sources import Source

RAW_HINT = "if the file holds bare binary elements, pass --raw"


class DTypeNeeded(OpcheckError):
    """Neither the file nor the caller says what type the elements have."""


class WrongSize(OpcheckError):
    """The dump is not whole, which is a failure of the device rather than of the request."""


@dataclass(frozen=True)
class VoidType:
    """Elements of which the file gives only the width, as in NumPy's void type."""

    size: int


@dataclass(frozen=True)
class UnknownType:
    """A type that the file names and opcheck does not have."""

    name: str


@dataclass(frozen=True, slots=True)
class Entry:
    """One tensor that a reader found, before selection and the choice of dtype."""

    location: Location
    stored: DType | VoidType | UnknownType | None
    """The element type that the file states; None if it states none."""
    load: Callable[[DType], Source]
    """Makes a new source of the given type."""
    keys: Mapping[str, str] = field(default_factory=dict)
    """What a selector picks it by: a name, or desc, core and loop."""
    details: Mapping[str, str] = field(default_factory=dict)
    """What else `opcheck show` prints about it."""
    problem: str | None = None
    """Why it is incomplete."""
    notes: tuple[str, ...] = ()
    launched_cores: int | None = None

    @property
    def label(self) -> str:
        return ",".join(f"{key}={value}" for key, value in self.keys.items())


def damaged(kind: str, cause: str, location: Location) -> OpcheckError:
    """The error for a file that starts as `kind` and then breaks its rules."""
    return OpcheckError(
        f"this {kind} file cannot be read: {cause}", f"write or copy it again; {RAW_HINT}", location
    )
