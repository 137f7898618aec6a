"""How well one form of a fault fits a failure, and whether chance could do as well.

A form predicts the output. It fits if it passes two tests. It must explain nine in ten of the
mismatches, without spoiling many elements that are in fact right. And unrelated damage must be
unlikely to agree with it as well, which keeps a failure of one or two elements from matching half
the catalogue.
"""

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
    """Explained mismatches whose positions it predicts, but not their values."""

    @property
    def quality(self) -> tuple[int, bool]:
        """Lower is better: few errors first, then predicting values over only allowing them."""
        mostly_guessed = 2 * self.guessed > self.explained
        return self.errors, mostly_guessed

    @property
    def rank(self) -> tuple[int, bool, int]:
        """As `quality`, and then the form that took least from the failure comes first."""
        return *self.quality, self.variant.inferred

    @property
    def is_perfect(self) -> bool:
        return self.rank == (0, False, 0)


class _Prediction(NamedTuple):
    values: Bits
    free: Array | None
    """Elements that may hold anything."""
    unwritten: Array | None = None
    fill_was_inferred: bool = False
    """Whether the value of the lost elements was taken from the failure itself."""
    moves_results: bool = False


def fit(sample: OutputSample, variant: Variant) -> Fit | None:
    for prediction in _predictions(sample, effect_of(variant)):
        found = _score(sample, variant, prediction)
        if found is not None:
            return found
    return None


def _predictions(sample: OutputSample, effect: Effect) -> Iterator[_Prediction]:
    """What the output would hold, the most exact prediction first.

    There are several where the effect loses elements, since memory that is never written may
    hold the case's starting contents, one fill value throughout, or garbage. Only what is not
    known is guessed: zeros are not unwritten where the output started as sevens, or where the model
    saw them stored.
    """
    result = sample.expected if effect.result is None else effect.result
    lost, free = effect.lost, effect.free
    if lost is None:
        # The catalogue has so many forms that one of them would often match a lone element.
        if sample.length > 1:
            yield _Prediction(result, free, moves_results=effect.moves_results)
        return
    spoilt = sample.actual[lost & sample.wrong]
    if not spoilt.size:
        return

    if sample.before is not None:
        yield _Prediction(np.where(lost, sample.before, result), free)

    middle = spoilt.size // 2
    fill = spoilt[middle : middle + 1]
    # Zero, or one byte repeated as by memset, is what we would have guessed without looking.
    is_usual_fill = fill[0] == 0 or (sample.dtype.size > 1 and len(set(fill.tobytes())) == 1)
    filled = np.where(lost, fill, result)
    if sample.unwritten is not None:
        yield _Prediction(filled, free, unwritten=lost)

    old_contents_are_known = sample.before is not None or sample.context.on_model
    # Of an output that is wrong throughout, no right result shows that a copy out took place.
    may_come_from_buffer = effect.lost_in_buffer and not lost[sample.inside].all()
    if old_contents_are_known and not may_come_from_buffer:
        return
    # An overflow, too, can turn a whole output into NaN, so that says nothing of lost elements.
    may_be_computed = (
        not is_usual_fill and lost[sample.inside].all() and not sample.is_finite(fill).all()
    )
    if not may_be_computed:
        yield _Prediction(filled, free, fill_was_inferred=not is_usual_fill)

    # Garbage is wrong nearly everywhere, and far off.
    enough = max(_LEAST_SHARE * np.count_nonzero(lost & sample.judged), 3)
    if effect.may_hold_garbage and spoilt.size >= enough:
        steps = steps_between(spoilt, sample.expected[lost & sample.wrong], sample.dtype)
        if np.median(steps) > _NOISE_ULP:
            yield _Prediction(result, lost if free is None else lost | free)


def _score(sample: OutputSample, variant: Variant, prediction: _Prediction) -> Fit | None:
    """Hold a prediction against the actual output; None if it does not fit.

    A mismatch is explained if the prediction has its value (a hit) or leaves it free (a guess).
    An error is a mismatch that is not explained, or a right element predicted to be wrong.
    """
    wrong, mismatches, unwritten = sample.wrong, sample.wrong_at.size, prediction.unwritten
    changed = prediction.values != sample.expected
    if unwritten is not None:
        changed |= unwritten
    changed &= sample.judged
    free_count = guessed = 0
    if prediction.free is not None:
        free = prediction.free & sample.judged
        changed &= ~free
        free_count, guessed = int(np.count_nonzero(free)), int(np.count_nonzero(wrong & free))
    # Judging values is slow. Most forms fail before that: on their positions, or because they move
    # the values the other way than the actual ones went.
    hits_needed = _LEAST_SHARE * mismatches - guessed
    may_hit = wrong & changed
    if np.count_nonzero(may_hit) < hits_needed:
        return None
    if np.count_nonzero(may_hit & ~sample.errs_the_other_way(prediction.values)) < hits_needed:
        return None

    predicted = np.flatnonzero(changed)
    agrees = ~mismatch_flags(
        sample.actual[predicted], prediction.values[predicted], sample.dtype, sample.pair.tolerance
    )
    if sample.unwritten is not None:
        # The model knows which elements were never written, and the prediction must say the same.
        predicted_unwritten = False if unwritten is None else unwritten[predicted]
        agrees &= sample.unwritten[predicted] == predicted_unwritten
    hits = predicted[agrees & wrong[predicted]]
    contradicted = int(np.count_nonzero(~agrees & ~wrong[predicted]))
    explained = hits.size + guessed
    errors = mismatches - explained + contradicted

    # Guesses are cheap, so where a form predicts any values, its errors are weighed against its
    # hits alone.
    weighed_against = hits.size + errors if predicted.size else mismatches
    if errors > (1 - _LEAST_SHARE) * weighed_against or explained <= variant.inferred:
        return None

    found = Fit(variant, explained, errors, guessed)
    if variant.is_certain:
        return found
    share_that_is_evidence = 1 - variant.inferred / explained
    log_chance = _log_chance_of_values(sample, prediction, hits) * share_that_is_evidence
    log_chance += _log_chance_of_places(found, int(np.count_nonzero(sample.judged)), free_count)
    return found if log_chance <= math.log(_MOST_CHANCE) else None


def _log_chance_of_values(sample: OutputSample, prediction: _Prediction, hits: Array) -> float:
    """The log of the chance that unrelated damage gives the predicted value at every hit."""
    steps = steps_between(prediction.values[hits], sample.expected[hits], sample.dtype)
    near = int(np.count_nonzero(steps <= _NOISE_ULP))
    far = hits.size - near
    if prediction.fill_was_inferred and sample.dtype.kind != "bool":
        # Any wrong formula turns one value into one other, so only distinct values are evidence.
        near, far = 0, max(min(far, np.unique(sample.expected[hits[:4096]]).size) - 1, 0)
    log_chance = near * math.log(_CHANCE_OF_NOISE) + far * math.log(_CHANCE_OF_VALUE)
    if prediction.moves_results:
        return max(log_chance, _log_chance_of_shuffle(sample, prediction.values[hits], hits))
    return log_chance


def _log_chance_of_shuffle(sample: OutputSample, predicted: Bits, hits: Array) -> float:
    """The same for a shuffle of the right results. Of two values, the wrong one is a sure guess."""
    values, counts = sample.distinct_expected

    def occurrences(bits: Bits) -> Array:
        found: Array = counts[np.minimum(np.searchsorted(values, bits), values.size - 1)]
        return found

    wrong_choices = np.maximum(sample.index.size - occurrences(sample.expected[hits]), 1)
    return float(np.log(np.minimum(occurrences(predicted) / wrong_choices, 1)).sum())


def _log_chance_of_places(found: Fit, judged: int, free: int) -> float:
    """The log of the chance that mismatches placed at random lie where the fault has them.

    That is the number of placements that would fit as well, over the number of all placements. More
    would fit the more positions are free, the more errors are forgiven and the more parameters were
    inferred. If everything is wrong, the positions are no evidence.
    """
    leeway = _log_choices(free, found.guessed) + _log_choices(judged, found.errors)
    if found.explained >= judged - found.variant.inferred:
        return leeway
    return (
        leeway
        + _log_choices(judged, found.variant.inferred)
        - _log_choices(judged, found.explained)
    )


def _log_choices(among: int, chosen: int) -> float:
    """The log of the binomial coefficient."""
    chosen = min(chosen, among)
    return math.lgamma(among + 1) - math.lgamma(chosen + 1) - math.lgamma(among - chosen + 1)
