"""Faults of where: right values in the wrong places."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from ascend_opcheck.faults.coverage import span_text
from ascend_opcheck.faults.fault import Effect, Variant, fault
from ascend_opcheck.faults.scene import Scene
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


def _strided_places(scene: Scene, extent: int, block_stride: int, repeat_stride: int) -> Array:
    """Where each of the first `extent` elements lies under these strides."""
    per_block = scene.repeats[0] // 8
    repeat, lanes = np.divmod(
        np.arange(min(extent, scene.windows[0][1], scene.count)), scene.repeats[0]
    )
    block, within = np.divmod(lanes, per_block)
    places: Array = (repeat * repeat_stride + block * block_stride) * per_block + within
    return places


def _read_with_strides(scene: Scene, operand: str | None, *layout: int) -> Effect:
    places = _strided_places(scene, *layout)
    known = places < places.size
    moved = (scene.lanes[operand] if operand else scene.expected).copy()
    moved[: places.size][known] = moved[places[known]]
    result = scene.recompute({operand: moved}) if operand else moved
    free = scene.inside.copy()
    free[: places.size] = ~known
    # With nothing predicted, any damage further on would fit.
    return Effect(result, free=free if (result != scene.expected).any() else None)


def _write_with_strides(scene: Scene, *layout: int) -> Effect:
    places = _strided_places(scene, *layout)
    known = places < places.size
    result, lost = scene.expected.copy(), scene.between(0, places.size)
    result[places[known]] = scene.expected[: places.size][known]
    lost[places[known]] = False
    return Effect(result, lost, free=scene.between(places.size, scene.count))


def _wrong_strides(scene: Scene, extent: int, strides: tuple[int, int]) -> Iterator[Variant]:
    words = "block stride {} and repeat stride {}".format(*strides)
    operands = [each.name for each in scene.value_operands] if len(scene.lanes) > 1 else []
    for operand in (None, *operands):
        yield Variant(
            f"{operand or 'the source'} is read with {words}",
            partial(_read_with_strides, scene, operand, extent, *strides),
        )
    if strides[0]:
        yield Variant(
            f"the result is written with {words}",
            partial(_write_with_strides, scene, extent, *strides),
        )


@fault(
    "block-pattern",
    "strides count 32-byte blocks from start to start: dense data has block stride 1 and repeat "
    "stride 8, or 4 on Cast's narrower side",
    _DISTINCT_RESULTS,
)
def block_pattern(scene: Scene) -> Iterator[Variant]:
    """A block or repeat stride is wrong, so whole blocks are skipped or taken from elsewhere."""
    if not scene.observed:
        yield Variant(
            "a block stride of 2", partial(_write_with_strides, scene, scene.count, 2, 16)
        )
        return
    for strides in _WRONG_STRIDES if scene.wrong_at[0] < 8 * scene.repeats[0] else ():
        # A wrong block stride shows in the first repeat, and a wrong repeat stride only after it.
        if strides[0] != 1 or scene.wrong_at[0] >= scene.repeats[0]:
            yield from _wrong_strides(scene, scene.count, strides)
    # Tiles of unknown size start the pattern afresh, so predict no more than the first repeats.
    for strides in (
        _WRONG_STRIDES if scene.wrong_at[0] < scene.repeats[0] < scene.count // 2 else ()
    ):
        if strides[0] > 1:
            yield from _wrong_strides(scene, 2 * scene.repeats[0], strides)
    size = scene.repeats[0] // 8
    for period in (
        period for period in (2, 3, 4, 8, 9, 16, 24, 32) if scene.count >= 2 * period * size
    ):
        seen = np.bincount(scene.wrong_at // size % period, minlength=period) > 0
        if seen.all():
            continue
        # One run of blocks at the edge of each repeat is what a short mask leaves.
        if (
            period * size not in scene.repeats
            or len(Spans.of(seen).ranges) > 1
            or not (seen[0] or seen[-1])
        ):
            lost = seen[scene.index // size % period] & scene.inside
            yield Variant(
                f"blocks {Spans.of(seen)} of every {period}",
                partial(Effect, lost=lost),
                int(seen.sum()),
            )
        return


def _likely_offsets(scene: Scene) -> list[int]:
    """How far on the wrong values belong: by searching for a run of them, or by guess."""
    found: list[int] = []
    wrong = np.flatnonzero(scene.wrong)
    for at in wrong[[0, wrong.size // 2, wrong.size * 7 // 8]].tolist():
        run = scene.actual[at : at + _PROBE]
        starts = np.flatnonzero(scene.expected[: scene.expected.size - run.size + 1] == run[0])
        for step in range(1, run.size):
            starts = starts[scene.expected[starts + step] == run[step]]
        offsets = scene.index[starts] - scene.index[at]
        found += offsets[np.argsort(np.abs(offsets))][:3].tolist()
    guesses = (1, 2, 4, 8, scene.block, scene.repeats[0])
    return [
        offset
        for offset in dict.fromkeys([*found, *guesses, *(-size for size in guesses)])
        if offset
    ]


def _moved(scene: Scene, offset: int, start: int, stop: int) -> Effect:
    values, missing = scene.expected_at_offset(offset)
    region = scene.between(start, stop)
    return Effect(np.where(region, values, scene.expected), free=region & missing)


def _first_part_again(scene: Scene, size: int, share: int) -> Effect:
    within = scene.index // share * share + scene.index % share % size
    at = np.minimum(np.searchsorted(scene.index, within), scene.index.size - 1)
    result = np.where(scene.inside, scene.expected[at], scene.expected)
    return Effect(result, free=scene.inside & (scene.index[at] != within))


@fault(
    "chunk-repeated",
    "add the core's and the tile's offset to the source address too, and wait for each copy-in "
    "before computing",
    _DISTINCT_RESULTS,
)
def chunk_repeated(scene: Scene) -> Iterator[Variant]:
    """A core or a tile writes the results of another one's share."""
    if not scene.observed:
        yield Variant(
            "the first repeat again and again",
            partial(_first_part_again, scene, scene.repeats[0], scene.count),
        )
        return
    first, step = int(scene.wrong_at[0]), min(scene.block, scene.repeats[0])
    offsets = [offset for offset in _likely_offsets(scene) if abs(offset) >= step]
    sizes = [
        size for size in dict.fromkeys([*map(abs, offsets), *share_sizes(scene)]) if size <= first
    ]
    for size in sorted(sizes, reverse=True)[:4]:
        yield Variant(
            f"every part of {size} repeats the first",
            partial(_first_part_again, scene, size, scene.count),
            0 if is_core_share(scene, size) else 1,
        )
    for share in (
        share
        for share in core_shares(scene)
        if sizes and share > max(sizes) and share % max(sizes) == 0
    ):
        detail = f"in each share of {share}, every part of {max(sizes)} repeats the first"
        yield Variant(detail, partial(_first_part_again, scene, max(sizes), share), 2)
    for start, stop, size in enclosing_runs(scene):
        for offset in dict.fromkeys([*offsets, -size, -start, start - stop]):
            is_copy = abs(offset) >= min(stop - start, scene.repeats[0])
            if is_copy and start + offset >= 0 and stop + offset <= scene.count:
                original = span_text(scene, start + offset, stop + offset)
                detail = f"{span_text(scene, start, stop)} repeat {original}"
                yield Variant(detail, partial(_moved, scene, offset, start, stop), 2)


@fault(
    "shifted",
    "check the offsets of the copies: tensor offsets count elements, not bytes or blocks",
    _DISTINCT_RESULTS,
)
def shifted(scene: Scene) -> Iterator[Variant]:
    """The right results lie some elements too early or too late."""
    if not scene.observed:
        yield Variant("by one element", partial(_moved, scene, 1, 0, scene.count))
        return
    for offset in _likely_offsets(scene):
        moved = f"{abs(offset)} too {'early' if offset > 0 else 'late'}"
        if abs(offset) <= scene.count // 2:
            yield Variant(
                f"every result lies {moved}", partial(_moved, scene, offset, 0, scene.count), 1
            )
        for start, stop, _ in enclosing_runs(scene)[:1]:
            if abs(offset) < stop - start:
                yield Variant(
                    f"{span_text(scene, start, stop)} lie {moved}",
                    partial(_moved, scene, offset, start, stop),
                    3,
                )
