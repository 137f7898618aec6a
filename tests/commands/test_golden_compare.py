"""`opcheck compare` beside a manifest, and on two folders."""

import os
import random
import shutil
from pathlib import Path

import numpy as np
import pytest
from golden.golden_samples import (
    CASES,
    FLOOR,
    INF,
    MASK,
    TWO,
    WHERE,
    Specimen,
    edit_manifest,
    mutated,
    put,
)


@pytest.fixture
def device(opcheck, case_file):
    """Goldens, and a copy of them in which a correct device has run."""
    assert opcheck("golden", case_file(CASES)).code == 0
    shutil.copytree("golden", "device")
    for golden in Path("device").glob("*/*/output/*"):
        shutil.copy(golden, golden.with_name(golden.name.replace("golden", "output")))


@pytest.fixture
def compare(opcheck):
    def invoke(*arguments):
        outcome = opcheck("compare", *arguments, "--format", "json")
        assert outcome.code == (not outcome.json["passed"])
        return outcome.json

    return invoke


def golden(case_id, name="golden"):
    return f"golden/a/{case_id}/output/{name}.bin"


def dump(values, dtype="<f2"):
    np.array(values, dtype).tofile("output.bin")
    return "output.bin"


def failed(report):
    return [name for name, each in report["files"].items() if not each["passed"]]


def test_only_the_judged_elements_count(device, compare):
    report = compare(dump([0, 1, 1, 1, 1], "u1"), golden(INF))
    assert [report[key] for key in ("passed", "dtype", "count", "unjudged")] == [True, "bool", 3, 2]
    assert compare(dump([0, 1, 0, 0, 0], "u1"), golden(INF))["first_mismatch"] == 2
    assert compare(dump([1, 0, 9, 0]), golden(FLOOR))["first_mismatch"] == 3


def test_the_tolerance_is_the_cases_unless_one_is_given(device, compare):
    right = np.fromfile(golden(TWO, "golden_a"), "<u2")
    assert compare(dump(right + 1, "<u2"), golden(TWO, "golden_a"))["passed"]
    assert not compare("output.bin", golden(TWO, "golden_a"), "--exact")["passed"]
    assert not compare(dump(right + 2, "<u2"), golden(TWO, "golden_a"))["passed"]


def test_a_mask_is_reported_by_lane(device, compare):
    report = compare(dump([0b111, 0b10] + [0] * 14, "u1"), golden(MASK))
    assert (report["packed"], report["mismatches"], report["first_mismatch"]) == (True, 1, 9)
    assert set(report["elements"][0]["inputs"]) == {"src0", "src1"}


def test_a_failure_shows_the_inputs_scalars_too(device, compare):
    inputs = compare(dump([1, 2]), golden(WHERE))["elements"][0]["inputs"]
    assert {name: float(each["value"]) for name, each in inputs.items() if "src" in name} == {
        "src0": 2,
        "src1": 7,
    }


def test_a_damaged_input_is_not_shown_as_the_cases(device, compare):
    put(f"golden/a/{WHERE}/input/input_src1.bin", bytes(2))
    assert "src1" not in compare(dump([1, 2]), golden(WHERE))["elements"][0]["inputs"]


@pytest.mark.parametrize("size", [0, 3, 6])
def test_a_dump_of_another_size_fails_though_its_tail_is_not_judged(device, opcheck, size):
    assert opcheck("compare", dump([0, 1, 1, 0, 0, 0][:size], "u1"), golden(INF)).code == 1


def test_a_damaged_golden_judges_nothing(device, opcheck):
    for path in (golden(WHERE), f"device/a/{WHERE}/output/output.bin"):
        shutil.copy(dump([3, 4]), path)
    for paths in (["output.bin", golden(WHERE)], ["device", "golden"]):
        outcome = opcheck("compare", *paths)
        assert (outcome.code, outcome.out) == (2, "")
        assert "damaged" in outcome.err


@pytest.mark.parametrize(
    "change",
    [
        *({"judged": ranges} for ranges in ([], [[1, 1]], [[1, 0]], [[1, 2], [0, 1]], [[0, 9]])),
        *({"dtype": "nibble"}, {"device_path": None}, {"device_path": "../x"}),
    ],
    ids=str,
)
def test_a_senseless_entry_passes_nothing(device, opcheck, change):
    edit_manifest(
        "golden/a", lambda m: m["cases"][WHERE]["files"]["output/golden.bin"].update(change)
    )
    assert opcheck("compare", dump([1, 7]), golden(WHERE)).code != 0
    assert opcheck("compare", "device", "golden").code != 0


@pytest.mark.parametrize(("data", "code"), [(b'{"name": "app"}', 0), (b"[1]", 0), (b'{"for', 2)])
def test_another_tools_manifest_is_ignored_but_a_broken_one_is_not(opcheck, data, code):
    put("manifest.json", data)
    put("sample/output/golden.bin", bytes(2))
    outcome = opcheck("compare", dump([0]), "sample/output/golden.bin", "--dtype", "half")
    assert outcome.code == code


def test_plain_folders_compare_by_name(opcheck, compare):
    for side in ("x", "y"):
        put(f"{side}/one.bin", bytes(4))
        put(f"{side}/deep/two.bin", bytes(2))
        Path(side, "deep/loop").symlink_to("..")
    put("x/.DS_Store")
    report = compare("x", "y", "--dtype", "half")
    assert (report["passed"], report["count"]) == (True, 3)
    put("x/deep/two.bin", b"\1\0")
    put("x/extra.bin")
    put("y/missing.bin")
    assert failed(compare("x", "y", "--dtype", "half")) == [
        "deep/two.bin",
        "extra.bin",
        "missing.bin",
    ]
    assert "4 files: 1 passed, 3 failed" in opcheck("compare", "x", "y", "--dtype", "half").out


def test_empty_folders_and_a_folder_against_a_file_are_refused(opcheck):
    Path("x").mkdir()
    assert opcheck("compare", "x", "x").code == 2
    assert opcheck("compare", dump([0]), "x", "--dtype", "half").code == 2


@pytest.mark.parametrize(
    ("below", "files"), [("", 6), ("a", 6), (f"a/{TWO}", 2), (f"a/{TWO}/output", 2)]
)
def test_a_device_tree_is_judged_by_its_outputs_at_any_depth(device, compare, below, files):
    put(f"device/a/{TWO}/output/run.log")
    report = compare(f"device/{below}", f"golden/{below}")
    assert (report["passed"], len(report["files"])) == (True, files)
    put(f"device/a/{TWO}/output/output_a.bin", bytes(32))
    Path(f"device/a/{TWO}/output/output_b.bin").unlink()
    for expected in ("golden", "device"):
        names = failed(compare(f"device/{below}", f"{expected}/{below}"))
        assert [Path(name).name for name in names] == ["output_a.bin", "output_b.bin"]


def test_a_device_that_never_ran_does_not_pass(device, compare):
    shutil.copytree("golden", "untouched")
    assert len(failed(compare("untouched", "golden"))) == 6


def test_a_lost_golden_does_not_excuse_its_case(device, compare):
    shutil.rmtree(f"golden/a/{INF}")
    assert failed(compare("device", "golden")) == [f"a/{INF}/output/output.bin"]


def test_an_output_without_a_golden_fails(device, opcheck, compare):
    opcheck("golden", "a.yaml", "--id", INF, "--digests-only")
    assert failed(compare("device", "golden")) == [f"a/{INF}/output/output.bin"]


def test_goldens_that_lost_their_manifest_fail_and_other_files_are_named(device, compare):
    put("golden/b/case/output/golden.bin")
    put("golden/README")
    report = compare("device", "golden")
    assert failed(report) == ["b/case/output/golden.bin"]
    assert report["notes"] == ["not compared (in no manifest): README"]


def test_a_linked_golden_folder_still_judges_the_outputs(device, compare):
    Path("golden/a").rename("store")
    Path("golden/a").symlink_to("../store")
    put(f"device/a/{WHERE}/output/output.bin", bytes(4))
    assert failed(compare("device", "golden")) == [f"a/{WHERE}/output/output.bin"]


def test_a_manifest_is_read_once_per_comparison_and_never_remembered(device, compare, monkeypatch):
    manifest, reads = Path("golden/a/manifest.json"), []

    def read_bytes(path, real=Path.read_bytes):
        reads.append(path.name)
        return real(path)

    monkeypatch.setattr(Path, "read_bytes", read_bytes)
    path = f"device/a/{TWO}/output/output_a.bin"
    (np.fromfile(path, "<u2") + 1).tofile(path)
    assert compare("device", "golden")["passed"]
    assert reads.count("manifest.json") == 1
    # The same size, inode and time stamp: nothing but reading it shows the change.
    before = manifest.stat()
    put(manifest, manifest.read_bytes().replace(b'"ulp": 1', b'"ulp": 0'))
    os.utime(manifest, ns=(before.st_atime_ns, before.st_mtime_ns))
    assert not compare("device", "golden")["passed"]
    assert not compare(path, golden(TWO, "golden_a"))["passed"]


@pytest.mark.parametrize(
    "change", [{"count": 10**6}, {"round_mode": ""}, {"dtype": "float"}, {"mask": "x"}], ids=str
)
def test_edited_settings_cost_only_the_diagnosis(device, compare, change):
    edit_manifest("golden/a", lambda m: m["cases"][FLOOR]["settings"].update(change))
    assert compare(dump([5, 5, 5, 5]), golden(FLOOR))["mismatches"] == 4


@pytest.mark.slow
@pytest.mark.parametrize("case_id", [INF, WHERE, MASK, FLOOR, TWO])
def test_no_mutated_manifest_crashes_a_command(opcheck, tmp_path, case_id):
    specimen = Specimen(tmp_path, case_id, lambda *arguments: opcheck(*arguments).code)
    choices = random.Random(case_id)
    for _ in range(40):
        specimen.exercise(mutated(specimen.manifest, choices.randrange))
