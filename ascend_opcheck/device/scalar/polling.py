"""Cores that synchronise by hand: one stores a flag in global memory, and another polls it.

A poll and a racy read look alike when the store happens to come first. So a read that nothing
orders after another core's small write is given the value from before that write, as it may be on a
device. A poll then reads again: its source line is known to poll from then on, it gets the new
value, and the core learns all that the writer knew. A core that carries on instead has raced.
"""

from __future__ import annotations

from collections import Counter
from dataclasses import dataclass
from typing import TypeAlias

from ascend_opcheck.device.journal import Journal
from ascend_opcheck.device.memory.access import Access, Pipe
from ascend_opcheck.device.memory.tensor import Memory, Tensor
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.sync.pipes import CoreClocks, Pipes
from ascend_opcheck.device.sync.waits import Wait
from ascend_opcheck.errors import Location

_LARGEST_FLAG = 64
_PLACES_KEPT = 1 << 14
_WRITES_KEPT = 128
_READS_BEFORE_A_PAUSE = 2
"""The first read may be given the old value, and the second shows that the line polls."""
_PATIENCE = 1000
"""How often a core may read one unchanged address, and do nothing else, before it is stuck."""
_Place: TypeAlias = tuple[Memory, int]


@dataclass(slots=True)
class _SmallWrite:
    core: int
    pipe: Pipe
    is_atomic: bool
    signal: CoreClocks
    before: bytes | None
    """The bytes that it replaced, if those were defined."""
    location: Location | None


class SmallWrites:
    """The recent writes of one launch that are small enough to be flags."""

    def __init__(self) -> None:
        self.by_place: dict[_Place, list[_SmallWrite]] = {}
        self.count = 0
        """Counts writes of any size to global memory, so a polling core knows when to look."""


class Polling:
    """Tells one core's polls from its racy reads, and pauses the core while it polls."""

    def __init__(
        self,
        pipes: Pipes,
        small_writes: SmallWrites,
        polling_lines: set[Location],
        journal: Journal,
    ) -> None:
        self._pipes = pipes
        self._small_writes = small_writes
        self._polling_lines = polling_lines
        self._journal = journal
        self._reads: Counter[tuple[_Place, Location | None]] = Counter()
        """How often each line has read each place, since the core last did anything else."""
        self._count_seen = 0
        self._suspects: dict[Location | None, DeviceError] = {}
        """The reads that were given an old value, and have not turned out to be polls."""

    def note_write(self, pipe: Pipe, access: Access) -> None:
        """Call it for each write to global memory, once declared and before it happens."""
        tensor, small_writes = access.tensor, self._small_writes
        if access.stop - tensor.address > _LARGEST_FLAG:
            return
        memory, start = tensor.memory, tensor.address
        before = None
        if memory.is_defined(start, start + tensor.dtype.size):
            before = memory.data[start : access.stop].tobytes()
        writes = small_writes.by_place.setdefault((memory, start), [])
        signal = self._pipes.signal(pipe)
        location = self._journal.location
        writes.append(
            _SmallWrite(self._pipes.core, pipe, access.is_atomic, signal, before, location)
        )
        if len(writes) > _WRITES_KEPT:
            del writes[1]  # The first has the oldest value, and the last the newest signals.
        if len(small_writes.by_place) > _PLACES_KEPT:
            small_writes.by_place = dict(list(small_writes.by_place.items())[_PLACES_KEPT // 2 :])

    def note_progress(self, *, changed_global_memory: bool) -> None:
        if self._reads:
            self._reads.clear()
        if changed_global_memory:
            self._small_writes.count += 1
            self.report_suspects()

    def report_suspects(self) -> None:
        if self._suspects:
            raise next(iter(self._suspects.values()))

    def note_read(self, tensor: Tensor, *, reaches_memory: bool) -> bool:
        """Count a scalar read, and say whether it is a poll."""
        location = self._journal.location
        if len(self._reads) > _PLACES_KEPT:
            self._reads.clear()
        key = ((tensor.memory, tensor.address), location)
        self._reads[key] += 1
        if reaches_memory and location and self._reads[key] > 1:
            self._polling_lines.add(location)
            self._suspects.pop(location, None)
        return location in self._polling_lines

    def learn_from(self, tensor: Tensor, *, only_atomic: bool = False) -> None:
        """The core has seen the newest value, so what its writers had finished is finished."""
        for write in self._unordered_writes(tensor):
            if write.is_atomic or not only_atomic:
                self._pipes.receive(write.signal)

    def old_value(self, api: str, access: Access) -> bytes | None:
        """What to give a read that may turn out to be a poll, if it may miss a write."""
        tensor, size = access.tensor, access.stop - access.tensor.address
        writes = self._unordered_writes(tensor)
        if not writes or writes[0].before is None or len(writes[0].before) < size:
            return None
        race = DeviceError(
            Rule.CORE_RACE,
            f"{api} on core {self._pipes.core} reads byte {tensor.address} of {tensor.name}, which "
            f"core {writes[0].core} may still be writing",
            "put SyncAll() between the two, or poll in a loop with ReadGmByPassDCache",
            place=self._journal.location,
            other=writes[0].location,
        )
        self._suspects.setdefault(self._journal.location, race)
        return writes[0].before[:size]

    def turn_for_others(self, api: str, tensor: Tensor, *, reaches_memory: bool) -> Wait | None:
        """Cores run one at a time, so one that reads the same thing over and over must pause."""
        small_writes, location = self._small_writes, self._journal.location
        key = ((tensor.memory, tensor.address), location)
        if self._count_seen != small_writes.count:
            self._count_seen = small_writes.count
            self._reads = Counter(dict.fromkeys(self._reads, 1))
        reads = self._reads[key]
        # Reading the cache again is ordinary work, so that pauses rarely and is never a deadlock.
        if reaches_memory:
            must_pause = reads > _READS_BEFORE_A_PAUSE
        else:
            must_pause = reads >= _PATIENCE and reads % _PATIENCE == 0
        if not must_pause:
            return None
        why = f"{api} polls byte {tensor.address} of {tensor.name}, which no core changes"
        return Wait(
            is_over=lambda: small_writes.count != self._count_seen,
            finish=lambda: None,
            why_stuck=lambda: why,
            location=location,
            only_yields=not reaches_memory or reads < _PATIENCE,
        )

    def _unordered_writes(self, tensor: Tensor) -> list[_SmallWrite]:
        pipes = self._pipes
        return [
            write
            for write in self._small_writes.by_place.get((tensor.memory, tensor.address), ())
            if write.core != pipes.core
            and not pipes.follows_core(
                Pipe.S, write.core, write.pipe, write.signal[write.core][write.pipe]
            )
        ]
