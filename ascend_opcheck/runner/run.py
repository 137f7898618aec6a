"""`opcheck run`: selected cases on one back end."""

from __future__ import annotations

from collections.abc import Iterable, Sequence
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from ascend_opcheck.cases.case import Case, CaseFile
from ascend_opcheck.cases.load import Selection, check_stems
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.parallel import Progress, no_progress
from ascend_opcheck.runner.one_case import run_on_device, run_on_model
from ascend_opcheck.runner.results import CaseResult, RunReport
from ascend_opcheck.runner.schedule import choose_jobs, cost, map_cases, map_cases_in_threads
from ascend_opcheck.subjects.subject import WorkOptions

DEFAULT_TIMEOUT = 120.0


@dataclass(frozen=True, kw_only=True)
class RunOptions:
    jobs: int | None = None
    trace: bool = False
    cores: int | None = None
    allow_unchecked: bool = False
    command: str | None = None
    timeout: float = DEFAULT_TIMEOUT
    keep: Path | None = None
    dumps: Path | None = None
    rerun_options: tuple[str, ...] = ()

    @property
    def on_device(self) -> bool:
        return self.command is not None or self.dumps is not None


def run_files(
    files: Sequence[CaseFile],
    selection: Selection,
    options: RunOptions,
    progress: Progress = no_progress,
) -> RunReport:
    if options.keep or options.dumps:
        check_stems(files)
    chosen = selection.narrow(files)
    selected = [case for file in chosen for case in file.cases]
    share = selection.own_share(case.id for case in selected)
    return RunReport(
        run_cases([case for case in selected if case.id in share], options, progress),
        0 if selection.filters else sum(file.left_out for file in chosen),
        options.allow_unchecked,
        all(case.skip_reason or (options.on_device and case.expect_error) for case in selected),
        options.rerun_options,
    )


def run_cases(
    cases: Sequence[Case], options: RunOptions, progress: Progress = no_progress
) -> tuple[CaseResult, ...]:
    # Host programs may share one device, so they run side by side only when asked to.
    jobs = options.jobs or 1 if options.command is not None else choose_jobs(cases, options.jobs)
    with progress(sum(map(cost, cases))) as advance:
        return tuple(_on_back_end(cases, options, WorkOptions(jobs, options.trace, advance)))


def _on_back_end(
    cases: Sequence[Case], options: RunOptions, work: WorkOptions
) -> Iterable[CaseResult]:
    if options.command is not None and options.dumps is not None:
        raise OpcheckError("--exec and --dumps name two devices", "give one of them")
    # Each device brings readers and stores that would slow the start of a run on the model.
    if options.command is not None:
        from ascend_opcheck.subjects.host import HostProgram

        host = HostProgram(options.command, options.timeout, options.keep)
        run = partial(run_on_device, device=host, cores=options.cores)
        return map_cases_in_threads(run, cases, work, host.stop)
    if options.dumps is not None:
        from ascend_opcheck.subjects.dumps import Dumps

        run = partial(run_on_device, device=Dumps(options.dumps), cores=options.cores)
        return map_cases(run, cases, work)
    return map_cases(partial(run_on_model, cores=options.cores), cases, work)
