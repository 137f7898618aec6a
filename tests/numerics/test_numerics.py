from fractions import Fraction

import ml_dtypes
import numpy as np
import pytest
from hypothesis import given
from hypothesis import strategies as st

from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import BFLOAT16, E4M3FN, E5M2, FLOAT, HALF, dtype_named
from ascend_opcheck.numerics.literals import parse_value
from ascend_opcheck.numerics.rounding import decode, encode, value_text
from ascend_opcheck.numerics.spans import Spans
from ascend_opcheck.numerics.ulp import steps_between

SMALL_FLOATS = {
    HALF: np.float16,
    BFLOAT16: ml_dtypes.bfloat16,
    E4M3FN: ml_dtypes.float8_e4m3fn,
    E5M2: ml_dtypes.float8_e5m2,
}


def every_pattern(dtype):
    return np.arange(1 << dtype.bits).astype(dtype.storage)


@pytest.mark.parametrize("dtype", SMALL_FLOATS, ids=str)
def test_every_pattern_decodes_as_ml_dtypes_has_it(dtype):
    bits = every_pattern(dtype)
    with np.errstate(invalid="ignore"):
        theirs = bits.view(SMALL_FLOATS[dtype]).astype(np.float32)
    ours = decode(bits, dtype)
    np.testing.assert_array_equal(ours, theirs)
    assert (np.signbit(ours) == (bits >= dtype.sign_bit)).all()


@pytest.mark.parametrize("dtype", SMALL_FLOATS, ids=str)
def test_values_on_and_beside_each_midpoint_round_to_nearest_even(dtype):
    low = every_pattern(dtype)[: dtype.max_finite]
    middle = (decode(low, dtype).astype(np.float64) + decode(low + 1, dtype)) / 2
    assert (encode(np.nextafter(middle, 0), dtype) == low).all()
    assert (encode(middle, dtype) == low + low % 2).all()
    assert (encode(np.nextafter(middle, np.inf), dtype) == low + 1).all()


@pytest.mark.parametrize(
    ("text", "dtype", "pattern"),
    [
        # Through float64 each of these would become a tie, and round down.
        ("1.00048828125000000000000001", "half", 0x3C01),
        ("1.000000059604644775390625000001", "float", 0x3F800001),
        ("1.00390625000000000000001", "bf16", 0x3F81),
        ("65519.999", "half", 0x7BFF),
        ("1e-999999999", "half", 0),
        ("-1e-30", "half", 0x8000),
        ("0x1p-24", "half", 1),
        ("eps", "float", 0x34000000),
        ("min", "half", 0xFBFF),
        ("snan", "half", 0x7C01),
        ("min", "int8_t", 0x80),
        ("1e3", "int16", 1000),
        ("9007199254740993", "int64", 2**53 + 1),
    ],
)
def test_a_value_is_rounded_once_from_its_text(text, dtype, pattern):
    assert parse_value(text, dtype_named(dtype)) == pattern


@pytest.mark.parametrize(
    ("text", "dtype"),
    [
        ("65520", "half"),
        ("1e999999999", "float"),
        ("128", "int8"),
        ("-1", "uint8"),
        ("2", "bool"),
        ("1.5", "int32"),
        ("nan", "int32"),
        ("0x7C00", "half"),
        ("1_000", "int32"),
        ("١", "int32"),
        (".", "float"),
    ],
)
def test_a_value_that_the_type_lacks_is_refused(text, dtype):
    with pytest.raises(OpcheckError):
        parse_value(text, dtype_named(dtype))


@given(st.sampled_from([HALF, BFLOAT16, FLOAT]), st.integers(0, 2**31))
def test_a_printed_value_reads_back_as_its_pattern(dtype, number):
    pattern = number % dtype.infinity | dtype.sign_bit * (number % 3 == 0)
    assert parse_value(value_text(pattern, dtype), dtype) == pattern


def test_distance_counts_the_values_in_between():
    finite = every_pattern(E5M2)[np.isfinite(decode(every_pattern(E5M2), E5M2))]
    values = [Fraction(float(value)) for value in decode(finite, E5M2)]
    rank = {value: position for position, value in enumerate(sorted(set(values)))}
    ranks = np.array([rank[value] for value in values])
    first, second = np.repeat(finite, finite.size), np.tile(finite, finite.size)
    assert (steps_between(first, second, E5M2) == np.abs(ranks[:, None] - ranks).ravel()).all()


@given(st.lists(st.booleans(), min_size=1, max_size=40), st.data())
def test_spans_keep_their_flags(flags, data):
    start = data.draw(st.integers(0, len(flags) - 1))
    kept = Spans.of(np.array(flags)).flags(start, len(flags))
    assert flags[start:] == ([True] * (len(flags) - start) if kept is None else kept.tolist())
