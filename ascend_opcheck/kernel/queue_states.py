"""Numbers for the states of a core's queues and TBufs, which spare a kernel most of its waits.

Equal numbers promise equal replies to equal calls, and runtime/known_replies.cpp relies on that.
"""

from __future__ import annotations

from collections.abc import Hashable
from itertools import count

from ascend_opcheck.device.sync.queues import Buffer, Queue

_UNNUMBERED = 0
"""The core does not remember a reply that has this state."""
# A kernel that makes new queues for each tile never returns to a state, so its states are not worth
# the time or the memory.
_MOST_OBJECTS = 128
_MOST_STATES_KEPT = 4096


class QueueStates:
    def __init__(self) -> None:
        self._objects: list[Queue | Buffer] = []
        self._numbers: dict[Hashable, int] = {}
        self._new_numbers = count(1)

    def include(self, new: Queue | Buffer) -> None:
        self._objects.append(new)

    def current_number(self) -> int:
        if len(self._objects) > _MOST_OBJECTS:
            return _UNNUMBERED
        if len(self._numbers) == _MOST_STATES_KEPT:
            self.forget()
        state = tuple([each.snapshot for each in self._objects])
        if state not in self._numbers:
            self._numbers[state] = next(self._new_numbers)
        return self._numbers[state]

    def forget(self) -> None:
        """Every state gets a new number from now on, so no reply from before is recalled."""
        self._numbers.clear()
