"""A bounded view of one output, on which faults are tried."""

from __future__ import annotations

from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, replace
from functools import cached_property
from typing import Any

import numpy as np

from ascend_opcheck.comparison.chunk import JudgedChunk
from ascend_opcheck.comparison.pair import Pair
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES
from ascend_opcheck.numerics.dtypes import Array, Bits, DType
from ascend_opcheck.numerics.rounding import decode_wide, encode
from ascend_opcheck.numerics.sources import LaneSource
from ascend_opcheck.operators.computation import Computation
from ascend_opcheck.operators.definition import Operand

_WHOLE_UP_TO = 1 << 17
_HEAD, _WINDOW, _SPREAD = 1 << 15, 1 << 11, 24


def choose_windows(length: int, landmarks: Iterable[int] = ()) -> list[tuple[int, int]]:
    """All of a small tensor; of a large one its ends, an even spread, and the landmarks."""
    if length <= _WHOLE_UP_TO:
        return [(0, length)]
    points = [*landmarks, *(length * step // _SPREAD for step in range(1, _SPREAD)), length - 1]
    pages = {page for point in points for page in (point // _WINDOW + near for near in (-1, 0, 1))}
    windows = [(0, _HEAD)]
    for start in sorted(page * _WINDOW for page in pages if _HEAD <= page * _WINDOW < length):
        first = windows.pop()[0] if windows[-1][1] == start else start
        windows.append((first, min(start + _WINDOW, length)))
    return windows


@dataclass(frozen=True)
class OutputSample:
    """Every array has one entry per position in `index`; a packed mask's positions are lanes."""

    pair: Pair
    windows: list[tuple[int, int]]
    computation: Computation | None = None
    observed: bool = True
    """False in an audit, which has no actual values and plants each fault's usual forms."""
    cores: int | None = None

    @cached_property
    def dtype(self) -> DType:
        return self.pair.sides[0].dtype

    @cached_property
    def length(self) -> int:
        return self.pair.sides[1].count if self.pair.count is None else self.pair.count

    @cached_property
    def count(self) -> int:
        return (
            min(self.computation.settings.count, self.length) if self.computation else self.length
        )

    @cached_property
    def block(self) -> int:
        return BLOCK_BYTES * 8 if self.pair.packed else BLOCK_BYTES // self.dtype.size

    @cached_property
    def repeats(self) -> tuple[int, ...]:
        """Lanes per repeat, the likeliest first. Truth values do not show their source's width."""
        own = REPEAT_BYTES // self.dtype.size
        if self.computation:
            return tuple(
                dict.fromkeys(
                    (
                        self.computation.settings.per_repeat,
                        *[own] * (self.observed and not self.pair.packed),
                    )
                )
            )
        return (128, 64, 256) if self.dtype.kind == "bool" else (own,)

    @cached_property
    def index(self) -> Array:
        return self.gather(np.arange)

    @property
    def is_sample(self) -> bool:
        return self.index.size < self.length

    def gather(self, read: Callable[[int, int], Array]) -> Array:
        return np.concatenate([read(start, stop) for start, stop in self.windows])

    def between(self, start: int, stop: int) -> Array:
        inside: Array = (self.index >= start) & (self.index < stop)
        return inside

    @cached_property
    def judged(self) -> Array:
        def flags(start: int, stop: int) -> Array:
            some = self.pair.judged.flags(start, stop) if self.pair.judged else None
            return np.ones(stop - start, bool) if some is None else some

        return self.gather(flags)

    @cached_property
    def _both(self) -> tuple[Bits, Bits]:
        if not self.observed:
            return (self.gather(self.pair.sides[1].read),) * 2
        actual, expected = zip(*(self.pair.read(*window) for window in self.windows), strict=True)
        return np.concatenate(actual), np.concatenate(expected)

    @property
    def actual(self) -> Bits:
        return self._both[0]

    @cached_property
    def precise(self) -> Array | None:
        """The expected values, where they are more precise than the actual type."""
        dtype = self.pair.sides[1].dtype
        return None if dtype is self.dtype else decode_wide(self._both[1], dtype)

    @cached_property
    def expected(self) -> Bits:
        return self._both[1] if self.precise is None else encode(self.precise, self.dtype)

    @cached_property
    def unwritten(self) -> Array | None:
        """Where the model itself saw that nothing was written."""
        return None if self.pair.unwritten is None else self.pair.unwritten[self.index]

    @cached_property
    def wrong(self) -> Array:
        bad = JudgedChunk(
            *self._both, self.dtype, self.pair.sides[1].dtype, self.pair.tolerance
        ).bad
        wrong: Array = np.zeros(self.index.size, bool) if bad is None else bad
        if self.unwritten is not None:
            wrong |= self.unwritten
        wrong &= self.judged
        return wrong

    @cached_property
    def wrong_at(self) -> Array:
        positions: Array = self.index[self.wrong]
        return positions

    @cached_property
    def before(self) -> Bits | None:
        """The output's starting contents, if the case gave any."""
        source = self.computation.inputs.get("dst") if self.computation else None
        if source is None:
            return None
        return self.gather((LaneSource(source) if self.pair.packed else source).read)

    def expected_at_offset(self, offset: int) -> tuple[Bits, Array]:
        """What belongs `offset` positions further on, and where there is no such position."""
        source = self.pair.sides[1]

        def read(start: int, stop: int) -> Bits:
            bits = np.zeros(stop - start, self.dtype.storage)
            low, high = max(start + offset, 0), min(stop + offset, self.count)
            if low < high:
                found = source.read(low, high) if self.is_sample else self._both[1][low:high]
                found = (
                    found
                    if self.precise is None
                    else encode(decode_wide(found, source.dtype), self.dtype)
                )
                bits[low - offset - start : high - offset - start] = found
            return bits

        return self.gather(read), ~self.between(-offset, self.count - offset)

    @cached_property
    def inside(self) -> Array:
        """The positions that the operator computes."""
        return self.between(0, self.count)

    @cached_property
    def lanes(self) -> dict[str, Bits]:
        """Each input, at the positions `inside`."""
        computation = self.computation
        if computation is None:
            return {}
        windows = [
            (start, min(stop, self.count)) for start, stop in self.windows if start < self.count
        ]
        return {
            operand.name: np.concatenate(
                [computation.lanes(operand, *window) for window in windows]
            )
            for operand in computation.operator.inputs
        }

    @property
    def value_operands(self) -> list[Operand]:
        """The inputs that hold numbers of the case's dtype."""
        return (
            []
            if self.computation is None
            else [each for each in self.computation.operator.inputs if each.holds_values]
        )

    def spread(self, computed: Array, elsewhere: Array | None = None) -> Array:
        """Values for the positions `inside`, laid over the expected ones or over `elsewhere`."""
        whole = (self.expected if elsewhere is None else elsewhere).copy()
        whole[self.inside] = computed
        return whole

    def recompute(
        self,
        lanes: Mapping[str, Bits] | None = None,
        computation: Computation | None = None,
        **settings: Any,
    ) -> Bits:
        """The result with some inputs or settings changed."""
        computation = computation or self.computation
        assert computation
        changed = replace(computation, settings=replace(computation.settings, **settings))
        return self.spread(changed.evaluate({**self.lanes, **(lanes or {})}))

    def with_inputs(self, change: Callable[[Bits, DType], Bits]) -> Bits:
        """The result once every value operand has been through `change`."""
        assert self.computation
        dtype = self.computation.settings.dtype
        return self.recompute(
            {each.name: change(self.lanes[each.name], dtype) for each in self.value_operands}
        )
