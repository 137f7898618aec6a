"""`opcheck compare` on two paths, which may be folders."""

from __future__ import annotations

import os
from dataclasses import replace
from pathlib import Path

from ascend_opcheck.comparison.result import Comparison
from ascend_opcheck.comparison.tolerance import EXACT
from ascend_opcheck.errors import Location, OpcheckError, file_error
from ascend_opcheck.numerics.dtypes import UINT8
from ascend_opcheck.parallel import Progress, no_progress
from ascend_opcheck.runner.files import CompareOptions, compare_files, listing
from ascend_opcheck.runner.results import CompareReport
from ascend_opcheck.tensorfiles import is_debug_folder

_NOT_TENSORS = ("manifest.json", "case.json", "index_dtype.json", "parser.log")


def compare_paths(
    actual: Path, expected: Path, options: CompareOptions, progress: Progress = no_progress
) -> CompareReport:
    for path in (actual, expected):
        try:
            path.stat()
        except OSError as error:
            raise file_error(error, path) from None
    if actual.is_dir() and expected.is_dir() and options.record is None:
        return _compare_folders(actual, expected, options, progress)
    for path in (
        path for path in (actual, expected) if path.is_dir() and not is_debug_folder(path)
    ):
        if not (actual.is_dir() and expected.is_dir()):
            raise OpcheckError(
                "this is a folder, and the other path is not",
                "name two files or two folders",
                Location(str(path)),
            )
        return _compare_folders(actual, expected, options, progress)
    return CompareReport(
        str(actual),
        str(expected),
        {actual.name: compare_files(actual, expected, options, progress)},
    )


def _tensor_files(folder: Path) -> list[str]:
    def refuse(error: OSError) -> None:
        raise file_error(error, error.filename)

    found = []
    for parent, folders, names in os.walk(folder, onerror=refuse, followlinks=True):
        folders[:] = [name for name in folders if not name.startswith(".")]
        found += [
            Path(parent, name)
            for name in names
            if not name.startswith(".") and name not in _NOT_TENSORS
        ]
    if is_debug_folder(folder):
        found = [path for path in found if path.suffix == ".bin"]
    return sorted(path.relative_to(folder).as_posix() for path in found)


def _compare_folders(
    actual: Path, expected: Path, options: CompareOptions, progress: Progress
) -> CompareReport:
    wanted, present = _tensor_files(expected), set(_tensor_files(actual))
    if not wanted:
        raise OpcheckError(
            "this folder holds no file to compare", "check the path", Location(str(expected))
        )
    goldens = {
        name: Path(
            os.path.relpath(listed.case_folder / listed.file.device_path, expected.resolve())
        ).as_posix()
        for name in wanted
        if (listed := listing(expected / name)) and listed.file.device_path
    }
    # Beside a tree of goldens, a device's outputs go by their own names.
    from_device = not present.isdisjoint(goldens.values())
    pairs = (
        {output: name for name, output in goldens.items()}
        if from_device
        else {name: name for name in wanted}
    )
    notes = ["no device output was found, so files of the same name were compared"] * bool(
        goldens and not from_device
    )
    absent = Comparison(
        passed=False, dtype=options.dtype or UINT8, tolerance=options.tolerance_over(EXACT)
    )
    files = {}
    with progress(len(pairs)) as advance:
        for name, counterpart in pairs.items():
            if name in present:
                files[name] = compare_files(actual / name, expected / counterpart, options)
            else:
                files[name] = replace(absent, reasons=(f"it is missing from {actual}",))
            advance(1)
    for name in [] if from_device else sorted(present - set(pairs)):
        files[name] = replace(absent, reasons=(f"it has no counterpart in {expected}",))
    return CompareReport(str(actual), str(expected), files, True, tuple(notes))
