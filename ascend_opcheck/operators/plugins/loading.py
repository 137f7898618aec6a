"""Running the Python files and entry points that register operators."""

from __future__ import annotations

import sys
import threading
import traceback
import types
from collections.abc import Iterator
from contextlib import contextmanager, redirect_stdout
from functools import cache
from pathlib import Path

from ascend_opcheck.errors import Location, OpcheckError, file_error

ENTRY_POINT_GROUP = "ascend_opcheck.operators"
_ONE_AT_A_TIME = threading.RLock()


@contextmanager
def printing_to_stderr() -> Iterator[None]:
    """Around a plugin's code, as stdout is for results. All threads share `sys.stdout`."""
    with _ONE_AT_A_TIME, redirect_stdout(sys.stderr):
        yield


def plugin_error(error: BaseException, file: str, role: str = "plugin") -> OpcheckError:
    """An exception from a plugin's code, placed at the last line of that file that it passed."""
    lines = [
        frame.lineno
        for frame in traceback.extract_tb(error.__traceback__)
        if frame.filename == file
    ]
    if isinstance(error, SyntaxError) and error.filename == file:
        lines.append(error.lineno)
    location = Location(file, lines[-1] if lines else None)
    if isinstance(error, OpcheckError):
        return OpcheckError(error.cause, error.fix, location)
    return OpcheckError(
        f"the {role} raised {type(error).__name__}: {error}", f"mend the {role}", location
    )


def run_file(path: Path, role: str = "plugin") -> types.ModuleType:
    """Run a user's Python file. Like a script, it can import its neighbours."""
    try:
        source = path.read_bytes()
    except OSError as error:
        raise file_error(error, path) from None
    file = str(path.resolve())
    module = types.ModuleType(f"opcheck_plugin_{path.stem}")
    module.__file__ = file
    sys.modules[module.__name__] = module
    if (folder := str(path.resolve().parent)) not in sys.path:
        sys.path.append(folder)
    try:
        with printing_to_stderr():
            exec(compile(source, file, "exec", dont_inherit=True), module.__dict__)
    except (Exception, SystemExit) as error:
        sys.modules.pop(module.__name__, None)
        raise plugin_error(error, file, role) from None
    return module


@cache
def load_entry_points() -> list[OpcheckError]:
    """Import the installed plugins, once, and return what went wrong with any of them."""
    from importlib.metadata import entry_points

    errors = []
    for entry in entry_points(group=ENTRY_POINT_GROUP):
        try:
            with printing_to_stderr():
                entry.load()
        except (Exception, SystemExit) as error:
            errors.append(plugin_error(error, _failing_module(error) or entry.value))
    return errors


def _failing_module(error: BaseException) -> str | None:
    """The file of the first module that was being imported when the error was raised."""
    if isinstance(error, SyntaxError):
        return error.filename
    for frame in traceback.extract_tb(error.__traceback__):
        if frame.name == "<module>":
            return frame.filename
    return None
