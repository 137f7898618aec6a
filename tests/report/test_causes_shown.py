"""Where a report says that it knows no cause."""

import re
from pathlib import Path

import pytest

NO_CAUSE = "no known fault fits"
ABS = "op: Abs, dtype: half, specials: none, inputs: {src: {uniform: [2, 9]}}"
DROPS_TAIL = """
def drops_tail(x):
    y = abs(x)
    y[x.size // 16 * 16 :] = 0
    return y
"""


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


def causes_in(out):
    return re.findall(r"cause: ([\w-]+)", out)


def test_a_fault_that_fits_every_failure_is_printed_once(opcheck, case_file):
    # Alone, the first case looks like nothing-written, and the last like repeat-overflow.
    Path("ops.py").write_text(DROPS_TAIL)
    path = case_file(f"{{{ABS}, count: [3, 19, 127, 32643]}}")
    out = opcheck("run", path, "--call", "ops.py:drops_tail").out
    assert causes_in(out) == ["tail-unwritten"]
    assert "FAIL  abs-atlas-350-half-n3\n" in out
    assert "3 more cases failed in the same way" in out
    alone = opcheck("run", path, "--call", "ops.py:drops_tail", "--id", "abs-atlas-350-half-n3")
    assert causes_in(alone.out) == ["nothing-written"]


def test_a_dropped_last_tile_is_one_cause_however_short_the_tile(opcheck, case_file):
    Path("ops.py").write_text(DROPS_TAIL.replace("16", "4096"))
    path = case_file(f"{{{ABS}, count: [4097, 6000, 11000]}}")
    out = opcheck("run", path, "--call", "ops.py:drops_tail").out
    assert causes_in(out) == ["chunk-missing"]
    assert "element 4096, part 2 of 2" in " ".join(out.split())


def test_two_bugs_stay_two_causes(opcheck, case_file):
    Path("ops.py").write_text(
        f"{DROPS_TAIL}\ndef both(x): return 3 * abs(x) if x.size > 200 else drops_tail(x)"
    )
    out = opcheck(
        "run", case_file(f"{{{ABS}, count: [19, 127, 256]}}"), "--call", "ops.py:both"
    ).out
    assert causes_in(out) == ["tail-unwritten", "scale-factor"]
