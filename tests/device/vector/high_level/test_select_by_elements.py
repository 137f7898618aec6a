"""The Select whose mask has an element for each value."""

import pytest
from oracle.api_calls import Caller, breaks, values

from ascend_opcheck.numerics.dtypes import BOOL, FLOAT, HALF, INT16, INT32, UINT8

SOURCE = list(range(32))
# Two rows of 32, of which only the first 16 of each are used.
MASK = [index % 3 for index in range(64)]
USED = MASK[:16] + MASK[32:48]


@pytest.mark.parametrize("product", ["atlas-a2", "atlas-350", "atlas-inference"])
@pytest.mark.parametrize(("dtype", "mask_type"), [(HALF, BOOL), (FLOAT, INT16), (HALF, INT32)])
def test_zero_takes_the_first_source(product, dtype, mask_type):
    call = Caller(product)
    dst, source, scratch = call.local(dtype, 32), call.local(dtype, SOURCE), call.local(UINT8, 2048)
    rest = (call.local(mask_type, MASK), scratch, (2, 16, 32))
    call("Select", dst, source, -1.0, *rest, templates=[dtype, mask_type, False])
    assert values(dst) == [-1 if flag else x for x, flag in zip(SOURCE, USED, strict=True)]
    call("SelectWithBytesMask", source, -1.0, source, *rest)
    assert values(source) == [x if flag else -1 for x, flag in zip(SOURCE, USED, strict=True)]


@pytest.mark.parametrize(
    ("product", "shape", "is_spoiled"),
    [
        ("atlas-a2", (2, 16, 32), True),
        ("atlas-a2", (1, 32, 32), False),
        ("atlas-350", (2, 16, 32), False),
    ],
)
def test_a_mask_with_longer_rows_is_worked_in(product, shape, is_spoiled):
    call = Caller(product)
    source, mask = call.local(HALF, SOURCE), call.local(UINT8, MASK)
    call("Select", source, source, 0.0, mask, call.local(UINT8, 1024), shape)
    assert (None in values(mask)) == is_spoiled


@pytest.mark.parametrize(
    ("dtype", "mask_type", "shape", "code", "words"),
    [
        (INT16, UINT8, (2, 16, 32), "unsupported-dtype", "Select on"),
        (HALF, HALF, (2, 16, 32), "unsupported-dtype", "Select's mask"),
        (HALF, UINT8, (2, 16, 16), "unsupported-shape", "the mask 2 by 16"),
        (HALF, UINT8, (2, 8, 32), "unsupported-shape", "the source is 2 by 8"),
        (HALF, INT16, (1, 32, 16), "unsupported-shape", "the mask 1 by 16"),
        (HALF, UINT8, (1, 16, 32), "unsupported-shape", "has 32 elements"),
        (HALF, UINT8, (2, 16, 64), "out-of-bounds", "reads"),
    ],
)
def test_what_is_refused(dtype, mask_type, shape, code, words):
    call = Caller()
    source, mask = call.local(dtype, SOURCE), call.local(mask_type, MASK)
    with breaks(code, words):
        call("Select", source, source, 0, mask, call.local(UINT8, 1024), shape)
