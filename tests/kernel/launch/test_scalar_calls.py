"""The calls on one scalar, and the C library's functions that a kernel takes for granted."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

SOURCE = Path(__file__).parent / "scalar_calls.cpp"


def test_the_worked_examples(opcheck):
    outcome = opcheck("launch", SOURCE, "--strict")
    assert outcome.code == 0, outcome.err
    assert outcome.out.replace("[AIV Block 0/1] ", "").splitlines() == [
        "zeros 48 64 0",
        "count 16 48",
        "first -1 -1 8 8",
        *(f"sign {count}" for count in (-1, -1, 0, 0, 62, 7, 62)),
        "integers 2 2 1 2",
        "integers 3 3 2 2",
        "integers -3 -2 -3 -2",
        "floats 3.142578 3.140625 -1.007812",
        "maths 2.500000 0.500000 2.000000 3 2",
        "cycles 1",
        "keeps infinity 0",
        "in a vector function 7.000000",
        "host 1.414 1.5 4 7.0",
    ]
    assert "\nin a vector function" in outcome.out  # It has no tag there.
    assert "system_cycle: count" in outcome.err


def test_a_scalar_cast_has_few_modes(opcheck):
    outcome = opcheck("launch", SOURCE, "--", "bad mode")
    assert outcome.code == 1
    assert "[unsupported-mode] core 0: a scalar Cast does not convert float to half" in outcome.err
