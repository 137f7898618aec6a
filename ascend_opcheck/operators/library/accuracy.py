"""Default tolerances: what computing in float32 and rounding to the output's type can cost."""

from __future__ import annotations

from ascend_opcheck.comparison.tolerance import EXACT, Tolerance
from ascend_opcheck.numerics.dtypes import FLOAT, DType

_ONE_ROUNDING = 2.0**-24
# Room for a formula of a few steps. The worst is e^(x - max), which turns an error of one rounding
# in an argument near 100 into a hundred of them.
_FORMULA_ERROR = 256 * _ONE_ROUNDING
# Reached by rows of 2^18. A tolerance that kept growing would accept anything for long rows.
_LARGEST_SUM_ERROR = 2.0**-6

NEAR_ONE = 1 / 8
"""The `cancelled` of a formula such as e^x - 1 or 1 + erf(x). It allows 32 roundings of a 1."""


def float32_tolerance(
    dtype: DType, *, terms: int = 0, cancelled: float = 0.0, steps_at_one: int = 0
) -> Tolerance:
    """For a result that is computed in float32, and stored as `dtype`.

    A sum of `terms` numbers, in any order, is off by at most that many roundings of the sum of
    their magnitudes. Where numbers of opposite signs meet, the error follows their magnitude
    (`cancelled`) and not the result's, so it goes into `atol`. So do `steps_at_one` steps of
    `dtype` at the value 1.
    """
    if not dtype.is_float:
        return EXACT
    error = _FORMULA_ERROR + min(terms * _ONE_ROUNDING, _LARGEST_SUM_ERROR)
    step = 2.0**-dtype.fraction_bits
    # A device may flush subnormal float32 values to zero.
    underflow = max(2 * step * 2.0**dtype.min_exponent, 2.0 ** (FLOAT.min_exponent + 1))
    return Tolerance(
        # Two steps let a kernel round one intermediate value to the output's type.
        rtol=_two_digits(error + 2 * step),
        atol=_two_digits(error * cancelled + steps_at_one * step + underflow),
    )


def _two_digits(value: float) -> float:
    return float(f"{value:.2g}")
