"""Where a report says that it knows no cause."""

from pathlib import Path

import pytest

NO_CAUSE = "no known fault fits"


@pytest.mark.parametrize("rule_is_broken", [False, True])
def test_a_broken_rule_is_cause_enough(opcheck, case_file, rule_is_broken):
    # The wrong formula either covers the count, or reads its last elements from unwritten memory.
    computed = 60 if rule_is_broken else 64
    text = f"""
    op: Abs
    dtype: float
    count: 64
    inputs: {{src: {{uniform: [2, 9]}}}}
    specials: none
    tensors: {{tmp: {{dtype: float, length: 64}}}}
    program: |
      Exp(tmp, src, {computed});
      Abs(dst, tmp, 64);
    """
    out = opcheck("run", case_file(text), "--html", "a.html").out
    assert "elements differ" in out
    assert ("[uninitialized-read]" in out) is rule_is_broken
    assert (NO_CAUSE in out) is not rule_is_broken
    assert (NO_CAUSE in Path("a.html").read_text()) is not rule_is_broken


def test_failures_with_a_cause_come_before_those_without(opcheck, case_file):
    Path("ops.py").write_text("def too_large(x): return 3 * abs(x)")
    text = (
        "{op: Abs, dtype: float, count: [1, 40], specials: none, inputs: {src: {normal: [0, 1]}}}"
    )
    out = opcheck("run", case_file(text), "--call", "ops.py:too_large").out
    assert out.index("cause: scale-factor") < out.index(NO_CAUSE)


def test_a_large_share_of_the_tolerance_is_written_out(opcheck, case_file):
    Path("ops.py").write_text("def too_large(x): return 4 * x")
    text = "{op: Abs, dtype: float, inputs: {src: [1]}, tolerance: {atol: 0.002}}"
    out = opcheck("run", case_file(text), "--call", "ops.py:too_large").out
    assert "tolerance used: 1,500 times" in out
