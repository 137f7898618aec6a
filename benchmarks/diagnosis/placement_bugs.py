"""Kernels that compute the right values, but leave some out or put them in the wrong place."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from trials import (
    BLOCK_BYTES,
    FLOATS,
    REPEAT_BYTES,
    Array,
    Bench,
    Case,
    Dice,
    Recipe,
    Trial,
    bits_of,
    numpy_type,
    result_dtype,
)

Route = Callable[[Array, Array], None]
"""Copies from the right result into memory that has its old contents."""


def _size(case: Case) -> int:
    return numpy_type(result_dtype(case)).itemsize


def _per_block(case: Case) -> int:
    return BLOCK_BYTES // _size(case)


def _per_repeat(case: Case) -> int:
    """The wider operand decides how many lanes a repeat has."""
    return REPEAT_BYTES // max(_size(case), numpy_type(case["dtype"]).itemsize)


def _round_up(number: int, unit: int) -> int:
    return -(-number // unit) * unit


def _routed(dice: Dice, story: str, case: Case, route: Route, old: str | None = None) -> Trial:
    old = old or dice.pick("zeros", "zeros", "poison", "poison", "garbage", "an earlier result")

    def kernel(bench: Bench) -> Array:
        right = bits_of(bench.golden())
        memory = np.zeros_like(right)
        if old == "poison":
            memory.view(np.uint8)[:] = dice.pick(0xFF, 0xCD, 0xA5, 0x5A)
        elif old == "garbage":
            memory = dice.noise(right)
        elif old == "an earlier result":
            memory = dice.generator.permutation(right)
        route(right, memory)
        return memory

    return Trial(f"{story}, over {old}", case, kernel, bare=dice.chance(0.4))


def _shares(dice: Dice, case: Case) -> tuple[int, int]:
    cores = dice.pick(2, 4, 8, 8, 20, 24, 32, 40, 48)
    share = _round_up(-(-case["count"] // cores), _per_block(case))
    return -(-case["count"] // share), share


def tail_dropped(dice: Dice) -> Trial:
    case = dice.any_case(dice.count() + dice.between(1, 7))
    name, unit = dice.pick(("block", _per_block(case)), ("repeat", _per_repeat(case)))
    if case["count"] < unit:
        case["count"] += unit

    def route(right: Array, memory: Array) -> None:
        end = len(right) // unit * unit
        memory[:end] = right[:end]

    return _routed(dice, f"the last partial {name} is dropped", case, route)


def never_launched(dice: Dice) -> Trial:
    # Not over garbage: that is "wholly random output" in damage.py, which must get no cause.
    old = dice.pick("zeros", "poison")
    return _routed(dice, "the kernel never ran", dice.any_case(), lambda right, memory: None, old)


def start_survives(dice: Dice) -> Trial:
    case = dice.case(dice.pick("Add", "Mul"), inputs={"dst": {"uniform": [-9, 9]}})
    return Trial("dst keeps its starting contents", case, lambda bench: bench.input("dst"))


def repeats_in_a_byte(dice: Dice) -> Trial:
    case = dice.any_case()
    lanes, cores = _per_repeat(case), dice.pick(1, 1, 1, 2)
    repeats = dice.pick(256, 257, dice.between(258, 380), dice.between(258, 600))
    rest = dice.pick(0, dice.between(1, lanes - 1)) if cores == 1 else 0
    share = repeats * lanes + rest
    case["count"] = cores * share

    def route(right: Array, memory: Array) -> None:
        for source, target in zip(right.reshape(cores, -1), memory.reshape(cores, -1), strict=True):
            target[: repeats % 256 * lanes] = source[: repeats % 256 * lanes]
            target[repeats * lanes :] = source[repeats * lanes :]

    story = f"{repeats} repeats wrap on {cores} core(s), then a call for the last {rest}"
    return _routed(dice, story, case, route)


def copy_rounded_up(dice: Dice) -> Trial:
    case = dice.case("Add", (*FLOATS, "int16", "int32"), count=dice.count() + dice.between(1, 7))
    name, unit = dice.pick(("block", _per_block(case)), ("repeat", _per_repeat(case)))
    count, end = case["count"], _round_up(case["count"], unit)
    case["length"] = end + dice.pick(0, unit, 256)
    case["inputs"] = {"dst": dice.pick({"scalar": 77}, {"uniform": [-99, 99]})}
    padding = dice.pick("results", "zeros", "garbage")

    def kernel(bench: Bench) -> Array:
        memory, sums = bench.golden(), bench.input("src0") + bench.input("src1")
        spill = {"results": sums, "zeros": np.zeros_like(sums), "garbage": dice.noise(sums)}
        memory[count:end] = spill[padding][count:end]
        return memory

    return Trial(f"the copy is rounded up to a {name}, with {padding}", case, kernel)


def wrong_mask(dice: Dice) -> Trial:
    case = dice.any_case(dice.count(600))
    lanes = _per_repeat(case)
    lane = np.arange(case["count"]) % lanes
    story, enabled = dice.pick(
        ("the mask is that of a type twice as wide", lane < lanes // 2),
        ("the mask's two words are swapped, and one is 0", lane >= lanes // 2),
        ("the mask is one short", lane < lanes - 1),
        ("the mask of an earlier tail is still set", lane < dice.between(1, lanes - 1)),
        ("the mask 0x5555... is still set", lane % 2 == 0),
    )
    return _routed(dice, story, case, lambda right, memory: np.copyto(memory, right, where=enabled))


def wrong_stride(dice: Dice) -> Trial:
    case = dice.any_case(dice.count(1000))
    per_block, index = _per_block(case), np.arange(case["count"])
    repeat, block, lane = index // (8 * per_block), index // per_block % 8, index % per_block
    side, block_stride, repeat_stride = dice.pick(
        ("dst", 2, 16), ("dst", 1, 16), ("dst", 2, 8), ("dst", 1, 9),
        ("src", 2, 8), ("src", 2, 16), ("src", 0, 8), ("src", 1, 4), ("src", 1, 1),
    )  # fmt: skip
    strided = (repeat * repeat_stride + block * block_stride) * per_block + lane
    inside = strided < len(index)
    source, target = (index, strided) if side == "dst" else (strided, index)

    def route(right: Array, memory: Array) -> None:
        memory[target[inside]] = right[source[inside]]

    story = f"{side} has block stride {block_stride} and repeat stride {repeat_stride}"
    return _routed(dice, story, case, route)


def core_idle(dice: Dice) -> Trial:
    case = dice.any_case(dice.count(2000))
    cores, share = _shares(dice, case)
    idle = dice.pick(0, cores - 1, dice.between(0, cores - 1))
    written = np.arange(case["count"]) // share != idle
    story = f"core {idle} of {cores} (shares of {share}) writes nothing"
    return _routed(dice, story, case, lambda right, memory: np.copyto(memory, right, where=written))


def tile_skipped(dice: Dice) -> Trial:
    cores, tile, tiles = dice.pick(1, 1, 2, 8), dice.pick(512, 768, 1024, 2048), dice.between(3, 8)
    case = dice.any_case(cores * tiles * tile)
    skipped = dice.pick(0, tiles - 1, dice.between(0, tiles - 1))
    written = np.arange(case["count"]) // tile % tiles != skipped
    story = f"each of {cores} core(s) skips tile {skipped} of {tiles} (tiles of {tile})"
    return _routed(dice, story, case, lambda right, memory: np.copyto(memory, right, where=written))


def _gathered(dice: Dice, story: str, case: Case, source: Array) -> Trial:
    inside = (source >= 0) & (source < len(source))

    def route(right: Array, memory: Array) -> None:
        memory[inside] = right[source[inside]]

    return _routed(dice, story, case, route)


def core_offset_forgotten(dice: Dice) -> Trial:
    case = dice.any_case(dice.count(2000))
    cores, share = _shares(dice, case)
    story = f"all {cores} cores read the first share of {share}"
    return _gathered(dice, story, case, np.arange(case["count"]) % share)


def tile_reused(dice: Dice) -> Trial:
    cores, tile, tiles = dice.pick(1, 1, 2, 8), dice.pick(256, 512, 768, 2048), dice.between(3, 8)
    case = dice.any_case(cores * tiles * tile)
    index, late = np.arange(case["count"]), dice.between(2, tiles - 1)
    is_late = index // tile == late
    story, tiles_back = dice.pick(
        ("the source offset never advances", index // tile % tiles),
        (f"tile {late} is copied out before it is computed", np.where(is_late, 1, 0)),
        (f"tile {late} is a stale half of a double buffer", np.where(is_late, 2, 0)),
    )
    story += f" ({cores} core(s), {tiles} tiles of {tile})"
    return _gathered(dice, story, case, index - tile * tiles_back)


def offset_wrong(dice: Dice) -> Trial:
    case = dice.any_case(dice.count(600))
    step = dice.pick(1, -1) * dice.pick(1, 1, 2, 3, _per_block(case), _per_repeat(case))
    start = dice.pick(0, 0, 0, _round_up(case["count"] // 2, _per_block(case)))
    index = np.arange(case["count"])
    story = f"the offset is out by {step} from element {start} on"
    return _gathered(dice, story, case, np.where(index >= start, index + step, index))


RECIPES: dict[str, list[Recipe]] = {
    "tail-unwritten": [tail_dropped],
    "nothing-written": [never_launched, never_launched, start_survives],
    "repeat-overflow": [repeats_in_a_byte],
    "overrun": [copy_rounded_up],
    "lanes-masked": [wrong_mask],
    "block-pattern": [wrong_stride],
    "chunk-missing": [core_idle, tile_skipped],
    "chunk-repeated": [core_offset_forgotten, tile_reused, tile_reused],
    "shifted": [offset_wrong],
}
