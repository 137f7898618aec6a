"""However C++ goes through a pointer, the model sees the access, its bytes and its line."""

import json
import re
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

SOURCE = Path(__file__).with_name("raw_pointers.cpp")
LINES = list(enumerate(SOURCE.read_text().splitlines(), 1))
WAYS = {
    found[1]: number for number, line in LINES if (found := re.search(r" WAY\((\w+)\) [^i]", line))
}
WORDS = [0x01020304 * (index + 1) for index in range(64)]


def run_ways(opcheck, case_file, names, past):
    document = {
        "product": "atlas-a2",
        "dtype": "uint32",
        "tensors": {"x": {"length": 64}, "y": {"length": 64}},
        "inputs": {"x": WORDS},
        "outputs": ["y"],
        "expect": {"y": WORDS},
        "cases": [
            {"name": name, "kernel": {"file": str(SOURCE), "args": ["x", "y", WAYS[name], past]}}
            for name in names
        ],
    }
    cases = opcheck("run", case_file(json.dumps(document)), "--format", "json").json["cases"]
    return {case["name"]: case for case in cases}


def test_every_way_moves_the_right_bytes(opcheck, case_file):
    cases = run_ways(opcheck, case_file, WAYS, past=0)
    assert len(cases) == 11
    assert {name: case["status"] for name, case in cases.items()} == dict.fromkeys(WAYS, "passed")


@pytest.mark.parametrize(
    ("prefix", "comment"), [("assign_", "// the assignment"), ("call_", "// the call")]
)
def test_one_element_too_many_is_reported_at_the_statement(opcheck, case_file, prefix, comment):
    (line,) = [number for number, text in LINES if text.endswith(comment)]
    names = [name for name in WAYS if name.startswith(prefix) and "itself" not in name]
    errors = {name: case["error"] for name, case in run_ways(opcheck, case_file, names, 1).items()}
    found = {name: (error["code"], error["location"]["line"]) for name, error in errors.items()}
    assert found == dict.fromkeys(names, ("out-of-bounds", line))
