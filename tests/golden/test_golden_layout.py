"""What `opcheck golden` writes, and that it is the same however the work is split."""

import hashlib
import json
import shutil
from pathlib import Path

import numpy as np
import pytest
from golden.golden_samples import CASES, FLOOR, INF, MASK, TWO, WHERE, small, small_id, tree

from ascend_opcheck.runner import judge, schedule


@pytest.fixture
def cases(opcheck, case_file):
    assert opcheck("golden", case_file(CASES)).code == 0
    return json.loads(Path("golden/a/manifest.json").read_bytes())["cases"]


def values(path, dtype="<f2"):
    return np.fromfile(f"golden/a/{path}", dtype).tolist()


def test_the_manifest_lists_exactly_the_files_with_their_hashes(cases):
    on_disk = {path: data for path, data in tree("golden").items() if data is not None}
    del on_disk["a/manifest.json"], on_disk["a/.opcheck.json"]
    assert {path: hashlib.sha256(data).hexdigest() for path, data in on_disk.items()} == {
        f"a/{case_id}/{path}": file["sha256"]
        for case_id, entry in cases.items()
        for path, file in entry["files"].items()
    }
    assert list(cases) == sorted([INF, WHERE, MASK, FLOOR, TWO])


def test_unwritten_elements_are_zero_and_not_judged(cases):
    assert values(f"{INF}/input/input_src.bin") == [1, np.inf, -np.inf, np.inf, np.inf]
    assert values(f"{INF}/output/golden.bin", "u1") == [0, 1, 1, 0, 0]
    file = cases[INF]["files"]["output/golden.bin"]
    assert (file["dtype"], file["shape"], file["judged"]) == ("bool", [5], [[0, 3]])


def test_starting_contents_are_an_input_and_must_survive(cases):
    assert values(f"{FLOOR}/input/input_dst.bin") == [9, 9, 9, 9]
    assert values(f"{FLOOR}/output/golden.bin") == [1, 0, 9, 9]
    assert cases[FLOOR]["files"]["output/golden.bin"]["judged"] == [[0, 4]]


def test_a_scalar_is_a_file_of_one_element(cases):
    assert values(f"{WHERE}/input/input_src1.bin") == [7]
    assert values(f"{WHERE}/output/golden.bin") == [1, 7]
    assert cases[WHERE]["files"]["input/input_src1.bin"]["shape"] == []


def test_several_outputs_go_by_name(cases):
    assert values(f"{TWO}/output/golden_a.bin") == list(range(1, 17))
    assert values(f"{TWO}/output/golden_b.bin") == list(range(0, 32, 2))
    assert cases[TWO]["files"]["output/golden_b.bin"]["device_path"] == "output/output_b.bin"


def test_a_mask_is_packed_and_an_extra_file_knows_the_count(cases):
    assert values(f"{MASK}/output/golden.bin", "u1") == [0b111] + [0] * 15
    assert cases[MASK]["files"]["output/golden.bin"]["packed"] is True
    assert values(f"{FLOOR}/input/tiling.bin", "<u4") == [2, 64]


def test_settings_assumptions_and_tolerance_are_recorded(cases):
    assert cases[FLOOR]["settings"]["round_mode"] == "floor"
    assert cases[FLOOR]["assumptions"] == {"rounded_zero": "signed"}
    assert cases[FLOOR]["tolerance"] == {"signed_zero": False}
    assert (cases[TWO]["op"], cases[TWO]["tolerance"]) == (None, {"ulp": 1})


def test_nothing_depends_on_the_time_or_the_place(opcheck, case_file, cases, tmp_path):
    elsewhere = tmp_path / case_file(CASES, "some where/a.yml")
    assert opcheck("golden", elsewhere, "-o", tmp_path / "deep/er").code == 0
    here, there = tree("golden"), tree("deep/er")
    assert [path for path in here | there if here[path] != there[path]] == ["a/.opcheck.json"]
    manifest = json.loads(Path("golden/a/manifest.json").read_bytes())
    assert list(manifest) == ["format", "version", "cases", "digests"]
    assert set(cases[INF]) == {"op", "settings", "assumptions", "tolerance", "files"}


def test_the_digest_is_made_as_the_manual_says(opcheck, cases):
    assert opcheck("golden", "a.yaml", "--digests-only", "-o", "d").code == 0
    assert set(tree("d")) == {"a", "a/manifest.json", "a/.opcheck.json"}

    def digest(entry):
        files = {
            path: [f["dtype"], f["shape"], f["sha256"], f.get("judged"), f.get("packed", False)]
            for path, f in entry["files"].items()
        }
        text = json.dumps([files, entry["tolerance"]], sort_keys=True)
        return hashlib.sha256(text.encode()).hexdigest()

    stored = json.loads(Path("d/a/manifest.json").read_bytes())
    assert (stored["cases"], stored["digests"]) == ({}, {k: digest(e) for k, e in cases.items()})


def test_files_renames_what_a_host_program_reads_and_writes(opcheck, case_file):
    assert opcheck("golden", case_file("files: {src: x.bin, dst: y/z}\n" + small(p=0))).code == 0
    files = json.loads(Path("golden/a/manifest.json").read_bytes())["cases"][small_id("p")]["files"]
    assert values(f"{small_id('p')}/x.bin") == [0, 1, 2, 3]
    assert files["output/golden.bin"]["device_path"] == "y/z"


@pytest.mark.slow
@pytest.mark.parametrize(
    ("module", "counts"),
    [(schedule, list(range(1, 140))), (judge, [9_000_001])],
    ids=["many cases", "one large case"],
)
def test_the_job_count_changes_no_byte(opcheck, case_file, monkeypatch, module, counts):
    spread, ordered_map = [], module.ordered_map

    def watched(work, items, jobs):
        spread.append(min(jobs, len(items)))
        return ordered_map(work, items, jobs)

    monkeypatch.setattr(module, "ordered_map", watched)
    path = case_file(f"{{op: Truncate, dtype: float, round_mode: floor, count: {counts}}}")
    for jobs in (1, 3):
        assert opcheck("golden", path, "--jobs", jobs, "-o", jobs).code == 0
    assert max(spread) > 1
    same = tree("1") == tree("3")  # Too large for pytest to explain.
    assert same
    last = next(Path("3/a").glob(f"*-n{counts[-1]}"))
    source = np.fromfile(last / "input/input_src.bin", "<f4")
    with np.errstate(invalid="ignore"):
        floor = np.floor(source)
    assert np.array_equal(np.fromfile(last / "output/golden.bin", "<f4"), floor, equal_nan=True)


@pytest.mark.parametrize("form", [[], ["--digests-only"]], ids=["full", "digests"])
def test_shards_add_up_to_the_unsharded_tree(opcheck, case_file, form):
    for stem in "abc":
        case_file(small(**{stem: 0, stem * 2: 1}), f"cases/{stem}.yaml")
    command = ["golden", "cases", "--format", "json", *form]
    assert opcheck(*command, "-o", "whole").code == 0
    shares = []
    for shard in ("4/4", "2/4", "1/4", "3/4"):
        assert opcheck(*command, "--shard", shard, "-o", "shared").code == 0
        written = opcheck(*command, "--shard", shard, "-o", shard[0])
        shares.append(list(written.json["cases"]))
        for folder in (shard[0], "whole"):
            assert opcheck(*command, "--shard", shard, "-o", folder, "--check").code == 0
        if shares[-1]:
            shutil.copytree(shard[0], "copied", dirs_exist_ok=True)
    assert shares == [[], ["b"], ["a"], ["c"]]
    assert tree("shared") == tree("copied") == tree("whole")


def test_a_case_that_expects_an_error_has_no_golden(opcheck, case_file):
    path = case_file(
        small(p=0) + "- {name: e, product: atlas-a2, expect_error: unsupported-product}"
    )
    report = opcheck("golden", path, "--format", "json").json
    assert (report["passed"], report["skipped"]) == (True, 1)
    assert report["cases"] == {"a": [small_id("p")]}
    assert opcheck("golden", path, "--check").code == 0
    assert opcheck("golden", path, "-k", "atlas-a2").code == 2


def test_a_case_that_fails_on_the_model_leaves_the_old_goldens(opcheck, case_file):
    opcheck("golden", case_file(small(p=0)))
    before = tree("golden")
    outcome = opcheck(
        "golden", case_file(small(p=5) + "- {name: bad, expect: {dst: [true, true, true, true]}}")
    )
    assert outcome.code == 1
    assert small_id("bad") in outcome.out
    assert tree("golden") == before


def test_another_product_is_added_and_what_it_lacks_is_skipped(opcheck, case_file):
    case_file("{op: Add, dtype: half, count: 4}", "cases/add.yaml")
    case_file(small(p=0), "cases/inf.yaml")
    opcheck("golden", "cases")
    before = tree("golden")
    report = opcheck("golden", "cases", "--product", "atlas-a2", "--format", "json").json
    assert (report["cases"], report["skipped"]) == ({"add": ["add-atlas-a2-half-n4"]}, 1)
    after = tree("golden")
    assert [path for path in before if after[path] != before[path]] == ["add/manifest.json"]
    assert opcheck("golden", "cases", "--product", "atlas-a2", "--check").code == 0
    assert opcheck("golden", "cases", "--product", "atlas-a3", "--check").code == 1
