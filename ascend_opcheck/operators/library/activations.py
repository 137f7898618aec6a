"""The library's element-wise operators."""

from __future__ import annotations

import math
from collections.abc import Callable, Mapping, Sequence
from typing import Any

import numpy as np

from ascend_opcheck.comparison.tolerance import EITHER_ZERO, Tolerance
from ascend_opcheck.device.assumptions import Assumptions
from ascend_opcheck.numerics import portable
from ascend_opcheck.numerics.dtypes import Array, Bits
from ascend_opcheck.numerics.rounding import decode_wide
from ascend_opcheck.operators.computation import stream_by_element
from ascend_opcheck.operators.definition import DefaultTolerance, Draw, Operator, Settings
from ascend_opcheck.operators.library.accuracy import NEAR_ONE, float32_tolerance
from ascend_opcheck.operators.library.base import SAME_FLOAT, LibraryOperator, X, Y, rounded

_NON_FINITE = (math.inf, -math.inf, math.nan)
_FINITE_SPECIALS = (0.0, -0.0, 1.0, -1.0, 2.0**-24, -(2.0**-24), 2.0**-14, -(2.0**-14))


def _approximate(settings: Settings, assume: Assumptions) -> Tolerance:
    return float32_tolerance(settings.dtype, cancelled=NEAR_ONE)


def _exact(settings: Settings, assume: Assumptions) -> Tolerance:
    return EITHER_ZERO


def _elementwise(
    name: str,
    summary: str,
    function: Callable[..., Array],
    params: Mapping[str, Any] | None = None,
    *,
    tolerance: DefaultTolerance = _approximate,
    largest: float = 200.0,
    non_finite: Sequence[float] = _NON_FINITE,
    example_params: Mapping[str, Any] | None = None,
) -> Operator:
    """`function` takes float64 values and the parameters.

    Default inputs reach `largest`, which is past the overflow of e^x in float32. They hold those
    `non_finite` values on whose result the usual formulas agree.
    """
    specials = np.array([*non_finite, *_FINITE_SPECIALS])

    def per_element(settings: Settings, x: Bits) -> Bits:
        result = function(decode_wide(x, settings.dtype), **settings.params)
        return rounded(result, settings.dst_dtype, settings)

    def special(draw: Draw) -> Array:
        planted = specials[draw.index // 2 % specials.size]
        return np.where(draw.index % 2 == 0, planted, _ordinary(draw))

    return LibraryOperator(
        name=name,
        summary=summary,
        inputs=(X,),
        outputs=(Y,),
        reference=stream_by_element,
        per_element=per_element,
        type_pairs=SAME_FLOAT,
        tolerance=tolerance,
        params=params or {},
        example_params=example_params or {},
        input_families={
            "ordinary": {"x": _ordinary},
            "large": {"x": lambda draw: largest * draw.noise},
            "special": {"x": special},
        },
        has_fixed_operands=True,
    )


def _ordinary(draw: Draw) -> Array:
    """Up to 8, and denser near 0, where the functions bend."""
    values: Array = draw.noise * (2 + 6 * draw.noise * draw.noise)
    # A last element whose result is about 0 would hide that it was never written.
    is_last = draw.index == math.prod(draw.shape) - 1
    return np.where(is_last, 0.75 + draw.noise / 2, values)


def _gelu(x: Array, approximate: str) -> Array:
    # Both forms avoid adding 1 to a value near -1, which would lose the negative tail.
    if approximate == "tanh":
        share = portable.sigmoid(2 * math.sqrt(2 / math.pi) * (x + 0.044715 * (x * x * x)))
    else:
        share = portable.erfc(-x * math.sqrt(0.5)) / 2
    result: Array = x * share
    return result


def _softplus(x: Array, beta: float, threshold: float) -> Array:
    return np.where(x * beta > threshold, x, portable.softplus(x * beta) / beta)


def _softplus_tolerance(settings: Settings, assume: Assumptions) -> Tolerance:
    return float32_tolerance(settings.dtype, cancelled=NEAR_ONE / abs(settings.params["beta"]))


def _elu_tolerance(settings: Settings, assume: Assumptions) -> Tolerance:
    return float32_tolerance(settings.dtype, cancelled=NEAR_ONE * abs(settings.params["alpha"]))


def _clamp(x: Array, **bounds: float | None) -> Array:
    # np.clip would leave the sign of a zero to the host.
    if bounds["min"] is not None:
        x = np.where(x < bounds["min"], bounds["min"], x)
    if bounds["max"] is not None:
        x = np.where(x > bounds["max"], bounds["max"], x)
    return x


OPERATORS = (
    _elementwise(
        "Gelu",
        "x times the normal distribution function of x",
        _gelu,
        {"approximate": "none"},
        non_finite=[math.nan],
    ),
    _elementwise(
        "Silu", "x * sigmoid(x)", lambda x: x * portable.sigmoid(x), non_finite=[math.inf, math.nan]
    ),
    _elementwise("Sigmoid", "1 / (1 + e^-x)", portable.sigmoid),
    _elementwise("Tanh", "the hyperbolic tangent of x", portable.tanh),
    _elementwise("Erf", "the error function of x", portable.erf),
    _elementwise("Sin", "the sine of x", portable.sin),
    _elementwise("Cos", "the cosine of x", portable.cos),
    _elementwise("Sinh", "the hyperbolic sine of x", portable.sinh, largest=80.0),
    _elementwise("Cosh", "the hyperbolic cosine of x", portable.cosh, largest=80.0),
    _elementwise("Atan", "the arc tangent of x", portable.atan),
    _elementwise(
        "Softplus",
        "log(1 + e^(beta x)) / beta, or x where beta x is above the threshold",
        _softplus,
        {"beta": 1.0, "threshold": 20.0},
        tolerance=_softplus_tolerance,
    ),
    _elementwise(
        "LeakyRelu",
        "x if it is positive, else x * negative_slope",
        lambda x, negative_slope: np.where(x > 0, x, x * negative_slope),
        {"negative_slope": 0.01},
        tolerance=lambda settings, assume: float32_tolerance(settings.dtype),
    ),
    _elementwise(
        "Elu",
        "x if it is positive, else alpha * (e^x - 1)",
        lambda x, alpha: np.where(x > 0, x, alpha * portable.expm1(x)),
        {"alpha": 1.0},
        tolerance=_elu_tolerance,
    ),
    _elementwise(
        "Sign",
        "1 for a positive x, -1 for a negative one, else 0",
        lambda x: np.select([x > 0, x < 0], [1.0, -1.0], 0.0),
        tolerance=_exact,
        non_finite=[math.inf, -math.inf],
    ),
    _elementwise(
        "Clamp",
        "x, raised to min and then lowered to max",
        _clamp,
        {"min": None, "max": None},
        tolerance=_exact,
        non_finite=[math.inf, -math.inf],
        example_params={"min": -1, "max": 1},
    ),
)
