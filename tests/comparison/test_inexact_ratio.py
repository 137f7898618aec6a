import numpy as np
import pytest

from ascend_opcheck import compare


@pytest.mark.parametrize(("inexact", "passes"), [(0, True), (29, True), (30, False)])
def test_it_bounds_the_elements_that_differ_at_all(inexact, passes):
    expected = np.zeros(100, np.int8)
    actual = expected + (np.arange(100) < inexact).astype(np.int8)
    assert compare(actual, expected, ulp=1, max_inexact_ratio=0.29).passed is passes


def test_it_excuses_nothing_beyond_the_tolerance():
    assert not compare(np.int8([2, 0]), np.int8([0, 0]), ulp=1, max_inexact_ratio=1)


def test_a_share_of_zero_is_a_bound_and_is_reported():
    result = compare(np.int8([1]), np.int8([0]), ulp=1, max_inexact_ratio=0)
    assert result.reasons == ("the only element is inexact; the tolerance allows 0",)
    assert str(result.tolerance) == "1 ULP, inexact ratio 0"


def test_matching_nans_do_not_dilute_it():
    expected = np.float16([1, 1, *[np.nan] * 98])
    actual = np.float16([1.001, 1, *[np.nan] * 98])
    assert not compare(actual, expected, ulp=1, max_inexact_ratio=0.1)
    assert compare(actual, expected, ulp=1, max_inexact_ratio=0.5)


def test_the_nearest_value_to_a_wider_golden_is_exact():
    golden = np.float32([0.1, 0.2, 0.3])
    nearest = golden.astype(np.float16)
    assert compare(nearest, golden, ulp=2, max_inexact_ratio=0)
    assert not compare(np.nextafter(nearest, np.float16(1)), golden, ulp=2, max_inexact_ratio=0)
