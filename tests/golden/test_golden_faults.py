"""Whatever stops `golden`, the old goldens or the new ones are whole."""

import fcntl
import json
import os
import resource
import shutil
import signal
import subprocess
import sys
import time
from contextlib import suppress
from pathlib import Path
from types import SimpleNamespace

import pytest
from golden.golden_samples import put, small, small_id, tree

from ascend_opcheck.commands import golden as goldens
from ascend_opcheck.golden import swap

GOLDEN = [sys.executable, "-m", "ascend_opcheck", "golden"]
DRIVER = Path(__file__).with_name("interrupted_golden.py")
NOTES = f"{small_id('q')}/notes"
linux_only = pytest.mark.skipif(sys.platform != "linux", reason="needs Linux")


@pytest.fixture
def states(opcheck, case_file):
    """The folder before and after; `start` holds the old goldens and the new case file."""
    opcheck("golden", case_file(small(p=0, q=1), "start/a.yaml"), "-o", "start/golden")
    put(f"start/golden/a/{NOTES}")
    shutil.copytree("start/golden", "start/done")  # Beside it, so that their records are equal.
    opcheck("golden", case_file(small(p=5, r=2), "start/a.yaml"), "-o", "start/done")
    shutil.move("start/done", "done")
    return tree("start/golden/a"), tree("done/a")


def wait_for(condition):
    deadline = time.monotonic() + 120
    while not (result := condition()):
        assert time.monotonic() < deadline
        time.sleep(0.01)
    return result


@pytest.mark.slow
@pytest.mark.parametrize("path", [pytest.param("exchange", marks=linux_only), "renames"])
@pytest.mark.parametrize(("fault", "code"), [("kill", -9), ("interrupt", 130), ("full", 2)])
def test_a_fault_at_every_step(opcheck, states, fault, code, path):
    old, new = states
    driver = subprocess.run(
        [sys.executable, DRIVER, fault, path, "start", "runs"], capture_output=True, text=True
    )
    assert "Traceback" not in driver.stderr
    codes = json.loads(driver.stdout.splitlines()[-1])
    assert set(codes) == {code}
    assert len(codes) > 10
    seen = set()
    for step in range(len(codes)):
        root = Path(f"runs/{step}/golden")
        command = ["golden", f"runs/{step}/a.yaml", "-o", root]
        if (root / "a").exists():
            assert tree(root / "a") in (old, new), step
            state = "new" if tree(root / "a") == new else "old"
        else:
            assert [tree(aside) for aside in root.glob(".*.old")] == [old]
            state = "aside"
        seen.add(state)
        if fault != "kill" and state == "old":
            assert [each.name for each in root.iterdir()] == ["a"], step
        assert opcheck(*command, "--check").code == (state != "new"), step
        assert opcheck(*command).code == 0
        assert tree(root) == tree("done"), step
    assert ("aside" in seen) == ((fault, path) == ("kill", "renames"))
    assert "old" in seen
    assert "new" in seen or fault == "full"


@pytest.mark.parametrize("remade_notes", [None, b"mine", b"other"])
def test_a_checkout_after_a_crash_between_the_renames_loses_nothing(opcheck, states, remade_notes):
    aside = goldens.Staging(Path("start/golden/a")).folder.with_suffix(".old")
    shutil.copytree("start/golden/a", aside)
    Path("start/golden/a", NOTES).unlink()
    if remade_notes:
        put(f"start/golden/a/{NOTES}", remade_notes)
    outcome = opcheck("golden", "start/a.yaml", "-o", "start/golden")
    if remade_notes == b"other":
        assert (outcome.code, (aside / NOTES).read_bytes()) == (2, b"mine")
        assert str(aside / NOTES) in outcome.err
    else:
        assert (outcome.code, tree("start/golden")) == (0, tree("done"))


@pytest.mark.parametrize("jobs", ["1", "2"])
def test_a_write_that_fails_within_a_file(opcheck, case_file, jobs):
    opcheck("golden", case_file(small(p=0)))
    before = tree("golden")
    case_file("{op: IsInf, dtype: half, count: [1500000, 1500001]}")
    outcome = subprocess.run(
        [*GOLDEN, "a.yaml", "--jobs", jobs],
        capture_output=True,
        text=True,
        preexec_fn=lambda: resource.setrlimit(resource.RLIMIT_FSIZE, (1 << 20, 1 << 20)),
    )
    assert (outcome.returncode, tree("golden")) == (2, before)
    assert "golden/a: cannot write it" in outcome.stderr


def test_more_bytes_than_the_disk_has_are_refused_before_any_work(opcheck, case_file, monkeypatch):
    monkeypatch.setattr(shutil, "disk_usage", lambda path: SimpleNamespace(free=1 << 20))
    path = case_file("{op: IsInf, dtype: half, dst_dtype: bool, count: 1048576}")
    with monkeypatch.context() as patch:
        patch.delattr(goldens, "render")
        outcome = opcheck("golden", path, "-o", "not/yet")
    assert outcome.code == 2
    assert "would take 3 MiB, but the disk has 1 MiB free" in outcome.err
    assert not Path("not").exists()
    assert opcheck("golden", path, "--digests-only").code == 0


UNPRIVILEGED = """
import os, sys
from ascend_opcheck.cli.entry import run
if os.geteuid() == 0:
    import ctypes
    # Root without capabilities still owns its files, but must obey their modes.
    assert ctypes.CDLL(None).capset((ctypes.c_uint32 * 2)(0x20080522, 0), bytes(24)) == 0
sys.exit(run(sys.argv[1:]))
"""


def unprivileged(*options):
    command = [sys.executable, "-c", UNPRIVILEGED, "golden", "a.yaml", *options]
    return subprocess.run(command, capture_output=True, text=True, cwd="start")


@pytest.mark.slow
@linux_only
@pytest.mark.parametrize("folder", ["start/golden", "start/golden/a"])
def test_a_read_only_folder_is_refused_but_can_be_checked(states, folder):
    before = tree("start")
    Path(folder).chmod(0o555)
    outcome = unprivileged()
    assert (outcome.returncode, tree("start")) == (2, before)
    assert "cannot write it: Permission denied" in outcome.stderr
    assert "stale" in unprivileged("--check").stdout


@linux_only
def test_a_read_only_folder_of_the_users_does_not_block_later_writes(states):
    Path("start/golden/a", NOTES).parent.chmod(0o555)
    assert unprivileged().returncode == 0
    assert tree("start/golden") == tree("done")


@pytest.mark.slow
def test_writers_at_once_lose_no_case(opcheck, case_file):
    path = case_file(small(**{f"w{group}{n}": n for group in "xyz" for n in range(30)}))
    opcheck("golden", path, "-o", "alone")
    writers = [subprocess.Popen([*GOLDEN, path, "-k", f"w{group}"]) for group in "xyz"]
    assert [writer.wait() for writer in writers] == [0, 0, 0]
    assert tree("golden") == tree("alone")


@pytest.mark.parametrize(
    ("options", "kept_out"), [([], ["reader", "writer"]), (["--check"], ["writer"])]
)
def test_others_are_kept_out_while_the_work_lasts(opcheck, states, monkeypatch, options, kept_out):
    attempts = []

    def render(*arguments, real=goldens.render):
        attempts.append([])
        for who, kind in (("reader", fcntl.LOCK_SH), ("writer", fcntl.LOCK_EX)):
            descriptor = os.open("start/golden", os.O_RDONLY)
            try:
                fcntl.flock(descriptor, kind | fcntl.LOCK_NB)
            except BlockingIOError:
                attempts[-1].append(who)
            os.close(descriptor)
        return real(*arguments)

    monkeypatch.setattr(goldens, "render", render)
    opcheck("golden", "start/a.yaml", "-o", "start/golden", *options)
    assert attempts == [kept_out] * 2


def test_a_file_system_without_locks_or_exchange_still_works(opcheck, states, monkeypatch):
    def no_locks(*arguments):
        raise OSError

    monkeypatch.setattr(fcntl, "flock", no_locks)
    monkeypatch.setattr(swap, "_exchange", lambda *folders: False)
    assert opcheck("golden", "start/a.yaml", "-o", "start/golden").code == 0
    assert tree("start/golden") == tree("done")


def test_a_mixture_of_old_and_new_passes_as_neither(opcheck, case_file, states):
    shutil.copy(
        f"start/golden/a/{small_id('p')}/input/input_src.bin", f"done/a/{small_id('p')}/input"
    )
    for path in ("start/a.yaml", case_file(small(p=0, q=1))):
        assert opcheck("golden", path, "-o", "done", "--check").code == 1


def living_members(group):
    members = []
    for status in Path("/proc").glob("[0-9]*/stat"):
        with suppress(OSError):
            state, _, its_group = status.read_text().rpartition(")")[2].split()[:3]
            members += [status] * (int(its_group) == group and state != "Z")
    return members


@pytest.mark.slow
@linux_only
@pytest.mark.parametrize(
    ("number", "send", "code"),
    [
        (signal.SIGINT, os.killpg, 130),
        (signal.SIGTERM, os.kill, 143),
        (signal.SIGKILL, os.kill, -9),
    ],
    ids=["ctrl-c", "term", "kill"],
)
def test_a_signal_leaves_the_old_goldens_and_no_worker(opcheck, case_file, number, send, code):
    opcheck("golden", case_file(small(p=0)))
    before = tree("golden")
    case_file("{op: Truncate, dtype: half, count: 20000000}")
    with subprocess.Popen(
        [*GOLDEN, "a.yaml", "--jobs", "2"],
        stderr=subprocess.PIPE,
        text=True,
        start_new_session=True,
        preexec_fn=lambda: signal.signal(signal.SIGINT, signal.SIG_DFL),
    ) as writer:
        try:
            wait_for(lambda: list(Path("golden").glob(".*.new/*/*/*.bin")))
            wait_for(lambda: len(living_members(writer.pid)) > 1)
            send(writer.pid, number)
            assert writer.wait(120) == code
            wait_for(lambda: not living_members(writer.pid))
        finally:
            with suppress(ProcessLookupError):
                os.killpg(writer.pid, signal.SIGKILL)
        assert writer.stderr.read().strip() == ("opcheck: interrupted" if code > 0 else "")
    if number == signal.SIGKILL:
        assert opcheck("golden", case_file(small(p=0)), "--check").code == 0
        assert opcheck("golden", "a.yaml").code == 0
    assert tree("golden") == before
