"""Faults of where: right values in the wrong places."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from ascend_opcheck.faults.coverage import span_text
from ascend_opcheck.faults.fault import Effect, Variant, fault
from ascend_opcheck.faults.sample import OutputSample
from ascend_opcheck.faults.shares import core_shares, enclosing_runs, is_core_share, share_sizes
from ascend_opcheck.numerics.dtypes import Array
from ascend_opcheck.numerics.spans import Spans

_DISTINCT_RESULTS = (
    "add a count of at least {two_repeats}, with results that differ from element to element"
)
_WRONG_STRIDES = (
    *((1, repeat) for repeat in (16, 0, 1, 2, 4, 7, 9, 10, 12, 24, 32)),
    *((2, 16), (2, 8), (0, 8), (0, 1), (0, 0), (3, 24), (4, 32), (4, 8), (8, 1), (8, 8)),
)
_PROBE = 6


def _strided_places(
    sample: OutputSample, extent: int, block_stride: int, repeat_stride: int
) -> Array:
    """Where each of the first `extent` elements lies under these strides."""
    per_block = sample.repeats[0] // 8
    repeat, lanes = np.divmod(
        np.arange(min(extent, sample.windows[0][1], sample.count)), sample.repeats[0]
    )
    block, within = np.divmod(lanes, per_block)
    places: Array = (repeat * repeat_stride + block * block_stride) * per_block + within
    return places


def _read_with_strides(sample: OutputSample, operand: str | None, *layout: int) -> Effect:
    places = _strided_places(sample, *layout)
    known = places < places.size
    moved = (sample.lanes[operand] if operand else sample.expected).copy()
    moved[: places.size][known] = moved[places[known]]
    result = sample.recompute({operand: moved}) if operand else moved
    free = sample.inside.copy()
    free[: places.size] = ~known
    # With nothing predicted, any damage further on would fit.
    return Effect(result, free=free if (result != sample.expected).any() else None)


def _write_with_strides(sample: OutputSample, *layout: int) -> Effect:
    places = _strided_places(sample, *layout)
    known = places < places.size
    result, lost = sample.expected.copy(), sample.between(0, places.size)
    result[places[known]] = sample.expected[: places.size][known]
    lost[places[known]] = False
    return Effect(result, lost, free=sample.between(places.size, sample.count))


def _wrong_strides(
    sample: OutputSample, extent: int, strides: tuple[int, int]
) -> Iterator[Variant]:
    words = "block stride {} and repeat stride {}".format(*strides)
    operands = [each.name for each in sample.value_operands] if len(sample.lanes) > 1 else []
    for operand in (None, *operands):
        yield Variant(
            f"{operand or 'the source'} is read with {words}",
            partial(_read_with_strides, sample, operand, extent, *strides),
        )
    if strides[0]:
        yield Variant(
            f"the result is written with {words}",
            partial(_write_with_strides, sample, extent, *strides),
        )


@fault(
    "block-pattern",
    "strides count 32-byte blocks from start to start: dense data has block stride 1 and repeat "
    "stride 8, or 4 on Cast's narrower side",
    _DISTINCT_RESULTS,
)
def block_pattern(sample: OutputSample) -> Iterator[Variant]:
    """A block or repeat stride is wrong, so whole blocks are skipped or taken from elsewhere."""
    if not sample.observed:
        yield Variant(
            "a block stride of 2", partial(_write_with_strides, sample, sample.count, 2, 16)
        )
        return
    for strides in _WRONG_STRIDES if sample.wrong_at[0] < 8 * sample.repeats[0] else ():
        # A wrong block stride shows in the first repeat, and a wrong repeat stride only after it.
        if strides[0] != 1 or sample.wrong_at[0] >= sample.repeats[0]:
            yield from _wrong_strides(sample, sample.count, strides)
    # Tiles of unknown size start the pattern afresh, so predict no more than the first repeats.
    for strides in (
        _WRONG_STRIDES if sample.wrong_at[0] < sample.repeats[0] < sample.count // 2 else ()
    ):
        if strides[0] > 1:
            yield from _wrong_strides(sample, 2 * sample.repeats[0], strides)
    size = sample.repeats[0] // 8
    for period in (
        period for period in (2, 3, 4, 8, 9, 16, 24, 32) if sample.count >= 2 * period * size
    ):
        seen = np.bincount(sample.wrong_at // size % period, minlength=period) > 0
        if seen.all():
            continue
        # One run of blocks at the edge of each repeat is what a short mask leaves.
        if (
            period * size not in sample.repeats
            or len(Spans.of(seen).ranges) > 1
            or not (seen[0] or seen[-1])
        ):
            lost = seen[sample.index // size % period] & sample.inside
            yield Variant(
                f"blocks {Spans.of(seen)} of every {period}",
                partial(Effect, lost=lost),
                int(seen.sum()),
            )
        return


def _likely_offsets(sample: OutputSample) -> list[int]:
    """How far on the wrong values belong: by searching for a run of them, or by guess."""
    found: list[int] = []
    wrong = np.flatnonzero(sample.wrong)
    for at in wrong[[0, wrong.size // 2, wrong.size * 7 // 8]].tolist():
        run = sample.actual[at : at + _PROBE]
        starts = np.flatnonzero(sample.expected[: sample.expected.size - run.size + 1] == run[0])
        for step in range(1, run.size):
            starts = starts[sample.expected[starts + step] == run[step]]
        offsets = sample.index[starts] - sample.index[at]
        found += offsets[np.argsort(np.abs(offsets))][:3].tolist()
    guesses = (1, 2, 4, 8, sample.block, sample.repeats[0])
    return [
        offset
        for offset in dict.fromkeys([*found, *guesses, *(-size for size in guesses)])
        if offset
    ]


def _moved(sample: OutputSample, offset: int, start: int, stop: int) -> Effect:
    values, missing = sample.expected_at_offset(offset)
    region = sample.between(start, stop)
    return Effect(np.where(region, values, sample.expected), free=region & missing)


def _first_part_again(sample: OutputSample, size: int, share: int) -> Effect:
    within = sample.index // share * share + sample.index % share % size
    at = np.minimum(np.searchsorted(sample.index, within), sample.index.size - 1)
    result = np.where(sample.inside, sample.expected[at], sample.expected)
    return Effect(result, free=sample.inside & (sample.index[at] != within))


@fault(
    "chunk-repeated",
    "add the core's and the tile's offset to the source address too, and wait for each copy-in "
    "before computing",
    _DISTINCT_RESULTS,
)
def chunk_repeated(sample: OutputSample) -> Iterator[Variant]:
    """A core or a tile writes the results of another one's share."""
    if not sample.observed:
        yield Variant(
            "the first repeat again and again",
            partial(_first_part_again, sample, sample.repeats[0], sample.count),
        )
        return
    first, step = int(sample.wrong_at[0]), min(sample.block, sample.repeats[0])
    offsets = [offset for offset in _likely_offsets(sample) if abs(offset) >= step]
    sizes = [
        size for size in dict.fromkeys([*map(abs, offsets), *share_sizes(sample)]) if size <= first
    ]
    for size in sorted(sizes, reverse=True)[:4]:
        yield Variant(
            f"every part of {size} repeats the first",
            partial(_first_part_again, sample, size, sample.count),
            0 if is_core_share(sample, size) else 1,
        )
    for share in (
        share
        for share in core_shares(sample)
        if sizes and share > max(sizes) and share % max(sizes) == 0
    ):
        detail = f"in each share of {share}, every part of {max(sizes)} repeats the first"
        yield Variant(detail, partial(_first_part_again, sample, max(sizes), share), 2)
    for start, stop, size in enclosing_runs(sample):
        for offset in dict.fromkeys([*offsets, -size, -start, start - stop]):
            is_copy = abs(offset) >= min(stop - start, sample.repeats[0])
            if is_copy and start + offset >= 0 and stop + offset <= sample.count:
                original = span_text(sample, start + offset, stop + offset)
                detail = f"{span_text(sample, start, stop)} repeat {original}"
                yield Variant(detail, partial(_moved, sample, offset, start, stop), 2)


@fault(
    "shifted",
    "check the offsets of the copies: tensor offsets count elements, not bytes or blocks",
    _DISTINCT_RESULTS,
)
def shifted(sample: OutputSample) -> Iterator[Variant]:
    """The right results lie some elements too early or too late."""
    if not sample.observed:
        yield Variant("by one element", partial(_moved, sample, 1, 0, sample.count))
        return
    for offset in _likely_offsets(sample):
        moved = f"{abs(offset)} too {'early' if offset > 0 else 'late'}"
        if abs(offset) <= sample.count // 2:
            yield Variant(
                f"every result lies {moved}", partial(_moved, sample, offset, 0, sample.count), 1
            )
        for start, stop, _ in enclosing_runs(sample)[:1]:
            if abs(offset) < stop - start:
                yield Variant(
                    f"{span_text(sample, start, stop)} lie {moved}",
                    partial(_moved, sample, offset, start, stop),
                    3,
                )
