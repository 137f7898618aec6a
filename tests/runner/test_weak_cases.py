"""`weak-case`: cases that can hardly fail, and their sound look-alikes."""

from pathlib import Path

import pytest

PLUGIN = """
import numpy as np
from ascend_opcheck import Tolerance, operator

@operator("WeakSum", dtypes=["half"], tolerance=Tolerance(ulp=1))
def total(x):
    return x.sum()

@operator("WeakSoftmax", shapes={"x": (-1, "cols")}, tolerance=Tolerance(standard="mixed-rev2"))
def softmax(x, *, cols):
    powers = np.exp(x - x.max(1, keepdims=True))
    return powers / powers.sum(1, keepdims=True)

@operator("WeakClear", dtypes=["half"], tolerance=Tolerance(atol=1e-3))
def clear(x):
    return np.zeros_like(x)

@operator("WeakOneHot", dtypes=["half"], tolerance=Tolerance(atol=1e-3))
def last_is_hot(x):
    return (np.arange(x.size) == x.size - 1) * 1.0

@operator("WeakShortSum", dtypes=["half"])
def short_total(x):
    assert x.size < 2000
    return x.sum()

@operator("WeakSecond", dtypes=["half"], outputs=["same", "total"])
def same_and_total(x):
    return x, x.sum()
"""
SUM = "op: WeakSum\ncount: [100, 1000, 4096]\n"
WIDE_SOFTMAX = """
op: WeakSoftmax
dtype: half
params: {cols: 32768}
count: 65536
specials: none
inputs: {x: {uniform: [-1, 1]}}
"""
ANSWER = ("--exec", "cp output/golden.bin output/output.bin")


@pytest.fixture
def run(opcheck, case_file):
    Path("ops.py").write_text(PLUGIN)

    def invoke(text, *options, command="run"):
        return opcheck(command, case_file(text), "--plugin", "ops.py", "--format", "json", *options)

    return invoke


def weak(outcome):
    return [
        warning
        for case in outcome.json["cases"]
        for warning in case["warning_details"]
        if warning["code"] == "weak-case"
    ]


def test_drawn_inputs_that_leave_only_nan_are_blamed_and_the_advice_works(run):
    outcome = run(SUM, *ANSWER)
    assert outcome.code == 0 and len(weak(outcome)) == 3
    assert "drawn inputs" in weak(outcome)[0]["message"]
    assert "x: {uniform: [-1, 1]}" in weak(outcome)[0]["fix"]
    assert run(SUM, *ANSWER, "--strict").code == 1
    advised = SUM + "specials: none\ninputs: {x: {uniform: [-1, 1]}}"
    assert run(advised, *ANSWER, "--strict").code == 0


def test_a_tolerance_that_accepts_a_host_of_zeros_is_blamed(run):
    zeros = ("--exec", "dd if=/dev/zero of=output/output.bin bs=131072 count=1")
    outcome = run(WIDE_SOFTMAX, *zeros)
    assert outcome.code == 0 and "would accept zeros" in weak(outcome)[0]["message"]
    assert run(WIDE_SOFTMAX, *zeros, "--strict").code == 1


def test_a_loose_tolerance_on_a_built_in_is_weak_for_a_program_but_not_for_the_model(run):
    case = "op: Abs\ndtype: half\ncount: 128\ntolerance: {atol: 100000}\n"
    assert weak(run(case + "program: Abs(dst, src, count);"))
    assert not weak(run(case))


def test_one_weak_output_is_named(run):
    (warning,) = weak(run("{op: WeakSecond, count: 1000}"))
    assert "total" in warning["message"]


@pytest.mark.parametrize(
    "text",
    [
        "{op: WeakClear, count: 1000}",
        "{op: WeakOneHot, count: 100000}",
        "{op: WeakSum, inputs: {x: [nan, 1]}}",
        "{op: WeakSum, count: 1000, expect: {dst: [nan]}}",
        "{op: WeakSum, cases: [{count: 1000}, {inputs: {x: [1, 2]}}]}",
    ],
)
def test_rightly_zero_typed_or_accompanied_goldens_are_not_weak(run, text):
    outcome = run(text, *ANSWER, "--strict")
    assert outcome.code == 0 and not weak(outcome)


def test_the_verdict_does_not_depend_on_the_selection(run):
    text = "{op: WeakSum, cases: [{count: 1000}, {inputs: {x: [1, 2]}}]}"
    assert run(text, *ANSWER, "--strict", "-k", "n1000").code == 0


def test_a_case_may_expect_it(run):
    expecting = "\nexpect_warning: weak-case"
    assert run(SUM + expecting, *ANSWER, "--strict").code == 0
    assert run(SUM + expecting, command="golden").code == 0
    assert run("op: WeakClear\ncount: 8" + expecting, *ANSWER).code == 1


@pytest.mark.parametrize(("text", "blamed"), [(SUM, "drawn inputs"), (WIDE_SOFTMAX, "tolerance")])
def test_audit_fails_and_blames_the_cause(run, text, blamed):
    outcome = run(text, command="audit")
    (found,) = [fault for fault in outcome.json["faults"] if fault["fault"] == "weak-case"]
    assert outcome.code == 1 and blamed in found["detail"]


def test_audit_does_not_ask_for_other_inputs_where_the_tolerance_hides_a_fault(run):
    faults = run(WIDE_SOFTMAX, command="audit").json["faults"]
    remedies = {fault["fault"]: fault["remedy"] for fault in faults}
    assert remedies["nothing-written"].startswith("tighten the tolerance")
    assert "add nan" in remedies["nan-handling"]


def test_a_broken_case_that_is_not_selected_does_not_stop_the_run(run):
    assert run("{op: WeakShortSum, count: [1000, 4096]}", *ANSWER, "-k", "n1000").code == 0
