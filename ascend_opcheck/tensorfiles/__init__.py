"""Tensor files to chunks of elements. A file's format is told from its content."""

from __future__ import annotations

from dataclasses import dataclass
from pathlib import Path

from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.tensorfiles.element_type import open_entry, stated_dtype
from ascend_opcheck.tensorfiles.formats.debug_folder import is_debug_folder
from ascend_opcheck.tensorfiles.formats.raw import RawFile
from ascend_opcheck.tensorfiles.joined import JoinedSource
from ascend_opcheck.tensorfiles.readers import READERS, read_entries
from ascend_opcheck.tensorfiles.records import DTypeNeeded, Entry, WrongSize
from ascend_opcheck.tensorfiles.selection import ChosenEntries, choose, matching

__all__ = [
    "FORMATS",
    "DTypeNeeded",
    "RawFile",
    "Record",
    "WrongSize",
    "is_debug_folder",
    "list_records",
    "open_tensor",
    "stored_dtype",
]

FORMATS = tuple(READERS)


@dataclass(frozen=True, slots=True)
class Record:
    """One tensor of a file, as `opcheck show` lists it."""

    file_format: str
    _entry: Entry
    _asked_dtype: DType | None

    @property
    def label(self) -> str:
        """A selector that picks this record; empty in a file of one tensor."""
        return self._entry.label

    @property
    def details(self) -> dict[str, str]:
        details = dict(self._entry.details)
        if self._entry.location.line is None:
            return details
        return {"line": str(self._entry.location.line)} | details

    @property
    def problem(self) -> str | None:
        """Why the record is incomplete."""
        return self._entry.problem

    def open(self) -> Source:
        """The values; of an incomplete record, those whose positions are known."""
        return open_entry(self._entry, self._asked_dtype)


def open_tensor(
    path: Path,
    *,
    dtype: DType | None = None,
    record: str | None = None,
    file_format: str | None = None,
) -> Source:
    """The whole tensor that `record` selects. `dtype` is needed where the file states none."""
    selection = _choose(path, record, file_format)
    for entry in selection.entries:
        if entry.problem:
            raise WrongSize(
                f"the record {entry.label} is incomplete: {entry.problem}",
                "capture the whole output, dump fewer elements per call, or dump to disk "
                "with ASCEND_DUMP_PATH; `opcheck show` prints the values that are there",
                entry.location,
            )
    if len(selection.entries) == 1:
        source = open_entry(selection.entries[0], dtype)
    else:
        source = JoinedSource(open_entry(entry, dtype) for entry in selection.entries)
    source.notes += selection.notes
    return source


def stored_dtype(
    path: Path, *, record: str | None = None, file_format: str | None = None
) -> DType | None:
    """The type that the file itself states; None for raw files and plain lists."""
    return stated_dtype(_choose(path, record, file_format).entries[0])


def list_records(
    path: Path,
    *,
    dtype: DType | None = None,
    record: str | None = None,
    file_format: str | None = None,
) -> list[Record]:
    """Every record that `record` matches, unjoined and incomplete ones included."""
    name, entries = read_entries(Path(path), file_format)
    return [Record(name, entry, dtype) for entry in matching(entries, record, Location(str(path)))]


def _choose(path: Path, record: str | None, file_format: str | None) -> ChosenEntries:
    _, entries = read_entries(Path(path), file_format)
    selection = choose(entries, record, Location(str(path)))
    first = selection.entries[0]
    for entry in selection.entries:
        if entry.stored != first.stored:
            raise OpcheckError(
                f"the records {first.label} and {entry.label} have different types",
                "join records of one type only",
                entry.location,
            )
    return selection
