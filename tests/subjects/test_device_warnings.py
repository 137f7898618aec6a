"""What a device does beside its answer: changed inputs, old outputs, and being interrupted."""

import os
import shutil
import threading
from pathlib import Path

import pytest
from subjects.host_scripts import ANSWER, ONE_CASE, ONE_ID, script

from ascend_opcheck import load_cases
from ascend_opcheck.runner.one_case import run_on_device
from ascend_opcheck.runner.schedule import Stopped, map_cases_in_threads
from ascend_opcheck.subjects.host import HostProgram
from ascend_opcheck.subjects.subject import WorkOptions

FOLDER = Path("golden/a", ONE_ID)
CLOBBER = f"{ANSWER}; cp input/input_src1.bin input/input_src0.bin"


def test_a_host_that_changes_an_input_is_warned_of(opcheck, case_file):
    path, host = case_file(ONE_CASE), script(CLOBBER)
    run = opcheck("run", path, "--exec", host)
    assert run.code == 0 and "[input-written]" in run.out
    assert "input/input_src0.bin" in run.out and "input_src1" not in run.out
    assert opcheck("run", path, "--exec", host, "--strict").code == 1


def test_writing_the_same_bytes_or_an_outputs_starting_contents_is_no_change(opcheck, case_file):
    path = case_file("{op: Add, dtype: half, count: 16, inputs: {dst: {cycle: [7]}}}")
    host = script(f"{ANSWER}; touch input/*; cp output/output.bin input/input_dst.bin")
    assert opcheck("run", path, "--exec", host, "--strict").code == 0


def test_an_expected_change_is_demanded_of_the_device_alone(opcheck, case_file):
    path = case_file("{op: Add, dtype: half, count: 16, expect_warning: input-written}")
    assert opcheck("run", path, "--exec", script(CLOBBER), "--strict").code == 0
    assert opcheck("run", path, "--exec", ANSWER).code == 1
    assert opcheck("run", path).code == 0


def test_the_last_rounds_output_is_kept_but_called_old(opcheck, case_file):
    path, output = case_file(ONE_CASE), FOLDER / "output/output.bin"
    assert "older" not in opcheck("golden", path).out
    shutil.copy(FOLDER / "output/golden.bin", output)
    assert opcheck("run", path, "--dumps", "golden", "--strict").code == 0
    os.utime(output, (1e9, 1e9))
    written = opcheck("golden", path)
    assert written.code == 0 and "older than its inputs" in written.out and output.exists()
    assert opcheck("golden", path, "--format", "json").json["stale_outputs"] == [str(output)]
    run = opcheck("run", path, "--dumps", "golden")
    assert run.code == 0 and "[stale-output]" in run.out and "older than its inputs" in run.out
    assert opcheck("run", path, "--dumps", "golden", "--strict").code == 1


def test_dumps_one_folder_too_deep_names_the_path_tried(opcheck, case_file):
    path = case_file(ONE_CASE)
    opcheck("golden", path)
    run = opcheck("run", path, "--dumps", "golden/a")
    assert run.code == 1 and f"golden/a/a/{ONE_ID}" in run.out and "--dumps golden\n" in run.out


def test_an_output_that_is_a_link_to_the_golden_fails(opcheck, case_file):
    run = opcheck("run", case_file(ONE_CASE), "--exec", "ln -s golden.bin output/output.bin")
    assert run.code == 1 and "link to the golden" in run.out


def test_the_end_of_a_run_stops_work_that_is_under_way(opcheck, case_file):
    cases = load_cases(case_file("{op: Add, dtype: half, count: [16, 32]}"))
    host = HostProgram(ANSWER, 10, None)
    started, stopping, stopped = threading.Event(), threading.Event(), []

    def work(case, options):
        if case is cases[0]:
            assert started.wait(10)
            raise KeyboardInterrupt
        started.set()
        assert stopping.wait(10)
        with pytest.raises(Stopped):
            run_on_device(case, options, host)
        stopped.append(case)

    with pytest.raises(KeyboardInterrupt):
        list(map_cases_in_threads(work, cases, WorkOptions(jobs=2), stopping.set))
    assert stopped == [cases[1]]
