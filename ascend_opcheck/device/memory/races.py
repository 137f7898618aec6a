"""The watcher that finds races, by what happens before what and not by luck of scheduling.

Each byte has a history: its last plain write, and the latest reads and atomic writes of each pipe
since then. A new access must come after every entry that it conflicts with. Older entries can be
dropped because order is transitive: whatever follows the last write follows all that it followed.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from typing import TypeAlias
from weakref import WeakKeyDictionary

import numpy as np

from ascend_opcheck.device.journal import Journal
from ascend_opcheck.device.memory.access import Access, Operation, Pipe
from ascend_opcheck.device.memory.shadow import Shadow
from ascend_opcheck.device.memory.tensor import Memory, Space
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.sync.pipes import Pipes
from ascend_opcheck.errors import Location
from ascend_opcheck.numerics.dtypes import Array
from ascend_opcheck.numerics.spans import Spans


@dataclass(slots=True)
class PastAccess:
    core: int
    pipe: Pipe
    number: int
    """Which operation of that pipe it was, from 1."""
    is_write: bool
    is_atomic: bool
    is_raw: bool
    register: Memory | None
    api: str
    location: Location | None
    was_repeated: bool = False
    """A write whose values another core has written again. It can harm only a later write."""


History: TypeAlias = tuple[PastAccess, ...]


class Histories:
    """The history of every byte that the cores of one launch have touched."""

    def __init__(self) -> None:
        self._shadows: WeakKeyDictionary[Memory, Shadow[History]] = WeakKeyDictionary()
        self.polling_lines: set[Location] = set()
        """The source lines whose scalar reads wait for another core's store, and so cannot race."""

    def of(self, memory: Memory) -> Shadow[History]:
        shadow = self._shadows.get(memory)
        if shadow is None:
            shadow = self._shadows[memory] = Shadow(memory.size, ())
        return shadow

    def has_write(self, memory: Memory) -> bool:
        histories = self.of(memory).recent_values()
        return any(past.is_write for history in histories for past in history)

    def last_write(self, memory: Memory, address: int) -> PastAccess | None:
        writes = [past for past in self.of(memory).at(address) if past.is_write]
        return writes[-1] if writes else None


class RaceCheck:
    """One for each core."""

    def __init__(
        self, pipes: Pipes, histories: Histories, journal: Journal, auto_sync: bool
    ) -> None:
        self._pipes = pipes
        self._histories = histories
        self._journal = journal
        self._auto_sync = auto_sync

    def __call__(self, operation: Operation) -> None:
        number = self._pipes.issue(operation.pipe)
        for access in operation.accesses:
            if access.reach and access.tensor.memory.space is not Space.REGISTER:
                self._record(operation, access, number)

    def _record(self, operation: Operation, access: Access, number: int) -> None:
        core, pipe, is_write = self._pipes.core, operation.pipe, access.is_write
        now = PastAccess(
            core,
            pipe,
            number,
            is_write,
            access.is_atomic,
            operation.is_raw,
            operation.register,
            operation.api,
            operation.location,
        )

        def extended(history: History) -> History:
            repeated = []
            # The newest first: the flag that mends its race often mends the older ones too.
            for past in reversed(history):
                if self._conflicts(past, now) and not self._is_ordered(past, now):
                    self._settle(past, now, access, history)
                    if past.core != core:
                        repeated.append(replace(past, was_repeated=True))
            if is_write and not now.is_atomic:
                return (*repeated, now)
            return (*[past for past in history if not _stands_for(now, past)], now)

        self._histories.of(access.tensor.memory).update(access, extended)

    def _conflicts(self, past: PastAccess, now: PastAccess) -> bool:
        if not now.is_write and (not past.is_write or past.was_repeated):
            return False
        if past.is_atomic and now.is_atomic:
            return False
        return past.core == now.core or not (self._is_poll(past) or self._is_poll(now))

    def _is_poll(self, each: PastAccess) -> bool:
        is_scalar_read = each.pipe is Pipe.S and (each.is_atomic or not each.is_write)
        return is_scalar_read and each.location in self._histories.polling_lines

    def _is_ordered(self, past: PastAccess, now: PastAccess) -> bool:
        if past.core != now.core:
            return self._pipes.follows_core(now.pipe, past.core, past.pipe, past.number)
        if past.pipe is now.pipe and past.number == now.number:
            return True
        if _is_reload(past, now) and self._pipes.is_in_this_vector_function(past.number):
            return False
        return self._pipes.follows(now.pipe, past.pipe, past.number)

    def _settle(self, past: PastAccess, now: PastAccess, access: Access, history: History) -> None:
        """Two accesses conflict and nothing that the kernel wrote orders them."""
        if self._auto_sync and _compiler_orders(past, now):
            self._pipes.order(past.pipe, now.pipe)
            return
        addresses = access.addresses()
        shared = self._histories.of(access.tensor.memory).holding(addresses, history)
        message = _message(past, now, access, addresses[shared])
        if past.is_write and not past.is_atomic and _changes_nothing(access, shared):
            self._journal.warn(Rule.SAME_BYTES_RACE, message, other=past.location)
            return
        if _copies_during_atomic(past, now):
            self._journal.warn(Rule.READ_DURING_ATOMIC, message, other=past.location)
            return
        if past.core == now.core and past.pipe is Pipe.S and not past.is_write:
            # The vendor's sanitizer wants a flag after a scalar read, but its own library has none.
            self._journal.warn(Rule.UNSETTLED, message, self._fix(past, now), other=past.location)
            return
        rule = Rule.RACE if past.core == now.core else Rule.CORE_RACE
        fix = _fix_by_queue(past, now, access) + self._fix(past, now)
        raise DeviceError(rule, message, fix, other=past.location)

    def _fix(self, past: PastAccess, now: PastAccess) -> str:
        if past.core != now.core:
            if past.is_write and now.is_write:
                return (
                    "give each core its own bytes, make both writes atomic, or put SyncAll() "
                    "between them"
                )
            if past.pipe is Pipe.S and not past.is_write:
                return (
                    "put SyncAll() between the two, on every core; a loop that waits for the "
                    "value must read it with ReadGmByPassDCache, or flush before each read"
                )
            return "put SyncAll() between the two, on every core"
        if _is_reload(past, now):
            return "put Reg::LocalMemBar<MemType::VEC_STORE, MemType::VEC_LOAD>() between the two"
        if past.pipe is now.pipe:
            return f"put PipeBarrier<PIPE_{now.pipe.name}>() between the two"
        event = f"HardEvent::{past.pipe.name}_{now.pipe.name}"
        fix = f"put SetFlag<{event}> and WaitFlag<{event}> between the two"
        if self._auto_sync and Pipe.S in (past.pipe, now.pipe):
            return f"{fix}: automatic synchronisation does not see raw pointers"
        return fix


def _fix_by_queue(past: PastAccess, now: PastAccess, access: Access) -> str:
    """The start of the fix, if the buffer's own queue can order the two."""
    allocation = access.tensor.allocation
    queue_pipes = allocation.queue_pipes if allocation else None
    if queue_pipes == (past.pipe.name, now.pipe.name):
        return "call EnQue after the first and DeQue before the second, or "
    if queue_pipes == (now.pipe.name, past.pipe.name):
        return "call FreeTensor after the first and AllocTensor before the second, or "
    return ""


def _stands_for(now: PastAccess, past: PastAccess) -> bool:
    """Whether whatever follows the new access also follows the old one, and conflicts alike."""
    return (
        past.core == now.core
        and past.pipe is now.pipe
        and past.is_atomic == now.is_atomic
        and past.is_write == now.is_write
        and past.is_raw == now.is_raw
    )


def _is_reload(past: PastAccess, now: PastAccess) -> bool:
    """One register's store, then another's load of the same bytes."""
    if past.register is None or now.register is None or past.register is now.register:
        return False
    return past.is_write and not now.is_write


def _copies_during_atomic(past: PastAccess, now: PastAccess) -> bool:
    """One core's copy from global memory, and another core's scalar atomic, in either order."""
    atomic, other = (past, now) if past.is_atomic else (now, past)
    is_scalar_atomic = atomic.is_atomic and atomic.pipe is Pipe.S
    return is_scalar_atomic and other.pipe is Pipe.MTE2 and past.core != now.core


def _compiler_orders(past: PastAccess, now: PastAccess) -> bool:
    """Automatic synchronisation orders V with V, and S with each other pipe. Nothing else."""
    if past.core != now.core or past.is_raw or now.is_raw or _is_reload(past, now):
        return False
    return Pipe.S in (past.pipe, now.pipe) or past.pipe is now.pipe is Pipe.V


def _changes_nothing(write: Access, shared: Array) -> bool:
    """Whether a copy stores, in the shared bytes, the defined values that are there already."""
    read = write.copy_of
    if read is None or write.is_atomic:
        return False
    source, target = read.tensor.memory, write.tensor.memory
    new, old = read.addresses()[shared], write.addresses()[shared]
    are_defined = (source.defined[new] & target.defined[old]) == 0xFF
    return bool(np.all(are_defined & (source.data[new] == target.data[old])))


def _message(past: PastAccess, now: PastAccess, access: Access, addresses: Array) -> str:
    tensor = access.tensor
    offsets = addresses - (tensor.allocation.start if tensor.allocation else 0)
    first = int(offsets.min())
    flags = np.zeros(int(offsets.max()) + 1 - first, bool)
    flags[offsets - first] = True

    def actor(each: PastAccess) -> str:
        unit = each.pipe.name if past.core == now.core else f"core {each.core}"
        return f"{each.api} on {unit}"

    return (
        f"{actor(now)} {'writes' if now.is_write else 'reads'} bytes {Spans.of(flags, first)} of "
        f"{tensor.name}, which {actor(past)} may still be "
        f"{'writing' if past.is_write else 'reading'}"
    )
