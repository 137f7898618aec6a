"""Failures with no structure, for which any cause would be invented."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np
from trials import FLOATS, Array, Bench, Dice, Recipe, Trial, bits_of


def _damaged(dice: Dice, story: str, harm: Callable[[Array], None], floats: bool = False) -> Trial:
    case = dice.any_case()
    while floats and case["dtype"] not in FLOATS:
        case = dice.any_case()

    def kernel(bench: Bench) -> Array:
        values = bench.golden()
        harm(values)
        return values

    return Trial(story, case, kernel, bare=dice.chance(0.4))


def _places(dice: Dice, values: Array, number: int) -> Array:
    return dice.generator.choice(len(values), min(number, len(values)), replace=False)


def bit_flips(dice: Dice) -> Trial:
    number = dice.pick(1, 2, 5, 20, 80)

    def harm(values: Array) -> None:
        bits, places = bits_of(values), _places(dice, values, number)
        flips = 1 << dice.generator.integers(0, 8 * bits.itemsize, len(places))
        bits[places] ^= flips.astype(bits.dtype)

    return _damaged(dice, f"{number} random bit(s) flipped", harm)


def scattered_values(dice: Dice) -> Trial:
    share = dice.pick(0.001, 0.01, 0.05, 0.3)

    def harm(values: Array) -> None:
        places = _places(dice, values, 1 + int(share * len(values)))
        values[places] = dice.noise(values)[places]

    return _damaged(dice, f"{share:.1%} of the values are random", harm)


def burst(dice: Dice) -> Trial:
    def harm(values: Array) -> None:
        length = dice.between(2, dice.pick(16, len(values) // 3))
        start = dice.between(0, len(values) - length)
        values[start : start + length] = dice.noise(values)[:length]

    return _damaged(dice, "a burst of garbage", harm)


def _one_ulp(dice: Dice, share: float) -> Trial:
    def harm(values: Array) -> None:
        wide, bits = values.astype(np.float64), bits_of(values)
        places = _places(dice, values, 1 + int(share * len(values)))
        places = places[np.isfinite(wide[places])]
        # From zero, the only step is away from it.
        outwards = (dice.generator.random(len(places)) < 0.5) | (wide[places] == 0)
        bits[places] += np.where(outwards, 1, -1).astype(bits.dtype)

    return _damaged(dice, f"{share:.1%} of the values are 1 ULP out", harm, floats=True)


def dense_ulp_noise(dice: Dice) -> Trial:
    return _one_ulp(dice, dice.pick(0.25, 0.5, 1.0))


def sparse_ulp_noise(dice: Dice) -> Trial:
    return _one_ulp(dice, dice.pick(0.0005, 0.005, 0.03))


def wholly_random(dice: Dice) -> Trial:
    plausible = dice.chance(0.5)

    def harm(values: Array) -> None:
        normal = dice.generator.normal(0, 30, len(values))
        values[:] = normal.astype(values.dtype) if plausible else dice.noise(values)

    return _damaged(dice, f"wholly random {'numbers' if plausible else 'bytes'}", harm)


RECIPES: list[Recipe] = [
    bit_flips,
    scattered_values,
    burst,
    dense_ulp_noise,
    sparse_ulp_noise,
    wholly_random,
]
