"""Places in the user's source: from the compiler's paths, and from addresses in a built program."""

from __future__ import annotations

import os
import re
import subprocess
from collections.abc import Sequence
from dataclasses import replace
from functools import cache
from pathlib import Path

from ascend_opcheck.device.rules import Notice
from ascend_opcheck.errors import Location

PACKAGE_FOLDER = Path(__file__).resolve().parent
CASE_MAIN = "<the case's kernel key>"
"""The file name under which the main() of a case is compiled."""
CASE_ARGUMENTS = "<the case's entry and args>"
"""The same for a main() in which the case file names the kernel and its structs."""
_NOT_THE_USERS = re.compile(r"^\?\?|/opcheck-include-\w{32}/|/include/c\+\+/|^/usr/include/")
_LONGEST_LINE = 200
# A class's assignment or copy constructor, as addr2line names it. g++ puts those that it writes
# itself at the line of the class, and the statement that copies is the more useful place.
_COPIES_A_CLASS = re.compile(r"::operator=\(|\b(\w+)(<.*>)?::\1\(.*\b\1\b.*&\)$")


def is_users_file(file: str) -> bool:
    is_ours = file.startswith(f"{PACKAGE_FOLDER}{os.sep}") or file.endswith(
        (CASE_MAIN, CASE_ARGUMENTS)
    )
    return bool(file) and not is_ours and not _NOT_THE_USERS.search(file)


def shown_place(file: str, line: int) -> Location:
    """The compiler is given absolute paths. A report shows one below the current folder short."""
    path = Path(os.path.normpath(file))
    if path.is_relative_to(Path.cwd()):
        path = path.relative_to(Path.cwd())
    return Location(str(path), line)


def source_line(place: Location) -> str | None:
    try:
        lines = Path(place.file).read_bytes().splitlines()
    except OSError:
        return None
    if not place.line or place.line > len(lines):
        return None
    return lines[place.line - 1].decode("utf-8-sig", "replace").strip()[:_LONGEST_LINE]


def with_source_lines(notice: Notice) -> Notice:
    places = dict.fromkeys(place for place in (notice.location, notice.other) if place)
    quoted = [(place, source_line(place)) for place in places]
    return replace(notice, quoted=tuple((place, text) for place, text in quoted if text))


@cache
def place_of_stack(program: Path, frames: Sequence[int]) -> Location | None:
    """The innermost of these code addresses that lies in a file of the user's."""
    addresses = [hex(frame) for frame in frames if frame]
    try:
        found = subprocess.run(
            ["addr2line", "--functions", "--demangle", "-e", program, *addresses],
            stdin=subprocess.DEVNULL,
            capture_output=True,
            check=False,
        )
    except OSError:  # It comes with the linker, but a report without a line is still a report.
        return None
    for function, file, line in re.findall(r"^(.*)\n(.*):(\d+)", os.fsdecode(found.stdout), re.M):
        if is_users_file(file) and int(line) and not _COPIES_A_CLASS.search(function):
            return shown_place(file, int(line))
    return None
