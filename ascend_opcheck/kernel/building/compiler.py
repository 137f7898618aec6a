"""The system's C++ compiler: finding it, and running it."""

from __future__ import annotations

import os
import shlex
import shutil
import subprocess
import sys
from collections.abc import Sequence
from dataclasses import dataclass
from functools import cache
from pathlib import Path

from ascend_opcheck.errors import OpcheckError, quote
from ascend_opcheck.processes import kill_group

_LONGEST_SECONDS = 300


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
        """Flags that make it accept what the device's compiler accepts, and stop at one error."""
        if self.is_clang:
            return ["-w", "-Wno-c++11-narrowing", "-fno-strict-return", "-ferror-limit=1"]
        return ["-w", "-fpermissive", "-Wno-narrowing", "-fmax-errors=1"]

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
            output, messages = process.communicate(timeout=_LONGEST_SECONDS)
        except subprocess.TimeoutExpired:
            raise CompilerFailed(f"it was still running after {_LONGEST_SECONDS} s") from None
        finally:
            kill_group(process)
    if process.returncode:
        raise CompilerFailed(os.fsdecode(messages))
    return output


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
        name, *flags = shlex.split(chosen)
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
