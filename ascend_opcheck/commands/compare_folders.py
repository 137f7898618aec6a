"""`opcheck compare` on two paths, which may be folders."""

from __future__ import annotations

import os
from collections.abc import Iterator
from dataclasses import dataclass, field, replace
from pathlib import Path, PurePosixPath
from typing import TYPE_CHECKING

from ascend_opcheck.commands.compare_files import CompareOptions, compare_files
from ascend_opcheck.comparison.result import Comparison
from ascend_opcheck.comparison.tolerance import EXACT
from ascend_opcheck.errors import Location, OpcheckError, file_error
from ascend_opcheck.numerics.dtypes import UINT8
from ascend_opcheck.parallel import Progress, no_progress
from ascend_opcheck.runner.results import CompareReport
from ascend_opcheck.tensorfiles import is_debug_folder

if TYPE_CHECKING:
    from ascend_opcheck.golden.manifest import Manifest

_NOT_TENSORS = ("manifest.json", "case.json", "index_dtype.json", "parser.log")


def compare_paths(
    actual: Path, expected: Path, options: CompareOptions, progress: Progress = no_progress
) -> CompareReport:
    for path in (actual, expected):
        try:
            path.stat()
        except OSError as error:
            raise file_error(error, path) from None
    of_files = [path for path in (actual, expected) if path.is_dir() and not is_debug_folder(path)]
    if actual.is_dir() and expected.is_dir() and (of_files or options.record is None):
        return _compare_folders(actual, expected, options, progress)
    if of_files:
        raise OpcheckError(
            "this is a folder, and the other path is not",
            "name two files or two folders",
            Location(str(of_files[0])),
        )
    return CompareReport(
        str(actual),
        str(expected),
        {actual.name: compare_files(actual, expected, options, progress)},
    )


@dataclass
class _Plan:
    """Paths are relative to the two folders."""

    pairs: dict[str, str] = field(default_factory=dict)
    """Each actual file to the expected one that judges it."""
    failures: dict[str, str] = field(default_factory=dict)
    """The files that fail unread, with the reason."""
    notes: list[str] = field(default_factory=list)


def _compare_folders(
    actual: Path, expected: Path, options: CompareOptions, progress: Progress
) -> CompareReport:
    from ascend_opcheck.golden.manifest import remembering_manifests

    absent = Comparison(
        passed=False, dtype=options.dtype or UINT8, tolerance=EXACT.overridden_by(options.tolerance)
    )
    files = {}
    with remembering_manifests():
        plan = _plan_for_goldens(actual, expected) or _plan_by_name(actual, expected)
        with progress(len(plan.pairs)) as advance:
            for name, counterpart in sorted(plan.pairs.items()):
                if not os.path.isfile(actual / name):
                    plan.failures[name] = f"it is missing from {actual}"
                elif not os.path.isfile(expected / counterpart):
                    plan.failures[name] = f"{expected / counterpart}, which judges it, is missing"
                else:
                    files[name] = compare_files(
                        actual / name,
                        expected / counterpart,
                        replace(options, dtype_is_fallback=True),
                    )
                advance(1)
    files |= {name: replace(absent, reasons=(reason,)) for name, reason in plan.failures.items()}
    return CompareReport(
        str(actual), str(expected), dict(sorted(files.items())), True, tuple(plan.notes)
    )


def _plan_by_name(actual: Path, expected: Path) -> _Plan:
    wanted = _tensor_files(expected)
    if not wanted:
        raise OpcheckError(
            "this folder holds no file to compare", "check the path", Location(str(expected))
        )
    return _Plan(
        {name: name for name in wanted},
        dict.fromkeys(_tensor_files(actual) - wanted, f"it has no counterpart in {expected}"),
    )


def _plan_for_goldens(actual: Path, expected: Path) -> _Plan | None:
    """The manifests say what must be there, so a lost golden or a device that never ran fails.

    A device's tree starts as a copy of the goldens: comparing by name would always pass.
    """
    plan, listed, digests = _Plan(), set(), 0
    root = expected.resolve()
    for folder, manifest in _manifests(root):
        digests += len(manifest.digests) * folder.is_relative_to(root)
        for case_id, entry in manifest.cases.items():
            for path, file in entry.files.items():
                if (folder / case_id / path).is_relative_to(root):
                    name = _relative(folder / case_id / path, root)
                    listed.add(name)
                    if file.device_path:
                        plan.pairs[_relative(folder / case_id / file.device_path, root)] = name
    if not plan.pairs:
        return None
    known = listed | set(plan.pairs)
    unlisted = _tensor_files(expected) - known
    for name in _tensor_files(actual) - known:
        if PurePosixPath(name).match("output*.bin"):
            plan.failures[name] = f"it has no golden in {expected}"
    for name in unlisted:
        if PurePosixPath(name).match("golden*.bin"):
            plan.failures[name] = f"no readable manifest in {expected} lists this golden"
    if others := sorted(unlisted - set(plan.failures)):
        more = f" and {len(others) - 1:,} more" * (len(others) > 1)
        plan.notes.append(f"not compared, being in no manifest: {others[0]}{more}")
    if digests:
        plan.notes.append(f"cases not compared, being stored only as digests: {digests:,}")
    if not any(os.path.isfile(actual / name) for name in plan.pairs):
        plan.notes.append("no device output was found; to compare two golden trees, use `diff -r`")
    return plan


def _manifests(root: Path) -> Iterator[tuple[Path, Manifest]]:
    """Those below a folder, and the one above it if it is a case's folder or its `output`."""
    from ascend_opcheck.golden.manifest import MANIFEST, NotOurs, read_manifest

    below = [path.parent for path in _walk(root) if path.name == MANIFEST]
    for folder in (*root.parents[: 2 if root.name == "output" else 1], *below):
        try:
            if manifest := read_manifest(folder):
                yield folder, manifest
        except NotOurs:
            continue


def _relative(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def _tensor_files(folder: Path) -> set[str]:
    suffix = ".bin" if is_debug_folder(folder) else ""
    return {
        path.relative_to(folder).as_posix()
        for path in _walk(folder)
        if path.name not in _NOT_TENSORS and path.name.endswith(suffix)
    }


def _walk(folder: Path, above: frozenset[Path] = frozenset()) -> Iterator[Path]:
    """The files that are not hidden. Links are followed, but not round in a circle."""
    if (real := folder.resolve()) in above:
        return
    try:
        paths = [path for path in folder.iterdir() if not path.name.startswith(".")]
    except OSError as error:
        raise file_error(error, folder) from None
    for path in paths:
        yield from _walk(path, above | {real}) if os.path.isdir(path) else [path]
