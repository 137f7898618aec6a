"""A project with lists of tensors, an OpDef written by macros, and tiling code that is shared."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

COMMON = Path(__file__).parent / "repository" / "common"
PROJECT = COMMON.with_name("row_sums")
KERNEL = {
    "file": str(PROJECT),
    "include": [str(COMMON / "inc")],
    "host_files": [str(COMMON / "src" / "row_sums_tiling.cpp")],
    "args": [["a", "b"], "first", ["a_sums", "b_sums"]],
}
CASE = {
    "product": "atlas-a2",
    "dtype": "float",
    "shape": [2, 3],
    "tensors": {"b": {"shape": [3, 1]}, "first": {"dtype": "int32", "shape": [1]}},
    "inputs": {"a": [1, 2, 3, 4, 5, 6], "b": [7, 8, 9], "first": [100]},
    "outputs": ["a_sums", "b_sums"],
}


@pytest.fixture
def run(opcheck, case_file):
    def run(keys=None, **kernel_keys):
        case = {**CASE, "kernel": {**KERNEL, **kernel_keys}, **(keys or {})}
        return opcheck("run", case_file(json.dumps(case)), "--format", "json")

    return run


def test_each_tensor_of_a_list_reaches_the_kernel_with_its_own_shape(run):
    tensors = {**CASE["tensors"], "a_sums": {"shape": [2]}, "b_sums": {"shape": [3]}}
    expect = {"a_sums": [106, 115], "b_sums": [107, 108, 109]}
    (result,) = run({"tensors": tensors, "expect": expect}).json["cases"]
    assert result["status"] == "passed", result["message"]


def test_infer_shape_sizes_the_outputs_that_the_case_does_not(run):
    (result,) = run().json["cases"]
    assert (result["status"], result["warnings"]) == ("unchecked", [])
    assert result["tiling"]["inferred_shapes"] == {"a_sums": "[2]", "b_sums": "[3]"}


def test_inputs_keep_their_order_when_a_later_one_is_under_tensors(opcheck, case_file):
    kernel = {key: value for key, value in KERNEL.items() if key != "args"}
    case = {
        **CASE,
        "kernel": kernel,
        "tensors": {"first": {"dtype": "int32", "shape": [1]}, "sums": {"shape": [2]}},
        "inputs": {"a": [1, 2, 3, 4, 5, 6], "first": [100]},
        "outputs": ["sums"],
        "expect": {"sums": [106, 115]},
    }
    assert opcheck("run", case_file(json.dumps(case))).code == 0


def test_a_key_that_the_kernel_does_not_test_for_fails(run):
    (result,) = run(attributes={"fault": "key"}).json["cases"]
    assert result["code"] == "tiling-failed"
    assert "key is 3, but the kernel has TILING_KEY_IS only for 1, 2" in result["message"]


@pytest.mark.parametrize(
    ("fault", "code", "words"),
    [
        ("tail", "output-unwritten", "never wrote 1 of the 2 elements of a_sums, from element 1"),
        ("type", "wrong-output-type", "gives y the type int32, which the OpDef does not list"),
    ],
)
def test_faults_that_need_no_reference_are_warned_of(run, fault, code, words):
    outcome = run(attributes={"fault": fault})
    assert outcome.json["cases"][0]["warnings"] == [code]
    assert words in outcome.out


@pytest.mark.parametrize(
    ("keys", "words"),
    [
        ({"args": ["a", ["first", "first"], "a_sums"]}, "start is one tensor, but"),
        ({"args": [["a", "first"], "first", "a_sums"]}, "the list x differ in type"),
        ({"args": [["a", "c"], "first", "a_sums"]}, "'c' is not a tensor"),
        ({"host_files": []}, "host_files"),
        ({"file": str(PROJECT / "op_kernel" / "row_sums.cpp"), "host_files": []}, "takes a list"),
    ],
)
def test_what_does_not_fit_is_refused(run, keys, words):
    outcome = run(**keys)
    assert outcome.code == 2
    assert words in " ".join(outcome.err.split())


def test_the_starter_expands_the_macros_and_finds_the_shared_files(opcheck, case_file):
    text = opcheck("new", PROJECT).out
    assert "args: [[x_0, x_1], start, [y_0, y_1]]" in text
    assert "product: atlas-a2" in text
    outcome = opcheck("run", case_file(text), "--format", "json")
    assert {case["status"] for case in outcome.json["cases"]} == {"unchecked"}
