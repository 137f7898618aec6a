"""The calls that fill and rearrange, against plain Python lists and the vendor's examples."""

import pytest
from oracle.catalogue import A2, EDGE, INFERENCE, NEWEST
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


def test_copy_takes_columns_of_rows():
    run = Run(
        "Copy(dst, src, 3, 2, {1, 1, 1, 300});", A2, src=("float", range(2403)), dst=("float", 11)
    )
    assert run["dst"] == [0, 1, 2, *[None] * 5, 2400, 2401, 2402]
    assert Run("Copy(dst, src, 3);", src=("int8", range(4)), dst=("int8", 4))["dst"] == [
        0,
        1,
        2,
        None,
    ]


@pytest.mark.parametrize("product", [A2, NEWEST])
def test_in_counter_mode_copy_moves_the_count_in_every_repeat(product):
    text = """SetMaskCount();
              SetVectorMask<int32_t, MaskMode::COUNTER>(70);
              Copy<int32_t, false>(dst, src, MASK_PLACEHOLDER, 2, {1, 2, 9, 1});
              SetMaskNorm();
              ResetMask();"""
    run = Run(text, product, src=("int32", range(160)), dst=("int32", 144))
    rows = [[8 * repeat + n // 8 * 16 + n % 8 for n in range(70)] for repeat in range(2)]
    assert (run["dst"], run.warnings) == ([*rows[0], None, None, *rows[1], None, None], [])


@pytest.mark.parametrize("product", [A2, NEWEST])
def test_gather_counts_bytes_from_its_base(product):
    order = [n * 37 % 200 for n in range(150)]
    given = {"src": ("half", range(204)), "at": ("uint32", [2 * n for n in order])}
    run = Run("Gather(dst, src, at, 8, 150);", product, dst=("half", 151), **given)
    assert run["dst"] == [*(n + 4 for n in order), None]
    run = Run("Gather(dst, src, at, 0, 2, 2, 1);", product, dst=("half", 18), **given)
    assert run["dst"] == [*order[:2], *[None] * 14, *order[128:130]]


def test_gather_needs_its_offsets_but_not_its_values():
    given = {"src": ("float", 8), "at": ("uint32", 8), "dst": ("float", 2)}
    text = (
        "src.SetValue(1, 5.0f); at.SetValue(0, 4); at.SetValue(1, 0); Gather(dst, src, at, 0, N);"
    )
    assert Run(text.replace("N", "2"), **given)["dst"] == [5, None]
    assert broken_rule(text.replace("N", "3"), **given) == "uninitialized-read"


@pytest.mark.parametrize(("offset", "rule"), [(2, "misaligned"), (32, "out-of-bounds")])
@pytest.mark.parametrize("api", ["Gather", "Scatter"])
def test_bad_offsets(api, offset, rule):
    given = {"src": ("float", range(8)), "at": ("uint32", [offset]), "dst": ("float", 8)}
    assert broken_rule(f"{api}(dst, src, at, 0, 1);", **given) == rule


def test_the_limits_of_gather_on_each_product():
    given = {"src": ("half", 70000), "at": ("uint32", [1 << 17]), "dst": ("half", 1)}
    Run("Gather(dst, src, at, 0, 1);", A2, **given)
    assert broken_rule("Gather(dst, src, at, 0, 1);", **given) == "out-of-bounds"
    given = {"src": ("float", [1]), "at": ("uint32", [0] * 16384), "dst": ("float", 16384)}
    Run("Gather(dst, src, at, 0, 16384);", **given)
    assert broken_rule("Gather(dst, src, at, 0, 16384);", product=A2, **given) == "repeat-range"


def test_scatter_leaves_a_contested_element_undefined():
    given = {"src": ("int32", [1, 2, 3, 4]), "at": ("uint32", [8, 0, 4, 4])}
    assert Run("Scatter(dst, src, at, 4, 4);", dst=("int32", [9] * 5), **given)["dst"] == [
        9,
        2,
        None,
        1,
        9,
    ]


def test_gatherb_reverses_blocks():
    given = {"src": ("uint16", range(128)), "at": ("uint32", range(224, -1, -32))}
    run = Run("Gatherb(dst, src, at, 1, {1, 8});", A2, dst=("uint16", 128), **given)
    assert run["dst"] == [16 * block + n for block in range(7, -1, -1) for n in range(16)]


@pytest.mark.parametrize(
    ("pattern", "first", "step"),
    [(1, 0, 2), (2, 1, 2), (3, 0, 4), (4, 1, 4), (5, 2, 4), (6, 3, 4), (7, 0, 1)],
)
def test_gather_mask_packs_a_built_in_pattern_in_place(pattern, first, step):
    text = f"""uint64_t kept = 0;
               GatherMask(x, x, {pattern}, false, 0, {{1, 4, 8, 0}}, kept);
               out.SetValue(0, kept);"""
    run = Run(text, A2, x=("uint32", range(256)), out=("uint64", 1))
    assert run["out"] == [256 // step]
    assert run["x"][: 256 // step] == list(range(first, 256, step))
    assert run.device.masks.register == 0


@pytest.mark.parametrize(
    ("product", "offered"),
    [(A2, [*range(70), *range(32, 102)]), (INFERENCE, [*range(64), *range(32, 38)])],
)
def test_gather_mask_in_counter_mode(product, offered):
    text = "uint64_t kept = 0; GatherMask(dst, src, bits, true, 70, {1, 2, 4, 0}, kept);"
    given = {"src": ("float", range(128)), "bits": ("uint32", [0x99999999] * 3)}
    expected = [n for n in offered if n % 4 in (0, 3)]
    run = Run(text, product, dst=("float", len(expected) + 1), **given)
    assert run["dst"] == [*expected, None]


def test_gather_mask_needs_only_the_bits_of_its_lanes():
    text = """CreateVecIndex(x, 0.0f, 5);
              Compares(bits.ReinterpretCast<uint8_t>(), x, 2.0f, CMPMODE::GT, 64);
              uint64_t kept = 0;
              GatherMask(dst, x, bits, true, N, {1, 1, 8, 8}, kept);"""
    given = {"product": A2, "x": ("float", 64), "bits": ("uint32", 8), "dst": ("float", 3)}
    assert Run(text.replace("N,", "5,"), **given)["dst"] == [3, 4, None]
    assert broken_rule(text.replace("N,", "6,"), **given) == "uninitialized-read"


@pytest.mark.parametrize(
    ("product", "dtype", "call", "rule"),
    [
        (A2, "float", "Brcb(x, x, 1, {1, 8})", "overlap"),
        (A2, "float", "Brcb(x, y, 1, {0, 8})", "repeat-range"),
        (A2, "float", "Brcb(x, y, 5, {1, 8})", "out-of-bounds"),
        (A2, "int8", "Brcb(x, y, 1, {1, 8})", "unsupported-dtype"),
        (EDGE, "half", "Brcb(x, y, 1, {1, 8})", "unsupported-product"),
        (A2, "float", "Copy(x, y, 8)", "unsupported-product"),
        (A2, "float", "Copy(x, y, 8, 1, {1, 1, 4096, 8})", "repeat-range"),
        (A2, "uint32", "Gather(x, x, y, 0, 8)", "overlap"),
        (A2, "uint32", "Scatter(x, y, y, 0, 8)", "unsupported-product"),
        (A2, "half", "uint64_t n = 0; GatherMask(x, y, 8, false, 0, {}, n)", "unsupported-mode"),
        (A2, "half", "uint64_t n = 0; GatherMask(x, y, y, false, 0, {}, n)", "unsupported-dtype"),
        (A2, "uint32", "CreateVecIndex(x, 0u, 8)", "unsupported-dtype"),
        (A2, "int32", "CreateVecIndex(x, 0, 257)", "out-of-bounds"),
    ],
)
def test_refusals(product, dtype, call, rule):
    assert (
        broken_rule(call + ";", product=product, x=(dtype, [0] * 256), y=(dtype, [0] * 256)) == rule
    )
