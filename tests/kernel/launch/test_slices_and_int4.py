"""SliceInfo, int4b_t and the high-level Select, as a compiled sample spells them."""

import json
import re
from pathlib import Path

import numpy as np
import pytest

pytestmark = pytest.mark.slow

SOURCE = Path(__file__).parent / "slices_and_int4.cpp"


def test_a_slice_is_packed_unpacked_and_selected_from(opcheck):
    outcome = opcheck("launch", SOURCE, "--strict")
    assert outcome.code == 0, outcome.err
    sliced = (np.arange(60) / 4 - 4).reshape(3, 20)[::2, 2:18].ravel()
    narrowed = np.floor(sliced).clip(-8, 7)
    expected = [sliced, narrowed, np.where(narrowed == 0, 99, sliced)]
    dumps = re.findall(r"^\[[-\d., \n]+\]", outcome.out, re.M)
    assert list(map(json.loads, dumps)) == [each.tolist() for each in expected]
    assert "128 values\n" in outcome.out

    # Select needs 512 bytes, a half for each of up to 4096 or all values, and a copy of the mask.
    assert f"Select: {512 + 2 * 4096 + 5120} to {512 + 2 * 5120 + 5120}\n" in outcome.out
    # The radix sort rounds 100 up to 128, and needs 7 bytes, a value and an index for each.
    assert f"Sort: {512 + 128 * (7 + 2 + 4)}, {64 * 8}, 0\n" in outcome.out
