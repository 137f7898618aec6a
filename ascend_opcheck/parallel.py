"""An ordered map over worker processes, so that results never depend on the job count."""

from __future__ import annotations

import os
import signal
from collections import deque
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from typing import Any, TypeAlias, TypeVar

from ascend_opcheck.errors import OpcheckError

Item = TypeVar("Item")
Result = TypeVar("Result")

Progress: TypeAlias = Callable[[int], AbstractContextManager[Callable[[int], None]]]
"""Given the total amount of work, opens a function to be told of each further amount done."""

_inherited_work: Callable[[int], Any]


def no_progress(total: int) -> AbstractContextManager[Callable[[int], None]]:
    return nullcontext(lambda done: None)


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ordered_map(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Iterator[Result]:
    """`map(work, items)`. Workers are forked, so only the results have to be picklable."""
    jobs = min(jobs, len(items))
    if jobs < 2 or not hasattr(os, "fork"):
        yield from map(work, items)
        return

    import multiprocessing
    from concurrent.futures import Future, ProcessPoolExecutor
    from concurrent.futures.process import BrokenProcessPool

    pool = ProcessPoolExecutor(
        jobs, multiprocessing.get_context("fork"), _start_worker, (lambda at: work(items[at]),)
    )
    # Few results wait at a time, which keeps memory flat when the consumer is the slower side.
    waiting: deque[Future[Result]] = deque()
    try:
        for index in range(len(items)):
            waiting.append(pool.submit(_run_inherited, index))
            if len(waiting) > 2 * jobs:
                yield waiting.popleft().result()
        while waiting:
            yield waiting.popleft().result()
    except BrokenProcessPool:
        raise OpcheckError(
            "a worker process was killed", "check free memory, or use --jobs 1"
        ) from None
    finally:
        pool.shutdown(wait=True, cancel_futures=True)


def _start_worker(work: Callable[[int], Any]) -> None:
    import multiprocessing
    import threading

    global _inherited_work
    _inherited_work = work
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    signal.signal(signal.SIGTERM, signal.SIG_DFL)

    def die_with_parent() -> None:
        parent = multiprocessing.parent_process()
        assert parent is not None
        parent.join()
        os._exit(1)

    threading.Thread(target=die_with_parent, daemon=True).start()


def _run_inherited(index: int) -> Any:
    return _inherited_work(index)
