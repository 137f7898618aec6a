"""Fitting a report to a terminal: sentences wrap, and a table or picture has narrower forms."""

from __future__ import annotations

import re
import shlex
import sys
import textwrap
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ascend_opcheck.report.text import Flush, Verbatim, printable

_NARROWEST = 40
# What reads badly across two lines: a short command in backticks, and `name: value` in a list.
_KEPT_TOGETHER = re.compile(r"`[^`]*`|(?<=[:,] )\w+_\w+: [\w-]+")
_GLUE = "\ufffe"
"""Stands for a space at which no line may end. `printable` leaves none in the text itself."""


@dataclass(frozen=True)
class Layout:
    """The default suits a file: everything, and each line whole."""

    width: int | None = None
    verbose: bool = True

    @property
    def inside(self) -> Layout:
        """For lines that will be indented."""
        return replace(self, width=None if self.width is None else self.width - 2)

    def fits(self, line: str) -> bool:
        if self.width is None:
            return True
        if line.isascii():
            return len(line) <= self.width
        import wcwidth

        return wcwidth.width(line) <= self.width

    def first_that_fits(self, forms: Iterable[list[str]]) -> list[str]:
        """Of the forms of one table or picture, widest first. Failing all, the last."""
        lines: list[str] = []
        for lines in forms:
            if all(map(self.fits, lines)):
                break
        return lines

    def wrapped(self, lines: Iterable[str]) -> Iterator[str]:
        for line in lines:
            text = printable(line).rstrip()
            if self.width is None or isinstance(line, Verbatim) or self.fits(text):
                yield text
            else:
                yield from _wrap(text, self.width)

    def described(self, rows: Iterable[tuple[str, str]]) -> list[str]:
        """Names in one column, and beside each a text that wraps within its own column."""
        rows = list(rows)
        margin = max(len(name) for name, _ in rows) + 2
        room = sys.maxsize if self.width is None else max(self.width - margin, _NARROWEST // 2)
        lines = []
        for name, text in rows:
            first, *rest = textwrap.wrap(text, room, break_on_hyphens=False)
            lines += [name.ljust(margin) + first, *(" " * margin + line for line in rest)]
        return lines

    def command_lines(self, label: str, words: Sequence[str]) -> list[str]:
        """A shell's backslash joins the lines, so that the command can still be pasted."""
        lines: list[str] = [Verbatim(f"{label}:")]
        for group in _with_their_values(words):
            text = shlex.join(group)
            if self.fits(f"{lines[-1]} {text} \\"):
                lines[-1] = type(lines[-1])(f"{lines[-1]} {text}")
                continue
            for part in [group] if self.fits(f"  {text} \\") else [[word] for word in group]:
                lines[-1] = type(lines[-1])(f"{lines[-1]} \\")
                lines += self._on_lines_of_its_own(part)
        return lines

    def _on_lines_of_its_own(self, words: list[str]) -> list[str]:
        """A word too long for one line goes on in the next, where an indent would split it."""
        if len(words) > 1:
            return [Verbatim(f"  {shlex.join(words)}")]
        pieces = [""]
        for character in words[0]:
            if not self.fits(f"  {shlex.quote(pieces[-1] + character)} \\"):
                pieces.append("")
            pieces[-1] += character
        quoted = [shlex.quote(piece) for piece in pieces]
        first, *rest = [*(f"{piece}\\" for piece in quoted[:-1]), quoted[-1]]
        return [Verbatim(f"  {first}"), *map(Flush, rest)]


def _with_their_values(words: Sequence[str]) -> list[list[str]]:
    """The words of a command, with each option and the value after it as one group."""
    groups: list[list[str]] = []
    for word in words:
        follows_option = bool(groups) and len(groups[-1]) == 1 and groups[-1][0].startswith("-")
        if follows_option and not word.startswith("-"):
            groups[-1].append(word)
        else:
            groups.append([word])
    return groups


def terminal_layout(*, verbose: bool = False) -> Layout:
    """As wide as COLUMNS says, or else the terminal; a pipe or a file gets 80 columns."""
    import shutil

    return Layout(max(shutil.get_terminal_size().columns, _NARROWEST), verbose)


def _wrap(text: str, width: int) -> list[str]:
    import wcwidth

    def glued(match: re.Match[str]) -> str:
        return match[0].replace(" ", _GLUE) if len(match[0]) <= width // 2 else match[0]

    indent = text[: len(text) - len(text.lstrip())]
    # A path or an id stays in one piece, so that it can be clicked or searched for.
    lines: list[str] = wcwidth.wrap(
        _KEPT_TOGETHER.sub(glued, text.lstrip()),
        width,
        initial_indent=indent,
        subsequent_indent=f"{indent}  ",
        line_break="ascii",
        break_on_hyphens=False,
        break_long_words=not text.isascii(),
    )
    return [line.replace(_GLUE, " ") for line in lines]


def with_comments_wrapped(yaml_lines: Iterable[str], width: int = 80) -> Iterator[str]:
    """Lines of YAML in which a long comment moves above its value, and wraps."""
    for line in yaml_lines:
        # A `#` within quotes starts no comment, so a value with a quote in it is left alone.
        match = re.fullmatch(r"( *)(?:([^'\"#]*\S)  )?# (.*)", line)
        if len(line) <= width or match is None:
            yield line
            continue
        indent, value, comment = match.groups()
        for part in _wrap(comment, width - len(f"{indent}# ")):
            yield f"{indent}# {part.lstrip()}"
        if value:
            yield indent + value
