"""The process around the commands: its encoding, its signals, and errors without tracebacks."""

from __future__ import annotations

import gc
import importlib
import os
import signal
import sys
from collections.abc import Sequence
from types import FrameType
from typing import NoReturn

_NOT_JUDGED, _SIGNAL_BASE = 2, 128


class _Signalled(KeyboardInterrupt):
    """SIGTERM and SIGHUP unwind as Ctrl-C does, so that children and scratch files are removed."""


def _unwind(number: int, frame: FrameType | None) -> NoReturn:
    raise _Signalled(number)


def main() -> NoReturn:
    if sys.getfilesystemencoding() != "utf-8" and os.name == "posix":
        # Case ids are folder names, and must be the same bytes in every locale.
        os.execv(
            sys.executable, [sys.executable, "-X", "utf8", "-m", "ascend_opcheck", *sys.argv[1:]]
        )
    for name in ("SIGTERM", "SIGHUP"):
        number = getattr(signal, name, None)
        if number and signal.getsignal(number) is signal.SIG_DFL:
            signal.signal(number, _unwind)
    # Little here is cyclic garbage, and looking for it took a tenth of the start-up time.
    gc.set_threshold(50_000)
    code = run(sys.argv[1:])
    gc.freeze()
    sys.exit(code)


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
        return _dispatch(arguments)
    except KeyboardInterrupt as interrupt:
        print("opcheck: interrupted", file=sys.stderr)
        return _SIGNAL_BASE + int(interrupt.args[0] if interrupt.args else signal.SIGINT)


def _dispatch(arguments: Sequence[str]) -> int:
    _import_numpy_without_threads()
    import click

    from ascend_opcheck.cli.commands import opcheck
    from ascend_opcheck.cli.output import complain
    from ascend_opcheck.errors import OpcheckError, file_error

    try:
        return int(opcheck.main(arguments, "opcheck", standalone_mode=False) or 0)
    except click.Abort as abort:
        raise abort.__context__ or KeyboardInterrupt from None
    except click.ClickException as error:
        error.show()
    except OpcheckError as error:
        complain(error)
    except MemoryError:
        complain(OpcheckError("out of memory", "lower the count, or use --jobs 1"))
    except Exception as error:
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
