"""The command line, the Python API and pytest find the same case files."""

import re
from pathlib import Path

import pytest

from ascend_opcheck import load_cases


def write(path, name):
    Path(path).parent.mkdir(parents=True, exist_ok=True)
    Path(path).write_text(f"{{op: Abs, name: {name}, dtype: half, count: 1}}")


@pytest.fixture
def tree(pytester):
    write("cases/plain.yaml", "plain")
    write("cases/deep/UPPER.YML", "upper")
    write("cases/.hidden/a.yaml", "hidden")
    write("elsewhere/linked.yaml", "linked")
    Path("cases/link").symlink_to("../elsewhere")
    Path("cases/second-link").symlink_to("../elsewhere")
    Path("cases/deep/loop").symlink_to("..")
    return pytester


def names(ids):
    return sorted(case_id.split("-")[0] for case_id in ids)


def test_links_are_followed_and_each_file_is_found_once(tree):
    assert names(case.id for case in load_cases("cases")) == ["linked", "plain", "upper"]


def test_pytest_finds_the_same_files(tree):
    lines = tree.runpytest_subprocess("--opcheck", "cases", "--collect-only", "-q").stdout.str()
    assert names(re.findall(r"::(\S+)", lines)) == ["linked", "plain", "upper"]


def test_pytest_names_the_case_files_that_its_own_rules_leave_out(tree):
    write("cases/build/a.yaml", "built")
    result = tree.runpytest_subprocess("--opcheck", "cases", "-q")
    result.assert_outcomes(passed=3)
    result.stdout.fnmatch_lines(["opcheck: *not collected*cases/build/a.yaml*"])


def test_pytest_refuses_a_broken_link_as_the_command_does(tree):
    Path("cases/gone.yaml").symlink_to("nowhere.yaml")
    result = tree.runpytest_subprocess("--opcheck", "cases")
    assert result.ret != 0
    assert "gone.yaml" in result.stdout.str() + result.stderr.str()


def test_a_failing_case_behind_a_link_fails_the_run(opcheck, case_file):
    write("cases/good.yaml", "good")
    case_file("{op: Abs, dtype: half, inputs: {src: [1]}, expect: {dst: [2]}}", "more/bad.yaml")
    Path("cases/more").symlink_to("../more")
    assert opcheck("run", "cases").code == 1


@pytest.mark.parametrize("command", ["run", "golden", "audit"])
def test_hidden_places_that_hold_yaml_are_named(opcheck, command):
    for path in ("cases/a.yaml", "cases/.old/deep/b.yaml", "cases/.c.yml", "cases/.git/config"):
        write(path, "plain")
    assert "not searched for cases: cases/.c.yml, cases/.old\n" in opcheck(command, "cases").err
    assert opcheck(command, "cases", "cases/.old").err.count(".old") == 0


def test_pytest_names_the_hidden_places_too(tree):
    result = tree.runpytest("--opcheck", "cases")
    result.stdout.fnmatch_lines(["opcheck: hidden, so not searched for cases: cases/.hidden"])
