"""The values under one DumpTensor header: gathered from noisy lines, then checked for gaps."""

from __future__ import annotations

import math
import re
from array import array
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ascend_opcheck.tensorfiles import limits
from ascend_opcheck.tensorfiles.number_parser import count_words

_CHARACTERS = b"0123456789+-.,[] \teEnaifNAIF"
_TO_SPACES = bytes.maketrans(b"[],", b"   ")
_ELLIPSIS = b"..."
# A lone dash fills a cell of a shape that is larger than the dump.
_PADDING_CELL = re.compile(rb"-(?<!\S-)(?!\S)")
_NOT_PUNCTUATION = _CHARACTERS.translate(None, b"[],")
# With every character of a number turned into 0, a row's faults are a few short strings.
_TO_OUTLINE = bytes.maketrans(b"123456789+-.eEnaifNAIF\t", b"0" * 22 + b" ")
_NEVER_IN_A_ROW = (b"]0", b"0[", b"][", b",,", b"[,")
_TWO_WITHOUT_COMMA = re.compile(rb" (?<=0 ) *0")
_RUN_OF_VALUES = re.compile(rb"[0-9], ?-?[0-9.]+, ?-?[0-9]")
_TEXT_AFTER_BODY = re.compile(rb"\](?=\s*[^\s\],\[0-9-])")


def is_row(line: bytes) -> bool:
    """Whether a stripped line is a whole line of a body."""
    if line.translate(None, _CHARACTERS) or not line.endswith((b",", b"]", _ELLIPSIS)):
        return False
    outline = line.translate(_TO_OUTLINE)
    tight = outline.replace(b" ", b"")
    return not (
        line.startswith(b",")
        or any(map(tight.__contains__, _NEVER_IN_A_ROW))
        or _TWO_WITHOUT_COMMA.search(outline)
    )


def is_fragment(line: bytes) -> bool:
    """Whether a line could be part of a body that was cut at any character."""
    return not line.translate(None, _CHARACTERS)


def cells(text: bytes) -> list[bytes]:
    return text.translate(_TO_SPACES).split()


@dataclass(frozen=True, slots=True)
class BodyValues:
    numbers: bytes
    """The values whose positions are known, separated by spaces."""
    count: int
    shape: tuple[int, ...] | None = None
    problem: str | None = None
    """Why the body is incomplete."""


class Body:
    """The lines of values seen so far, joined in one buffer: a list of them would be far larger."""

    def __init__(self) -> None:
        self.text = bytearray()
        self.line_ends = array("L")
        self.open_brackets = 0
        self.last_part: int | None = None
        self.damage: str | None = None
        self.trusted_bytes: int | None = None
        """How much of the text came before the first sign that a line may have been lost."""

    @property
    def is_closed(self) -> bool:
        return self.open_brackets <= 0 and self.text.endswith(b"]")

    def first_line_width(self) -> int:
        """How many values the first line has, counted in at most its first 4 KiB."""
        return len(cells(bytes(self.text[: min(self.line_ends[0], 4096)])))

    def mark_damaged(self, damage: str, trusted_bytes: int | None = None) -> None:
        self.damage = self.damage or damage
        self._distrust_from(len(self.text) if trusted_bytes is None else trusted_bytes)

    def add_part(self, number: int, piece: bytes) -> None:
        """Take the text of a `DumpTensor (PartN):` line, which may end inside a number."""
        # The first piece may be numbered 0 or 1.
        expected = min(number, 1) if self.last_part is None else self.last_part + 1
        if number != expected:
            self.mark_damaged(f"its piece Part{expected} is missing")
        elif not is_fragment(piece):
            self.mark_damaged(f"its piece Part{number} holds other text")
        self.last_part = number
        self._append(piece)

    def add_line(self, line: bytes, is_last: bool) -> None:
        """Take the line if it continues the body; anything else is other output in the log."""
        if self.last_part is not None:
            self._add_inside_part(line)
        elif line.startswith(_ELLIPSIS):
            if self.text:
                self._append(_ELLIPSIS + b",")
        elif is_row(row := self._without_trailing_text(line)) and self._continues(row):
            self._append(row)
        elif is_last and not line.endswith(b",") and b"," in line:  # Cut off inside a number.
            self.add_line(line[: line.rindex(b",") + 1], is_last=False)
        elif _RUN_OF_VALUES.search(line) and self.text:
            self._distrust_from(len(self.text))

    def _add_inside_part(self, line: bytes) -> None:
        if not line or not is_fragment(line) or not re.search(rb"[0-9\[\],]", line):
            return
        if self._continues(line) and (line.startswith(b"[") or b"," in line or b"]" in line):
            self._append(line)
        else:
            self.mark_damaged("a line of numbers between its pieces may or may not belong to it")

    def _without_trailing_text(self, line: bytes) -> bytes:
        end = _TEXT_AFTER_BODY.search(line) if b"]" in line[:-2] else None
        if end is None or not (self.text or _RUN_OF_VALUES.search(line, 0, end.end())):
            return line
        return line[: end.end()]

    def _continues(self, row: bytes) -> bool:
        """Whether the row's first character can follow the body's last."""
        if not self.text:
            return row.startswith(b"[") or _RUN_OF_VALUES.search(row) is not None
        if self.text.endswith(b"]"):
            return row.startswith(b"]")
        if row.startswith(b"["):
            return self.text.endswith((b"],", b"[", _ELLIPSIS + b","))
        return self.text.endswith(b",") and not self.text.endswith(b"],")

    def _append(self, line: bytes) -> None:
        if line:
            self.text += line
            self.line_ends.append(len(self.text))
            self.open_brackets += line.count(b"[") - line.count(b"]")

    def _distrust_from(self, position: int) -> None:
        if self.trusted_bytes is None or position < self.trusted_bytes:
            self.trusted_bytes = position

    def values(self, expected: int | None) -> BodyValues:
        """The body's values, given how many the header leads one to expect."""
        shape = _shape(self.text) if self.is_closed and self.text.startswith(b"[") else None
        numbers = bytes(self.text.rstrip(b"-[], \t")).translate(_TO_SPACES)
        found = BodyValues(numbers, count_words(numbers), shape)
        problem = self._problem(found, expected)
        if problem is None:
            return found
        known = self._known_numbers()
        return BodyValues(known, count_words(known), None, problem)

    def _problem(self, found: BodyValues, expected: int | None) -> str | None:
        of_expected = "" if expected is None else f" of its {expected}"
        if self.damage:
            return self.damage
        if not self.text:
            return f"the header is followed by none{of_expected or ' of its'} values"
        if _ELLIPSIS in self.text or not self.is_closed:
            how = "leaves values out with '...'" if _ELLIPSIS in self.text else "is cut off"
            return f"it {how} after {count_words(self._known_numbers())}{of_expected} values"
        if not self.text.startswith(b"["):
            return "its first line of values is missing"
        if expected is not None and found.count != expected:
            relation = "only" if found.count < expected else "as many as"
            return f"it has {relation} {found.count} values where {expected} were declared"
        if found.shape is None or _PADDING_CELL.search(found.numbers):
            return "its rows are uneven, so values are missing or foreign"
        if expected is None and not self._is_evenly_wrapped():
            return "a line of its values is damaged or foreign, and no dump_size tells which"
        return None

    def _is_evenly_wrapped(self) -> bool:
        """Whether the lines are as wide as a device makes them: 31 values, then 30 on each."""
        if self.trusted_bytes is not None:
            return False
        if self.last_part is not None or self.text.startswith(b"[[", 0, self.line_ends[0]):
            return True
        full_lines = pairwise([0, *self.line_ends[:-1]])
        widths = [self.text.count(b",", start, stop) for start, stop in full_lines]
        later = set(widths[1:])
        return len(later) <= 1 and all(widths[0] - width in (0, 1) for width in later)

    def _known_numbers(self) -> bytes:
        """The values up to the first place where one may be missing or foreign."""
        trusted_bytes = self.trusted_bytes
        if self.is_closed and _ELLIPSIS not in self.text and not self.damage:
            # Any line after the first could be the lost or the foreign one.
            trusted_bytes = self.line_ends[0] if self.text.startswith(b"[") else 0
        trusted = bytes(self.text[:trusted_bytes]).partition(_ELLIPSIS)[0]
        last_separator = max(trusted.rfind(b","), trusted.rfind(b"]"))
        numbers = trusted[: last_separator + 1].translate(_TO_SPACES)
        return _PADDING_CELL.split(numbers, maxsplit=1)[0]


def _shape(text: bytearray) -> tuple[int, ...] | None:
    """The shape that the brackets spell, padding included; None if they are uneven.

    [[1,2,3],[4,5,6]] has 1 group at depth 1, 2 at depth 2, and 6 cells, and the quotients give
    (2, 3). The punctuation of that shape, [[,,],[,,]], must then be the text's own.
    """
    total = count_words(text.translate(_TO_SPACES))
    if text.count(b"[") == text.count(b"]") == 1:
        return (total,)
    punctuation = text.translate(None, _NOT_PUNCTUATION)
    opening = np.frombuffer(punctuation.translate(None, b","), np.uint8) == ord("[")
    depth = np.cumsum(np.where(opening, np.int8(1), np.int8(-1)), dtype=np.int32)
    if depth.min() < 0 or depth.max() > limits.RANK:
        return None
    groups = [*np.bincount(depth[opening])[1:].tolist(), total]
    shape = tuple(inner // outer for outer, inner in pairwise(groups))
    if math.prod(shape) != total or not total:
        return None
    expected = b""
    for length in reversed(shape):
        expected = b"[" + (expected + b",") * (length - 1) + expected + b"]"
    return shape if expected == punctuation else None
