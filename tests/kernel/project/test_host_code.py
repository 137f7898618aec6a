"""What a project's host code is told, and what becomes of what it decides."""

import json
from pathlib import Path

import pytest

pytestmark = pytest.mark.slow

PROBE = Path(__file__).parent / "probe"
TENSORS = {
    "x": {"shape": [2, 3]},
    "sizes": {"dtype": "int32", "shape": [2]},
    "y": {"dtype": "int64", "shape": [8]},
}
AS_DEFAULT = [20, 0, 48, 0]
"""Ten times `scale`, `flag`, the cores, and whether there is a bias."""
NCHW, ND, NC1HWC0, NDHWC, FRACTAL_NZ = 0, 2, 3, 27, 29


def probe_case(what, expect=None, *, attributes=None, args=None, formats=None, **keys):
    kernel = {
        "file": str(PROBE),
        "args": args or ["x", None, "sizes", "y"],
        "attributes": {"what": what, **(attributes or {})},
        "formats": formats or {},
    }
    return {
        "name": what.replace(" ", "-"),
        "product": "atlas-a2",
        "dtype": "float",
        "count": 6,
        "tensors": TENSORS,
        "inputs": {"x": {"start": 0}, "sizes": [3, 41]},
        "expect": {"y": expect or [0, 0, 0, 0, *AS_DEFAULT]},
        "kernel": kernel,
        **keys,
    }


@pytest.fixture
def run(opcheck, case_file):
    def run(*cases, flags=()):
        return opcheck("run", case_file(json.dumps({"cases": cases})), "--format", "json", *flags)

    return run


def line_of(text):
    lines = (PROBE / "op_host" / "probe_tiling.cpp").read_text().splitlines()
    return next(number for number, line in enumerate(lines, 1) if text in line)


@pytest.mark.parametrize(
    "case",
    [
        # Without the bias, the second input that is present is `sizes`, whose type is number 3.
        probe_case("inputs", [0, 3, 41, 3, *AS_DEFAULT]),
        probe_case("inputs", [1, 0, 41, 3, 20, 0, 48, 1], args=["x", "x", "sizes", "y"]),
        probe_case("constant", [0, 0, 1, 3, *AS_DEFAULT]),
        probe_case("names", [0, 1, 0, 0, *AS_DEFAULT]),
        probe_case("list", [2, 5, 6, 0, *AS_DEFAULT]),
        probe_case("list", [3, -1, 2, 3, *AS_DEFAULT], attributes={"dims": [-1, 2, 3]}),
        probe_case(
            "scalars", [0, 0, 0, 0, 60, 1, 48, 0], attributes={"scale": "count", "flag": True}
        ),
        probe_case("platform", [192 * 1024 - 256, 16 << 20, 8000, 1024, *AS_DEFAULT]),
        probe_case("workspace", [5, 0, 0, 0, *AS_DEFAULT]),
        probe_case("cleared", [0] * 8),
        probe_case("other struct", [77] * 8),
    ],
    ids=lambda case: case["name"],
)
def test_the_kernel_gets_what_the_host_decides(run, case):
    (result,) = run(case).json["cases"]
    assert result["status"] == "passed", result["message"]


@pytest.mark.parametrize(
    ("formats", "host_sees", "macro_of_x"),
    [
        ({}, [ND, ND, ND, ND], ND),
        # An OpDef's ND takes any plain order of the axes, with the one kernel.
        ({"x": "NCHW", "spare": "NDHWC"}, [NCHW, NCHW, ND, NDHWC], ND),
        # `spare` follows `x`.
        ({"x": "NCHW"}, [NCHW, NCHW, ND, NCHW], ND),
        ({"x": "FRACTAL_NZ"}, [FRACTAL_NZ, FRACTAL_NZ, ND, FRACTAL_NZ], FRACTAL_NZ),
        ({"spare": "FRACTAL_NZ"}, [FRACTAL_NZ, FRACTAL_NZ, ND, FRACTAL_NZ], FRACTAL_NZ),
        ({"y": "NC1HWC0"}, [ND, ND, NC1HWC0, ND], ND),
        ({"y": "NCHW"}, [ND, ND, NCHW, ND], ND),
    ],
)
def test_a_case_chooses_the_formats(run, formats, host_sees, macro_of_x):
    case = probe_case("formats", [*host_sees, macro_of_x, *AS_DEFAULT[1:]], formats=formats)
    (result,) = run(case).json["cases"]
    assert result["status"] == "passed", result["message"]


def test_a_failure_after_a_question_about_a_format_points_to_the_key(run):
    cases = [
        probe_case("image"),
        probe_case("image", formats={"x": "NCHW"}, name="given"),
        probe_case("refuse"),
    ]
    without, given, unrelated = run(*cases).json["cases"]
    assert without["code"] == "tiling-failed"
    assert "`formats`, as in {x: NCHW}" in without["error"]["fix"]
    assert given["status"] == "passed"
    assert "formats" not in unrelated["error"]["fix"]


def test_the_report_has_each_field(run):
    (result,) = run(probe_case("list")).json["cases"]
    assert result["tiling"]["fields"] == {
        "action": "0",
        "inner.flag": "0",
        "inner.scale": "2",
        "cores": "48",
        "seen": "[2, 5, 6, 0]",
    }


@pytest.mark.parametrize(
    ("what", "words", "line"),
    [
        ("refuse", 'returned a failure: what is "refuse"', "OP_CHECK_IF"),
        ("crash", "killed by signal 11", "GetDimNum"),
        ("read device", "killed by signal 11", "GetData<float>"),
        ("loop", "still running after 1 s", "always"),
    ],
)
def test_a_failing_tiling_function_fails_only_its_case(run, what, words, line):
    flags = ("--timeout", "1") if what == "loop" else ()
    failed, other = run(probe_case(what), probe_case("plain"), flags=flags).json["cases"]
    assert failed["code"] == "tiling-failed"
    assert words in failed["message"]
    assert failed["error"]["location"]["line"] == line_of(line)
    assert other["status"] == "passed"


@pytest.mark.parametrize(
    ("case", "code", "words"),
    [
        (probe_case("no blocks"), "tiling-failed", "asks for 0 blocks"),
        (probe_case("wrong shape"), "wrong-output-shape", "y the shape [9], but it should be [8]"),
        (probe_case("no system workspace"), "out-of-bounds", "the workspace"),
        (probe_case("unwritten workspace"), "uninitialized-read", "the workspace"),
        (probe_case("not cleared"), None, "y does not match"),
        (probe_case("plain", dtype="int8"), "unsupported-dtype", "(int8, int32, int64)"),
        (probe_case("plain", product="atlas-350"), "unsupported-product", "ascend910b"),
    ],
    ids=lambda value: value["name"] if isinstance(value, dict) else "",
)
def test_a_launch_that_cannot_work_fails(run, case, code, words):
    (result,) = run(case).json["cases"]
    assert (result["status"], result["code"]) == ("failed", code)
    assert words in result["message"]


@pytest.mark.parametrize(
    ("case", "words"),
    [
        (probe_case("plain", attributes={"scael": 1}), "has no attribute 'scael'"),
        (probe_case("plain", attributes={"dims": 1.5}), "kind ListInt, which cannot hold '1.5'"),
        (probe_case("plain", attributes={"flag": "maybe"}), "kind Bool"),
        (probe_case("plain", args=[None, None, "sizes", "y"]), "needs the input x"),
        (probe_case("plain", args=["x", 3, "sizes", "y"]), "`args` are tensors"),
        (probe_case("plain", args=["x", None, "sizes", "y", "x", "x"]), "are y, spare"),
        (probe_case("plain", formats={"xx": "NCHW"}), "has no operand 'xx'"),
        (probe_case("plain", formats={"x": "NCWH"}), "'NCWH'"),
        (probe_case("plain", formats={"x": "NC1HWC0"}), "use one of {x: FRACTAL_NZ}, {x: ND}"),
        (probe_case("plain", formats={"x": "NCHW"}, dtype="half"), "use one of {x: NHWC}"),
        (probe_case("plain", formats={"y": "FRACTAL_Z"}), "use one of {y: NC1HWC0 or ND}"),
    ],
)
def test_a_case_that_does_not_fit_the_op_def_is_refused(run, case, words):
    outcome = run(case)
    assert outcome.code == 2
    assert words in outcome.err


def test_the_launch_goes_on_after_infer_shape_has_failed(run):
    case = probe_case("no shape", args=["x", None, "sizes", "y", "x"])
    (result,) = run(case).json["cases"]
    assert result["message"] == "InferShape returned a failure"
    assert result["tiling"]["blocks"] == 1


def test_no_kernel_runs_on_an_output_whose_size_only_infer_shape_could_give(run):
    tensors = {**TENSORS, "y": {"dtype": "int64"}}
    case = probe_case("no shape", args=["x", None, "sizes", "y", "x"], tensors=tensors)
    del case["expect"]
    (result,) = run({**case, "outputs": ["y"]}).json["cases"]
    assert result["message"] == "InferShape returned a failure"
    assert not result.get("tiling")


@pytest.mark.parametrize("what", ["unknown shape", "wrong shape"])
def test_the_report_tells_if_the_shape_of_an_output_is_only_a_guess(opcheck, case_file, what):
    tensors = {**TENSORS, "y": {"dtype": "int64"}, "spare": {"shape": [1]}}
    case = probe_case(what, args=["x", None, "sizes", "y", "spare"], tensors=tensors)
    del case["expect"]
    outcome = opcheck("run", case_file(json.dumps({**case, "outputs": ["y", "spare"]})))
    assert outcome.code == 1
    line = "guessed, as neither `tensors` nor InferShape gives a shape: y=[6]\n"
    assert (line in outcome.out) == (what == "unknown shape")


@pytest.mark.parametrize(
    ("flags", "modes"),
    [((), [1, 0]), (("-D", "HIGH_PRECISION"), [0, 1]), (("-D", "HIGH_PERFORMANCE=0"), [0, 0])],
)
def test_the_kernel_is_built_for_high_performance_unless_told_otherwise(run, flags, modes):
    (result,) = run(probe_case("mode", [*modes, 0, 0, *AS_DEFAULT]), flags=flags).json["cases"]
    assert result["status"] == "passed", result["message"]
