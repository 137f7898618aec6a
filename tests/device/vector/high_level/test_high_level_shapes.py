"""Broadcast, Arange, Sum, Mean and Fill."""

import itertools
import math

import numpy as np
import pytest
from oracle.api_calls import Caller, breaks, values

from ascend_opcheck.device.sync.queues import Pool
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, INT8, INT16, INT32, INT64, UINT8


def broadcast(product, dtype, old, new, axis, api="Broadcast"):
    call = Caller(product)
    dst, src = call.local(dtype, math.prod(new) + 1), call.local(dtype, range(math.prod(old)))
    call(api, dst, src, new, old, templates=(dtype, len(new), axis))
    return values(dst)


@pytest.mark.parametrize("product", ["atlas-a2", "atlas-350"])
@pytest.mark.parametrize("dtype", [INT8, HALF, INT32])
@pytest.mark.parametrize(
    ("old", "new", "axis"),
    [((16, 1), (16, 16), 1), ((3, 1), (3, 5), 1), ((1, 32), (3, 32), 0), ((1, 1), (2, 3), 0)],
)
def test_broadcast(product, dtype, old, new, axis):
    places = itertools.product(*map(range, new))
    expected = [row % old[0] * old[1] + column % old[1] for row, column in places]
    assert broadcast(product, dtype, old, new, axis) == [*expected, None]


def test_broadcast_of_one_axis_and_of_nothing():
    assert broadcast("atlas-a2", FLOAT, (1,), (3,), 0, "BroadCast") == [0, 0, 0, None]
    assert broadcast("atlas-a2", FLOAT, (1, 8), (0, 8), 0) == [None]


def test_shapes_that_a_product_cannot_broadcast():
    assert broadcast("atlas-350", FLOAT, (1, 2), (2, 2), 1) == [0, 1, 0, 1, None]
    for product, old, new, axis, words in [
        ("atlas-350", (2, 2), (2, 4), 1, "only an axis of size 1"),
        ("atlas-a2", (1, 8), (2, 8), 1, "axis 0 grows"),
        ("atlas-a2", (1, 7), (2, 7), 0, "axis 1 must be a multiple"),
        ("atlas-inference", (7, 1), (7, 8), 1, "axis 0 must be a multiple"),
    ]:
        with breaks("unsupported-shape", words):
            broadcast(product, FLOAT, old, new, axis)


def test_broadcast_in_place():
    def in_place(product, old, axis, *scratch_bytes):
        call = Caller(product)
        tensor = call.local(FLOAT, range(64))
        scratch = [call.local(UINT8, size) for size in scratch_bytes]
        call("Broadcast", tensor, tensor, (8, 8), old, *scratch, templates=(FLOAT, 2, axis))
        return values(tensor)

    assert in_place("atlas-350", (1, 8), 0) == [*range(8)] * 8
    assert in_place("atlas-a2", (8, 1), 1, 256) == sorted([*range(8)] * 8)
    with breaks("overlap"):
        in_place("atlas-a2", (8, 1), 1, 224)
    with breaks("overlap"):
        in_place("atlas-350", (8, 1), 1)


@pytest.mark.parametrize("dtype", [INT16, INT32, INT64, HALF, FLOAT])
def test_arange(dtype):
    call = Caller("atlas-350")
    dst = call.local(dtype, 301)
    call("Arange", dst, -7, 3, 300)
    assert values(dst) == [*range(-7, 893, 3), None]


@pytest.mark.parametrize(("count", "written"), [(5, 5), (9, 16)])
def test_a_long_arange_fills_its_last_block_on_atlas_a2(count, written):
    call = Caller()
    dst = call.local(FLOAT, 24)
    call("ArithProgression", dst, 0.5, 0.25, count)
    assert values(dst) == [0.5 + n / 4 for n in range(written)] + [None] * (24 - written)


def test_sum_and_mean_skip_the_padding():
    call = Caller()
    dst, src = call.local(HALF, 3), call.local(HALF, [1, 2, 3, *[99] * 13, 4, 5, 6])
    call("Sum", dst, src, (2, 16, 3))
    assert values(dst) == [6, 15, None]
    call("Mean", dst, src, call.local(UINT8, 32), (2, 16, 3))
    assert values(dst) == [2, 5, None]
    call("Sum", dst, src, (2, 16, 4))
    assert values(dst) == [105, None, None]
    for params in [(2, 3, 3), (2, 16, 17), (1, 16, 0)]:
        with breaks("unsupported-shape"):
            call("Sum", dst, src, params)


def test_only_a_long_row_needs_scratch_space():
    call = Caller()
    operands = (call.local(FLOAT, 1), call.local(FLOAT, [1] * 72), call.local(UINT8, 0))
    call("Sum", *operands, (1, 64, 64))
    assert values(operands[0]) == [64]
    with breaks("buffer-too-small"):
        call("Sum", *operands, (1, 72, 65))


def test_a_sum_is_rounded_once():
    row = np.random.default_rng(0).uniform(-100, 100, 1000).astype(np.float32).tolist()
    call = Caller()
    dst = call.local(FLOAT, 1)
    call("Sum", dst, call.local(FLOAT, row), (1, 1000, 1000))
    assert values(dst) == [np.float32(math.fsum(row))]


@pytest.mark.parametrize(("templates", "mean"), [((), math.inf), ((HALF, FLOAT), 40000)])
def test_a_mean_overflows_where_its_sum_does(templates, mean):
    call = Caller()
    dst = call.local(HALF, 1)
    call("Mean", dst, call.local(HALF, [40000] * 2), (1, 16, 2), templates=templates)
    assert values(dst) == [mean]


@pytest.mark.parametrize("api", ["Fill", "InitGlobalMemory", "InitOutput"])
def test_fill(api):
    call = Caller()
    tensor = call.in_global(FLOAT, 8)
    call(api, tensor.at(1), 5, 1.5)
    assert values(tensor) == [None, *[1.5] * 5, None, None]
    with breaks("out-of-bounds"):
        call(api, tensor, 9, 0)


def test_only_init_output_lacks_a_barrier():
    def twice(api, second_value):
        call = Caller(races=True)
        tensor = call.in_global(FLOAT, 8)
        call(api, tensor, 8, 0)
        call(api, tensor, 8, second_value)
        return call.warnings

    assert twice("Fill", 1) == []
    assert twice("InitOutput", 0) == ["same-bytes-race"]
    with breaks("race"):
        twice("InitOutput", 1)


def test_fill_copies_from_the_bytes_that_the_next_buffer_gets():
    def then(next_call):
        call = Caller(races=True)
        Pool(call.core, "the pipe").init_pipe()
        first, second = call.in_global(FLOAT, 8), call.in_global(FLOAT, [1] * 8)
        call("Fill", first, 8, 0)
        next_call(call, second)
        return values(second)

    assert then(lambda call, tensor: call("Fill", tensor, 8, 0)) == [0] * 8
    with breaks("race", "Fill on V writes"):
        then(lambda call, tensor: call("Fill", tensor, 8, 1))
    with breaks("race", "DataCopy on MTE2 writes"):
        then(lambda call, tensor: call("DataCopy", call.local(FLOAT, 8), tensor, 8))
