"""What `run --exec` gives a host program, and how it judges what comes back."""

import hashlib
import json
import shlex
import sys
import tempfile
from pathlib import Path

import numpy as np
import pytest
from subjects.host_scripts import ANSWER, ONE_CASE, ONE_ID, THREE_CASES, script, statuses

KEPT = Path("kept", "a", ONE_ID)


def tree(folder):
    files = (path for path in folder.rglob("*") if path.is_file())
    return {path.relative_to(folder).as_posix(): path.read_bytes() for path in files}


def variables_of(opcheck, cases, *options):
    run = opcheck("run", cases, "--exec", script(f"env > env; {ANSWER}"), "--keep=kept", *options)
    assert run.code == 0
    (listing,) = Path("kept").glob("*/*/env")
    lines = (line for line in listing.read_text().splitlines() if line.startswith("OPCHECK_"))
    return dict(line.removeprefix("OPCHECK_").split("=", 1) for line in lines)


def test_a_right_answer_passes_as_a_device(opcheck, case_file):
    run = opcheck("run", case_file(THREE_CASES), "--exec", script(ANSWER))
    assert run.code == 0
    assert "under test: a host program" in run.out
    assert "3 passed" in run.out


def test_the_folder_is_the_goldens_plus_case_json(opcheck, case_file):
    cases = case_file(ONE_CASE)
    opcheck("golden", cases)
    opcheck("run", cases, "--exec", "true", "--keep", "kept")
    kept = tree(KEPT)
    described = json.loads(kept.pop("case.json"))

    assert kept == tree(Path("golden", "a", ONE_ID))
    assert {key: described[key] for key in ("id", "op", "dtype", "count", "length")} == {
        "id": ONE_ID,
        "op": "Add",
        "dtype": "half",
        "count": 16,
        "length": 16,
    }
    assert {path: file["sha256"] for path, file in described["files"].items()} == {
        path: hashlib.sha256(data).hexdigest() for path, data in kept.items()
    }
    assert described["files"]["output/golden.bin"]["device_path"] == "output/output.bin"


def test_each_setting_has_a_variable(opcheck, case_file, tmp_path, monkeypatch):
    monkeypatch.delenv("OPCHECK_CACHE")  # The host would inherit it, but it is no setting.
    cases = case_file("""
        op: cast
        product: Ascend910B3
        dtype: fp32
        dst_dtype: float16
        round_mode: CAST_FLOOR
        count: 100
        length: 128
        assume: {cast_overflow: infinity}
    """)
    case_id = "cast-atlas-a2-float-half-floor-n100"
    assert variables_of(opcheck, cases) == {
        "ROWS": "1",
        "COLUMNS": "100",
        "SHAPE_SRC": "[128]",
        "SHAPE_DST": "[128]",
        "TOLERANCE_DST": "{}",
        "ID": case_id,
        "OP": "Cast",
        "PRODUCT": "atlas-a2",
        "DTYPE": "float",
        "DST_DTYPE": "half",
        "ROUND_MODE": "floor",
        "SATURATION": "false",
        "COUNT": "100",
        "LENGTH": "128",
        "ASSUME_CAST_OVERFLOW": "infinity",
        "CASE_DIR": str(tmp_path / "kept" / "a" / case_id),
        "DEBUG": "1",
    }


@pytest.mark.parametrize("name", ["ROUND_MODE", "SOURCES", "PARAM_SCALE", "ASSUME_ZERO_ORDER"])
def test_a_setting_that_the_case_lacks_is_not_inherited(opcheck, case_file, monkeypatch, name):
    monkeypatch.setenv(f"OPCHECK_{name}", "stale")
    assert name not in variables_of(opcheck, case_file(ONE_CASE))


def test_files_moves_inputs_and_outputs(opcheck, case_file):
    cases = case_file("""
        op: Abs
        dtype: half
        inputs: {src: [1, 2, 3]}
        files: {src: data/x.bin, dst: results/y.bin}
    """)
    assert opcheck("run", cases, "--exec", "cp data/x.bin results/y.bin").code == 0
    assert "results/y.bin is missing" in opcheck("run", cases, "--exec", script(ANSWER)).out


def test_extra_files_are_there_with_the_count_filled_in(opcheck, case_file):
    tiling = "extra_files: {input/tiling.bin: {dtype: uint32, values: [count, 8]}}"
    cases = case_file(f"{ONE_CASE[:-1]}, {tiling}}}")
    assert opcheck("run", cases, "--exec", script(ANSWER), "--keep", "kept").code == 0
    assert np.fromfile(KEPT / "input" / "tiling.bin", "<u4").tolist() == [16, 8]


def test_every_output_is_judged(opcheck, case_file):
    cases = case_file("""
        dtype: half
        inputs: {x: [1, 2], y: [5, 7]}
        tensors: {total: {}, gap: {}}
        program: Add(total, x, y, count); Sub(gap, x, y, count);
    """)

    def run(text):
        host = script(f"cd output; cp golden_total.bin output_total.bin; {text}")
        return opcheck("run", cases, "--exec", host, "--format=json").json["cases"][0]

    assert run("cp golden_gap.bin output_gap.bin")["status"] == "passed"
    assert run("true")["message"] == "output/output_gap.bin is missing"
    wrong = run("cp golden_total.bin output_gap.bin")
    assert wrong["status"] == "failed"
    assert {name: each["passed"] for name, each in wrong["outputs"].items()} == {
        "total": True,
        "gap": False,
    }


def test_overwriting_the_golden_and_the_inputs_does_not_pass(opcheck, case_file):
    host = script(f"""
        for file in input/*.bin output/golden.bin; do head -c 32 /dev/zero > $file; done
        {ANSWER}
    """)
    run = opcheck("run", case_file(ONE_CASE), "--exec", host)
    assert run.code == 1
    assert "dst does not match the golden" in run.out


def test_elements_past_the_count_are_judged_only_if_they_have_starting_contents(opcheck, case_file):
    host = script("(head -c 32 output/golden.bin; printf '%032d' 0) > output/output.bin")
    loose = case_file(f"{ONE_CASE[:-1]}, length: 32}}")
    guarded = case_file(f"{ONE_CASE[:-1]}, length: 32, inputs: {{dst: {{scalar: 7}}}}}}", "b.yaml")
    assert opcheck("run", loose, "--exec", host).code == 0
    assert opcheck("run", guarded, "--exec", host).code == 1


def test_an_output_may_be_in_another_dump_format(opcheck, case_file):
    cases = case_file("{op: Abs, dtype: half, inputs: {src: [-1, 2.5, -3]}}")
    assert opcheck("run", cases, "--exec", script("echo 1 2.5 3 > output/output.bin")).code == 0
    assert opcheck("run", cases, "--exec", script("echo 1 2.5 4 > output/output.bin")).code == 1


def test_a_case_that_expects_an_error_is_skipped(opcheck, case_file):
    cases = case_file("""
        op: IsInf
        dtype: half
        dst_dtype: bool
        count: 16
        cases:
          - {name: fine}
          - {name: refused, product: atlas-a2, expect_error: unsupported-product}
    """)
    run = opcheck("run", cases, "--exec", script(ANSWER), "--format=json")
    assert (run.code, statuses(run)) == (0, ["passed", "skipped"])
    assert opcheck("run", cases, "--exec", script(ANSWER), "-k", "refused").code == 2


def test_arguments_reach_the_program_with_no_shell_between(opcheck, case_file):
    host = script('printf "%s\\n" "$@" > arguments', "my tools/host.sh")
    opcheck("run", case_file(ONE_CASE), "--exec", f"{host} '$HOME; x' * a.yaml", "--keep=kept")
    assert (KEPT / "arguments").read_text().splitlines() == [
        "$HOME; x",
        "*",
        str(Path("a.yaml").absolute()),
    ]


def test_an_interpreters_script_is_found_from_the_starting_folder(opcheck, case_file):
    Path("host.py").write_text("import os; os.rename('output/golden.bin', 'output/output.bin')")
    command = f"{shlex.quote(sys.executable)} host.py"
    assert opcheck("run", case_file(ONE_CASE), "--exec", command).code == 0


def test_the_cases_paths_are_not_taken_for_files_in_the_starting_folder(opcheck, case_file):
    Path("output").mkdir()
    for name in ("golden.bin", "output.bin"):
        Path("output", name).write_text(name)
    assert opcheck("run", case_file(ONE_CASE), "--exec", ANSWER).code == 0
    assert Path("output/output.bin").read_text() == "output.bin"


def test_scratch_folders_are_removed(opcheck, case_file, monkeypatch, tmp_path):
    scratch = tmp_path / "scratch"
    scratch.mkdir()
    monkeypatch.setattr(tempfile, "tempdir", str(scratch))
    run = opcheck("run", case_file(THREE_CASES), "--exec", script("pwd; exit 1"))
    assert str(scratch) in run.out
    assert list(scratch.iterdir()) == []


def test_a_kept_output_does_not_answer_for_the_next_run(opcheck, case_file):
    cases = case_file(ONE_CASE)
    assert opcheck("run", cases, "--exec", script(ANSWER), "--keep", "kept").code == 0
    assert (KEPT / "output" / "output.bin").is_file()
    assert opcheck("run", cases, "--exec", "true", "--keep", "kept").code == 1


def test_keep_leaves_a_folder_that_it_did_not_make(opcheck, case_file):
    KEPT.mkdir(parents=True)
    (KEPT / "notes.txt").write_text("mine")
    run = opcheck("run", case_file(ONE_CASE), "--exec", script(ANSWER), "--keep", "kept")
    assert run.code == 2
    assert "did not make" in run.err
    assert tree(KEPT) == {"notes.txt": b"mine"}


def test_hosts_run_one_at_a_time_by_default(opcheck, case_file, tmp_path):
    busy = shlex.quote(str(tmp_path / "busy"))
    host = script(f"mkdir {busy} || exit 1; sleep 0.1; rmdir {busy}; {ANSWER}")
    assert opcheck("run", case_file(THREE_CASES), "--exec", host).code == 0


def test_jobs_runs_hosts_side_by_side_and_keeps_their_order(opcheck, case_file, tmp_path):
    host = script(f"""
        meeting={shlex.quote(str(tmp_path))}
        touch "$meeting/$OPCHECK_COUNT.here"
        until [ $(ls "$meeting" | grep -c here) = 3 ]; do sleep 0.02; done
        [ $OPCHECK_COUNT = 16 ] || {ANSWER}
    """)
    cases = case_file(THREE_CASES)
    run = opcheck("run", cases, "--exec", host, "--jobs=3", "--timeout=30", "--format=json")
    assert statuses(run) == ["failed", "passed", "passed"]
    assert run.json["cases"][0]["message"] == "output/output.bin is missing"


@pytest.mark.parametrize(
    ("options", "complaint"),
    [
        (["--exec", "./absent"], "cannot find"),
        (["--exec", "./a.yaml"], "not executable"),
        (["--exec", ""], "names no command"),
        (["--exec", "sh 'open"], "close every quote"),
        (["--exec", "true", "--dumps", "."], "cannot be used together"),
        (["--exec", "true", "--timeout", "0"], "--timeout"),
        (["--exec", "true", "--keep", "a.yaml"], "a.yaml"),
        (["--keep", "kept"], "--exec"),
    ],
)
def test_a_bad_request_is_not_judged(opcheck, case_file, options, complaint):
    run = opcheck("run", case_file(ONE_CASE), *options)
    assert run.code == 2
    assert complaint in run.err


def test_a_program_that_cannot_start_is_not_judged(opcheck, case_file):
    Path("host").write_bytes(b"\x7fELF for another machine")
    Path("host").chmod(0o755)
    run = opcheck("run", case_file(ONE_CASE), "--exec", "./host")
    assert run.code == 2
    assert "cannot start" in run.err
