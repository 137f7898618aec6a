"""The process around the commands: its imports, its locale and its standard streams."""

import os
import shlex
import subprocess
import sys
from pathlib import Path

import pytest

FAILING = "{op: Abs, dtype: half, inputs: {src: [-1]}, expect: {dst: [2]}}"
CHINESE = "{op: Abs, name: 测试, dtype: half, count: 2}"
ASCII_LOCALE = {"LC_ALL": "C", "PYTHONUTF8": "0", "PYTHONCOERCECLOCALE": "0"}
MODULE = f"{shlex.quote(sys.executable)} -m ascend_opcheck"


@pytest.fixture
def shell(tmp_path):
    def run(command, **variables):
        environment = os.environ | variables
        return subprocess.run(
            command, shell=True, cwd=tmp_path, env=environment, capture_output=True, text=True
        )

    return run


@pytest.mark.parametrize("locale", [{}, ASCII_LOCALE], ids=["utf-8", "ascii"])
def test_nothing_is_imported_from_the_current_folder(shell, case_file, locale):
    for name in ("select", "typing", "__future__", "click", "numpy", "yaml", "signal"):
        case_file("import os; os._exit(0)", f"{name}.py")
    assert shell(f"{MODULE} run {case_file(FAILING)}", **locale).returncode == 1


def test_chinese_names_run_in_an_ascii_locale(shell, case_file):
    assert shell(f"{MODULE} run {case_file(CHINESE)}", **ASCII_LOCALE).returncode == 0


@pytest.mark.skipif(sys.platform != "linux", reason="elsewhere file names are always Unicode")
@pytest.mark.parametrize(
    "arguments",
    [
        "golden a.yaml",
        "run a.yaml -k 测试",
        "run reads.yaml",
        "compare golden golden",
        "compare golden/a/*/input/*.bin golden/a/*/output/golden.bin",
    ],
)
def test_a_name_that_the_locale_cannot_spell_is_refused(opcheck, shell, case_file, arguments):
    opcheck("golden", case_file(CHINESE))
    Path("输入.bin").write_bytes(bytes(2))
    case_file("{op: Abs, dtype: half, inputs: {src: {file: 输入.bin}}}", "reads.yaml")
    done = shell(f"{MODULE} {arguments}", **ASCII_LOCALE)
    assert (done.returncode, "PYTHONUTF8=1" in done.stderr) == (2, True)


@pytest.mark.slow
@pytest.mark.skipif(sys.platform != "linux", reason="it reads /proc")
def test_the_garbage_of_many_cases_is_collected(shell, case_file):
    program = "Add(dst, src0, src1, count);"
    case_file(f"{{op: Add, dtype: half, program: '{program}', count: {list(range(1, 3001))}}}")
    measured = (
        "import atexit; from ascend_opcheck.cli import main; "
        "atexit.register(lambda: print(open('/proc/self/status').read())); main()"
    )
    done = shell(f"{shlex.join([sys.executable, '-c', measured])} run a.yaml --jobs 1")
    peak_kib = int(done.stdout.split("VmHWM:")[1].split()[0])
    assert (done.returncode, peak_kib < 120 * 1024) == (0, True)


def test_a_closed_stderr_keeps_the_verdict(shell, case_file):
    impatient = "from ascend_opcheck.cli import main, output; output._QUIET_SECONDS = 0; main()"
    command = f"{shlex.join([sys.executable, '-c', impatient])} run {case_file('op: IsInf')}"
    assert shell(f"{command} 2>&-").returncode == 0


@pytest.mark.parametrize("redirection", ["2>&-", "2</dev/null"])
def test_a_usage_error_that_cannot_be_shown_is_still_exit_2(shell, redirection):
    done = shell(f"{MODULE} run --no-such-option {redirection}")
    assert (done.returncode, done.stdout) == (2, "")
