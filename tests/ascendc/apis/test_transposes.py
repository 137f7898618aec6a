"""Transpose and TransDataTo5HD, against the matrices on the vendor's pages."""

import pytest
from oracle.catalogue import A2, EDGE
from snippet.harness import Run, broken_rule


def transposed(values, columns):
    return [each for column in range(columns) for each in values[column::columns]]


def test_a_square_in_place():
    run = Run("Transpose(x, x);", x=("half", range(256)))
    assert run["x"] == transposed(range(256), 16)


def channels(kind, sizes="2, 3, 2, 4"):
    return f"Transpose(dst, src, tmp, {{{sizes}, TransposeType::TRANSPOSE_{kind}}});"


@pytest.mark.parametrize(("kind", "columns", "tiles"), [("NCHW2NHWC", 8, 5), ("NHWC2NCHW", 3, 7)])
def test_channels_move_within_each_image(kind, columns, tiles):
    given = {"product": A2, "src": ("float", range(48)), "dst": ("float", 48)}
    run = Run(channels(kind), tmp=("uint8", [1] * 512 * tiles), **given)
    assert run["dst"] == transposed(range(24), columns) + transposed(range(24, 48), columns)
    assert set(run["tmp"]) == {None}
    assert broken_rule(channels(kind), tmp=("uint8", 512 * tiles - 32), **given) == "out-of-bounds"


def by_address(dtype, width, params):
    return f"""uint64_t to[16], from[16];
    for (int i = 0; i < NCHW_CONV_ADDR_LIST_SIZE; i++) {{
        to[i] = dst[{width} * i].GetPhyAddr();
        from[i] = src[{width} * i].GetPhyAddr();
    }}
    TransDataTo5HD<{dtype}>(to, from, {{{params}}});"""


@pytest.mark.parametrize(
    ("dtype", "name", "width"), [("half", "half", 16), ("int32", "int32_t", 8)]
)
def test_sixteen_blocks_in_each_repeat(dtype, name, width):
    size = 16 * width
    text = by_address(name, width, "false, false, 2, 16, 16")
    run = Run(text, A2, src=(dtype, range(2 * size)), dst=(dtype, 2 * size))
    assert run["dst"] == transposed(range(size), width) + transposed(range(size, 2 * size), width)


def test_bytes_use_half_of_each_block():
    given = {"src": ("int8", [n % 128 for n in range(512)]), "dst": ("int8", 512)}
    run = Run(by_address("int8_t", 32, "true, true, 1, 0, 0"), **given)
    assert run["dst"][32:64] == [None] * 16 + [17, 49, 81, 113] * 4
    run = Run(by_address("int8_t", 32, "false, true, 1, 0, 0"), **given)
    assert run["dst"][:32] == [16, 48, 80, 112] * 4 + [None] * 16


def test_a_single_repeat_starts_one_stride_in():
    text = by_address("half", 16, "false, false, 1, 0, 1")
    run = Run(text, src=("half", range(272)), dst=("half", 256))
    assert run["dst"] == transposed(range(16, 272), 16)


def test_the_addresses_may_lie_in_tensors():
    text = """for (int i = 0; i < 16; i++) {
        to.SetValue(i, (uint64_t)x[16 * i].GetPhyAddr());
        from.SetValue(i, (uint64_t)x[16 * (15 - i)].GetPhyAddr());
    }
    TransDataTo5HD<half>(to, from, {});"""
    run = Run(text, x=("half", range(256)), to=("uint64", 16), **{"from": ("uint64", 16)})
    assert run["x"][:16] == list(range(240, -1, -16))


@pytest.mark.parametrize(
    ("product", "text", "rule"),
    [
        (A2, "Transpose(dst, src);", "unsupported-dtype"),
        (A2, channels("NCHW2NHWC", "1, 2, 3, 3"), "unsupported-shape"),
        (A2, channels("NZ2ND_0213"), "unsupported-mode"),
        (EDGE, channels("NCHW2NHWC"), "unsupported-product"),
        (A2, by_address("float", 4, ""), "misaligned"),
        (A2, by_address("float", 8, "false, false, 2, 60000, 0"), "out-of-bounds"),
        (A2, "uint64_t a[2] = {0, 0}; TransDataTo5HD<float>(a, a, {});", "out-of-bounds"),
    ],
)
def test_refusals(product, text, rule):
    given = {"src": ("float", 256), "dst": ("float", 256), "tmp": ("uint8", 4096)}
    assert broken_rule(text, product=product, **given) == rule
