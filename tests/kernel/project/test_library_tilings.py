"""A high-level API's tiling, from the host's query to the kernel's call."""

from pathlib import Path

import pytest

pytestmark = pytest.mark.slow


def test_a_softmax_project_passes(opcheck, case_file):
    text = f"""
        op: Softmax
        product: atlas-a2
        dtype: float
        shape: [3, 24]
        kernel: {Path(__file__).with_name("softmax_project")}
    """
    outcome = opcheck("run", case_file(text), "--format", "json")
    assert outcome.code == 0, outcome.out + outcome.err
    fields = outcome.json["cases"][0]["tiling"]["fields"]
    assert int(fields["scratchBytes"]) == 4 * (8 + 24 + 64)
