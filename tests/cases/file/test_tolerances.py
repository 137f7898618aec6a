"""A tolerance for each output, from the case file to the judge and the manifest."""

import json
from pathlib import Path

import numpy as np
import pytest

from ascend_opcheck import Tolerance, load_cases
from ascend_opcheck.cases.expected import expected_values
from ascend_opcheck.errors import OpcheckError

RMS_NORM = "op: RmsNorm\ndtype: half\nshape: [2, 8]\ninput_family: ordinary\n"


@pytest.fixture
def tolerances(case_file, tmp_path):
    def of(keys):
        (case,) = load_cases(tmp_path / case_file(RMS_NORM + keys))
        found = expected_values(case).tolerances
        return found["y"], found["rstd"]

    return of


@pytest.mark.parametrize(
    ("written", "y", "rstd"),
    [
        ("{ulp: 1}", 1, 1),
        ("{y: {ulp: 1}, rstd: exact}", 1, None),
        ("{fp16: {ulp: 1}, float: {ulp: 2}}", 1, 2),
        ("{half: {ulp: 1}}", 1, 1),
        ("{float: {ulp: 2}, half: {ulp: 1}, rstd: {ulp: 3}}", 1, 3),
        ("{y: {half: {ulp: 1}, float: {ulp: 2}}, rstd: {ulp: 3}}", 1, 3),
    ],
)
def test_a_name_wins_over_the_outputs_dtype_and_that_over_the_cases(tolerances, written, y, rstd):
    assert tolerances(f"tolerance: {written}") == (Tolerance(ulp=y), Tolerance(ulp=rstd))


def test_an_output_that_is_not_named_keeps_the_operators(tolerances):
    default_y, _ = tolerances("")
    assert not default_y.is_exact
    assert tolerances("tolerance: {rstd: {ulp: 9}}") == (default_y, Tolerance(ulp=9))


@pytest.mark.parametrize(
    ("written", "cause"),
    [
        ("{rsdt: {ulp: 1}}", "neither an output nor a dtype(?s:.*)rstd"),
        ("{x: {ulp: 1}}", "neither an output nor a dtype"),
        ("{y: {ulp: 1}, ulp: 2}", "no tolerance under it"),
        ("{half: exact, fp16: exact}", "given twice"),
        ("{y: {upl: 1}}", "unknown or repeated tolerance key"),
    ],
)
def test_mistakes_are_refused(tolerances, written, cause):
    with pytest.raises(OpcheckError, match=cause):
        tolerances(f"tolerance: {written}")


@pytest.mark.parametrize(("off", "code"), [("rstd", 0), ("y", 1)])
def test_a_run_and_a_golden_tree_judge_each_output_by_its_own(opcheck, case_file, off, code):
    path = case_file(RMS_NORM + "tolerance: {y: {ulp: 1}, rstd: {ulp: 5}}")
    assert opcheck("golden", path, "-o", "g").code == 0
    (folder,) = Path("g/a").glob("rms*")
    for name, storage in (("y", np.uint16), ("rstd", np.uint32)):
        bits = np.fromfile(folder / f"output/golden_{name}.bin", storage)
        if name == off:
            bits += 3
        bits.tofile(folder / f"output/output_{name}.bin")

    assert opcheck("run", path, "--dumps", "g").code == code
    assert opcheck("compare", "g", "g").code == code


def test_the_digest_covers_every_outputs_tolerance(opcheck, case_file):
    def write(ulp):
        return case_file(RMS_NORM + f"tolerance: {{y: exact, rstd: {{ulp: {ulp}}}}}")

    opcheck("golden", write(1), "-o", "g", "--digests-only")
    assert opcheck("golden", write(1), "-o", "g", "--digests-only", "--check").code == 0
    assert opcheck("golden", write(2), "-o", "g", "--digests-only", "--check").code == 1


def test_a_golden_that_shares_the_cases_tolerance_stores_none(opcheck, case_file):
    opcheck("golden", case_file(RMS_NORM + "tolerance: {ulp: 2}"), "-o", "g")
    (entry,) = json.loads(Path("g/a/manifest.json").read_text())["cases"].values()
    assert entry["tolerance"] == {"ulp": 2}
    assert not any("tolerance" in file for file in entry["files"].values())
