"""The library from the command line."""

import subprocess
import sys

import pytest

from ascend_opcheck import load_cases
from ascend_opcheck.operators.library import OPERATORS


def one_case(keys):
    return f"version: 1\ncases:\n  - {{name: a, dtype: float, {keys}}}\n"


def test_list_names_the_library_apart_from_the_products_instructions(opcheck):
    instructions, references = opcheck("list").out.split("References")
    for operator in OPERATORS:
        assert operator.name in references
        assert f"\n{operator.name} " not in instructions


def test_list_shows_an_operators_parameters_and_default_inputs(opcheck):
    out = opcheck("list", "reducesum").out
    assert "params: dim (-1), keepdim (false)" in out
    assert "default inputs: ordinary, large, tiny" in out


@pytest.mark.parametrize("name", [operator.name for operator in OPERATORS])
def test_a_starter_loads_and_asks_for_something_to_test(opcheck, case_file, name):
    outcome = opcheck("run", case_file(opcheck("new", name).out), "-k", "half")
    assert outcome.code != 0
    assert "unchecked" in outcome.out
    assert all(word in outcome.out for word in ("`kernel`", "--call", "--exec"))


@pytest.mark.parametrize(
    ("keys", "message"),
    [
        ("op: Gelu, params: {approximate: fast}", "use none or tanh"),
        ("op: Clamp", "Clamp needs min or max"),
        ("op: Clamp, params: {min: low}", "use a finite number"),
        ("op: Softplus, params: {beta: 0}", "other than 0"),
        ("op: RmsNorm, params: {eps: -1}", "0 or more"),
        ("op: Softmax, params: {dim: 1.5}", "one integer"),
        ("op: ReduceSum, params: {dim: [0, 1]}", "one integer"),
        ("op: ReduceSum, sweep: {dim: [0, 0.5]}", "one integer"),
        ("op: Softmax, params: {axis: 0}", "unknown parameter"),
        ("op: Softmax, shape: [2, 3], params: {dim: 2}", "use a dim from -2 to 1"),
        ("op: Transpose, shape: [5]", "dim0 is -2"),
        ("op: ReduceMax, shape: [2, 0]", "cannot take rows of 0"),
        ("op: SwiGlu, shape: [2, 3]", "use a multiple of 2"),
        ("op: Softmax, shape: [20000000]", "at most 16,777,216"),
        ("op: Transpose, shape: [16384, 16384]", "the limit is 67,108,864"),
    ],
)
def test_a_bad_parameter_or_shape_is_refused_at_its_line(opcheck, case_file, keys, message):
    outcome = opcheck("run", case_file(one_case(keys)))
    assert outcome.code != 0
    assert message in outcome.out + outcome.err
    assert "a.yaml:3" in outcome.out + outcome.err


def test_the_goldens_keep_their_bytes(opcheck, repo):
    cases = repo / "tests" / "operators" / "library" / "library.yaml"
    assert {case.operator for case in load_cases(cases)} == set(OPERATORS)
    outcome = opcheck("golden", cases, "-o", cases.parent / "golden", "--check", "--digests-only")
    assert outcome.code == 0, outcome.out


def test_a_built_in_case_does_not_import_the_library(case_file, tmp_path):
    program = (
        "import sys, ascend_opcheck as opcheck;"
        "print(opcheck.run_case(*opcheck.load_cases(sys.argv[1])).status,"
        "'ascend_opcheck.operators.library' in sys.modules)"
    )
    path = tmp_path / case_file(one_case("op: Add, count: 8"))
    ran = subprocess.run([sys.executable, "-c", program, path], capture_output=True, text=True)
    assert ran.stdout.split() == ["passed", "False"]
