"""A bounded view of one output, on which faults are tried."""

from __future__ import annotations

import math
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from typing import Any

import numpy as np

from ascend_opcheck.comparison.chunk import JudgedChunk
from ascend_opcheck.comparison.pair import Pair
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES
from ascend_opcheck.faults.context import FailureContext
from ascend_opcheck.numerics.dtypes import DOUBLE, Array, Bits, DType
from ascend_opcheck.numerics.rounding import decode, decode_wide, encode
from ascend_opcheck.numerics.sources import LaneSource, Source
from ascend_opcheck.operators.computation import Computation
from ascend_opcheck.operators.definition import Operand

MOST_RECOMPUTED = 1 << 18
"""Elements of an input. A reference that is not element-wise must be run on all of them."""
_WHOLE_UP_TO = 5 << 15
_HEAD = 1 << 15
_PAGE = 1 << 11
_EVEN_PARTS = 24


def choose_windows(length: int, landmarks: Iterable[int] = ()) -> list[tuple[int, int]]:
    """The ranges of a tensor to look at, in order and without overlap.

    A small tensor is taken whole. Of a large one we take the head, and three pages around each
    of the landmarks, the last element and some evenly spaced positions.
    """
    if length <= _WHOLE_UP_TO:
        return [(0, length)]
    evenly_spaced = (length * part // _EVEN_PARTS for part in range(1, _EVEN_PARTS))
    positions = [*landmarks, *evenly_spaced, length - 1]
    pages = {position // _PAGE + step for position in positions for step in (-1, 0, 1)}
    windows = [(0, _HEAD)]
    for page in sorted(pages):
        start = page * _PAGE
        if not _HEAD <= start < length:
            continue
        stop = min(start + _PAGE, length)
        last_start, last_stop = windows[-1]
        if last_stop == start:
            windows[-1] = (last_start, stop)
        else:
            windows.append((start, stop))
    return windows


@dataclass(frozen=True)
class OutputSample:
    """The sampled positions of one output, with what is known about each.

    Every array has one entry for each position in `index`. The positions of a packed mask are its
    lanes.
    """

    pair: Pair
    windows: list[tuple[int, int]]
    context: FailureContext = field(default_factory=FailureContext)
    observed: bool = True
    """True in a diagnosis, where a fault tries every form that the actual values suggest.

    False in an audit, which has no actual values; a fault then gives only its usual forms.
    """

    @cached_property
    def computation(self) -> Computation | None:
        """The way to compute any element again, if the operator is known and element-wise."""
        computation = self.context.computation
        if computation is None or not computation.operator.is_elementwise:
            return None
        return computation

    @property
    def cores(self) -> int | None:
        return self.context.cores

    @cached_property
    def dtype(self) -> DType:
        return self.pair.sides[0].dtype

    @cached_property
    def length(self) -> int:
        return self.pair.sides[1].count if self.pair.count is None else self.pair.count

    @cached_property
    def count(self) -> int:
        """How many elements the operator computes; the rest of `length` is padding."""
        if self.computation is not None:
            return min(self.computation.settings.count, self.length)
        if self.context.result_length is not None:
            return min(self.context.result_length, self.length)
        return self.length

    @property
    def first_input(self) -> Source | None:
        computation = self.context.computation
        return computation.inputs[computation.operator.inputs[0].name] if computation else None

    @cached_property
    def columns(self) -> int | None:
        """How many results make a row, if there are several rows. A reduction has one a row."""
        shape = self.pair.row_shape
        if shape and 0 < shape[-1] < self.count and self.count % shape[-1] == 0:
            return shape[-1]
        input_shape = self.first_input.shape if self.first_input else None
        if input_shape and 1 < self.count == math.prod(input_shape[:-1]):
            return 1
        return None

    @cached_property
    def block(self) -> int:
        """How many positions make a 32-byte block."""
        return BLOCK_BYTES * 8 if self.pair.packed else BLOCK_BYTES // self.dtype.size

    @cached_property
    def repeats(self) -> tuple[int, ...]:
        """The lane counts that a repeat may have had, the likeliest first."""
        of_output = REPEAT_BYTES // self.dtype.size
        if self.computation is None:
            if self.dtype.kind == "bool":
                return (128, 64, 256)  # The source, which we cannot see, had 2, 4 or 1 bytes.
            return (of_output,)
        of_operator = self.computation.settings.per_repeat
        if self.observed and not self.pair.packed and of_output != of_operator:
            return (of_operator, of_output)
        return (of_operator,)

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
    def _actual_and_expected(self) -> tuple[Bits, Bits]:
        if not self.observed:
            expected_bits = self.gather(self.pair.sides[1].read)
            return expected_bits, expected_bits
        actual, expected = zip(*(self.pair.read(*window) for window in self.windows), strict=True)
        return np.concatenate(actual), np.concatenate(expected)

    @property
    def actual(self) -> Bits:
        return self._actual_and_expected[0]

    @cached_property
    def precise(self) -> Array | None:
        """The expected values, where they are more precise than the actual type."""
        dtype = self.pair.sides[1].dtype
        return None if dtype is self.dtype else decode_wide(self._actual_and_expected[1], dtype)

    @cached_property
    def expected(self) -> Bits:
        return (
            self._actual_and_expected[1]
            if self.precise is None
            else encode(self.precise, self.dtype)
        )

    @cached_property
    def distinct_expected(self) -> tuple[Bits, Array]:
        """The expected values in order, and how often each occurs."""
        values, counts = np.unique(self.expected, return_counts=True)
        return values, counts

    @cached_property
    def unwritten(self) -> Array | None:
        """Where the model itself saw that nothing was written."""
        return None if self.pair.unwritten is None else self.pair.unwritten[self.index]

    @cached_property
    def wrong(self) -> Array:
        bad = JudgedChunk(
            *self._actual_and_expected, self.dtype, self.pair.sides[1].dtype, self.pair.tolerance
        ).bad
        wrong: Array = np.zeros(self.index.size, bool) if bad is None else bad
        if self.unwritten is not None:
            wrong |= self.unwritten
        wrong &= self.judged
        return wrong

    @cached_property
    def wrong_at(self) -> Array:
        """The positions of the mismatches in the tensor, in ascending order."""
        positions: Array = self.index[self.wrong]
        return positions

    @cached_property
    def _expected_values_and_sides(self) -> tuple[Array, Array, Array]:
        """The expected values, and flags where a written value is too high, and too low."""
        actual, expected = decode(self.actual, self.dtype), decode(self.expected, self.dtype)
        written = True if self.unwritten is None else ~self.unwritten
        return expected, written & (actual > expected), written & (actual < expected)

    def errs_the_other_way(self, predicted: Bits) -> Array:
        """Where a prediction and the actual value lie on opposite sides of the expected one."""
        expected, too_high, too_low = self._expected_values_and_sides
        values = decode(predicted, self.dtype)
        flags: Array = (too_high & (values < expected)) | (too_low & (values > expected))
        return flags

    def is_finite(self, bits: Bits) -> Array:
        """Which of these values of the output's type are neither NaN nor infinite."""
        finite: Array = np.isfinite(decode_wide(bits, self.dtype))
        return finite

    @cached_property
    def is_blank(self) -> bool:
        """Whether every result came back as zero."""
        return not self.actual[self.inside & self.judged].any()

    @cached_property
    def before(self) -> Bits | None:
        """The output's starting contents, if the case gave any."""
        source = self.context.inputs.get(self.context.output or "")
        if source is None:
            return None
        if self.pair.packed:
            source = LaneSource(source)
        if source.dtype is not self.dtype or source.count < self.length:
            return None
        return self.gather(source.read)

    def expected_at_offset(self, offset: int) -> tuple[Bits, Array]:
        """The expected values `offset` positions on, and flags where that is past an end."""
        source = self.pair.sides[1]

        def read(start: int, stop: int) -> Bits:
            bits = np.zeros(stop - start, self.dtype.storage)
            low, high = max(start + offset, 0), min(stop + offset, self.count)
            if low < high:
                found = (
                    source.read(low, high)
                    if self.is_sample
                    else self._actual_and_expected[1][low:high]
                )
                if self.precise is not None:
                    found = encode(decode_wide(found, source.dtype), self.dtype)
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
        if self.computation is None:
            return []
        return [each for each in self.computation.operator.inputs if each.holds_values]

    def spread(self, computed: Array, elsewhere: Array | None = None) -> Array:
        """A whole sample: `computed` at the positions `inside`, and padding after them.

        The padding comes from `elsewhere`, or else from the expected values.
        """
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
        if settings:
            computation = replace(computation, settings=replace(computation.settings, **settings))
        return self.spread(computation.evaluate({**self.lanes, **(lanes or {})}))

    def before_rounding(self) -> Array | None:
        """The results at the positions `inside` as float64, before the reference rounds them.

        Only the library and plugins have such values. An instruction's rounding is part of it.
        """
        computation, output = self.context.computation, self.context.output
        if computation is None or output is None or self.dtype.kind == "bool":
            return None
        if computation.operator.instruction is not None:
            return None
        if computation.operator.is_elementwise:
            settings = replace(computation.settings, dst_dtype=DOUBLE)
            return decode_wide(replace(computation, settings=settings).evaluate(self.lanes), DOUBLE)
        if self.is_sample or any(
            source.count > MOST_RECOMPUTED for source in computation.inputs.values()
        ):
            return None
        in_double = replace(
            computation, result_dtypes={**computation.result_dtypes, output: DOUBLE}
        )
        result = computation.operator.reference(in_double)[output]
        if result.dtype is not DOUBLE or result.count != self.count:
            return None  # Transpose, for one, only moves its input's bits.
        return decode_wide(result.read(0, result.count), DOUBLE)

    def with_inputs(self, change: Callable[[Bits, DType], Bits]) -> Bits:
        """The result once every value operand has been through `change`."""
        assert self.computation
        dtype = self.computation.settings.dtype
        return self.recompute(
            {each.name: change(self.lanes[each.name], dtype) for each in self.value_operands}
        )
