"""The process around the commands: its streams, its signals, and errors without tracebacks."""

from __future__ import annotations

import gc
import importlib
import io
import os
import signal
import sys
from collections.abc import Sequence
from contextlib import suppress
from functools import cache
from types import FrameType
from typing import NoReturn

_NOT_JUDGED, _SIGNAL_BASE = 2, 128


class _Signalled(KeyboardInterrupt):
    """SIGTERM and SIGHUP unwind as Ctrl-C does, so that children and scratch files are removed."""


def _unwind(number: int, frame: FrameType | None) -> NoReturn:
    raise _Signalled(number)


def main() -> NoReturn:
    _open_closed_streams()
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, _unwind)
    code = run(sys.argv[1:])
    _flush_stderr()
    gc.freeze()  # Spares the interpreter a last search for garbage.
    sys.exit(code)


def _open_closed_streams() -> None:
    """After `2>&-`, the next file that we open would take stderr's number, and its messages."""
    for name, mode in (("stdin", "r"), ("stdout", "w"), ("stderr", "w")):
        if getattr(sys, name) is None:
            # A new descriptor takes the lowest free number, which is the closed one.
            descriptor = os.open(os.devnull, os.O_RDWR)
            os.set_inheritable(descriptor, True)
            setattr(sys, name, os.fdopen(descriptor, mode, errors="backslashreplace"))


def _flush_stderr() -> None:
    """If this failed as the interpreter exits, the exit code would become 120."""
    try:
        sys.stderr.flush()
    except OSError:
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stderr.fileno())


@cache
def _import_quickly() -> None:
    """Imports make many objects and no garbage, so the collector is kept from searching them."""
    gc.disable()
    try:
        _import_numpy_without_threads()
        importlib.import_module("ascend_opcheck.cli.commands")
        gc.freeze()
    finally:
        gc.enable()


def _import_numpy_without_threads() -> None:
    """OpenBLAS starts a spinning thread per core, which our workers would compete with."""
    if "OPENBLAS_NUM_THREADS" not in os.environ:
        os.environ["OPENBLAS_NUM_THREADS"] = "1"
        try:
            importlib.import_module("numpy")
        finally:
            del os.environ["OPENBLAS_NUM_THREADS"]  # Host programs must not inherit it.


def run(arguments: Sequence[str]) -> int:
    try:
        _import_quickly()
        return _dispatch(arguments)
    except KeyboardInterrupt as interrupt:
        with suppress(OSError):
            print("opcheck: interrupted", file=sys.stderr)
        return _SIGNAL_BASE + int(interrupt.args[0] if interrupt.args else signal.SIGINT)


def _dispatch(arguments: Sequence[str]) -> int:
    import click

    from ascend_opcheck.cli.commands import opcheck
    from ascend_opcheck.cli.output import complain, print_to_stderr
    from ascend_opcheck.errors import OpcheckError, file_error
    from ascend_opcheck.folders import locale_error

    try:
        return int(opcheck.main(arguments, "opcheck", standalone_mode=False) or 0)
    except click.Abort as abort:
        raise abort.__context__ or KeyboardInterrupt from None
    except click.ClickException as error:
        usage = io.StringIO()
        error.show(usage)
        print_to_stderr(usage.getvalue().splitlines())
    except OpcheckError as error:
        complain(error)
    except MemoryError:
        complain(OpcheckError("out of memory", "lower the count, or use --jobs 1"))
    except Exception as error:
        if isinstance(error, UnicodeEncodeError) and sys.getfilesystemencoding() != "utf-8":
            complain(locale_error(error.object))
            return _NOT_JUDGED
        if os.environ.get("OPCHECK_DEBUG"):
            raise
        if isinstance(error, OSError) and error.filename:
            complain(file_error(error, error.filename))
        else:
            complain(
                OpcheckError(
                    f"internal error: {error!r}", "please report it; OPCHECK_DEBUG=1 shows where"
                )
            )
    return _NOT_JUDGED
