"""Interleave, DeInterleave, UnPad and the Sort that takes a config."""

import math

import pytest
from oracle.api_calls import Caller, as_value, breaks, values

from ascend_opcheck.ascendc.values import Struct
from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, INT8, INT64, UINT32


@pytest.mark.parametrize("dtype", [INT8, HALF, INT64])
@pytest.mark.parametrize(
    ("api", "sources", "expected"),
    [
        ("Interleave", [[1, 2, 3, 4], [5, 6, 7, 8]], [[1, 5, 2, 6], [3, 7, 4, 8]]),
        ("Interleave", [[1, 2, 3, 4], 4], [[1, None, 2, None], [3, None, 4, None]]),
        ("DeInterleave", [[1, 2, 3, 4], [5, 6, 7, 8]], [[1, 3, 5, 7], [2, 4, 6, 8]]),
        ("DeInterleave", [[1, 2, 3, 4]], [[1, 3, None, None], [2, 4, None, None]]),
    ],
)
def test_interleaving(dtype, api, sources, expected):
    call = Caller("atlas-350")
    results = call.local(dtype, 4), call.local(dtype, 4)
    call(api, *results, *(call.local(dtype, each) for each in sources), 4)
    assert list(map(values, results)) == expected


def test_what_interleave_refuses():
    for product, dst, count, code in [
        ("atlas-a2", 0, 4, "unsupported-product"),
        ("atlas-350", 0, 3, "count-alignment"),
        ("atlas-350", 2, 4, "overlap"),
    ]:
        call = Caller(product)
        tensors = [call.local(FLOAT, [1] * 4) for _ in range(4)]
        with breaks(code):
            call("Interleave", tensors[dst], *tensors[1:], count)


@pytest.mark.parametrize("product", ["atlas-a2", "atlas-350", "atlas-inference"])
def test_unpad(product):
    call = Caller(product)
    dst, source = call.local(FLOAT, 11), call.local(FLOAT, range(16))
    call("UnPad", dst, source, (0, 3), (2, 8))
    assert values(dst) == [0, 1, 2, 3, 4, 8, 9, 10, 11, 12, None]
    with breaks("unsupported-shape"):
        call("UnPad", dst, source, (0, 3), (2, 7))


@pytest.mark.parametrize("dtype", [INT8, HALF, INT64])
@pytest.mark.parametrize("descending", [False, True])
def test_sort_is_stable(dtype, descending):
    call, keys = Caller("atlas-350"), [n * 7 % 11 - 5 for n in range(40)]
    order = sorted(range(40), key=keys.__getitem__, reverse=descending)
    config = Struct("SortConfig", {"isDescend": as_value(descending)})
    dst, source, places = call.local(dtype, 40), call.local(dtype, keys), call.local(UINT32, 40)
    call("Sort", dst, places, source, 40, templates=(dtype, False, config))
    assert (values(dst), values(places)) == (sorted(keys, reverse=descending), order)

    labels, given = call.local(INT64, 40), call.local(INT64, range(100, 140))
    call("Sort", dst, labels, source, given, 40, templates=(dtype, INT64, False, config))
    assert values(labels) == [100 + place for place in order]


@pytest.mark.parametrize("keys", [[1, math.nan], [0.0, -0.0]])
def test_sort_does_not_guess_an_order(keys):
    call = Caller("atlas-350")
    with pytest.raises(NotModelled):
        call("Sort", call.local(FLOAT, 2), call.local(FLOAT, keys), 2)
