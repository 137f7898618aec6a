"""The cross-check standard: its ratios, and the wrong results that they alone would pass."""

import ml_dtypes
import numpy as np
import pytest

from ascend_opcheck import OpcheckError, compare
from ascend_opcheck.comparison import pair
from tests.oracle import cross_check as oracle

TYPES = {"half": np.float16, "bfloat16": ml_dtypes.bfloat16, "float": np.float32}
NAN, INF = np.nan, np.inf


def check(actual, golden, benchmark, level="L1", dtype="half", **options):
    actual, benchmark = (
        np.asarray(side, float).astype(TYPES[dtype]) for side in (actual, benchmark)
    )
    golden = np.asarray(golden, float)
    return compare(actual, golden, standard=f"cross-check-{level}", benchmark=benchmark, **options)


def ones_with(*values, count=200):
    return np.concatenate([values, np.ones(count - len(values))])


def exceeded(result):
    return [ratio.name for ratio in result.ratios if not ratio.passed]


@pytest.mark.parametrize("dtype", TYPES)
def test_ratios_and_verdicts_agree_with_fractions(dtype, monkeypatch):
    # Several chunks in each of several segments, so that the totals must merge.
    monkeypatch.setattr(pair, "CHUNK_BYTES", 16 * 8)
    monkeypatch.setattr(pair, "_SEGMENT_BYTES", 32 * 8)
    bound, error = (2.0**-exponent for exponent in oracle.SMALL[dtype])
    random = np.random.default_rng(14)
    seen = set()
    for _ in range(30):
        golden = random.uniform(-4, 4, 70)
        is_small = random.random(70) < 0.2
        golden[is_small] *= bound / 4
        spread = np.where(is_small, error, bound * np.abs(golden))
        actual, benchmark = (
            (golden + spread * random.uniform(-1, 1, 70) * scale).astype(TYPES[dtype])
            for scale in (2 ** random.uniform(-1, 3), 2 ** random.uniform(-2, 2))
        )
        exact = oracle.ratios(actual, golden, benchmark, dtype)
        for level in oracle.LEVELS:
            result = check(actual, golden, benchmark, level, dtype)
            mare, mere, rmse, small = (ratio.value for ratio in result.ratios)
            assert [mare, mere, rmse**2, small] == pytest.approx(list(map(float, exact)), rel=1e-12)
            within = oracle.within_limits(exact, level)
            assert [ratio.passed for ratio in result.ratios] == within
            assert result.passed == all(within)
            seen.update(enumerate(within))
    assert len(seen) == 8, "each ratio must be seen on both sides of a limit"


@pytest.mark.parametrize(("level", "limit"), [("L0", 10), ("L1", 5), ("L2", 2)])
def test_the_mare_may_reach_its_limit(level, limit):
    step, golden = 2.0**-10, np.ones(1000)
    benchmark = golden + step
    assert check(
        ones_with(1, 1 + (limit - 0.001) * step, count=1000), golden, benchmark, level, "float"
    )
    result = check(
        ones_with(1, 1 + (limit + 0.001) * step, count=1000), golden, benchmark, level, "float"
    )
    assert exceeded(result) == ["mare"]
    assert "(at element 1)" in result.reasons[0]
    assert float(result.ratios[0].value_text) > limit


@pytest.mark.parametrize(("level", "steps"), [("L0", 20), ("L1", 15), ("L2", 12)])
def test_the_rmse_may_equal_its_limit(level, steps):
    golden = np.ones(4)
    at, beyond = (
        check(golden + each * 2.0**-13, golden, golden + 10 * 2.0**-13, level, "float")
        for each in (steps, steps + 0.01)
    )
    assert "rmse" not in exceeded(at)
    assert exceeded(beyond) == ["mere", "rmse"]


def test_the_default_level_is_l1():
    ones = np.ones(4, np.float16)
    result = compare(ones, ones.copy(), standard="cross-check", benchmark=ones.copy())
    assert [ratio.limit for ratio in result.ratios] == [5, 1.5, 1.5, 2]
    assert result.passed
    assert result.notes == ("the standard asks for a golden more precise than half",)


def test_a_benchmark_without_error_leaves_the_floor():
    ones = np.ones(200)
    assert check(ones_with(1 + 2**-10), ones, ones)
    result = check(ones_with(1 + 3 * 2**-10), ones, ones)
    assert exceeded(result) == ["mare"]
    assert result.ratios[0].value == pytest.approx(6)
    assert any("floor of 0.0004883 in MARE" in note for note in result.notes)


@pytest.mark.parametrize(
    ("ours", "theirs", "passes"),
    [(2, 0, True), (3, 0, False), (3, 1, False), (6, 3, True), (7, 3, False)],
)
def test_errors_among_small_values_are_counted(ours, theirs, passes):
    def with_errors(count):
        # An error of exactly 2^-16 does not count.
        return ones_with(*[2**-15] * count, *[2**-16] * (10 - count))

    assert check(with_errors(ours), ones_with(*[0] * 10), with_errors(theirs)).passed == passes


def test_a_golden_at_the_small_bound_is_not_small():
    golden = ones_with(2**-11)
    assert exceeded(check(ones_with(2**-11 + 2**-17), golden, golden)) == ["mare"]


@pytest.mark.parametrize(
    ("actual", "golden", "benchmark", "passes"),
    [
        (NAN, NAN, NAN, True),
        (INF, INF, NAN, True),
        (NAN, NAN, 1, True),
        (INF, 1, INF, True),
        (NAN, INF, NAN, True),
        (65504, INF, 65504, True),
        (INF, 1e6, INF, True),
        (INF, 65520, 65504, True),
        (1, 1, NAN, True),
        (2, 1, NAN, False),
        (1, NAN, NAN, False),
        (-INF, INF, INF, False),
        (NAN, 1, 1, False),
        (INF, 1, -INF, False),
        (NAN, INF, 1, False),
        (1, INF, 2, False),
        (INF, 65519, 65504, False),
        (-INF, 1e6, INF, False),
        (65504, 1e300, INF, False),
    ],
)
def test_nan_and_infinity(actual, golden, benchmark, passes):
    assert check(ones_with(actual), ones_with(golden), ones_with(benchmark)).passed == passes


def test_an_excused_nan_is_noted():
    result = check(ones_with(NAN, 1), np.ones(200), ones_with(NAN, NAN))
    assert result.passed
    assert any("in 2 of the elements" in each and "in 1 of those" in each for each in result.notes)


GOLDEN = np.random.default_rng(3).uniform(-4, 4, 1000)
WRONG = {
    "NaN": np.full(1000, NAN),
    "some NaN": np.where(np.arange(1000) < 11, NAN, GOLDEN),
    "infinite": np.full(1000, INF),
    "zeros": np.zeros(1000),
    "shifted": np.roll(GOLDEN, 1),
    "no tail": np.where(np.arange(1000) < 996, GOLDEN, 0),
    "one wild": np.where(np.arange(1000) == 7, 6e4, GOLDEN),
    "scaled": GOLDEN * 1.2,
}


@pytest.mark.parametrize("dtype", TYPES)
@pytest.mark.parametrize("name", WRONG)
def test_a_wrong_benchmark_vouches_for_nothing(name, dtype):
    for actual in (WRONG[name], GOLDEN):
        result = check(actual, GOLDEN, WRONG[name], "L0", dtype)
        assert not result.passed
        assert result.reasons[0].startswith("the benchmark cannot be trusted")
    assert not check(WRONG[name], GOLDEN, GOLDEN, "L0", dtype)


def test_a_huge_golden_does_not_hide_a_wrong_benchmark():
    golden = ones_with(6e4)
    wrong = np.where(golden > 1, golden, 2)
    assert "most of its elements" in check(wrong, golden, wrong).reasons[0]


def test_a_benchmark_of_zeros_is_wrong_where_every_golden_is_small():
    zeros = np.zeros(100)
    assert not check(zeros, zeros + 2**-12, zeros)


def test_a_wild_element_fails_though_its_golden_is_small():
    golden = ones_with(0, 6e4)
    result = check(ones_with(1, 6e4), golden, golden)
    assert (result.passed, exceeded(result), result.first_mismatch) == (False, [], 0)


def test_cancellation_in_the_benchmark_does_not_excuse_a_lost_element():
    golden = ones_with(2**-10, count=100_000)
    benchmark = golden + 2**-8
    actual = golden.copy()
    actual[5] = 0
    result = check(actual, golden, benchmark)
    assert (result.passed, exceeded(result), result.first_mismatch) == (False, [], 5)


def test_a_failure_is_diagnosed():
    result = check(np.where(np.arange(1000) < 896, GOLDEN, 0), GOLDEN, GOLDEN)
    assert (result.mismatches, result.diagnosis[0].fault) == (104, "tail-unwritten")


def test_a_copy_of_the_output_is_noted():
    assert any("if it is a copy" in note for note in check(GOLDEN, GOLDEN, GOLDEN).notes)


@pytest.mark.parametrize("size", [0, 999, 1001])
def test_the_benchmark_must_have_the_goldens_size(size):
    result = check(GOLDEN, GOLDEN, np.resize(GOLDEN, size))
    assert not result.passed
    assert f"the benchmark has {size} half elements" in result.reasons[0]


def test_shapes_counts_and_empty_tensors():
    golden = GOLDEN.reshape(10, 100)
    assert "the benchmark is (100, 10)" in check(golden, golden, golden.T).reasons[0]
    assert check(GOLDEN, GOLDEN, GOLDEN[:500], count=500)
    assert not check(GOLDEN, GOLDEN, GOLDEN[:499], count=500)
    assert check(np.full(500, NAN), GOLDEN, GOLDEN[:500], count=500).mismatches == 500
    assert check([], [], []).reasons == ("nothing was compared",)


def test_integers_must_equal_the_golden():
    golden = np.arange(8, dtype=np.int32)
    assert compare(golden.copy(), golden, standard="cross-check", benchmark=golden + 1)
    assert not compare(golden + 1, golden, standard="cross-check", benchmark=golden + 1)


def test_the_benchmark_may_be_wider_or_carry_the_bits():
    actual = GOLDEN.astype(ml_dtypes.bfloat16)
    for benchmark in (actual.astype(np.float32), GOLDEN, actual.view(np.uint16)):
        assert compare(actual, GOLDEN, standard="cross-check", benchmark=benchmark)


@pytest.mark.parametrize("wider", [np.float32, np.float64])
def test_a_wider_benchmark_does_not_fail_a_correctly_rounded_output(wider):
    # Rounding these to half costs an RMSE far above the floor, which the wide values do not have.
    golden = np.linspace(100, 200, 301, dtype=np.float32)
    options = {"standard": "cross-check", "benchmark": golden.astype(wider)}
    result = compare(golden.astype(np.float16), golden, **options)
    assert result.passed
    assert result.ratios[2].value == 1
    assert any("were rounded to half" in note for note in result.notes)
    assert "rmse" in exceeded(compare((golden + 0.125).astype(np.float16), golden, **options))


def test_a_large_ratio_is_written_out():
    ones = np.ones(200)
    assert "the ratio of MARE is 2,048," in check(ones_with(2), ones, ones).reasons[0]


FLOATS = np.ones(4, np.float32)


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        ({"standard": "cross-check"}, "needs a benchmark"),
        ({"benchmark": FLOATS.copy()}, "only the standard cross-check"),
        ({"benchmark": FLOATS.copy(), "standard": "torch"}, "only the standard cross-check"),
        ({"standard": "cross-check", "benchmark": FLOATS}, "its own benchmark"),
        ({"standard": "cross-check", "benchmark": "cpu.bin"}, "an array cannot go with a path"),
        ({"standard": "cross-check", "benchmark": FLOATS.astype("f2")}, "benchmark's are half"),
        ({"standard": "cross-check", "benchmark": FLOATS.astype("i4")}, "benchmark's are int32"),
        ({"standard": "cross-check", "max_mismatch_ratio": 0.5}, "not a share of mismatches"),
    ],
)
def test_refusals(options, cause):
    with pytest.raises(OpcheckError, match=cause):
        compare(FLOATS, np.ones(4), **options)


def test_a_type_without_limits_is_refused():
    with pytest.raises(OpcheckError, match="no limits for double"):
        compare(np.ones(4), np.ones(4), standard="cross-check", benchmark=np.ones(4))
