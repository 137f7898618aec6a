"""`opcheck compare` on two paths, which may be folders."""

from __future__ import annotations

import os
import time
from dataclasses import replace
from pathlib import Path

from ascend_opcheck.commands.compare_files import SAME_FILE, CompareOptions, compare_files
from ascend_opcheck.comparison.result import Comparison
from ascend_opcheck.comparison.tolerance import EXACT
from ascend_opcheck.errors import Location, OpcheckError, file_error
from ascend_opcheck.numerics.dtypes import UINT8
from ascend_opcheck.parallel import Progress, no_progress
from ascend_opcheck.runner.results import CompareReport
from ascend_opcheck.tensorfiles import is_debug_folder


def compare_paths(
    actual: Path, expected: Path, options: CompareOptions, progress: Progress = no_progress
) -> CompareReport:
    benchmark = options.benchmark
    for path in filter(None, (actual, expected, benchmark)):
        try:
            path.stat()
        except OSError as error:
            raise file_error(error, path) from None
    # A debug folder is one dump if `--record` chooses from it, or if it is compared with a file.
    folders = [path for path in (actual, expected) if path.is_dir() and not is_debug_folder(path)]
    if actual.is_dir() and expected.is_dir() and (folders or options.record is None):
        if benchmark and not benchmark.is_dir():
            raise OpcheckError(
                "two folders are compared, but the benchmark is not a folder",
                "name a folder whose files have the names of the actual ones",
                Location(str(benchmark)),
            )
        return _compare_folders(actual, expected, options, progress)
    if folders:
        raise OpcheckError(
            "this is a folder, and the other path is not",
            "name two files or two folders",
            Location(str(folders[0])),
        )
    if benchmark and benchmark.is_dir() and not is_debug_folder(benchmark):
        raise OpcheckError(
            "two files are compared, but the benchmark is a folder",
            "name the benchmark's file",
            Location(str(benchmark)),
        )
    started = time.perf_counter()
    files = {actual.name: compare_files(actual, expected, options, progress)}
    seconds = {actual.name: time.perf_counter() - started}
    return CompareReport(str(actual), str(expected), files, benchmark=benchmark, seconds=seconds)


def _compare_folders(
    actual: Path, expected: Path, options: CompareOptions, progress: Progress
) -> CompareReport:
    from ascend_opcheck.commands.folder_pairs import pair_files
    from ascend_opcheck.golden.manifest import remembering_manifests

    unread = Comparison(
        passed=False, dtype=options.dtype or UINT8, tolerance=EXACT.overridden_by(options.tolerance)
    )
    files, seconds = {}, {}
    with remembering_manifests():
        plan = pair_files(actual, expected)
        with progress(len(plan.pairs)) as advance:
            for name, counterpart in sorted(plan.pairs.items()):
                benchmark = options.benchmark / name if options.benchmark else None
                if not os.path.isfile(actual / name):
                    plan.failures[name] = f"it is missing from {actual}"
                elif not os.path.isfile(expected / counterpart):
                    plan.failures[name] = f"{expected / counterpart}, which judges it, is missing"
                elif benchmark and not os.path.isfile(benchmark):
                    plan.failures[name] = f"its benchmark, {benchmark}, is missing"
                else:
                    started = time.perf_counter()
                    files[name] = compare_files(
                        actual / name,
                        expected / counterpart,
                        replace(options, dtype_is_fallback=True, benchmark=benchmark),
                    )
                    seconds[name] = time.perf_counter() - started
                advance(1)
    files |= {name: replace(unread, reasons=(reason,)) for name, reason in plan.failures.items()}
    twice = [name for name, comparison in files.items() if SAME_FILE in comparison.notes]
    if twice:
        plan.note_files(twice, SAME_FILE)
    return CompareReport(
        str(actual),
        str(expected),
        dict(sorted(files.items())),
        is_folder=True,
        notes=tuple(plan.notes),
        benchmark=options.benchmark,
        seconds=seconds,
    )
