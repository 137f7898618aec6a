"""Case files of one name in different folders."""

import shutil
import sys
from pathlib import Path
from xml.etree import ElementTree

import pytest
from golden.golden_samples import problems, put, small, small_id, tree

from ascend_opcheck import load_cases, run_case, run_cases

ONE, TWO = "one/a.yaml", "two/a.yaml"
P = small_id("p")
RIGHT_DEVICE = "cp output/golden.bin output/output.bin"
needs_cp = pytest.mark.skipif(sys.platform == "win32", reason="needs cp")


@pytest.fixture(autouse=True)
def namesakes(case_file):
    """They have the same ids too, and differ only in their inputs."""
    case_file(small(p=0, q=0), ONE)
    case_file(small(p=0, q=7), TWO)


@pytest.fixture
def golden(opcheck):
    """Run the command, which must pass, and return each file's folder."""

    def invoke(*arguments):
        outcome = opcheck("golden", *arguments, "--format", "json")
        assert outcome.code == 0, outcome
        return outcome.json["files"]

    return invoke


def forget_owners():
    """Leave the goldens as release 0.1.0 wrote them."""
    for record in Path().rglob(".opcheck.json"):
        record.unlink()


def answer(folder):
    for path in Path(folder).glob("*/output/golden.bin"):
        shutil.copy(path, path.with_name("output.bin"))


def test_files_written_together_keep_their_folders_when_given_alone(golden):
    assert golden("one", "two") == {ONE: "a@one", TWO: "a@two"}
    before = tree("golden")
    assert golden("two") == golden("two", "--check") == {TWO: "a@two"}
    assert tree("golden") == before


def test_a_later_namesake_leaves_the_first_alone_from_any_folder(golden, monkeypatch, tmp_path):
    assert golden(ONE) == {ONE: "a"}
    before = tree("golden/a")
    monkeypatch.chdir("two")
    assert golden("a.yaml", "-o", "../golden") == {"a.yaml": "a@two"}
    monkeypatch.chdir(tmp_path)
    assert tree("golden/a") == before
    assert golden(TWO, ONE, "--check") == {ONE: "a", TWO: "a@two"}


def test_even_an_identical_namesake_is_not_checked_against_the_other(opcheck, golden):
    golden(ONE)
    shutil.copy(ONE, TWO)
    outcome = opcheck("golden", TWO, "--check", "--format", "json")
    assert problems(outcome) == [("missing", "golden/a@two/manifest.json")]


@pytest.mark.parametrize("form", [[], ["--digests-only"]], ids=["full", "digests"])
@pytest.mark.parametrize("owner, other", [(ONE, TWO), (TWO, ONE)])
@pytest.mark.parametrize("together", [True, False])
def test_the_goldens_of_the_last_release_stay_with_their_file(golden, form, owner, other, together):
    golden(owner, *form)
    forget_owners()
    before = tree("golden/a")
    written = golden(*([ONE, TWO] if together else [other]), *form)
    assert written[other] == f"a@{Path(other).parent}"
    assert golden(owner, "--check", *form) == {owner: "a"}
    assert before.items() <= tree("golden/a").items()


def test_old_goldens_stay_with_a_file_that_has_changed(golden, case_file):
    golden(ONE)
    forget_owners()
    case_file(small(p=1, q=1), ONE)
    case_file(small(r=0), TWO)
    assert golden(ONE) == {ONE: "a"}


def test_old_goldens_stay_with_a_lone_file_whose_ids_have_all_changed(golden, case_file):
    golden(case_file(small(p=0), "lone.yaml"))
    forget_owners()
    case_file("on: push", "ci/lone.yaml")
    assert golden(case_file(small(r=0), "lone.yaml")) == {"lone.yaml": "lone"}


def test_old_goldens_of_a_namesake_that_does_not_load_are_left_alone(golden, case_file):
    golden(ONE)
    forget_owners()
    case_file("op: FromAPlugin", ONE)
    assert golden(case_file(small(r=0), TWO)) == {TWO: "a@two"}


def test_a_file_that_moves_keeps_its_folder(golden):
    golden(ONE), golden(TWO)
    Path("one").rename("three")
    assert golden("three", "two", "--check") == {"three/a.yaml": "a", TWO: "a@two"}


def test_the_folder_of_a_deleted_namesake_is_an_orphan(opcheck, golden):
    golden("one", "two")
    shutil.rmtree("one")
    outcome = opcheck("golden", "two", "--check", "--format", "json")
    assert problems(outcome) == [("orphaned", "golden/a@one")]


@pytest.mark.parametrize(
    "other, names",
    [
        ("one/a.yml", {"a@1", "a@2"}),
        ("two/A.yaml", {"a@one", "A@two"}),
        ("deep/one/a.yaml", {"a@deep.one"}),
    ],
)
def test_names_differ_even_where_the_nearest_folders_do_not(golden, case_file, other, names):
    written = golden(ONE, case_file(small(r=0), other))
    assert names <= set(written.values())
    assert golden(other, "--check") == {other: written[other]}


def test_shards_in_separate_trees_add_up_to_the_whole(golden):
    golden("one", "two")
    for index in "12":
        assert len(golden("one", "two", "--shard", f"{index}/2", "-o", index)) == 1
    assert tree("1") | tree("2") == tree("golden")


def test_a_damaged_record_is_named(opcheck, golden):
    golden(ONE)
    put("golden/a/.opcheck.json", b"<<<<<<< HEAD")
    outcome = opcheck("golden", ONE)
    assert outcome.code == 2
    assert "golden/a/.opcheck.json: this record" in outcome.err


def test_dumps_are_judged_by_their_own_file_even_after_the_tree_has_moved(opcheck, golden):
    shutil.copy(ONE, TWO)
    golden(ONE), golden(TWO)
    answer("golden/a")
    shutil.move("golden", "back/again")
    assert opcheck("run", ONE, "--dumps", "back/again").code == 0
    assert opcheck("run", TWO, "--dumps", "back/again").code == 1
    shutil.rmtree("back/again/a@two")
    assert "back/again/a belongs to" in opcheck("run", TWO, "--dumps", "back/again").out


def test_python_judges_each_by_its_own_dumps(opcheck, golden, monkeypatch):
    golden(ONE), golden(TWO)
    answer("golden/a@two")
    cases = load_cases("one", "two")
    monkeypatch.chdir("one")
    verdicts = [False, False, True, True]
    assert [result.passed for result in run_cases(cases, dumps="../golden")] == verdicts
    assert [run_case(case, dumps="../golden").passed for case in cases] == verdicts


def test_pytest_judges_each_by_its_own_dumps(pytester, tmp_path, golden):
    golden(tmp_path / ONE, tmp_path / TWO, "-o", tmp_path / "golden")
    answer(tmp_path / "golden/a@two")
    result = pytester.runpytest(
        "--opcheck", tmp_path / "one", tmp_path / "two", f"--opcheck-dumps={tmp_path}/golden"
    )
    result.assert_outcomes(passed=2, failed=2)
    result.stdout.fnmatch_lines([f"FAILED *one/a.yaml::{P}*"])


@needs_cp
def test_kept_runs_do_not_replace_each_other(opcheck):
    for file in (ONE, TWO):
        assert opcheck("run", file, "--exec", RIGHT_DEVICE, "--keep", "runs").code == 0
    assert sorted(path.name for path in Path("runs").iterdir()) == ["a", "a@two"]
    assert opcheck("run", "one", "two", "--dumps", "runs").code == 0


def test_each_case_is_in_one_shard_and_one_suite(opcheck):
    found = []
    for index in "1234":
        opcheck("run", "one", "two", "--shard", f"{index}/4", "--junit", "r.xml")
        (test,) = ElementTree.parse("r.xml").iter("testcase")
        found.append((test.get("classname"), test.get("name")))
    assert found == [(name, small_id(case)) for case in "pq" for name in ("a@one", "a@two")]


def test_reports_tell_cases_with_one_id_apart(opcheck):
    text = opcheck("run", "one", "two", "--verbose", "--html", "r.html").out
    for report in (text, Path("r.html").read_text(encoding="utf-8")):
        assert f"a@one/{P}" in report
        assert f"a@two/{P}" in report
    assert "a@one/p " in opcheck("run", "one", "two").out
    assert opcheck("audit", "one", "two", "--format", "json").json["audited"] == 4


def test_a_stale_case_does_not_hide_its_namesake_in_junit(opcheck, golden, case_file):
    golden("one", "two")
    case_file(small(p=3, q=0), ONE)
    assert opcheck("golden", "one", "two", "--check", "--junit", "r.xml").code == 1
    tests = ElementTree.parse("r.xml").iter("testcase")
    assert [test.get("classname") for test in tests if test.get("name") == P] == ["a@two"]


def test_a_second_checkout_can_check_the_goldens_of_the_first(golden, opcheck, case_file):
    golden(ONE, "-o", "one/golden")
    case_file(small(p=0, q=0), "copy/a.yaml")
    assert golden("copy", "--check", "-o", "one/golden") == {"copy/a.yaml": "a"}
    assert opcheck("golden", TWO, "--check", "-o", "one/golden").code == 1
