"""Faults that put right values in the wrong places."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from ascend_opcheck.faults.coverage import span_text
from ascend_opcheck.faults.fault import Effect, Variant, fault
from ascend_opcheck.faults.sample import OutputSample
from ascend_opcheck.faults.shares import core_shares, enclosing_runs, is_core_share, share_sizes
from ascend_opcheck.numerics.dtypes import Array
from ascend_opcheck.numerics.spans import Spans, ceil_div, round_up

_DISTINCT_RESULTS = (
    "add a count of at least {two_repeats}, with results that differ from element to element"
)
_WRONG_STRIDES = (
    *((1, repeat) for repeat in (16, 0, 1, 2, 4, 7, 9, 10, 12, 24, 32)),
    *((2, 16), (2, 8), (0, 8), (0, 1), (0, 0), (3, 24), (4, 32), (4, 8), (8, 1), (8, 8)),
)
"""Usual mistakes, as (block stride, repeat stride). Dense data has (1, 8)."""
_PROBE_LENGTH = 6
"""How many values in a row must match for us to believe that we found where they belong."""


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


def _read_with_strides(
    sample: OutputSample, operand: str | None, extent: int, strides: tuple[int, int]
) -> Effect:
    """One operand is read with these strides; with None, all are, which moves the results."""
    places = _strided_places(sample, extent, *strides)
    known = places < places.size
    moved = (sample.lanes[operand] if operand else sample.expected).copy()
    moved[: places.size][known] = moved[places[known]]
    result = sample.recompute({operand: moved}) if operand else moved
    free = sample.inside.copy()
    free[: places.size] = ~known
    # Reads past the data give unknown values. But if the strides change nothing that we can
    # predict, leaving those free would make any damage there fit.
    return Effect(result, free=free if (result != sample.expected).any() else None)


def _write_with_strides(sample: OutputSample, extent: int, strides: tuple[int, int]) -> Effect:
    places = _strided_places(sample, extent, *strides)
    known = places < places.size
    result, lost = sample.expected.copy(), sample.between(0, places.size)
    result[places[known]] = sample.expected[: places.size][known]
    lost[places[known]] = False
    # Unless some result is seen in its wrong place, garbage says nothing of a stride.
    moves_a_result = bool((result != sample.expected).any())
    free = sample.between(places.size, sample.count)
    return Effect(result, lost, free, may_hold_garbage=moves_a_result, lost_in_buffer=True)


def _wrong_strides(
    sample: OutputSample, extent: int, strides: tuple[int, int]
) -> Iterator[Variant]:
    block_stride, repeat_stride = strides
    words = f"block stride {block_stride} and repeat stride {repeat_stride}"
    operands = [each.name for each in sample.value_operands] if len(sample.lanes) > 1 else []
    for operand in (None, *operands):
        yield Variant(
            f"{operand or 'the source'} is read with {words}",
            partial(_read_with_strides, sample, operand, extent, strides),
        )
    if block_stride != 0:
        yield Variant(
            f"the result is written with {words}",
            partial(_write_with_strides, sample, extent, strides),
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
            "a block stride of 2", partial(_write_with_strides, sample, sample.count, (2, 16))
        )
        return
    first, repeat = int(sample.wrong_at[0]), sample.repeats[0]
    # Under any stride the first block is read from its place, and only a repeat stride of 0 writes
    # over it. So a mismatch there rules out most forms.
    spoils_first_block = first < repeat // 8
    strides = [each for each in _WRONG_STRIDES if each[1] == 0 or not spoils_first_block]
    if first < 8 * repeat:
        for block_stride, repeat_stride in strides:
            # A wrong repeat stride alone cannot spoil the first repeat.
            if block_stride != 1 or first >= repeat:
                yield from _wrong_strides(sample, sample.count, (block_stride, repeat_stride))
    if first < repeat < sample.count // 2:
        # Tiles of unknown size start the pattern afresh, so predict only the first two repeats.
        for block_stride, repeat_stride in strides:
            if block_stride > 1:
                yield from _wrong_strides(sample, 2 * repeat, (block_stride, repeat_stride))
    yield from _skipped_blocks(sample)


def _skipped_blocks(sample: OutputSample) -> Iterator[Variant]:
    """The same blocks of every few are never written. Only the shortest such period is tried."""
    block = sample.repeats[0] // 8
    for period in (2, 3, 4, 8, 9, 16, 24, 32):
        if sample.count < 2 * period * block:
            return
        failing = np.bincount(sample.wrong_at // block % period, minlength=period) > 0
        if failing.all():
            continue
        # One run of blocks at the start or end of each repeat is `lanes-masked`, not a stride.
        is_short_mask = (
            period * block in sample.repeats
            and len(Spans.of(failing).ranges) == 1
            and (failing[0] or failing[-1])
        )
        if not is_short_mask:
            lost = failing[sample.index // block % period] & sample.inside
            yield Variant(
                f"32-byte blocks {Spans.of(failing)} of every {period}",
                partial(Effect, lost=lost, lost_in_buffer=True),
                inferred=int(failing.sum()),
            )
        return


def _likely_offsets(sample: OutputSample) -> list[int]:
    """Distances from the wrong values to the positions where they belong.

    We take a few values at the first, a middle and a late mismatch, look for that sequence in the
    expected values, and keep the three nearest matches of each. The usual slips, such as one
    element or one block, follow in both directions.
    """
    found: list[int] = []
    wrong = np.flatnonzero(sample.wrong)
    for at in wrong[[0, wrong.size // 2, wrong.size * 7 // 8]].tolist():
        run = sample.actual[at : at + _PROBE_LENGTH]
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
    """From `start` to `stop`, each position holds what belongs `offset` further on."""
    values, missing = sample.expected_at_offset(offset)
    region = sample.between(start, stop)
    return Effect(
        np.where(region, values, sample.expected), free=region & missing, moves_results=True
    )


def _one_part_again(sample: OutputSample, size: int, share: int, part: int = 0) -> Effect:
    """Within each share, every part of `size` elements holds the results of one of them."""
    within = sample.index // share * share + part * size + sample.index % share % size
    at = np.minimum(np.searchsorted(sample.index, within), sample.index.size - 1)
    result = np.where(sample.inside, sample.expected[at], sample.expected)
    return Effect(result, free=sample.inside & (sample.index[at] != within), moves_results=True)


def _later_part_again(sample: OutputSample) -> Iterator[Variant]:
    """All parts but one are wrong, as when each tile is copied out only after the last has come in.

    The one right part fills the widest gap between the mismatches, which tells its size.
    """
    bounds = np.concatenate([[-1], sample.wrong_at, [sample.count]])
    right_before = np.cumsum(np.append(0, ~sample.wrong))[np.searchsorted(sample.index, bounds)]
    widest = int(np.diff(right_before).argmax())
    start, stop = int(bounds[widest]) + 1, int(bounds[widest + 1])
    sizes = [size for size in share_sizes(sample) if round_up(start, size) + size <= stop]
    if stop - start >= sample.block and start % (stop - start) == 0:
        sizes.append(stop - start)
    for size in sorted(set(sizes), reverse=True)[:4]:
        part = ceil_div(start, size)
        if part == 0:
            continue
        which = "the last" if (part + 1) * size >= sample.count else f"part {part}"
        effect = partial(_one_part_again, sample, size, sample.count, part)
        yield Variant(f"every part of {size} repeats {which}", effect, inferred=1)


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
            "every repeat copies the first",
            partial(_one_part_again, sample, sample.repeats[0], sample.count),
        )
        return
    first, step = int(sample.wrong_at[0]), min(sample.block, sample.repeats[0])
    offsets = [offset for offset in _likely_offsets(sample) if abs(offset) >= step]
    # The first part is right, so it can be no longer than the distance to the first mismatch.
    sizes = [
        size for size in dict.fromkeys([*map(abs, offsets), *share_sizes(sample)]) if size <= first
    ]
    for size in sorted(sizes, reverse=True)[:4]:
        yield Variant(
            f"every part of {size} repeats the first",
            partial(_one_part_again, sample, size, sample.count),
            inferred=0 if is_core_share(sample, size) else 1,
        )
    if sizes:
        # The core's offset is added, but the tile's is not.
        tile = max(sizes)
        for share in core_shares(sample):
            if share > tile and share % tile == 0:
                detail = f"in each share of {share}, every part of {tile} repeats the first"
                yield Variant(detail, partial(_one_part_again, sample, tile, share), inferred=2)
    yield from _later_part_again(sample)
    # One run is a copy of another: of the share before it, the first, or one that a search found.
    for start, stop, size in enclosing_runs(sample):
        for offset in dict.fromkeys([*offsets, -size, -start, start - stop]):
            is_copy = abs(offset) >= min(stop - start, sample.repeats[0])
            if is_copy and start + offset >= 0 and stop + offset <= sample.count:
                original = span_text(sample, start + offset, stop + offset)
                detail = f"{span_text(sample, start, stop)} repeat {original}"
                yield Variant(detail, partial(_moved, sample, offset, start, stop), inferred=2)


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
    shortest_run = enclosing_runs(sample)[:1]
    for offset in _likely_offsets(sample):
        moved = f"{abs(offset)} too {'early' if offset > 0 else 'late'}"
        if abs(offset) <= sample.count // 2:
            yield Variant(
                f"every result lies {moved}",
                partial(_moved, sample, offset, 0, sample.count),
                inferred=1,
            )
        for start, stop, _ in shortest_run:
            if abs(offset) < stop - start:
                yield Variant(
                    f"{span_text(sample, start, stop)} lie {moved}",
                    partial(_moved, sample, offset, start, stop),
                    inferred=3,
                )
