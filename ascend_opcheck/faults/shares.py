"""The ways in which a kernel may have split its work over cores and tiles."""

from __future__ import annotations

from typing import NamedTuple

from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.faults.scene import Scene
from ascend_opcheck.numerics.spans import round_up

_USUAL_CORES = (*range(2, 9), 10, 12, 16, 20, 24, 32, 40, 48, 64)


class Run(NamedTuple):
    """Whole shares that lie side by side."""

    start: int
    stop: int
    share: int


def blocks(scene: Scene) -> list[int]:
    """Elements per block: the output's, and that of the source, which a copy may go by."""
    if scene.problem:
        return list(dict.fromkeys((scene.block, BLOCK_BYTES // scene.problem.settings.dtype.size)))
    return [scene.block, *[16, 8] * (scene.dtype.kind == "bool")]


def core_shares(scene: Scene) -> list[int]:
    """How many elements one core might be given, with few cores first."""
    count, sizes = scene.count, []
    for cores in [scene.cores] if scene.cores else _USUAL_CORES:
        sizes += [
            round_up(-(-count // cores), step) for step in (1, *blocks(scene), *scene.repeats)
        ]
        sizes += [count // cores // step * step for step in (1, scene.block)]
    return [size for size in dict.fromkeys(sizes) if min(blocks(scene)) <= size < count]


def share_sizes(scene: Scene) -> list[int]:
    """A core's share, or a tile's."""
    tiles = (scene.repeats[0] << power for power in range(scene.count.bit_length()))
    return list(
        dict.fromkeys([*core_shares(scene), *(size for size in tiles if size < scene.count)])
    )


def enclosing_runs(scene: Scene) -> list[Run]:
    """The tightest runs that hold every mismatch; the last resort is a run of whole blocks."""
    first, last = int(scene.wrong_at[0]), int(scene.wrong_at[-1])
    runs: dict[tuple[int, int], int] = {}
    sizes = sorted(share_sizes(scene), key=lambda size: 0 if scene.cores else -size)
    for size in (*sizes, min(scene.block, scene.repeats[0])):
        runs.setdefault((first // size * size, min(round_up(last + 1, size), scene.count)), size)
    partial = (Run(*span, size) for span, size in runs.items() if span[1] - span[0] < scene.count)
    return sorted(partial, key=lambda run: run.stop - run.start)[:4]


def is_core_share(scene: Scene, size: int) -> bool:
    """Whether the user's `--cores` gives this size, so that it is no guess."""
    return scene.cores == -(-scene.count // size)


def run_text(scene: Scene, run: Run) -> str:
    first, last, parts = (
        run.start // run.share,
        (run.stop - 1) // run.share,
        -(-scene.count // run.share),
    )
    which = f"{first}" if first == last else f"{first} to {last}"
    if is_core_share(scene, run.share):
        return f"the share of core {which} of {parts}"
    return f"part {which} of {parts} parts of {run.share}"
