"""The DataCopy that takes SliceInfo, against the page's example and NumPy's own slicing."""

import numpy as np
import pytest
from oracle.api_calls import Caller, breaks, values

from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.numerics.dtypes import FLOAT, INT16, INT64

# The page's example: two bursts of 24 from the first and last rows of a 3 by 87 tensor.
SPARSE = [(16, 70, 7, 3, 87), (0, 2, 1, 1, 3)]
DENSE = [(0, 47, 0, 3, 48), (0, 1, 0, 1, 2)]
PICKED = [row * 87 + column for row in (0, 2) for column in (*range(16, 40), *range(47, 71))]


def copy(call, dst, src, dst_slices, src_slices):
    call("SliceInfo::DataCopy", dst, src, sum(dst_slices, ()), sum(src_slices, ()), len(src_slices))


@pytest.mark.parametrize("product", ["atlas-a2", "atlas-350"])
def test_the_pages_example_there_and_back(product):
    call = Caller(product)
    local, back = call.local(FLOAT, 96), call.in_global(FLOAT, 3 * 87)
    copy(call, local, call.in_global(FLOAT, range(3 * 87)), DENSE, SPARSE)
    assert values(local) == PICKED
    copy(call, back, local, SPARSE, DENSE)
    assert values(back) == [index if index in PICKED else None for index in range(3 * 87)]


def test_three_dimensions_with_gaps_on_both_sides():
    call = Caller()
    source = np.arange(4 * 7 * 21).reshape(4, 7, 21)
    local = call.local(INT16, 2 * 5 * 32)
    written = [(16, 31, 0, 1, 32), (0, 4, 1, 1, 5), (0, 1, 0, 1, 2)]
    read = [(3, 18, 0, 1, 21), (0, 6, 2, 1, 7), (1, 3, 1, 1, 4)]
    copy(call, local, call.in_global(INT16, source.ravel()), written, read)
    expected = np.full((2, 5, 32), None)
    expected[:, ::2, 16:] = source[1::2, ::3, 3:19]
    assert values(local) == expected.ravel().tolist()


def test_one_dimension_needs_no_shape():
    call = Caller()
    local = call.local(FLOAT, 16)
    copy(call, local, call.in_global(FLOAT, range(20)), [(0, 15, 0, 1, 0)], [(1, 19, 3, 1, 0)])
    assert values(local) == [*range(1, 9), *range(12, 20)]


@pytest.mark.parametrize(
    ("written", "read", "code", "words"),
    [
        (DENSE, [(16, 71, 7, 3, 87), SPARSE[1]], "copy-range", "not a whole number of bursts"),
        (DENSE, [(40, 94, 7, 3, 87), SPARSE[1]], "copy-range", "endIndex of global is 94"),
        (DENSE, [SPARSE[0], (0, 2, 1, 2, 3)], "copy-range", "burstLen of an outer"),
        (DENSE, [SPARSE[0], (0, 4000, 0, 1, 4001)], "copy-range", "rows is 4001"),
        ([(0, 47, 0, 6, 48), DENSE[1]], SPARSE, "copy-range", "differ in burstLen"),
        (DENSE * 5, SPARSE * 5, "copy-range", "dimValue is 10"),
        ([(0, 47, 0, 3, 49), DENSE[1]], SPARSE, "misaligned", "inside a 32-byte block"),
        (DENSE, [SPARSE[0], (1, 3, 1, 1, 3)], "out-of-bounds", "reads"),
    ],
)
def test_slices_that_break_a_rule(written, read, code, words):
    call = Caller()
    with breaks(code, words):
        copy(call, call.local(FLOAT, 128), call.in_global(FLOAT, range(3 * 87)), written, read)


@pytest.mark.parametrize(
    ("product", "dtype", "code"),
    [("atlas-a2", INT64, "unsupported-dtype"), ("atlas-training", FLOAT, "unsupported-product")],
)
def test_types_and_products(product, dtype, code):
    call = Caller(product)
    with breaks(code):
        copy(call, call.local(dtype, 96), call.in_global(dtype, 3 * 87), DENSE, SPARSE)


@pytest.mark.parametrize(
    ("product", "read", "words"),
    [
        ("atlas-a2", [SPARSE[0], (0, 2, 0, 1, 3)], "different numbers"),
        ("atlas-a2", [(16, 70, 7, 3, 0), SPARSE[1]], "shape kept in its tensor"),
        ("atlas-inference", SPARSE, "not whole blocks"),
    ],
)
def test_what_the_page_leaves_open_is_not_modelled(product, read, words):
    call = Caller(product)
    with pytest.raises(NotModelled, match=words):
        copy(call, call.local(FLOAT, 96), call.in_global(FLOAT, 3 * 87), DENSE, read)
