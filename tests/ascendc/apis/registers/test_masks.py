"""Calls on mask registers, against lists of bits."""

import random

import pytest
from oracle.bench import packed
from snippet.on_registers import on_pointers, on_registers

from ascend_opcheck.device.rules import DeviceError

_generator = random.Random(0)
A, B, C = ([_generator.randrange(2) for _ in range(256)] for _ in range(3))
BITS = list(zip(A, B, C, strict=True))
MERGED = [bit for k in range(0, 256, 4) for bit in A[k : k + 4] + B[k : k + 4]]


def result_of(text, store="StoreAlign(py, m);"):
    loads = "MaskReg a, b, c; LoadAlign(a, px); LoadAlign(b, px + 32); LoadAlign(c, px + 64);"
    return on_pointers(loads + text + store, x=("uint8", packed(A + B + C)), y=("uint8", 32))["y"]


@pytest.mark.parametrize(
    ("names", "operands", "expected"),
    [
        ("And MaskAnd", "(m, a, b, c)", [a & b & c for a, b, c in BITS]),
        ("Or MaskOr", "(m, a, b, c)", [(a | b) & c for a, b, c in BITS]),
        ("Xor MaskXor", "(m, a, b, c)", [(a ^ b) & c for a, b, c in BITS]),
        ("Not MaskNot", "(m, a, c)", [(1 - a) & c for a, b, c in BITS]),
        ("Select MaskSel", "(m, a, b, c)", [a if c else b for a, b, c in BITS]),
        ("Move MaskMov", "(m, a, c)", [a & c for a, b, c in BITS]),
        ("Move", "(m, a)", A),
        ("Pack MaskPack", "(m, a)", A[::2] + [0] * 128),
        ("Pack", "<HighLowPart::HIGHEST>(m, a)", [0] * 128 + A[::2]),
        ("UnPack MaskUnPack", "(m, a)", [bit for a in A[:128] for bit in (a, 0)]),
        ("UnPack", "<HighLowPart::HIGHEST>(m, a)", [bit for a in A[128:] for bit in (a, 0)]),
        ("Interleave MaskInterleave", "<float>(m, c, a, b)", MERGED[:256]),
        ("Interleave", "<float>(c, m, a, b)", MERGED[256:]),
        ("DeInterleave MaskDeInterleave", "<int8_t>(m, c, a, b)", (A + B)[::2]),
        ("DeInterleave", "<half>(c, m, a, b)", [bit for k, bit in enumerate(A + B) if k % 4 > 1]),
        (
            "LoadAlign",
            "<uint8_t, MaskDist::DIST_US>(m, px + 16)",
            [A[128 + k // 2] for k in range(256)],
        ),
        ("LoadAlign", "<uint8_t, MaskDist::DIST_DS>(m, px)", (A + B)[::2]),
        ("LoadAlign", "(m, px, CreateAddrReg<uint8_t>(1, 32))", B),
    ],
)
def test_each_call(names, operands, expected):
    for name in names.split():
        assert result_of(f"{name}{operands};") == packed(expected)


def test_a_packed_store_keeps_the_even_bits():
    stored = result_of("", "StoreAlign<uint8_t, MaskDist::DIST_PACK>(py + 16, a);")
    assert stored == [None] * 16 + packed(A[::2])


def test_a_mask_from_the_bits_of_a_register():
    text = """RegTensor<uint32_t> r; LoadAlign(r, (__ubuf__ uint32_t*)px);
    MaskGenWithRegTensor<uint32_t, %d>(m, r);"""
    assert result_of(text % 1) == packed(A[64 + k // 4] for k in range(256))
    with pytest.raises(DeviceError, match="mask-range"):
        result_of(text % 32)


@pytest.mark.parametrize(
    ("call", "expected"),
    [
        ("And(m, m, two, all)", [1, 0, 0, 0]),
        ("Or(m, m, two, all)", [1, 1, None, None]),
        ("Or(m, m, all, all)", [1, 1, 1, 1]),
        ("Not(m, m, all)", [0, 1, None, None]),
        ("Interleave<float>(m, two, m, two)", [1, 1, 0, 1, None, 0]),
    ],
)
def test_an_undefined_bit_spreads_only_where_it_decides(call, expected):
    text = f"""MaskReg two = CreateMask<float, MaskPattern::VL2>(); Compares(m, rx, 5, all);
    {call}; Duplicate(r, 1, m);"""
    assert on_registers(text, "float", x=("float", [5, 6]))["out"][: len(expected)] == expected
