"""How well one form of a fault fits a failure, and whether chance could do as well."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass

import numpy as np

from ascend_opcheck.comparison.chunk import mismatch_flags
from ascend_opcheck.faults.fault import Effect, Variant, effect_of
from ascend_opcheck.faults.scene import Scene
from ascend_opcheck.numerics.dtypes import Array, Bits
from ascend_opcheck.numerics.ulp import steps_between

_LEAST_SHARE = 0.9
_MOST_CHANCE = 0.004
# How often unrelated damage hits a predicted value: noise of a few ULP often, anything else seldom.
_NOISE_ULP, _CHANCE_OF_NOISE, _CHANCE_OF_VALUE = 4, 0.3, 0.002


@dataclass(frozen=True)
class Fit:
    variant: Variant
    explained: int
    errors: int
    """Mismatches left unexplained, and right elements that the fault would have spoilt."""
    guessed: int
    """Mismatches that it allows, but whose values it does not predict."""

    def rank(self, mismatches: int) -> tuple[int, bool, bool]:
        return self.errors, 2 * self.guessed > mismatches, self.variant.inferred > 0


def fit(scene: Scene, variant: Variant) -> Fit | None:
    effect = effect_of(variant)
    fits = (_score(scene, variant, *prediction) for prediction in _predictions(scene, effect))
    return next(filter(None, fits), None)


def _predictions(
    scene: Scene, effect: Effect
) -> Iterator[tuple[Bits, Array | None, Array | None, int]]:
    """Values, free elements, elements known to be unwritten, and values read off the failure."""
    result = scene.expected if effect.result is None else effect.result
    lost, free = effect.lost, effect.free
    if lost is None:
        yield result, free, None, 0
        return
    spoilt = scene.actual[lost & scene.wrong]
    if not spoilt.size:
        return
    if scene.before is not None:
        yield np.where(lost, scene.before, result), free, None, 0
    fill = spoilt[spoilt.size // 2 :][:1]
    is_usual = fill[0] == 0 or (scene.dtype.size > 1 and np.unique(fill.view(np.uint8)).size == 1)
    yield (
        np.where(lost, fill, result),
        free,
        None if scene.unwritten is None else lost,
        not is_usual,
    )
    # Old contents may be anything, but then they are nearly all wrong, and far off.
    if spoilt.size >= max(_LEAST_SHARE * np.count_nonzero(lost & scene.judged), 3):
        steps = steps_between(spoilt, scene.expected[lost & scene.wrong], scene.dtype)
        if np.median(steps) > _NOISE_ULP:
            yield result, lost if free is None else lost | free, None, 0


def _score(
    scene: Scene,
    variant: Variant,
    predicted: Bits,
    free: Array | None,
    unwritten: Array | None,
    read_off: int,
) -> Fit | None:
    dtype, tolerance, wrong = scene.dtype, scene.pair.tolerance, scene.wrong
    mismatches = scene.wrong_at.size
    free = np.zeros_like(wrong) if free is None else free & scene.judged
    changed = predicted != scene.expected
    changed = (changed if unwritten is None else changed | unwritten) & scene.judged & ~free
    guessed = int(np.count_nonzero(wrong & free))
    if np.count_nonzero(wrong & changed) + guessed < _LEAST_SHARE * mismatches:
        return None

    at = np.flatnonzero(changed)
    agrees = ~mismatch_flags(scene.actual[at], predicted[at], dtype, tolerance)
    if scene.unwritten is not None:
        agrees &= scene.unwritten[at] == (False if unwritten is None else unwritten[at])
    hits = at[agrees & wrong[at]]
    contradicted = int(np.count_nonzero(~agrees & ~wrong[at]))
    explained = hits.size + guessed
    errors = mismatches - explained + contradicted
    if errors > (1 - _LEAST_SHARE) * mismatches:
        return None

    near = int(
        np.count_nonzero(steps_between(predicted[hits], scene.expected[hits], dtype) <= _NOISE_ULP)
    )
    far = max(hits.size - near - read_off, 0)
    near = near if dtype.kind == "bool" or not read_off else 0
    judged, spent = int(np.count_nonzero(scene.judged)), min(variant.inferred, explained)
    chance = near * math.log(_CHANCE_OF_NOISE) + far * math.log(_CHANCE_OF_VALUE)
    chance *= 1 - spent / explained
    chance += _log_choices(int(np.count_nonzero(free)), guessed) + _log_choices(judged, errors)
    chance += (
        _log_choices(judged, spent) - _log_choices(judged, explained)
        if explained < judged - spent
        else 0
    )
    if explained == spent or chance > math.log(_MOST_CHANCE):
        return None
    return Fit(variant, explained, errors, guessed)


def _log_choices(among: int, chosen: int) -> float:
    chosen = min(chosen, among)
    return math.lgamma(among + 1) - math.lgamma(chosen + 1) - math.lgamma(among - chosen + 1)
