"""A case file's text, and the places in it."""

from __future__ import annotations

import json
import re
import unicodedata
from dataclasses import dataclass
from functools import cached_property
from pathlib import Path

from ascend_opcheck.errors import Location, OpcheckError, file_error
from ascend_opcheck.folders import real_path

MAX_FILE_BYTES = 16 << 20
UNDECODED = "\N{REPLACEMENT CHARACTER}"

_DOS_END_OF_FILE = "\x1a"
# Chinese input methods and web pages supply characters that look like ASCII and are not.
_ODD_SPACES = "\u00a0\u1680\u2000-\u200b\u202f\u205f\u3000\ufeff"
_ODD_INDENT = re.compile(rf"^[ \t-]*([{_ODD_SPACES}])", re.MULTILINE)
_LOOKALIKE = re.compile(rf"[{_ODD_SPACES}\uff01-\uff5e、。【】“”‘’−–]")
_MEANT = {
    "、": ",",
    "。": ".",
    "【": "[",
    "】": "]",
    "“": '"',
    "”": '"',
    "‘": "'",
    "’": "'",
    "−": "-",
    "–": "-",
}


@dataclass(frozen=True)
class CaseText:
    path: Path
    text: str

    @classmethod
    def read(cls, path: Path) -> CaseText:
        try:
            with path.open("rb") as file:
                data = file.read(MAX_FILE_BYTES + 1)
        except OSError as error:
            raise file_error(error, path) from None
        if len(data) > MAX_FILE_BYTES:
            raise OpcheckError(
                f"a case file may have at most {MAX_FILE_BYTES >> 20} MiB",
                "keep long inputs in files of their own, as {file: PATH}",
                Location(str(path)),
            )
        # Bytes of another encoding are harmless in a comment; the reader refuses them in a value.
        text = data.decode(json.detect_encoding(data), "replace")
        source = cls(path, re.sub(r"\r+\n|\r", "\n", text).rstrip(_DOS_END_OF_FILE))
        source._check_indentation()
        return source

    @cached_property
    def real_path(self) -> Path:
        return real_path(self.path)

    @cached_property
    def lines(self) -> list[str]:
        return self.text.split("\n")

    def location(self, line: int, column: int) -> Location:
        """The place of a line and column that count from 0, as the YAML parser's do."""
        return Location(str(self.path), line + 1, column + 1)

    def location_of(self, index: int) -> Location:
        return Location.of_offset(str(self.path), self.text, index)

    def blame_lookalike(self, error: OpcheckError) -> OpcheckError:
        """Name the full-width or invisible character on the error's line, if there is one."""
        place = error.location
        if (
            not place
            or place.file != str(self.path)
            or not place.line
            or place.line > len(self.lines)
        ):
            return error
        # Any character is welcome in a comment (YAML's or C++'s) and in a case's name.
        code = re.split(r"(?:^|\s)#|//", self.lines[place.line - 1])[0]
        match = _LOOKALIKE.search(code)
        if not match or re.match(r"[\s-]*name: ", code) or "U+" in error.cause:
            return error
        character = match.group()
        meant = _MEANT.get(character) or unicodedata.normalize("NFKC", character)
        if not meant.isascii():
            meant = " "
        # YAML wants a space after these, which the full-width forms only seem to have.
        replacement = meant + " " if meant in (":", ",") else meant
        return OpcheckError(
            f"{_describe(character)} looks like {meant!r}, but is not; as a result, {error.cause}",
            f"type {replacement!r} in its place",
            self.location(place.line - 1, match.start()),
        )

    def _check_indentation(self) -> None:
        if match := _ODD_INDENT.search(self.text):
            raise OpcheckError(
                f"this line is indented with {_describe(match.group(1))}, which YAML reads as text",
                "indent with ordinary spaces",
                self.location_of(match.start(1)),
            )


def _describe(character: str) -> str:
    shown = f"'{character}' " if character.isprintable() else ""
    return f"{shown}U+{ord(character):04X} ({unicodedata.name(character, 'unnamed').lower()})"
