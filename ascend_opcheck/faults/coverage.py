"""Faults of where: elements that are not written, or are written and should not be."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from ascend_opcheck.device.products import MAX_REPEATS
from ascend_opcheck.faults.fault import Effect, Variant, fault
from ascend_opcheck.faults.sample import OutputSample
from ascend_opcheck.faults.shares import (
    blocks,
    core_shares,
    enclosing_runs,
    is_core_share,
    run_text,
    share_sizes,
)
from ascend_opcheck.numerics.dtypes import Array
from ascend_opcheck.numerics.spans import Spans, round_up


def span_text(sample: OutputSample, start: int, stop: int) -> str:
    unit = "lane" if sample.pair.packed else "element"
    return f"{unit} {start}" if stop == start + 1 else f"{unit}s {start} to {stop - 1}"


def _lost_span(
    sample: OutputSample, start: int, stop: int, what: str, inferred: int = 0
) -> Variant:
    detail = f"{span_text(sample, start, stop)}, {what}" if sample.observed else what
    return Variant(detail, lambda: Effect(lost=sample.between(start, stop)), inferred)


def _lost_where(sample: OutputSample, flags: Array) -> Effect:
    return Effect(lost=flags & sample.inside)


@fault(
    "tail-unwritten",
    "round the copy-out length up to 32 bytes or use DataCopyPad, and give the last repeat its own "
    "mask",
    "add a count that ends inside a block, such as {ragged}, with results there that are not 0",
)
def tail_unwritten(sample: OutputSample) -> Iterator[Variant]:
    """The last partial block or repeat is never written, and keeps its old contents."""
    count = sample.count
    for block in blocks(sample) if sample.observed else [sample.block]:
        yield _lost_span(sample, count // block * block, count, "the last partial block")
    for repeat in sample.repeats:
        yield _lost_span(sample, count // repeat * repeat, count, "the last partial repeat")
    if sample.observed and count - sample.repeats[0] < (first := int(sample.wrong_at[0])) < count:
        start = first // sample.block * sample.block
        if count - start < sample.repeats[0]:
            yield _lost_span(sample, start, count, "the last blocks", inferred=1)
        if count - first < sample.block:
            yield _lost_span(sample, first, count, "the end of the last block", inferred=2)


@fault(
    "nothing-written",
    "check that the kernel is launched, that its tiling data arrives, and that the host copies the "
    "output back",
    "add inputs whose results are not all 0",
)
def nothing_written(sample: OutputSample) -> Iterator[Variant]:
    """The output holds only its old contents."""
    yield _lost_span(sample, 0, sample.count, "the whole output")


@fault(
    "repeat-overflow",
    "repeatTimes is a uint8_t: loop in steps of at most 255 repeats, or use the first-n form",
    "add a count of 256 repeats or more, such as {overflowing}",
)
def repeat_overflow(sample: OutputSample) -> Iterator[Variant]:
    """More than 255 repeats are passed in 8 bits, so only the remainder is computed."""
    for repeat in sample.repeats:
        if not sample.observed:
            whole = sample.count // repeat
            yield _lost_span(sample, whole % 256 * repeat, whole * repeat, "256 repeats wrap to 0")
            continue
        for share in (
            size for size in (sample.count, *core_shares(sample)) if size > MAX_REPEATS * repeat
        ):
            yield from _overflows(sample, share, repeat)


def _overflows(sample: OutputSample, share: int, repeat: int) -> Iterator[Variant]:
    """Each share is one call for its whole repeats and one for its tail, or one for both."""
    place = sample.index % share
    length = np.minimum(share, sample.count - (sample.index - place))
    each = f" in each share of {share}" * (share < sample.count)
    for extra in (0, repeat - 1):
        repeats, shown = (length + extra) // repeat, (share + extra) // repeat
        limits = {
            f"as if {shown} repeats wrapped to {shown % 256}": repeats % 256,
            "only 255 repeats are computed": MAX_REPEATS,
        }
        for what, done in limits.items() if shown > MAX_REPEATS else ():
            lost = (place >= done * repeat) & (place < repeats * repeat)
            yield Variant(what + each, partial(_lost_where, sample, lost))


@fault(
    "overrun",
    "limit the last repeat with a mask, and copy out exactly `count` elements with DataCopyPad",
    "give the output starting contents, as in `inputs: {{dst: {{cycle: [1]}}}}`, so that what lies "
    "past the count is judged",
)
def overrun(sample: OutputSample) -> Iterator[Variant]:
    """Elements past the count are overwritten."""
    count, inferred = sample.count, 0
    if not sample.observed:
        yield Variant(
            "past the count",
            lambda: sample.spread(
                sample.expected[sample.inside],
                sample.expected ^ 1 if sample.dtype.kind == "bool" else ~sample.expected,
            ),
        )
        return
    if sample.computation is None:
        # With no count to go by, a golden that ends in one repeated value shows where it lies.
        count, inferred = int(sample.wrong_at[0]), 1
        padding = sample.expected[sample.between(count, sample.length)]
        ends = [round_up(count, size) for size in (sample.block, *sample.repeats)] + [sample.length]
        is_padding = count and padding.size > 1 and (padding == padding[0]).all()
        if (
            not is_padding
            or sample.wrong_at[-1] + 1 not in ends
            or sample.expected[sample.index == count - 1] == padding[0]
        ):
            return
    for stop in (round_up(count, sample.block), round_up(count, sample.repeats[0]), sample.length):
        stop = min(stop, sample.length)
        detail = f"{span_text(sample, count, stop)}, past the count"
        yield Variant(detail, partial(Effect, free=sample.between(count, stop)), inferred)


@fault(
    "lanes-masked",
    "check the mask: its lane count must suit the dtype, an array is {low, high}, and ResetMask() "
    "must follow a manual mask",
    "add a count of at least {two_repeats}, with results that are not all 0",
)
def lanes_masked(sample: OutputSample) -> Iterator[Variant]:
    """The same lanes of every repeat are never written."""
    for repeat in sample.repeats:
        if not sample.observed:
            yield Variant(
                "the upper half of each repeat",
                lambda: _lost_where(
                    sample, sample.index % sample.repeats[0] >= sample.repeats[0] // 2
                ),
            )
            continue
        # Each core counts its repeats from the start of its own share.
        shares = [
            size
            for size in (sample.count, *core_shares(sample))
            if size >= min(repeat, sample.count)
        ]
        some = sample.wrong_at[:: sample.wrong_at.size // 4096 + 1]
        share = min(shares, key=lambda size: np.count_nonzero(np.bincount(some % size % repeat)))
        lane = sample.index % share % repeat
        seen = np.bincount(lane[sample.wrong], minlength=repeat) > 0
        lowest = int(seen.argmax())
        guesses = [(np.arange(repeat) >= lowest, 1)] if sample.count >= repeat else []
        if sample.count > repeat:
            guesses += [(np.arange(repeat) % 2 == lowest % 2, 1), (seen, int(seen.sum()))]
        for lanes, inferred in guesses:
            if not lanes.all():
                detail = f"lanes {Spans.of(lanes)} of every repeat of {repeat}"
                yield Variant(
                    detail,
                    partial(_lost_where, sample, lanes[lane]),
                    inferred + 2 * (share < sample.count),
                )


@fault(
    "chunk-missing",
    "check each core's and tile's offset and length, and that the block dim matches the tiling",
    "add a count of at least {two_repeats}, with results that are not all 0",
)
def chunk_missing(sample: OutputSample) -> Iterator[Variant]:
    """One core's or one tile's share is never written."""
    if not sample.observed:
        size = round_up(sample.count // 4, sample.block)
        yield _lost_span(sample, size, min(2 * size, sample.count), "the second quarter")
        return
    for run in enclosing_runs(sample):
        if run.stop - run.start < min(blocks(sample)) and not sample.cores:
            continue
        # Some run fits any burst of damage, so only one share that fits snugly may hold garbage.
        slack = sample.wrong_at[0] - run.start + run.stop - 1 - sample.wrong_at[-1]
        is_one_share = run.stop - run.start <= run.share
        is_snug = is_one_share and run.stop - run.start >= sample.repeats[0] and slack <= 2
        effect = partial(
            Effect, lost=sample.between(run.start, run.stop), may_hold_garbage=bool(is_snug)
        )
        detail = f"{span_text(sample, run.start, run.stop)}, {run_text(sample, run)}"
        yield Variant(detail, effect, 0 if is_one_share and is_core_share(sample, run.share) else 2)
    for size in [size for size in share_sizes(sample) if size >= sample.repeats[0]]:
        owners = sample.wrong_at // size
        parts = owners[np.diff(owners, prepend=-1) > 0]
        if (
            1 < parts.size <= 8
            and parts.size * size < sample.count
            and parts[-1] - parts[0] >= parts.size
        ):
            detail = (
                f"parts {', '.join(map(str, parts))} of {-(-sample.count // size)} parts of {size}"
            )
            yield Variant(
                detail,
                partial(_lost_where, sample, np.isin(sample.index // size, parts)),
                2 * parts.size,
            )
