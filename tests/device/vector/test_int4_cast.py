"""Cast to and from int4b_t, against Python's own rounding and the vendor's table of limits."""

import math

import pytest
from oracle.api_calls import Caller, breaks, values

from ascend_opcheck.ascendc.values import Enumerator
from ascend_opcheck.numerics.dtypes import BFLOAT16, FLOAT, HALF, INT16, UINT8

TO, FROM = "int4b_t::CastTo", "int4b_t::CastFrom"
ROUNDINGS = {
    "NONE": round,
    "RINT": round,
    "FLOOR": math.floor,
    "CEIL": math.ceil,
    "TRUNC": math.trunc,
    "ROUND": lambda x: int(math.copysign(math.floor(abs(x) + 0.5), x)),
}


def mode(name):
    return Enumerator("RoundMode", f"CAST_{name}")


def packed(numbers):
    return [
        low % 16 + high % 16 * 16 for low, high in zip(numbers[::2], numbers[1::2], strict=True)
    ]


@pytest.mark.parametrize("name", ROUNDINGS)
def test_each_mode_rounds_and_then_saturates(name):
    call, quarters = Caller(), [step / 4 for step in range(-80, 80)]
    dst = call.local(UINT8, 81)
    call(TO, dst, call.local(HALF, quarters), mode(name), 160)
    assert values(dst) == [*packed([min(max(ROUNDINGS[name](x), -8), 7) for x in quarters]), None]


def test_the_vendors_limits():
    call = Caller()
    dst = call.local(UINT8, 3)
    source = call.local(HALF, [65504, -65504, -0.0, math.nan, math.inf, -math.inf])
    call(TO, dst, source, mode("RINT"), 6)
    assert values(dst) == packed([7, -8, 0, 0, 7, -8])


@pytest.mark.parametrize(("product", "dtype"), [("atlas-a2", HALF), ("atlas-350", INT16)])
def test_every_byte_there_and_back(product, dtype):
    call, signed = Caller(product), [*range(8), *range(-8, 0)]
    wide, back = call.local(dtype, 512), call.local(UINT8, 256)
    call(FROM, wide, call.local(UINT8, range(256)), mode("NONE"), 512)
    assert values(wide) == [each for high in signed for low in signed for each in (low, high)]
    call(TO, back, wide, mode("NONE"), 512)
    assert values(back) == list(range(256))


def test_to_bfloat16():
    call = Caller("atlas-350")
    dst = call.local(BFLOAT16, 2)
    call(FROM, dst, call.local(UINT8, packed([-8, 3])), mode("NONE"), 2)
    assert dst.bits.tolist() == [0xC100, 0x4040]


def test_strides_count_blocks_of_64_values():
    call, numbers = Caller(), [index % 13 - 6 for index in range(256)]
    dst, back = call.local(UINT8, 192), call.local(HALF, 256)
    # Lanes 2, 3, 64 and 65 of each repeat.
    mask, enabled = (0b1100, 0b11), (2, 3, 64, 65, 130, 131, 192, 193)
    source = call.local(HALF, numbers)
    call(TO, dst, source, mode("RINT"), mask, 2, (2, 1, 3, 8), templates=[True])
    written = {place: byte for place, byte in enumerate(values(dst)) if byte is not None}
    expected = packed([numbers[lane] for lane in enabled])
    assert written == dict(zip((1, 64, 97, 160), expected, strict=True))
    call(FROM, back, dst, mode("NONE"), mask, 2, (1, 2, 8, 3), templates=[True])
    assert values(back) == [numbers[lane] if lane in enabled else None for lane in range(256)]


def test_a_byte_is_undefined_if_either_of_its_values_is():
    call = Caller()
    dst, source = call.local(UINT8, 2), call.local(HALF, 4)
    call("Duplicate", source, 1.0, 3)
    call(TO, dst, source, mode("RINT"), 4)
    assert values(dst) == [0x11, None]


@pytest.mark.parametrize(
    ("product", "dtype", "name", "count", "code"),
    [
        ("atlas-a2", HALF, "RINT", 63, "count-alignment"),
        ("atlas-a2", HALF, "RINT", 66, "out-of-bounds"),
        ("atlas-a2", FLOAT, "RINT", 64, "unsupported-dtype"),
        ("atlas-350", HALF, "NONE", 64, "unsupported-mode"),
        ("atlas-training", HALF, "NONE", 64, "unsupported-product"),
    ],
)
def test_what_is_refused(product, dtype, name, count, code):
    call = Caller(product)
    with breaks(code):
        call(TO, call.local(UINT8, 32), call.local(dtype, [1] * 128), mode(name), count)
