"""`golden --check` says which part of a stale case has changed."""

from pathlib import Path

import pytest
from golden.golden_samples import edit_manifest

CASE = "{name: c, dtype: half, inputs: {src: [-1, 2]}, op: Abs}"
FORMS = pytest.mark.parametrize("form", [[], ["--digests-only"]], ids=["full", "digests"])


def stale(opcheck, *options):
    (problem,) = opcheck("golden", "a.yaml", "--check", "--format", "json", *options).json[
        "problems"
    ]
    assert problem["kind"] == "stale"
    return problem


@FORMS
@pytest.mark.parametrize(
    "old, new, changed",
    [
        ("-1", "1", ["inputs"]),
        ("-1", "3", ["inputs", "golden"]),
        ("Abs", "Relu", ["golden"]),
        ("Abs", "Abs, tolerance: {ulp: 2}", ["tolerance"]),
        ("Abs", "Abs, extra_files: {t.bin: {dtype: uint8, values: [1]}}", ["inputs"]),
    ],
)
def test_the_parts_are_named(opcheck, case_file, form, old, new, changed):
    exact = "" if "tolerance" in new else ", tolerance: exact"
    opcheck("golden", case_file(CASE.replace("}, ", f"}}{exact}, ")), *form)
    case_file(CASE.replace("}, ", f"}}{exact}, ").replace(old, new))
    problem = stale(opcheck, *form)
    assert problem["changed"] == changed
    assert [
        part for part in ("inputs", "golden", "tolerance") if part in problem["detail"]
    ] == changed


def test_a_full_entry_gives_the_operands_and_both_tolerances(opcheck, case_file):
    opcheck("golden", case_file(CASE))
    case_file(CASE.replace("-1", "3").replace("Abs", "Abs, tolerance: {ulp: 2}"))
    assert stale(opcheck)["detail"] == (
        "the inputs (src), the golden (dst) and the tolerance (from exact to ulp 2) changed"
    )


def test_a_change_beyond_the_digest_is_named(opcheck, case_file):
    opcheck("golden", case_file(CASE))
    edit_manifest("golden/a", lambda m: next(iter(m["cases"].values())).update(op="Neg"))
    assert stale(opcheck)["detail"] == "only the settings (op) changed"


def test_a_digest_of_the_last_release_admits_that_it_cannot_tell(opcheck, case_file):
    opcheck("golden", case_file(CASE), "--digests-only")
    Path("golden/a/.opcheck.json").unlink()
    case_file(CASE.replace("-1", "1"))
    problem = stale(opcheck, "--digests-only")
    assert problem["changed"] == []
    assert "only a digest is stored" in problem["detail"]


def test_many_cases_with_one_change_take_one_line(opcheck, case_file):
    text = "{op: Abs, dtype: half, count: [1, 2, 3, 4, 5]}"
    opcheck("golden", case_file(text), "--digests-only")
    opcheck("golden", "a.yaml", "--digests-only", "-k", "n1")  # The others keep their fingerprints.
    case_file(text.replace("Abs", "Abs, tolerance: {ulp: 1}"))
    lines = opcheck("golden", "a.yaml", "--digests-only", "--check").out.splitlines()
    assert [line for line in lines if "stale" in line] == [
        "FAIL  stale: golden/a: in 5 cases, the tolerance changed; "
        "the first is abs-atlas-350-half-n1"
    ]
