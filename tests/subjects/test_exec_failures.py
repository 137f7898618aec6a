"""Host programs that crash, hang or write the wrong amount."""

import os
import shlex
import signal
import subprocess
import sys
import time
from pathlib import Path

import pytest
from subjects.host_scripts import ANSWER, ONE_CASE, THREE_CASES, script, statuses

MISHAPS = {
    "exit": (f"{ANSWER}; exit 3", "exited with code 3"),
    "crash": (f"{ANSWER}; ulimit -c 0; kill -SEGV $$", "killed by signal 11"),
    "hang": (f"{ANSWER}; sleep 600", "timed out after 2 s"),
    "missing": ("true", "output/output.bin is missing"),
    "folder": ("mkdir output/output.bin", "output/output.bin is missing"),
    "pipe": ("mkfifo output/output.bin", "output/output.bin is missing"),
    "empty": (": > output/output.bin", "short: 0 bytes, where 32 half elements take 64"),
    "short": ("head -c 62 output/golden.bin > output/output.bin", "short: 62 bytes"),
    "odd": ("head -c 63 output/golden.bin > output/output.bin", "short: 63 bytes"),
    "long": (f"{ANSWER}; head -c 2 /dev/zero >> output/output.bin", "long: 66 bytes"),
    "wrong": ("cp input/input_src0.bin output/output.bin", "does not match the golden"),
    "self-destruct": ("rm -r input output case.json", "output/output.bin is missing"),
}


def second_case_does(mishap):
    return script(f"""
        echo said on stdout; echo said on stderr >&2
        if [ $OPCHECK_COUNT = 32 ]; then {mishap}; else {ANSWER}; fi
    """)


@pytest.mark.parametrize(("mishap", "message"), MISHAPS.values(), ids=MISHAPS)
def test_a_mishap_fails_its_case_and_the_others_go_on(opcheck, case_file, mishap, message):
    timeout = 2 if "sleep" in mishap else 100
    host = second_case_does(mishap)
    run = opcheck("run", case_file(THREE_CASES), "--exec", host, "--timeout", timeout)
    assert run.code == 1
    assert message in run.out
    assert run.out.count("said on stdout") == run.out.count("said on stderr") == 1
    assert "2 passed, 1 failed" in run.out


def test_only_the_end_of_a_flood_is_shown(opcheck, case_file):
    host = script(r"seq 200000; printf 'last \377\033[2J words' >&2; exit 1")
    run = opcheck("run", case_file(ONE_CASE), "--exec", host)
    assert "200000" in run.out
    assert "words" in run.out
    assert "\033" not in run.out
    assert len(run.out) < 2000


def test_a_host_that_reads_its_input_does_not_wait(opcheck, case_file):
    assert opcheck("run", case_file(ONE_CASE), "--exec", script(f"cat; {ANSWER}")).code == 0


def test_the_printed_command_reruns_that_case_alone(opcheck, case_file):
    cases = case_file(THREE_CASES, "my cases/it's.yaml")
    host = f"{second_case_does('exit 3')} 'two words'"
    first = opcheck("run", cases, "--exec", host, "--product", "atlas-a2", "--keep", "kept here")
    (line,) = (line for line in first.out.splitlines() if "rerun: " in line)
    program, *arguments = shlex.split(line.split("rerun: ")[1])

    again = opcheck(*arguments, "--format=json")

    assert program == "opcheck"
    assert statuses(again) == ["failed"]
    assert again.json["cases"][0]["id"] == "add-atlas-a2-half-n32"
    assert "exited with code 3" in again.json["cases"][0]["message"]


def eventually(condition):
    deadline = time.monotonic() + 30
    while not condition() and time.monotonic() < deadline:
        time.sleep(0.02)
    return condition()


class Family:
    """A host that ignores polite signals, with a child, an orphan and one in a session apart."""

    def __init__(self, folder):
        self._pids = folder / "pids"
        self._pids.touch()

    def host(self, ending):
        return script(f"""
            trap '' INT TERM HUP
            export PIDS={shlex.quote(str(self._pids))}
            linger='echo $$ >> "$PIDS"; echo >> started; exec sleep 600'
            : > started
            sh -c "$linger" &
            (sh -c "$linger" &)
            setsid sh -c "$linger" &
            echo $$ >> "$PIDS"
            until [ $(wc -l < started) = 3 ]; do sleep 0.02; done
            {ending}
        """)

    def born(self):
        return [int(pid) for pid in self._pids.read_text().split()]

    def alive(self):
        def is_sleeping(pid):
            try:
                return Path(f"/proc/{pid}/stat").read_text().rsplit(") ", 1)[1][0] not in "ZX"
            except OSError:
                return False

        return list(filter(is_sleeping, self.born()))


@pytest.fixture
def family(tmp_path, monkeypatch):
    if sys.platform != "linux":
        pytest.skip("it looks for processes in /proc")
    monkeypatch.chdir(tmp_path)
    family = Family(tmp_path)
    yield family
    for pid in family.alive():
        os.kill(pid, signal.SIGKILL)


@pytest.mark.parametrize(("ending", "timeout", "code"), [("wait", 2, 1), (ANSWER, 100, 0)])
def test_nothing_outlives_its_case(opcheck, case_file, family, ending, timeout, code):
    run = opcheck("run", case_file(ONE_CASE), "--exec", family.host(ending), "--timeout", timeout)
    assert run.code == code
    assert len(family.born()) == 4
    assert eventually(lambda: not family.alive())


@pytest.mark.parametrize(
    ("number", "jobs"), [(signal.SIGINT, 1), (signal.SIGTERM, 2), (signal.SIGHUP, 1)]
)
def test_nothing_outlives_an_interrupted_run(case_file, family, tmp_path, number, jobs):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    arguments = ["run", case_file(THREE_CASES), "--exec", family.host("wait"), f"--jobs={jobs}"]
    with subprocess.Popen(
        [sys.executable, "-m", "ascend_opcheck", *arguments],
        env=os.environ | {"TMPDIR": str(scratch)},
        stderr=subprocess.PIPE,
        text=True,
        # A test run in the background or under nohup would pass on that it ignores the signal.
        preexec_fn=lambda: signal.signal(number, signal.SIG_DFL),
    ) as process:
        try:
            assert eventually(lambda: len(family.born()) == 4 * jobs)
            process.send_signal(number)
            _, errors = process.communicate(timeout=60)
        finally:
            process.kill()

    assert (process.returncode, errors.strip()) == (128 + number, "opcheck: interrupted")
    assert eventually(lambda: not family.alive())
    assert len(family.born()) == 4 * jobs
    assert list(scratch.iterdir()) == []
