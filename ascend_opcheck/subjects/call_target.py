"""Finding the function that `--call` names, and running the user's code beside our own."""

from __future__ import annotations

import ctypes
import importlib
import os
import sys
import sysconfig
import traceback
from collections.abc import Callable, Iterator
from contextlib import contextmanager
from pathlib import Path
from types import ModuleType
from typing import Any

from ascend_opcheck.errors import OpcheckError, quote, suggest
from ascend_opcheck.operators.plugins.loading import printing_to_stderr, run_file

_OWN_FOLDER = Path(__file__).parents[1]


def find_function(target: str) -> Callable[..., Any]:
    """`MODULE:FUNCTION` or `FILE.py:FUNCTION`. The function's name may have dots."""
    place, _, name = target.rpartition(":")
    if not place or not all(part.isidentifier() for part in name.split(".")):
        raise OpcheckError(
            f"--call {quote(target, 200)} names no function",
            "write MODULE:FUNCTION or FILE.py:FUNCTION, as in my_ops.py:gelu",
        )
    with output_to_stderr():
        found: Any = _file_module(Path(place)) if place.endswith(".py") else _imported(place)
        for part in name.split("."):
            if not hasattr(found, part):
                public = [each for each in dir(found) if not each.startswith("_")]
                raise OpcheckError(
                    f"{quote(place, 200)} has no {quote(name)}",
                    suggest(part, public, "check the name after the ':'"),
                )
            found = getattr(found, part)
    if not callable(found):
        raise OpcheckError(
            f"{quote(target, 200)} is of type {type(found).__name__}, and cannot be called",
            "name a function",
        )
    return found  # type: ignore[no-any-return]


def _file_module(path: Path) -> ModuleType:
    """The file may have been run already, for an earlier case or as a plugin."""
    file = os.path.realpath(path)
    for module in list(sys.modules.values()):
        if type(module) is ModuleType and vars(module).get("__file__") == file:
            return module
    return run_file(path, role="file")


def _imported(name: str) -> ModuleType:
    if not all(part.isidentifier() for part in name.split(".")):
        raise OpcheckError(
            f"{quote(name, 200)} is not a module's name", "end the name of a file in .py"
        )
    if (folder := str(Path.cwd())) not in sys.path:
        sys.path.append(folder)
    try:
        return importlib.import_module(name)
    except (Exception, SystemExit) as error:
        fix = "mend the module"
        if isinstance(error, ModuleNotFoundError):
            fix = "install it for the Python that runs opcheck, or name a file as FILE.py:FUNCTION"
        raise OpcheckError(f"importing {name} {describe_raise(error)}", fix) from None


def users_frames(error: BaseException) -> list[traceback.FrameSummary]:
    return [
        frame
        for frame in traceback.extract_tb(error.__traceback__)
        if not Path(frame.filename).is_relative_to(_OWN_FOLDER)
        and not frame.filename.startswith("<frozen")
    ]


def _is_installed(file: Path) -> bool:
    """Packages may come from the system's or the user's folder too, not only from our own."""
    in_packages = "site-packages" in file.parts or "dist-packages" in file.parts
    return in_packages or file.is_relative_to(sysconfig.get_path("stdlib"))


def describe_raise(error: BaseException) -> str:
    """As in "raised ValueError at ops.py:7: no rows". Most often a library raises for the user."""
    frames = users_frames(error)
    outside_libraries = [frame for frame in frames if not _is_installed(Path(frame.filename))]
    text = f"raised {type(error).__name__}"
    if outside_libraries:
        text += f" at {outside_libraries[-1].filename}:{outside_libraries[-1].lineno}"
    first_line = str(error).strip().partition("\n")[0]
    return f"{text}: {first_line[:300]}" if first_line else text


@contextmanager
def output_to_stderr() -> Iterator[None]:
    """Stdout is for results, and a device's runtime prints there from native code too."""
    with printing_to_stderr():
        _flush()
        saved = os.dup(1)
        os.dup2(2, 1)
        try:
            yield
        finally:
            _flush()
            os.dup2(saved, 1)
            os.close(saved)


def _flush() -> None:
    if sys.__stdout__:
        sys.__stdout__.flush()
    if os.name == "posix":
        ctypes.CDLL(None).fflush(None)
