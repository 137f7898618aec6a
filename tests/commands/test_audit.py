import re

import pytest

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
    def audit_text(text):
        outcome = opcheck("audit", case_file(text), "--format", "json")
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
