"""Faults of where: elements that are not written, or are written and should not be."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from ascend_opcheck.device.products import BLOCK_BYTES, MAX_REPEATS
from ascend_opcheck.faults.fault import Effect, Variant, fault
from ascend_opcheck.faults.scene import Scene
from ascend_opcheck.numerics.dtypes import Array
from ascend_opcheck.numerics.spans import Spans


def round_up(number: int, multiple: int) -> int:
    return -(-number // multiple) * multiple


def span_text(scene: Scene, start: int, stop: int) -> str:
    unit = "lane" if scene.pair.packed else "element"
    return f"{unit} {start}" if stop == start + 1 else f"{unit}s {start} to {stop - 1}"


def _lost_span(scene: Scene, start: int, stop: int, what: str, inferred: int = 0) -> Variant:
    detail = f"{span_text(scene, start, stop)}, {what}" if scene.observed else what
    return Variant(detail, lambda: Effect(lost=scene.between(start, stop)), inferred)


def _lost_where(scene: Scene, flags: Array) -> Effect:
    return Effect(lost=flags & scene.inside)


@fault(
    "tail-unwritten",
    "round the copy-out length up to 32 bytes or use DataCopyPad, and give the last repeat its own "
    "mask",
    "add a count that ends inside a block, such as {ragged}, with results there that are not 0",
)
def tail_unwritten(scene: Scene) -> Iterator[Variant]:
    """The last partial block or repeat is never written, and keeps its old contents."""
    count = scene.count
    blocks = [scene.block]
    if scene.observed and scene.problem:
        blocks.append(BLOCK_BYTES // scene.problem.settings.dtype.size)
    elif scene.observed and scene.dtype.kind == "bool":
        blocks += [16, 8]
    for block in blocks:
        yield _lost_span(scene, count // block * block, count, "the last partial block")
    for repeat in scene.repeats:
        yield _lost_span(scene, count // repeat * repeat, count, "the last partial repeat")
    if scene.observed and count - scene.repeats[0] < (first := int(scene.wrong_at[0])) < count:
        start = first // scene.block * scene.block
        if count - start < scene.repeats[0]:
            yield _lost_span(scene, start, count, "the last blocks", inferred=1)
        if count - first < scene.block:
            yield _lost_span(scene, first, count, "the end of the last block", inferred=1)


@fault(
    "nothing-written",
    "check that the kernel is launched, that its tiling data arrives, and that the host copies the "
    "output back",
    "add inputs whose results are not all 0",
)
def nothing_written(scene: Scene) -> Iterator[Variant]:
    """The output holds only its old contents."""
    yield _lost_span(scene, 0, scene.count, "the whole output")


@fault(
    "repeat-overflow",
    "repeatTimes is a uint8_t: loop in steps of at most 255 repeats, or use the first-n form",
    "add a count of 256 repeats or more, such as {overflowing}",
)
def repeat_overflow(scene: Scene) -> Iterator[Variant]:
    """More than 255 repeats are passed in 8 bits, so only the remainder is computed."""
    for repeat in scene.repeats:
        whole, started = scene.count // repeat, -(-scene.count // repeat)
        if not scene.observed:
            yield _lost_span(scene, whole % 256 * repeat, whole * repeat, "256 repeats wrap to 0")
            continue
        for repeats, stop in ((whole, whole * repeat), (started, scene.count)):
            if repeats > MAX_REPEATS:
                yield _lost_span(
                    scene,
                    repeats % 256 * repeat,
                    stop,
                    f"as if {repeats} repeats wrapped to {repeats % 256}",
                )
                yield _lost_span(scene, MAX_REPEATS * repeat, stop, "everything after 255 repeats")


@fault(
    "overrun",
    "limit the last repeat with a mask, and copy out exactly `count` elements with DataCopyPad",
    "give the output starting contents, as in `inputs: {{dst: {{cycle: [1]}}}}`, so that what lies "
    "past the count is judged",
)
def overrun(scene: Scene) -> Iterator[Variant]:
    """Elements past the count are overwritten."""
    count, inferred = scene.count, 0
    if not scene.observed:
        yield Variant(
            "past the count",
            lambda: scene.spread(
                scene.expected[scene.inside],
                scene.expected ^ 1 if scene.dtype.kind == "bool" else ~scene.expected,
            ),
        )
        return
    if scene.problem is None:
        # With no count to go by, a golden that ends in one repeated value shows where it lies.
        count, inferred = int(scene.wrong_at[0]), 1
        padding = scene.expected[scene.between(count, scene.length)]
        ends = [round_up(count, size) for size in (scene.block, *scene.repeats)] + [scene.length]
        is_padding = count and padding.size > 1 and (padding == padding[0]).all()
        if (
            not is_padding
            or scene.wrong_at[-1] + 1 not in ends
            or scene.expected[scene.index == count - 1] == padding[0]
        ):
            return
    for stop in (round_up(count, scene.block), round_up(count, scene.repeats[0]), scene.length):
        stop = min(stop, scene.length)
        detail = f"{span_text(scene, count, stop)}, past the count"
        yield Variant(detail, partial(Effect, free=scene.between(count, stop)), inferred)


@fault(
    "lanes-masked",
    "check the mask: its lane count must suit the dtype, an array is {low, high}, and ResetMask() "
    "must follow a manual mask",
    "add a count of at least {two_repeats}, with results that are not all 0",
)
def lanes_masked(scene: Scene) -> Iterator[Variant]:
    """The same lanes of every repeat are never written."""
    for repeat in scene.repeats:
        if not scene.observed:
            yield Variant(
                "the upper half of each repeat",
                lambda: _lost_where(scene, scene.index % scene.repeats[0] >= scene.repeats[0] // 2),
            )
            continue
        lane, seen = (
            scene.index % repeat,
            np.bincount(scene.wrong_at % repeat, minlength=repeat) > 0,
        )
        lowest = int(seen.argmax())
        guesses = [(np.arange(repeat) >= lowest, 1)] if scene.count >= repeat else []
        if scene.count > repeat:
            guesses += [(seen, int(seen.sum())), (np.arange(repeat) % 2 == lowest % 2, 1)]
        for lanes, inferred in guesses:
            if not lanes.all():
                detail = f"lanes {Spans.of(lanes)} of every repeat of {repeat}"
                yield Variant(detail, partial(_lost_where, scene, lanes[lane]), inferred)


def share_sizes(scene: Scene) -> list[int]:
    """How many elements one core or one tile might be given, the likeliest first."""
    count, sizes = scene.count, []
    for parts in [scene.cores] if scene.cores else (*range(2, 9), 12, 16, 20, 24, 32, 40, 48, 64):
        sizes += [round_up(-(-count // parts), step) for step in (1, scene.block, scene.repeats[0])]
        sizes += [count // parts // step * step for step in (1, scene.block)]
    sizes += [1 << power for power in range(count.bit_length())]
    return [
        size for size in dict.fromkeys(sizes) if min(scene.block, scene.repeats[0]) <= size < count
    ]


def share_text(scene: Scene, start: int, stop: int, size: int) -> str:
    first, last = start // size, (stop - 1) // size
    which = f"{first}" if first == last else f"{first} to {last}"
    if scene.cores == -(-scene.count // size):
        return f"the share of core {which} of {scene.cores}"
    return f"part {which} of {-(-scene.count // size)} parts of {size}"


def enclosing_shares(scene: Scene) -> list[tuple[int, int, int]]:
    """`(start, stop, size)` of the tightest runs of whole shares that hold every mismatch."""
    first, last = int(scene.wrong_at[0]), int(scene.wrong_at[-1])
    runs: dict[tuple[int, int], int] = {}
    for size in sorted(share_sizes(scene), key=lambda size: 0 if scene.cores else -size):
        runs.setdefault((first // size * size, min(round_up(last + 1, size), scene.count)), size)
    step = min(scene.block, scene.repeats[0])
    runs.setdefault((first // step * step, min(round_up(last + 1, step), scene.count)), step)
    ordered = sorted(runs.items(), key=lambda run: run[0][1] - run[0][0])
    return [(start, stop, size) for (start, stop), size in ordered if stop - start < scene.count][
        :4
    ]


@fault(
    "chunk-missing",
    "check each core's and tile's offset and length, and that the block dim matches the tiling",
    "add a count of at least {two_repeats}, with results that are not all 0",
)
def chunk_missing(scene: Scene) -> Iterator[Variant]:
    """One core's or one tile's share is never written."""
    if not scene.observed:
        size = round_up(scene.count // 4, scene.block)
        yield _lost_span(scene, size, min(2 * size, scene.count), "the second quarter")
        return
    for start, stop, size in enclosing_shares(scene):
        if stop - start >= min(scene.block, scene.repeats[0]) or size > scene.block:
            yield _lost_span(scene, start, stop, share_text(scene, start, stop, size), inferred=2)
    for size in [size for size in share_sizes(scene) if size >= scene.repeats[0]]:
        parts = np.unique(scene.wrong_at // size)
        if (
            1 < parts.size <= 8
            and parts.size * size < scene.count
            and parts[-1] - parts[0] >= parts.size
        ):
            detail = (
                f"parts {', '.join(map(str, parts))} of {-(-scene.count // size)} parts of {size}"
            )
            yield Variant(
                detail,
                partial(_lost_where, scene, np.isin(scene.index // size, parts)),
                2 * parts.size,
            )
