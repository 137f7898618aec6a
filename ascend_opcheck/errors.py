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


def suggest(word: str, choices: Iterable[str]) -> str:
    """A fix for a mistyped word: the nearest choice, or else all of them."""
    by_folded = {choice.lower(): choice for choice in choices}
    nearest = difflib.get_close_matches(word[:100].lower(), by_folded, n=1)
    if nearest:
        return f"did you mean {by_folded[nearest[0]]!r}?"
    return "use one of: " + ", ".join(by_folded.values()) if by_folded else "remove it"


def file_error(error: OSError, path: object, action: str = "read") -> OpcheckError:
    """An operating system's refusal, in the user's terms."""
    fix = "check the path and its permissions"
    if action != "read":
        fix += ", and the free space on the disk"
    return OpcheckError(f"cannot {action} it: {error.strerror or error}", fix, Location(str(path)))
