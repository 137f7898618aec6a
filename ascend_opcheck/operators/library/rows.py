"""Softmax, the norms and SwiGlu: operators that give a row for each row."""

from __future__ import annotations

import math
from collections.abc import Mapping
from typing import Any

import numpy as np

from ascend_opcheck.numerics.dtypes import FLOAT, Array
from ascend_opcheck.numerics.portable import exp, log, row_means, row_sums, sigmoid
from ascend_opcheck.operators.definition import Draw, Fill, InputFamily, Shape
from ascend_opcheck.operators.library.accuracy import NEAR_ONE
from ascend_opcheck.operators.library.row_inputs import (
    LARGE,
    TINY,
    Places,
    scaled,
    shifted,
    with_peaks,
)
from ascend_opcheck.operators.library.row_operator import RowOperator, RowOutput


def _row_max(x: Array) -> Array:
    # Adding 0 turns -0 into +0. Which of the two NumPy finds depends on the processor.
    largest: Array = x.max(axis=-1, keepdims=True) + 0.0
    return largest


def _softmax(x: Array) -> Array:
    powers = exp(x - _row_max(x))
    y: Array = powers / row_sums(powers)
    return y


def _log_softmax(x: Array) -> Array:
    below_max = x - _row_max(x)
    y: Array = below_max - log(row_sums(exp(below_max)))
    return y


def _log_softmax_cancelled(x: Array) -> Array:
    """The logarithm is of a sum near 1, and a kernel may first add it to the maximum."""
    magnitude: Array = 1 + np.abs(x.max(axis=-1, keepdims=True, initial=-np.inf)) / 64
    return magnitude


def _logits(draw: Draw) -> Array:
    places = Places.of(draw)
    # 0.7 for each bit of the length is about its logarithm.
    peak = 0.7 * places.length.bit_length() + draw.noise / 2
    return np.where(places.is_peak, peak, 2 * places.scale * draw.noise - 1)


def _spread_logits(draw: Draw) -> Array:
    """Anything but the true maximum, subtracted from such a row, overflows."""
    return np.where(Places.of(draw).is_peak, 120.0, 20 * draw.noise)


def _masked_logits(draw: Draw) -> Array:
    """A third of each row is -inf, as under an attention mask, and every fourth row has a NaN."""
    places = Places.of(draw)
    is_masked = ((places.row + places.column) % 3 == 1) & ~places.is_peak
    is_nan = places.is_peak & (places.row % 4 == 2)
    return np.select([is_masked, is_nan], [-np.inf, np.nan], _logits(draw))


# In float32, e^x overflows above 89 and is 0 below -104.
_SOFTMAX_INPUTS: dict[str, InputFamily] = {
    "ordinary": {"x": _logits},
    "large": {"x": shifted(_logits, 100)},
    "negative": {"x": shifted(_logits, -120)},
    "spread": {"x": _spread_logits},
    "tiny": {"x": scaled(_logits, TINY)},
    "special": {"x": _masked_logits},
}


def _rstd(x: Array, eps: float) -> Array:
    rstd: Array = 1 / np.sqrt(row_means(x * x) + eps)
    return rstd


def _layer_norm(x: Array, gamma: Array, beta: Array, eps: float) -> Array:
    centred = x - row_means(x)
    y: Array = centred * _rstd(centred, eps) * gamma + beta
    return y


def _layer_norm_cancelled(x: Array, gamma: Array, beta: Array, eps: float) -> Array:
    """The mean is subtracted before the row is scaled, and beta is added afterwards."""
    scaled_mean = row_means(np.abs(x)) * _rstd(x - row_means(x), eps)
    magnitude: Array = scaled_mean * np.abs(gamma) + np.abs(beta)
    return magnitude


def _statistic(length: int, params: Mapping[str, Any]) -> Shape:
    return (1,)


def _activations(draw: Draw) -> Array:
    """The mean is not 0, but it is small enough for a variance by E[x^2] - E[x]^2."""
    places = Places.of(draw)
    peak = 3 + math.sqrt(places.length) + draw.noise
    values: Array = np.where(places.is_peak, peak, 2 * draw.noise + 0.5) * places.scale
    # The peak of a very short row could otherwise be close to all of its other values.
    return np.where(places.is_peak | (places.length > 8), values, draw.noise - 1)


def _with_zero_rows(draw: Draw) -> Array:
    """Row 0 is all zeros, where only `eps` prevents a division by 0. Row 2 has a NaN."""
    return np.where(Places.of(draw).row % 4 == 0, 0.0, with_peaks(_activations, np.nan)(draw))


def _gamma(draw: Draw) -> Array:
    """Of either sign, and never so near 0 that it would hide a column."""
    gamma: Array = draw.noise + np.copysign(0.5, draw.noise)
    return gamma


def _norm_inputs(**weights: Fill) -> dict[str, InputFamily]:
    rows = {
        "ordinary": _activations,
        "large": scaled(_activations, LARGE),
        "tiny": scaled(_activations, TINY),
        "special": _with_zero_rows,
    }
    return {name: {"x": fill, **weights} for name, fill in rows.items()}


def _swiglu(x: Array) -> Array:
    gate, value = np.split(x, 2, axis=-1)
    y: Array = gate * sigmoid(gate) * value
    return y


def _gates(draw: Draw) -> Array:
    """Never so near 0 that a product would hide its other factor."""
    values: Array = 4 * draw.noise + np.copysign(0.25, draw.noise)
    return values


OPERATORS = (
    RowOperator(
        "Softmax",
        "e^x over its sum along dim",
        [RowOutput("y", _softmax)],
        _SOFTMAX_INPUTS,
        {"dim": -1},
    ),
    RowOperator(
        "LogSoftmax",
        "the logarithm of the softmax along dim",
        # PyTorch's CPU operator rounds the sum, which may be near 1, to the output's type.
        [RowOutput("y", _log_softmax, cancelled=_log_softmax_cancelled, steps_at_one=1)],
        _SOFTMAX_INPUTS,
        {"dim": -1},
    ),
    RowOperator(
        "RmsNorm",
        "x * rstd * gamma, where rstd is 1 / sqrt(mean(x^2) + eps) of each row",
        [
            RowOutput("y", lambda x, gamma, eps: x * _rstd(x, eps) * gamma),
            RowOutput("rstd", lambda x, gamma, eps: _rstd(x, eps), _statistic, FLOAT),
        ],
        _norm_inputs(gamma=_gamma),
        {"eps": 1e-6},
        weights=["gamma"],
    ),
    RowOperator(
        "LayerNorm",
        "(x - mean) * rstd * gamma + beta, where rstd is 1 / sqrt(variance + eps) of each row",
        [
            RowOutput("y", _layer_norm, cancelled=_layer_norm_cancelled),
            RowOutput(
                "mean",
                lambda x, gamma, beta, eps: row_means(x),
                _statistic,
                FLOAT,
                cancelled=lambda x, gamma, beta, eps: row_means(np.abs(x)),
            ),
            RowOutput(
                "rstd", lambda x, gamma, beta, eps: _rstd(x - row_means(x), eps), _statistic, FLOAT
            ),
        ],
        _norm_inputs(gamma=_gamma, beta=lambda draw: draw.noise),
        {"eps": 1e-5},
        weights=["gamma", "beta"],
    ),
    RowOperator(
        "SwiGlu",
        "Silu of the first half of x along dim, times its second half",
        [
            RowOutput(
                "y",
                _swiglu,
                lambda length, params: (length // 2,),
                is_summed=False,
                cancelled=lambda x: NEAR_ONE * np.abs(np.split(x, 2, axis=-1)[1]),
            )
        ],
        {
            "ordinary": {"x": _gates},
            "large": {"x": scaled(_gates, 32)},
            "special": {"x": with_peaks(_gates, 0.0, np.nan)},
        },
        {"dim": -1},
        length_multiple=2,
    ),
)
