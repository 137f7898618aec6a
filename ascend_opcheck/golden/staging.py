"""Writing one case file's golden folder whole or not at all, and keeping the user's files in it.

A write goes in four steps:

1. The new goldens are written into a hidden staging folder beside the target.
2. Every file of the target that should stay gets a hard link in the staging folder.
3. The two folders change places (see swap.py), so the staging path now holds the old goldens.
4. The staging folder is deleted.

A crash before step 3 leaves the old goldens, and a crash after it the new ones. The next write
clears away whatever is left.
"""

from __future__ import annotations

import errno
import filecmp
import hashlib
import os
import shutil
import stat
from collections.abc import Collection, Iterable, Iterator, Mapping
from contextlib import contextmanager, suppress
from pathlib import Path

from ascend_opcheck.errors import Location, OpcheckError, file_error
from ascend_opcheck.golden.changes import fingerprints
from ascend_opcheck.golden.manifest import MANIFEST, Manifest, ManifestEntry, read_manifest
from ascend_opcheck.golden.record import RECORD, FolderRecord, read_record
from ascend_opcheck.golden.swap import restore, swap


class Staging:
    """The staging folder of one target. The caller holds the lock (`swap.locked`) throughout."""

    def __init__(self, target: Path) -> None:
        self._shown = target  # As the user wrote it, for messages.
        self._target = Path(os.path.realpath(target))
        tag = hashlib.sha256(os.fsencode(self._target.name)).hexdigest()[:16]
        self.folder = self._target.with_name(f".opcheck-{tag}.new")
        self._aside = self.folder.with_suffix(".old")

    @contextmanager
    def open(self) -> Iterator[Staging]:
        try:
            if self._target.exists() and not self._target.is_dir():
                raise _in_the_way(self._shown)
            self._clean_up()
            if self._target.exists() and not os.access(self._target, os.W_OK):
                raise PermissionError(errno.EACCES, os.strerror(errno.EACCES))
            self._old = read_manifest(self._shown)
            self.folder.mkdir()
            yield self
        except OSError as error:
            raise file_error(error, self._shown, "write") from None
        except OpcheckError as error:
            if error.location and Path(error.location.file).is_relative_to(self.folder):
                error.location = Location(str(self._shown))  # The hidden folder is about to go.
            raise
        finally:
            with suppress(OSError, OpcheckError):  # The next write tries again, and reports it.
                self._clean_up()

    def _clean_up(self) -> None:
        """Remove what this write, or an earlier one that crashed, left beside the target.

        The staging folder is safe to delete: it holds only our own files, and hard links to the
        user's files.
        """
        restore(self._target, self._aside)
        _remove(self.folder)
        if self._aside.exists():
            self._rescue_users_files()
            # Rename before deleting. A half-deleted `.old` folder could be restored as if whole.
            self._aside.rename(self.folder)
            _remove(self.folder)

    def _rescue_users_files(self) -> None:
        """Move the user's files from the `.old` folder back into the target.

        A crash in the middle of a swap leaves the old folder aside and no target. If `git checkout`
        then makes the target again, the untracked files exist only in the old folder.
        """
        manifest = read_manifest(self._aside)
        ours = {RECORD, *(manifest.paths if manifest else ())}
        for path in _foreign_paths(self._aside, ours):
            kept, place = self._aside / path, self._target / path
            if not os.path.lexists(place):
                _move(kept, place)
            elif not _is_folder(kept) and not _same_contents(kept, place):
                raise OpcheckError(
                    f"an interrupted run left this file, and it differs from {self._shown / path}",
                    "delete the one that you do not need",
                    Location(str(kept)),
                )

    def commit(
        self,
        case_file: Path,
        entries: Mapping[str, ManifestEntry],
        *,
        digests_only: bool,
        merge: bool,
    ) -> None:
        """Write the manifest and the record, and put the staging folder in the place of the target.

        With `merge`, stored cases that are not among `entries` stay; otherwise they are removed.
        """
        old = self._old or Manifest()
        kept = {case_id for case_id in old.ids if merge and case_id not in entries}
        new = Manifest(
            cases={key: entry for key, entry in old.cases.items() if key in kept},
            digests={key: digest for key, digest in old.digests.items() if key in kept},
        )
        dropped = {RECORD}  # Our old files that do not carry over.
        if self._old:
            dropped |= (old.paths - new.paths) | {MANIFEST}
        if digests_only:
            new.digests.update({key: entry.digest for key, entry in entries.items()})
        else:
            new.cases.update(entries)
        with (self.folder / MANIFEST).open("xb") as file:
            file.write(new.encode())
        record, earlier = FolderRecord.of(self._shown, case_file), read_record(self._shown)
        record.fingerprints = fingerprints(new, entries, earlier.fingerprints if earlier else {})
        (self.folder / RECORD).write_bytes(record.encode())
        if not self._target.exists():
            swap(self.folder, self._target, self._aside)
            return
        carried = self._carry_over(dropped)
        swap(self.folder, self._target, self._aside)
        # Someone may have saved a file between the linking and the swap. It is now in the old
        # folder, which is about to be deleted, so move it across.
        for path in _foreign_paths(self.folder, dropped):
            if carried.get(path) != _version(self.folder / path):
                _move(self.folder / path, self._target / path)

    def _carry_over(self, dropped: Collection[str]) -> dict[str, tuple[int, ...]]:
        """Link all that stays into the staging folder. Return the version of each file linked."""
        carried = {}
        for path in _foreign_paths(self._target, dropped):
            carried[path] = _version(self._target / path)
            self._link(path)
        # Keep each folder's permissions. Deepest first, as a parent's might lock us out.
        for path in sorted({"", *carried, *_parents(carried)}, reverse=True):
            if _is_folder(self._target / path):
                shutil.copymode(self._target / path, self.folder / path)
        return carried

    def _link(self, path: str) -> None:
        source, copy = self._target / path, self.folder / path
        is_folder = _is_folder(source)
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
        "opcheck did not write this, and a golden would overwrite it",
        "move it away, or choose another folder with -o",
        Location(str(path)),
    )


def _foreign_paths(folder: Path, ours: Collection[str]) -> list[str]:
    """The files, links and empty folders below a folder that are not ours, relative to it."""
    our_folders = _parents(ours)
    return sorted(
        path
        for path in _contents(folder)
        if path not in ours and not (path in our_folders and _is_folder(folder / path))
    )


def _contents(folder: Path) -> Iterator[str]:
    def refuse(error: OSError) -> None:
        raise file_error(error, error.filename)

    for parent, folders, names in os.walk(folder, onerror=refuse):
        here = Path(parent).relative_to(folder)
        if here.parts and os.path.ismount(parent):
            raise OpcheckError(
                "this is a mount point, and replacing the goldens around it would empty it",
                "mount it elsewhere, and link to it",
                Location(parent),
            )
        links = [name for name in folders if Path(parent, name).is_symlink()]
        yield from ((here / name).as_posix() for name in names + links)
        if not folders and not names and here.parts:
            yield here.as_posix()


def _parents(paths: Iterable[str]) -> set[str]:
    """The folders above these paths: "a" and "a/b" for "a/b/c"."""
    return {path[:at] for path in paths for at, character in enumerate(path) if character == "/"}


def _is_folder(path: Path) -> bool:
    return stat.S_ISDIR(path.lstat().st_mode)


def _version(path: Path) -> tuple[int, ...]:
    status = path.lstat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _same_contents(first: Path, second: Path) -> bool:
    if first.is_symlink() or second.is_symlink():
        return first.is_symlink() and second.is_symlink() and first.readlink() == second.readlink()
    return first.samefile(second) or filecmp.cmp(first, second, shallow=False)


def _move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.replace(destination)


def _remove(folder: Path) -> None:
    """Delete a tree, even with read-only folders in it: a leftover would block later writes."""
    if not folder.exists():
        return
    try:
        shutil.rmtree(folder)
    except PermissionError:
        for parent, _, _ in os.walk(folder):
            Path(parent).chmod(stat.S_IRWXU)
        shutil.rmtree(folder)
