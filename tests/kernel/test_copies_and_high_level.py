"""The forms of the copies and the high-level APIs, as a compiled kernel spells them."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

KERNEL = Path(__file__).parent / "forms" / "copies_and_high_level.cpp"
FILLED_WITH = 100
EVERYWHERE = [
    [*range(8), *range(16, 24)],
    [*range(8, 16), *range(32, 40)],
    [-1.5, 0, 1, 2, 3, 4, -1.5, -1.5, -1.5, 6, 7, 8, 9, 10, -1.5, -1.5],
    [3, 4, 5, 6, 7, 8, 7, 7],
    [0, 0, 0, 1, 1, 1, 0],
    [8, 8, 8, 8, 0],
    [16, 20.25, 25, 30.25, 36, 40, 40, 40],
    [3, 27, *[0] * 6, 1, 9],
    [*[1] * 8, *range(32, 40)],
]
ON_ATLAS_350 = [
    [0, 1, 2, 1, 2, 3, 9, 9, 16, 17, 18, 17, 18, 19, 9, 9],
    [0, 1, 0, 1, 2, 3, 2, 3],
    [1, 0],
]


@pytest.mark.parametrize(
    ("product", "results"), [("atlas-a2", EVERYWHERE), ("atlas-350", EVERYWHERE + ON_ATLAS_350)]
)
def test_each_form(opcheck, tmp_path, product, results):
    cases = [
        {
            "name": f"form_{form}",
            "dtype": "float",
            "count": len(result),
            "tensors": {"x": {"length": 64}, "y": {"length": len(result)}},
            "inputs": {"x": {"start": 0}},
            "outputs": ["y"],
            "expect": {"y": [FILLED_WITH + value for value in result]},
            "kernel": {"file": str(KERNEL), "args": ["x", "y", form, "count"]},
        }
        for form, result in enumerate(results)
    ]
    file = tmp_path / "forms.yaml"
    file.write_text(json.dumps({"product": product, "cases": cases}))
    report = opcheck("run", file, "--format", "json").json["cases"]
    assert [(case["status"], case["warnings"]) for case in report] == [("passed", [])] * len(cases)
