"""Spreading cases over processes: small ones in batches, a large one by its segments."""

from __future__ import annotations

import threading
from collections.abc import Callable, Generator, Iterator, Sequence
from dataclasses import replace
from itertools import groupby
from typing import TypeVar

from ascend_opcheck.cases.case import Case
from ascend_opcheck.parallel import available_cores, ordered_map
from ascend_opcheck.subjects.subject import WorkOptions

Result = TypeVar("Result")

_BYTES_PER_CASE = 1 << 16  # Setting a case up costs about as much as moving this much data.
_BYTES_PER_KERNEL = 1 << 21
_BATCH_BYTES = 1 << 20
_BYTES_WORTH_WORKERS = 1 << 24
_LARGE_BYTES = 1 << 25


class Stopped(Exception):
    """Ends the work of a thread whose result nobody waits for any more."""


def cost(case: Case) -> int:
    return case.file_bytes + (_BYTES_PER_KERNEL if case.kernel else _BYTES_PER_CASE)


def choose_jobs(cases: Sequence[Case], asked: int | None) -> int:
    """All cores by default, where the work repays starting them."""
    return asked or (available_cores() if sum(map(cost, cases)) > _BYTES_WORTH_WORKERS else 1)


def map_cases(
    work: Callable[[Case, WorkOptions], Result], cases: Sequence[Case], options: WorkOptions
) -> Generator[Result, None, None]:
    alone = WorkOptions(trace=options.trace, timeout=options.timeout)
    for is_large, run in groupby(cases, _runs_in_parts):
        if is_large:
            yield from (_with_progress(work, case, options) for case in run)
            continue
        batches = list(_batches(run))
        results = ordered_map(
            lambda batch: [work(case, alone) for case in batch], batches, options.jobs
        )
        for done, batch in zip(results, batches, strict=True):
            options.advance(sum(map(cost, batch)))
            yield from done


def _runs_in_parts(case: Case) -> bool:
    """A kernel is one piece of work whatever its size, so large ones too go side by side."""
    return cost(case) > _LARGE_BYTES and not case.kernel


def map_cases_in_threads(
    work: Callable[[Case, WorkOptions], Result],
    cases: Sequence[Case],
    options: WorkOptions,
    stop: Callable[[], None],
) -> Generator[Result, None, None]:
    """For work that mostly waits for other programs. `stop` ends those when the run is over."""
    from concurrent.futures import ThreadPoolExecutor

    is_over = threading.Event()

    def check_stopped() -> None:
        if is_over.is_set():
            raise Stopped

    alone = WorkOptions(timeout=options.timeout, check_stopped=check_stopped)
    pool = ThreadPoolExecutor(options.jobs)
    try:
        results = pool.map(lambda case: work(case, alone), cases)
        for case, result in zip(cases, results, strict=True):
            options.advance(cost(case))
            yield result
    finally:
        is_over.set()
        stop()
        pool.shutdown(cancel_futures=True)


def _with_progress(
    work: Callable[[Case, WorkOptions], Result], case: Case, options: WorkOptions
) -> Result:
    left = cost(case)

    def advance(size: int) -> None:
        nonlocal left
        options.advance(min(size, left))
        left -= min(size, left)

    result = work(case, replace(options, advance=advance))
    advance(left)
    return result


def _batches(cases: Iterator[Case]) -> Iterator[list[Case]]:
    batch: list[Case] = []
    size = 0
    for case in cases:
        batch.append(case)
        size += cost(case)
        if size >= _BATCH_BYTES:
            yield batch
            batch, size = [], 0
    if batch:
        yield batch
