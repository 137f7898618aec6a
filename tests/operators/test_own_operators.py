"""Operators that users register, through --plugin or an entry point."""

import json
import os
import shlex
import subprocess
import sys
import textwrap
from pathlib import Path

import numpy as np
import pytest
from subjects.host_scripts import ANSWER, script, statuses

from ascend_opcheck.operators import registry

EXAMPLES = Path(__file__).resolve().parents[2] / "examples" / "plugins"
FUSED = (EXAMPLES / "fused.yaml", "--plugin", EXAMPLES / "fused.py")
SOFTMAX = (EXAMPLES / "softmax.yaml", "--plugin", EXAMPLES / "softmax.py")
HEADER = "import numpy as np\nfrom ascend_opcheck import Tolerance, operator\n"
TWICE = '@operator("Twice")\ndef twice(x):\n    return 2 * x\n'

SOFTMAX_HOST = """
import os, sys
import numpy as np
dtype = {"half": np.float16, "float": np.float32}[os.environ["OPCHECK_DTYPE"]]
rows = np.fromfile("input/input_src.bin", dtype).astype(np.float32)
rows = rows.reshape(-1, int(os.environ["OPCHECK_PARAM_COLUMNS"]))
powers = np.exp(rows if "--naive" in sys.argv else rows - rows.max(1, keepdims=True))
(powers / powers.sum(1, keepdims=True)).astype(dtype).tofile("output/output.bin")
"""


@pytest.fixture
def own(opcheck, case_file):
    """Runs a command on a case with a plugin, whose own text starts on line 3 of ops.py."""

    def run(command, code, case, *options):
        Path("ops.py").write_text(HEADER + textwrap.dedent(code).lstrip("\n"))
        return opcheck(command, case_file(case), "--plugin", "ops.py", *options)

    return run


def written(name, dtype):
    (path,) = Path("golden").rglob(name)
    return np.fromfile(path, dtype)


def test_the_fused_program_passes_on_the_model(opcheck):
    run = opcheck("run", *FUSED, "--format=json")
    assert (run.code, statuses(run)) == (0, ["passed"] * 12)


def test_the_fused_program_fails_without_its_relu(opcheck, case_file):
    cases = case_file(FUSED[0].read_text().replace("Relu(wideX, wideX, n);", ""))
    run = opcheck("run", cases, *FUSED[1:])
    assert run.code == 1
    assert f"--plugin {shlex.quote(str(FUSED[2]))}" in run.out


@pytest.mark.parametrize("example", [FUSED, SOFTMAX])
def test_the_examples_cases_catch_every_fault(opcheck, example):
    audit = opcheck("audit", *example, "--format=json")
    assert audit.code == 0
    assert "tail-unwritten" in [each["fault"] for each in audit.json["faults"] if each["caught"]]


def test_the_audit_shows_up_a_case_without_specials(own):
    audit = own("audit", TWICE, "{op: Twice, count: 259, specials: none}")
    assert audit.code == 1
    assert "MISSED  nan-handling" in audit.out


def test_the_audit_shows_up_a_case_without_a_tail(own):
    audit = own("audit", TWICE, "{op: Twice, count: 256, specials: none}")
    assert audit.code == 1
    assert "MISSED  tail-unwritten" in audit.out


def test_with_no_program_and_no_device_a_case_is_unchecked(opcheck):
    run = opcheck("run", *SOFTMAX, "--format=json")
    assert (run.code, set(statuses(run))) == (2, {"unchecked"})
    assert opcheck("run", *SOFTMAX, "--allow-unchecked").code == 0


def test_a_softmax_host_passes_unless_it_skips_the_maximum(opcheck):
    Path("host.py").write_text(SOFTMAX_HOST)
    host = f"{shlex.quote(sys.executable)} host.py"
    for chosen in ("half-n3300", "large-atlas-350-float", "specials-atlas-350-half"):
        assert opcheck("run", *SOFTMAX, "--exec", host, "-k", chosen).code == 0
    naive = opcheck("run", *SOFTMAX, "--exec", f"{host} --naive", "-k", "large-atlas-350-float")
    assert naive.code == 1
    assert "does not match the golden" in naive.out


def test_goldens_have_shapes_and_go_stale_with_the_function(opcheck):
    assert opcheck("golden", *SOFTMAX).code == 0
    assert opcheck("golden", *SOFTMAX, "--check").code == 0
    folder = Path("golden/softmax/ragged-rows-atlas-350-float-n3300")
    rows = np.fromfile(folder / "output/golden.bin", np.float32).reshape(33, 100)
    np.testing.assert_allclose(rows.sum(axis=1), 1, rtol=1e-6)
    manifest = json.dumps(json.loads(Path("golden/softmax/manifest.json").read_text()))
    assert '"shape": [33, 100]' in manifest

    registry._plugins.clear()
    Path("other.py").write_text(SOFTMAX[2].read_text().replace("axis=1", "axis=0"))
    assert opcheck("golden", SOFTMAX[0], "--plugin", "other.py", "--check").code == 1


def test_list_describes_it(opcheck):
    assert "RowSoftmax" in opcheck("list", *SOFTMAX[1:]).out
    details = opcheck("list", "rowsoftmax", *SOFTMAX[1:]).out
    assert all(text in details for text in ("along each row", "params: columns", "2 ULP"))


def test_new_writes_a_case_file_that_runs(opcheck, case_file):
    cases = case_file(opcheck("new", "ScaleAddRelu", *FUSED[1:]).out)
    assert opcheck("run", cases, *FUSED[1:], "--exec", script(ANSWER), "-k", "n129").code == 0


def test_new_mentions_a_parameter_that_has_no_default(opcheck):
    assert "columns" in opcheck("new", "RowSoftmax", *SOFTMAX[1:]).out


def test_axes_multiply_its_cases(own):
    code = TWICE.replace(
        '"Twice"', '"Twice", dtypes=["fp16", "float"], dst_dtypes=["same", "float"]'
    )
    run = own("run", code, "{op: twice, product: [atlas-350, atlas-a2], count: 8}", "--format=json")
    assert sorted(case["id"] for case in run.json["cases"]) == [
        f"twice-{product}-{types}-n8"
        for product in ("atlas-350", "atlas-a2")
        for types in ("float-float", "half-float", "half-half")
    ]


def test_a_dtype_that_it_does_not_take_fails(own):
    run = own("run", TWICE, "{op: Twice, dtype: int8, count: 8}", "--format=json")
    assert (run.code, run.json["cases"][0]["code"]) == (1, "unsupported-dtype")


def test_one_dtype_needs_no_list(own):
    code = TWICE.replace('"Twice"', '"Twice", dtypes="half", dst_dtypes="float"')
    assert own("golden", code, "{op: Twice, inputs: {x: [3]}}").code == 0
    assert written("golden.bin", np.float32).tolist() == [6]


def test_specials_reach_it(own):
    own("golden", TWICE, "{op: Twice, dtype: half, count: 256}")
    x, result = written("input_x.bin", np.float16), written("golden.bin", np.float16)
    assert {np.inf, -np.inf, 65504, 2.0**-24} <= set(x.tolist())
    assert np.isnan(x).any()
    with np.errstate(all="ignore"):
        np.testing.assert_array_equal(result, x + x)


def test_it_is_computed_in_float64_and_rounded_once(own):
    # Through float, the nudge is lost and the tie goes down to 1.
    code = TWICE.replace("2 * x", "x + 2.0**-11 + 2.0**-40")
    own("golden", code, "{op: Twice, dtype: half, inputs: {x: [1]}}")
    assert written("golden.bin", np.float16).tolist() == [1 + 2.0**-10]


def test_large_integers_stay_exact(own):
    code = '@operator("Next", dtypes=["int64"])\ndef following(x):\n    return x + 1'
    own("golden", code, f"{{op: Next, inputs: {{x: [{2**60}]}}}}")
    assert written("golden.bin", np.int64).tolist() == [2**60 + 1]


@pytest.mark.parametrize("results", ["total, index", "{'index': index, 'total': total}"])
def test_several_inputs_and_outputs_with_shapes_types_and_params(own, results):
    code = f"""
        @operator(
            "Rows",
            outputs=["total", "index"],
            operand_dtypes={{"index": "int32", "keep": "bool"}},
            shapes={{"x": (-1, "width"), "weight": ("width",), "keep": (-1, "width")}},
        )
        def rows(x, weight, keep, *, width, bias=0.0):
            total, index = (x * weight * keep).sum(1) + bias, x.argmax(1)
            return {results}
    """
    case = """
        op: Rows
        dtype: half
        params: {width: 3, bias: 0.5}
        inputs: {x: [1, 2, 3, 6, 5, 4], weight: [1, 10, 100], keep: [1, 1, 1, 1, 1, 0]}
    """
    assert own("golden", code, case).code == 0
    assert written("golden_total.bin", np.float16).tolist() == [321.5, 56.5]
    assert written("golden_index.bin", np.int32).tolist() == [2, 0]
    host = script("cd output; for n in total index; do cp golden_$n.bin output_$n.bin; done")
    assert own("run", code, case, "--exec", host).code == 0


@pytest.mark.parametrize(("override", "code"), [("", 0), (", tolerance: exact", 1)])
def test_its_tolerance_holds_unless_the_case_has_one(own, override, code):
    plugin = TWICE.replace('"Twice"', '"Twice", tolerance=Tolerance(ulp=1)')
    one_step_above_two = script(r"printf '\001\100' > output/output.bin")
    case = f"{{op: Twice, dtype: half, inputs: {{x: [1]}}{override}}}"
    assert own("run", plugin, case, "--exec", one_step_above_two).code == code


@pytest.mark.parametrize(
    ("keys", "complaint"),
    [
        ("count: 8", "needs the parameter columns"),
        ("count: 8, params: {colums: 4}", "columns"),
        ("count: 8, params: {columns: 0}", "positive integers"),
        ("count: 10, params: {columns: 4}", "multiple"),
    ],
)
def test_bad_params_are_refused(opcheck, case_file, keys, complaint):
    run = opcheck("golden", case_file(f"{{op: RowSoftmax, {keys}}}"), *SOFTMAX[1:])
    assert run.code != 0
    assert complaint in run.err + run.out


def test_what_a_plugin_prints_stays_out_of_the_results(own):
    code = f"print('loading')\n{TWICE}".replace("return", "print('computing'); return")
    run = own(
        "run", code, "{op: Twice, count: 8}", "--exec", script(ANSWER), "-j2", "--format=json"
    )
    assert run.json["passed"]
    assert "loading" in run.err
    assert "computing" in run.err


def decorated(arguments):
    return TWICE.replace('"Twice"', arguments)


MISTAKES = {
    "syntax": (f"{TWICE}def broken(:", 6, "SyntaxError"),
    "import": (f"import absent_module\n{TWICE}", 3, "absent_module"),
    "exit": (f"{TWICE}raise SystemExit(0)", 6, "SystemExit"),
    "raises": (TWICE.replace("2 * x", "x[99]"), 5, "IndexError"),
    "in-numpy": (TWICE.replace("2 * x", "np.stack([x, x[1:]])"), 5, "ValueError"),
    "in-helper": (TWICE.replace("2 * x", "f()") + "def f():\n    1 / 0", 7, "ZeroDivisionError"),
    "no-return": (TWICE.replace("return ", ""), 3, "no real numbers"),
    "complex": (TWICE.replace("2 * x", "1j * x"), 3, "no real numbers"),
    "two-results": (TWICE.replace("2 * x", "x, x"), 3, "returned 2 arrays"),
    "wrong-key": (TWICE.replace("2 * x", "{'out': x}"), 3, "returned out for the outputs dst"),
    "wrong-size": (decorated('"Twice", shapes={"dst": (3,)}'), 3, "returned 8 elements"),
    "bare-decorator": (TWICE.replace('("Twice")', ""), 3, '@operator("MyOp")'),
    "named-twice": (TWICE + TWICE.replace("twice", "again"), 6, "already an operator"),
    "dtype": (decorated('"Twice", dtypes=["hlaf"]'), 3, "half"),
    "no-dtype": (decorated('"Twice", dtypes=[]'), 3, "no dtype"),
    "operand": (decorated('"Twice", shapes={"y": (2,)}'), 3, "not an operand"),
    "size": (decorated('"Twice", shapes={"x": (-1, "n")}'), 3, "keyword-only"),
    "two-open-sizes": (decorated('"Twice", shapes={"x": (-1, -1)}'), 3, "one -1"),
    "tolerance": (decorated('"Twice", tolerance=2'), 3, "Tolerance(ulp=2)"),
    "tolerance-map": (decorated('"Twice", tolerance={"ulp": 2}'), 3, "Tolerance(ulp=2)"),
}


@pytest.mark.parametrize(("code", "line", "complaint"), MISTAKES.values(), ids=MISTAKES)
def test_a_mistake_in_a_plugin_names_its_file_and_line(own, code, line, complaint):
    run = own("run", code, "{op: Twice, dtype: half, count: 8}")
    assert run.code == 2
    # Python 3.10 places a decorator's call on the line of its `def`.
    lines = [line, line + 1] if sys.version_info < (3, 11) else [line]
    assert any(f"ops.py:{each}:" in run.err for each in lines)
    assert complaint in run.err
    assert "Traceback" not in run.err


def test_a_plugin_that_is_absent_or_empty_is_refused(opcheck, own):
    assert "registers no operator" in own("run", "", "op: Add").err
    absent = opcheck("list", "--plugin", "absent.py")
    assert absent.code == 2
    assert "absent.py" in absent.err


def test_without_the_plugin_the_operator_is_unknown(opcheck):
    run = opcheck("run", FUSED[0])
    assert run.code == 2
    assert "--plugin" in run.err


@pytest.fixture
def installed(tmp_path):
    """Runs opcheck where a package with this code is installed."""

    def run(code, *arguments):
        metadata = tmp_path / "site" / "my_ops-1.0.dist-info"
        metadata.mkdir(parents=True, exist_ok=True)
        (metadata / "METADATA").write_text("Metadata-Version: 2.1\nName: my-ops\nVersion: 1.0\n")
        (metadata / "entry_points.txt").write_text("[ascend_opcheck.operators]\nmine = my_ops\n")
        (metadata.parent / "my_ops.py").write_text(HEADER + code)
        path = filter(None, [str(metadata.parent), os.environ.get("PYTHONPATH")])
        return subprocess.run(
            [sys.executable, "-m", "ascend_opcheck", *arguments],
            cwd=tmp_path,
            env=os.environ | {"PYTHONPATH": os.pathsep.join(path)},
            capture_output=True,
            text=True,
        )

    return run


def test_an_entry_point_needs_no_option(installed, case_file):
    assert (
        installed(TWICE, "run", case_file("{op: Twice, count: 8}"), "--exec", ANSWER).returncode
        == 0
    )
    assert "Twice" in installed(TWICE, "list").stdout


def test_a_broken_entry_point_names_its_line_and_spares_the_built_ins(installed, case_file):
    listing = installed("1 / 0", "list")
    assert listing.returncode == 2
    assert "my_ops.py:3: the plugin raised ZeroDivisionError" in listing.stderr
    assert installed("1 / 0", "run", case_file("{op: Abs, dtype: half, count: 8}")).returncode == 0


@pytest.mark.parametrize("name", ["Add", "CompareScalar"])
def test_a_plugin_takes_the_place_of_a_shipped_operator(opcheck, case_file, tmp_path, name):
    (tmp_path / "mine.py").write_text(
        f"from ascend_opcheck import operator\n@operator({name!r})\ndef mine(x): return -x\n"
    )
    path = case_file(f'{{op: {name}, dtype: half, count: 8, program: "Muls(dst, x, -1, count);"}}')
    assert opcheck("run", path).code == 2
    assert opcheck("run", path, "--plugin", "mine.py").code == 0


def test_loading_does_not_run_a_plugin(opcheck, case_file, tmp_path):
    (tmp_path / "mine.py").write_text(
        "from ascend_opcheck import operator\n@operator('Broken')\ndef broken(x): return 1 / 0\n"
    )
    path = case_file("cases: [{op: Broken}, {op: Abs, dtype: half, count: 8}]")
    assert opcheck("run", path, "--plugin", "mine.py", "-k", "abs").code == 0
    assert "ZeroDivisionError" in opcheck("run", path, "--plugin", "mine.py").err


@pytest.mark.parametrize(("lanes", "code"), [("count", 0), ("128", 1)])
def test_a_plugin_computes_only_count_elements(opcheck, case_file, tmp_path, lanes, code):
    (tmp_path / "mine.py").write_text(
        "from ascend_opcheck import operator\n@operator('Same')\ndef same(x): return x\n"
    )
    path = case_file(
        "{op: Same, dtype: half, count: 100, length: 128, inputs: {dst: {cycle: [7]}}, "
        f'program: "Muls(dst, x, (half)1, {lanes});"}}'
    )
    assert opcheck("run", path, "--plugin", "mine.py").code == code


def test_a_plugin_that_fails_halfway_registers_nothing(opcheck, case_file):
    plugin = case_file(
        """
        from ascend_opcheck import operator

        @operator("HalfLoaded", dtypes=["float"])
        def half_loaded(x):
            return x

        raise ValueError("a typo")
        """,
        "half_loaded.py",
    )
    assert opcheck("list", "--plugin", plugin).code == 2
    assert opcheck("list", "HalfLoaded").code == 2
