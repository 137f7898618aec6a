"""How well one form of a fault fits a failure, and whether chance could do as well."""

from __future__ import annotations

import math
from collections.abc import Iterator
from dataclasses import dataclass
from typing import NamedTuple

import numpy as np

from ascend_opcheck.comparison.chunk import mismatch_flags
from ascend_opcheck.faults.fault import Effect, Variant, effect_of
from ascend_opcheck.faults.sample import OutputSample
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
    """Those of the explained that it allows, but whose values it does not predict."""

    @property
    def rank(self) -> tuple[int, bool, bool]:
        return self.errors, 2 * self.guessed > self.explained, self.variant.inferred > 0


class _Prediction(NamedTuple):
    values: Bits
    free: Array | None
    unwritten: Array | None = None
    read_off: bool = False
    """Whether a value was taken from the failure itself."""


def fit(sample: OutputSample, variant: Variant) -> Fit | None:
    fits = (_score(sample, variant, each) for each in _predictions(sample, effect_of(variant)))
    return next(filter(None, fits), None)


def _predictions(sample: OutputSample, effect: Effect) -> Iterator[_Prediction]:
    """Lost elements may hold their starting contents, one value throughout, or garbage."""
    result = sample.expected if effect.result is None else effect.result
    lost, free = effect.lost, effect.free
    if lost is None:
        yield _Prediction(result, free)
        return
    spoilt = sample.actual[lost & sample.wrong]
    if not spoilt.size:
        return
    if sample.before is not None:
        yield _Prediction(np.where(lost, sample.before, result), free)
    fill = spoilt[spoilt.size // 2 :][:1]
    is_usual = fill[0] == 0 or (sample.dtype.size > 1 and len(set(fill.tobytes())) == 1)
    yield _Prediction(
        np.where(lost, fill, result), free, None if sample.unwritten is None else lost, not is_usual
    )
    # Garbage is wrong nearly everywhere, and far off.
    if effect.may_hold_garbage and spoilt.size >= max(
        _LEAST_SHARE * np.count_nonzero(lost & sample.judged), 3
    ):
        steps = steps_between(spoilt, sample.expected[lost & sample.wrong], sample.dtype)
        if np.median(steps) > _NOISE_ULP:
            yield _Prediction(result, lost if free is None else lost | free)


def _score(sample: OutputSample, variant: Variant, prediction: _Prediction) -> Fit | None:
    wrong, mismatches, unwritten = sample.wrong, sample.wrong_at.size, prediction.unwritten
    free = np.zeros_like(wrong) if prediction.free is None else prediction.free & sample.judged
    changed = prediction.values != sample.expected
    changed = (changed if unwritten is None else changed | unwritten) & sample.judged & ~free
    guessed = int(np.count_nonzero(wrong & free))
    if np.count_nonzero(wrong & changed) + guessed < _LEAST_SHARE * mismatches:
        return None

    at = np.flatnonzero(changed)
    agrees = ~mismatch_flags(
        sample.actual[at], prediction.values[at], sample.dtype, sample.pair.tolerance
    )
    if sample.unwritten is not None:
        agrees &= sample.unwritten[at] == (False if unwritten is None else unwritten[at])
    hits = at[agrees & wrong[at]]
    contradicted = int(np.count_nonzero(~agrees & ~wrong[at]))
    explained = hits.size + guessed
    found = Fit(variant, explained, mismatches - explained + contradicted, guessed)
    # Where values are predicted, they must be borne out, however much else is left free.
    if (
        found.errors > (1 - _LEAST_SHARE) * (hits.size + found.errors if at.size else mismatches)
        or explained <= variant.inferred
    ):
        return None
    chance = _log_chance_of_values(sample, prediction, hits) * (1 - variant.inferred / explained)
    chance += _log_chance_of_places(
        found, int(np.count_nonzero(sample.judged)), int(np.count_nonzero(free))
    )
    return found if chance <= math.log(_MOST_CHANCE) else None


def _log_chance_of_values(sample: OutputSample, prediction: _Prediction, hits: Array) -> float:
    steps = steps_between(prediction.values[hits], sample.expected[hits], sample.dtype)
    near = int(np.count_nonzero(steps <= _NOISE_ULP))
    far = hits.size - near
    if prediction.read_off and sample.dtype.kind != "bool":
        # Any wrong formula turns one value into one other, so only distinct values are evidence.
        near, far = 0, max(min(far, np.unique(sample.expected[hits[:4096]]).size) - 1, 0)
    return near * math.log(_CHANCE_OF_NOISE) + far * math.log(_CHANCE_OF_VALUE)


def _log_chance_of_places(found: Fit, judged: int, free: int) -> float:
    """That so many mismatches, placed at random, would all land where the fault has them."""
    leeway = _log_choices(free, found.guessed) + _log_choices(judged, found.errors)
    if found.explained >= judged - found.variant.inferred:
        return leeway
    return (
        leeway
        + _log_choices(judged, found.variant.inferred)
        - _log_choices(judged, found.explained)
    )


def _log_choices(among: int, chosen: int) -> float:
    chosen = min(chosen, among)
    return math.lgamma(among + 1) - math.lgamma(chosen + 1) - math.lgamma(among - chosen + 1)
