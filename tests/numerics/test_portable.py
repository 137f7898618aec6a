"""The portable functions against MPFR, and their bits against pinned digests."""

import hashlib
import math
from fractions import Fraction

import gmpy2
import numpy as np
import pytest

from ascend_opcheck.cases.inputs.draws import words
from ascend_opcheck.numerics import portable
from ascend_opcheck.numerics.dtypes import BFLOAT16, FLOAT, HALF
from ascend_opcheck.numerics.rounding import decode_wide, encode

EXACT = {
    name: getattr(gmpy2, name)
    for name in (
        "atan",
        "cos",
        "cosh",
        "erf",
        "erfc",
        "exp",
        "expm1",
        "log",
        "log1p",
        "sin",
        "sinh",
        "tanh",
    )
} | {
    "sigmoid": lambda x: 1 / (1 + gmpy2.exp(-x)),
    "softplus": lambda x: x if x > 200 else gmpy2.log1p(gmpy2.exp(x)),
}
SPECIALS = [
    0.0,
    -0.0,
    math.inf,
    -math.inf,
    math.nan,
    1.0,
    -1.0,
    1.5,
    -1.5,
    2.0**-149,
    710.0,
    -745.0,
]


def computed(name, x):
    with np.errstate(all="ignore"):
        return getattr(portable, name)(x)


def exactly(name, x):
    """MPFR's value, rounded to float64."""
    with gmpy2.context(precision=100):
        return np.array([float(EXACT[name](gmpy2.mpfr(value))) for value in x.tolist()])


def assert_accurate(name, x):
    got, true = computed(name, x), exactly(name, x)
    is_ordinary = np.isfinite(true) & (true != 0)
    np.testing.assert_array_equal(got[~is_ordinary], true[~is_ordinary])
    np.testing.assert_array_equal(np.signbit(got[true == 0]), np.signbit(true[true == 0]))
    limit = 2.0**-42 if name == "erfc" else 2.0**-48
    np.testing.assert_allclose(got[is_ordinary], true[is_ordinary], rtol=limit, atol=2.0**-1072)
    return got, true


def float32_sample(count):
    """Any pattern, then values where the functions bend, then the special ones."""
    random = words(12, 0, count)
    unit = random.astype(np.int32) / 2.0**31
    anything = decode_wide(random.astype(np.uint32), FLOAT)
    values = np.concatenate([anything, 2 * unit, 30 * unit, 800 * unit, SPECIALS])
    return values.astype(np.float32).astype(np.float64)


@pytest.mark.parametrize("name", EXACT)
def test_float32_arguments(name):
    assert_accurate(name, float32_sample(300))


@pytest.mark.parametrize("name", sorted(set(EXACT) - {"sin", "cos"}))
def test_float64_arguments(name):
    random = words(13, 0, 300)
    unit = random.view(np.int64) / 2.0**63
    anything = random.view(np.float64)
    x = [anything[np.isfinite(anything)], 1 + unit * 1e-9, unit * 1e-9, 3 * unit, 27 * unit]
    assert_accurate(name, np.concatenate([*x, [5e-324, 1.7e308]]))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [HALF, BFLOAT16])
@pytest.mark.parametrize("name", EXACT)
def test_every_16_bit_argument_gives_the_correctly_rounded_result(name, dtype):
    got, true = assert_accurate(name, decode_wide(np.arange(1 << 16, dtype=np.uint16), dtype))
    numbers = ~np.isnan(true)
    np.testing.assert_array_equal(encode(got[numbers], dtype), encode(true[numbers], dtype))


def nearest_to_multiples_of_half_pi():
    """In each binade, the float32 values that the continued fraction of 2^e 2/pi gives."""
    with gmpy2.context(precision=400):
        two_over_pi = Fraction(*map(int, (2 / gmpy2.const_pi()).as_integer_ratio()))
    return np.array(
        [
            math.ldexp((two_over_pi * Fraction(2) ** e).limit_denominator(2**24 - 1).denominator, e)
            for e in range(-23, 105)
        ]
    )


@pytest.mark.parametrize("name", ["sin", "cos"])
def test_the_hardest_float32_angles(name):
    x = nearest_to_multiples_of_half_pi()
    _, true = assert_accurate(name, np.concatenate([x, -x, [np.finfo(np.float32).max]]))
    assert np.abs(true).min() < 1e-8


def test_an_angle_that_float32_cannot_hold_is_refused():
    with pytest.raises(ValueError, match="float32"):
        portable.sin(np.array([0.1]))


@pytest.mark.parametrize("length", [0, 1, 2, 3, 7, 100, 1025])
def test_row_sums_leave_out_nothing(length):
    rows = words(14, 0, 3 * length).astype(np.int32).astype(np.float64).reshape(3, length)
    before = rows.copy()
    assert portable.row_sums(rows).tolist() == [[math.fsum(row)] for row in rows]
    np.testing.assert_array_equal(rows, before)


def test_the_order_of_a_sum_does_not_depend_on_the_layout():
    rows = (words(15, 0, 3000).view(np.int64) / 2.0**63).reshape(3, 1000)
    alone = [portable.row_sums(row)[0] for row in rows]
    assert portable.row_sums(np.asfortranarray(rows)).ravel().tolist() == alone


def test_every_bit_is_pinned():
    """Users' goldens rest on these bits, whatever the host and the NumPy version."""
    x, digest = float32_sample(2000), hashlib.sha256()
    for name in sorted(EXACT):
        result = computed(name, x)
        digest.update(np.where(np.isnan(result), 0.0, result).tobytes())
    digest.update(portable.row_sums(np.sqrt(np.arange(3003.0)).reshape(3, -1)).tobytes())
    assert digest.hexdigest()[:32] == "e50e39450e629281d2fc4fd96c81a6ea"
