"""Calls that move lanes between registers."""

import pytest
from snippet.on_registers import on_registers

from ascend_opcheck.device.rules import DeviceError

_ = None
FIRST, SECOND = list(range(64)), list(range(100, 164))
MERGED = [each for pair in zip(FIRST, SECOND, strict=True) for each in pair]


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Interleave(r, rb, ra, rb);", MERGED[:64]),
        ("Interleave(ra, r, ra, rb);", MERGED[64:]),
        ("DeInterleave(r, ra, ra, rb);", (FIRST + SECOND)[::2]),
        ("DeInterleave(rb, r, ra, rb);", (FIRST + SECOND)[1::2]),
    ],
)
def test_interleaving_may_overwrite_a_source(text, expected):
    assert on_registers(text, "float", a=("float", FIRST), b=("float", SECOND))["out"] == expected


@pytest.mark.parametrize(
    ("part", "expected"), [("LOWEST", FIRST + [0] * 64), ("HIGHEST", [0] * 64 + FIRST)]
)
def test_pack_keeps_the_low_bits(part, expected):
    text = f"Pack<uint16_t, int32_t, HighLowPart::{part}>(r, rx);"
    run = on_registers(text, "uint16", x=("int32", [each - 0x30000 for each in FIRST]))
    assert run["out"] == expected
    assert run.device.assume.touched == {"packed_other_half": "zero"}


@pytest.mark.parametrize(
    ("sign", "values"), [("", list(range(-100, 28))), ("u", list(range(65400, 65528)))]
)
@pytest.mark.parametrize(("part", "used"), [("LOWEST", slice(64)), ("HIGHEST", slice(64, None))])
def test_unpack_keeps_the_value(sign, values, part, used):
    text = f"UnPack<{sign}int32_t, {sign}int16_t, HighLowPart::{part}>(r, rx);"
    assert on_registers(text, f"{sign}int32", x=(f"{sign}int16", values))["out"] == values[used]


def test_an_index_into_a_register_wraps():
    run = on_registers(
        "Gather(r, rx, ri);", "half", x=("half", range(50)), i=("uint16", [168, 1, 50])
    )
    assert run["out"][:4] == [40, 1, _, _]


@pytest.mark.parametrize(
    ("text", "result", "expected"),
    [
        ("Interleave(r, rx, rx, rx);", "uint32", [1, 1, 2, 2, _, _]),
        ("Pack(r, rx);", "uint16", [1, 2, _]),
        ("UnPack(r, rx);", "uint64", [1, 2, _]),
    ],
)
def test_undefined_lanes_move_too(text, result, expected):
    assert on_registers(text, result, x=("uint32", [1, 2]))["out"][: len(expected)] == expected


@pytest.mark.parametrize(
    ("text", "result", "code"),
    [
        ("Interleave(r, r, rx, rx);", "int32", "overlap"),
        ("Pack(r, rx);", "int16", "unsupported-dtype"),
        ("UnPack(r, rx);", "uint64", "unsupported-dtype"),
        ("Gather(r, rx, rx);", "int32", "unsupported-dtype"),
    ],
)
def test_broken_rules(text, result, code):
    with pytest.raises(DeviceError, match=code):
        on_registers(text, result, x=("int32", FIRST))
