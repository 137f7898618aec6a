"""`--call`: a Python function as the device."""

import subprocess
import sys
from pathlib import Path

import numpy as np
import pytest

from ascend_opcheck import OpcheckError, load_cases, run_case, run_cases

ADD = "op: Add\ndtype: float\ncount: 100\n"
RMS_NORM = "op: RmsNorm\ndtype: float\nshape: [3, 8]\ninputs: {x: {uniform: [-2, 2]}}\n"


@pytest.fixture
def load(case_file, tmp_path):
    return lambda text: load_cases(tmp_path / case_file(text))


@pytest.fixture(autouse=True)
def own_import_path(monkeypatch):
    monkeypatch.setattr(sys, "path", list(sys.path))


def rms_norm(x, gamma, eps):
    rstd = 1 / np.sqrt((x * x).mean(-1, keepdims=True) + np.float32(eps))
    return x * rstd * gamma, rstd


def test_a_right_function_passes_and_a_wrong_one_is_diagnosed(load):
    def drops_tail(first, second):
        total = first + second
        total[96:] = 0
        return total

    cases = load("op: Add\ndtype: [half, bfloat16, float, int64]\ncount: 100")
    assert [result.status for result in run_cases(cases, call=np.add)] == ["passed"] * 4
    result = run_case(cases[0], call=drops_tail)
    assert (result.status, result.under_test) == ("failed", "device")
    assert result.outputs["dst"].diagnosis[0].fault == "tail-unwritten"


@pytest.mark.parametrize(
    ("function", "cause"),
    [
        (lambda a, b: (a + b).astype(np.float64), "dst as float64, where the case has float"),
        (lambda a, b: (a + b).view(np.uint32), "dst as uint32"),
        (lambda a, b: (a + b).astype(object), "dst as object"),
        (lambda a, b: (a + b).reshape(4, 25), "shape [4, 25], where the case has [100]"),
        (lambda a, b: None, "returned None for dst"),
        (lambda a, b: (a + b).tolist(), "returned 100 values"),
        (lambda a, b: (a + b, a), "2 values, where the case has dst; return one array"),
        (lambda a, b: {"out": a + b}, "the keys 'out', where the case has dst"),
        (lambda a: a, "raised TypeError"),
        (lambda a, b: sys.exit(0), "raised SystemExit"),
    ],
)
def test_a_result_of_another_kind_fails(load, function, cause):
    result = run_case(*load(ADD), call=function)
    assert result.status == "failed" and cause in result.message


def test_several_outputs_come_in_order_or_by_name(load):
    def by_name(x, gamma, eps):
        y, rstd = rms_norm(x, gamma, eps)
        return {"rstd": rstd, "y": y}

    def only_y(x, gamma, eps):
        return rms_norm(x, gamma, eps)[0]

    (case,) = load(RMS_NORM)
    assert run_case(case, call=rms_norm) and run_case(case, call=by_name)
    assert "under `outputs`" in run_case(case, call=only_y).message
    assert run_case(*load(RMS_NORM + "outputs: [y]"), call=only_y)


@pytest.mark.parametrize(
    ("key", "keywords"),
    [("", {}), ("params: {eps: 0.5}", {"eps": 0.5}), ("sweep: {eps: [0.25]}", {"eps": 0.25})],
)
def test_only_the_parameters_that_the_case_gives_are_passed(load, key, keywords):
    seen = []
    run_case(*load(RMS_NORM + key), call=lambda *inputs, **given: seen.append(given))
    assert seen == [keywords]


def test_a_function_may_ask_for_the_mode(load):
    def truncate(src, round_mode):
        return {"floor": np.floor, "ceil": np.ceil}[round_mode](src)

    cases = load("op: Truncate\ndtype: float\nround_mode: [floor, ceil]\ncount: 200")
    assert [result.status for result in run_cases(cases, call=truncate)] == ["passed"] * 2


@pytest.mark.parametrize(
    ("text", "function"),
    [
        (ADD + "length: 128", np.add),
        (ADD + "tensors: {src0: {length: 128}}", np.add),
        ("op: Add\ndtype: float\nshape: {src0: [4, 1], src1: [30]}", np.add),
        ("op: Adds\ndtype: half\ncount: 100", np.add),
        ("op: IsInf\ndtype: half\ndst_dtype: bool\ncount: 100", np.isinf),
        (
            "op: Compare\ndtype: float\ncmp_mode: lt\ncount: 128",
            lambda a, b: np.packbits(a < b, bitorder="little"),
        ),
        ("op: ReduceMax\ndtype: float\nshape: [9]\ninputs: {x: {start: 1}}", np.max),
    ],
)
def test_operands_of_every_kind(load, text, function):
    result = run_case(*load(text), call=function)
    assert result.status == "passed", result.message


def test_a_guarded_tail_is_skipped_rather_than_passed(load):
    result = run_case(*load(ADD + "length: 128\ninputs: {dst: {scalar: 7}}"), call=np.add)
    assert result.status == "skipped" and "the end of dst survives" in result.message


def test_changing_an_input_is_a_warning_and_leaves_the_golden_alone(load):
    def in_place(first, second):
        first += second
        return first

    (case,) = load(ADD)
    result = run_case(case, call=in_place)
    assert result.passed and [each.message for each in result.warnings] == [
        "the function changed src0"
    ]
    assert not run_case(case, call=in_place, strict=True)
    assert not run_case(case, call=np.add).warnings


def test_an_exception_fails_one_case_at_the_users_line(opcheck, case_file):
    Path("ops.py").write_text(
        "import numpy as np\n"
        "open('imports', 'a').write('.')\n"
        "def add(a, b):\n"
        "    return np.reshape(a + b, 100)\n"
    )
    path = case_file("op: Add\ndtype: float\ncount: [99, 100]")
    for _ in range(2):
        failed, passed = opcheck("run", path, "--call", "ops.py:add", "--format", "json").json[
            "cases"
        ]
    assert "raised ValueError at " in failed["message"] and "ops.py:4: " in failed["message"]
    assert "--call ops.py:add" in failed["rerun"]
    assert passed["status"] == "passed"
    assert Path("imports").read_text() == "."


def test_what_the_function_prints_stays_out_of_the_report(opcheck, case_file):
    Path("noisy_ops.py").write_text(
        "import ctypes\n"
        "print('importing')\n"
        "def add(a, b):\n"
        "    ctypes.CDLL(None).printf(b'native')\n"
        "    return a + b\n"
    )
    command = ["run", case_file(ADD), "--call", "noisy_ops:add", "--format", "json"]
    done = subprocess.run(
        [sys.executable, "-m", "ascend_opcheck", *command], capture_output=True, text=True
    )
    assert done.returncode == 0 and done.stdout.startswith("{") and done.stdout.endswith("}\n")
    assert done.stderr == "importing\nnative"


@pytest.mark.parametrize(
    ("flags", "cause"),
    [
        (["--call="], "is empty"),
        (["--call=add"], "names no function"),
        (["--call=numpy:ad"], "has no 'ad'"),
        (["--call=numpy:pi"], "cannot be called"),
        (["--call=no_such_module:add"], "No module named"),
        (["--call=missing.py:add"], "cannot read"),
        (["--call=broken.py:add"], "broken.py:2: the file raised ZeroDivisionError"),
        (["--call=numpy:add", "--exec=true"], "--exec and --call cannot be used together"),
        (["--call=numpy:add", "--timeout=5"], "go with --exec"),
        (["--torch=cpu"], "goes with --call"),
    ],
)
def test_bad_requests_are_refused_in_both_entrances(opcheck, pytester, flags, cause):
    path = pytester.makefile(".yaml", a=ADD)
    Path("broken.py").write_text("def add(a, b): return a + b\n1 / 0\n")
    refused = opcheck("run", path, *flags)
    assert refused.code == 2 and cause in refused.err
    result = pytester.runpytest("--opcheck", path, *(f"--opcheck{flag[1:]}" for flag in flags))
    assert result.ret == pytest.ExitCode.USAGE_ERROR and cause in result.stderr.str()


def test_pytest_calls_the_function(pytester):
    pytester.makefile(".yaml", a=ADD)
    pytester.runpytest("--opcheck", "--opcheck-call=numpy:add").assert_outcomes(passed=1)
    pytester.runpytest("--opcheck", "--opcheck-call=numpy:subtract").assert_outcomes(failed=1)


def test_bfloat16_needs_ml_dtypes(load, monkeypatch):
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    with pytest.raises(OpcheckError, match="pip install ml_dtypes"):
        run_case(*load("op: Add\ndtype: bfloat16\ncount: 8"), call=np.add)


@pytest.mark.slow
def test_torch_tensors(load, monkeypatch):
    torch = pytest.importorskip("torch")
    monkeypatch.setitem(sys.modules, "ml_dtypes", None)
    cases = load("op: Add\ndtype: [half, bfloat16, float, int8, uint8, int64]\nshape: [4, 50]")
    assert all(run_cases(cases, call="torch:add", torch="cpu"))
    assert not any(run_cases(cases, call="torch:sub", torch="cpu"))
    (warning,) = run_case(cases[1], call=torch.Tensor.add_, torch="cpu").warnings
    assert warning.code == "input-written"
    widened = run_case(cases[1], call=lambda a, b: a.float() + b, torch="cpu")
    assert "as torch.float32, where the case has bfloat16" in widened.message
    with pytest.raises(OpcheckError, match="--torch 'cpux' raised RuntimeError"):
        run_case(cases[0], call="torch:add", torch="cpux")


def test_a_cases_arrays_are_those_of_its_files(opcheck, load):
    (case,) = load(RMS_NORM)
    assert opcheck("golden", "a.yaml").code == 0
    folder = Path("golden/a", case.id)
    case.inputs()["x"][:] = 0
    inputs, goldens = case.inputs(), case.goldens()
    shapes = {name: array.shape for name, array in (inputs | goldens).items()}
    assert shapes == {"x": (3, 8), "gamma": (8,), "y": (3, 8), "rstd": (3, 1)}
    for name, array in inputs.items():
        assert array.tobytes() == (folder / f"input/input_{name}.bin").read_bytes()
    for name, array in goldens.items():
        assert array.dtype == np.float32
        assert array.tobytes() == (folder / f"output/golden_{name}.bin").read_bytes()


def test_a_refused_case_has_no_arrays(load):
    (case,) = load("op: Sqrt\ndtype: int8\ncount: 8")
    with pytest.raises(OpcheckError, match="int8"):
        case.goldens()


def test_a_masked_result_is_not_reported_as_an_exception(opcheck, case_file, tmp_path):
    (tmp_path / "masked.py").write_text("from numpy.ma import masked_all_like")
    file = case_file("{op: Abs, dtype: float, count: 8}")
    out = opcheck("run", file, "--call", "masked.py:masked_all_like").out
    assert "the function's dst cannot be judged: a masked array" in out
