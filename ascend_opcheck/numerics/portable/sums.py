"""Sums in a fixed order: of an array's rows, and of a polynomial's terms."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascend_opcheck.numerics.dtypes import Array


def row_sums(values: Array) -> Array:
    """The sums along the last axis, which is kept with a size of 1.

    A row's second half is added to its first until one element is left, so the error grows only
    with the logarithm of the length.
    """
    if values.shape[-1] == 0:
        return np.zeros((*values.shape[:-1], 1))
    while (length := values.shape[-1]) > 1:
        half = length // 2
        folded = values[..., :half] + values[..., half : 2 * half]
        if length % 2:
            folded[..., -1] += values[..., -1]
        values = folded
    return values


def row_means(values: Array) -> Array:
    means: Array = row_sums(values) / values.shape[-1]
    return means


def polynomial(x: Array, coefficients: Sequence[float]) -> Array:
    """By Horner's rule. The constant term comes first."""
    total = np.full_like(x, coefficients[-1])
    for coefficient in reversed(coefficients[:-1]):
        total *= x
        total += coefficient
    return total
