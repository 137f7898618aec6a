"""`golden` deletes and overwrites only what it wrote, and stays inside its folder."""

import json
import os
import re
import shutil
import stat
from pathlib import Path

import pytest
from golden.golden_samples import edit_manifest, put, small, small_id, tree

from ascend_opcheck.golden import staging

P, Q = (f"golden/a/{small_id(name)}" for name in "pq")


@pytest.fixture
def written(opcheck, case_file):
    """Goldens of p and q, and a case file that has since changed p and dropped q."""
    assert opcheck("golden", case_file(small(p=0, q=1))).code == 0
    case_file(small(p=5))


@pytest.fixture
def refused(opcheck):
    def invoke(*arguments):
        before = tree(".")
        outcome = opcheck("golden", *arguments)
        assert (outcome.code, tree(".")) == (2, before)
        return outcome.err

    return invoke


@pytest.mark.parametrize("links", [True, False], ids=["hard links", "no hard links"])
@pytest.mark.parametrize("options", [[], ["--digests-only"], ["-k", "p-"]])
def test_the_users_files_survive(opcheck, written, monkeypatch, options, links):
    def no_links(*arguments, **keywords):
        raise PermissionError

    if not links:
        monkeypatch.setattr(os, "link", no_links)
    mine = ["golden/README", "golden/a/.notes", f"{P}/output/output.bin", f"{Q}/output/output.bin"]
    for path in [*mine, "outside/file"]:
        put(path, path.encode())
    Path("golden/a/empty").mkdir()
    for name, target in {
        "file": "../../outside/file",
        "folder": "../../outside",
        "no": "x",
    }.items():
        Path("golden/a", name).symlink_to(target)
    mine += ["outside/file", *(f"golden/a/{name}" for name in ("empty", "file", "folder", "no"))]
    before = tree(".")
    assert opcheck("golden", "a.yaml", *options).code == 0
    after = tree(".")
    assert [after[path] for path in mine] == [before[path] for path in mine]
    assert opcheck("golden", "a.yaml", "--check", *options).code == 0


def test_a_private_folder_stays_private(opcheck, written):
    put("golden/a/private/deep/notes")
    for path in ("golden/a", "golden/a/private"):
        Path(path).chmod(0o700)
    assert opcheck("golden", "a.yaml").code == 0
    for path in ("golden/a", "golden/a/private"):
        assert stat.S_IMODE(Path(path).stat().st_mode) == 0o700


@pytest.mark.parametrize(
    "path",
    ["golden", "golden/a", "golden/a/manifest.json", P, f"{P}/input", f"{P}/output/golden.bin"],
)
def test_a_foreign_file_in_the_way_is_refused(case_file, refused, path):
    put(path, b'{"name": "mine"}')
    assert f"{path}:" in refused(case_file(small(p=0)))


def test_a_dangling_link_named_like_the_manifest_is_refused(case_file, refused):
    Path("golden/a").mkdir(parents=True)
    Path("golden/a/manifest.json").symlink_to("unmounted")
    assert "opcheck did not write this" in refused(case_file(small(p=0)))


def test_a_file_or_link_that_took_the_place_of_our_folder_is_the_users(opcheck, written, refused):
    shutil.rmtree(f"{Q}/output")
    put(f"{Q}/output")
    assert opcheck("golden", "a.yaml").code == 0
    assert Path(Q, "output").read_bytes() == b"mine"
    Path(P).rename("moved")
    Path(P).symlink_to("../../moved")
    assert P in refused("a.yaml")


def test_a_golden_is_never_written_through_a_link(opcheck, written):
    put("precious")
    for path, link in (("output/golden.bin", os.symlink), ("input/input_src.bin", os.link)):
        Path(P, path).unlink()
        link(Path("precious").resolve(), Path(P, path))
    assert opcheck("golden", "a.yaml").code == 0
    assert Path("precious").read_bytes() == b"mine"


def test_a_linked_golden_folder_stays_a_link(opcheck, written):
    Path("golden/a").rename("store")
    Path("golden/a").symlink_to("../store")
    assert opcheck("golden", "a.yaml").code == 0
    assert Path("golden/a").is_symlink()
    assert opcheck("golden", "a.yaml", "--check").code == 0


def test_a_mount_point_is_not_emptied(written, refused, monkeypatch):
    put("golden/a/board/dump.bin")
    monkeypatch.setattr(os.path, "ismount", lambda path: Path(path).name == "board")
    assert "mount point" in refused("a.yaml")


def test_files_saved_just_before_the_swap_survive(opcheck, written, monkeypatch):
    def swap(*folders, real=staging.swap):
        put(f"{Q}/output/output.bin")
        put("saved", b"second draft")
        Path("saved").replace("golden/a/notes")  # As editors save.
        real(*folders)

    put("golden/a/notes", b"first draft")
    monkeypatch.setattr(staging, "swap", swap)
    assert opcheck("golden", "a.yaml").code == 0
    assert Path("golden/a/notes").read_bytes() == b"second draft"
    assert Path(Q, "output/output.bin").read_bytes() == b"mine"


@pytest.mark.parametrize(
    ("case_id", "path"),
    [("x", "../../../precious"), ("x", "ABSOLUTE"), ("../..", "precious"), (".", "notes")],
)
def test_a_manifest_cannot_claim_paths_outside_a_case(written, refused, case_id, path):
    def claim(manifest):
        entry = manifest["cases"][small_id("q")]
        listed = path.replace("ABSOLUTE", str(Path("precious").resolve()))
        manifest["cases"][case_id] = entry | {
            "files": {listed: entry["files"]["output/golden.bin"]}
        }

    put("precious")
    put("golden/a/notes")
    edit_manifest("golden/a", claim)
    assert "damaged" in refused("a.yaml")


@pytest.mark.parametrize("name", ["../x", "../../x", "a/b", "..", "a\\b", "a\0b", "C:x", "尾"])
def test_any_name_gives_one_folder_inside_the_goldens(opcheck, case_file, name):
    path = case_file(small(**{json.dumps(name): 0}))
    (case_id,) = opcheck("golden", path, "--format", "json").json["cases"]["a"]
    assert re.fullmatch(r"\w[\w.-]*", case_id)
    assert {path for path, data in tree(".").items() if data} == {
        "a.yaml",
        "golden/a/manifest.json",
        "golden/a/.opcheck.json",
        f"golden/a/{case_id}/input/input_src.bin",
        f"golden/a/{case_id}/output/golden.bin",
    }
    assert opcheck("golden", path, "--check").code == 0


def test_a_name_too_long_for_a_folder_is_refused(case_file, refused):
    assert "a.yaml:" in refused(case_file(small(**{"x" * 300: 0})))


@pytest.mark.parametrize("key", ["src", "dst", "extra"])
@pytest.mark.parametrize(
    "path",
    [
        *("../x", "in/../../x", "ABSOLUTE", "..\\x", "C:x", ".", "", "a\0", "\ud800", "x" * 300),
        *("OUTPUT/Golden.bin", "output", "output/golden.bin/x", "case.json"),
    ],
    ids=lambda path: ascii(path[:20]),
)
def test_a_path_cannot_leave_its_case_or_collide(case_file, refused, tmp_path, key, path):
    path = path.replace("ABSOLUTE", str(tmp_path / "x"))
    extra = {"extra_files": {path: {"dtype": "uint8", "values": [1]}}}
    case = {"op": "IsInf", "count": 1, **(extra if key == "extra" else {"files": {key: path}})}
    assert "a.yaml:" in refused(case_file(json.dumps(case)))


@pytest.mark.parametrize("names", [("tail", "Tail"), ("a/b", "a_b")])
def test_ids_may_not_collide_letter_case_aside(case_file, refused, names):
    assert "two cases have the id" in refused(case_file(small(**dict.fromkeys(names, 0))))


@pytest.mark.parametrize("name", ["...yaml", "..yaml"])
def test_a_stem_cannot_leave_the_folder(case_file, refused, name):
    assert "stem" in refused(case_file(small(p=0), name))
