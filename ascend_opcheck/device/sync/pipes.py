"""What each pipe of a core knows to be finished, and the flags and barriers that tell it.

The operations of a pipe are numbered from 1. A clock gives, for each pipe, the number up to which
its operations are finished. Flags and barriers pass clocks on, so order is per pipe and transitive.
"""

from __future__ import annotations

from collections import defaultdict, deque
from collections.abc import Iterable
from dataclasses import dataclass
from functools import reduce
from typing import NamedTuple, TypeAlias

from ascend_opcheck.device.journal import Journal
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.products import Arch
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.errors import Location

EVENT_IDS = 8
Clock: TypeAlias = tuple[int, ...]
CoreClocks: TypeAlias = dict[int, Clock]
"""By the core's index: how much of each core's work is finished."""
_START: Clock = (0,) * len(Pipe)


class Event(NamedTuple):
    """A HardEvent: the pipe that sets a flag, and the pipe that waits for it."""

    source: Pipe
    target: Pipe

    def __str__(self) -> str:
        return f"{self.source.name}_{self.target.name}"


@dataclass(slots=True)
class Finished:
    """The work that is known to be finished, on this core and on the others."""

    own: Clock
    others: CoreClocks


@dataclass(slots=True)
class _SetFlag:
    finished: Finished
    location: Location | None


def latest(first: Clock, second: Clock) -> Clock:
    """The later of the two, for each pipe."""
    # Written out, because every flag comes here twice, and `map(max, ...)` is much slower.
    s_a, v_a, mte2_a, mte3_a = first
    s_b, v_b, mte2_b, mte3_b = second
    return (
        s_a if s_a > s_b else s_b,
        v_a if v_a > v_b else v_b,
        mte2_a if mte2_a > mte2_b else mte2_b,
        mte3_a if mte3_a > mte3_b else mte3_b,
    )


def latest_of_cores(clocks: Iterable[CoreClocks]) -> CoreClocks:
    joined: CoreClocks = {}
    for each in clocks:
        for core, clock in each.items():
            known = joined.get(core)
            joined[core] = clock if known is None or known is clock else latest(known, clock)
    return joined


def _merged(first: CoreClocks, second: CoreClocks) -> CoreClocks:
    """The pipes of a core nearly always know the same of the others, and share one dict."""
    if first is second or not second:
        return first
    if not first:
        return second
    joined = latest_of_cores((first, second))
    return second if joined == second else joined


class Pipes:
    """The clocks and flags of one core."""

    def __init__(self, core: int, arch: Arch, journal: Journal) -> None:
        self.core = core
        self._journal = journal
        self._issued = [0] * len(Pipe)
        """For each pipe, the number of its latest operation."""
        self._knows = [_START] * len(Pipe)
        """`_knows[a][b]` is the last operation of pipe b that pipe a has waited for."""
        self._knows_of_others: list[CoreClocks] = [{}] * len(Pipe)
        """The same for the pipes of other cores: `_knows_of_others[a][core][b]`."""
        self._in_order = (Pipe.S, Pipe.V) if arch in (Arch.V3510, Arch.V3002) else (Pipe.S,)
        self._flags: defaultdict[tuple[Event, int], deque[_SetFlag]] = defaultdict(deque)
        self._reserved_ids: defaultdict[Event, set[int]] = defaultdict(set)
        self._function_since: int | None = None
        """In a vector function: V's last operation before it, or before its latest barrier."""

    def issue(self, pipe: Pipe) -> int:
        self._issued[pipe] += 1
        return self._issued[pipe]

    def follows(self, pipe: Pipe, earlier: Pipe, number: int) -> bool:
        """Whether the next operation of `pipe` starts after that operation of `earlier` ends."""
        if pipe is earlier and pipe in self._in_order:
            return True
        # S issues everything, so what it has waited for precedes later work on every pipe.
        return number <= self._knows[pipe][earlier] or number <= self._knows[Pipe.S][earlier]

    def finished_after(self, pipe: Pipe) -> Finished:
        """What is finished once all the work issued to a pipe so far is."""
        clock = list(latest(self._knows[pipe], self._knows[Pipe.S]))
        clock[pipe] = self._issued[pipe]
        others = _merged(self._knows_of_others[pipe], self._knows_of_others[Pipe.S])
        return Finished(tuple(clock), others)

    def wait_for(self, pipe: Pipe, finished: Finished) -> None:
        self._knows[pipe] = latest(self._knows[pipe], finished.own)
        self._knows_of_others[pipe] = _merged(self._knows_of_others[pipe], finished.others)

    def order(self, source: Pipe, target: Pipe) -> None:
        """A flag that is set and waited for at once. With one pipe, it is that pipe's barrier."""
        self.wait_for(target, self.finished_after(source))

    def drain(self) -> None:
        """PipeBarrier<PIPE_ALL>."""
        self._knows = [tuple(self._issued)] * len(Pipe)
        self._knows_of_others = [reduce(_merged, self._knows_of_others)] * len(Pipe)

    def set_flag(self, event: Event, event_id: int) -> None:
        if event.source is event.target:
            self.order(*event)
            return
        # The hardware keeps only the low bits of an id.
        pending = self._flags[event, event_id % EVENT_IDS]
        if pending:
            self._journal.warn(
                Rule.FLAG_SET_TWICE,
                f"the {event} flag {event_id} is set again before anything waited for it",
                other=pending[0].location,
            )
        pending.append(_SetFlag(self.finished_after(event.source), self._journal.location))

    def wait_flag(self, event: Event, event_id: int) -> None:
        if event.source is event.target:
            return
        pending = self._flags.get((event, event_id % EVENT_IDS))
        if not pending:
            raise DeviceError(
                Rule.DEADLOCK,
                f"WaitFlag waits for the {event} flag {event_id}, which is not set",
                f"call SetFlag<HardEvent::{event}>({event_id}) once before each wait, also before "
                "a loop's first pass",
            )
        self.wait_for(event.target, pending.popleft().finished)

    def free_id(self, event: Event) -> int:
        """FetchEventID."""
        reserved = self._reserved_ids[event]
        for event_id in range(EVENT_IDS):
            if event_id not in reserved:
                return event_id
        raise DeviceError(
            Rule.QUEUE_MISUSE,
            f"all {EVENT_IDS} ids of the event {event} are in use",
            "release the ids that you allocate, and keep to 8 queue buffers at each position",
        )

    def reserve_id(self, event: Event) -> int:
        """AllocEventID."""
        event_id = self.free_id(event)
        self._reserved_ids[event].add(event_id)
        return event_id

    def release_id(self, event: Event, event_id: int) -> None:
        self._reserved_ids[event].discard(event_id)

    def release_all_ids(self) -> None:
        self._reserved_ids.clear()

    def warn_of_flags_left_set(self) -> None:
        for (event, event_id), pending in self._flags.items():
            if pending:
                self._journal.warn(
                    Rule.FLAG_LEFT_SET,
                    f"the {event} flag {event_id} is still set when the kernel ends",
                    location=pending[0].location,
                )

    def signal(self, pipe: Pipe) -> CoreClocks:
        """What another core may take as finished once it sees a signal that this pipe sent."""
        finished = self.finished_after(pipe)
        # S sends the signal on its way, so its own earlier accesses are behind it.
        clock = list(finished.own)
        clock[Pipe.S] = self._issued[Pipe.S]
        return finished.others | {self.core: tuple(clock)}

    def receive(self, signal: CoreClocks, pipe: Pipe = Pipe.S) -> None:
        """A signal that has been to other cores and back can also tell of this core's own work."""
        self.wait_for(pipe, Finished(signal.get(self.core, _START), signal))
        if pipe is Pipe.S:
            known = self._knows_of_others[Pipe.S]
            self._knows_of_others = [_merged(each, known) for each in self._knows_of_others]

    def follows_core(self, pipe: Pipe, core: int, earlier: Pipe, number: int) -> bool:
        """As `follows`, for an operation of another core."""
        return any(
            number <= self._knows_of_others[each].get(core, _START)[earlier]
            for each in (pipe, Pipe.S)
        )

    def enter_vector_function(self) -> None:
        self._function_since = self._issued[Pipe.V]

    def leave_vector_function(self) -> None:
        self._function_since = None

    def order_stores_before_loads(self) -> None:
        """Reg::LocalMemBar. Only inside a vector function can a load overtake a store."""
        if self._function_since is not None:
            self._function_since = self._issued[Pipe.V]

    @property
    def of_scalar_code(self) -> Pipe:
        """A vector function's scalar code runs on the vector unit, in step with its other work."""
        return Pipe.S if self._function_since is None else Pipe.V

    def is_in_this_vector_function(self, number: int) -> bool:
        """Whether an operation of V is part of the running function, since its last barrier."""
        return self._function_since is not None and number > self._function_since
