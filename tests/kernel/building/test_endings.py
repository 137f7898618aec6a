"""However a kernel ends, its case fails alone, and no process or file is left behind."""

import json
import os
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

RIGHT, CRASH, DIVIDE_BY_ZERO, EXIT, LOOP, LOOP_OF_CALLS, FLOOD = range(7)


def wait_until(condition):
    deadline = time.monotonic() + 60
    while not condition():
        assert time.monotonic() < deadline
        time.sleep(0.01)


def is_running(process_id):
    try:
        status = Path(f"/proc/{process_id}/stat").read_text()
    except (FileNotFoundError, ProcessLookupError):
        return False
    return status.rpartition(") ")[2][0] != "Z"


def wait_until_ended(process_ids):
    wait_until(lambda: not any(map(is_running, process_ids)))


def assert_nothing_is_left():
    wait_until_ended(Path("ids").read_text().split())
    assert sorted(path.name for path in Path().iterdir()) == ["a.yaml", "ids"]


@pytest.mark.parametrize(
    ("behaviour", "code", "line"),
    [
        (CRASH, "kernel-crashed", "case CRASH"),
        (DIVIDE_BY_ZERO, "kernel-crashed", "case DIVIDE_BY_ZERO"),
        (EXIT, "kernel-crashed", None),
        (LOOP, "kernel-timeout", "case LOOP:"),
        (LOOP_OF_CALLS, "kernel-timeout", "case LOOP_OF_CALLS"),
        (FLOOD, "kernel-timeout", None),
    ],
)
def test_a_bad_ending_fails_the_case(opcheck, seven_case, variants, behaviour, code, line):
    path = seven_case(variants, entry="behave", args=["y", behaviour])
    outcome = opcheck("run", path, "--timeout", 0.5 if code == "kernel-timeout" else 60)
    assert outcome.code == 1
    assert f"[{code}]" in outcome.out
    if line:
        assert f"| {line}" in outcome.out
    assert len(outcome.out.splitlines()) < 250
    assert "\x1b" not in outcome.out
    assert_nothing_is_left()


def test_the_cases_after_a_crash_go_on(opcheck, seven_case, variants):
    path = seven_case(variants, entry="behave")
    cases = [
        {"name": "crash", "kernel": {"args": ["y", CRASH]}},
        {"name": "right", "kernel": {"args": ["y", RIGHT]}},
    ]
    path.write_text(json.dumps(json.loads(path.read_text()) | {"cases": cases}))
    results = opcheck("run", path, "--format", "json").json["cases"]
    assert [case["status"] for case in results] == ["failed", "passed"]


def start_run(path, **environment):
    return subprocess.Popen(
        [sys.executable, "-m", "ascend_opcheck", "run", path],
        env=os.environ | environment,
        stderr=subprocess.PIPE,
        text=True,
    )


@pytest.mark.parametrize("number", [signal.SIGINT, signal.SIGKILL])
def test_a_signal_ends_a_running_kernel(opcheck, seven_case, variants, number):
    with start_run(seven_case(variants, entry="behave", args=["y", LOOP])) as run:
        try:
            wait_until(Path("ids").exists)
        finally:
            run.send_signal(number)
        assert "Traceback" not in run.communicate(timeout=60)[1]
    assert_nothing_is_left()


def test_ctrl_c_ends_a_running_compiler(opcheck, seven_case, variants, tmp_path):
    compiler = tmp_path / "slow-c++"
    compiler.write_text(
        "#!/bin/sh\n"
        'case "$*" in *" -c "*) echo $$ >> ids; exec sleep 100;; esac\n'
        f'exec {os.environ.get("CXX", "c++")} "$@"\n'
    )
    compiler.chmod(0o755)
    path = seven_case(variants, entry="behave", args=["y", RIGHT])
    with start_run(path, CXX=str(compiler), OPCHECK_CACHE="cache") as run:
        try:
            wait_until(Path("ids").exists)
        finally:
            run.send_signal(signal.SIGINT)
        assert "Traceback" not in run.communicate(timeout=20)[1]
    assert run.returncode == 130
    wait_until_ended(Path("ids").read_text().split())
    left = [path.name for path in Path("cache").iterdir()]
    assert [name for name in left if not name.startswith("opcheck-include-")] == []
