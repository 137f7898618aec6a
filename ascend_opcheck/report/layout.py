"""Fitting a report to a terminal: sentences wrap, and a table or picture has narrower forms."""

from __future__ import annotations

import shlex
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass, replace

from ascend_opcheck.report.text import Verbatim, printable

_NARROWEST = 40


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

    def command_lines(self, label: str, words: Sequence[str]) -> list[str]:
        """A shell's backslash joins the lines, so that the command can still be pasted."""
        lines = [f"{label}:"]
        for word in map(shlex.quote, words):
            if self.fits(f"{lines[-1]} {word} \\"):
                lines[-1] += f" {word}"
            else:
                lines[-1] += " \\"
                lines.append(f"  {word}")
        return list(map(Verbatim, lines))


def terminal_layout(*, verbose: bool = False) -> Layout:
    """As wide as COLUMNS says, or else the terminal; a pipe or a file gets 80 columns."""
    import shutil

    return Layout(max(shutil.get_terminal_size().columns, _NARROWEST), verbose)


def _wrap(text: str, width: int) -> list[str]:
    import wcwidth

    indent = text[: len(text) - len(text.lstrip())]
    # A path or an id stays in one piece, so that it can be clicked or searched for.
    lines: list[str] = wcwidth.wrap(
        text.lstrip(),
        width,
        initial_indent=indent,
        subsequent_indent=f"{indent}  ",
        line_break="ascii",
        break_on_hyphens=False,
        break_long_words=not text.isascii(),
    )
    return lines
