"""Writing one case file's golden folder whole or not at all, with others' files kept."""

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
from ascend_opcheck.golden.manifest import MANIFEST, Entry, Manifest, read_manifest
from ascend_opcheck.golden.swap import restore, swap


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
            if self._target.exists() and not self._target.is_dir():
                raise _in_the_way(self._shown)
            self._tidy()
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
                self._tidy()

    def _tidy(self) -> None:
        """The staging folder holds only our own files and second names of the user's."""
        restore(self._target, self._aside)
        _remove(self.folder)
        if self._aside.exists():
            self._empty_aside()
            self._aside.rename(self.folder)  # So that what stands aside is always whole.
            _remove(self.folder)

    def _empty_aside(self) -> None:
        """After a crash, a checkout may have remade the target without the user's own files."""
        manifest = read_manifest(self._aside)
        for path in _others(self._aside, manifest.paths if manifest else ()):
            kept, place = self._aside / path, self._target / path
            if not os.path.lexists(place):
                _move(kept, place)
            elif not _is_folder(kept) and not _alike(kept, place):
                raise OpcheckError(
                    f"an interrupted run left this file, and it differs from {self._shown / path}",
                    "delete the one that you do not need",
                    Location(str(kept)),
                )

    def commit(self, entries: Mapping[str, Entry], *, digests_only: bool, merge: bool) -> None:
        old = self._old or Manifest()
        kept = {case_id for case_id in old.ids if merge and case_id not in entries}
        new = Manifest(
            cases={key: entry for key, entry in old.cases.items() if key in kept},
            digests={key: digest for key, digest in old.digests.items() if key in kept},
        )
        dropped = old.paths - new.paths | {MANIFEST} if self._old else set()
        if digests_only:
            new.digests.update({key: entry.digest for key, entry in entries.items()})
        else:
            new.cases.update(entries)
        with (self.folder / MANIFEST).open("xb") as file:
            file.write(new.encode())
        replacing = self._target.exists()
        carried = self._carry_over(dropped) if replacing else {}
        swap(self.folder, self._target, self._aside)
        # A file that someone saved during the last moments is theirs too.
        for path in _others(self.folder, dropped) if replacing else ():
            if carried.get(path) != _version(self.folder / path):
                _move(self.folder / path, self._target / path)

    def _carry_over(self, dropped: Collection[str]) -> dict[str, tuple[int, ...]]:
        """Give the new folder all that stays, and return which version of each it has."""
        carried = {}
        for path in _others(self._target, dropped):
            carried[path] = _version(self._target / path)
            self._link(path)
        # A private folder stays private. Deepest first, as a mode may bar the way.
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
        "this is not opcheck's, and a golden would overwrite it",
        "move it away, or choose another folder with -o",
        Location(str(path)),
    )


def _others(folder: Path, ours: Collection[str]) -> list[str]:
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
    return {path[:at] for path in paths for at, character in enumerate(path) if character == "/"}


def _is_folder(path: Path) -> bool:
    return stat.S_ISDIR(path.lstat().st_mode)


def _version(path: Path) -> tuple[int, ...]:
    status = path.lstat()
    return status.st_ino, status.st_size, status.st_mtime_ns


def _alike(first: Path, second: Path) -> bool:
    if first.is_symlink() or second.is_symlink():
        return first.is_symlink() and second.is_symlink() and first.readlink() == second.readlink()
    return first.samefile(second) or filecmp.cmp(first, second, shallow=False)


def _move(source: Path, destination: Path) -> None:
    destination.parent.mkdir(parents=True, exist_ok=True)
    source.replace(destination)


def _remove(folder: Path) -> None:
    """Read-only folders too, or one would block every later write."""
    if not folder.exists():
        return
    try:
        shutil.rmtree(folder)
    except PermissionError:
        for parent, _, _ in os.walk(folder):
            Path(parent).chmod(stat.S_IRWXU)
        shutil.rmtree(folder)
