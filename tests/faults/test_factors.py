import numpy as np
import pytest

from ascend_opcheck import compare


def softmax(x, extra_in_sum=0.0):
    return np.exp(x) / (np.exp(x).sum(axis=-1, keepdims=True) + x.dtype.type(extra_in_sum))


@pytest.fixture
def x():
    return np.random.default_rng(0).uniform(-2, 2, (6, 13))


@pytest.mark.parametrize("dtype", [np.float16, np.float32])
def test_padding_in_a_sum_scales_one_row_or_each(x, dtype):
    actual, expected = softmax(x.astype(np.float32), 3).astype(dtype), softmax(x).astype(dtype)
    (one,) = compare(actual[0], expected[0]).diagnosis
    (each,) = compare(actual, expected).diagnosis
    factor = float(one.evidence.split("every result is ")[1].split()[0])
    assert (one.fault, each.fault) == ("scale-factor", "scale-factor")
    assert factor == pytest.approx(np.exp(x[0]).sum() / (np.exp(x[0]).sum() + 3), rel=2e-3)
    assert "78 of 78 mismatches: each failing row is off by a factor of its own" in each.evidence
    assert compare(actual.ravel(), expected.ravel()).diagnosis == ()


def test_a_factor_is_found_in_the_few_rows_that_have_one(x):
    expected = x.astype(np.float32)
    actual = expected * np.float32([[1], [1], [1.001], [1], [1], [1]])
    (finding,) = compare(actual, expected).diagnosis
    assert finding.evidence.endswith("each failing row is off by a factor of its own, 1.001")


def test_what_is_nearly_a_factor_gets_no_cause(x):
    expected = x.astype(np.float16)
    towards_zero = (expected.view(np.uint16) - 1).view(np.float16)
    another_formula = (np.tanh(x / 2) * 2).astype(np.float16)
    by_column = (x * np.linspace(1.1, 2, 13)).astype(np.float16)
    for actual in (towards_zero, another_formula, by_column):
        assert compare(actual, expected).diagnosis == ()
    assert compare(expected[:, :2] * expected[:, 2:3], expected[:, :2]).diagnosis == ()


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int32])
@pytest.mark.parametrize("fill", [777, -100])
def test_a_filled_buffer_that_was_added_to(x, dtype, fill):
    expected = (x * 100).astype(dtype)
    (finding,) = compare(expected + dtype(fill), expected).diagnosis
    assert finding.fault == "added-to-old"
    assert f"off by {fill}," in finding.evidence


@pytest.mark.parametrize("offset", [0.37, 2.37, 1])
def test_other_offsets_are_no_starting_contents(x, offset):
    expected = x.astype(np.float32)
    assert compare(expected + np.float32(offset), expected).diagnosis == ()


@pytest.mark.parametrize("operator", ["Abs", "Running"])
def test_the_cases_own_starting_contents_were_added(causes_on_device, operator):
    case = (
        f"op: {operator}\ndtype: float\ncount: 40\nspecials: none\ninputs:\n  dst: {{start: 0.3}}"
    )
    added = causes_on_device(case, lambda golden, dst: golden + dst, inputs=["dst"])
    assert added == ["added-to-old"]
    assert causes_on_device(case, lambda golden: golden + 777) == []
