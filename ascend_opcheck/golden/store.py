"""One case file's golden folder: written whole or not at all, and checked."""

from __future__ import annotations

import hashlib
import os
import shutil
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager
from dataclasses import dataclass
from pathlib import Path
from typing import Literal

from ascend_opcheck.errors import Location, OpcheckError, file_error
from ascend_opcheck.golden.manifest import MANIFEST, Entry, Manifest, NotOurs, read_manifest
from ascend_opcheck.golden.render import file_sha256
from ascend_opcheck.golden.swap import restore, swap


@dataclass(frozen=True)
class Defect:
    kind: Literal["stale", "missing", "damaged", "orphaned"]
    path: str
    detail: str


def check_room(folder: Path, size: int, files: int) -> None:
    existing = next(
        parent for parent in (folder.absolute(), *folder.absolute().parents) if parent.exists()
    )
    needed, free = size + 4096 * files, shutil.disk_usage(existing).free
    if needed > free:
        raise OpcheckError(
            f"the files would take {needed / 2**20:,.0f} MiB, but the disk has {free / 2**20:,.0f} "
            "MiB free",
            "lower the counts, choose cases with -k, or use `golden --digests-only`",
            Location(str(folder)),
        )


class Staging:
    """A folder beside the goldens, in which their successors are made. Hold the lock throughout."""

    def __init__(self, target: Path) -> None:
        self._shown = target
        self._target = Path(os.path.realpath(target))
        tag = hashlib.sha256(os.fsencode(self._target.name)).hexdigest()[:16]
        self.folder = self._target.with_name(f".opcheck-{tag}.new")
        self._aside = self.folder.with_suffix(".old")

    @contextmanager
    def open(self) -> Iterator[Staging]:
        try:
            restore(self._target, self._aside)
            self._discard()
            if self._target.exists() and not self._target.is_dir():
                raise _in_the_way(self._shown)
            self._old = read_manifest(self._shown) or Manifest()
            self.folder.mkdir()
            yield self
        except OSError as error:
            raise file_error(error, self._shown, "write") from None
        finally:
            self._discard()

    def _discard(self) -> None:
        """What a killed run left holds only our own files, and links to the user's."""
        restore(self._target, self._aside)
        for leftover in (self.folder, self._aside):
            shutil.rmtree(leftover, ignore_errors=True)

    def commit(self, entries: Mapping[str, Entry], *, digests_only: bool, merge: bool) -> None:
        old = self._old
        kept = {case_id for case_id in old.ids if merge and case_id not in entries}
        new = Manifest(
            cases={key: entry for key, entry in old.cases.items() if key in kept},
            digests={key: digest for key, digest in old.digests.items() if key in kept},
        )
        dropped = old.paths - new.paths | {MANIFEST}
        if digests_only:
            new.digests.update({key: entry.digest for key, entry in entries.items()})
        else:
            new.cases.update(entries)
        with (self.folder / MANIFEST).open("xb") as file:
            file.write(new.encode())
        carried = set(_contents(self._target)) - dropped - _parents(dropped)
        for path in sorted(carried):
            self._carry_over(path)
        if self._target.exists():
            shutil.copymode(self._target, self.folder)
            if not os.access(self._target, os.W_OK):
                raise PermissionError(13, "Permission denied")
        previous = swap(self.folder, self._target, self._aside)
        # A file that someone added during the last moments is theirs too.
        for path in (
            set(_contents(previous)) - dropped - _parents(dropped) - carried if previous else ()
        ):
            assert previous
            os.renames(previous / path, self._target / path)

    def _carry_over(self, path: str) -> None:
        source, copy = self._target / path, self.folder / path
        is_folder = source.is_dir() and not source.is_symlink()
        try:
            (copy if is_folder else copy.parent).mkdir(parents=True, exist_ok=True)
            if os.path.lexists(copy) and not is_folder:
                raise FileExistsError
        except (FileExistsError, NotADirectoryError):
            raise _in_the_way(self._shown / path) from None
        if not is_folder:
            try:
                os.link(source, copy, follow_symlinks=False)
            except (OSError, NotImplementedError):
                shutil.copy2(source, copy, follow_symlinks=False)


def _in_the_way(path: Path) -> OpcheckError:
    return OpcheckError(
        "this is not opcheck's, and a golden would overwrite it",
        "move it away, or choose another folder with -o",
        Location(str(path)),
    )


def _contents(folder: Path) -> Iterator[str]:
    """Files, links and empty folders below a folder, relative to it."""

    def refuse(error: OSError) -> None:
        raise error

    for parent, folders, names in os.walk(folder, onerror=refuse) if folder.exists() else ():
        here = Path(parent).relative_to(folder)
        links = [name for name in folders if Path(parent, name).is_symlink()]
        yield from ((here / name).as_posix() for name in names + links)
        if not folders and not names and here.parts:
            yield here.as_posix()


def _parents(paths: Iterable[str]) -> set[str]:
    return {path[:at] for path in paths for at, character in enumerate(path) if character == "/"}


def check_folder(
    folder: Path,
    entries: Mapping[str, Entry],
    *,
    digests_only: bool,
    known_ids: Collection[str] | None,
) -> list[Defect]:
    """Compare a folder with what it should hold. Without `known_ids`, look for no orphans."""
    try:
        stored = read_manifest(folder)
    except NotOurs as error:
        return [Defect("damaged", str(folder / MANIFEST), error.cause)]
    if stored is None:
        return [Defect("missing", str(folder / MANIFEST), "no goldens have been written")] * bool(
            entries
        )
    defects = [
        defect
        for case_id, entry in entries.items()
        for defect in _check_case(folder / case_id, entry, stored, digests_only)
    ]
    if known_ids is not None:
        on_disk = {
            path.relative_to(folder).parts[0]
            for pattern in ("*/output/golden*.bin", "*/input/input_*.bin")
            for path in folder.glob(pattern)
        }
        orphans = sorted((set(stored.ids) | on_disk) - set(known_ids))
        defects += [
            Defect(
                "orphaned",
                str(folder / name),
                "no case has this id"
                + "; the manifest does not list it, so delete it by hand"
                * (name not in stored.ids),
            )
            for name in orphans
        ]
    return defects


def _check_case(
    folder: Path, entry: Entry, stored: Manifest, digests_only: bool
) -> Iterator[Defect]:
    digest, recorded = stored.digest_of(folder.name), stored.cases.get(folder.name)
    if digest is None:
        yield Defect("missing", str(folder), "the manifest does not list this case")
    elif digest != entry.digest or recorded not in (None, entry):
        yield Defect("stale", str(folder), "the case now gives other files or settings")
    elif recorded is None and not digests_only:
        yield Defect(
            "missing", str(folder), "only its digest is stored; check it with --digests-only"
        )
    elif not digests_only:
        for path, file in entry.files.items():
            found = file_sha256(folder / path)
            if found is None:
                yield Defect("missing", str(folder / path), "the manifest lists this file")
            elif found != file.sha256:
                yield Defect("damaged", str(folder / path), "its SHA-256 is not the manifest's")


def orphaned_folders(root: Path, stems: Collection[str]) -> Iterator[Defect]:
    """Golden folders whose case file is gone."""
    for manifest in sorted(root.glob(f"*/{MANIFEST}")):
        folder = manifest.parent
        try:
            if (
                folder.name not in stems
                and not folder.name.startswith(".")
                and read_manifest(folder)
            ):
                yield Defect(
                    "orphaned", str(folder), "no case file has this name; delete the folder by hand"
                )
        except NotOurs:
            continue
