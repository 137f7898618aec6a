"""Comparisons that other tools get wrong, and the options of `opcheck compare`."""

import ml_dtypes
import numpy as np
import pytest

from ascend_opcheck.comparison.standards import STANDARDS

LOOSEST = [
    ["--exact"],
    ["--ulp", "1e18"],
    ["--rtol", "1e30", "--atol", "1e30"],
    ["--max-mismatch-ratio", "1"],
    *(["--standard", name] for name in STANDARDS),
]


@pytest.fixture
def compare(opcheck):
    def judge(actual, expected, dtype, *options):
        actual.tofile("actual.bin")
        expected.tofile("expected.bin")
        outcome = opcheck(
            "compare",
            "actual.bin",
            "expected.bin",
            "--dtype",
            dtype,
            "--raw",
            "--format",
            "json",
            *options,
        )
        assert outcome.code == (0 if outcome.json["passed"] else 1)
        return outcome.json

    return judge


def patterns(*values):
    return np.array(values, np.uint16)


@pytest.mark.parametrize("options", LOOSEST, ids=" ".join)
@pytest.mark.parametrize(
    ("wrong", "right"),
    [(np.nan, 1), (1, np.nan), (-np.inf, np.inf), (np.inf, 65504), (np.nan, np.inf)],
)
def test_one_non_finite_disagreement_fails_under_every_tolerance(compare, options, wrong, right):
    expected = np.ones(4000, np.float16)
    actual = expected.copy()
    actual[7], expected[7] = wrong, right
    result = compare(actual, expected, "half", *options)
    assert (result["passed"], result["non_finite_mismatches"], result["first_mismatch"]) == (
        False,
        1,
        7,
    )
    assert result["max_ulp"] == 0


def test_a_nan_is_not_one_step_from_infinity(compare):
    assert not compare(patterns(0x7F81), patterns(0x7F80), "bf16", "--ulp", "1")["passed"]


@pytest.mark.parametrize(
    ("dtype", "actual", "expected", "distance"),
    [
        ("bfloat16", patterns(0x0001), patterns(0x8001), 2),
        ("half", np.float16([100]), np.float16([-100]), 44160),
        ("int64", np.int64([2**53 + 1]), np.int64([2**53]), 1),
        ("int8", np.int8([127]), np.int8([-128]), 255),
        ("int64", np.int64([2**63 - 1]), np.int64([-(2**63)]), 2**64 - 1),
        ("uint64", np.uint64([0]), np.uint64([2**64 - 1]), 2**64 - 1),
        (
            "float64",
            np.float64([1.7976931348623157e308]),
            np.float64([-1.7976931348623157e308]),
            2 * 0x7FEFFFFFFFFFFFFF,
        ),
        ("e4m3fn", np.uint8([0x7E]), np.uint8([0x78]), 6),
    ],
)
def test_distances_never_wrap(compare, dtype, actual, expected, distance):
    result = compare(actual, expected, dtype)
    assert (result["passed"], result["max_ulp"]) == (False, distance)


def test_a_relative_tolerance_compares_integers_as_integers(compare):
    assert not compare(np.int64([2**53 + 1]), np.int64([2**53]), "int64", "--rtol", "0")["passed"]
    assert compare(np.int64([2**53 + 1]), np.int64([2**53]), "int64", "--atol", "1")["passed"]


def test_no_tolerance_lets_a_truth_value_flip(compare):
    for options in (["--ulp", "1"], ["--atol", "1"]):
        assert not compare(np.uint8([1]), np.uint8([0]), "bool", *options)["passed"]


def test_nan_payloads_matter_only_when_asked(compare):
    assert compare(patterns(0x7FFF), patterns(0x7E00), "half")["passed"]
    assert not compare(patterns(0x7FFF), patterns(0x7E00), "half", "--nan-payload")["passed"]


@pytest.mark.parametrize(
    ("options", "passed"),
    [
        ([], False),
        (["--no-signed-zero"], True),
        (["--ulp", "0"], True),
        (["--ulp", "0", "--signed-zero"], False),
    ],
)
def test_the_sign_of_zero_is_always_counted(compare, options, passed):
    result = compare(np.float32([-0.0, 1]), np.float32([0.0, 1]), "float", *options)
    assert (result["passed"], result["zero_sign_differences"]) == (passed, 1)


@pytest.mark.parametrize("size", [0, 1, 255, 257])
def test_sizes_must_agree_and_both_are_given(compare, size):
    result = compare(np.zeros(size, np.float16), np.zeros(256, np.float16), "half")
    assert not result["passed"]
    assert f"has {size} " in result["reasons"][0]
    assert "has 256" in result["reasons"][0]


def test_nothing_compared_is_no_pass(compare):
    assert not compare(patterns(), patterns(), "half")["passed"]


def test_a_ragged_file_fails(compare):
    assert not compare(np.zeros(7, np.uint8), np.zeros(4, np.float16), "half")["passed"]


def test_a_short_zeroed_tail_of_a_long_tensor_fails(compare):
    expected = np.random.default_rng(0).uniform(1, 2, 256_064).astype(np.float16)
    actual = expected.copy()
    actual[-16:] = 0
    result = compare(actual, expected, "half", "--rtol", "1e-3", "--atol", "1e-3")
    assert (result["mismatches"], result["first_mismatch"]) == (16, 256_048)
    assert result["diagnosis"][0]["fault"] == "tail-unwritten"


def test_count_judges_the_head_and_needs_it_whole(compare):
    actual, expected = np.int16([1, 2, 9]), np.int16([1, 2, 3, 4])
    result = compare(actual, expected, "int16", "--count", "2")
    assert (result["passed"], result["count"], result["unjudged"]) == (True, 2, 2)
    assert not compare(actual[:2], expected, "int16", "--count", "3")["passed"]


def test_packed_masks_are_judged_by_lane(compare):
    actual, expected = np.uint8([0xFF, 0x04]), np.uint8([0xFF, 0x00])
    result = compare(actual, expected, "uint8", "--packed")
    assert (result["count"], result["mismatches"], result["first_mismatch"]) == (16, 1, 10)
    assert compare(actual, expected, "uint8", "--packed", "--count", "10")["passed"]


@pytest.mark.parametrize(("wrong", "passed"), [(29, True), (30, False)])
def test_the_mismatch_ratio_is_exact_at_its_limit(compare, wrong, passed):
    actual = np.float32([2] * wrong + [1] * (100 - wrong))
    assert (
        compare(actual, np.ones(100, np.float32), "float", "--max-mismatch-ratio", "0.29")["passed"]
        == passed
    )


def test_a_more_precise_golden_gives_fractions_of_an_ulp(compare):
    actual, expected = np.float16([1, 2]), np.float64([1 + 2**-12, 2 - 2**-13])
    options = ("half", "--expected-dtype", "float64", "--ulp")
    result = compare(actual, expected, *options, "0.25")
    assert (result["passed"], result["max_ulp"], result["mean_ulp"]) == (True, 0.25, 0.1875)
    assert not compare(actual, expected, *options, "0.24")["passed"]


def test_a_pass_still_reports_its_errors(compare):
    expected = np.ones(4, np.float32)
    actual = (expected.view(np.uint32) + np.uint32([0, 1, 3, 20])).view(np.float32)
    result = compare(actual, expected, "float", "--ulp", "20")
    assert result["passed"]
    assert (result["worst"]["index"], result["max_error"], result["mean_error"]) == (
        3,
        20 * 2**-23,
        6 * 2**-23,
    )
    assert {label: n for label, n in result["ulp_histogram"].items() if n} == {
        "0": 1,
        "1": 1,
        "3-4": 1,
        "17-256": 1,
    }


def test_the_job_count_changes_nothing(compare):
    random = np.random.default_rng(1)
    expected = random.standard_normal(9_000_000, np.float32)
    actual = (expected.view(np.int32) + random.integers(-2, 3, expected.size, np.int32)).view(
        np.float32
    )
    actual[-5] = 1e9
    alone, shared = (
        compare(actual, expected, "float", "--ulp", "1", "--jobs", jobs) for jobs in (1, 2)
    )
    assert alone == shared
    assert alone["worst"]["index"] == expected.size - 5
    assert alone["mismatches"] == np.count_nonzero(
        np.abs(actual.view(np.int32) - expected.view(np.int32).astype(np.int64)) > 1
    )


def test_a_saved_bfloat16_array_reads_as_one_and_says_so(opcheck):
    np.save("a.npy", np.array([1.5, 3], ml_dtypes.bfloat16))
    np.save("b.npy", np.array([1.5, 2], ml_dtypes.bfloat16))
    outcome = opcheck("compare", "a.npy", "b.npy")
    assert outcome.code == 1
    assert "3.0 (0x4040)" in outcome.out
    assert any("bfloat16" in line for line in outcome.out.splitlines() if "note:" in line)


def test_a_dump_of_printable_poison_is_still_judged(opcheck):
    np.full(64, 0x5A5A, np.uint16).tofile("a.bin")
    np.arange(64, dtype=np.float16).tofile("b.bin")
    outcome = opcheck("compare", "a.bin", "b.bin", "--dtype", "half")
    assert (outcome.code, "cause: nothing-written" in outcome.out) == (1, True)


@pytest.mark.parametrize("value", [0.1, 0.2, 1.1, 3.14])
def test_a_constant_whose_bytes_are_printable_is_raw(opcheck, value):
    np.full(256, value, np.float16).tofile("a.bin")
    np.save("b.npy", np.full(256, value, np.float16))
    assert opcheck("compare", "a.bin", "b.npy").code == 0


def test_a_packed_mask_is_judged_against_truth_values_lane_by_lane(opcheck):
    np.save("truth.npy", np.array([1, 0, 1, 1] + [0] * 60, bool))
    for byte, code in ((13, 0), (1, 1)):
        np.uint8([byte] + [0] * 7).tofile("mask.bin")
        assert opcheck("compare", "mask.bin", "truth.npy", "--packed").code == code


def test_bytes_may_stand_for_truth_values_but_other_integers_differ(opcheck):
    for name, kind in (("bytes", np.uint8), ("truth", bool), ("wide", np.int64)):
        np.save(name, np.array([0, 1], kind))
    assert opcheck("compare", "bytes.npy", "truth.npy").code == 0
    assert "save both in one type" in opcheck("compare", "bytes.npy", "wide.npy").err


def test_a_record_is_asked_only_of_the_side_that_has_several(opcheck):
    np.savez("many.npz", x=np.int8([1]), out=np.int8([2]))
    np.savez("one.npz", y=np.int8([2]))
    assert opcheck("compare", "many.npz", "one.npz", "--record", "out").code == 0
    assert opcheck("compare", "one.npz", "many.npz", "--record", "x").code == 1


def test_in_a_folder_dtype_is_for_the_files_that_state_none(opcheck, tmp_path):
    (tmp_path / "d").mkdir()
    np.save("d/f.npy", np.float32([1]))
    np.float16([1, 2]).tofile("d/h.bin")
    assert opcheck("compare", "d", "d", "--dtype", "half", "--format", "json").json["count"] == 3
    assert "holds float" in opcheck("compare", "d/f.npy", "d/f.npy", "--dtype", "half").err


def test_a_transposed_array_does_not_pass(opcheck):
    np.save("a.npy", np.zeros((2, 3), np.float32))
    np.save("b.npy", np.zeros((3, 2), np.float32))
    assert opcheck("compare", "a.npy", "b.npy").code == 1


def test_printing_never_fails_a_correct_device_nor_hides_a_wrong_one(opcheck, tmp_path):
    expected = np.float32([0.1234567, -3e-8, 7.654321])
    expected.tofile("golden.bin")

    def judge(values):
        header = "DumpTensor: desc=5, addr=0, data_type=float32, position=UB, dump_size=3"
        (tmp_path / "log.txt").write_text(
            f"start\n{header}\n[{', '.join(f'{v:f}' for v in values)}]\n"
        )
        return opcheck("compare", "log.txt", "golden.bin", "--record", "desc=5")

    assert judge(expected).code == 0
    assert "decimals" in judge(expected).out
    assert judge(expected + np.float32([2e-6, 0, 0])).code == 1


@pytest.mark.parametrize(
    ("options", "message"),
    [
        ([], "--dtype"),
        (["--dtype", "flaot"], "did you mean 'float'"),
        (["--dtype", "half", "--ulp", "1", "--rtol", "1"], "two tolerances"),
        (["--dtype", "half", "--exact", "--ulp", "1"], "two tolerances"),
        (["--dtype", "half", "--ulp", "nan"], "finite"),
        (["--dtype", "half", "--atol", "inf"], "finite"),
        (["--dtype", "half", "--standard", "tourch"], "did you mean 'torch'"),
        (["--dtype", "float", "--expected-dtype", "half"], "wider"),
        (["--dtype", "half", "--packed"], "packed"),
        (["--dtype", "half", "--html", "a.bin"], "overwrite"),
    ],
)
def test_a_request_that_cannot_be_judged_exits_2(opcheck, options, message):
    np.zeros(8, np.uint16).tofile("a.bin")
    outcome = opcheck("compare", "a.bin", "a.bin", *options)
    assert (outcome.code, outcome.out) == (2, "")
    assert message in outcome.err
