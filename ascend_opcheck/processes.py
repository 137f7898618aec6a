"""Child processes that are not ours to trust: the end of what they print, and ending them."""

from __future__ import annotations

import ctypes
import os
import signal
import subprocess
import threading
from collections.abc import Iterable, Iterator
from contextlib import contextmanager, suppress
from typing import IO

_READ_BYTES = 1 << 16
_SECONDS_TO_DRAIN = 1.0


class PipeTail:
    """Drains a child's pipe on a thread and keeps only the end, so a flood takes no room.

    It owns the pipe, and closes it. Start the child with `bufsize=0`.
    """

    def __init__(self, pipe: IO[bytes], kept_bytes: int = 4096) -> None:
        self._kept_bytes = kept_bytes
        self._tail = b""
        self._abandoned = False
        self._reader = threading.Thread(target=self._drain, args=(pipe,), daemon=True)
        self._reader.start()

    def _drain(self, pipe: IO[bytes]) -> None:
        with pipe:
            while not self._abandoned and (data := os.read(pipe.fileno(), _READ_BYTES)):
                self._tail = (self._tail + data)[-self._kept_bytes :]

    def finish(self, lines: int = 15) -> str:
        """The last lines. Call it once the child has been killed or has ended."""
        # The pipe ends with its last writer, which may be a descendant that got away.
        self._reader.join(_SECONDS_TO_DRAIN)
        self._abandoned = True
        return "\n".join(self._tail.decode(errors="replace").splitlines()[-lines:])


def kill_group(process: subprocess.Popen[bytes]) -> None:
    """Kill a child that was started with `start_new_session=True`, and all that it started."""
    with suppress(ProcessLookupError, PermissionError):
        if hasattr(os, "killpg"):
            os.killpg(process.pid, signal.SIGKILL)
        else:
            process.kill()


@contextmanager
def on_one_processor(child_id: int) -> Iterator[None]:
    """Keep this thread, a child and whatever that forks on the processor that we are on.

    It is for processes that take turns, on Linux. Waking an idle processor at each turn costs more
    than most turns' work.
    """
    allowed = os.sched_getaffinity(0)
    _set_processors((0, child_id), {ctypes.CDLL(None).sched_getcpu()} & allowed or allowed)
    try:
        yield
    finally:
        _set_processors((0, child_id), allowed)


def _set_processors(process_ids: Iterable[int], processors: set[int]) -> None:
    for process_id in process_ids:
        with suppress(OSError):  # The child may have ended, and a sandbox may forbid this.
            os.sched_setaffinity(process_id, processors)


def describe_exit(code: int) -> str:
    """How a child ended, to follow its name in a sentence."""
    if code < 0:
        return f"was killed by signal {-code} ({signal.strsignal(-code)})"
    return f"exited with code {code}"
