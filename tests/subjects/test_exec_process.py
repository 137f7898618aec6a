"""Starting host programs, and keeping the end of what they print."""

import os
import sys
from pathlib import Path

import pytest
from subjects.host_scripts import ANSWER, ONE_CASE, script


@pytest.mark.parametrize(
    ("text", "command", "cause"),
    [
        (f"#!/bin/sh\r\n{ANSWER}\r\n", "./host.sh", "CRLF"),
        (f"#!/usr/bin/env sh\r\n{ANSWER}\r\n", "./host.sh", "CRLF"),
        (f"{ANSWER}\r\n", "sh -e host.sh", "CRLF"),
        (f"\ufeff#!/bin/sh\n{ANSWER}\n", "./host.sh", "byte order mark"),
        (f"{ANSWER}\n", "./host.sh", "#!"),
        ("#!/no/such/shell\n", "./host.sh", "/no/such/shell"),
    ],
)
def test_a_script_that_cannot_run_names_the_cause(opcheck, case_file, text, command, cause):
    script("")
    Path("host.sh").write_bytes(text.encode())
    run = opcheck("run", case_file(ONE_CASE), "--exec", command)
    assert (run.code, cause in run.err) == (2, True)


def test_python_reads_a_script_with_crlf(opcheck, case_file):
    text = "import shutil\r\nshutil.copy('output/golden.bin', 'output/output.bin')\r\n"
    Path("host.py").write_bytes(text.encode())
    assert opcheck("run", case_file(ONE_CASE), "--exec", f"{sys.executable} host.py").code == 0


def test_a_flood_takes_no_room_on_disk(opcheck, case_file):
    # Writing to a file would pass the limit on its size, and end the script.
    host = script(f"set -e; ulimit -f 8; seq 300000; seq 300000 >&2; {ANSWER}")
    assert opcheck("run", case_file(ONE_CASE), "--exec", host).code == 0


@pytest.mark.skipif(sys.platform != "linux", reason="it uses setsid")
def test_a_process_that_got_away_with_the_pipe_does_not_hold_up_the_run(
    opcheck, case_file, tmp_path
):
    pid = tmp_path / "pid"
    host = script(f"""
        env -i setsid sh -c 'echo $$ > {pid}; exec sleep 600' &
        until [ -s {pid} ]; do sleep 0.02; done
        echo last words; exit 1
    """)
    try:
        assert "last words" in opcheck("run", case_file(ONE_CASE), "--exec", host).out
    finally:
        os.kill(int(pid.read_text()), 9)
