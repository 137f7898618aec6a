"""Starting a user's host program, and making sure that nothing of it stays behind."""

from __future__ import annotations

import codecs
import errno
import os
import shlex
import shutil
import signal
import subprocess
import threading
from collections.abc import Collection, Mapping
from contextlib import suppress
from dataclasses import dataclass
from pathlib import Path

from ascend_opcheck.errors import Location, OpcheckError, quote
from ascend_opcheck.processes import PipeTail, describe_exit, kill_group

FOLDER_VARIABLE = "OPCHECK_CASE_DIR"
_SHELLS = ("sh", "bash", "dash", "ksh", "zsh")


@dataclass(frozen=True)
class HostResult:
    problem: str | None
    stdout: str = ""
    stderr: str = ""


class Host:
    def __init__(self, command: str, timeout: float) -> None:
        try:
            program, *self._arguments = shlex.split(command)
        except ValueError:
            raise OpcheckError(
                f"--exec {quote(command)} is not a command", "give a program, and close every quote"
            ) from None
        found = shutil.which(program) or shutil.which(Path.cwd() / program)
        if found is None:
            raise OpcheckError(
                f"--exec: cannot find {quote(program, 200)}, or it is not executable",
                "give its path from this folder; no shell is used, so pipes and variables need a "
                "script",
            )
        self._program = str(Path(found).absolute())
        _check_script(self._program, self._arguments)
        self._timeout = timeout
        self._running: set[subprocess.Popen[bytes]] = set()
        self._lock = threading.Lock()
        self._stopped = False

    def run(
        self, folder: Path, environment: Mapping[str, str], case_paths: Collection[str]
    ) -> HostResult:
        arguments = [
            self._program,
            *(_resolve(argument, case_paths) for argument in self._arguments),
        ]
        environment = {
            **environment,
            FOLDER_VARIABLE: str(folder.absolute()),
            "PWD": str(folder.absolute()),
        }
        with self._lock:
            if self._stopped:
                return HostResult("the run was interrupted")
            process = _start(arguments, folder, environment)
            self._running.add(process)
        try:
            assert process.stdout and process.stderr
            stdout, stderr = PipeTail(process.stdout), PipeTail(process.stderr)
            code = process.wait(self._timeout)
            problem = f"the host program {describe_exit(code)}" if code else None
        except subprocess.TimeoutExpired:
            problem = f"the host program timed out after {self._timeout:g} s (see --timeout)"
        finally:
            kill_group(process)
            _kill_strays(folder)
            process.wait()
            self._running.discard(process)
        return HostResult(problem, stdout.finish(), stderr.finish())

    def stop(self) -> None:
        with self._lock:
            self._stopped = True
            for process in list(self._running):
                kill_group(process)


def _start(
    arguments: list[str], folder: Path, environment: Mapping[str, str]
) -> subprocess.Popen[bytes]:
    try:
        return subprocess.Popen(
            arguments,
            bufsize=0,
            cwd=folder,
            env=environment,
            stdin=subprocess.DEVNULL,
            stdout=subprocess.PIPE,
            stderr=subprocess.PIPE,
            start_new_session=True,
        )
    except OSError as error:
        first_line = _first_line(arguments[0])
        fix = "check that it runs by hand"
        if first_line.startswith(b"#!"):
            # The system reports a missing interpreter as if the script itself were missing.
            fix = f"check the interpreter in {quote(os.fsdecode(first_line.strip()), 200)}"
        elif error.errno == errno.ENOEXEC:
            fix = "build it for this machine, or start a script with a line such as #!/bin/sh"
        raise OpcheckError(f"--exec: cannot start {arguments[0]}: {error.strerror}", fix) from None


def _check_script(program: str, arguments: list[str]) -> None:
    """A script saved on Windows fails in ways that hide the cause, or writes "output.bin\\r"."""
    script = program
    if Path(program).name in _SHELLS and "-c" not in arguments:
        script = next((word for word in arguments if not word.startswith("-")), "")
    first_line = _first_line(script)
    if script == program and first_line.startswith(codecs.BOM_UTF8 + b"#!"):
        raise OpcheckError(
            "--exec: a byte order mark hides this script's #! line",
            "save it as UTF-8 without a BOM",
            Location(script),
        )
    is_script = script != program or first_line.startswith(b"#!")
    if is_script and first_line.endswith(b"\r\n"):
        raise OpcheckError(
            "--exec: this script has Windows line ends (CRLF), which become part of its words",
            "save it with LF line ends, or run dos2unix on it",
            Location(script),
        )


def _first_line(path: str) -> bytes:
    """Empty if it cannot be read: a program may be executable and no more."""
    if os.path.isfile(path):
        with suppress(OSError), Path(path).open("rb") as file:
            return file.readline(1024)
    return b""


def _resolve(argument: str, case_paths: Collection[str]) -> str:
    """A script named from the starting folder must still be found from the case's."""
    if os.path.normpath(argument) not in case_paths and os.path.isfile(argument):
        return str(Path(argument).absolute())
    return argument


def _kill_strays(folder: Path) -> None:
    """A descendant that left the process group still has this case's folder in its environment."""
    mark = os.fsencode(f"{FOLDER_VARIABLE}={folder.absolute()}\0")
    with suppress(OSError):
        for entry in Path("/proc").iterdir():
            if not entry.name.isdigit():
                continue
            with suppress(OSError):
                if mark in (entry / "environ").read_bytes() and int(entry.name) != os.getpid():
                    os.kill(int(entry.name), signal.SIGKILL)
