"""The system's C++ compiler: finding it, and running it."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
import time
from collections.abc import Callable, Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path
from typing import TypeVar

from ascend_opcheck.errors import OpcheckError, quote
from ascend_opcheck.processes import kill_group

_LONGEST_SECONDS = 300
_Result = TypeVar("_Result")
_running: set[subprocess.Popen[bytes]] = set()


class CompilerFailed(Exception):
    def __init__(self, messages: str) -> None:
        super().__init__(messages)
        self.messages = messages


@dataclass(frozen=True)
class Compiler:
    command: tuple[str, ...]
    identity: str
    """Changes whenever the compiler does."""
    standard: str
    is_clang: bool

    @property
    def leniency(self) -> list[str]:
        """Flags that make it accept what the device's compiler accepts, and stop early."""
        if self.is_clang:
            return ["-w", "-Wno-c++11-narrowing", "-fno-strict-return", "-ferror-limit=1"]
        # The second error sometimes explains the first: see diagnostics.explain.
        return ["-w", "-fpermissive", "-Wno-narrowing", "-fmax-errors=2"]

    def run(self, arguments: Sequence[str | Path], scratch: Path) -> bytes:
        """Its standard output. Its own temporary files go to `scratch`."""
        return _run([*self.command, *map(str, arguments)], scratch)


def _run(command: list[str], scratch: Path | None = None) -> bytes:
    # Its messages are parsed, so they must be in English.
    environment = {**os.environ, "LC_ALL": "C"}
    if scratch:
        environment["TMPDIR"] = str(scratch)
    with subprocess.Popen(
        command,
        env=environment,
        stdin=subprocess.DEVNULL,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        try:
            _running.add(process)
            output, messages = process.communicate(timeout=_LONGEST_SECONDS)
        except subprocess.TimeoutExpired:
            raise CompilerFailed(f"it was still running after {_LONGEST_SECONDS} s") from None
        finally:
            kill_group(process)
            _running.discard(process)
    if process.returncode:
        raise CompilerFailed(os.fsdecode(messages))
    return output


def side_by_side(jobs: Sequence[Callable[[], _Result]], threads: int) -> list[_Result]:
    """Do jobs that run the compiler. Of those that fail, the first in order raises its error."""
    from concurrent.futures import ThreadPoolExecutor

    pool = ThreadPoolExecutor(threads)
    futures = []
    try:
        for job in jobs:
            futures.append(pool.submit(job))
        return [future.result() for future in futures]
    except KeyboardInterrupt:
        # Only this thread hears Ctrl-C. The others stop, and tidy up, when their compiler dies.
        pool.shutdown(wait=False, cancel_futures=True)
        while not all(future.done() for future in futures):
            for process in list(_running):
                kill_group(process)
            time.sleep(0.01)
        raise
    finally:
        pool.shutdown(cancel_futures=True)


def find_compiler() -> Compiler:
    if sys.platform != "linux":
        raise OpcheckError(
            f"kernels run only on Linux, and this is {sys.platform}",
            "use WSL or a container; everything but `kernel` works here",
        )
    return _find(os.environ.get("CXX", "").strip(), os.environ.get("PATH", ""))


@cache
def _find(chosen: str, search_path: str) -> Compiler:
    if chosen:
        try:
            name, *flags = shlex.split(chosen)
        except ValueError:
            raise OpcheckError("CXX has an unclosed quote", "correct CXX, or unset it") from None
        program = shutil.which(name, path=search_path)
        if program is None:
            raise OpcheckError(
                f"CXX names {quote(name)}, which is not a program", "correct CXX, or unset it"
            )
    else:
        flags = []
        program = shutil.which("g++", path=search_path) or shutil.which("clang++", path=search_path)
        if program is None:
            raise OpcheckError(
                "a kernel needs a C++ compiler, and none was found",
                "install g++ or clang++ (`apt install g++`, `dnf install gcc-c++`), or set CXX",
            )
    # C++20 is preferred, as g++ needs it to find some templates that real kernels call.
    for standard in ("-std=c++2a", "-std=c++17"):
        try:
            macros = _run(
                [program, *flags, standard, "-dM", "-E", "-x", "c++", os.devnull]
            ).decode()
        except (CompilerFailed, OSError):
            continue
        file = Path(program).resolve().stat()
        identity = f"{program} {flags} {file.st_size} {file.st_mtime_ns}\n{macros}"
        return Compiler((program, *flags), identity, standard, "__clang__" in macros)
    raise OpcheckError(
        f"{program} does not compile C++17", "install g++ 7 or later, or clang++, and set CXX"
    )
