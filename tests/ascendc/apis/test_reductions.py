"""The reductions, against exact arithmetic and the vendor's worked examples."""

import math
import random
from functools import reduce

import pytest
from oracle.catalogue import A2, EDGE, INFERENCE, NEWEST, TRAINING
from oracle.meaning import Oracle
from oracle.reductions import tree_sum
from snippet.harness import Run, broken_rule, refusal

from ascend_opcheck.device.assumptions import Assumptions
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.rules import NotModelled

PER_REPEAT = {"half": 128, "float": 64}
INF, NAN = math.inf, math.nan


def noise(count, seed=0):
    generator = random.Random(seed)
    return [generator.uniform(-9, 11) for _ in range(count)]


def bits(run, name):
    return run.variables[name].bits.tolist()


@pytest.mark.parametrize("dtype", PER_REPEAT)
@pytest.mark.parametrize(
    ("call", "blocks"),
    [
        ("WholeReduceSum(dst, src, mask, 3, 2, 2, 17)", 8),
        ("RepeatReduceSum(dst, src, 3, N, 0, 2, 2, 17)", 8),
        ("ReduceRepeat<ReduceType::SUM>(dst, src, mask, 3, 2, 2, 17)", 8),
        ("BlockReduceSum(dst, src, 3, mask, 2, 2, 17)", 1),
        ("ReduceDataBlock<ReduceType::SUM>(dst, src, mask, 3, 2, 2, 17)", 1),
        ("PairReduceSum(dst, src, 3, mask, 2, 2, 17)", None),
        ("ReducePairElem<ReduceType::SUM>(dst, src, mask, 3, 2, 2, 17)", None),
    ],
)
def test_each_group_is_a_tree_of_its_enabled_lanes(dtype, call, blocks):
    per_repeat = PER_REPEAT[dtype]
    per_block = per_repeat // 8
    group = blocks * per_block if blocks else 2
    mask = 0xF0FF00A5C3FF0007 if "mask" in call else (1 << 41) - 1
    text = f"uint64_t mask[2] = {{{mask}ULL, 0}}; {call.replace('N,', '41,')};"
    run = Run(text, A2, src=(dtype, noise(50 * per_block)), dst=(dtype, 3 * per_repeat))
    src, expected = bits(run, "src"), {}
    for repeat in range(3):
        for number in range(per_repeat // group):
            lanes = range(number * group, (number + 1) * group)
            places = [(17 * repeat + n // per_block * 2) * per_block + n % per_block for n in lanes]
            row = [src[at] if mask >> n & 1 else 0 for n, at in zip(lanes, places, strict=True)]
            if any(mask >> n & 1 for n in lanes):
                expected[2 * repeat * per_repeat // group + number] = tree_sum(row, dtype, A2)
    written = {at: bits(run, "dst")[at] for at, value in enumerate(run["dst"]) if value is not None}
    assert written == expected


@pytest.mark.parametrize(
    ("product", "dtype", "call", "rest"),
    [
        (A2, "float", "BlockReduceMax", None),
        (NEWEST, "float", "BlockReduceMax", -INF),
        (NEWEST, "half", "BlockReduceMin", INF),
        (NEWEST, "half", "BlockReduceSum", 0),
        (EDGE, "half", "BlockReduceMax", -65504),
        (EDGE, "float", "BlockReduceMin", INF),
    ],
)
def test_a_block_with_no_enabled_lane(product, dtype, call, rest):
    run = Run(f"{call}(dst, src, 1, 1, 1, 1, 8);", product, src=(dtype, [-3]), dst=(dtype, 8))
    assert run["dst"] == [-3, *[rest] * 7]


@pytest.mark.parametrize(
    ("product", "values", "total"),
    [
        (A2, [1] * 15 + [NAN], NAN),
        (INFERENCE, [1] * 15 + [NAN], 14),
        (INFERENCE, [60000, 60000, -30000, 100] + [0] * 12, 35584),
    ],
)
def test_half_sums_saturate_at_every_step(product, values, total):
    text = "BlockReduceSum(dst, src, 1, 16, 1, 1, 8);"
    run = Run(text, product, src=("half", values), dst=("half", 8))
    assert run["dst"][0] == pytest.approx(total, nan_ok=True)


@pytest.mark.parametrize("product", [A2, NEWEST])
@pytest.mark.parametrize(("kind", "sign"), [("Max", 1), ("Min", -1)])
@pytest.mark.parametrize(
    ("order", "layout"),
    [("VALUE_INDEX", "vi"), ("INDEX_VALUE", "iv"), ("ONLY_VALUE", "v"), ("ONLY_INDEX", "i0")],
)
def test_the_orders_of_value_and_index(product, kind, sign, order, layout):
    values = [1] * 128 + [2] * 128
    values[52] = values[70] = 11
    values[128 + 100] = 12
    run = Run(
        f"WholeReduce{kind}(dst, src, 128, 2, 1, 1, 8, ReduceOrder::ORDER_{order});",
        product,
        src=("half", [sign * value for value in values]),
        dst=("half", 2 * len(layout)),
    )
    patterns = bits(run, "src")
    results = [{"v": patterns[52], "i": 52, "0": 0}, {"v": patterns[228], "i": 100, "0": 0}]
    assert bits(run, "dst") == [result[part] for result in results for part in layout]


def test_a_disabled_lane_never_wins_a_tie():
    text = "uint64_t mask[2] = {12, 0}; ReduceRepeat<ReduceType::MAX>(dst, src, mask, 1, 1, 1, 8);"
    run = Run(text, A2, src=("float", [5, 5, -INF, -INF]), dst=("float", 2))
    assert (run["dst"][0], bits(run, "dst")[1]) == (-INF, 2)


@pytest.mark.parametrize("call", ["ReduceMax", "ReduceMin"])
@pytest.mark.parametrize(("choice", "index"), [("first", 2), ("zero", 0)])
def test_nan_wins(call, choice, index):
    run = Run(product=A2, src=("float", [INF, -INF, NAN, NAN]), dst=("float", 2))
    run.device.unit.assume = Assumptions(run.device.product.arch, {"nan_index": choice})
    run.run(f"{call}(dst, src, src, 4, true);")
    assert bits(run, "dst") == [0x7FFFFFFF, index]
    assert "nan_index" in run.device.unit.assume.touched


@pytest.mark.parametrize(("choice", "total"), [("half", 2048), ("float", 2050)])
def test_the_width_of_half_sums(choice, total):
    run = Run(product=A2, x=("half", [2048, 1, 1, 0]))
    run.device.unit.assume = Assumptions(run.device.product.arch, {"half_sums": choice})
    assert run.run("ReduceSum(x, x, x, 4);")["x"][0] == total


def test_integers_on_the_newest_product():
    text = """WholeReduceSum(sum, src, 128, 1, 1, 1, 8);
              ReduceMin(least, src, src, 128, true);
              ReduceSum(wide, wide, wide, 100);"""
    run = Run(
        text,
        src=("int16", [30000] * 127 + [-5]),
        sum=("int32", 1),
        least=("int16", 2),
        wide=("int64", [1 << 40] * 99 + [-1]),
    )
    assert (run["sum"], run["least"]) == ([30000 * 127 - 5], [-5, 127])
    assert run["wide"][0] == (99 << 40) - 1


def expected_total(patterns, dtype, product, is_first_n):
    per_repeat, add = PER_REPEAT[dtype], Oracle("Add", dtype, product=product)

    def repeats(values):
        padded = values + [0] * (-len(values) % per_repeat)
        return [padded[at : at + per_repeat] for at in range(0, len(padded), per_repeat)]

    def trees(values):
        return [tree_sum(each, dtype, product) for each in repeats(values)]

    def tree_of_trees(values):
        sums = trees(values)
        return sums[0] if len(sums) == 1 else tree_of_trees(sums)

    body, rows = len(patterns) // per_repeat * per_repeat, repeats(patterns)
    if is_first_n and product == A2:
        return reduce(add, trees(patterns))
    if is_first_n and product == NEWEST and 2 <= len(rows) <= 4:
        rows += [[0] * per_repeat] * (4 - len(rows))
        lanes = [tree_sum(lane, dtype) for lane in zip(*rows, strict=True)]
        return tree_sum(lanes, dtype)
    if product != NEWEST and 0 < body < len(patterns):
        return add(tree_of_trees(patterns[:body]), tree_of_trees(patterns[body:]))
    return tree_of_trees(patterns)


@pytest.mark.parametrize("product", [A2, NEWEST, INFERENCE])
@pytest.mark.parametrize("dtype", PER_REPEAT)
@pytest.mark.parametrize("count", [1, 64, 100, 190, 256, 700, 4200])
def test_a_total_is_summed_in_the_order_of_its_product(product, dtype, count):
    given = {"src": (dtype, noise(count, count)), "dst": (dtype, 2), "work": (dtype, 80)}
    run = Run(f"ReduceSum(dst, src, work, {count});", product, **given)
    assert bits(run, "dst")[0] == expected_total(bits(run, "src"), dtype, product, True)
    assert run["dst"][1] is None


@pytest.mark.parametrize("product", [A2, NEWEST])
def test_a_strided_total_may_have_more_than_255_repeats(product):
    given = {"src": ("float", noise(300 * 8)), "dst": ("float", 1), "work": ("float", 304)}
    run = Run("ReduceSum(dst, src, work, 3, 300, 1);", product, **given)
    src = bits(run, "src")
    lanes = [each for at in range(0, len(src), 8) for each in src[at : at + 3] + [0] * 61]
    assert bits(run, "dst") == [expected_total(lanes, "float", product, False)]


@pytest.mark.parametrize("product", [A2, NEWEST])
def test_the_index_of_a_total_counts_the_gaps(product):
    values = [0] * 400
    values[10], values[129], values[257] = 9, 7, 7
    given = {"src": ("float", values), "dst": ("float", 2), "work": ("float", 16)}
    run = Run("ReduceMax(dst, src, work, 8, 3, 16, true);", product, **given)
    assert (run["dst"][0], bits(run, "dst")[1]) == (7, 129)


@pytest.mark.parametrize(("product", "largest"), [(A2, -INF), (NEWEST, -65504)])
def test_the_maximum_of_nothing_but_minus_infinity(product, largest):
    given = {"src": ("half", [-INF] * 5), "dst": ("half", 1), "work": ("half", 16)}
    assert Run("ReduceMax(dst, src, work, 5);", product, **given)["dst"] == [largest]


@pytest.mark.parametrize(
    ("product", "call", "used"),
    [
        (A2, "ReduceSum(dst, src, work, 8320)", 0),
        (A2, "ReduceSum(dst, src, work, 128, 65, 8)", 65),
        (NEWEST, "ReduceSum(dst, src, work, 512)", 0),
        (NEWEST, "ReduceSum(dst, src, work, 513)", 5),
        (NEWEST, "ReduceMax(dst, src, work, 8320, true)", 0),
        (A2, "ReduceMax(dst, src, work, 128, true)", 0),
        (A2, "ReduceMax(dst, src, work, 8320)", 130),
        (A2, "ReduceMax(dst, src, work, 8320, true)", 144 + 16 + 2),
    ],
)
def test_only_the_used_part_of_the_work_buffer_is_needed_and_spoiled(product, call, used):
    given = {"product": product, "src": ("half", [1] * 8320), "dst": ("half", 2)}
    assert Run(call + ";", work=("half", [7] * (used + 1)), **given)["work"] == [None] * used + [7]
    if used:
        assert broken_rule(call + ";", work=("half", used - 1), **given) == "out-of-bounds"


def test_the_work_buffer_may_start_with_an_operand_but_not_lie_ahead_in_the_source():
    given = {"product": A2, "x": ("float", range(256))}
    assert Run("ReduceMax(x, x, x, 256);", **given)["x"][:9] == [255, *[None] * 7, 8]
    assert broken_rule("ReduceMax(x, x, x[64], 256);", **given) == "overlap"


def test_in_place_unless_a_repeat_reads_an_earlier_result():
    given = {"product": A2, "x": ("float", [1] * 128)}
    assert Run("WholeReduceSum(x, x, 64, 2, 1, 1, 8);", **given)["x"][:3] == [64, 64, 1]
    assert broken_rule("WholeReduceSum(x[64], x, 64, 2, 1, 1, 8);", **given) == "overlap"


def test_only_an_enabled_lane_that_was_never_written_spoils_a_result():
    text = """Duplicate(src, 1.0f, 70);
              WholeReduceMax(pairs, src, 64, 2, 1, 1, 8);
              ReduceSum(sums, src, src, 70);
              ReduceSum(sums[1], src, src, 71);"""
    given = {"product": A2, "src": ("float", 128), "pairs": ("float", 4), "sums": ("float", 2)}
    run = Run(text, **given)
    assert (run["pairs"], run["sums"]) == ([1, 0, None, None], [70, None])
    assert broken_rule(text + "float sum = GetAccVal<float>();", **given) == "uninitialized-read"


@pytest.mark.parametrize(
    ("product", "call", "register"),
    [
        (A2, "ReduceSum(dst, src, work, 100)", (1 << 128) - 1),
        (A2, "ReduceMax(dst, src, work, 20)", (1 << 20) - 1),
        (A2, "ReduceMax(dst, src, work, 100)", 0b11),
        (A2, "ReduceMax(dst, src, work, 192, true)", 0b010101),
        (A2, "WholeReduceSum(dst, src, 5, 1, 1, 1, 8)", 0b11111),
        (NEWEST, "ReduceMax(dst, src, work, 100)", 0b1111),
    ],
)
def test_the_mask_that_is_left(product, call, register):
    given = {"src": ("float", [1] * 192), "dst": ("float", 2), "work": ("float", 16)}
    run = Run(f"SetVectorMask<float>(4); {call};", product, **given)
    assert run.device.masks.register == register


def test_counter_mode():
    text = """SetMaskCount();
              SetVectorMask<float, MaskMode::COUNTER>(70);
              WholeReduceSum<float, false>(dst, src, MASK_PLACEHOLDER, 1, 1, 1, 8);
              ReduceSum<float, false>(dst[2], src, src, 1);"""
    given = {"product": A2, "src": ("float", [1] * 70), "dst": ("float", 3)}
    assert Run(text, **given)["dst"] == [64, 6, 70]
    assert isinstance(refusal(text + "ReduceMax(dst, src, src, 70);", **given), NotModelled)


@pytest.mark.parametrize(
    ("product", "call", "waits"),
    [
        (A2, "ReduceSum(dst, src, work, 64)", True),
        (A2, "ReduceMax(dst, src, work, 64)", True),
        (A2, "ReduceMax(dst, src, work, 64, true)", False),
        (A2, "ReduceMax(dst, src, work, 65, true)", True),
        (A2, "WholeReduceSum(dst, src, 64, 1, 1, 1, 8)", False),
        (NEWEST, "ReduceSum(dst, src, work, 64)", True),
        (NEWEST, "ReduceSum(dst, src, work, 64, 1, 8)", False),
        (NEWEST, "ReduceMax(dst, src, work, 64)", False),
    ],
)
def test_which_calls_make_the_scalar_unit_wait(product, call, waits):
    run = Run(product=product, src=("float", [1] * 65), dst=("float", 2), work=("float", 8))
    pipes = run.device.pipes
    run.device.door.watchers.append(lambda operation: pipes.issue(operation.pipe))
    run.run(call + ";")
    assert pipes.follows(Pipe.S, Pipe.V, 1) == waits


@pytest.mark.parametrize("getter", ["GetAccVal", "GetReduceRepeatSumSpr"])
def test_the_sum_register(getter):
    text = f"""ReduceSum(x, x, x, 3);
               Duplicate(x, 0.0f, 3);
               x.SetValue(0, {getter}<float>());
               raw.SetValue(0, {getter}());"""
    run = Run(text, A2, x=("float", [1, 2, 4]), raw=("int64", 1))
    assert (run["x"][0], run["raw"]) == (7, [0x40E00000])
    assert broken_rule(f"float sum = {getter}<float>();") == "uninitialized-read"


@pytest.mark.parametrize("getter", ["GetReduceMaxMinCount", "GetReduceRepeatMaxMinSpr"])
def test_the_extreme_register_spans_all_repeats(getter):
    def text(stride):
        return f"""WholeReduceMin(x, x, 64, 2, 1, 1, {stride});
                   float value = 0, index = 0;
                   {getter}<float>(value, index);
                   out.SetValue(0, value);
                   out.SetValue(1, index);"""

    given = {"product": A2, "x": ("float", [5] * 99 + [-2] + [5] * 92), "out": ("float", 2)}
    run = Run(text(8), **given)
    assert (run["out"][0], bits(run, "out")[1]) == (-2, 99)
    assert broken_rule(text(16), **given) == "uninitialized-read"


@pytest.mark.parametrize(
    ("product", "dtype", "call", "rule"),
    [
        (TRAINING, "float", "ReduceSum(x, x, x, 8)", "unsupported-dtype"),
        (A2, "int32", "ReduceMax(x, x, x, 8)", "unsupported-dtype"),
        (NEWEST, "int64", "ReduceMax(x, x, x, 8, 1, 8)", "unsupported-dtype"),
        (NEWEST, "int32", "BlockReduceSum(x, x, 1, 8, 1, 1, 8)", "unsupported-dtype"),
        (TRAINING, "half", "WholeReduceSum(x, x, 8, 1, 0, 1, 8)", "repeat-range"),
        (A2, "half", "WholeReduceSum(x, x, 8, 256, 1, 1, 0)", "repeat-range"),
        (A2, "half", "WholeReduceSum(x, x, 8, 1, 1, 1, -1)", "repeat-range"),
        (A2, "half", "ReduceSum(x, x, x, 8, 2000000000, 0)", "repeat-range"),
        (A2, "half", "ReduceSum(x, x, x, 65)", "out-of-bounds"),
        (A2, "half", "ReduceSum(x, x[1], x, 8)", "misaligned"),
        (A2, "half", "WholeReduceMax(x[1], x, 8, 1, 1, 1, 8)", "misaligned"),
        (A2, "half", "BlockReduceSum(x[4], x, 1, 8, 1, 1, 8)", "misaligned"),
        (A2, "half", "PairReduceSum(x[8], x, 1, 8, 1, 1, 8)", "misaligned"),
        (A2, "half", "ReducePairElem<ReduceType::MAX>(x, x, 8, 1, 1, 1, 8)", "unsupported-mode"),
        (NEWEST, "half", "half a = 0, b = 0; GetReduceMaxMinCount(a, b)", "unsupported-product"),
        (
            INFERENCE,
            "half",
            "WholeReduceMax(x, x, 8, 1, 1, 1, 8, ReduceOrder::ORDER_ONLY_VALUE)",
            "unsupported-mode",
        ),
    ],
)
def test_refusals(product, dtype, call, rule):
    assert broken_rule(call + ";", product=product, x=(dtype, [1] * 64)) == rule


@pytest.mark.parametrize(
    "call", ["ReduceMax(dst, x, x, 0)", "WholeReduceMax(dst, x, 8, 0, 1, 1, 8)"]
)
def test_an_empty_call_writes_nothing(call):
    run = Run(call + ";", A2, x=("float", [1] * 8), dst=("float", 2))
    assert (run["dst"], run.warnings) == ([None, None], [("no-op", 1)])
