"""The hidden file beside a manifest, which holds what the manifest's frozen format cannot."""

from __future__ import annotations

import json
import os
import threading
from pathlib import Path

import msgspec

from ascend_opcheck.errors import Location, OpcheckError, file_error
from ascend_opcheck.folders import real_path

RECORD = ".opcheck.json"


class FolderRecord(msgspec.Struct, omit_defaults=True):
    case_file: str
    """The file whose cases the folder holds, relative to the folder above."""
    fingerprints: dict[str, str] = {}
    """For the cases that are stored as digests, by the digest's start; see changes.py."""

    @classmethod
    def of(cls, folder: Path, case_file: Path) -> FolderRecord:
        try:
            return cls(Path(os.path.relpath(case_file, real_path(folder.parent))).as_posix())
        except ValueError:  # Windows has no relative path to another drive.
            return cls(case_file.as_posix())

    def encode(self) -> bytes:
        return f"{json.dumps(msgspec.to_builtins(self), indent=1)}\n".encode()


def read_record(folder: Path) -> FolderRecord | None:
    path = folder / RECORD
    if not os.path.isfile(path):
        return None
    try:
        record = msgspec.convert(json.loads(path.read_bytes()), FolderRecord)
        if b"\0" in os.fsencode(record.case_file):
            raise ValueError("`case_file` is not a path")
    except OSError as error:
        raise file_error(error, path) from None
    except (msgspec.ValidationError, ValueError, RecursionError) as error:
        raise OpcheckError(
            f"this record of the folder's case file is damaged: {error}",
            "restore it, or delete it and write the goldens again",
            Location(str(path)),
        ) from None
    return record


def recorded_file(folder: Path) -> Path | None:
    """The real path of the case file that the folder's record names, if that file is there."""
    record = read_record(folder)
    if record is None:
        return None
    file = real_path(real_path(folder.parent) / record.case_file)
    return file if os.path.isfile(file) else None


def claim_folder(folder: Path, case_file: Path) -> None:
    """Make the folder and record its case file, whole or not at all: shards may share it."""
    folder.mkdir(parents=True, exist_ok=True)
    if recorded_file(folder) != case_file:
        draft = folder / f"{RECORD}.{os.getpid()}.{threading.get_ident()}"
        draft.write_bytes(FolderRecord.of(folder, case_file).encode())
        draft.replace(folder / RECORD)
