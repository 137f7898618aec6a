"""`golden --check`, with digests and with filters."""

import os
import shutil
from pathlib import Path

import pytest
from golden.golden_samples import edit_manifest, problems, put, small, small_id, tree

P, Q = (f"golden/a/{small_id(name)}" for name in ("pp", "qq"))
MANIFEST = "golden/a/manifest.json"


@pytest.fixture
def check(opcheck, case_file):
    """Write two cases; the check that is returned also proves that it writes nothing."""
    assert opcheck("golden", case_file(small(pp=0, qq=1))).code == 0

    def invoke(*options, path="a.yaml"):
        def state():
            return tree("."), {each: each.lstat().st_mtime_ns for each in Path().rglob("*")}

        before = state()
        outcome = opcheck("golden", path, "--check", "--format", "json", *options)
        assert state() == before
        return problems(outcome)

    return invoke


def test_fresh_goldens_pass_and_absent_ones_do_not(check):
    assert check() == []
    assert check("-o", "nowhere") == [("missing", "nowhere/a/manifest.json")]


def test_each_kind_of_problem_is_named_and_a_write_mends_them(opcheck, case_file, check):
    opcheck("golden", case_file(small(pp=0, qq=1, old=2, gone=3)))
    case_file(small(pp=0, qq=1, old=9, new=4))
    put(f"{P}/input/input_src.bin", bytes(8))
    Path(Q, "output/golden.bin").unlink()
    assert check() == [
        ("damaged", f"{P}/input/input_src.bin"),
        ("missing", f"golden/a/{small_id('new')}"),
        ("missing", f"{Q}/output/golden.bin"),
        ("orphaned", f"golden/a/{small_id('gone')}"),
        ("stale", f"golden/a/{small_id('old')}"),
    ]
    assert opcheck("golden", "a.yaml").code == 0
    assert check() == []
    opcheck("golden", "a.yaml", "-o", "fresh")
    assert tree("golden") == tree("fresh")


@pytest.mark.parametrize("form", [[], ["--digests-only"]], ids=["full", "digests"])
@pytest.mark.parametrize("change", ["tolerance: {ulp: 1}", "length: 8", "files: {src: x.bin}"])
def test_a_changed_case_is_stale(opcheck, case_file, check, form, change):
    opcheck("golden", "a.yaml", *form)
    assert check(*form) == []
    case_file(f"{change}\n{small(pp=0, qq=1)}")
    assert check(*form) == [("stale", P), ("stale", Q)]


def test_a_tolerance_loosened_in_the_manifest_is_stale(check):
    edit_manifest("golden/a", lambda m: m["cases"][small_id("pp")].update(tolerance={"ulp": 9}))
    assert check() == [("stale", P)]


@pytest.mark.parametrize("data", [b"", b"{", b"[]", b"\xff", b'{"format": "opcheck-golden"}'])
def test_a_manifest_that_does_not_parse_is_damaged(check, data):
    put(MANIFEST, data)
    assert check() == [("damaged", MANIFEST)]


def test_a_manifest_saved_by_a_windows_editor_still_passes(check):
    put(MANIFEST, b"\xef\xbb\xbf" + Path(MANIFEST).read_bytes().replace(b"\n", b"\r\n"))
    assert check() == []


@pytest.mark.parametrize("options", [[], ["--check"]])
def test_a_later_version_is_refused_and_left_alone(opcheck, check, options):
    edit_manifest("golden/a", lambda manifest: manifest.update(version=2))
    before = tree("golden")
    outcome = opcheck("golden", "a.yaml", *options)
    assert (outcome.code, tree("golden")) == (2, before)
    assert "upgrade opcheck" in outcome.err


@pytest.mark.parametrize(
    ("path", "kind"), [(MANIFEST, "damaged"), (f"{P}/output/golden.bin", "missing")]
)
def test_a_named_pipe_is_not_waited_on(opcheck, check, path, kind):
    Path(path).unlink()
    os.mkfifo(path)
    assert problems(opcheck("golden", "a.yaml", "--check", "--format", "json")) == [(kind, path)]


def test_a_check_of_digests_needs_no_binaries(check):
    shutil.rmtree(P)
    assert check("--digests-only") == []


def test_digests_do_not_pass_for_binaries(opcheck, check):
    assert opcheck("golden", "a.yaml", "--digests-only").code == 0
    assert set(tree("golden")) == {"a", "a/manifest.json", "a/.opcheck.json"}
    assert check() == [("missing", P), ("missing", Q)]


def test_a_folder_that_the_manifest_does_not_list_is_an_orphan(check):
    shutil.copytree(P, "golden/a/copy")
    put("golden/a/notes/today.txt")
    assert check() == [("orphaned", "golden/a/copy")]


def test_goldens_without_a_case_file_are_orphans_only_of_a_whole_folder(opcheck, case_file, check):
    opcheck("golden", case_file(small(rr=0), "b.yaml"))
    Path("b.yaml").unlink()
    put("golden/site/manifest.json", b'{"name": "mine"}')
    assert check(path=".") == [("orphaned", "golden/b")]
    assert check() == check("-k", "pp", path=".") == []


@pytest.mark.parametrize("chosen", [["-k", "pp"], ["--id", small_id("pp")]])
def test_a_filtered_write_merges_and_a_filtered_check_ignores_the_rest(
    opcheck, case_file, check, chosen
):
    case_file(small(pp=7))
    assert opcheck("golden", "a.yaml", *chosen).code == 0
    assert check(*chosen) == []
    assert check() == [("orphaned", Q)]
    opcheck("golden", case_file(small(pp=7, qq=1)), "-o", "fresh")
    assert tree("golden") == tree("fresh")


def test_one_manifest_holds_both_forms(opcheck, check):
    before = tree("golden")
    opcheck("golden", "a.yaml", "-k", "pp", "--digests-only")
    assert (check("--digests-only"), check()) == ([], [("missing", P)])
    opcheck("golden", "a.yaml", "-k", "pp")
    assert tree("golden") == before
