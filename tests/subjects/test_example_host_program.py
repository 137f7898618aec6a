import shlex
import shutil
import subprocess
from pathlib import Path

import pytest

EXAMPLE = Path(__file__).resolve().parents[2] / "examples" / "host_program"
CASES = EXAMPLE / "cases.yaml"

# A case that shows each bug, and a fault that the diagnosis must list (None: there is none).
BUGS = {
    "tail-unwritten": ("add-atlas-350-half-n100", "tail-unwritten"),
    "nothing-written": ("add-atlas-350-float-n100", "nothing-written"),
    "repeat-overflow --cores 1": ("long-atlas-350-half-n65792", "repeat-overflow"),
    "overrun": ("guarded-atlas-350-half-n100", "overrun"),
    "lanes-masked": ("long-atlas-350-half-n65792", "lanes-masked"),
    "counter-mode": ("add-atlas-350-half-n5001", None),
    "block-pattern": ("long-atlas-350-half-n65792", "block-pattern"),
    "chunk-missing": ("mul-atlas-350-float-n5001", "chunk-missing"),
    "chunk-repeated": ("mul-atlas-350-float-n5001", "chunk-repeated"),
    "shifted": ("sub-atlas-350-bfloat16-n5001", "shifted"),
    "wrong-dtype": ("truncate-atlas-350-half-rint-n1000", "wrong-dtype"),
    "byte-order": ("add-atlas-350-float-n100", "byte-order"),
    "bit-order": ("compare-atlas-350-half-lt-n1024", "bit-order"),
    "ties-away": ("truncate-atlas-350-half-rint-n1000", "wrong-round-mode"),
    "floor-via-int": ("truncate-atlas-350-float-floor-n1000", "precision-lost"),
    "floor-via-ceil": ("truncate-atlas-350-float-floor-n1000", None),
    "le-for-lt": ("compare-atlas-350-half-lt-n1024", "wrong-cmp-mode"),
    "ieee-ne": ("compare-atlas-a2-half-ne-n1024", "assumption"),
    "operands-swapped": ("sub-atlas-350-half-n100", "operands-swapped"),
    "arithmetic-select": ("where-atlas-350-half-tensor-tensor-n1000", "arithmetic-select"),
    "saturation": ("add-atlas-350-half-n100", "saturation"),
    "flush-to-zero": ("mul-atlas-350-float-n5001", "flush-to-zero"),
    "zero-sign": ("mul-atlas-350-half-n5001", "zero-sign"),
    "nan-handling": ("max-atlas-350-half-n100", "nan-handling"),
}


@pytest.fixture(scope="module")
def host(tmp_path_factory):
    compiler = shutil.which("cc") or shutil.which("gcc") or shutil.which("clang")
    if compiler is None:
        pytest.skip("there is no C compiler (cc, gcc or clang) to build the example host program")
    program = tmp_path_factory.mktemp("example") / "host"
    strict = ["-std=c99", "-pedantic", "-Wall", "-Wextra", "-Werror"]
    subprocess.run([compiler, *strict, *EXAMPLE.glob("*.c"), "-o", program, "-lm"], check=True)
    return shlex.quote(str(program))


@pytest.mark.parametrize("options", ["", "--cores 7 --tile 100 --fill 0xCD"])
def test_the_right_program_passes_however_it_divides_the_work(opcheck, host, options):
    run = opcheck("run", CASES, "--exec", f"{host} {options}", "--format", "json")
    assert run.code == 0
    assert [case["status"] for case in run.json["cases"]] == ["passed"] * 89


def test_its_formats_are_right_for_every_bit_pattern(opcheck, case_file, host):
    cases = case_file("""
        op: Mul
        dtype: [half, bfloat16]
        inputs: {src0: exhaustive, src1: random_bits}
    """)
    assert opcheck("run", cases, "--exec", host).code == 0


@pytest.mark.slow
@pytest.mark.parametrize("bug", BUGS)
def test_each_planted_bug_fails(opcheck, host, bug):
    case_id, fault = BUGS[bug]
    run = opcheck("run", CASES, "--id", case_id, "--exec", f"{host} --bug {bug}", "--format=json")
    comparison = run.json["cases"][0]["outputs"]["dst"]
    assert run.code == 1
    assert comparison["mismatches"] > 0
    assert fault is None or fault in [finding["fault"] for finding in comparison["diagnosis"]]


def test_every_bug_that_it_lists_is_tested(host):
    listed = subprocess.check_output([*shlex.split(host), "--list-bugs"], text=True)
    assert [line.split()[0] for line in listed.splitlines()] == [bug.split()[0] for bug in BUGS]


@pytest.mark.parametrize(
    ("case", "options", "complaint"),
    [
        ("op: Add, dtype: half", "--bug typo", "no such bug: typo"),
        ("op: Add, dtype: half", "--cores 0", "start at 1"),
        ("op: Exp, dtype: half", "", "does not have the operator: Exp"),
        ("op: Add, dtype: int8", "", "not: int8"),
    ],
)
def test_it_refuses_what_it_cannot_do(opcheck, case_file, host, case, options, complaint):
    run = opcheck("run", case_file(f"{{{case}, count: 8}}"), "--exec", f"{host} {options}")
    assert run.code == 1
    assert complaint in run.out
