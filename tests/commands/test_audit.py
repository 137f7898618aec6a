import re

import pytest

from ascend_opcheck.operators import registry
from ascend_opcheck.operators.library import OPERATORS
from ascend_opcheck.operators.registry import BUILT_INS

WEAK = """
op: Truncate
dtype: float
round_mode: rint
specials: none
inputs: {src: {uniform: [-100, 100]}}
"""


@pytest.fixture
def audit(opcheck, case_file):
    def audit_text(text, *options):
        outcome = opcheck("audit", case_file(text), "--format", "json", *options)
        report = outcome.json
        assert outcome.code == (0 if report["passed"] else 1)
        missed = {fault["fault"]: fault for fault in report["faults"] if not fault["caught"]}
        return missed, {fault["fault"]: fault["reason"] for fault in report["not_judged"]}

    return audit_text


@pytest.mark.slow
@pytest.mark.parametrize("name", BUILT_INS)
def test_an_operator_alone_catches_every_fault(audit, name):
    missed, not_judged = audit(f"op: {name}")
    assert missed == {}
    assert "nothing-written" not in not_judged


def test_uniform_floats_are_shown_up(audit):
    missed, not_judged = audit(WEAK + "count: 256")
    assert set(missed) >= {"tail-unwritten", "repeat-overflow", "wrong-round-mode", "nan-handling"}
    assert "round mode round" in missed["wrong-round-mode"]["detail"]
    assert "floor" not in missed["wrong-round-mode"]["detail"]
    assert "tolerance allows" in not_judged["zero-sign"]
    assert "cannot change" in not_judged["wrong-cmp-mode"]
    assert "past the count" in not_judged["overrun"]


@pytest.mark.parametrize("fault", ["tail-unwritten", "repeat-overflow"])
def test_the_suggested_count_catches_the_fault(audit, fault):
    count = re.search(r"such as (\d+)", audit(WEAK + "count: 256")[0][fault]["remedy"])[1]
    assert fault not in audit(WEAK + f"count: [256, {count}]")[0]


def test_a_tail_of_zeros_hides_an_unwritten_tail(audit):
    text = "{{op: Relu, dtype: half, count: 100, inputs: {{src: {{start: {}, step: -1}}}}}}"
    assert "tail-unwritten" in audit(text.format(50))[0]
    assert "tail-unwritten" not in audit(text.format(500))[0]


def test_a_loose_tolerance_is_blamed(audit):
    missed, _ = audit("{op: Add, dtype: half, tolerance: {rtol: 0.1, atol: 0.1}}")
    assert "tighten the tolerance" in missed["flush-to-zero"]["remedy"]


def test_overrun_is_caught_only_with_starting_contents(audit):
    text = "op: Abs\ndtype: half\ncount: 100\nlength: 128\n"
    assert "overrun" in audit(text)[0]
    missed, not_judged = audit(text + "inputs: {dst: {cycle: [1]}}")
    assert "overrun" not in {**missed, **not_judged}


def test_nothing_to_audit_is_no_pass(opcheck, case_file):
    assert (
        opcheck("audit", case_file("{op: Abs, dtype: uint8, expect_error: unsupported-dtype}")).code
        == 2
    )


@pytest.mark.slow
@pytest.mark.parametrize("operator", OPERATORS, ids=lambda operator: operator.name)
def test_a_library_operator_alone_catches_every_fault(audit, operator):
    params = f"params: {dict(operator.example_params)}" if operator.example_params else ""
    missed, not_judged = audit(f"op: {operator.name}\n{params}")
    assert missed == {}
    assert "core-remainder" not in not_judged
    assert ("row-pitch" not in not_judged) == operator.works_on_rows


ROWS = """
from ascend_opcheck import operator

@operator("Centred", dtypes=["float"], shapes={"x": (-1, "n")})
def centred(x, *, n):
    return x - x.mean(axis=1, keepdims=True)
"""
NEED_RAGGED_ROWS = {"row-pitch", "row-tail", "core-remainder"}


@pytest.mark.parametrize("operator", ["Softmax", "ReduceSum", "Abs"])
def test_aligned_rows_hide_the_faults_of_rows(audit, operator):
    case = f"op: {operator}\ndtype: float\nshape: "
    assert set(audit(case + "[16, 64]")[0]) >= NEED_RAGGED_ROWS
    assert not set(audit(case + "[[16, 64], [3, 67]]")[0]) & NEED_RAGGED_ROWS


def test_the_faults_of_rows_are_planted_in_a_plugin(audit, case_file, monkeypatch):
    monkeypatch.setattr(registry, "_plugins", {})
    plugin = ("--plugin", case_file(ROWS, "rows.py"))
    case = "op: Centred\nspecials: none\ninputs: {x: {uniform: [-4, 4]}}\n"
    assert set(audit(case + "count: 1024\nparams: {n: 64}", *plugin)[0]) >= NEED_RAGGED_ROWS
    missed, not_judged = audit(case + "count: 201\nparams: {n: 67}", *plugin)
    assert not {*missed, *not_judged} & {*NEED_RAGGED_ROWS, "scale-factor"}


def test_a_tolerance_of_five_percent_lets_a_factor_pass(audit):
    case = "{op: ReduceMean, dtype: float, shape: [3, 67], tolerance: {rtol: %s}}"
    assert "scale-factor" in audit(case % 0.05)[0]
    assert "scale-factor" not in audit(case % 0.001)[0]


def test_an_add_to_the_output_shows_only_in_starting_contents_that_are_not_zero(audit):
    case = "op: ReduceSum\ndtype: float\nshape: [3, 67]\n"
    assert "starting contents" in audit(case)[1]["added-to-old"]
    assert "added-to-old" in audit(case + "inputs: {y: {cycle: [0]}}")[0]
    missed, not_judged = audit(case + "inputs: {y: {cycle: [7]}}")
    assert "added-to-old" not in {*missed, *not_judged}
