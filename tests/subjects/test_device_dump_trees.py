"""`run --dumps`: outputs that a device left in a tree of goldens."""

import shlex
import shutil
from pathlib import Path

import numpy as np
import pytest
from subjects.host_scripts import ANSWER, THREE_CASES, script, statuses

SECOND = Path("tree", "a", "add-atlas-350-half-n32")
OUTPUT = SECOND / "output" / "output.bin"


@pytest.fixture
def judge(opcheck, case_file):
    """Judges a tree in which every case starts with the right answer."""
    cases = case_file(THREE_CASES)
    assert opcheck("golden", cases, "-o", "tree").code == 0
    for golden in Path("tree").rglob("golden.bin"):
        shutil.copy(golden, golden.with_name("output.bin"))
    return lambda *options: opcheck("run", cases, "--dumps", "tree", *options)


@pytest.mark.parametrize("jobs", [1, 2])
def test_each_case_is_judged_on_its_own_output(judge, jobs):
    assert judge("--jobs", jobs).code == 0
    OUTPUT.write_bytes(OUTPUT.read_bytes()[:32] + bytes(32))
    run = judge("--jobs", jobs, "--format=json")
    assert (run.code, statuses(run)) == (1, ["passed", "failed", "passed"])
    assert run.json["cases"][1]["outputs"]["dst"]["first_mismatch"] >= 16


@pytest.mark.parametrize(
    ("harm", "message"),
    [
        (OUTPUT.unlink, "is missing"),
        (lambda: shutil.rmtree(SECOND), "is missing"),
        (lambda: OUTPUT.write_bytes(OUTPUT.read_bytes()[:-2]), "is short"),
        (lambda: OUTPUT.write_bytes(OUTPUT.read_bytes() * 2), "is long"),
    ],
)
def test_an_absent_or_wrongly_sized_output_fails(judge, harm, message):
    harm()
    run = judge()
    assert run.code == 1
    assert f"output/output.bin {message}" in run.out
    assert "2 passed, 1 failed" in run.out


def test_the_golden_in_the_tree_is_not_trusted(judge):
    for name in ("golden.bin", "output.bin"):
        OUTPUT.with_name(name).write_bytes(bytes(64))
    assert judge().code == 1


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_dump_of_other_inputs_is_refused(judge, jobs):
    (SECOND / "input" / "input_src1.bin").write_bytes(bytes(64))
    run = judge("--jobs", jobs)
    assert run.code == 2
    assert "input_src1.bin" in run.err
    assert "not the case's input" in run.err


def test_a_dump_from_before_the_case_changed_is_refused(judge, case_file):
    case_file(f"{THREE_CASES[:-1]}, seed: 1}}")
    assert judge().code == 2


def test_inputs_that_were_not_brought_back_are_noted(judge):
    shutil.rmtree(SECOND / "input")
    run = judge("--format=json")
    notes = [case["outputs"]["dst"]["notes"] for case in run.json["cases"]]
    assert run.code == 0
    assert notes[0] == []
    assert "input/input_src0.bin" in notes[1][0]


def test_an_output_may_be_a_npy_file(judge):
    values = np.fromfile(OUTPUT, np.float16)
    with OUTPUT.open("wb") as file:
        np.save(file, values)
    assert judge().code == 0


def test_the_printed_command_reruns_one_dump(opcheck, judge):
    OUTPUT.unlink()
    command = judge().out.split("rerun: opcheck ")[1].splitlines()[0]
    assert statuses(opcheck(*shlex.split(command), "--format=json")) == ["failed"]


def test_what_keep_leaves_is_a_tree_of_dumps(opcheck, case_file):
    cases = case_file(THREE_CASES)
    opcheck("run", cases, "--exec", script(ANSWER), "--keep", "kept")
    assert opcheck("run", cases, "--dumps", "kept").code == 0


def test_a_tree_that_is_not_there_is_not_judged(opcheck, case_file):
    run = opcheck("run", case_file(THREE_CASES), "--dumps", "absent")
    assert run.code == 2
    assert "--dumps needs a folder" in run.err
