"""Refusing, before any work is done, to write where something would be lost."""

from __future__ import annotations

import os
from collections.abc import Iterable, Sequence
from itertools import combinations
from pathlib import Path
from typing import TYPE_CHECKING

from ascend_opcheck.errors import Location, OpcheckError, file_error
from ascend_opcheck.folders import files_below, is_same_file, real_path

if TYPE_CHECKING:
    from ascend_opcheck.cases.case import CaseFile

_REPORT_SUFFIXES = (".html", ".htm", ".xml")
_REPORT_OPENINGS = (b"<!doctype html", b"<?xml", b"<testsuites")


def check_report_paths(
    reports: Iterable[Path | None], inputs: Sequence[Path], case_trees: Sequence[Path] = ()
) -> None:
    """`inputs` are files and folders of data. `case_trees` hold a folder for each case."""
    files = [report for report in reports if report and not _is_stream(report)]
    for first, second in combinations(files, 2):
        if is_same_file(first, second):
            raise _refusal(second, "two reports would be written to this one file")
    for report in files:
        if os.path.isdir(report):
            raise _refusal(report, "this is a folder, and a report is a file")
        if any(is_same_file(report, path) for path in inputs):
            raise _refusal(report, "the report would overwrite this file, which is an input")
        if os.path.isfile(report):
            _check_replaceable(report, inputs)
        elif not _has_report_suffix(report) and _lies_in(report, case_trees):
            raise _refusal(report, "the report could take the place of a case's file")


def _lies_in(path: Path, folders: Iterable[Path]) -> bool:
    return any(real_path(path).is_relative_to(real_path(folder)) for folder in folders)


def _is_stream(path: Path) -> bool:
    """Such as /dev/null or a pipe, where writing replaces nothing."""
    return os.access(path, os.F_OK) and not os.path.isfile(path) and not os.path.isdir(path)


def _has_report_suffix(path: Path) -> bool:
    return real_path(path).suffix.lower() in _REPORT_SUFFIXES


def _check_replaceable(report: Path, inputs: Sequence[Path]) -> None:
    """Not every input is known: in `run --html cases/*.yaml`, the first file is not read at all.

    So a report replaces only what is a report, is named like one, or is empty.
    """
    try:
        with report.open("rb") as file:
            opening = file.read(32).lower()
    except OSError as error:
        raise file_error(error, report, "write") from None
    if opening.startswith(_REPORT_OPENINGS):
        return
    if opening and not _has_report_suffix(report):
        raise _refusal(report, "the report would overwrite this file, which is not a report")
    for folder in filter(os.path.isdir, inputs):
        if any(is_same_file(report, path) for path in files_below(folder)):
            raise _refusal(report, f"the report would overwrite this file of the input {folder}")


def _refusal(report: Path, cause: str) -> OpcheckError:
    return OpcheckError(
        cause,
        "give each report a name of its own, as in --html report.html --junit report.xml",
        Location(str(report)),
    )


def check_golden_folders(folders: Iterable[Path], inputs: Sequence[Path]) -> None:
    """Writing goldens replaces the files that a folder's manifest lists, and keeps all others."""
    from ascend_opcheck.golden.manifest import read_manifest

    real_inputs = {real_path(path): path for path in inputs}
    for folder in map(real_path, folders):
        inside = [path for path in real_inputs if path.is_relative_to(folder)]
        if inside and (manifest := read_manifest(folder)):
            replaced = manifest.paths
            for path in inside:
                if path.relative_to(folder).as_posix() in replaced:
                    raise _input_in_the_way(real_inputs[path], "writing the goldens", "-o")


def check_kept_folders(
    folders: Iterable[Path], files: Sequence[CaseFile], inputs: Sequence[Path]
) -> None:
    """`--keep` empties the folder of each case before it runs there."""
    kept = set(map(real_path, folders))
    ids = {case.id for file in files for case in file.cases}
    for path in inputs:
        if any(above.parent in kept and above.name in ids for above in real_path(path).parents):
            raise _input_in_the_way(path, "--keep", "--keep")


def _input_in_the_way(path: Path, writer: str, option: str) -> OpcheckError:
    return OpcheckError(
        f"{writer} would replace this file, which is an input",
        f"copy it elsewhere and read the copy, or choose another folder with {option}",
        Location(str(path)),
    )
