"""The calls that fill and rearrange, against plain Python lists and the vendor's examples."""

import pytest
from oracle.catalogue import A2, EDGE, NEWEST
from snippet.harness import Run, broken_rule


@pytest.mark.parametrize(("dtype", "per_block"), [("int8", 32), ("half", 16), ("int64", 4)])
def test_brcb_fills_a_block_with_each_element(dtype, per_block):
    run = Run("Brcb(dst, src, 2, {2, 16});", src=(dtype, range(16)), dst=(dtype, 32 * per_block))
    assert run["dst"] == [each for n in range(16) for each in [n] * per_block + [None] * per_block]


def test_brcb_ignores_the_mask_and_spreads_only_its_own_undefined_elements():
    text = "Duplicate(src, 3.0f, 7); SetVectorMask<float>(1); Brcb(dst, src, 1, {1, 8});"
    run = Run(text, A2, src=("float", 8), dst=("float", 64))
    assert (run["dst"], run.warnings) == ([3] * 56 + [None] * 8, [])


@pytest.mark.parametrize("product", [A2, NEWEST])
@pytest.mark.parametrize("dtype", ["int16", "half", "int32", "float"])
@pytest.mark.parametrize("count", [1, 9, 64, 300])
def test_create_vec_index_counts_up(product, dtype, count):
    run = Run(
        f"CreateVecIndex(dst, src.GetValue(0), {count});",
        product,
        src=(dtype, [-7]),
        dst=(dtype, count + 1),
    )
    assert run["dst"] == [*range(-7, count - 7), None]


@pytest.mark.parametrize("product", [A2, NEWEST])
def test_create_vec_index_numbers_lanes_and_not_places(product):
    text = "uint64_t mask[2] = {0x102, 0}; CreateVecIndex(dst, 10, mask, 2, 2, 3);"
    written = enumerate(Run(text, product, dst=("int32", 48))["dst"])
    assert {at: value for at, value in written if value} == {1: 11, 16: 18, 25: 75, 40: 82}


def test_create_vec_index_rounds_half_at_each_addition():
    # Halves from 2048 on are even, so 1921 + 128 gives 2048, and the lane then stays one short.
    run = Run("CreateVecIndex(dst, (half)1793, 385);", dst=("half", 385))
    assert run["dst"][::128] == [1793, 1921, 2048, 2176]


@pytest.mark.parametrize(
    ("product", "dtype", "call", "rule"),
    [
        (A2, "float", "Brcb(x, x, 1, {1, 8})", "overlap"),
        (A2, "float", "Brcb(x, y, 1, {0, 8})", "repeat-range"),
        (A2, "float", "Brcb(x, y, 5, {1, 8})", "out-of-bounds"),
        (A2, "int8", "Brcb(x, y, 1, {1, 8})", "unsupported-dtype"),
        (EDGE, "half", "Brcb(x, y, 1, {1, 8})", "unsupported-product"),
        (A2, "uint32", "CreateVecIndex(x, 0u, 8)", "unsupported-dtype"),
        (A2, "int32", "CreateVecIndex(x, 0, 257)", "out-of-bounds"),
    ],
)
def test_refusals(product, dtype, call, rule):
    assert (
        broken_rule(call + ";", product=product, x=(dtype, [0] * 256), y=(dtype, [0] * 256)) == rule
    )
