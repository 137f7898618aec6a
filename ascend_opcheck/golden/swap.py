"""Replacing a folder in one step, so that a reader or a crash never meets half of each."""

from __future__ import annotations

import ctypes
import errno
import os
from collections.abc import Iterator
from contextlib import contextmanager, suppress
from pathlib import Path

_AT_FDCWD, _RENAME_EXCHANGE = -100, 2


@contextmanager
def locked(folder: Path, *, exclusive: bool) -> Iterator[None]:
    """Wait for other opcheck processes. The lock is on the folder and dies with its owner."""
    if os.name != "posix" or not folder.is_dir():
        yield
        return
    import fcntl

    descriptor = os.open(folder, os.O_RDONLY)
    try:
        with suppress(OSError):  # Some network file systems have no locks.
            fcntl.flock(descriptor, fcntl.LOCK_EX if exclusive else fcntl.LOCK_SH)
        yield
    finally:
        os.close(descriptor)


def swap(new: Path, target: Path, aside: Path) -> None:
    """Put `new` at `target`, and the old folder, if there is one, at `new`.

    Where the system cannot exchange two folders, the old one first steps to `aside`; a crash
    between the renames leaves it whole there, for `restore`.
    """
    if not target.exists():
        new.rename(target)
    elif not _exchange(new, target):
        target.rename(aside)
        try:
            new.rename(target)
        finally:
            restore(target, aside)
        aside.rename(new)


def restore(target: Path, aside: Path) -> None:
    if aside.exists() and not target.exists():
        aside.rename(target)


def _exchange(first: Path, second: Path) -> bool:
    """Exchange two paths atomically with Linux's renameat2; False where that is unsupported."""
    if os.name != "posix":
        return False
    rename = getattr(ctypes.CDLL(None, use_errno=True), "renameat2", None)
    if rename is None:
        return False
    if rename(_AT_FDCWD, os.fsencode(first), _AT_FDCWD, os.fsencode(second), _RENAME_EXCHANGE) == 0:
        return True
    code = ctypes.get_errno()
    if code in (errno.EINVAL, errno.ENOSYS, errno.EOPNOTSUPP):
        return False
    raise OSError(code, os.strerror(code), str(second))
