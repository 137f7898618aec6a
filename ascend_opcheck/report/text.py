"""Helpers for lines of terminal text.

Control characters in the user's text are spelled out, so the only escape codes that reach a
terminal are the colours added here.
"""

from __future__ import annotations

import re
import shlex
from collections.abc import Iterable, Sequence
from typing import Any

from ascend_opcheck.errors import counted as counted

# Control characters (but not tab), line separators, changes of writing direction, and code points
# that UTF-8 or XML cannot hold.
_UNPRINTABLE = re.compile(
    "[\x00-\x08\x0a-\x1f\x7f-\x9f\u2028-\u202e\u2066-\u2069\ud800-\udfff\ufffe\uffff]"
)
_COLOURS = {"PASS": 32, "FAIL": 31, "MISSED": 31, "WARN": 33, "UNCHECKED": 33, "SKIP": 36}
_LABEL = re.compile(rf"^({'|'.join(_COLOURS)})\b")
_STANDS_OUT = re.compile(r"^ *(cause: [\w-]+|fix:)|(?<=: )\[[a-z-]+\](?= )")
_MAP_MARKS = re.compile(r"(?<=\|)[x:. |]+(?=\|$)")


class Verbatim(str):
    """A line that is never wrapped, such as a command or what a kernel printed."""


class Flush(Verbatim):
    """A line that is never indented either, as it continues a word of the line before."""


def printable(text: str) -> str:
    """One line, with control characters spelled out."""
    return _UNPRINTABLE.sub(lambda match: ascii(match.group())[1:-1], text)


def join_lines(lines: Iterable[str], *, colour: bool = False) -> str:
    safe = (printable(line).rstrip() for line in lines)
    return "".join(f"{_paint(line) if colour else line}\n" for line in safe)


def _paint(line: str) -> str:
    """Colour a leading PASS or FAIL, a cause and its fix, and the wrong lanes in a picture."""
    line = _STANDS_OUT.sub("\x1b[1m\\g<0>\x1b[0m", line)
    line = _LABEL.sub(
        lambda match: f"\x1b[1;{_COLOURS[match.group()]}m{match.group()}\x1b[0m", line
    )
    return _MAP_MARKS.sub(
        lambda match: re.sub("[x:]+", "\x1b[31m\\g<0>\x1b[0m", match.group()), line
    )


def indented(lines: Iterable[str]) -> list[str]:
    return [
        line if not line or isinstance(line, Flush) else type(line)(f"  {line}") for line in lines
    ]


def table(rows: Iterable[Sequence[Any]], headers: Sequence[str] = ()) -> list[str]:
    from tabulate import tabulate

    cells = [[printable(str(cell)) for cell in row] for row in rows]
    return tabulate(cells, headers, tablefmt="plain", disable_numparse=True).splitlines()


def number_text(value: float) -> str:
    return str(value) if isinstance(value, int) else f"{value:.4g}"


def command_text(words: Iterable[str]) -> str:
    return shlex.join(words)
