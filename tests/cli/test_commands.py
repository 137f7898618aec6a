import json
import os
import pty
import shlex
import signal
import subprocess
import sys
from xml.etree import ElementTree

import jsonschema
import numpy as np
import pytest
import yaml

import ascend_opcheck
from ascend_opcheck.device.assumptions import ASSUMPTIONS
from ascend_opcheck.device.rules import Rule
from ascend_opcheck.faults.catalogue import FAULTS
from ascend_opcheck.operators.registry import BUILT_INS

COMMAND = [sys.executable, "-m", "ascend_opcheck"]
FAILING = "{op: Abs, name: '<b>&\"x\"', dtype: half, inputs: {src: [-1, 2]}, expect: {dst: [1, 3]}}"


def ids_of(outcome):
    return [case["id"] for case in outcome.json["cases"]]


def on_terminal(arguments, folder, **environment):
    """Everything that the command shows on a terminal."""
    ours, theirs = pty.openpty()
    inherited = {name: value for name, value in os.environ.items() if name != "NO_COLOR"}
    environment = inherited | {"TERM": "xterm"} | environment
    with subprocess.Popen(arguments, cwd=folder, stdout=theirs, stderr=theirs, env=environment):
        os.close(theirs)
        shown = b""
        try:
            while chunk := os.read(ours, 4096):
                shown += chunk
        except OSError:  # Linux ends a terminal's output this way.
            pass
    os.close(ours)
    return shown.decode()


def test_version(opcheck):
    assert opcheck("--version").out == f"opcheck {ascend_opcheck.__version__}\n"


def test_a_failure_shows_index_inputs_values_bits_distance_and_a_rerun(opcheck, case_file):
    outcome = opcheck("run", case_file(FAILING))
    assert outcome.code == 1
    assert ["1", "2.0", "(0x4000)", "2.0", "(0x4000)", "3.0", "(0x4200)", "512"] in [
        line.split() for line in outcome.out.splitlines()
    ]
    assert "never run against an NPU" in outcome.out
    rerun = shlex.split(outcome.out.split("rerun: ")[1].splitlines()[0])
    assert opcheck(*rerun[1:]).out.endswith("0 passed, 1 failed\n")


def test_passing_cases_are_grouped(opcheck, case_file):
    outcome = opcheck("run", case_file("op: IsInf"))
    assert (outcome.code, len(outcome.out.splitlines()) < 8) == (0, True)


def test_selection(opcheck, case_file):
    path = case_file("{op: Abs, dtype: half, count: [1, 12, 2]}")
    assert len(ids_of(opcheck("run", path, "-k", "n1", "--format", "json"))) == 2
    assert (
        len(ids_of(opcheck("run", path, "--id", "abs-atlas-350-half-n1", "--format", "json"))) == 1
    )
    for options in (
        ["-k", "nothing"],
        ["--id", "abs"],
        ["--shard", "0/2"],
        ["--shard", "3/2"],
        ["--keep", "x"],
    ):
        assert opcheck("run", path, *options).code == 2


@pytest.mark.parametrize("path", ["absent.yaml", "empty.yaml", "folder", "x" * 300])
def test_nothing_to_read_exits_2(opcheck, case_file, tmp_path, path):
    case_file("# nothing\n", "empty.yaml")
    (tmp_path / "folder").mkdir()
    outcome = opcheck("run", path)
    assert (outcome.code, outcome.out) == (2, "")
    assert path in outcome.err


def test_shards_are_even_disjoint_and_complete(opcheck, case_file):
    path = case_file("{op: Abs, count: [1, 2, 3, 4, 5], dtype: [half, float]}")
    shards = [
        ids_of(opcheck("run", path, "--shard", f"{n}/3", "--format", "json")) for n in (1, 2, 3)
    ]
    assert [len(shard) for shard in shards] == [4, 3, 3]
    assert sorted(case_id for shard in shards for case_id in shard) == sorted(
        ids_of(opcheck("run", path, "--format", "json"))
    )
    assert opcheck("run", path, "--shard", "11/11").code == 0


def test_jobs_change_no_byte_within_or_across_cases(opcheck, case_file):
    path = case_file("{op: Sqrt, cases: [{}, {name: large, dtype: float, count: 4500001}]}")
    alone, shared = (opcheck("run", path, "--format", "json", "--jobs", jobs) for jobs in (1, 3))
    assert (alone.code, alone.out) == (0, shared.out)
    assert alone.json["cases"][-1]["outputs"]["dst"]["count"] == 4500001


def test_junit_keeps_users_text_as_text(opcheck, case_file):
    case_file("{op: Abs, dtype: half, count: 1}", "ok.yaml")
    assert (
        opcheck("run", case_file(FAILING, "<a\x01>.yaml"), "ok.yaml", "--junit", "out/r.xml").code
        == 1
    )
    root = ElementTree.parse("out/r.xml").getroot()
    assert (root.get("tests"), root.get("failures")) == ("2", "1")
    assert root[0].get("name") == "<a\\x01>"
    assert "0x4200" in root.find(".//failure").text


def test_an_unchecked_case_is_an_error_in_junit_too(opcheck, case_file):
    opcheck(
        "run",
        case_file("{dtype: half, inputs: {x: [1]}, program: 'Abs(x, x, 1);'}"),
        "--junit",
        "r.xml",
    )
    assert ElementTree.parse("r.xml").getroot().get("errors") == "1"


def test_escape_codes_in_a_name_never_reach_the_terminal(opcheck, case_file):
    out = opcheck("run", case_file('{op: Abs, dtype: half, count: 1, name: "a\\e[2J\\nPASS"}')).out
    assert "\x1b" not in out
    assert "a\\x1b[2J\\nPASS" in out


def test_colour_only_on_a_terminal_and_never_under_no_color(opcheck, case_file, tmp_path):
    command = [*COMMAND, "run", case_file(FAILING)]
    assert "\x1b[31m" in on_terminal(command, tmp_path)
    assert "\x1b" not in on_terminal(command, tmp_path, NO_COLOR="1")
    assert "\x1b" not in opcheck(*command[3:]).out


@pytest.mark.slow
def test_long_work_shows_a_progress_bar_on_a_terminal_only(case_file, tmp_path):
    impatient = "from ascend_opcheck.cli import main, output; output._QUIET_SECONDS = 0; main()"
    command = [sys.executable, "-c", impatient, "run", case_file("op: IsInf")]
    assert "100%" in on_terminal(command, tmp_path)
    assert subprocess.run(command, cwd=tmp_path, capture_output=True, check=True).stderr == b""


def test_the_progress_bar_counts_every_failure(case_file, tmp_path):
    impatient = "from ascend_opcheck.cli import main, output; output._QUIET_SECONDS = 0; main()"
    path = case_file("{op: Abs, dtype: half, count: [200, 300]}")
    command = [sys.executable, "-c", impatient, "run", path, "--exec", "false"]
    assert "2 failed  [" in on_terminal(command, tmp_path)


def test_a_closed_pipe_is_silent_and_keeps_the_verdict(case_file, tmp_path):
    read_end, write_end = os.pipe()
    os.close(read_end)
    done = subprocess.run(
        [*COMMAND, "run", case_file(FAILING)],
        cwd=tmp_path,
        stdout=write_end,
        stderr=subprocess.PIPE,
    )
    os.close(write_end)
    assert (done.returncode, done.stderr) == (1, b"")


def test_ctrl_c_stops_the_workers_without_a_traceback(case_file, tmp_path):
    case_file(
        "import os\nfrom ascend_opcheck import operator\noperator('Own')(lambda x: "
        "x)\nos.register_at_fork(after_in_parent=lambda: print(flush=True))",
        "hook.py",
    )
    command = [
        *COMMAND,
        "run",
        case_file("{op: Exp, dtype: float, inputs: {src: exhaustive}}"),
        "--plugin",
        "hook.py",
        "-j",
        "2",
    ]
    with subprocess.Popen(
        command,
        cwd=tmp_path,
        stdout=subprocess.PIPE,
        stderr=subprocess.PIPE,
        start_new_session=True,
    ) as process:
        process.stdout.readline()
        process.stdout.readline()
        os.killpg(process.pid, signal.SIGINT)
        _, errors = process.communicate(timeout=60)
    assert (process.returncode, errors.strip()) == (130, b"opcheck: interrupted")
    with pytest.raises(ProcessLookupError):
        os.killpg(process.pid, 0)


def test_a_bug_of_ours_is_still_no_traceback(opcheck, case_file, monkeypatch):
    monkeypatch.delenv("OPCHECK_DEBUG")
    monkeypatch.setattr("ascend_opcheck.runner.run.run_files", None)
    outcome = opcheck("run", case_file("op: IsInf"))
    assert (outcome.code, "internal error" in outcome.err, "Traceback" in outcome.err) == (
        2,
        True,
        False,
    )


@pytest.mark.slow
@pytest.mark.parametrize("name", BUILT_INS)
def test_every_starter_file_runs(opcheck, case_file, name):
    assert opcheck("run", case_file(opcheck("new", name).out), "-k", "mine").code == 0


def test_list(opcheck):
    assert ["GetCmpMask", "yes", "yes", "yes", "-", "yes", "-", "-"] in [
        line.split() for line in opcheck("list").out.splitlines()
    ]
    out = opcheck("list", "isinf").out
    assert all(
        text in out
        for text in ("sharedTmpBuffer", "isReuseSource", "max 0 and min 0", "inputs: src")
    )
    assert len(opcheck("list", "IsInf", "--format", "json").json["products"]["atlas-350"]) == 4
    assert "did you mean 'IsInf'" in opcheck("list", "IsInff").err


def test_every_code_is_explained(opcheck):
    index = opcheck("explain").out
    for code in [*(rule.code for rule in Rule), *FAULTS, *ASSUMPTIONS]:
        assert code in index
        assert opcheck("explain", code).out.startswith(f"{code} (")
    assert FAULTS["shifted"].fix[:40] in opcheck("explain", "shifted").out
    assert opcheck("explain", "overlapp").code == 2


def test_the_schema_takes_the_shipped_cases_and_refuses_a_typo(opcheck, repo):
    validator = jsonschema.Draft202012Validator(opcheck("schema").json)
    validator.check_schema(validator.schema)
    for path in [*repo.glob("cases/*.yaml"), *repo.glob("examples/*/*.yaml")]:
        validator.validate(yaml.safe_load(path.read_text()))
    for wrong in ({"tolerence": "exact"}, {"cases": [{"inputs": {"src": {"cycel": [1]}}}]}):
        assert not validator.is_valid(wrong)


def test_shell_completion(opcheck):
    assert "_OPCHECK_COMPLETE=zsh_complete" in opcheck("completion", "zsh").out
    asking = {
        "_OPCHECK_COMPLETE": "bash_complete",
        "COMP_WORDS": "opcheck new isi",
        "COMP_CWORD": "2",
    }
    assert (
        subprocess.run(COMMAND, env=os.environ | asking, capture_output=True, text=True).stdout
        == "plain,IsInf\n"
    )


def test_show(opcheck):
    np.savez("a.npz", x=np.float16([1, np.nan, -3, np.inf, 0]), y=np.int8([[1, 2]]))
    first, second = opcheck("show", "a.npz", "--format", "json").json["records"]
    assert first["statistics"] == {
        "min": -3,
        "max": 1,
        "mean": -2 / 3,
        "zeros": 1,
        "nan": 1,
        "inf": 1,
        "subnormal": 0,
    }
    assert (second["record"], second["shape"]) == ("name=y", [1, 2])
    out = opcheck("show", "a.npz", "--record", "x", "--start", "2", "--limit", "1").out
    assert ("0xC200" in out, "0x3C00" in out) == (True, False)


@pytest.mark.slow
def test_the_outside_examples_run_as_they_are(opcheck, outside):
    outcome = opcheck("run", outside / "examples", "--format", "json")
    assert (outcome.code, len({case["file"] for case in outcome.json["cases"]})) == (0, 5)


def test_json_is_strict_even_for_an_infinite_error(opcheck):
    np.save("a.npy", [1.7e308, np.nan])
    np.save("b.npy", [-1.7e308, 1])
    document = opcheck("compare", "a.npy", "b.npy", "--format", "json").json
    assert (document["max_error"], document["worst"]["actual"]["value"]) == ("inf", "nan")
    assert json.dumps(document, allow_nan=False)
