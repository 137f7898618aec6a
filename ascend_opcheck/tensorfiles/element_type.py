"""Settles an entry's element type between what the file says and what the caller asks."""

from __future__ import annotations

from ascend_opcheck.errors import OpcheckError, quote
from ascend_opcheck.numerics.dtypes import BFLOAT16, E4M3FN, E5M2, DType
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.tensorfiles.records import DTypeNeeded, Entry, UnknownType, VoidType

# NumPy lacks these floats, so people save their bits under another type.
_IN_VOID = {VoidType(1): (E4M3FN, E5M2), VoidType(2): (BFLOAT16,)}


def stated_dtype(entry: Entry) -> DType | None:
    """The type that the entry has when the caller names none."""
    if isinstance(entry.stored, UnknownType):
        raise _unsupported(entry, entry.stored)
    if isinstance(entry.stored, VoidType):
        return BFLOAT16 if entry.stored.size == BFLOAT16.size else None
    return entry.stored


def open_entry(entry: Entry, asked: DType | None) -> Source:
    stored = entry.stored
    if isinstance(stored, UnknownType):
        raise _unsupported(entry, stored)
    dtype = asked or stated_dtype(entry)
    if dtype is None:
        example = "e4m3fn" if stored else "half"
        raise DTypeNeeded(
            "the file does not say what type its elements have",
            f"pass --dtype, as in --dtype {example}",
            entry.location,
        )
    if stored is None or stored is dtype:
        source = entry.load(dtype)
    else:
        source = _reinterpret(entry, stored, dtype)
    source.notes += entry.notes
    return source


def _reinterpret(entry: Entry, stored: DType | VoidType, dtype: DType) -> Source:
    """Read the stored bits as `dtype`, if people save that type so."""
    if isinstance(stored, VoidType):
        name = f"{stored.size}-byte void"
        if dtype not in _IN_VOID[stored]:
            raise _other_type(entry, name, dtype, " or ".join(map(str, _IN_VOID[stored])))
        source = entry.load(dtype)
    else:
        name = stored.name
        if not stored.can_carry(dtype):
            raise _other_type(entry, name, dtype, name)
        source = entry.load(stored)
        source.dtype = dtype
    source.notes += (f"the file's {name} elements were read as the bits of {dtype}",)
    return source


def _other_type(entry: Entry, stored: str, asked: DType, readable_as: str) -> OpcheckError:
    return OpcheckError(
        f"the file holds {stored}, but {asked} was asked for",
        f"read it as {readable_as}, or save it as {asked}",
        entry.location,
    )


def _unsupported(entry: Entry, stored: UnknownType) -> OpcheckError:
    return OpcheckError(
        f"its element type, {quote(stored.name)}, is not supported",
        "save or dump it as a plain float or integer tensor",
        entry.location,
    )
