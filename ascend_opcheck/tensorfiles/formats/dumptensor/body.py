"""The values under one DumpTensor header: gathered from noisy lines, then checked for gaps."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass
from itertools import pairwise

import numpy as np

from ascend_opcheck.tensorfiles import limits

_CHARACTERS = b"0123456789+-.,[] \teEnaifNAIF"
_TO_SPACES = bytes.maketrans(b"[],", b"   ")
_ELLIPSIS = b"..."
_PAD = b"-"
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


@dataclass(frozen=True)
class Values:
    """What a body turned out to hold."""

    numbers: bytes
    """Those whose positions are known, separated by spaces."""
    count: int
    shape: tuple[int, ...] | None = None
    problem: str | None = None


class Body:
    def __init__(self) -> None:
        self.lines: list[bytes] = []
        self.depth = 0
        self.last_part: int | None = None
        self.fault: str | None = None
        self.sure_lines: int | None = None
        """How many lines came before the first sign that one may have been lost."""

    @property
    def is_closed(self) -> bool:
        return bool(self.lines) and self.depth <= 0 and self.lines[-1].endswith(b"]")

    def spoil(self, fault: str, sure_lines: int | None = None) -> None:
        self.fault = self.fault or fault
        self._doubt(len(self.lines) if sure_lines is None else sure_lines)

    def add_part(self, number: int, piece: bytes) -> None:
        """Take a numbered piece of a log file's copy, which may end inside a number."""
        expected = min(number, 1) if self.last_part is None else self.last_part + 1
        if number != expected:
            self.spoil(f"its piece Part{expected} is missing")
        elif not is_fragment(piece):
            self.spoil(f"its piece Part{number} holds other text")
        self.last_part = number
        self._append(piece)

    def add_line(self, line: bytes, is_last: bool) -> None:
        """Take the line if it continues the body; anything else is the log's noise."""
        if self.last_part is not None:
            self._add_inside_part(line)
        elif line.startswith(_ELLIPSIS):
            if self.lines:
                self._append(_ELLIPSIS + b",")
        elif is_row(row := self._without_trailing_text(line)) and self._continues(row):
            self._append(row)
        elif is_last and not line.endswith(b",") and b"," in line:  # Cut off inside a number.
            self.add_line(line[: line.rindex(b",") + 1], is_last=False)
        elif _RUN_OF_VALUES.search(line) and self.lines:
            self._doubt(len(self.lines))

    def _add_inside_part(self, line: bytes) -> None:
        if not line or not is_fragment(line) or not re.search(rb"[0-9\[\],]", line):
            return
        if self._continues(line) and (line.startswith(b"[") or b"," in line or b"]" in line):
            self._append(line)
        else:
            self.spoil("a line of numbers between its pieces may or may not belong to it")

    def _without_trailing_text(self, line: bytes) -> bytes:
        end = _TEXT_AFTER_BODY.search(line) if b"]" in line[:-2] else None
        if end is None or not (self.lines or _RUN_OF_VALUES.search(line, 0, end.end())):
            return line
        return line[: end.end()]

    def _continues(self, row: bytes) -> bool:
        if not self.lines:
            return row.startswith(b"[") or _RUN_OF_VALUES.search(row) is not None
        previous = b"".join(self.lines[-2:])  # A piece may be a single character.
        if previous.endswith(b"]"):
            return row.startswith(b"]")
        if row.startswith(b"["):
            return previous.endswith((b"],", b"[", _ELLIPSIS + b","))
        return previous.endswith(b",") and not previous.endswith(b"],")

    def _append(self, text: bytes) -> None:
        if text:
            self.lines.append(text)
            self.depth += text.count(b"[") - text.count(b"]")

    def _doubt(self, sure_lines: int) -> None:
        if self.sure_lines is None or sure_lines < self.sure_lines:
            self.sure_lines = sure_lines

    def values(self, expected: int | None) -> Values:
        """The body's values, given how many the header leads one to expect."""
        text = b"".join(self.lines)
        found = cells(text.rstrip(b"-[], \t"))
        shape = _shape(text) if self.is_closed and text.startswith(b"[") else None
        if problem := self._problem(text, found, shape, expected):
            found = self._known_cells(text)
            shape = None
        return Values(b" ".join(found), len(found), shape, problem)

    def _problem(
        self, text: bytes, found: list[bytes], shape: tuple[int, ...] | None, expected: int | None
    ) -> str | None:
        of_expected = "" if expected is None else f" of its {expected}"
        if self.fault:
            return self.fault
        if not text:
            return f"the header is followed by none{of_expected or ' of its'} values"
        if _ELLIPSIS in text or not self.is_closed:
            how = "leaves values out with '...'" if _ELLIPSIS in text else "is cut off"
            return f"it {how} after {len(self._known_cells(text))}{of_expected} values"
        if not text.startswith(b"["):
            return "its first line of values is missing"
        if expected is not None and len(found) != expected:
            relation = "only" if len(found) < expected else "as many as"
            return f"it has {relation} {len(found)} values where {expected} were declared"
        if shape is None or _PAD in found:
            return "its rows are uneven, so values are missing or foreign"
        if expected is None and not self._is_evenly_wrapped():
            return "a line of its values is damaged or foreign, and no dump_size tells which"
        return None

    def _is_evenly_wrapped(self) -> bool:
        if self.sure_lines is not None:
            return False
        if self.last_part is not None or self.lines[0].startswith(b"[["):
            return True
        first, *middle = [line.count(b",") for line in self.lines[:-1]] or [0]
        return len(set(middle)) <= 1 and all(first - width in (0, 1) for width in middle)

    def _known_cells(self, text: bytes) -> list[bytes]:
        sure_lines = self.sure_lines
        if self.is_closed and _ELLIPSIS not in text and not self.fault:
            # Any line after the first could be the lost or the foreign one.
            sure_lines = 1 if text.startswith(b"[") else 0
        sure = b"".join(self.lines[:sure_lines]).partition(_ELLIPSIS)[0]
        known = cells(sure[: max(sure.rfind(b","), sure.rfind(b"]")) + 1])
        return known[: known.index(_PAD)] if _PAD in known else known


def _shape(text: bytes) -> tuple[int, ...] | None:
    """The shape that the brackets spell, padding included; None if they are uneven."""
    total = len(cells(text))
    if text.count(b"[") == text.count(b"]") == 1:
        return (total,)
    marks = np.frombuffer(text, np.uint8)
    marks = marks[(marks == ord("[")) | (marks == ord("]")) | (marks == ord(","))]
    opening = marks == ord("[")
    depth = np.cumsum(opening.astype(np.int32) - (marks == ord("]")))
    if depth.min() < 0 or depth.max() > limits.RANK:
        return None
    groups = [*np.bincount(depth[opening])[1:].tolist(), total]
    shape = tuple(inner // outer for outer, inner in pairwise(groups))
    if math.prod(shape) != total or not total:
        return None
    skeleton = b""
    for length in reversed(shape):
        skeleton = b"[" + (skeleton + b",") * (length - 1) + skeleton + b"]"
    return shape if skeleton == marks.tobytes() else None
