"""Synchronisation between the cores of one launch."""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.sync.pipes import CoreClocks, Pipes, latest_of_cores
from ascend_opcheck.errors import Location
from ascend_opcheck.numerics.spans import Spans


@dataclass(frozen=True)
class Wait:
    """A call that cannot return until another core has done something."""

    is_over: Callable[[], bool]
    then: Callable[[], object]
    """Finishes the call once the wait is over, and returns its result."""
    what: Callable[[], str]
    """Why it is not over, for the report of a deadlock."""
    location: Location | None


class Barrier:
    """The hardware barrier behind SyncAll(). A core's nth call meets every other core's nth."""

    def __init__(self, blocks: int) -> None:
        self._blocks = blocks
        self._round = _Round()

    def arrive(self, pipes: Pipes, location: Location | None) -> Wait:
        pipes.drain()
        meeting = self._round
        meeting.signals[pipes.core] = pipes.signal(Pipe.S)
        if len(meeting.signals) == self._blocks:
            meeting.joined = latest_of_cores(meeting.signals.values())
            self._round = _Round()
        return Wait(
            lambda: meeting.joined is not None,
            lambda: pipes.receive(meeting.joined or {}),
            lambda: f"SyncAll waits for ever, as {self._absent(meeting)} it",
            location,
        )

    def _absent(self, meeting: _Round) -> str:
        is_absent = np.ones(self._blocks, bool)
        is_absent[list(meeting.signals)] = False
        absent = Spans.of(is_absent)
        return (
            f"core {absent} never reaches" if absent.count == 1 else f"cores {absent} never reach"
        )


class _Round:
    def __init__(self) -> None:
        self.signals: dict[int, CoreClocks] = {}
        self.joined: CoreClocks | None = None
