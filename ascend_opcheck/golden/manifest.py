"""The manifest's format. docs/goldens.md describes it; a released version never changes."""

from __future__ import annotations

import hashlib
import json
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from ascend_opcheck.errors import Location, OpcheckError, file_error

MANIFEST = "manifest.json"
FORMAT = "opcheck-golden"
VERSION = 1

_Size = Annotated[int, msgspec.Meta(ge=0)]


class FileEntry(msgspec.Struct, omit_defaults=True, frozen=True):
    role: Literal["input", "golden", "extra"]
    name: str
    dtype: str
    shape: tuple[_Size, ...]
    sha256: str
    judged: tuple[tuple[_Size, _Size], ...] | None = None
    """Half-open ranges of a golden's elements, or of its lanes if it is packed."""
    packed: bool = False
    device_path: str | None = None
    """Where a host program writes the output that this golden judges."""


class Entry(msgspec.Struct, frozen=True):
    op: str | None
    settings: dict[str, Any]
    assumptions: dict[str, str]
    tolerance: dict[str, Any]
    files: dict[str, FileEntry]

    @property
    def digest(self) -> str:
        """Covers what a device is given and what it is judged by, and nothing that may be added."""
        files = {
            path: [file.dtype, file.shape, file.sha256, file.judged, file.packed]
            for path, file in self.files.items()
        }
        return hashlib.sha256(
            json.dumps([files, self.tolerance], sort_keys=True).encode()
        ).hexdigest()


class Manifest(msgspec.Struct):
    format: str = FORMAT
    version: int = VERSION
    cases: dict[str, Entry] = {}
    digests: dict[str, str] = {}
    """The cases that are stored without binaries."""

    @property
    def ids(self) -> list[str]:
        return [*self.cases, *self.digests]

    @property
    def paths(self) -> set[str]:
        """The files that are ours, relative to the manifest's folder."""
        return {
            MANIFEST,
            *(f"{case_id}/{path}" for case_id, entry in self.cases.items() for path in entry.files),
        }

    def digest_of(self, case_id: str) -> str | None:
        return self.cases[case_id].digest if case_id in self.cases else self.digests.get(case_id)

    def encode(self) -> bytes:
        """One line per case, in a fixed order, so that a diff shows which cases changed."""

        def section(entries: dict[str, Any]) -> str:
            lines = (f"\n  {to_json(key)}: {to_json(entries[key])}" for key in sorted(entries))
            return "{" + ",".join(lines) + "\n }" if entries else "{}"

        return (
            f'{{\n "format": "{FORMAT}",\n "version": {VERSION},\n'
            f' "cases": {section(self.cases)},\n "digests": {section(self.digests)}\n}}\n'
        ).encode()


def to_json(value: Any) -> str:
    return json.dumps(
        msgspec.to_builtins(value), ensure_ascii=False, sort_keys=True, allow_nan=False
    )


class _Header(msgspec.Struct):
    format: Any = None
    version: Any = None


class NotOurs(OpcheckError):
    """A manifest.json that opcheck did not write, or that no longer parses."""


def read_manifest(folder: Path) -> Manifest | None:
    path = folder / MANIFEST
    try:
        data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise file_error(error, path) from None
    fix = "restore it, or move the folder away and write the goldens again"
    try:
        header = msgspec.json.decode(data, type=_Header)
        if header.format != FORMAT:
            raise NotOurs(
                "this is not an opcheck manifest",
                "choose another folder with -o",
                Location(str(path)),
            )
        if header.version != VERSION:
            raise OpcheckError(
                f"this manifest has version {header.version}; this opcheck reads {VERSION}",
                "upgrade opcheck",
                Location(str(path)),
            )
        return msgspec.json.decode(data, type=Manifest)
    except (msgspec.DecodeError, UnicodeDecodeError, RecursionError) as error:
        raise NotOurs(
            f"the manifest is damaged, or is not opcheck's: {error}", fix, Location(str(path))
        ) from None
