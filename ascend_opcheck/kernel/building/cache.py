"""Built files, kept by a digest of all that went into them. Parallel runs can share the folder."""

from __future__ import annotations

import fcntl
import hashlib
import os
import shutil
import tempfile
from collections.abc import Callable, Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.version import __version__

_MOST_ENTRIES = 500


def cache_folder() -> Path:
    if chosen := os.environ.get("OPCHECK_CACHE"):
        return Path(chosen).absolute()
    return Path(os.environ.get("XDG_CACHE_HOME") or Path.home() / ".cache") / "opcheck"


def digest_of(*parts: str | bytes) -> str:
    """Our version always counts, as another release may rewrite or link a source differently."""
    digest = hashlib.sha256()
    for part in (__version__, *parts):
        data = os.fsencode(part)
        digest.update(b"%d:%b" % (len(data), data))
    return digest.hexdigest()[:32]


@contextmanager
def scratch_folder() -> Iterator[Path]:
    """It lies in the cache, so that what is made there can be renamed into place."""
    folder = cache_folder()
    try:
        folder.mkdir(mode=0o700, parents=True, exist_ok=True)
        with tempfile.TemporaryDirectory(prefix=".building-", dir=folder) as scratch:
            yield Path(scratch)
    except OSError as error:
        raise OpcheckError(
            f"cannot build in this folder: {error.strerror or error}",
            "check its permissions and the free space, or name another in OPCHECK_CACHE",
            Location(str(folder)),
        ) from None


def cached(name: str, make: Callable[[Path], None]) -> Path:
    """The file or folder of this name. If it is not there, `make` is given a path to create."""
    path = cache_folder() / f"opcheck-{name}"
    if not path.exists():
        with scratch_folder() as scratch, _only_maker(path):
            if not path.exists():
                make(scratch / "result")
                (scratch / "result").replace(path)
                _drop_oldest(path.parent)
    with suppress(OSError):
        os.utime(path)
    return path


@contextmanager
def _only_maker(path: Path) -> Iterator[None]:
    """The lock only saves work. A result appears whole, by a rename, whoever makes it."""
    lock = path.with_name(f".{path.name}.lock")
    try:
        with lock.open("w") as file:
            with suppress(OSError):  # Some network file systems have no locks.
                fcntl.flock(file, fcntl.LOCK_EX)
            yield
    finally:
        lock.unlink(missing_ok=True)


def _drop_oldest(folder: Path) -> None:
    with suppress(OSError):  # Another run may be dropping the same ones.
        entries = sorted(
            folder.glob("opcheck-*-" + "?" * 32), key=lambda path: path.stat().st_mtime
        )
        for path in entries[:-_MOST_ENTRIES]:
            if path.is_dir():
                shutil.rmtree(path)
            else:
                path.unlink()
