"""The element-wise high-level APIs, against their definitions in MPFR."""

import itertools
import math

import gmpy2
import numpy as np
import pytest
from gmpy2 import mpfr
from oracle.api_calls import Caller, values
from oracle.library_formulas import gelu, sigmoid

from ascend_opcheck.device.vector.high_level.functions import FUNCTIONS
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, INT8, INT32, INT64, UINT8, UINT16

INF, NAN = math.inf, math.nan
SPECIALS = [0.0, -0.0, 1.0, -1.0, 0.5, -0.5, 2.0, -2.0, 3.0, -3.0, 100.0, INF, -INF, NAN]


def faster_gelu_v2(x):
    clipped = min(abs(mpfr("0.7071") * x), mpfr("1.769"))
    sign = -1 if x < 0 else 1
    return x * (sign * (mpfr("-0.1444") * (clipped - mpfr("1.769")) ** 2 + 0.5) + 0.5)


SAME_NAME = "Log Log2 Log10 Sin Cos Tan Asin Acos Atan Sinh Cosh Tanh Asinh Acosh Atanh Erf Erfc"
UNARY = {
    **{api: getattr(gmpy2, api.lower()) for api in SAME_NAME.split()},
    "Frac": lambda x: x - gmpy2.rint_trunc(x),
    "Sign": lambda x: mpfr(int(x > 0) - int(x < 0)),
    "Sigmoid": sigmoid,
    "Silu": lambda x: x * sigmoid(x),
    "Gelu": lambda x: gelu(x, "tanh"),
    "FasterGelu": lambda x: x / (1 + gmpy2.exp(mpfr("-1.702") * x)),
    "FasterGeluV2": faster_gelu_v2,
}
BINARY = {"Power": lambda x, y: x**y, "Fmod": gmpy2.fmod}


def samples(dtype, seed):
    """Values near 1, where the functions bend, and then any bit patterns."""
    rng = np.random.default_rng(seed)
    moderate = np.concatenate([rng.uniform(-1, 1, 100), rng.uniform(-12, 12, 100)])
    anything = rng.integers(0, 1 << dtype.bits, 200).astype(dtype.storage).view(dtype.native)
    return [*moderate.astype(dtype.native).tolist(), *anything.tolist()]


def assert_rounded_once(dst, formula, *operands):
    with gmpy2.context(precision=300):
        exact = [formula(*map(mpfr, each)) for each in zip(*operands, strict=True)]
    # By way of float64, as documented. It matters where Silu halves a subnormal, almost exactly.
    with gmpy2.context(gmpy2.ieee(dst.dtype.bits)):
        expected = [repr(float(mpfr(float(value)))) for value in exact]
    assert list(map(repr, values(dst))) == expected


def test_every_function_has_a_test():
    assert set(FUNCTIONS) == {*UNARY, *BINARY, "Swish", "ClampMin", "ClampMax", "Clamp"}


@pytest.mark.parametrize("dtype", [HALF, FLOAT])
@pytest.mark.parametrize("api", UNARY)
def test_unary(api, dtype):
    call, inputs = Caller(), SPECIALS + samples(dtype, 0)
    dst = call.local(dtype, len(inputs))
    call(api, dst, call.local(dtype, inputs), len(inputs))
    assert_rounded_once(dst, UNARY[api], inputs)


@pytest.mark.parametrize("dtype", [HALF, FLOAT])
@pytest.mark.parametrize("api", BINARY)
def test_binary(api, dtype):
    pairs = [*itertools.product(SPECIALS, repeat=2)]
    pairs += zip(samples(dtype, 1), samples(dtype, 2), strict=True)
    call, (a, b) = Caller(), map(list, zip(*pairs, strict=True))
    dst = call.local(dtype, len(a))
    call(api, dst, call.local(dtype, a), call.local(dtype, b))
    assert_rounded_once(dst, BINARY[api], a, b)


@pytest.mark.parametrize("dtype", [HALF, FLOAT])
def test_swish(dtype):
    call, inputs = Caller(), SPECIALS + samples(dtype, 3)
    dst = call.local(dtype, len(inputs))
    call("Swish", dst, call.local(dtype, inputs), len(inputs), 1.75)
    assert_rounded_once(dst, lambda x: x / (1 + gmpy2.exp(-1.75 * x)), inputs)


def test_power_takes_a_scalar_on_either_side():
    call = Caller()
    dst, src = call.local(FLOAT, 3), call.local(FLOAT, [-2, 3, 4])
    call("Power", dst, src, 3.0)
    assert values(dst) == [-8, 27, 64]
    call("Power", dst, 2.0, src, call.local(UINT8, 32), 2)
    assert values(dst) == [0.25, 8, 64]


@pytest.mark.parametrize("dtype", [INT8, UINT16, INT32])
def test_integer_powers_wrap_and_truncate(dtype):
    numbers = [n for n in (-100, -3, -2, -1, 0, 1, 2, 3, 7, 127) if n >= dtype.lowest]
    pairs = list(itertools.product(numbers, repeat=2))
    call = Caller("atlas-350")
    dst = call.local(dtype, len(pairs))
    call("Power", dst, *(call.local(dtype, side) for side in zip(*pairs, strict=True)))
    exact = [x ** abs(y) if y >= 0 or abs(x) == 1 else 0 for x, y in pairs]
    assert dst.bits.tolist() == [number % 2**dtype.bits for number in exact]


def test_sign_of_integers():
    call = Caller("atlas-350")
    dst = call.local(INT64, 3)
    call("Sign", dst, call.local(INT64, [-(2**63), 0, 2**40]))
    assert values(dst) == [-1, 0, 1]


def test_the_clamps():
    call = Caller("atlas-350")
    dst, src = call.local(HALF, 4), call.local(HALF, [-INF, 1, 5, NAN])
    call("ClampMin", dst, src, 2.0, 4)
    assert str(values(dst)) == "[2.0, 2.0, 5.0, nan]"
    call("ClampMax", dst, src, call.local(UINT8, 32), 2.0, 4)
    assert str(values(dst)) == "[-inf, 1.0, 2.0, nan]"
    call("Clamp", dst, src, call.local(HALF, [0, 9, 0, 0]), 4.0, 4)
    assert str(values(dst)) == "[0.0, 4.0, 4.0, nan]"


def test_half_results_saturate_where_the_product_does():
    call = Caller("atlas-inference")
    dst = call.local(HALF, 2)
    call("Sinh", dst, call.local(HALF, [-20, 20]))
    assert values(dst) == [-65504, 65504]
    assert call.chip.assume.touched == {"high_level_accuracy": "float64"}


@pytest.mark.parametrize(
    ("level", "expected"),
    [(0, math.exp(-1.5)), (2, math.exp(-2) * (1 + 0.5 + 0.125)), (15, math.exp(-1.5))],
)
def test_exp_by_its_series(level, expected):
    call = Caller()
    dst = call.local(FLOAT, 1)
    call("Exp", dst, call.local(FLOAT, [-1.5]), 1, templates=(FLOAT, level))
    assert values(dst) == [pytest.approx(expected, rel=1e-7)]


@pytest.mark.parametrize(("dtype", "addend"), [(HALF, -1), (FLOAT, 5)])
def test_axpy_with_scratch_space_keeps_the_whole_product(dtype, addend):
    call, factor = Caller(), 1 + 2**-5
    dst, source = call.local(dtype, [addend]), call.local(HALF, [1 + 2**-6])
    call("Axpy", dst, source, factor, call.local(UINT8, 256), 1)
    assert values(dst) == [addend + factor * (1 + 2**-6)]
