"""The one way in which files are found in folders, and the names that a locale can spell."""

from __future__ import annotations

import os
import sys
from collections.abc import Iterable, Iterator, Sequence
from itertools import chain
from pathlib import Path

from ascend_opcheck.errors import Location, OpcheckError, file_error, quote

CASE_SUFFIXES = (".yaml", ".yml")
_PATHS_NAMED = 5


def real_path(path: Path) -> Path:
    """With every link resolved. Unlike `Path.resolve`, it does not raise on a loop of links."""
    return Path(os.path.realpath(path))


def is_same_file(first: Path, second: Path) -> bool:
    """Through links and hard links, and also for files that do not exist yet."""
    try:
        return first.samefile(second)
    except OSError:
        return real_path(first) == real_path(second)


def is_circular_link(path: Path) -> bool:
    """Whether it leads back to a folder that was passed on the way to it."""
    return os.path.isdir(path) and real_path(path) in map(real_path, path.parents)


def files_below(folder: Path) -> Iterator[Path]:
    """Every file that is not hidden, in order. Links are followed, but not round in a circle.

    A broken link counts as a file, so that whoever tries to read it reports it.
    """
    return _walk(folder, frozenset())


def _walk(
    folder: Path, folders_above: frozenset[Path], name_hidden: bool = False
) -> Iterator[Path]:
    real = real_path(folder)
    if real in folders_above:
        return
    try:
        paths = sorted(folder.iterdir())
    except OSError as error:
        raise file_error(error, folder) from None
    for path in paths:
        if path.name.startswith("."):
            if name_hidden:
                yield path
        elif os.path.isdir(path):
            yield from _walk(path, folders_above | {real}, name_hidden)
        else:
            yield path


def has_case_suffix(path: Path) -> bool:
    return path.name.lower().endswith(CASE_SUFFIXES)


def case_files_below(folder: Path) -> list[Path]:
    return distinct(filter(has_case_suffix, files_below(folder)))


def hidden_case_paths(folder: Path) -> Iterator[Path]:
    """The hidden YAML files that a search passes over, and the hidden folders that hold any."""
    for path in _walk(folder, frozenset(), name_hidden=True):
        if not path.name.startswith("."):
            continue
        names_below = (name for _, _, names in os.walk(path) for name in names)
        if any(name.lower().endswith(CASE_SUFFIXES) for name in chain([path.name], names_below)):
            yield path


def find_case_files(paths: Iterable[Path]) -> list[Path]:
    """Files as they are named; folders give their YAML files, however deep, in order."""
    found = []
    for path in paths:
        files = case_files_below(path) if os.path.isdir(path) else [path]
        if not files:
            raise OpcheckError(
                "this folder holds no .yaml file",
                "start from `opcheck new IsInf`",
                Location(str(path)),
            )
        found += files
    return distinct(found)


def some_paths(paths: Sequence[object]) -> str:
    """The first few, and a count of the others."""
    more = f" and {len(paths) - _PATHS_NAMED:,} more" if len(paths) > _PATHS_NAMED else ""
    return ", ".join(map(str, paths[:_PATHS_NAMED])) + more


def distinct(paths: Iterable[Path]) -> list[Path]:
    """The first path to each file, where links give it several."""
    first_paths: dict[Path, Path] = {}
    for path in paths:
        first_paths.setdefault(real_path(path), path)
    return list(first_paths.values())


def require_utf8_names(names: Iterable[str]) -> None:
    """Case ids are folder names, and must be the same bytes on every machine."""
    if sys.getfilesystemencoding() == "utf-8":
        return
    for name in names:
        if not name.isascii():
            raise locale_error(name)


def locale_error(name: str) -> OpcheckError:
    return OpcheckError(
        f"the name {quote(name, 200)} needs UTF-8, but this locale spells file names in "
        f"{sys.getfilesystemencoding()}",
        "set PYTHONUTF8=1, or use a UTF-8 locale such as C.UTF-8",
    )
