"""Finds the loops in a run of Reg calls, from their messages alone."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass
from functools import lru_cache

from ascend_opcheck.kernel.addresses import is_buffer_address
from ascend_opcheck.kernel.forms import Form, form_of, words_in

_LONGEST_BODY = 256
# The first pass and the last run on their own, so fewer would leave little to gain.
_FEWEST_PASSES = 5


@dataclass(frozen=True)
class RegLoop:
    """Passes that make the same calls with the same arguments, but for evenly moving addresses."""

    start: int
    passes: int
    steps: tuple[int, ...]
    """For each call of a pass, the bytes by which its address moves; 0 if it has none."""

    def start_of(self, pass_number: int) -> int:
        return self.start + pass_number * len(self.steps)


@lru_cache(maxsize=32)
def loops_in(messages: tuple[bytes, ...]) -> tuple[RegLoop, ...]:
    """In order. Tile after tile sends the same few runs of messages, so the answer is kept."""
    numbers: dict[tuple[Form, tuple[int, ...]], int] = {}
    calls, addresses = [], []
    for message in messages:
        words = words_in(message)
        at = next((index for index, word in enumerate(words) if is_buffer_address(word)), None)
        others = words if at is None else (*words[:at], 0, *words[at + 1 :])
        calls.append(numbers.setdefault((form_of(message), others), len(numbers)))
        addresses.append(0 if at is None else words[at])
    loops, start = [], 0
    while start < len(messages):
        loop = _loop_at(start, calls, addresses)
        if loop is None:
            start += 1
        else:
            loops.append(loop)
            start = loop.start_of(loop.passes)
    return tuple(loops)


def _loop_at(start: int, calls: Sequence[int], addresses: Sequence[int]) -> RegLoop | None:
    """`calls` numbers the messages, so that two which differ only in an address are equal."""

    def steps_before(at: int, length: int) -> tuple[int, ...] | None:
        """None unless the pass that starts here repeats the one before it."""
        if calls[at : at + length] != calls[at - length : at]:
            return None
        return tuple(addresses[each] - addresses[each - length] for each in range(at, at + length))

    longest = min(_LONGEST_BODY, (len(calls) - start) // _FEWEST_PASSES)
    for length in range(1, longest + 1):
        if calls[start + length] != calls[start]:
            continue
        steps, passes = steps_before(start + length, length), 2
        if steps is None:
            continue
        while steps_before(start + passes * length, length) == steps:
            passes += 1
        if passes >= _FEWEST_PASSES:
            return RegLoop(start, passes, steps)
    return None
