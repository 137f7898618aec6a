"""Faults that multiply every result by one factor, or add something to it."""

from __future__ import annotations

from collections.abc import Iterator
from functools import partial

import numpy as np

from ascend_opcheck.faults.fault import Variant, fault
from ascend_opcheck.faults.sample import OutputSample
from ascend_opcheck.numerics.dtypes import Array, Bits
from ascend_opcheck.numerics.rounding import decode_wide, encode, spacing

_PLANTED_FACTOR = 31 / 32
"""As from a mean of 31 elements that is taken over 32."""
_CLEAR_STEPS = 3
"""A factor nearer to 1 than this many ULP could be rounding."""
_UNEXPLAINED = 0.01
"""The share of an element's error that a factor may leave over, for the kernel's own noise."""
_LEAST_DISTINCT = 3
"""Any wrong formula turns one value into one other, so equal values are no evidence."""


def _values(sample: OutputSample, bits: Bits) -> Array:
    return decode_wide(bits, sample.dtype)


def _rounded_like_actual(sample: OutputSample, predicted: Array, leeway: Array) -> Bits:
    """The prediction, but the actual value wherever that lies within rounding of it.

    The kernel rounds at other steps than we do, so even a true cause does not give its very bits.
    """
    leeway = leeway + spacing(np.nan_to_num(predicted), sample.dtype)
    is_near = np.abs(_values(sample, sample.actual) - predicted) <= leeway
    result = np.where(is_near, sample.actual, encode(predicted, sample.dtype))
    return np.where(sample.inside, result, sample.expected)


def _sorted_by_group(groups: Array, values: Array) -> Array:
    """As `np.lexsort`, but quicker, since equal values may come in any order."""
    by_value = np.argsort(values)
    order: Array = by_value[np.argsort(groups[by_value], kind="stable")]
    return order


def _median_by_group(groups: Array, values: Array, size: int) -> Array:
    """For each of `size` groups its middle value, or NaN if it has none."""
    order = _sorted_by_group(groups, values)
    members = np.bincount(groups, minlength=size)
    middle = np.cumsum(members) - members + members // 2
    medians = np.full(size, np.nan)
    medians[members > 0] = values[order][middle[members > 0]]
    return medians


def _distinct_per_group(groups: Array, values: Array, size: int) -> Array:
    order = _sorted_by_group(groups, values)
    groups, values = groups[order], values[order]
    is_new = np.ones(groups.size, bool)
    is_new[1:] = (groups[1:] != groups[:-1]) | (values[1:] != values[:-1])
    return np.bincount(groups[is_new], minlength=size)


def _factors(sample: OutputSample, groups: Array) -> Array | None:
    """Each group's factor, if most mismatches lie in groups that clearly have one.

    A group is a row, or the whole output. Zeros and subnormals have too few digits to tell a
    factor, so only normal values are asked.
    """
    dtype, size = sample.dtype, int(groups[-1]) + 1
    is_telling = sample.inside & sample.judged
    for bits in (sample.actual, sample.expected):
        magnitude = bits & dtype.magnitude_mask
        is_telling &= (magnitude >= dtype.min_normal) & (magnitude < dtype.infinity)
    expected = _values(sample, sample.expected[is_telling])
    ratios = _values(sample, sample.actual[is_telling]) / expected
    factors = _median_by_group(groups[is_telling], ratios, size)
    is_clear = np.abs(factors - 1) > _CLEAR_STEPS * 2.0**-dtype.fraction_bits
    is_clear &= _distinct_per_group(groups[is_telling], expected, size) >= _LEAST_DISTINCT
    if 2 * np.count_nonzero(is_clear[groups[sample.wrong]]) <= sample.wrong_at.size:
        return None
    return np.nan_to_num(factors, nan=1.0)


def _scaled(sample: OutputSample, factor: Array) -> Bits:
    expected = _values(sample, sample.expected)
    noise = _UNEXPLAINED * np.minimum(np.abs(factor), np.abs(factor - 1)) * np.abs(expected)
    rounding = np.abs(factor) * spacing(np.nan_to_num(expected), sample.dtype)
    return _rounded_like_actual(sample, factor * expected, noise + rounding)


def _factor_text(factor: float) -> str:
    """With enough digits to tell it from 1."""
    return f"{factor:.4g}" if abs(factor - 1) > 0.01 else f"{factor:.7g}"


@fault(
    "scale-factor",
    "check what divides or multiplies the results: a sum must leave out the padding, a mean must "
    "divide by the true length, and eps and each scale must be applied once",
    "add inputs whose results are not all 0",
)
def scale_factor(sample: OutputSample) -> Iterator[Variant]:
    """Every result, or every result of a row, is off by one common factor."""
    if not sample.dtype.is_float:
        return
    if not sample.observed:
        planted = _PLANTED_FACTOR * _values(sample, sample.expected[sample.inside])
        yield Variant(
            "every result is 3% too small", lambda: sample.spread(encode(planted, sample.dtype))
        )
        return
    overall = _factors(sample, np.zeros(sample.index.size, np.intp))
    if overall is not None:
        detail = f"every result is {_factor_text(overall[0])} times the right one"
        yield Variant(detail, partial(_scaled, sample, overall), inferred=1)
    if sample.columns is None:
        return
    _, rows = np.unique(sample.index // sample.columns, return_inverse=True)
    by_row = _factors(sample, rows)
    if by_row is not None:
        failing = by_row[np.unique(rows[sample.wrong])]
        lowest, highest = _factor_text(failing.min()), _factor_text(failing.max())
        extent = lowest if lowest == highest else f"from {lowest} to {highest}"
        detail = f"each failing row is off by a factor of its own, {extent}"
        yield Variant(detail, partial(_scaled, sample, by_row[rows]), inferred=failing.size)


def _added(sample: OutputSample, old: Bits) -> Bits:
    if not sample.dtype.is_float:
        return sample.spread((sample.expected + old)[sample.inside])
    expected = _values(sample, sample.expected)
    total = expected + _values(sample, old)
    if not sample.observed:
        return sample.spread(encode(total, sample.dtype)[sample.inside])
    return _rounded_like_actual(sample, total, spacing(np.nan_to_num(expected), sample.dtype))


def _likely_fill(sample: OutputSample) -> int | None:
    """The whole number by which the results are too large, if a host might fill a buffer with it.

    An offset with a fraction comes from a wrong formula, and one of 1 from a rounding or an index.
    """
    actual, expected = (
        _values(sample, bits[sample.wrong]) for bits in (sample.actual, sample.expected)
    )
    is_finite = np.isfinite(actual - expected)
    actual, expected = actual[is_finite], expected[is_finite]
    if np.unique(expected).size < _LEAST_DISTINCT:
        return None
    fill = round(float(np.median(actual - expected)))
    if not 1 < abs(fill) < 2 ** (sample.dtype.bits - 1):
        return None
    if sample.dtype.is_float and abs(fill) <= _CLEAR_STEPS * np.median(
        spacing(actual, sample.dtype)
    ):
        return None
    return fill


@fault(
    "added-to-old",
    "clear the output before an atomic add or a running sum goes into it, and call SetAtomicNone() "
    "before a plain copy",
    "give the output starting contents that are not 0",
)
def added_to_old(sample: OutputSample) -> Iterator[Variant]:
    """The results are added to the output's starting contents, and do not replace them."""
    dtype = sample.dtype
    if dtype.kind == "bool":
        return
    if sample.before is not None:
        yield Variant("the starting contents were added", partial(_added, sample, sample.before))
    elif sample.observed and not sample.context.on_model and (fill := _likely_fill(sample)):
        old = (
            encode(np.array([float(fill)]), dtype)
            if dtype.is_float
            else dtype.array(fill & dtype.all_ones)
        )
        detail = f"every result is off by {fill}, as if the output had held that before"
        yield Variant(detail, partial(_added, sample, old), inferred=1)
