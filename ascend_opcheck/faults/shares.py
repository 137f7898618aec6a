"""The ways in which a kernel may have split its work over cores and tiles.

A share is the range of elements that one core or one tile handles. We cannot see the tiling, so
these functions list the sizes that usual kernels would choose.
"""

from __future__ import annotations

from functools import lru_cache
from typing import NamedTuple

from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.faults.sample import OutputSample
from ascend_opcheck.numerics.spans import ceil_div, round_up

_USUAL_CORES = (*range(2, 9), 10, 12, 16, 20, 24, 32, 40, 48, 64)


class Run(NamedTuple):
    """Whole shares that lie side by side."""

    start: int
    stop: int
    share: int
    """The size of each share."""


def blocks(sample: OutputSample) -> list[int]:
    """Elements per block of the output, and of the source: a copy's length may follow either."""
    if sample.computation:
        of_source = BLOCK_BYTES // sample.computation.settings.dtype.size
        return list(dict.fromkeys((sample.block, of_source)))
    if sample.dtype.kind == "bool":
        return [sample.block, 16, 8]  # The source was probably half or float.
    return [sample.block]


def core_shares(sample: OutputSample) -> tuple[int, ...]:
    """How many elements one core might be given, with few cores first."""
    steps = (1, *blocks(sample), *sample.repeats)
    return _core_shares(sample.count, sample.cores, steps, sample.block, min(blocks(sample)))


@lru_cache(maxsize=16)  # Several faults ask about each failure.
def _core_shares(
    count: int, known_cores: int | None, steps: tuple[int, ...], block: int, smallest: int
) -> tuple[int, ...]:
    sizes = []
    for cores in [known_cores] if known_cores else _USUAL_CORES:
        # The even split, rounded up to whole blocks or repeats, or else down.
        even = ceil_div(count, cores)
        sizes += [round_up(even, step) for step in steps]
        sizes += [count // cores, count // cores // block * block]
    return tuple(size for size in dict.fromkeys(sizes) if smallest <= size < count)


def share_sizes(sample: OutputSample) -> list[int]:
    """The likely sizes of a core's share, then of a tile: 1, 2, 4 and so on repeats."""
    tiles = (sample.repeats[0] << power for power in range(sample.count.bit_length()))
    return list(
        dict.fromkeys([*core_shares(sample), *(size for size in tiles if size < sample.count)])
    )


def enclosing_runs(sample: OutputSample) -> list[Run]:
    """The four shortest runs of whole shares that hold every mismatch, but not the whole output.

    Shares of several sizes can make the same run. It is then put down to the largest of them,
    unless `--cores` is given, whose shares come first. Whole blocks are the last resort.
    """
    first, last = int(sample.wrong_at[0]), int(sample.wrong_at[-1])
    sizes = share_sizes(sample)
    if not sample.cores:
        sizes.sort(reverse=True)
    sizes.append(min(sample.block, sample.repeats[0]))
    runs: dict[tuple[int, int], Run] = {}
    for size in sizes:
        start = first // size * size
        stop = min(round_up(last + 1, size), sample.count)
        if stop - start < sample.count:
            runs.setdefault((start, stop), Run(start, stop, size))
    return sorted(runs.values(), key=lambda run: run.stop - run.start)[:4]


def is_core_share(sample: OutputSample, size: int) -> bool:
    """Whether the user's `--cores` gives this size, so that it is no guess."""
    return sample.cores == ceil_div(sample.count, size)


def run_text(sample: OutputSample, run: Run) -> str:
    first = run.start // run.share
    last = (run.stop - 1) // run.share
    parts = ceil_div(sample.count, run.share)
    if is_core_share(sample, run.share):
        cores = f"core {first}" if first == last else f"cores {first} to {last}"
        return f"the share of {cores} of {parts}"
    # Cores have numbers, which start at 0. Parts are only counted, so they start at 1.
    which = f"part {first + 1}" if first == last else f"parts {first + 1} to {last + 1}"
    return f"{which} of {parts}, in parts of {run.share} elements"
