"""Real kernels on the model, whose faults show only in their values."""

import shutil
from pathlib import Path

import pytest

CASE = """
op: Muls
product: atlas-a2
dtype: float
shape: [11, 21]
specials: none
inputs: {scalar: 2, %s}
kernel: {file: rows.cpp, blocks: 4, args: [src, dst, rows, columns]}
"""


@pytest.mark.slow
@pytest.mark.parametrize("contents", ["", "dst: {uniform: [5, 9]}"])
@pytest.mark.parametrize(
    ("bug", "fault", "detail"),
    [
        ("REMAINDER", "core-remainder", "left over when 4 cores get 2 rows each"),
        ("TAIL", "row-tail", "never written, from column 16"),
        ("PITCH", "row-pitch", "rows of 21 are read 16 elements apart"),
    ],
)
def test_a_fault_of_rows_gets_its_cause(opcheck, case_file, contents, bug, fault, detail):
    shutil.copy(Path(__file__).with_name("rows.cpp"), ".")
    ran = opcheck("run", case_file(CASE % contents), "-D", f"BUG={bug}", "--format", "json")
    (cause, *_) = ran.json["cases"][0]["outputs"]["dst"]["diagnosis"]
    assert cause["fault"] == fault
    assert cause["evidence"].endswith(detail)


@pytest.mark.slow
def test_an_atomic_add_is_wrong_only_onto_contents_that_are_not_zero(opcheck, case_file):
    shutil.copy(Path(__file__).with_name("rows.cpp"), ".")
    atomic = ("-D", "BUG=ATOMIC")
    assert opcheck("run", case_file(CASE % "dst: {cycle: [0]}"), *atomic).code == 0
    assert "cause: added-to-old" in opcheck("run", case_file(CASE % "dst: {start: 9}"), *atomic).out
