"""What a tolerance may excuse, and that its keys are the same everywhere."""

import json

import numpy as np
import pytest

from ascend_opcheck import OpcheckError, Tolerance, compare, load_cases

ISNAN_ALL_FALSE = """
    op: IsNan
    dtype: half
    dst_dtype: bool
    count: 10000
    tolerance: {max_mismatch_ratio: 0.01}
    program: |
      auto u = dst.ReinterpretCast<int16_t>();
      Duplicate(u, (int16_t)0, 5000);
"""


def test_a_kernel_that_finds_no_nan_fails_whatever_the_ratio(opcheck, case_file):
    assert opcheck("run", case_file(ISNAN_ALL_FALSE)).code == 1


@pytest.mark.parametrize(("kind", "packed"), [(bool, False), (np.uint8, True)])
def test_no_ratio_excuses_a_truth_value_or_a_lane(kind, packed):
    expected = np.zeros(1000, kind)
    actual = expected.copy()
    actual[5] = 1
    result = compare(actual, expected, packed=packed, max_mismatch_ratio=0.5)
    assert not result.passed
    assert "truth values" in result.notes[0]


@pytest.mark.parametrize("filler", [np.nan, np.inf])
@pytest.mark.parametrize("fillers", [990, 200_000], ids=["one chunk", "equal chunks too"])
@pytest.mark.parametrize(
    ("options", "factor"),
    [
        ({"standard": "mere-mare"}, 1.001),
        ({"max_mismatch_ratio": 0.01}, 2),
        ({"standard": "double-thousandth"}, 2),
    ],
    ids=str,
)
def test_matching_nans_do_not_dilute_wrong_values(filler, fillers, options, factor):
    expected = np.float32([1] * 10 + [filler] * fillers)
    assert not compare(expected * np.float32(factor), expected, **options)
    assert compare(expected, expected, **options)


def test_a_ratio_still_excuses_its_share_of_the_finite_pairs():
    expected = np.float32([1] * 10 + [np.nan] * 990)
    actual = expected.copy()
    actual[0] = 2
    assert compare(actual, expected, max_mismatch_ratio=0.1)


@pytest.mark.parametrize(
    "options", [{"standard": "mixed-rev2"}, {"standard": "mixed-2026-07"}, {"ulp": 0.5}], ids=str
)
@pytest.mark.parametrize(
    ("golden", "passed"), [(80000, True), (65520, True), (65519, False), (-80000, False)]
)
def test_infinity_matches_a_wider_golden_that_rounds_to_it(options, golden, passed):
    assert compare(np.float16([np.inf]), np.float32([golden]), **options).passed == passed
    assert not compare(np.float16([np.nan]), np.float32([golden]), **options)


@pytest.mark.parametrize("options", [{"ulp": 0}, {"rtol": 1}, {"standard": "mere-mare"}], ids=str)
def test_other_tolerances_want_the_finite_value(options):
    assert not compare(np.float16([np.inf]), np.float32([80000]), **options)


EXAMPLES = {
    "max_inexact_ratio": 0.25,
    "ulp": 2,
    "rtol": 0.5,
    "atol": 0.5,
    "standard": "torch",
    "signed_zero": True,
    "nan_payload": True,
    "max_mismatch_ratio": 0.5,
}


@pytest.mark.parametrize("name", Tolerance.__dataclass_fields__)
def test_a_key_means_the_same_in_python_a_case_file_and_a_command(opcheck, case_file, name):
    given = {name: EXAMPLES[name]}
    np.save("a.npy", np.float32([1]))
    flag = ["--" + name.replace("_", "-")]
    if given[name] is not True:
        flag.append(given[name])
    command = opcheck("compare", "a.npy", "a.npy", *flag, "--format=json")
    (case,) = load_cases(
        case_file(json.dumps({"op": "Abs", "dtype": "half", "count": 1, "tolerance": given}))
    )
    schema = opcheck("schema").json["properties"]["tolerance"]

    assert command.json["tolerance"] == given
    assert compare("a.npy", "a.npy", **given).tolerance == case.tolerance == Tolerance(**given)
    assert f'"{name}"' in json.dumps(schema)


def test_a_misspelt_keyword_is_not_ignored():
    with pytest.raises(TypeError, match="ulps"):
        compare(np.float32([1]), np.float32([1]), ulps=1)


@pytest.mark.parametrize("options", [{"ulp": "1"}, {"signed_zero": "no"}], ids=str)
def test_a_value_of_the_wrong_type_is_refused(options):
    with pytest.raises(OpcheckError, match=next(iter(options))):
        compare(np.float32([1]), np.float32([1]), **options)


def test_a_double_golden_is_told_apart_down_to_its_last_bit():
    actual = np.float32([2.0**100])
    just_above = np.nextafter(actual.astype(np.float64), np.inf)
    assert not compare(actual, just_above, expected_dtype="double", exact=True)
    midpoint = np.float64([2.0**100 + 2.0**76])
    assert compare(actual, midpoint, ulp=0.5)
    assert not compare(actual, np.nextafter(midpoint, np.inf), ulp=0.5)


def test_payloads_that_cannot_be_compared_are_noted():
    result = compare(np.float16([np.nan]), np.float32([np.nan]), ulp=1, nan_payload=True)
    assert "payloads" in " ".join(result.notes)


def test_count_names_what_it_leaves_of_the_actual_values():
    result = compare(np.float32([1, 2, 9]), np.float32([1, 2]), count=2)
    assert result.passed
    assert result.notes == ("the actual values go on for 1 more, which were not judged",)


def test_count_does_not_hide_a_transposition():
    assert not compare(np.zeros((2, 3)), np.zeros((3, 2)), count=6)
    assert compare(np.zeros((4, 3)), np.zeros((2, 3)), count=6)


@pytest.mark.parametrize(("number", "other"), [(2**63 + 1, -1), (2**53 + 1, 0.5)])
def test_a_list_that_numpy_would_round_is_refused(number, other):
    with pytest.raises(OpcheckError, match="round"):
        compare([number, other], [number - 1, other])
    assert compare([1e300, float("nan"), 2**60], [1e300, float("nan"), 2**60])
