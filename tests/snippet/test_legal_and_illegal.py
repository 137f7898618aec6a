"""Programs that the vendor's documents allow pass, and those that they forbid do not."""

from pathlib import Path

import pytest

INPUTS = Path(__file__).parent / "inputs"


@pytest.mark.parametrize(
    "name",
    ["padding_lanes", "overlap_legal", "and-int32", "div-config", "long-mask-array", "sqrt-config"],
)
def test_a_legal_program_passes(opcheck, name):
    outcome = opcheck("run", INPUTS / f"{name}.yaml")
    assert outcome.code == 0, outcome.out


@pytest.mark.parametrize(
    ("name", "codes"),
    [
        ("illegal_passes", ["overlap", "mask-range", "unsupported-mode"]),
        ("queue_too_small", ["out-of-bounds"]),
        ("queues_exceed_buffer", ["buffer-too-small"]),
    ],
)
def test_an_illegal_program_breaks_its_rule(opcheck, name, codes):
    cases = opcheck("run", INPUTS / f"{name}.yaml", "--format", "json").json["cases"]
    assert [case["code"] for case in cases] == codes


def test_a_config_that_keeps_subnormals_excuses_no_other_error(opcheck, case_file):
    path = case_file("""
        op: Sqrt
        dtype: float
        count: 2
        inputs: {src: [min_subnormal, 4]}
        program: |
          static constexpr SqrtConfig exact = {SqrtAlgo::FAST_INVERSE};
          Sqrt<T, exact>(dst, src, count);
          dst.SetValue(1, 3);
    """)
    (case,) = opcheck("run", path, "--format", "json").json["cases"]
    assert (case["status"], case["outputs"]["dst"]["mismatches"]) == ("failed", 1)


def test_the_advice_for_datacopy_keeps_the_sign_of_zero(opcheck, case_file):
    path = case_file("{op: Abs, dtype: half, count: 16, program: 'DataCopy(dst, src, count);'}")
    outcome = opcheck("run", path)
    assert outcome.code == 2
    assert "Adds" not in outcome.err
    assert "`kernel:`" in outcome.err
