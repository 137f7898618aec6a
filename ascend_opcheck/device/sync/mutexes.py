"""The mutexes of arch 3510, which order the pipes of one core in the order of the calls."""

from __future__ import annotations

from dataclasses import dataclass

from ascend_opcheck.device.journal import Journal
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.sync.pipes import Finished, Pipes
from ascend_opcheck.errors import Location

_ALLOCATABLE_IDS = 28
_IDS = 32
_PAIR_THEM = "follow each Lock with one Unlock of the same id and pipe"


@dataclass
class _Mutex:
    pipe: Pipe
    """The pipe that holds it, or held it last."""
    locked_at: Location | None
    released_after: Finished | None = None
    """None while it is locked."""


class Mutexes:
    def __init__(self, pipes: Pipes, journal: Journal) -> None:
        self._pipes = pipes
        self._journal = journal
        self._mutexes: dict[int, _Mutex] = {}
        self._allocated: set[int] = set()

    def lock(self, pipe: Pipe, mutex_id: int) -> None:
        if not 0 <= mutex_id < _IDS:
            raise DeviceError(
                Rule.QUEUE_MISUSE,
                f"there is no mutex {mutex_id}",
                f"use an id from 0 to {_ALLOCATABLE_IDS - 1}",
            )
        if last := self._mutexes.get(mutex_id):
            if last.released_after is None:
                raise DeviceError(
                    Rule.QUEUE_MISUSE,
                    f"{pipe.name} locks mutex {mutex_id}, which {last.pipe.name} has not unlocked",
                    _PAIR_THEM,
                    other=last.locked_at,
                )
            # A pipe that takes its own mutex again does not wait, so that is no barrier.
            if last.pipe is not pipe:
                self._pipes.wait_for(pipe, last.released_after)
        self._mutexes[mutex_id] = _Mutex(pipe, self._journal.location)

    def unlock(self, pipe: Pipe, mutex_id: int) -> None:
        mutex = self._mutexes.get(mutex_id)
        if mutex is None or mutex.released_after is not None or mutex.pipe is not pipe:
            raise DeviceError(
                Rule.QUEUE_MISUSE,
                f"{pipe.name} unlocks mutex {mutex_id}, which it does not hold",
                _PAIR_THEM,
                other=mutex.locked_at if mutex else None,
            )
        mutex.released_after = self._pipes.finished_after(pipe)

    def allocate_id(self) -> int:
        for mutex_id in range(_ALLOCATABLE_IDS):
            if mutex_id not in self._allocated:
                self._allocated.add(mutex_id)
                return mutex_id
        raise DeviceError(
            Rule.QUEUE_MISUSE,
            f"all {_ALLOCATABLE_IDS} mutex ids are in use",
            "call ReleaseMutexID for each id that you have finished with",
        )

    def release_id(self, mutex_id: int) -> None:
        self._allocated.discard(mutex_id)

    def warn_of_those_left_locked(self) -> None:
        for mutex_id, mutex in self._mutexes.items():
            if mutex.released_after is None:
                self._journal.warn(
                    Rule.FLAG_LEFT_SET,
                    f"mutex {mutex_id} is still locked when the kernel ends",
                    _PAIR_THEM,
                    mutex.locked_at,
                )
