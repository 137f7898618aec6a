"""Casts, reductions and compound arithmetic on registers, against exact arithmetic."""

import math
import random

import pytest
from oracle.exact import FORMATS
from oracle.meaning import Oracle
from oracle.reductions import tree_sum
from snippet.on_registers import c_type, lanes_of, on_registers, patterns

from ascend_opcheck.device.rules import DeviceError, NotModelled

_ = None
# The page's tables, for the types that are modelled.
CASTS = {
    "int8": "int16 half int32",
    "uint8": "uint16 half uint32",
    "int16": "uint8 half int32 uint32 float",
    "uint16": "uint8 uint32",
    "half": "int8 uint8 int16 bfloat16 int32 float",
    "bfloat16": "half int32 float",
    "int32": "uint8 int16 uint16 float int64",
    "uint32": "uint8 int16 uint16",
    "float": "int16 half bfloat16 int32 int64",
    "int64": "int32 float",
}


def noise(dtype, seed=0, limit=400):
    generator, form = random.Random(seed), FORMATS[dtype]
    if form.is_float:
        return dtype, [generator.uniform(-limit, limit) for _ in range(lanes_of(dtype))]
    return dtype, [
        generator.randint(form.low, form.high) >> generator.choice([0, form.width // 2])
        for _ in range(lanes_of(dtype))
    ]


def cast(
    to, source, layout="ZERO", sat="SAT", mode="CAST_RINT", mask="all", merge="ZEROING", before=""
):
    text = f"""static constexpr CastTrait trait =
        {{RegLayout::{layout}, SatMode::{sat}, MaskMergeMode::{merge}, RoundMode::{mode}}};
    Cast<{c_type(to)}, {c_type(source[0])}, trait>(r, rx, {mask});"""
    return on_registers(text, to, before, x=source)


@pytest.mark.parametrize(
    ("dtype", "to"), [(dtype, to) for dtype, targets in CASTS.items() for to in targets.split()]
)
def test_each_cast_in_its_last_layout(dtype, to):
    lanes = min(lanes_of(dtype), lanes_of(to))
    read_step, write_step = lanes_of(dtype) // lanes, lanes_of(to) // lanes
    layout = {1: "UNKNOWN", 2: "ONE", 4: "THREE"}[max(read_step, write_step)]
    run = cast(to, noise(dtype), layout, mode="CAST_FLOOR")
    expected = [0] * lanes_of(to)
    read = patterns(run, "x")[read_step - 1 :: read_step]
    expected[write_step - 1 :: write_step] = map(Oracle("Cast", dtype, to, "floor"), read)
    assert patterns(run) == expected


def test_the_mask_of_a_cast_belongs_to_its_source():
    halves, floats = ("half", range(1, 129)), ("float", range(1, 65))
    three = "CreateMask<half, MaskPattern::VL3>()"
    assert cast("float", halves, "ZERO", mode="UNKNOWN", mask=three)["out"][:3] == [1, 3, 0]
    assert cast("float", halves, "ONE", mode="UNKNOWN", mask=three)["out"][:3] == [2, 0, 0]
    assert cast("half", floats, "ONE", mask=three)["out"][:6] == [0, 1, 0, 2, 0, 0]


@pytest.mark.parametrize(
    ("before", "sat", "byte", "half"),
    [
        ("", "NO_SAT", 255, math.inf),
        ("SetCtrlSpr<59, 59>(1); SetCtrlSpr<48, 48>(0);", "SAT", 1, 65504),
        ("SetCtrlSpr<60, 60>(0);", "NO_SAT", 1, math.inf),
        ("SetCtrlSpr<60, 60>(0); SetCtrlSpr<59, 59>(1);", "SAT", 255, 65504),
    ],
)
def test_the_trait_decides_saturation_only_without_the_global_switch(before, sat, byte, half):
    assert cast("uint8", ("half", [257]), sat=sat, before=before)["out"][0] == byte
    assert cast("half", ("float", [1e6]), sat=sat, before=before)["out"][0] == half
    assert cast("uint32", ("int16", [-1]), sat=sat, before=before)["out"][0] == 0


@pytest.mark.parametrize(
    "trait",
    [
        {"layout": "TWO"},
        {"layout": "UNKNOWN"},
        {"mode": "UNKNOWN"},
        {"merge": "UNKNOWN"},
        {"sat": "UNKNOWN", "before": "SetCtrlSpr<60, 60>(0);"},
    ],
)
def test_traits_that_a_cast_refuses(trait):
    with pytest.raises(DeviceError, match="unsupported-mode"):
        cast("half", ("float", [1]), **trait)


@pytest.mark.parametrize("dtype", ["half", "float"])
@pytest.mark.parametrize(
    ("call", "groups"),
    [
        ("Reduce<ReduceType::SUM>", lambda lanes: 1),
        ("ReduceSum", lambda lanes: 1),
        ("ReduceDataBlock<ReduceType::SUM>", lambda lanes: 8),
        ("ReduceSumWithDataBlock", lambda lanes: 8),
        ("PairReduceElem", lambda lanes: lanes // 2),
    ],
)
def test_sums_are_trees_in_which_disabled_lanes_are_zero(dtype, call, groups):
    lanes = lanes_of(dtype)
    text = f"Reg::{call}(r, rx, CreateMask<{dtype}, MaskPattern::M3>());"
    run = on_registers(text, dtype, x=noise(dtype))
    used = [0 if k % 3 else each for k, each in enumerate(patterns(run, "x"))]
    size = lanes // groups(lanes)
    sums = [tree_sum(used[start : start + size], dtype) for start in range(0, lanes, size)]
    assert patterns(run) == sums + [0] * (lanes - len(sums))


def test_sums_of_16_bit_integers_widen():
    run = on_registers("Reduce(r, rx, all);", "int32", x=("int16", [-30000] * 128))
    assert run["out"] == [-30000 * 128] + [0] * 63


@pytest.mark.parametrize("dtype", ["half", "float", "int16", "uint32", "int64"])
@pytest.mark.parametrize(("kind", "choose"), [("Max", max), ("Min", min)])
def test_an_extreme_is_followed_by_its_first_lane(dtype, kind, choose):
    values = [(7 * k + 3) % 11 for k in range(lanes_of(dtype))]
    best = choose(values)
    for call in (f"Reduce<ReduceType::{kind.upper()}>", f"Reduce{kind}"):
        run = on_registers(f"Reg::{call}(r, rx, all);", dtype, x=(dtype, values))
        assert run["out"][0] == best
        assert patterns(run)[1:] == [values.index(best)] + [0] * (len(values) - 2)


def test_blocks_without_a_lane_give_the_far_end_of_the_type():
    text = "ReduceDataBlock<ReduceType::MAX>(r, rx, CreateMask<float, MaskPattern::VL16>());"
    run = on_registers(text, "float", x=("float", range(16)))
    assert run["out"] == [7, 15] + [-math.inf] * 6 + [0] * 56
    text = "Reduce<ReduceType::MIN>(r, rx, CreateMask<int16_t, MaskPattern::ALLF>());"
    assert on_registers(text, "int16", x=("int16", [1]))["out"][:2] == [32767, 0]


def multiply_add(a, b, addend):
    value = FORMATS["half"].value
    return FORMATS["half"].pattern(value(a) * value(b) + value(addend))


def leaky(a, slope):
    return a if a < 0x8000 else Oracle("Mul", "half")(a, slope)


@pytest.mark.parametrize(
    ("call", "lane"),
    [
        ("Neg(r, ra, m)", lambda a, b, c: a ^ 0x8000),
        ("Log(r, ra, m)", lambda a, b, c: Oracle("Ln", "half")(a)),
        ("AbsSub(r, ra, rb, m)", lambda a, b, c: Oracle("Sub", "half")(a, b) % 0x8000),
        ("LeakyRelu(r, ra, 3, m)", lambda a, b, c: leaky(a, 0x4200)),
        ("Prelu(r, ra, rb, m)", lambda a, b, c: leaky(a, b)),
        ("Axpy(r, ra, 3, m)", lambda a, b, c: multiply_add(a, 0x4200, c)),
        ("MulAddDst(r, ra, rb, m)", multiply_add),
        ("Mula(r, ra, rb, m)", multiply_add),
        ("MulDstAdd(r, ra, rb, m)", lambda a, b, c: multiply_add(c, a, b)),
    ],
)
def test_compound_arithmetic_zeroes_the_disabled_lanes(call, lane):
    inputs = {name: noise("half", seed, limit=9) for seed, name in enumerate("abc")}
    text = f"Move(r, rc); m = CreateMask<half, MaskPattern::H>(); Reg::{call};"
    run = on_registers(text, "half", **inputs)
    expected = list(map(lane, *(patterns(run, name) for name in "abc")))
    assert patterns(run) == expected[:64] + [0] * 64


def test_integers_negate_with_wrapping():
    run = on_registers("Neg(r, rx, all);", "int8", x=("int8", [5, 0, -128]))
    assert run["out"][:4] == [-5, 0, -128, _]


@pytest.mark.parametrize(("dtype", "used"), [("float", slice(None)), ("half", slice(1, None, 2))])
def test_exp_sub_subtracts_in_float(dtype, used):
    text = f"ExpSub<float, {dtype}, RegLayout::ONE>(r, ra, rb, all);"
    run = on_registers(text, "float", a=noise(dtype, 0, 9), b=noise(dtype, 1, 9))
    a, b = (
        [FORMATS["float"].pattern(FORMATS[dtype].value(each)) for each in patterns(run, name)[used]]
        for name in "ab"
    )
    assert patterns(run) == list(map(Oracle("Exp", "float"), map(Oracle("Sub", "float"), a, b)))


def test_move_keeps_the_disabled_lanes():
    text = "Duplicate(r, 9); Reg::Copy(r, rx, CreateMask<float, MaskPattern::M3>());"
    assert on_registers(text, "float", x=("float", range(64)))["out"][:5] == [0, 9, 9, 3, 9]


@pytest.mark.parametrize(
    ("dtype", "call", "expected"),
    [
        ("half", "Arange(r, 10)", range(10, 138)),
        ("int16", "Arange<int16_t, IndexOrder::DECREASE_ORDER>(r, 10)", range(137, 9, -1)),
        ("int8", "Arange(r, 126)", [126, 127, *range(-128, 126)]),
        ("int64", "Arange(r, -2)", range(-2, 30)),
    ],
)
def test_arange(dtype, call, expected):
    assert on_registers(f"Reg::{call};", dtype)["out"] == list(expected)


UNDEFINED_MASK = "Compares(m, rx, 0, all); Duplicate(r, 1);"


@pytest.mark.parametrize(
    ("text", "expected"),
    [
        ("Reduce(r, rx, all);", [_, 0, 0]),
        ("Reduce<ReduceType::MAX>(r, rx, all);", [_, _, 0]),
        ("Reduce(r, rx, CreateMask<float, MaskPattern::VL3>());", [6, 0, 0]),
        ("PairReduceElem(r, rx, all);", [3, _, _]),
        (f"{UNDEFINED_MASK} PairReduceElem(r, r, m);", [0, _, _]),
        (f"{UNDEFINED_MASK} Reduce<ReduceType::MIN>(r, r, m);", [_, _, 0]),
        (f"{UNDEFINED_MASK} ExpSub(r, r, r, m);", [0, 0, 0, _]),
        ("MulAddDst(r, rx, rx, all);", [_, _, _]),
        ("Duplicate(r, rx, all);", [1, 1, 1, 1]),
        ("Duplicate<float, HighLowPart::HIGHEST>(r, rx, all);", [_, _, _]),
    ],
)
def test_undefined_lanes_spread(text, expected):
    assert on_registers(text, "float", x=("float", [1, 2, 3]))["out"][: len(expected)] == expected


def test_undefined_lanes_spread_through_a_cast():
    assert cast("half", ("float", [1, 2]))["out"][:6] == [1, 0, 2, 0, _, 0]


def test_what_the_page_and_the_code_disagree_on_is_not_modelled():
    with pytest.raises(NotModelled, match="MERGING"):
        cast("half", ("float", [1]), merge="MERGING")
    with pytest.raises(NotModelled, match="decreasing"):
        on_registers("Reg::Arange<int64_t, IndexOrder::DECREASE_ORDER>(r, 0);", "int64")


def test_a_precise_division_is_for_float_only():
    text = """static constexpr DivSpecificMode mode = {MaskMergeMode::ZEROING, true};
    Div<%s, &mode>(r, rx, rx, all);"""
    assert on_registers(text % "float", "float", x=("float", [3]))["out"][0] == 1
    with pytest.raises(DeviceError, match="float only"):
        on_registers(text % "half", "half", x=("half", [3]))
