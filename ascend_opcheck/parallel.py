"""An ordered map over worker processes, so that results never depend on the job count."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterator, Sequence
from contextlib import AbstractContextManager, nullcontext
from functools import cache
from typing import Protocol, TypeAlias, TypeVar

import numpy as np

Item = TypeVar("Item")
Result = TypeVar("Result")


class Advance(Protocol):
    def __call__(self, amount: int, failures: int = 0) -> None:
        """Told of each further amount of work that is done, and of the failures in it."""


Progress: TypeAlias = Callable[[int], AbstractContextManager[Advance]]
"""Given the total amount of work, opens a display of how much is done."""


def no_progress(total: int) -> AbstractContextManager[Advance]:
    return nullcontext(lambda amount, failures=0: None)


def available_cores() -> int:
    if hasattr(os, "sched_getaffinity"):
        return len(os.sched_getaffinity(0))
    return os.cpu_count() or 1


def ordered_map(
    work: Callable[[Item], Result], items: Sequence[Item], jobs: int
) -> Iterator[Result]:
    """`map(work, items)`. Workers are forked, so only the results have to be picklable.

    A result's arrays may lie in shared memory, and last only until the next result is asked for.
    """
    _keep_freed_memory()
    jobs = min(jobs, len(items))
    if jobs < 2 or not hasattr(os, "fork"):
        return map(work, items)
    from ascend_opcheck.workers import map_in_workers

    return map_in_workers(lambda index: work(items[index]), len(items), jobs)


@cache
def _keep_freed_memory() -> None:
    """Stop glibc from returning each chunk's temporaries to the kernel, which doubles run times.

    glibc keeps freed blocks for reuse only up to the size of the largest one that it has seen
    freed. So we allocate one large block, and free it at once.
    """
    np.empty(1 << 24, np.uint8)
