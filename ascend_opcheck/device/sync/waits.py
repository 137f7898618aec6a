"""What the cores of one launch share in order to wait for each other: barriers and mailboxes.

between_cores.py has the API calls that use them.
"""

from __future__ import annotations

from collections import Counter, defaultdict, deque
from collections.abc import Callable, Hashable
from dataclasses import dataclass, field

import numpy as np

from ascend_opcheck.device.sync.pipes import CoreClocks, latest_of_cores
from ascend_opcheck.errors import Location
from ascend_opcheck.numerics.spans import Spans


@dataclass(frozen=True)
class Wait:
    """A call that cannot return until another core has done something."""

    is_over: Callable[[], bool]
    finish: Callable[[], None]
    """Finishes the call once the wait is over."""
    why_stuck: Callable[[], str]
    """The message for the report of a deadlock."""
    location: Location | None
    only_yields: bool = False
    """The core lets the others go first, but goes on by itself if none of them can."""


@dataclass
class Round:
    """One meeting at a barrier."""

    expected: int
    """It is complete once the cores below this index have arrived."""
    signals: dict[int, CoreClocks] = field(default_factory=dict)
    joined: CoreClocks | None = None
    """All that was finished before it, once it is complete."""
    waiters: int = 0

    def why_incomplete(self) -> str:
        is_absent = np.ones(self.expected, bool)
        is_absent[list(self.signals)] = False
        absent = Spans.of(is_absent)
        if absent.count == 1:
            return f"core {absent} never reaches it"
        return f"cores {absent} never reach it"


class Barrier:
    """A core's nth wait ends once every core has arrived for the nth time."""

    def __init__(self, blocks: int) -> None:
        self._blocks = blocks
        self._rounds: dict[int, Round] = {}
        self._arrivals: Counter[int] = Counter()
        self._waits: Counter[int] = Counter()

    def has_seen(self, core: int) -> bool:
        return core in self._arrivals

    def arrive(self, core: int, signal: CoreClocks, expected: int) -> None:
        meeting = self._rounds.setdefault(self._arrivals[core], Round(expected))
        self._arrivals[core] += 1
        if core < meeting.expected:
            meeting.signals[core] = signal
            if len(meeting.signals) == meeting.expected:
                meeting.joined = latest_of_cores(meeting.signals.values())

    def round_to_wait_for(self, core: int) -> Round:
        number = self._waits[core]
        self._waits[core] += 1
        meeting = self._rounds.setdefault(number, Round(self._blocks))
        meeting.waiters += 1
        if meeting.waiters == self._blocks:
            del self._rounds[number]
        return meeting


class MeetingPlaces:
    """A launch's barriers and mailboxes, by a flag's id or by the global memory that they use."""

    def __init__(self, blocks: int) -> None:
        self.barriers: dict[Hashable, Barrier] = defaultdict(lambda: Barrier(blocks))
        self.mailboxes: dict[Hashable, deque[CoreClocks]] = defaultdict(deque)
        """Signals that one core has sent, and no other has taken yet."""
