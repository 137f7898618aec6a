"""The ways in which a kernel may have split its work over cores and tiles."""

from __future__ import annotations

from typing import NamedTuple

from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.faults.sample import OutputSample
from ascend_opcheck.numerics.spans import round_up

_USUAL_CORES = (*range(2, 9), 10, 12, 16, 20, 24, 32, 40, 48, 64)


class Run(NamedTuple):
    """Whole shares that lie side by side."""

    start: int
    stop: int
    share: int


def blocks(sample: OutputSample) -> list[int]:
    """Elements per block: the output's, and that of the source, which a copy may go by."""
    if sample.computation:
        return list(
            dict.fromkeys((sample.block, BLOCK_BYTES // sample.computation.settings.dtype.size))
        )
    return [sample.block, *[16, 8] * (sample.dtype.kind == "bool")]


def core_shares(sample: OutputSample) -> list[int]:
    """How many elements one core might be given, with few cores first."""
    count, sizes = sample.count, []
    for cores in [sample.cores] if sample.cores else _USUAL_CORES:
        sizes += [
            round_up(-(-count // cores), step) for step in (1, *blocks(sample), *sample.repeats)
        ]
        sizes += [count // cores // step * step for step in (1, sample.block)]
    return [size for size in dict.fromkeys(sizes) if min(blocks(sample)) <= size < count]


def share_sizes(sample: OutputSample) -> list[int]:
    """A core's share, or a tile's."""
    tiles = (sample.repeats[0] << power for power in range(sample.count.bit_length()))
    return list(
        dict.fromkeys([*core_shares(sample), *(size for size in tiles if size < sample.count)])
    )


def enclosing_runs(sample: OutputSample) -> list[Run]:
    """The tightest runs that hold every mismatch; the last resort is a run of whole blocks."""
    first, last = int(sample.wrong_at[0]), int(sample.wrong_at[-1])
    runs: dict[tuple[int, int], int] = {}
    sizes = sorted(share_sizes(sample), key=lambda size: 0 if sample.cores else -size)
    for size in (*sizes, min(sample.block, sample.repeats[0])):
        runs.setdefault((first // size * size, min(round_up(last + 1, size), sample.count)), size)
    partial = (Run(*span, size) for span, size in runs.items() if span[1] - span[0] < sample.count)
    return sorted(partial, key=lambda run: run.stop - run.start)[:4]


def is_core_share(sample: OutputSample, size: int) -> bool:
    """Whether the user's `--cores` gives this size, so that it is no guess."""
    return sample.cores == -(-sample.count // size)


def run_text(sample: OutputSample, run: Run) -> str:
    first, last, parts = (
        run.start // run.share,
        (run.stop - 1) // run.share,
        -(-sample.count // run.share),
    )
    which = f"{first}" if first == last else f"{first} to {last}"
    if is_core_share(sample, run.share):
        return f"the share of core {which} of {parts}"
    return f"part {which} of {parts} parts of {run.share}"
