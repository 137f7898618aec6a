"""Mathematics on float64 arrays that gives the same bits on every host and NumPy version.

A host's `exp` or `sin` may differ in the last bit from another's, and NumPy chooses its order of
summation by version and processor. These routines use only operations that IEEE 754 defines
exactly (+, -, *, /, sqrt, and scaling by a power of two), in a fixed order. Changing a constant or
an order here can change users' goldens.

Each function is within 2^-48 of the true value, relatively, and `erfc` is within 2^-42. Like
NumPy's own, they may warn of overflow or invalid values unless called under `np.errstate`.
"""

from ascend_opcheck.numerics.portable.error_function import erf, erfc
from ascend_opcheck.numerics.portable.exponential import (
    cosh,
    exp,
    expm1,
    log,
    log1p,
    sigmoid,
    sinh,
    softplus,
    tanh,
)
from ascend_opcheck.numerics.portable.sums import row_means, row_sums
from ascend_opcheck.numerics.portable.trigonometric import atan, cos, sin

__all__ = [
    "atan",
    "cos",
    "cosh",
    "erf",
    "erfc",
    "exp",
    "expm1",
    "log",
    "log1p",
    "row_means",
    "row_sums",
    "sigmoid",
    "sin",
    "sinh",
    "softplus",
    "tanh",
]
