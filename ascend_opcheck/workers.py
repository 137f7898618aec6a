"""Forked worker processes that hand their results back in order and never outlive us."""

from __future__ import annotations

import mmap
import multiprocessing
import os
import pickle
import signal
import threading
from collections import deque
from collections.abc import Callable, Iterator
from concurrent.futures import Future, ProcessPoolExecutor
from concurrent.futures.process import BrokenProcessPool
from contextlib import contextmanager
from typing import Any, TypeAlias, TypeVar

from ascend_opcheck.errors import OpcheckError

Result = TypeVar("Result")

_Parcel: TypeAlias = tuple[bytes, list[tuple[int, int]]]
"""A pickled result, and where its arrays lie in shared memory."""

_SLOT_BYTES = 1 << 23
_STOP_SIGNALS = (signal.SIGTERM, signal.SIGHUP)
_inherited: Callable[[int], _Parcel]
"""In a worker, the function to run. It arrives by the fork, so it need not be picklable."""


def map_in_workers(work: Callable[[int], Result], count: int, jobs: int) -> Iterator[Result]:
    """Yield `work(0)` to `work(count - 1)` in order, computed by `jobs` forked processes.

    Sending arrays through a pipe takes longer than computing them, so they come back through shared
    memory, and only the rest of a result is pickled. That memory is a ring of slots, one for each
    task in flight. A slot is reused once the consumer asks for the next result, which also keeps
    memory flat when the consumer is the slower side.
    """
    slots = 2 * jobs + 1
    shared = memoryview(mmap.mmap(-1, slots * _SLOT_BYTES))

    def pack(index: int) -> _Parcel:
        first = index % slots * _SLOT_BYTES
        places: list[tuple[int, int]] = []

        def stays_in_pickle(buffer: pickle.PickleBuffer) -> bool:
            """Move one array into this task's slot, unless it does not fit."""
            data = buffer.raw()
            start = places[-1][1] if places else first
            if start + data.nbytes > first + _SLOT_BYTES:
                return True
            shared[start : start + data.nbytes] = data
            places.append((start, start + data.nbytes))
            return False

        return pickle.dumps(work(index), 5, buffer_callback=stays_in_pickle), places

    def unpack(future: Future[_Parcel]) -> Any:
        pickled, places = future.result()
        return pickle.loads(pickled, buffers=[shared[start:stop] for start, stop in places])

    pool = ProcessPoolExecutor(jobs, multiprocessing.get_context("fork"), _start_worker, (pack,))
    waiting: deque[Future[_Parcel]] = deque()
    try:
        for index in range(count):
            if index == 0:
                with _ctrl_c_deferred(), _stop_signals_blocked():
                    waiting.append(pool.submit(_run_inherited, index))
            else:
                waiting.append(pool.submit(_run_inherited, index))
            if len(waiting) == slots:
                yield unpack(waiting.popleft())
        while waiting:
            yield unpack(waiting.popleft())
    except BrokenProcessPool:
        raise OpcheckError(
            "a worker process was killed", "check free memory, or use --jobs 1"
        ) from None
    except BaseException:
        # A task may be a kernel that runs for minutes, and its result is no longer wanted.
        for worker in pool._processes.values():
            worker.terminate()
        raise
    finally:
        pool.shutdown(wait=True, cancel_futures=True)


@contextmanager
def _ctrl_c_deferred() -> Iterator[None]:
    """The first task forks the workers; an interrupt in the middle of that would be lost."""
    handler = signal.getsignal(signal.SIGINT)
    if threading.current_thread() is not threading.main_thread() or not callable(handler):
        yield
        return
    received: list[int] = []
    signal.signal(signal.SIGINT, lambda number, frame: received.append(number))
    try:
        yield
    finally:
        signal.signal(signal.SIGINT, handler)
    if received:
        signal.raise_signal(signal.SIGINT)


@contextmanager
def _stop_signals_blocked() -> Iterator[None]:
    """A worker that was stopped before `_start_worker` would run our handler, with a traceback."""
    before = signal.pthread_sigmask(signal.SIG_BLOCK, _STOP_SIGNALS)
    try:
        yield
    finally:
        signal.pthread_sigmask(signal.SIG_SETMASK, before)


def _start_worker(pack: Callable[[int], _Parcel]) -> None:
    global _inherited
    _inherited = pack
    signal.signal(signal.SIGINT, signal.SIG_IGN)  # The parent decides what Ctrl-C means.
    for number in _STOP_SIGNALS:
        if callable(signal.getsignal(number)):
            signal.signal(number, signal.SIG_DFL)
    signal.pthread_sigmask(signal.SIG_UNBLOCK, _STOP_SIGNALS)
    threading.Thread(target=_die_with_parent, daemon=True).start()


def _die_with_parent() -> None:
    parent = multiprocessing.parent_process()
    assert parent is not None
    parent.join()
    os._exit(1)


def _run_inherited(index: int) -> _Parcel:
    return _inherited(index)
