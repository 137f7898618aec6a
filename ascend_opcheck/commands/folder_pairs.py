"""Which file of one folder is judged against which of another."""

from __future__ import annotations

import os
from collections.abc import Collection, Iterable
from dataclasses import dataclass, field
from pathlib import Path, PurePosixPath

from ascend_opcheck.errors import Location, OpcheckError, file_error
from ascend_opcheck.folders import files_below, real_path, require_utf8_names
from ascend_opcheck.golden.manifest import (
    MANIFEST,
    Damaged,
    Manifest,
    NotOurs,
    read_manifest,
)
from ascend_opcheck.subjects.stale_outputs import stale_outputs
from ascend_opcheck.tensorfiles import is_debug_folder

# Files that describe the tensors beside them: ours, show_kernel_debug_data's and msprobe's.
_JSON_INDEXES = (
    *(MANIFEST, "case.json"),
    "index_dtype.json",
    *("dump.json", "stack.json", "construct.json"),
)


@dataclass
class FolderPairs:
    """Paths are relative to the two folders."""

    pairs: dict[str, str] = field(default_factory=dict)
    """Each actual file to the expected one that judges it."""
    failures: dict[str, str] = field(default_factory=dict)
    """What fails unread, with the reason."""
    notes: list[str] = field(default_factory=list)

    def note_left_out(self, names: Collection[str], why: str) -> None:
        self.note_files(names, f"not compared ({why})")

    def note_files(self, names: Collection[str], remark: str) -> None:
        if names:
            more = f" and {len(names) - 1:,} more" if len(names) > 1 else ""
            self.notes.append(f"{remark}: {min(names)}{more}")

    def fail_folder(self, folder: str, reason: str) -> None:
        """Unless a file in it already shows that something is wrong there."""
        if not any(name.startswith(f"{folder}/") for name in self.failures):
            self.failures[folder] = reason


def pair_files(actual: Path, expected: Path) -> FolderPairs:
    """A device's tree starts as a copy of the goldens, so a golden never judges its namesake."""
    plan = _pair_by_manifests(actual, expected) or _pair_by_name(actual, expected)
    outputs = [name for name, counterpart in plan.pairs.items() if name != counterpart]
    if outputs and not any(os.path.isfile(actual / name) for name in outputs):
        plan.notes.append("no device output was found; to compare two golden trees, use `diff -r`")
    for name in outputs:
        goldens = [real_path(folder / plan.pairs[name]) for folder in (actual, expected)]
        if real_path(actual / name) in goldens:
            plan.failures[name] = "it is a link to the golden, not a device's result"
    return plan


def _pair_by_name(actual: Path, expected: Path) -> FolderPairs:
    actual_names, actual_indexes = _list_files(actual)
    expected_names, expected_indexes = _list_files(expected)
    if not expected_names:
        raise OpcheckError(
            "this folder holds no file to compare", "check the path", Location(str(expected))
        )
    plan = FolderPairs({name: name for name in expected_names if not _is_golden(name)})
    plan.pairs.update(_outputs_beside_goldens(actual_names, expected_names))
    for name in actual_names - expected_names - set(plan.pairs):
        plan.failures[name] = f"it has no counterpart in {expected}"
    plan.note_left_out(actual_indexes | expected_indexes, "an index or a log")
    return plan


def _outputs_beside_goldens(actual_names: set[str], expected_names: set[str]) -> dict[str, str]:
    """golden_x.bin judges output_x.bin. A folder's only golden also judges its only output."""
    outputs = _by_folder(filter(_is_output, actual_names))
    pairs = {}
    for folder, goldens in _by_folder(filter(_is_golden, expected_names)).items():
        beside = outputs.get(folder, [])
        if len(goldens) == 1 and len(beside) == 1:
            pairs[beside[0]] = goldens[0]
            continue
        for golden in goldens:
            ending = PurePosixPath(golden).name.removeprefix("golden")
            pairs[str(folder / f"output{ending}")] = golden
    return pairs


def _by_folder(names: Iterable[str]) -> dict[PurePosixPath, list[str]]:
    folders: dict[PurePosixPath, list[str]] = {}
    for name in names:
        folders.setdefault(PurePosixPath(name).parent, []).append(name)
    return folders


def _pair_by_manifests(actual: Path, expected: Path) -> FolderPairs | None:
    """The manifests say what must be there, so a lost golden or a device that never ran fails."""
    root = real_path(expected)
    plan = FolderPairs()
    listed: set[str] = set()
    stale: list[str] = []
    not_comparable: dict[str, str] = {}
    manifests, damaged = _read_manifests(root)
    for folder, manifest in manifests.items():
        for case_id in manifest.ids:
            case_folder = folder / case_id
            if not (case_folder.is_relative_to(root) or root.is_relative_to(case_folder)):
                continue
            entry = manifest.cases.get(case_id)
            if entry is None:
                reason = "only its digest is stored; judge it with `opcheck run --dumps`"
                not_comparable[_relative(case_folder, root)] = reason
                continue
            require_utf8_names([case_id, *entry.files])
            if not any(file.device_path for file in entry.files.values()):
                not_comparable[_relative(case_folder, root)] = "the case has no golden"
            for path, file in entry.files.items():
                if (case_folder / path).is_relative_to(root):
                    name = _relative(case_folder / path, root)
                    listed.add(name)
                    if file.device_path:
                        plan.pairs[_relative(case_folder / file.device_path, root)] = name
            older = stale_outputs(actual / _relative(case_folder, root), entry)
            stale += [_relative(output, actual) for output in older]
    if not plan.pairs and not not_comparable:
        return None
    _fail_unlisted_files(plan, actual, expected, listed | set(plan.pairs))
    for folder in damaged:
        not_comparable[_relative(folder, root)] = "its manifest is damaged"
    for name, reason in not_comparable.items():
        plan.fail_folder(name, reason)
    plan.note_files(plan.pairs.keys() & stale, "older than its inputs, so from an earlier run")
    return plan


def _fail_unlisted_files(plan: FolderPairs, actual: Path, expected: Path, known: set[str]) -> None:
    """An output or a golden that no manifest lists is a case that would go unjudged."""
    in_actual = _list_files(actual)[0] - known
    in_expected = _list_files(expected)[0] - known
    for name in filter(_is_output, in_actual):
        plan.failures[name] = f"it has no golden in {expected}"
    for name in filter(_is_golden, in_expected):
        plan.failures[name] = f"no readable manifest in {expected} lists this golden"
    failing_folders = _by_folder(plan.failures)
    for name in filter(_is_golden, in_actual):
        if PurePosixPath(name).parent not in failing_folders:
            plan.failures[name] = f"its case has no golden in {expected}"
    plan.note_left_out(in_expected - set(plan.failures), "in no manifest")


def _read_manifests(root: Path) -> tuple[dict[Path, Manifest], list[Path]]:
    """Our manifests by their folder, and the folders of damaged ones.

    They lie below the root, or above it if it is a case's folder or that folder's `output`.
    """
    above = root.parents[:2] if root.name == "output" else root.parents[:1]
    below = [path.parent for path in files_below(root) if path.name == MANIFEST]
    manifests, damaged = {}, []
    for folder in (*above, *below):
        try:
            if manifest := read_manifest(folder):
                manifests[folder] = manifest
        except Damaged:
            if folder in below:
                damaged.append(folder)
        except NotOurs:
            continue
    return manifests, damaged


def _is_golden(name: str) -> bool:
    return PurePosixPath(name).match("golden*.bin")


def _is_output(name: str) -> bool:
    return PurePosixPath(name).match("output*.bin")


def _relative(path: Path, root: Path) -> str:
    return Path(os.path.relpath(path, root)).as_posix()


def _list_files(folder: Path) -> tuple[set[str], set[str]]:
    """The names of the tensor files, and of the others."""
    tensors: set[str] = set()
    others: set[str] = set()
    only_binaries = is_debug_folder(folder)
    for path in files_below(folder):
        name = path.relative_to(folder).as_posix()
        if _is_index(path) or (only_binaries and path.suffix != ".bin"):
            others.add(name)
        else:
            tensors.add(name)
    return tensors, others


def _is_index(path: Path) -> bool:
    if path.name not in _JSON_INDEXES:
        return path.name == "parser.log"
    try:
        with path.open("rb") as file:
            # An index is a JSON object. A list of numbers under the same name is a tensor.
            return b"{" in file.read(64)
    except OSError as error:
        raise file_error(error, path) from None
