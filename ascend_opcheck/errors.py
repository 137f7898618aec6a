"""The error that every part raises when a request cannot be judged."""

from __future__ import annotations

import difflib
from collections.abc import Iterable
from dataclasses import dataclass


@dataclass(frozen=True)
class Location:
    """A place in a file. Lines and columns count from 1."""

    file: str
    line: int | None = None
    column: int | None = None

    @classmethod
    def of_offset(cls, file: str, text: str, offset: int) -> Location:
        return cls(file, text.count("\n", 0, offset) + 1, offset - text.rfind("\n", 0, offset))

    def __str__(self) -> str:
        return ":".join(str(part) for part in (self.file, self.line, self.column) if part)


class OpcheckError(Exception):
    """Bad input: what is wrong, how to mend it, and where it is."""

    def __init__(self, cause: str, fix: str = "", location: Location | None = None) -> None:
        super().__init__(cause, fix, location)
        self.cause = cause
        self.fix = fix
        self.location = location

    def at(self, location: Location | None) -> OpcheckError:
        """Supply the place, unless the error already knows a better one."""
        self.location = self.location or location
        self.args = (self.cause, self.fix, self.location)
        return self

    def __str__(self) -> str:
        place = f"{self.location}: " if self.location else ""
        return place + self.cause + (f"\n  fix: {self.fix}" if self.fix else "")


def quote(text: str, limit: int = 60) -> str:
    """Users' text, cut short and with control characters escaped, for use in a message."""
    return repr(text if len(text) <= limit else text[:limit] + "...")


def counted(number: int, noun: str) -> str:
    """For example "1 case" or "2,048 cases"."""
    if number == 1:
        return f"1 {noun}"
    return f"{number:,} {noun}s"


def nearest(word: str, choices: Iterable[str]) -> str | None:
    """The choice that a mistyped word was probably meant to be, letter case aside."""
    typed = word[:200].lower()
    by_folded = {choice.lower(): choice for choice in choices}
    for candidate in difflib.get_close_matches(typed, by_folded, n=5):
        if _is_slip(typed, candidate):
            return by_folded[candidate]
    return None


def _is_slip(typed: str, meant: str) -> bool:
    """One letter dropped, added, changed or moved; and one more dropped or added in a long word.

    Softmax is no slip for Max. Nor is Gelu for Relu: short names often differ only in their
    first letter, which is the one that people rarely mistype.
    """
    length = max(len(typed), len(meant))
    if length < 6 and typed[:1] != meant[:1] and sorted(typed) != sorted(meant):
        return False
    shared = sum(
        run.size for run in difflib.SequenceMatcher(None, typed, meant).get_matching_blocks()
    )
    missing, extra = len(meant) - shared, len(typed) - shared
    if length < 8:
        return missing <= 1 and extra <= 1
    return missing <= 2 and extra <= 2 and missing + extra <= 3


def one_of(choices: Iterable[str]) -> str:
    distinct = {choice.lower(): choice for choice in choices}.values()
    return "use one of: " + ", ".join(distinct) if distinct else "remove it"


def suggest(word: str, choices: Iterable[str], otherwise: str = "") -> str:
    """A fix for an unknown word: the nearest choice, and `otherwise`; with neither, all choices."""
    choices = list(choices)
    meant = nearest(word, choices)
    if meant is None:
        return otherwise or one_of(choices)
    question = f"did you mean {meant!r}?"
    return f"{question} If not, {otherwise}" if otherwise else question


def file_error(error: OSError, path: object, action: str = "read") -> OpcheckError:
    """An operating system's refusal, in the user's terms."""
    fix = "check the path and its permissions"
    if action != "read":
        fix += ", and the free space on the disk"
    return OpcheckError(f"cannot {action} it: {error.strerror or error}", fix, Location(str(path)))
