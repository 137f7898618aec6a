"""The table of readers. A new format is one module and one line here."""

from __future__ import annotations

from pathlib import Path
from typing import Protocol

from ascend_opcheck.errors import OpcheckError, quote, suggest
from ascend_opcheck.tensorfiles.formats import (
    debug_binary,
    debug_folder,
    npy,
    npz,
    number_list,
    raw,
    safetensors,
)
from ascend_opcheck.tensorfiles.formats.dumptensor import reader as dumptensor
from ascend_opcheck.tensorfiles.formats.pt import reader as pt
from ascend_opcheck.tensorfiles.records import Entry
from ascend_opcheck.tensorfiles.storage import DataFile


class Reader(Protocol):
    def recognises(self, file: DataFile) -> bool: ...

    def entries(self, file: DataFile) -> list[Entry]: ...


# The first that recognises a file reads it.
READERS: dict[str, Reader] = {
    "npy": npy,
    "pt": pt,
    "npz": npz,
    "safetensors": safetensors,
    "dumptensor": dumptensor,
    "text": number_list,
    "raw": raw,
}


def read_entries(path: Path, file_format: str | None) -> tuple[str, list[Entry]]:
    """The format's name and at least one entry."""
    if file_format is not None and file_format not in READERS:
        raise OpcheckError(f"unknown format {quote(file_format)}", suggest(file_format, READERS))
    if debug_folder.is_debug_folder(path):
        return "raw", debug_folder.folder_entries(path)
    file = DataFile(path)
    if file_format is None:
        if member := debug_folder.member_entry(path):
            return "raw", [member]
        debug_binary.refuse(file)
        file_format = next(name for name, reader in READERS.items() if reader.recognises(file))
    return file_format, READERS[file_format].entries(file)
