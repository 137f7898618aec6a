"""What a run is asked to do. The command line, pytest and Python all refuse bad requests here."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping, Sequence
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import Any

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.names import distinct_names, stems_of
from ascend_opcheck.errors import OpcheckError

_LONGEST_TIMEOUT = 1_000_000
_MOST_JOBS = 1024
_NEEDS_EXEC = "--keep and --timeout go with --exec"


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    jobs: int | None = None
    trace: bool = False
    cores: int | None = None
    allow_unchecked: bool = False
    strict: bool = False
    stop_at_first_failure: bool = False
    command: str | None = None
    call: str | Callable[..., Any] | None = None
    torch: str | None = None
    """The device on which `call` gets its inputs. With None, it gets NumPy arrays."""
    timeout: float | None = None
    # Folders stay as they were given, because `Path("")` is the current folder.
    keep: str | os.PathLike[str] | None = None
    dumps: str | os.PathLike[str] | None = None
    rerun_options: tuple[str, ...] = ()
    file_names: Mapping[Path, str] = field(default_factory=dict)
    """Each case file's name, by its real path; see `naming`."""

    def __post_init__(self) -> None:
        if not isinstance(self.command, str | None):
            raise OpcheckError(
                f"the command is a {type(self.command).__name__}, not a string",
                "give it as one line, as shlex.join makes from a list",
            )
        _check_not_empty("--exec", self.command, "command")
        _check_folder("--dumps", self.dumps)
        _check_folder("--keep", self.keep)
        _check_call(self.call, self.torch)
        if len(self._devices) > 1:
            first, second = self._devices[:2]
            raise OpcheckError(f"{first} and {second} cannot be used together", "give one of them")
        if self.command is None and self.keep is not None:
            raise OpcheckError(_NEEDS_EXEC, "name the host program too")
        check_timeout(self.timeout)
        _check_jobs(self.jobs)

    @property
    def _devices(self) -> list[str]:
        flags = {"--exec": self.command, "--dumps": self.dumps, "--call": self.call}
        return [flag for flag, value in flags.items() if value is not None]

    @property
    def on_device(self) -> bool:
        return bool(self._devices)

    @property
    def device_flag(self) -> str | None:
        return self._devices[0] if self._devices else None

    def skips_all(self, cases: Sequence[Case]) -> bool:
        # Only the model raises errors, so a device skips the cases that expect one.
        return all(case.skip_reason or (self.on_device and case.expect_error) for case in cases)

    def check_timeout_applies(self, cases: Iterable[Case]) -> None:
        """For flags. Python's `timeout=` has always been accepted where nothing needs it."""
        if self.timeout is None or self.command is not None:
            return
        if self.on_device or not any(case.kernel for case in cases):
            raise OpcheckError(
                f"{_NEEDS_EXEC}; --timeout also goes with a kernel, but none would run",
                "name the host program too, or leave it out",
            )

    def check_cases(self, cases: Sequence[Case]) -> None:
        """For callers that hold cases. `opcheck run` says the same in its report."""
        if not cases:
            raise OpcheckError("there is no case to run", "select at least one")
        if self.skips_all(cases):
            reason = cases[0].skip_reason or "it expects an error, which only the model raises"
            raise OpcheckError(
                f"every selected case is skipped; {cases[0].id}: {reason}",
                "select other cases, or another product",
            )

    def naming(self, cases: Sequence[Case]) -> RunOptions:
        """These options, with a name for each file of the cases.

        Give it all the cases before any are selected, so that every shard has the same names.
        """
        tree = self.keep or self.dumps
        if tree is None:
            return replace(self, file_names=distinct_names(stems_of(cases)))
        from ascend_opcheck.runner.owners import folder_names

        return replace(self, file_names=folder_names(Path(tree), cases))


def _check_not_empty(flag: str, text: str | None, what: str) -> None:
    """An unset shell variable must not turn a run on a device into one on the model."""
    if text is not None and not text.strip():
        raise OpcheckError(
            f"{flag} is empty, so it names no {what}", "give one, or leave the flag out"
        )


def _check_call(call: object, torch: object) -> None:
    if isinstance(call, str):
        _check_not_empty("--call", call, "function")
    elif call is not None and not callable(call):
        raise OpcheckError(
            f"--call is of type {type(call).__name__}", "give a function, or MODULE:FUNCTION"
        )
    if torch is None:
        return
    if not isinstance(torch, str):
        raise OpcheckError(f"--torch is {torch!r}", 'name the device in a string, such as "npu"')
    _check_not_empty("--torch", torch, "device")
    if call is None:
        raise OpcheckError("--torch goes with --call", "name the function too")


def _check_folder(flag: str, folder: object) -> None:
    if isinstance(folder, str):
        _check_not_empty(flag, folder, "folder")
    elif not isinstance(folder, os.PathLike | None):
        raise OpcheckError(f"{flag} is {folder!r}", "give the path of a folder")


def check_timeout(timeout: object) -> None:
    if timeout is None:
        return
    if not isinstance(timeout, int | float) or not 0 < timeout <= _LONGEST_TIMEOUT:
        raise OpcheckError(
            f"--timeout is {timeout!r}",
            f"give a number of seconds above 0, and at most {_LONGEST_TIMEOUT:,}",
        )


def _check_jobs(jobs: object) -> None:
    if jobs is None:
        return
    if not isinstance(jobs, int) or not 1 <= jobs <= _MOST_JOBS:
        raise OpcheckError(f"--jobs is {jobs!r}", f"give a whole number from 1 to {_MOST_JOBS}")
