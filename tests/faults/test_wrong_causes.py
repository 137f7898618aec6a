"""Failures that invite a wrong cause. A wrong cause is worse than none."""

import numpy as np
import pytest

from ascend_opcheck import compare


def causes(actual, expected, **options):
    return [finding.fault for finding in compare(actual, expected, **options).diagnosis]


def whole_numbers(count):
    return ((np.arange(count) * 37 % 251 - 125) * 2).astype(np.float32)


@pytest.fixture
def findings_on_model(opcheck, case_file):
    def run(text):
        outcome = opcheck("run", case_file(text), "--format", "json")
        (output,) = outcome.json["cases"][0]["outputs"].values()
        assert not output["passed"]
        return output["diagnosis"]

    return run


@pytest.mark.parametrize("nan_becomes", [65504, -65504, 0])
def test_a_saturated_nan_is_saturation(nan_becomes):
    expected = np.float16([1, np.inf, -np.inf, np.nan] * 8)
    actual = np.float16([1, 65504, -65504, nan_becomes] * 8)
    assert causes(actual, expected)[0] == "saturation"


def test_infinities_alone_do_not_suggest_an_integer_type():
    expected = np.float16([1, np.inf, -np.inf, np.nan] * 8)
    assert "precision-lost" not in causes(np.float16([1, 7, 8, 9] * 8), expected)


@pytest.mark.parametrize("tile", [0, 1, 3])
def test_every_tile_may_repeat_any_one_of_them(tile):
    expected = whole_numbers(1024)
    (finding, *_) = compare(np.tile(expected.reshape(4, -1)[tile], 4), expected).diagnosis
    which = {0: "the first", 1: "part 1", 3: "the last"}[tile]
    assert finding.fault == "chunk-repeated"
    assert finding.evidence.endswith(f"every part of 256 repeats {which}")


def test_widening_in_place_is_no_wrong_stride():
    expected = whole_numbers(256)
    memory = np.zeros(256, np.float32)
    memory.view(np.float16)[:256] = expected / 2
    for start in range(0, 256, 64):
        memory[start : start + 64] = memory.view(np.float16)[start : start + 64].astype(np.float32)
    assert causes(memory * 2, expected) == []


@pytest.mark.parametrize("operator", ["Abs", "Running"])
def test_zeros_are_unwritten_only_if_the_output_started_as_zeros(causes_on_device, operator):
    case = f"{{op: {operator}, dtype: float, count: 16, specials: none, inputs: {{%s}}}}"
    assert causes_on_device(case % "", np.zeros_like)[0] == "nothing-written"
    assert causes_on_device(case % "dst: {cycle: [0]}", np.zeros_like)[0] == "nothing-written"
    assert causes_on_device(case % "dst: {cycle: [7]}", np.zeros_like) == []


def test_starting_contents_show_what_a_plugins_kernel_left_out(causes_on_device):
    case = "{op: Running, dtype: float, count: 3, inputs: {x: [1, 2, 3], dst: [9, 8, 7]}}"
    assert causes_on_device(case, lambda golden: np.float32([9, 8, 7]))[0] == "nothing-written"


def test_zeros_that_the_model_saw_written_are_not_unwritten(findings_on_model):
    case = "{op: Abs, dtype: float, count: 16, specials: none, program: 'Duplicate(dst, 0.f, 16);'}"
    assert findings_on_model(case) == []


def test_zeros_against_a_few_ones_are_nothing_written_and_no_more(causes_on_device):
    ones = np.float32(np.arange(1000) < 6)
    assert causes(np.zeros_like(ones), ones, atol=1e-3) == ["nothing-written"]
    case = "{op: IsInf, dtype: half, dst_dtype: bool, count: 256, inputs: {%s}}"
    assert causes_on_device(case % "", np.zeros_like, np.uint8) == ["nothing-written"]
    assert causes_on_device(case % "dst: {cycle: [1]}", np.zeros_like, np.uint8) == []


@pytest.mark.parametrize("operator", ["Abs", "Running"])
@pytest.mark.parametrize(("count", "spoilt"), [(2, 5), (1, 5), (6, 1)])
def test_any_write_past_the_count_is_an_overrun(causes_on_device, operator, count, spoilt):
    case = f"op: {operator}\ndtype: float\ncount: {count}\nlength: 7\ninputs:\n  dst: {{start: 9}}"

    def overrun(golden):
        golden[count : count + spoilt] = np.arange(spoilt)
        return golden

    assert causes_on_device(case, overrun) == ["overrun"]


FLUSHED = """
dtype: float
count: 1
tensors: {x: {}, y: {}}
inputs: {x: [-88]}
expect: {y: [%s]}
tolerance: {rtol: 0.01}
program: Exp(y, x, 1); Muls(y, y, 3.4028234e38f, 1);
"""


def test_a_flushed_intermediate_result_is_traced_to_its_call(findings_on_model):
    (finding,) = findings_on_model(FLUSHED % 2.06)
    assert finding["fault"] == "assumption"
    assert "Exp flushed a subnormal" in finding["evidence"]
    assert "`assume: {subnormal_results: keep}`" in finding["evidence"]
    assert "FTZ_FALSE" in finding["fix"]


def test_an_assumption_that_would_not_mend_the_case_is_not_blamed(findings_on_model):
    assert findings_on_model(FLUSHED % 5) == []


def test_a_program_gets_no_advice_about_a_host(findings_on_model):
    (finding, *_) = findings_on_model("{op: Abs, dtype: float, count: 64, program: 'int n = 0;'}")
    assert finding["fault"] == "nothing-written"
    assert "host" not in finding["fix"]


def test_one_element_alone_shows_no_fault_of_values():
    assert causes(np.float32([-2.7]), np.float32([2.7])) == []
    assert causes(np.float32([0]), np.float32([2.7]))[0] == "nothing-written"


def test_a_shuffle_of_few_values_is_no_shift():
    assert causes(np.float32([5, 9, 1]), np.float32([1, 5, 9])) == []
    random = np.random.default_rng(0)
    for signs in random.choice(np.float32([-1, 1]), (40, 18)):
        assert causes(random.permutation(signs), signs) == []


def test_a_cast_that_truncates_has_lost_nothing_on_the_way(findings_on_model):
    findings = findings_on_model(
        "{op: Cast, product: atlas-a2, dtype: float, dst_dtype: int32, round_mode: rint,"
        " count: 1024, program: 'Cast(dst, src, RoundMode::CAST_TRUNC, 1024);'}"
    )
    assert [finding["fault"] for finding in findings] == ["wrong-round-mode"]
