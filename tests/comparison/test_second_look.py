"""The figures that decide nothing: relative error, cosine, tolerance used and other standards."""

import math

import numpy as np
import pytest

from ascend_opcheck import compare
from ascend_opcheck.comparison import pair
from ascend_opcheck.comparison.standards import STANDARDS


@pytest.fixture
def small_chunks(monkeypatch):
    monkeypatch.setattr(pair, "CHUNK_BYTES", 256)
    monkeypatch.setattr(pair, "_SEGMENT_BYTES", 1024)


@pytest.mark.parametrize("dtype", [np.float16, np.float32, np.int32])
def test_the_figures_of_a_worked_example(dtype):
    result = compare(np.array([3, 4, 1], dtype), np.array([4, 3, 0], dtype), rtol=0.5, atol=2)
    assert result.passed
    assert result.max_relative_error == pytest.approx(1 / 3)
    assert result.cosine == pytest.approx(24 / (5 * math.sqrt(26)))
    assert result.tolerance_used == pytest.approx(1 / 2)
    assert result.standards_met is None


def test_equal_chunks_count_towards_the_cosine_and_nans_do_not(small_chunks):
    expected = np.ones(1001, np.float32)
    expected[7] = np.nan
    actual = expected.copy()
    actual[990:1000] = -1
    result = compare(actual, expected)
    assert result.cosine == pytest.approx(0.98)
    assert (result.max_relative_error, result.tolerance_used) == (2, None)


def test_what_has_no_figure_gets_none():
    ones = np.ones(4, np.float32)
    assert compare(ones * 0, ones).cosine is None
    assert compare(ones * np.nan, ones, ulp=1).tolerance_used is None
    assert compare(ones * np.nan, ones).max_relative_error is None
    assert compare(ones > 0, ones < 0).cosine is None
    assert compare(np.full(4, 1e300), np.full(4, -1e300)).cosine is None
    assert (compare(ones, ones).cosine, compare(ones, ones, ulp=2).tolerance_used) == (1, 0)


@pytest.mark.parametrize(
    "tolerance",
    [{"ulp": 900}, {"rtol": 1e-4}, {"atol": 1e-4}, *({"standard": s} for s in STANDARDS)],
)
def test_more_than_all_of_the_tolerance_is_used_just_when_an_element_fails(tolerance):
    expected = np.float32([0.5, 1.5, 30])
    results = [compare(expected + np.float32(10.0**-e), expected, **tolerance) for e in range(8)]
    assert {result.tolerance_used > 1 for result in results} == {True, False}
    assert all((result.tolerance_used > 1) == (result.mismatches > 0) for result in results)


@pytest.mark.parametrize("noise", [1e-7, 1e-5, 3e-4, 3e-3, 1])
@pytest.mark.parametrize("spoilt", [1, 30, 2000])
def test_the_standards_met_are_those_that_pass_when_asked_for(small_chunks, noise, spoilt):
    expected = np.random.default_rng(0).uniform(1, 2, 2000).astype(np.float32)
    actual = expected.copy()
    actual[:spoilt] += np.float32(2 * noise)
    passing = tuple(name for name in STANDARDS if compare(actual, expected, standard=name))
    assert compare(actual, expected).standards_met == passing


def test_a_large_pass_is_read_once_and_a_failure_gets_the_figures(monkeypatch):
    monkeypatch.setattr(pair, "_ALWAYS_MEASURED_UP_TO", 100)
    expected = np.ones(101, np.float32)
    passed, failed = (compare(expected * 1.25, expected, rtol=rtol) for rtol in (0.5, 0.1))
    assert (passed.max_relative_error, passed.cosine, passed.tolerance_used) == (None, None, 0.5)
    assert (failed.max_relative_error, failed.cosine) == (0.25, pytest.approx(1))


@pytest.mark.parametrize(("shape", "count"), [((5, 7), None), ((3, 50, 300), None), ((70, 9), 301)])
def test_the_picture_marks_each_cell_by_its_elements(small_chunks, shape, count):
    wrong = np.random.default_rng(0).random(shape) < 0.05
    wrong[..., :4] = True
    picture = compare(wrong.astype(np.int32), np.zeros(shape, np.int32), count=count).picture
    marks = np.where(wrong, "x", ".").ravel()
    marks[count or marks.size :] = " "
    marks = marks.reshape(-1, shape[-1])
    down, across = picture.rows_per_cell, picture.columns_per_cell
    assert len(picture.cells) == math.ceil(len(marks) / down) <= 64
    for line, cells in enumerate(picture.cells):
        assert len(cells) == math.ceil(shape[-1] / across) <= 128
        for column, cell in enumerate(cells):
            seen = set(marks[line * down :][:down, column * across :][:, :across].ravel()) - {" "}
            assert cell == (":" if len(seen) == 2 else "".join(seen) or " ")
