"""`opcheck run`: selected cases on one back end."""

from __future__ import annotations

import time
from collections.abc import Callable, Generator, Iterator, Sequence
from contextlib import closing
from dataclasses import replace
from pathlib import Path

from ascend_opcheck.cases.case import Case, CaseFile
from ascend_opcheck.cases.load import Selection
from ascend_opcheck.parallel import Progress, no_progress
from ascend_opcheck.runner.one_case import run_on_device, run_on_model
from ascend_opcheck.runner.options import RunOptions
from ascend_opcheck.runner.results import CaseResult, DroppedCounts, RunReport
from ascend_opcheck.runner.schedule import choose_jobs, cost, map_cases, map_cases_in_threads
from ascend_opcheck.runner.strict import held_strictly
from ascend_opcheck.subjects.subject import DEFAULT_TIMEOUT, WorkOptions


def run_files(
    files: Sequence[CaseFile],
    selection: Selection,
    options: RunOptions,
    progress: Progress = no_progress,
) -> RunReport:
    options = options.naming([case for file in files for case in file.cases])
    options.check_timeout_applies(case for file in files for case in file.cases)
    chosen = selection.narrow(files)
    selected = [case for file in chosen for case in file.cases]
    names = options.file_names
    share = selection.own_share((case.id, names[case.real_file]) for case in selected)
    cases = [case for case in selected if (case.id, names[case.real_file]) in share]
    results = run_cases(cases, options, progress)
    return RunReport(
        results,
        selection.count_left_out(chosen),
        options.allow_unchecked,
        options.skips_all(selected),
        options.rerun_options,
        len(cases) - len(results),
        {str(case.file): names[case.real_file] for case in selected},
        options.device_flag,
    )


def run_cases(
    cases: Sequence[Case], options: RunOptions, progress: Progress = no_progress
) -> tuple[CaseResult, ...]:
    if not options.file_names:
        options = options.naming(cases)
    jobs = _jobs(cases, options)
    results = []
    with progress(sum(map(cost, cases))) as advance:
        timeout = options.timeout or DEFAULT_TIMEOUT
        work = WorkOptions(jobs, options.trace, timeout, advance)
        with closing(_on_back_end(cases, options, work)) as finished:
            for case, result in zip(cases, finished, strict=True):
                results.append(held_strictly(case, result) if options.strict else result)
                if results[-1].status == "failed":
                    advance(0, failures=1)
                    if options.stop_at_first_failure:
                        break
    return tuple(_with_omissions(cases[: len(results)], results))


def _timed(
    run: Callable[..., CaseResult], **keywords: object
) -> Callable[[Case, WorkOptions], CaseResult]:
    def work(case: Case, options: WorkOptions) -> CaseResult:
        started = time.perf_counter()
        result = run(case, options, **keywords)
        return replace(result, seconds=time.perf_counter() - started)

    return work


def _jobs(cases: Sequence[Case], options: RunOptions) -> int:
    if options.command is not None:
        # Host programs may share one device, so they run side by side only when asked to.
        return options.jobs or 1
    if options.call is not None:
        # A device's runtime does not survive a fork, and may be bound to the thread that began it.
        return 1
    return choose_jobs(cases, options.jobs)


def _with_omissions(cases: Sequence[Case], results: Sequence[CaseResult]) -> Iterator[CaseResult]:
    """Add what the case's entry in its file asked for in vain."""
    # Finding the largest count runs a program a dozen times, so cases that differ only in their
    # count or mode share the answer.
    known: dict[object, DroppedCounts] = {}
    for case, result in zip(cases, results, strict=True):
        dropped = None
        if counts := case.dropped_counts:
            key = (case.location, result.product, result.dtype, case.settings.dst_dtype, counts)
            if key not in known:
                largest = case.largest_count(counts[0])
                known[key] = DroppedCounts(case.name, result.product, result.dtype, counts, largest)
            dropped = known[key]
        if dropped or case.left_out:
            yield replace(result, left_out=case.left_out, dropped_counts=dropped)
        else:
            yield result


def _folders(tree: Path, options: RunOptions) -> dict[Path, Path]:
    return {file: tree / name for file, name in options.file_names.items()}


def _on_back_end(
    cases: Sequence[Case], options: RunOptions, work: WorkOptions
) -> Generator[CaseResult, None, None]:
    # Each device brings readers and stores that would slow the start of a run on the model.
    if options.command is not None:
        from ascend_opcheck.runner.owners import claim_contested
        from ascend_opcheck.subjects.host import HostProgram

        keep = None if options.keep is None else _folders(Path(options.keep), options)
        claim_contested(keep or {})
        host = HostProgram(options.command, work.timeout, keep)
        run = _timed(run_on_device, device=host, cores=options.cores)
        return map_cases_in_threads(run, cases, work, host.stop)
    if options.call is not None:
        from ascend_opcheck.subjects.call import PythonFunction

        function = PythonFunction(options.call, options.torch)
        return map_cases(_timed(run_on_device, device=function, cores=options.cores), cases, work)
    if options.dumps is not None:
        from ascend_opcheck.subjects.dumps import Dumps

        dumps = Dumps(Path(options.dumps), options.file_names)
        run = _timed(run_on_device, device=dumps, cores=options.cores)
        return map_cases(run, cases, work)
    kernels = None
    if any(case.kernel for case in cases):
        from ascend_opcheck.subjects.kernel import Kernels

        kernels = Kernels()
        kernels.build_all(cases)
    return map_cases(_timed(run_on_model, cores=options.cores, kernels=kernels), cases, work)
