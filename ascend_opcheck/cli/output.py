"""Results to stdout and to report files; progress and errors to stderr."""

from __future__ import annotations

import os
import sys
import time
from collections.abc import Iterable, Iterator
from contextlib import ExitStack, contextmanager, suppress
from pathlib import Path
from typing import TYPE_CHECKING, TextIO

import click

from ascend_opcheck.errors import OpcheckError, file_error
from ascend_opcheck.report import formats
from ascend_opcheck.report.formats import Report
from ascend_opcheck.report.layout import terminal_layout
from ascend_opcheck.report.text import join_lines

if TYPE_CHECKING:
    from ascend_opcheck.parallel import Advance

_QUIET_SECONDS = 0.7


def write_stdout(text: str) -> None:
    try:
        _write(sys.stdout, text)
    except OSError as error:
        # Python flushes stdout again as it exits, and would complain a second time.
        os.dup2(os.open(os.devnull, os.O_WRONLY), sys.stdout.fileno())
        # A reader that has seen enough, such as `head`, does not change the verdict.
        if not isinstance(error, BrokenPipeError):
            raise file_error(error, "standard output", "write") from None


def _write(stream: TextIO | None, text: str) -> None:
    if stream is not None:
        encoding = stream.encoding or "utf-8"
        stream.write(text.encode(encoding, "backslashreplace").decode(encoding))
        stream.flush()


def print_lines(lines: Iterable[str]) -> None:
    lines = terminal_layout().wrapped(lines)
    write_stdout(join_lines(lines, colour=_shows_colour(sys.stdout)))


def print_to_stderr(lines: Iterable[str]) -> None:
    lines = terminal_layout().wrapped(lines)
    with suppress(OSError):
        _write(sys.stderr, join_lines(lines, colour=_shows_colour(sys.stderr)))


def _shows_colour(stream: TextIO | None) -> bool:
    is_terminal = stream is not None and stream.isatty() and os.environ.get("TERM") != "dumb"
    return is_terminal and not os.environ.get("NO_COLOR")


def complain(error: OpcheckError) -> None:
    place = f"{error.location}: " if error.location else ""
    lines = error.cause.split("\n")
    lines[0] = f"opcheck: {place}{lines[0]}"
    if error.fix:
        lines += f"  fix: {error.fix}".split("\n")
    print_to_stderr(lines)


def deliver(
    report: Report,
    output_format: str,
    junit: Path | None,
    html: Path | None = None,
    *,
    verbose: bool = False,
) -> int:
    """Print a report, write its files, and return its exit code."""
    if output_format == "json":
        write_stdout(formats.as_json(report))
    else:
        print_lines(formats.as_lines(report, terminal_layout(verbose=verbose)))
    if junit:
        _write_report(junit, formats.as_junit(report))
    if html:
        _write_report(html, formats.as_html(report))
    return report.exit_code


def _write_report(path: Path, text: str) -> None:
    """Whole or not at all."""
    try:
        if path.exists() and not path.is_file():
            path.write_text(text, encoding="utf-8")
            return
        target = path.resolve()
        target.parent.mkdir(parents=True, exist_ok=True)
        draft = target.with_name(f".opcheck-{os.getpid()}.tmp")
        try:
            draft.write_text(text, encoding="utf-8")
            draft.replace(target)
        finally:
            draft.unlink(missing_ok=True)
    except OSError as error:
        raise file_error(error, path, "write") from None


@contextmanager
def progress(total: int) -> Iterator[Advance]:
    """A bar on a terminal, once the work has proved to be long."""
    started, done, failed = time.monotonic(), 0, 0
    bar = None
    with ExitStack() as stack:

        def advance(amount: int, failures: int = 0) -> None:
            nonlocal done, failed, bar
            done, failed = done + amount, failed + failures
            is_long = done < total and time.monotonic() - started > _QUIET_SECONDS
            if bar is None and is_long and sys.stderr.isatty():
                bar = stack.enter_context(click.progressbar(length=total, file=sys.stderr))
                amount = done
            if bar is not None:
                bar.label = f"{failed:,} failed" if failed else ""
                bar.update(amount)
                bar.render_progress()  # A failure that comes with no progress is shown too.

        yield advance
