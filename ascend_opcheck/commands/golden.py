"""`opcheck golden`: writing and checking the goldens of case files."""

from __future__ import annotations

import time
from collections.abc import Sequence
from pathlib import Path

from ascend_opcheck.cases.case import Case, CaseFile
from ascend_opcheck.cases.load import Selection
from ascend_opcheck.cases.names import distinct_names, stems_of
from ascend_opcheck.errors import OpcheckError, file_error
from ascend_opcheck.golden.manifest import MANIFEST, ManifestEntry
from ascend_opcheck.golden.render import case_files
from ascend_opcheck.golden.staging import Staging
from ascend_opcheck.golden.store import check_folder, check_room, orphaned_folders
from ascend_opcheck.golden.swap import locked
from ascend_opcheck.parallel import Progress, no_progress
from ascend_opcheck.runner.one_case import confirm_goldens, confirmed_values
from ascend_opcheck.runner.owners import check_folder_names, folder_names, folder_to_check
from ascend_opcheck.runner.results import CaseResult, GoldenReport, distinct_left_out
from ascend_opcheck.runner.schedule import choose_jobs, cost, map_cases
from ascend_opcheck.runner.verdict import result_of
from ascend_opcheck.subjects.stale_outputs import stale_outputs
from ascend_opcheck.subjects.subject import WorkOptions


def make_goldens(
    files: Sequence[CaseFile],
    selection: Selection,
    root: Path,
    *,
    check: bool,
    digests_only: bool,
    partial: bool,
    whole_tree: bool,
    jobs: int | None,
    progress: Progress = no_progress,
) -> GoldenReport:
    """Write or check the goldens of the selected cases.

    `partial` says that only some cases of each file are selected, so the others keep their goldens.
    `whole_tree` says that these are all the case files, so a folder of no known file is an orphan.
    """
    chosen = selection.narrow(files)
    if not any(_has_golden(case) for file in chosen for case in file.cases):
        raise OpcheckError(
            "no selected case has a golden: all are skipped or expect an error", "select others"
        )
    all_cases = [case for file in files for case in file.cases]
    # The tree has no say in the shares, so that shards that write to different trees agree.
    names = distinct_names(stems_of(all_cases))
    share = selection.own_share(names[file.real_path] for file in chosen)
    chosen = [file for file in chosen if names[file.real_path] in share]
    cases = [case for file in chosen for case in file.cases if _has_golden(case)]
    report = GoldenReport(str(root), check, digests_only)
    report.skipped = sum(len(file.cases) for file in chosen) - len(cases)
    report.left_out = selection.count_left_out(chosen)
    report.typed_left_out = distinct_left_out(case.left_out for case in cases)
    try:
        if not check and chosen:
            check_folder_names(all_cases)
            if not digests_only:
                check_room(
                    root,
                    sum(case.file_bytes for case in cases),
                    sum(len(case.tensors) + 3 for case in cases),
                )
            root.mkdir(parents=True, exist_ok=True)
        with locked(root, exclusive=not check), progress(sum(map(cost, cases))) as advance:
            # Under the lock, or two namesakes that are written at once could take one folder.
            folders = folder_names(root, all_cases)
            options = WorkOptions(choose_jobs(cases, jobs), advance=advance)
            for file in chosen:
                name = folders[file.real_path]
                if check:
                    name = folder_to_check(root, name, file.real_path)
                    _check(report, root / name, file, partial, options)
                else:
                    _write(report, root / name, file, partial, options)
                report.file_names[str(file.path)] = name
            if check and whole_tree and not partial:
                report.defects += orphaned_folders(root, folders.values())
    except OSError as error:
        raise file_error(error, root, "read" if check else "write") from None
    return report


def _has_golden(case: Case) -> bool:
    return not case.skip_reason and not case.expect_error


def _write(
    report: GoldenReport, folder: Path, file: CaseFile, partial: bool, options: WorkOptions
) -> None:
    cases = list(filter(_has_golden, file.cases))
    if not cases and (partial or not (folder / MANIFEST).exists()):
        return
    with Staging(folder).open() as staging:
        target = None if report.digests_only else staging.folder
        entries = _entries(report, folder.name, cases, target, options)
        if len(entries) == len(cases):
            staging.commit(file.real_path, entries, digests_only=report.digests_only, merge=partial)
            report.cases[folder.name] = list(entries)
            for case_id, entry in entries.items():
                report.stale_outputs += map(str, stale_outputs(folder / case_id, entry))


def _check(
    report: GoldenReport, folder: Path, file: CaseFile, partial: bool, options: WorkOptions
) -> None:
    cases = list(filter(_has_golden, file.cases))
    entries = _entries(report, folder.name, cases, None, options)
    known_ids = None if partial else [case.id for case in cases]
    report.defects += check_folder(
        folder, entries, digests_only=report.digests_only, known_ids=known_ids
    )
    report.cases[folder.name] = list(entries)


def render(case: Case, folder: Path | None, options: WorkOptions) -> ManifestEntry | CaseResult:
    """The case's manifest entry, or its result if it fails. With no folder, nothing is written."""
    with case_files(case, folder) as files:
        confirmed = confirm_goldens(case, options, files)
        if confirmed.failure:
            return result_of(confirmed)
        return files.finish(confirmed_values(confirmed))


def _entries(
    report: GoldenReport, name: str, cases: list[Case], folder: Path | None, options: WorkOptions
) -> dict[str, ManifestEntry]:
    """The entries of the cases that pass. The report gets the failures, and the time of each."""

    def work(case: Case, options: WorkOptions) -> tuple[ManifestEntry | CaseResult, float]:
        started = time.perf_counter()
        outcome = render(case, folder / case.id if folder else None, options)
        return outcome, time.perf_counter() - started

    entries = {}
    for case, (outcome, seconds) in zip(cases, map_cases(work, cases, options), strict=True):
        report.seconds[name, case.id] = seconds
        if isinstance(outcome, ManifestEntry):
            entries[case.id] = outcome
        else:
            report.failures.append(outcome)
    return entries
