"""Faults of rows whose length is not a whole number of blocks."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES
from ascend_opcheck.device.rules import Unsupported
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.faults.fault import Effect, Variant, fault
from ascend_opcheck.faults.sample import MOST_RECOMPUTED, OutputSample
from ascend_opcheck.faults.shares import blocks
from ascend_opcheck.numerics.dtypes import Array, Bits
from ascend_opcheck.numerics.sources import ArraySource, Source
from ascend_opcheck.numerics.spans import round_up

_RAGGED_ROWS = "add a shape with several rows that end inside a 32-byte block, such as [3, 67]"


def _input_rows(sample: OutputSample) -> tuple[str, Source, int] | None:
    """The first input's name, contents and row length, if the reference can be run again."""
    computation, first = sample.context.computation, sample.first_input
    if computation is None or computation.operator.is_elementwise or sample.is_sample:
        return None
    if first is None or not first.shape or not 0 < math.prod(first.shape) <= MOST_RECOMPUTED:
        return None
    return computation.operator.inputs[0].name, first, first.shape[-1]


def _whole(source: Source) -> Bits:
    assert source.shape
    return source.read(0, math.prod(source.shape)).reshape(source.shape)


def _recomputed(sample: OutputSample, changed: Mapping[str, Bits]) -> Bits | None:
    """The output for other inputs, or None if the operator does not take them."""
    computation = sample.context.computation
    assert computation
    assert sample.context.output
    inputs = dict(computation.inputs)
    for name, bits in changed.items():
        inputs[name] = ArraySource(bits.ravel(), inputs[name].dtype, bits.shape)
    try:
        results = computation.operator.reference(replace(computation, inputs=inputs))
        result = results[sample.context.output]
        return result.read(0, result.count).reshape(result.shape or -1)
    except (OpcheckError, Unsupported):
        return None


def _wrong_pitches(sample: OutputSample, columns: int, units: list[int]) -> list[int]:
    """Distances between rows that a kernel may use by mistake. An audit tries only the first."""
    pitches = [round_up(columns, unit) for unit in units]
    if sample.observed:
        pitches += [round_up(columns, sample.repeats[0]), columns // units[0] * units[0]]
    else:
        pitches = pitches[:1]
    return [pitch for pitch in dict.fromkeys(pitches) if pitch not in (0, columns)]


def _taken_from(sample: OutputSample, places: Array, is_known: Array) -> Effect:
    """Each position holds the result that belongs at its entry of `places`."""
    at = np.minimum(np.searchsorted(sample.index, places), sample.index.size - 1)
    is_known = is_known & sample.inside & (places < sample.count) & (sample.index[at] == places)
    result = np.where(is_known, sample.expected[at], sample.expected)
    if sample.observed and (result == sample.expected).all():
        return Effect()  # With no value predicted, any damage would fit.
    return Effect(result, free=sample.inside & ~is_known, moves_results=True)


def _written_with_pitch(sample: OutputSample, columns: int, pitch: int) -> Effect:
    row, column = np.divmod(sample.index, pitch)
    # Under too short a pitch, the last row keeps the end that the others lose to their neighbours.
    last_row = sample.count // columns - 1
    column += np.maximum(row - last_row, 0) * pitch
    return _taken_from(sample, np.minimum(row, last_row) * columns + column, column < columns)


def _read_with_pitch(sample: OutputSample, columns: int, pitch: int) -> Effect:
    """Where each result depends on one element, moving the inputs moves the results."""
    row, column = np.divmod(sample.index, columns)
    return _taken_from(sample, row * pitch + column, sample.inside)


def _computed_with_pitch(sample: OutputSample, name: str, source: Source, pitch: int) -> Effect:
    """The last rows are read from past the input's end, where there may be anything.

    Which results that spoils depends on the operator, so we try two fillers and see what differs.
    """
    bits = _whole(source)
    columns = bits.shape[-1]
    places = np.arange(bits.size // columns)[:, None] * pitch + np.arange(columns)
    results = []
    for filler in source.dtype.array([0, source.dtype.all_ones]):
        misread = np.where(places < bits.size, bits.take(places, mode="clip"), filler)
        result = _recomputed(sample, {name: misread.reshape(bits.shape)})
        if result is None or result.size != sample.count:
            return Effect()
        results.append(result.ravel())
    is_unknown, right = results[0] != results[1], sample.expected[sample.inside]
    known = np.where(is_unknown, right, results[0])
    if sample.observed and (known == right).all():
        return Effect()
    return Effect(sample.spread(known), free=sample.spread(is_unknown, sample.inside))


@fault(
    "row-pitch",
    "in global memory a row follows the last at once, but in the buffer it starts at a 32-byte "
    "block: copy with DataCopyPad, one burst a row, and keep the two lengths apart",
    _RAGGED_ROWS,
)
def row_pitch(sample: OutputSample) -> Iterator[Variant]:
    """Rows are read or written at the wrong distance, such as their padded length."""

    def detail(verb: str, columns: int, pitch: int) -> str:
        if not sample.observed:
            return f"rows are {verb} at their padded length"
        return f"rows of {columns} are {verb} {pitch} elements apart"

    if columns := sample.columns:
        for pitch in _wrong_pitches(sample, columns, blocks(sample)):
            written = partial(_written_with_pitch, sample, columns, pitch)
            yield Variant(detail("written", columns, pitch), written)
            if sample.observed or sample.computation:
                read = partial(_read_with_pitch, sample, columns, pitch)
                yield Variant(detail("read", columns, pitch), read)
    if rows := _input_rows(sample):
        name, source, columns = rows
        if math.prod(source.shape or ()) == columns:
            return
        for pitch in _wrong_pitches(sample, columns, [BLOCK_BYTES // source.dtype.size]):
            computed = partial(_computed_with_pitch, sample, name, source, pitch)
            yield Variant(detail("read", columns, pitch), computed)


def _kept_lengths(sample: OutputSample, columns: int, item_size: int) -> dict[str, int]:
    """What a kernel may leave out of a row, and how many elements it then handles."""
    block, repeat = BLOCK_BYTES // item_size, REPEAT_BYTES // item_size
    kept = {
        "the last partial 32-byte block": columns // block * block,
        "the last partial repeat": columns // repeat * repeat,
    }
    if sample.observed:
        kept["the last element"] = columns - 1
    return {rest: length for rest, length in kept.items() if 0 < length < columns}


def _computed_without_tail(sample: OutputSample, columns: int, kept: int) -> Effect:
    """The operator sees shorter rows, as do any inputs with one element for each column."""
    computation = sample.context.computation
    assert computation
    sources = {each.name: computation.inputs[each.name] for each in computation.operator.inputs}
    shorter = {
        name: _whole(source)[..., :kept]
        for name, source in sources.items()
        if source.shape and source.shape[-1] == columns
    }
    computed = _recomputed(sample, shorter)
    full_shape = sample.pair.row_shape or (sample.count,)
    if (
        computed is None
        or computed.ndim != len(full_shape)
        or math.prod(full_shape) != sample.count
    ):
        return Effect()
    if any(size > full for size, full in zip(computed.shape, full_shape, strict=True)):
        return Effect()
    # The smaller result fills the leading corner of the output, and the rest is lost.
    is_missing = np.ones(full_shape, bool)
    is_missing[tuple(slice(size) for size in computed.shape)] = False
    lost = sample.spread(is_missing.ravel(), sample.inside)
    result = sample.expected.copy()
    result[sample.inside & ~lost] = computed.ravel()
    if (result == sample.expected).all():
        return Effect()  # The tail is merely unwritten, which another form says.
    return Effect(result, lost if lost.any() else None, lost_in_buffer=True)


@fault(
    "row-tail",
    "give each row's last repeat its own mask, and copy a row's exact length with DataCopyPad",
    _RAGGED_ROWS,
)
def row_tail(sample: OutputSample) -> Iterator[Variant]:
    """The end of every row is never written, or is left out of the row's result."""
    if columns := sample.columns:
        for rest, kept in _kept_lengths(sample, columns, sample.dtype.size).items():
            lost = sample.inside & (sample.index % columns >= kept)
            detail = f"{rest} of each row is never written"
            if sample.observed:
                detail += f", from column {kept}"
            yield Variant(detail, partial(Effect, lost=lost, lost_in_buffer=True))
    if rows := _input_rows(sample):
        name, source, columns = rows
        for rest, kept in _kept_lengths(sample, columns, source.dtype.size).items():
            detail = f"{rest} of each row of {name} is left out"
            if sample.observed:
                detail += f", from column {kept}"
            yield Variant(detail, partial(_computed_without_tail, sample, columns, kept))
