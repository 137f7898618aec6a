"""The CTRL bits, and the other options that only a program can set."""

import pytest
from oracle.bench import Bench, refused, scalar
from oracle.catalogue import A2, A3, NEWEST, PRODUCT_NAMES, offered
from oracle.exact import FORMATS
from oracle.meaning import Oracle
from oracle.operands import patterned, patterns_of, random_patterns, specials

from ascend_opcheck.device.vector.masks import FirstN
from ascend_opcheck.numerics.modes import RoundMode


def run(device, api, dtype, patterns, *others, to=None, **options):
    dst, source = device.blank(to or dtype, len(patterns)), device.holding(dtype, patterns)
    device.vector.call(api, dst, source, *others, extent=FirstN(len(patterns)), **options)
    return dst.bits.tolist()


def clamping(device):
    """Which of a half sum, a float sum, an integer sum and a narrowing cast stay in range."""
    sums = [
        run(device, "Adds", dtype, [largest], scalar(dtype, step)) == [largest]
        for dtype, largest, step in (
            ("half", 0x7BFF, 100),
            ("float", 0x7F7FFFFF, 1e38),
            ("int16", 0x7FFF, 1),
        )
    ]
    cast = run(device, "Cast", "int32", [0x12345], to="int16", mode=RoundMode.NONE)
    return [*sums, cast == [0x7FFF]]


def test_each_bit_governs_only_its_own_results():
    device = Bench()
    control = device.control
    assert [control.get_bit(bit) for bit in (48, 53, 59, 60)] == [1, 0, 0, 1]
    for bit, value, expected in [
        (48, 1, [False, False, False, True]),
        (48, 0, [True, False, False, True]),
        (53, 1, [False, False, True, True]),
        (59, 1, [False, False, False, False]),
    ]:
        control.set_bit(bit, value)
        assert (control.get_bit(bit), clamping(device)) == (value, expected)
        control.set_bit(bit, int(bit == 48))


def test_resetting_bit_48_turns_saturation_on():
    device = Bench()
    device.control.reset_bit(48)
    assert clamping(device) == [True, False, False, True]


def test_saturation_flags():
    device = Bench(A2)
    control = device.control
    assert (control.get_flag("FLOAT"), control.get_flag("CAST")) == (False, True)
    control.set_flag("FLOAT", True)
    control.set_flag("CAST", False)
    assert clamping(device) == [True, False, False, False]
    assert control.get_bit(48) == 0


@pytest.mark.parametrize("product", PRODUCT_NAMES)
def test_which_products_have_which_switch(product):
    control = Bench(product).control
    for call, having in [
        (lambda: control.set_bit(48, 0), (NEWEST, A2, A3)),
        (lambda: control.reset_bit(48), (NEWEST,)),
        (lambda: control.set_flag("FLOAT", True), (A2, A3)),
    ]:
        with refused(None if product in having else "unsupported-product"):
            call()


@pytest.mark.parametrize(("product", "bit"), [(A2, 53), (A2, 59), (NEWEST, 47)])
def test_other_bits_are_refused(product, bit):
    with refused("unsupported-mode"):
        Bench(product).control.set_bit(bit, 1)


def test_moved_bits_are_never_saturated():
    device, values = Bench(), specials("half")
    device.control.saturate()
    always = device.holding("bool", [1] * len(values))
    assert run(device, "Where", "half", values, scalar("half", 0), always) == values
    assert run(device, "Not", "half", values) == [0xFFFF - value for value in values]


def test_casts_that_keep_the_low_bits():
    for op, dtype, to, mode in offered(NEWEST):
        if op == "Cast" and not FORMATS[to].is_float:
            device, values = Bench(), specials(dtype) + patterned(dtype)[::13]
            device.control.set_bit(59, 1)
            actual = run(device, op, dtype, values, to=to, mode=RoundMode[mode.upper()])
            assert actual == list(map(Oracle(op, dtype, to, mode, wrap_casts=True), values))


@pytest.mark.parametrize(
    ("product", "dtype", "rounds"),
    [(A2, "int16", True), (A2, "int32", True), (A2, "uint16", False), (NEWEST, "int16", False)],
)
def test_a_rounding_right_shift(product, dtype, rounds):
    device, values = Bench(product), specials(dtype) + random_patterns(dtype, 40, 0)
    oracle = Oracle("ShiftRight", dtype, round_shift=rounds)
    for places in range(FORMATS[dtype].width + 1):
        actual = run(device, "ShiftRight", dtype, values, scalar(dtype, places), round_shift=True)
        assert actual == [oracle(value, places) for value in values]
    assert device.warned == (set() if rounds else {"argument-ignored"})


@pytest.mark.parametrize("api", ["Sqrt", "Rsqrt", "Reciprocal", "Exp", "Ln"])
@pytest.mark.parametrize(("suffix", "subnormals"), [("TRUE", "flush"), ("FALSE", "keep")])
def test_a_config_chooses_whether_to_flush(api, suffix, subnormals):
    values, algorithm = (
        specials("float") + patterns_of("float", -88),
        f"PRECISION_1ULP_FTZ_{suffix}",
    )
    oracle = Oracle(api, "float", subnormal_results=subnormals)
    assert run(Bench(), api, "float", values, algorithm=algorithm) == list(map(oracle, values))
    with refused("unsupported-mode"):
        run(Bench(A2), api, "float", values, algorithm=algorithm)


@pytest.mark.parametrize(("api", "beyond"), [("Sqrt", 0), ("Rsqrt", 0x7F800000)])
@pytest.mark.parametrize("value", ["exact", "overflow"])
def test_the_large_roots_assumption(api, beyond, value):
    device, oracle = Bench(large_roots=value), Oracle(api, "float")
    promised, large = patterns_of("float", 2**126, 2**127)
    precise = {"algorithm": "PRECISION_0ULP_FTZ_FALSE"}
    assert run(device, api, "float", [promised], **precise) == [oracle(promised)]
    assert run(device, api, "float", [large]) == [oracle(large)]
    assert device.assume.touched == {}
    expected = oracle(large) if value == "exact" else beyond
    assert run(device, api, "float", [large], **precise) == [expected]
    assert device.assume.touched == {"large_roots": value}
