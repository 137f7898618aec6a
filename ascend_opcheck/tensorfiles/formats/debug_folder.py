"""Folders written by show_kernel_debug_data: one .bin per record, and a table of dtypes."""

from __future__ import annotations

import os
import re
from collections.abc import Iterator, Mapping
from functools import partial
from pathlib import Path

from ascend_opcheck.errors import Location, OpcheckError, file_error
from ascend_opcheck.numerics.dtypes import DType, find_dtype
from ascend_opcheck.tensorfiles import limits
from ascend_opcheck.tensorfiles.formats.raw import RawFile
from ascend_opcheck.tensorfiles.records import Entry, UnknownType
from ascend_opcheck.tensorfiles.storage import DataFile

_DTYPE_TABLE = "index_dtype.json"
_RECORD_NAME = (
    r"(?:asc_kernel_data_(?P<kind>[a-z]+)|core)_(?P<core>[0-9]{1,10})"
    r"_index_(?P<desc>-?[0-9]{1,10})_loop_(?P<loop>[0-9]{1,10})\.bin"
)


def is_debug_folder(path: Path) -> bool:
    """Whether show_kernel_debug_data wrote this folder: its output, PARSER_... or dump_data."""
    try:
        return Path(path).is_dir() and bool(_data_folders(Path(path)))
    except OSError:
        return False


def folder_entries(path: Path) -> list[Entry]:
    location = Location(str(path))
    try:
        folder, *others = _data_folders(path)
        named = list(_record_files(folder))
    except OSError as error:
        raise file_error(error, path) from None
    if others:
        raise OpcheckError(
            f"it holds the output of {len(others) + 1} runs of show_kernel_debug_data",
            f"name one of them, such as {others[-1].parent}",
            location,
        )
    if not named:
        raise OpcheckError(
            "this show_kernel_debug_data folder holds no tensors",
            "check that the kernel calls DumpTensor, and look in parser.log",
            location,
        )
    limits.check_limit("the number of records", len(named), limits.RECORDS, location)
    dtypes = _read_dtypes(folder / _DTYPE_TABLE)
    several_kinds = len({name["kind"] for _, name in named}) > 1
    wanted = ("desc", "kind", "core", "loop") if several_kinds else ("desc", "core", "loop")
    named.sort(key=lambda item: [int(item[1][key]) for key in ("desc", "core", "loop")])
    return [
        _entry(file, name, dtypes, {key: name[key] or "unknown" for key in wanted})
        for file, name in named
    ]


def member_entry(path: Path) -> Entry | None:
    """The entry of a record's .bin that still lies in its folder."""
    name = re.fullmatch(_RECORD_NAME, path.name) if "_loop_" in path.name else None
    if name is None:
        return None
    tables = (folder / _DTYPE_TABLE for folder in path.resolve().parents[:3])
    table = next(filter(os.path.isfile, tables), None)
    return None if table is None else _entry(path, name, _read_dtypes(table), {})


def _data_folders(path: Path) -> list[Path]:
    if (path / _DTYPE_TABLE).is_file():
        return [path]
    candidates = [path, path / "dump_data", *sorted(path.glob("PARSER_*/dump_data"))]
    return [
        folder
        for folder in candidates
        if (folder / _DTYPE_TABLE).is_file()
        or (folder.name == "dump_data" and any(_record_files(folder)))
    ]


def _record_files(folder: Path) -> Iterator[tuple[Path, re.Match[str]]]:
    for pattern in ("*/*.bin", "*/index_*/*.bin"):
        for file in sorted(folder.glob(pattern)):
            if name := re.fullmatch(_RECORD_NAME, file.name):
                yield file, name


def _read_dtypes(table: Path) -> Mapping[str, str]:
    import msgspec

    if not table.exists():
        return {}
    file = DataFile(table)
    limits.check_limit("its size in bytes", file.size, limits.DTYPE_TABLE_BYTES, file.location)
    try:
        return msgspec.json.decode(file.read(0, file.size).decode("utf-8-sig"), type=dict[str, str])
    except (msgspec.MsgspecError, UnicodeError) as error:
        raise OpcheckError(
            f"this is not a JSON map from desc to dtype: {error}",
            "run show_kernel_debug_data again",
            file.location,
        ) from None


def _entry(
    file: Path, name: re.Match[str], dtypes: Mapping[str, str], keys: Mapping[str, str]
) -> Entry:
    # The table holds an empty name for bool and the 8-bit floats.
    type_name = dtypes.get(name["desc"])
    stored: DType | UnknownType | None = None
    if type_name:
        stored = find_dtype(type_name) or UnknownType(type_name)
    details = {"file": file.name} | ({"kind": name["kind"]} if name["kind"] else {})
    return Entry(Location(str(file)), stored, partial(RawFile, file), keys, details)
