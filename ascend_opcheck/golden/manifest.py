"""The manifest's format. docs/goldens.md describes it; a released version never changes."""

from __future__ import annotations

import hashlib
import json
import math
import stat
from collections.abc import Iterator
from contextlib import contextmanager
from contextvars import ContextVar
from functools import lru_cache
from pathlib import Path
from typing import Annotated, Any, Literal

import msgspec

from ascend_opcheck.cases.layout import inner_path
from ascend_opcheck.errors import Location, OpcheckError, file_error, quote

MANIFEST = "manifest.json"
FORMAT = "opcheck-golden"
VERSION = 1

_Size = Annotated[int, msgspec.Meta(ge=0, le=1 << 62)]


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
    tolerance: dict[str, Any] | None = None
    """A golden's own, if it is not the case's."""


class ManifestEntry(msgspec.Struct, frozen=True):
    op: str | None
    settings: dict[str, Any]
    assumptions: dict[str, str]
    tolerance: dict[str, Any]
    files: dict[str, FileEntry]

    def tolerance_of(self, golden: FileEntry) -> dict[str, Any]:
        return self.tolerance if golden.tolerance is None else golden.tolerance

    @property
    def digest(self) -> str:
        """A hash of what a device is given and what it is judged by.

        The fields are listed one by one, so that adding a field changes no stored digest.
        """
        files: dict[str, list[Any]] = {
            path: [file.dtype, file.shape, file.sha256, file.judged, file.packed]
            for path, file in self.files.items()
        }
        for path, file in self.files.items():
            if file.tolerance is not None:
                files[path].append(file.tolerance)
        return hashlib.sha256(
            json.dumps([files, self.tolerance], sort_keys=True).encode()
        ).hexdigest()


class Manifest(msgspec.Struct):
    format: str = FORMAT
    version: int = VERSION
    cases: dict[str, ManifestEntry] = {}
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
            if not entries:
                return "{}"
            lines = (f"\n  {to_json(key)}: {to_json(entries[key])}" for key in sorted(entries))
            return "{" + ",".join(lines) + "\n }"

        return (
            f'{{\n "format": "{FORMAT}",\n "version": {VERSION},\n'
            f' "cases": {section(self.cases)},\n "digests": {section(self.digests)}\n}}\n'
        ).encode()


def to_json(value: Any) -> str:
    return json.dumps(
        msgspec.to_builtins(value), ensure_ascii=False, sort_keys=True, allow_nan=False
    )


class NotOurs(OpcheckError):
    """A manifest.json that opcheck cannot take for its own."""


class Damaged(NotOurs):
    """A manifest.json that may have been ours, but no longer parses or makes sense."""


class _Header(msgspec.Struct):
    format: Any = None
    version: Any = None


_remembered: ContextVar[dict[Path, Manifest | None] | None] = ContextVar("manifests", default=None)


@contextmanager
def remembering_manifests() -> Iterator[None]:
    """Read each manifest once within this block.

    No cache outlives it: a rewritten manifest can have the old one's size, inode and time stamp.
    """
    token = _remembered.set({})
    try:
        yield
    finally:
        _remembered.reset(token)


def read_manifest(folder: Path) -> Manifest | None:
    remembered = _remembered.get()
    if remembered is None:
        return _read(folder / MANIFEST)
    if folder not in remembered:
        remembered[folder] = _read(folder / MANIFEST)
    return remembered[folder]


def _read(path: Path) -> Manifest | None:
    place = Location(str(path))
    foreign = NotOurs("this is not an opcheck manifest", "choose another folder with -o", place)
    try:
        if not stat.S_ISREG(path.stat().st_mode):
            raise foreign
        data = path.read_bytes().removeprefix(b"\xef\xbb\xbf")
    except (FileNotFoundError, NotADirectoryError):
        return None
    except OSError as error:
        raise file_error(error, path) from None
    try:
        header = msgspec.json.decode(data, type=_Header | list[msgspec.Raw])
        if not isinstance(header, _Header) or header.format != FORMAT:
            raise foreign
        if type(header.version) is not int:
            raise ValueError("it has no version number")
        if header.version != VERSION:
            raise OpcheckError(
                f"this manifest has version {header.version}; this opcheck reads {VERSION}",
                "upgrade opcheck",
                place,
            )
        manifest = msgspec.json.decode(data, type=Manifest)
        _validate(manifest)
    except (msgspec.DecodeError, ValueError, RecursionError) as error:
        raise Damaged(
            f"the manifest is damaged, or is not opcheck's: {error}",
            "restore it, or move the folder away and write the goldens again",
            place,
        ) from None
    return manifest


def _validate(manifest: Manifest) -> None:
    """Refuse unsafe entries: paths decide what is read and deleted, and ranges what is judged."""
    for case_id in manifest.ids:
        if case_id in ("", ".", "..") or not set(case_id).isdisjoint("/\\\0"):
            raise ValueError(f"{quote(case_id)} is not a case id")
    for case_id, entry in manifest.cases.items():
        if case_id in manifest.digests:
            raise ValueError(f"{quote(case_id)} is listed twice")
        for path, file in entry.files.items():
            for each in (path, file.device_path):
                if each is not None and not _stays_inside(each):
                    raise ValueError(f"{quote(each)} is not a path inside the case's folder")
            if file.role == "golden" and (file.judged is None or file.device_path is None):
                raise ValueError(f"{quote(path)} needs both `judged` and `device_path`")
            # The starts and stops, followed by the tensor's size, must ascend.
            edges = [edge for span in file.judged or () for edge in span]
            edges.append(math.prod(file.shape) * (8 if file.packed else 1))
            if edges != sorted(edges):
                raise ValueError(f"the judged ranges of {quote(path)} are out of order or bounds")


@lru_cache(maxsize=256)
def _stays_inside(path: str) -> bool:
    try:
        return inner_path(path) == path
    except OpcheckError:
        return False
