"""RegTraitNumTwo: 64 lanes of 64 bits, under the mask of 32-bit lanes."""

import pytest
from snippet.on_registers import on_pointers

from ascend_opcheck.device.rules import DeviceError, NotModelled

X = [(k - 40) << 33 for k in range(64)]
_ = None


def on_pairs(text, x=X):
    lines = f"""RegTensor<int64_t, RegTraitNumTwo> a, r; RegTensor<float> single;
    uint32_t count = 50; MaskReg fifty = UpdateMask<int64_t, RegTraitNumTwo>(count);
    LoadAlign(a, px); {text} StoreAlign(py, r, all);"""
    return on_pointers(lines, x=("int64", x), y=("int64", 64))["y"]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Add(r, a, a, fifty);", [2 * x for x in X[:50]] + [0] * 14),
        ("Move(r, a);", X),
        ("Arange(r, 5);", list(range(5, 69))),
        (
            "Compares<int64_t, CMPMODE::LT>(m, a, 0, all); Neg(r, a, all); Select(r, r, a, m);",
            [abs(x) for x in X],
        ),
        (
            """static constexpr CastTrait t =
                {RegLayout::ZERO, SatMode::SAT, MaskMergeMode::ZEROING, RoundMode::CAST_RINT};
            Cast<float, int64_t, t>(single, a, fifty); Muls(single, single, 0.5f, all);
            Cast<int64_t, float, t>(r, single, all);""",
            [x // 2 for x in X[:50]] + [0] * 14,
        ),
        (
            "LoadAlign<int64_t, PostLiteral::POST_MODE_UPDATE>(r, px, 60); LoadAlign(r, px);",
            X[60:] + [_] * 60,
        ),
    ],
)
def test_each_call(text, expected):
    assert on_pairs(text) == expected


def test_only_64_bit_types_come_in_pairs():
    with pytest.raises(DeviceError, match="unsupported-dtype"):
        on_pointers("RegTensor<float, RegTraitNumTwo> r;")


def test_a_store_is_masked_by_lane():
    assert on_pairs("r = a; all = fifty;") == X[:50] + [_] * 14


def test_an_undefined_comparison_spoils_its_own_lanes():
    assert on_pairs("Compare(m, a, a, all); Duplicate(r, 1, m);", X[:35]) == [1] * 35 + [_] * 29


@pytest.mark.parametrize(
    "text",
    [
        "Reduce(r, a, all);",
        "RegTensor<int64_t> one; Add(r, a, one, all);",
        "Duplicate((RegTensor<int32_t>&)r, 0);",
    ],
)
def test_what_is_not_modelled(text):
    with pytest.raises(NotModelled, match="RegTrait"):
        on_pairs(text)
