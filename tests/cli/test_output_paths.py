"""No path that a command writes to can replace something that it reads."""

import shutil
from pathlib import Path

import numpy as np
import pytest
from subjects.host_scripts import ANSWER, ONE_CASE, ONE_ID, script

CASE = f"golden/a/{ONE_ID}"
PLUGIN = "from ascend_opcheck import operator\noperator('Twice')(lambda x: x + x)\n"


def everything():
    return {path: path.read_bytes() for path in Path().rglob("*") if path.is_file()}


@pytest.fixture
def project(opcheck, case_file):
    case_file(ONE_CASE, "cases/a.yaml")
    case_file("{op: Abs, dtype: half, inputs: {src: {file: x.xml}}}", "cases/b.yaml")
    np.float16([1, 2]).tofile("cases/x.xml")
    opcheck("golden", "cases/a.yaml")
    shutil.copy(f"{CASE}/output/golden.bin", f"{CASE}/output/output.bin")
    script(ANSWER)
    Path("link.html").symlink_to("cases/a.yaml")
    Path("hard.html").hardlink_to("cases/a.yaml")
    Path("empty.bin").touch()
    for folder in ("x", "y", "store"):
        Path(folder).mkdir()
    np.float16([1]).tofile("store/t.xml")
    Path("x/linked").symlink_to("../store")


@pytest.mark.parametrize(
    "command",
    [
        "run --html cases/a.yaml cases/b.yaml",
        "audit --junit cases/a.yaml cases/b.yaml",
        "golden --junit cases/a.yaml cases/b.yaml",
        "run cases --html link.html",
        "run cases --html hard.html",
        "run cases --junit cases/x.xml",
        "run cases --exec ./host.sh --html host.sh",
        "run cases --html r.out --junit ./x/../r.out",
        "run cases --html x",
        "run cases/a.yaml --dumps golden --html golden/a/manifest.json",
        f"run cases/a.yaml --dumps golden --html {CASE}/output/output.bin",
        f"run cases/a.yaml --exec ./host.sh --keep k --html k/a/{ONE_ID}/output/output.bin",
        "golden cases --junit golden/a/manifest.json",
        "golden cases --junit golden/b/manifest.json",
        f"compare {CASE}/output/output.bin {CASE}/output/golden.bin --html golden/a/manifest.json",
        f"compare golden golden --junit {CASE}/input/input_src0.bin",
        "compare x y --dtype half --junit store/t.xml",
        "compare empty.bin empty.bin --dtype half --junit empty.bin",
    ],
)
def test_a_report_replaces_no_input_and_no_other_report(opcheck, project, command):
    before = everything()
    outcome = opcheck(*command.split())
    assert (outcome.code, outcome.out) == (2, "")
    assert "report" in outcome.err
    assert everything() == before


def test_a_report_does_not_replace_a_plugin(opcheck, case_file):
    plugin = case_file(PLUGIN, "ops.py")
    assert opcheck("run", case_file(ONE_CASE), "--plugin", plugin, "--html", plugin).code == 2
    assert plugin.read_text() == PLUGIN


@pytest.mark.parametrize(
    "command",
    [
        "run cases --html cases/r.html --junit cases/results",
        "run cases/a.yaml --dumps golden --html golden/r.html",
        "golden cases --junit golden/r.xml",
        "run cases --junit empty.bin",
        "run cases --junit /dev/null --html /dev/null",
    ],
)
def test_a_report_replaces_the_last_one(opcheck, project, command):
    assert [opcheck(*command.split()).code for _ in range(2)] == [0, 0]


def test_goldens_do_not_replace_a_file_that_a_case_reads(opcheck, case_file):
    opcheck("golden", case_file(ONE_CASE))
    case_file(f"{{op: Abs, dtype: half, inputs: {{src: {{file: {CASE}/output/golden.bin}}}}}}")
    before = everything()
    outcome = opcheck("golden", "a.yaml")
    assert (outcome.code, "golden.bin" in outcome.err) == (2, True)
    assert everything() == before
    assert opcheck("golden", "a.yaml", "-o", "other").code == 0


def test_keep_does_not_replace_a_file_that_a_case_reads(opcheck, case_file):
    options = ("--exec", script(ANSWER), "--keep", "kept")
    opcheck("run", case_file(ONE_CASE), *options)
    dump = f"kept/a/{ONE_ID}/output/output.bin"
    case_file(f"{ONE_CASE[:-1]}, inputs: {{src0: {{file: {dump}}}}}}}")
    before = everything()
    assert opcheck("run", "a.yaml", *options).code == 2
    assert everything() == before


@pytest.mark.parametrize(
    "arguments", [["run", ""], ["compare", "", ""], ["golden", "a.yaml", "-o", ""]], ids=str
)
def test_an_unset_shell_variable_does_not_stand_for_the_current_folder(
    opcheck, case_file, arguments
):
    case_file(ONE_CASE)
    outcome = opcheck(*arguments)
    assert (outcome.code, "the path is empty" in outcome.err) == (2, True)
