"""Each standard on either side of each of its thresholds."""

import ml_dtypes
import numpy as np
import pytest

from ascend_opcheck import compare

TYPES = {"half": np.float16, "bfloat16": ml_dtypes.bfloat16, "float": np.float32}
BELOW, ABOVE = 0.999, 1.001


def passes(standard, dtype, golden, wrong=1, among=1):
    """The device gives 1.0 throughout; `wrong` of the float64 goldens are `golden` instead."""
    expected = np.ones(among)
    expected[:wrong] = golden
    return compare(np.ones(among, TYPES[dtype]), expected, standard=standard).passed


def golden_at(rtol, atol, share):
    """The golden above 1 at which the error is `share` of atol + rtol * golden."""
    return (1 + share * atol) / (1 - share * rtol)


@pytest.mark.parametrize(
    ("dtype", "limit"), [("half", 2**-10), ("bfloat16", 2**-7), ("float", 2**-13)]
)
def test_mere_mare(dtype, limit):
    assert passes("mere-mare", dtype, golden_at(limit, 0, BELOW))
    assert not passes("mere-mare", dtype, golden_at(limit, 0, ABOVE))
    assert passes("mere-mare", dtype, golden_at(10 * limit, 0, BELOW), among=100)
    assert not passes("mere-mare", dtype, golden_at(10 * limit, 0, ABOVE), among=100)


@pytest.mark.parametrize(
    ("standard", "dtype", "rtol", "atol", "cap"),
    [
        ("mixed-2026-07", "half", 2**-9, 2**-9, 0.1),
        ("mixed-2026-07", "bfloat16", 2**-6, 2**-6, 1),
        ("mixed-2026-07", "float", 2**-10, 2**-16, 0.01),
        ("mixed-rev2", "half", 2**-10, 2**-10, 0.1),
        ("mixed-rev2", "bfloat16", 2**-7, 2**-7, 32 * 2**-7),
        ("mixed-rev2", "float", 2**-13, 2**-13, 0.01),
    ],
)
def test_mixed(standard, dtype, rtol, atol, cap):
    assert passes(standard, dtype, golden_at(rtol, atol, BELOW))
    outside = golden_at(rtol, atol, ABOVE)
    assert not passes(standard, dtype, outside)
    assert passes(standard, dtype, outside, wrong=10, among=1000)
    assert not passes(standard, dtype, outside, wrong=11, among=1000)
    assert passes(standard, dtype, 1 + cap * BELOW, among=1000)
    assert not passes(standard, dtype, 1 + cap * ABOVE, among=1000)


def test_double_thousandth():
    assert passes("double-thousandth", "float", golden_at(1e-3, 0, BELOW))
    assert not passes("double-thousandth", "float", golden_at(1e-3, 0, ABOVE))
    assert passes("double-thousandth", "float", 0, wrong=2, among=2001)
    assert not passes("double-thousandth", "float", 0, wrong=2, among=2000)


@pytest.mark.parametrize(
    ("actual_type", "golden_type", "eps"),
    [
        (np.float32, np.float32, 2**-23),
        (np.float32, np.float64, 2**-52),
        (ml_dtypes.bfloat16, np.float32, 2**-8),
    ],
)
def test_double_thousandth_adds_an_epsilon_to_the_golden(actual_type, golden_type, eps):
    zero = np.zeros(1, golden_type)
    assert compare(np.array([0.9e-3 * eps], actual_type), zero, standard="double-thousandth")
    assert not compare(np.array([1.1e-3 * eps], actual_type), zero, standard="double-thousandth")


@pytest.mark.parametrize("standard", ["mixed-2026-07", "mixed-rev2"])
@pytest.mark.parametrize("size", [1000, 200_000], ids=["one chunk", "several"])
def test_the_mixed_cap_applies_once_at_the_largest_error(standard, size):
    expected = np.ones(size, np.float32)
    expected[-1] = 2**20  # 32 ULP are 4 here, and the relative tolerance is at least 128.
    actual = expected.copy()
    actual[0] += 0.5
    assert not compare(actual, expected, standard=standard)
    actual[-1] += 4
    assert compare(actual, expected, standard=standard)
    actual[0], actual[-1] = 1, 2**20 + 5
    result = compare(actual, expected, standard=standard)
    assert (result.passed, result.mismatches, result.first_mismatch) == (False, 1, size - 1)


def test_the_mixed_cap_is_measured_at_the_rounded_golden():
    # The golden rounds up to 1024, where 32 ULP of half are 32 and not 16.
    actual, expected = np.ones(1000, np.float16), np.ones(1000, np.float32)
    actual[0], expected[0] = 1000, 1023.9
    assert compare(actual, expected, standard="mixed-rev2")


def test_msopst():
    assert passes("msopst", "float", golden_at(0.01, 0, BELOW))
    assert not passes("msopst", "float", golden_at(0.01, 0, ABOVE))
    assert passes("msopst", "float", golden_at(0.1, 0, BELOW), wrong=5, among=100)
    assert not passes("msopst", "float", golden_at(0.1, 0, BELOW), wrong=6, among=100)
    assert not passes("msopst", "float", golden_at(0.1, 0, ABOVE), among=100)


@pytest.mark.parametrize(
    ("dtype", "rtol"), [("half", 1e-3), ("bfloat16", 1.6e-2), ("float", 1.3e-6)]
)
def test_torch(dtype, rtol):
    assert passes("torch", dtype, golden_at(rtol, 1e-5, BELOW))
    assert not passes("torch", dtype, golden_at(rtol, 1e-5, ABOVE), among=10_000)


@pytest.mark.parametrize("standard", ["msopst", "mixed-rev2", "torch"])
def test_integers_must_be_equal_under_a_standard(standard):
    expected = np.full(1000, 10**6, np.int32)
    assert not compare(
        expected + (np.arange(1000) == 5).astype(np.int32), expected, standard=standard
    )
