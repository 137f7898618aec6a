"""Starting a user's host program, and making sure that nothing of it stays behind."""

from __future__ import annotations

import os
import shlex
import shutil
import signal
import subprocess
import tempfile
import threading
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path
from typing import IO

from ascend_opcheck.errors import OpcheckError, quote

FOLDER_VARIABLE = "OPCHECK_CASE_DIR"
_TAIL_BYTES, _TAIL_LINES = 4096, 15


@dataclass(frozen=True)
class Outcome:
    problem: str | None
    stdout: str = ""
    stderr: str = ""


class Host:
    def __init__(self, command: str, timeout: float) -> None:
        try:
            program, *self._arguments = shlex.split(command)
        except ValueError:
            raise OpcheckError(
                f"--exec {quote(command)} is no command", "give a program, and close every quote"
            ) from None
        found = shutil.which(program) or shutil.which(Path.cwd() / program)
        if found is None:
            raise OpcheckError(
                f"--exec: cannot find {quote(program, 200)}, or it is not executable",
                "give its path from this folder; no shell is used, so pipes and variables need a "
                "script",
            )
        self._program = str(Path(found).absolute())
        self._timeout = timeout
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._stopped = False

    def run(
        self, folder: Path, environment: Mapping[str, str], case_paths: Collection[str]
    ) -> Outcome:
        arguments = [
            self._program,
            *(_resolve(argument, case_paths) for argument in self._arguments),
        ]
        environment = {
            **environment,
            FOLDER_VARIABLE: str(folder.absolute()),
            "PWD": str(folder.absolute()),
        }
        # Files, not pipes: a grandchild that keeps them open cannot block us.
        with tempfile.TemporaryFile() as stdout, tempfile.TemporaryFile() as stderr:
            try:
                with self._lock:
                    if self._stopped:
                        return Outcome("the run was interrupted")
                    process = subprocess.Popen(
                        arguments,
                        cwd=folder,
                        env=environment,
                        stdin=subprocess.DEVNULL,
                        stdout=stdout,
                        stderr=stderr,
                        start_new_session=True,
                    )
                    self._running.add(process)
            except OSError as error:
                raise OpcheckError(
                    f"--exec: cannot start {self._program}: {error.strerror}",
                    "check that it runs by hand",
                ) from None
            try:
                problem = _describe(process.wait(self._timeout))
            except subprocess.TimeoutExpired:
                problem = f"the host program timed out after {self._timeout:g} s (see --timeout)"
            finally:
                _kill_group(process)
                _kill_strays(folder)
                process.wait()
                self._running.discard(process)
            return Outcome(problem, _tail(stdout), _tail(stderr))

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for process in list(self._running):
                _kill_group(process)


def _resolve(argument: str, case_paths: Collection[str]) -> str:
    """A script named from the starting folder must still be found from the case's."""
    is_the_cases = os.path.normpath(argument) in case_paths
    return (
        str(Path(argument).absolute())
        if not is_the_cases and os.path.isfile(argument)
        else argument
    )


def _describe(code: int) -> str | None:
    if code < 0:
        return f"the host program was killed by signal {-code} ({signal.strsignal(-code)})"
    return f"the host program exited with code {code}" if code else None


def _kill_group(process: subprocess.Popen[bytes]) -> None:
    with suppress(ProcessLookupError, PermissionError):
        os.killpg(process.pid, signal.SIGKILL) if hasattr(os, "killpg") else process.kill()


def _kill_strays(folder: Path) -> None:
    """A descendant that left the process group still has this case's folder in its environment."""
    mark = os.fsencode(f"{FOLDER_VARIABLE}={folder.absolute()}\0")
    with suppress(OSError):
        for entry in (entry for entry in Path("/proc").iterdir() if entry.name.isdigit()):
            with suppress(OSError):
                if mark in (entry / "environ").read_bytes() and int(entry.name) != os.getpid():
                    os.kill(int(entry.name), signal.SIGKILL)


def _tail(file: IO[bytes]) -> str:
    file.seek(max(file.seek(0, os.SEEK_END) - _TAIL_BYTES, 0))
    return "\n".join(file.read(_TAIL_BYTES).decode(errors="replace").splitlines()[-_TAIL_LINES:])
