"""ListTensorDesc, and the DataCopy that takes NdDmaParams."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.slow

SOURCE = Path(__file__).parent / "lists_and_dimensions.cpp"


def test_a_listed_tensor_is_padded_transposed_sliced_and_broadcast(opcheck):
    outcome = opcheck("launch", SOURCE, "--strict", "--", 0)
    assert outcome.code == 0, outcome.err
    assert "2 tensors; number 1 is 3 by 4\n" in outcome.out
    x = np.arange(12).reshape(3, 4)
    expected = [
        np.pad(x, [(1, 0), (2, 1)], constant_values=-1),
        np.pad(x, 1, mode="edge"),
        x[:, ::2].T,
    ]
    dumps = re.findall(r"^\[[-\d, \n]+\]", outcome.out, re.M)
    assert list(map(json.loads, dumps)) == [each.ravel().tolist() for each in expected]


@pytest.mark.parametrize(("fault", "code"), [(1, "overlap"), (2, "out-of-bounds")])
def test_strides_that_collide_or_leave_the_source(opcheck, fault, code):
    outcome = opcheck("launch", SOURCE, "--", fault)
    assert outcome.code == 1
    assert f"[{code}] core 0: DataCopy" in outcome.err
