"""The kernels in examples/kernels are right, and their case files would notice if they were not."""

import os
import shutil
from pathlib import Path

import pytest

from ascend_opcheck.kernel.building.compiler import Compiler

pytestmark = pytest.mark.slow

EXAMPLES = Path(__file__).parents[2] / "examples" / "kernels"
# For each case file, words in the ids of a few small cases with a tail, which share one build.
SMALL_CASES = {
    "add": "half-n129",
    "get_cmp_mask": "atlas-a2-float-lt",
    "is_inf": "half-bool-n129",
    "mask_modes": "atlas-a2-half-n129",
    "relu": "relu",
    "rms_norm": "bfloat16-9x17",
    "softmax": "half-9x17",
    "truncate": "float-floor-n65",
    "where": "tensors-atlas-350-half-tensor-tensor-n129",
}


def assert_all_pass(outcome):
    assert outcome.code == 0, outcome.out + outcome.err
    results = {(case["status"], case["under_test"]) for case in outcome.json["cases"]}
    assert results == {("passed", "kernel")}


def test_every_example_is_listed_here():
    assert {path.stem for path in EXAMPLES.glob("*.cpp")} == set(SMALL_CASES)


@pytest.mark.parametrize("name", SMALL_CASES)
def test_a_small_case_passes(opcheck, name):
    path = EXAMPLES / f"{name}.yaml"
    assert_all_pass(opcheck("run", path, "-k", SMALL_CASES[name], "--strict", "--format", "json"))


@pytest.mark.parametrize("name", SMALL_CASES)
def test_the_headers_the_runtime_and_the_example_have_no_warnings(opcheck, monkeypatch, name):
    monkeypatch.setenv("CXX", f"{os.environ.get('CXX', 'c++')} -Wall -Wextra -Werror")
    monkeypatch.setattr(Compiler, "leniency", [])
    outcome = opcheck("run", EXAMPLES / f"{name}.yaml", "-k", SMALL_CASES[name])
    assert outcome.code == 0, outcome.err


@pytest.mark.parametrize("name", SMALL_CASES)
def test_every_edge_passes(opcheck, name):
    assert_all_pass(opcheck("run", EXAMPLES / f"{name}.yaml", "--strict", "--format", "json"))


@pytest.mark.parametrize(
    ("name", "right", "wrong", "cases"),
    [
        ("add", "Compute(length);", "Compute(length / 16 * 16);", "half"),
        ("mask_modes", "if (tailStart < length)", "if (false)", "normal-mode-atlas-a2-half"),
        ("softmax", "values, -maximum", "values, 0.0f", "float-"),
        ("softmax", "PipeBarrier<PIPE_V>();", "", "half-9x17"),
        ("rms_norm", "meanSquare + eps", "meanSquare", "half"),
    ],
)
def test_a_planted_fault_fails(opcheck, tmp_path, name, right, wrong, cases):
    source = shutil.copytree(EXAMPLES, tmp_path / "copy") / f"{name}.cpp"
    assert right in source.read_text()
    source.write_text(source.read_text().replace(right, wrong))
    assert opcheck("run", source.with_suffix(".yaml"), "-k", cases).code == 1
