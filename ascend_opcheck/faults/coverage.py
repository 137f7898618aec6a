"""Faults that leave elements unwritten, or write elements that they should not."""

from __future__ import annotations

import itertools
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
from ascend_opcheck.numerics.dtypes import Array, Bits
from ascend_opcheck.numerics.spans import Spans, ceil_div, round_up

_PLANTED_CORES = 8
_CHIP_CORES = (8, 2, 4, 16, 20, 24, 32, 40, 48, 64)
"""The numbers of cores to try where none is given. With every number, any tail would fit one."""


def span_text(sample: OutputSample, start: int, stop: int) -> str:
    unit = "lane" if sample.pair.packed else "element"
    return f"{unit} {start}" if stop == start + 1 else f"{unit}s {start} to {stop - 1}"


def _lost_span(
    sample: OutputSample,
    start: int,
    stop: int,
    what: str,
    inferred: int = 0,
    *,
    in_buffer: bool = False,
) -> Variant:
    detail = f"{span_text(sample, start, stop)}, {what}" if sample.observed else what
    return Variant(
        detail, lambda: Effect(lost=sample.between(start, stop), lost_in_buffer=in_buffer), inferred
    )


def _lost_lanes(sample: OutputSample, flags: Array) -> Effect:
    """A vector call leaves these positions out."""
    return Effect(lost=flags & sample.inside, lost_in_buffer=True)


@fault(
    "tail-unwritten",
    "round the copy-out length up to 32 bytes or use DataCopyPad, and give the last repeat its own "
    "mask",
    "add a count that ends inside a 32-byte block, such as {ragged}, with results there "
    "that are not 0",
)
def tail_unwritten(sample: OutputSample) -> Iterator[Variant]:
    """The last partial data block or repeat is never written, and keeps its old contents."""
    count = sample.count
    block_sizes = blocks(sample) if sample.observed else [sample.block]
    for block in block_sizes:
        yield _lost_span(
            sample, count // block * block, count, "the last partial 32-byte block", in_buffer=True
        )
    for repeat in sample.repeats:
        start = count // repeat * repeat
        yield _lost_span(sample, start, count, "the last partial repeat", in_buffer=True)
    if not sample.observed:
        return
    first = int(sample.wrong_at[0])
    if count - sample.repeats[0] < first < count:
        start = first // sample.block * sample.block
        if count - start < sample.repeats[0]:
            # If whole rows are missing, `core-remainder` should come first.
            are_whole_rows = sample.columns is not None and start % sample.columns == 0
            inferred = 2 if are_whole_rows else 1
            yield _lost_span(sample, start, count, "the last 32-byte blocks", inferred)
        if count - first < sample.block:
            yield _lost_span(sample, first, count, "the end of the last 32-byte block", inferred=2)


@fault(
    "nothing-written",
    "check that the kernel is launched, that its tiling data arrives, and that the host copies the "
    "output back",
    "add inputs whose results are not all 0",
    fix_on_model="check that the branch or loop that stores the output is reached, that its length "
    "is not 0, and that it goes to this tensor",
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
        for share in (sample.count, *core_shares(sample)):
            if share > MAX_REPEATS * repeat:
                yield from _overflows(sample, share, repeat)


def _overflows(sample: OutputSample, share: int, repeat: int) -> Iterator[Variant]:
    """The forms of overflow in a kernel that handles each share in one call.

    The call covers either the share's whole repeats, with another call for the tail, or its
    length rounded up to repeats. Its repeat count either wraps around or is clamped.
    """
    offset_in_share = sample.index % share
    share_start = sample.index - offset_in_share
    share_length = np.minimum(share, sample.count - share_start)  # The last may be shorter.
    where = f" in each share of {share}" if share < sample.count else ""
    for rounding in (0, repeat - 1):
        usual_repeats = (share + rounding) // repeat
        if usual_repeats <= MAX_REPEATS:
            continue
        wanted = (share_length + rounding) // repeat
        for detail, done in (
            (f"as if {usual_repeats} repeats wrapped to {usual_repeats % 256}", wanted % 256),
            ("only 255 repeats are computed", MAX_REPEATS),
        ):
            lost = (offset_in_share >= done * repeat) & (offset_in_share < wanted * repeat)
            yield Variant(detail + where, partial(_lost_lanes, sample, lost))


@fault(
    "overrun",
    "limit the last repeat with a mask, and copy out exactly `count` elements with DataCopyPad",
    "give the output starting contents, as in `inputs: {{dst: {{cycle: [1]}}}}`, so that what lies "
    "past the count is judged",
)
def overrun(sample: OutputSample) -> Iterator[Variant]:
    """Elements past the count are overwritten."""
    if not sample.observed:
        yield Variant("past the count", partial(_with_padding_inverted, sample))
        return
    if sample.computation is not None or sample.context.result_length is not None:
        count, inferred = sample.count, 0
    elif _padding_starts_at_first_mismatch(sample):
        count, inferred = int(sample.wrong_at[0]), 1
    else:
        return
    for stop in (round_up(count, sample.block), round_up(count, sample.repeats[0]), sample.length):
        stop = min(stop, sample.length)
        detail = f"{span_text(sample, count, stop)}, past the count"
        effect = partial(Effect, free=sample.between(count, stop))
        yield Variant(detail, effect, inferred, is_certain=not inferred)


def _with_padding_inverted(sample: OutputSample) -> Bits:
    inverted = sample.expected ^ 1 if sample.dtype.kind == "bool" else ~sample.expected
    return sample.spread(sample.expected[sample.inside], inverted)


def _padding_starts_at_first_mismatch(sample: OutputSample) -> bool:
    """Guess the count of two bare files, which do not state one.

    The golden must hold one repeated value from exactly the first mismatch on, and the
    mismatches must end where a block, a repeat or the file does.
    """
    first = int(sample.wrong_at[0])
    padding = sample.expected[sample.between(first, sample.length)]
    if first == 0 or padding.size < 2 or (padding != padding[0]).any():
        return False
    if (sample.expected[sample.index == first - 1] == padding[0]).any():
        return False
    ends = [round_up(first, size) for size in (sample.block, *sample.repeats)]
    return sample.wrong_at[-1] + 1 in (*ends, sample.length)


@fault(
    "lanes-masked",
    "check the mask: its lane count must suit the dtype, an array is {low, high}, and ResetMask() "
    "must follow a manual mask",
    "add a count of at least {two_repeats}, with results that are not all 0",
)
def lanes_masked(sample: OutputSample) -> Iterator[Variant]:
    """The same lanes of every repeat are never written."""
    for repeat in sample.repeats:
        if sample.observed:
            yield from _masked_lane_guesses(sample, repeat)
        else:
            upper_half = sample.index % repeat >= repeat // 2
            yield Variant("the upper half of each repeat", partial(_lost_lanes, sample, upper_half))


def _masked_lane_guesses(sample: OutputSample, repeat: int) -> Iterator[Variant]:
    # Each core counts its repeats from the start of its own share, which shifts the lanes. Take
    # the share under which the mismatches fall into the fewest lanes.
    shares = [
        size for size in (sample.count, *core_shares(sample)) if size >= min(repeat, sample.count)
    ]
    some_wrong = sample.wrong_at[:: sample.wrong_at.size // 4096 + 1]
    # Shares of whole repeats shift no lane, so they can do no better than the first.
    shares[1:] = [size for size in shares[1:] if size % repeat]

    def failing_lanes(size: int) -> int:
        # NumPy divides by one number several times faster than it takes a remainder.
        within_share = some_wrong - some_wrong // size * size
        lanes = within_share - within_share // repeat * repeat
        return int(np.count_nonzero(np.bincount(lanes)))

    share = min(shares, key=failing_lanes)
    inferred_for_share = 2 if share < sample.count else 0

    lane_of_element = sample.index % share % repeat
    failing = np.bincount(lane_of_element[sample.wrong], minlength=repeat) > 0
    lowest = int(failing.argmax())
    lanes = np.arange(repeat)
    guesses = []  # The masked lanes, and how many parameters that takes from the failure.
    if sample.count >= repeat:
        guesses.append((lanes >= lowest, 1))  # A contiguous mask that is too short.
    if sample.count > repeat:
        guesses.append((lanes % 2 == lowest % 2, 1))  # Every other lane.
        guesses.append((failing, int(failing.sum())))  # Any bitwise mask.
    for masked, inferred in guesses:
        if not masked.all():
            yield Variant(
                f"lanes {Spans.of(masked)} of every repeat of {repeat}",
                partial(_lost_lanes, sample, masked[lane_of_element]),
                inferred + inferred_for_share,
            )


@fault(
    "core-remainder",
    "round each core's share up and clip the last one, or give the rest of the division to the "
    "first cores",
    "add a count or a number of rows that 8 cores cannot share evenly, such as {ragged}",
)
def core_remainder(sample: OutputSample) -> Iterator[Variant]:
    """The work is divided by the number of cores, and the remainder is never written."""
    if not sample.observed:
        size = sample.columns or 1
        start = sample.count // size // _PLANTED_CORES * _PLANTED_CORES * size
        yield _lost_span(
            sample, start, sample.count, f"the remainder after {_PLANTED_CORES} equal shares"
        )
        return
    known = sample.cores or sample.context.blocks
    core_counts = (known,) if known else _CHIP_CORES
    # What may be dealt out, and its size in elements.
    units = {"row": sample.columns, "element": 1, "block": sample.block}
    for (unit, unit_size), cores in itertools.product(units.items(), core_counts):
        if unit_size is None or cores == 1:
            continue
        each = sample.count // unit_size // cores
        start = each * cores * unit_size
        if known or not _is_plain_tail(sample, start):
            share = f"1 {unit}" if each == 1 else f"{each} {unit}s"
            what = f"left over when {cores} cores get {share} each"
            yield _lost_span(sample, start, sample.count, what, inferred=0 if known else 1)


def _is_plain_tail(sample: OutputSample, start: int) -> bool:
    """Whether losing everything from here on has a simpler cause than a guessed number of cores."""
    return start in (0, sample.count // sample.block * sample.block, sample.count - 1)


@fault(
    "chunk-missing",
    "check each core's and tile's offset and length, and that enough blocks are launched",
    "add a count of at least {two_repeats}, with results that are not all 0",
)
def chunk_missing(sample: OutputSample) -> Iterator[Variant]:
    """One core's or one tile's share is never written."""
    if not sample.observed:
        size = round_up(sample.count // 4, sample.block)
        yield _lost_span(sample, size, min(2 * size, sample.count), "the second quarter")
        return
    yield from _missing_runs(sample)
    yield from _missing_scattered_shares(sample)


def _missing_runs(sample: OutputSample) -> Iterator[Variant]:
    for run in enclosing_runs(sample):
        length = run.stop - run.start
        if length < min(blocks(sample)) and not sample.cores:
            # This is the last partial block, which the count alone predicts. It is a chunk as well
            # if it is all that is left for a last tile of whole repeats.
            if run.share % sample.repeats[0] == 0:
                detail = f"{span_text(sample, run.start, run.stop)}, {run_text(sample, run)}"
                yield Variant(detail, partial(Effect, lost=sample.between(run.start, run.stop)))
            continue
        # Any burst of damage lies inside some run. So garbage counts as "never written" only if
        # the run is a single share, and the damage reaches both of its ends.
        slack = (sample.wrong_at[0] - run.start) + (run.stop - 1 - sample.wrong_at[-1])
        is_one_share = length <= run.share
        is_snug = is_one_share and length >= sample.repeats[0] and slack <= 2
        effect = partial(
            Effect, lost=sample.between(run.start, run.stop), may_hold_garbage=bool(is_snug)
        )
        detail = f"{span_text(sample, run.start, run.stop)}, {run_text(sample, run)}"
        inferred = 0 if is_one_share and is_core_share(sample, run.share) else 2
        yield Variant(detail, effect, inferred)


def _missing_scattered_shares(sample: OutputSample) -> Iterator[Variant]:
    """Two to eight shares are missing, and they do not all lie side by side."""
    widest_gap = np.diff(sample.wrong_at).max(initial=0)
    for size in share_sizes(sample):
        if not sample.repeats[0] <= size < widest_gap:
            continue
        owners = sample.wrong_at // size
        parts = owners[np.diff(owners, prepend=-1) > 0]  # The distinct ones; they are sorted.
        has_gap = parts[-1] - parts[0] >= parts.size
        if 1 < parts.size <= 8 and parts.size * size < sample.count and has_gap:
            listed = ", ".join(map(str, parts + 1))
            yield Variant(
                f"parts {listed} of {ceil_div(sample.count, size)}, in parts of {size} elements",
                partial(Effect, lost=np.isin(sample.index // size, parts) & sample.inside),
                inferred=2 * parts.size,
            )
