"""The `kernel` key against the source: its entry, its arguments, and the ways to run it."""

import pytest

import ascend_opcheck
from ascend_opcheck.kernel import host_process, limits

pytestmark = pytest.mark.slow

FIELDS = {"length": 9, "shape": [0, 0, 3], "inner": {"offset": -5}}


def tiling(fields, name="Tiling"):
    return ["y", {"struct": name, "fields": fields}]


@pytest.mark.parametrize(
    "kernel",
    [
        {"entry": "behave", "args": ["y", 0]},
        {"entry": "by_value", "args": tiling(FIELDS)},
        {"entry": "by_pointer", "args": tiling(FIELDS)},
        {"entry": "constant<T, 7>"},
    ],
    ids=lambda kernel: kernel["entry"],
)
def test_each_kind_of_argument_arrives(opcheck, seven_case, variants, kernel):
    outcome = opcheck("run", seven_case(variants, **kernel), "--strict")
    assert outcome.code == 0, outcome.out + outcome.err


@pytest.mark.parametrize(
    ("entry", "args", "words"),
    [
        (None, ["y"], "name one under `entry`: behave, by_value, by_pointer, ours::constant"),
        ("behav", ["y"], "did you mean 'behave'?"),
        ("behave<T>", ["y"], "behave is not a template"),
        ("constant<T>", ["y"], "the template arguments under `entry` do not fit"),
        ("behave", ["y"], "the number of arguments is 1, but the kernel takes 2"),
        ("behave", ["y", 256], "argument 2 is 256, which does not fit its type, uint8"),
        ("behave", ["y", -1], "argument 2 is -1, which does not fit"),
        ("behave", ["y", 0.5], "argument 2 is 0.5, which does not fit"),
        ("behave", ["y", "y"], "argument 2 is a pointer, but the kernel takes uint8"),
        ("behave", [3, 0], "argument 1 is the number 3, but the kernel takes a pointer"),
        ("by_value", ["y", 3], "takes a struct or class as argument 2"),
        ("by_value", tiling(FIELDS | {"shape": [0, 0, 256]}), "the field shape[2] is 256"),
        ("by_value", tiling({"shape": [1, 2, 3, 4]}), "shape has no element 3"),
        ("by_value", tiling({"Length": 1}), "the `kernel` key does not fit the source"),
        ("by_value", tiling({"length": 1}, "MyTiling"), "the `kernel` key does not fit the source"),
        ("by_value", tiling({"offset": 1}, "Inner"), "takes another type than this struct"),
    ],
)
def test_a_key_that_does_not_fit_is_refused(opcheck, seven_case, variants, entry, args, words):
    kernel = {"entry": entry, "args": args} if entry else {"args": args}
    outcome = opcheck("run", seven_case(variants, **kernel))
    assert outcome.code == 2
    assert outcome.err.startswith("opcheck: a.yaml:1:")
    assert words in outcome.err


@pytest.mark.parametrize(
    ("kernel", "words"),
    [
        ({"args": ["y", 0], "blocks": limits.MOST_BLOCKS + 1}, "from 1 to 65,535"),
        ({"args": [{"workspace": limits.MOST_GLOBAL_BYTES}, 0]}, "the limits are 4 GiB and 500"),
    ],
    ids=["blocks", "global memory"],
)
def test_a_request_past_a_limit_is_refused(opcheck, seven_case, variants, kernel, words):
    outcome = opcheck("run", seven_case(variants, entry="behave", **kernel))
    assert outcome.code == 2
    assert words in outcome.err


def test_allocations_are_limited_in_number(opcheck, seven_case, variants, monkeypatch):
    monkeypatch.setattr(host_process, "MOST_ALLOCATIONS", 1)
    outcome = opcheck("run", seven_case(variants, entry="by_pointer", args=tiling(FIELDS)))
    assert outcome.code == 2
    assert "in 2 allocations" in outcome.err


@pytest.fixture
def relu(repo):
    return repo / "examples" / "kernels" / "relu.yaml"


def test_the_trace_lists_each_call_with_its_line_and_bytes(opcheck, relu):
    trace = opcheck("run", relu, "--trace").out.partition("trace of")[2]
    assert "relu.cpp:20  Relu on V: 256 lanes in 2 repeats" in trace
    assert trace.index("reads src bytes 0 to 511") < trace.index("writes dst bytes 0 to 511")


def test_the_flag_replaces_the_file(opcheck, seven_case, variants):
    path = seven_case("missing.cpp", entry="behave", args=["y", 0])
    assert opcheck("run", path, "--kernel", variants).code == 0


def test_the_python_api_runs_kernels(relu):
    (right,) = ascend_opcheck.run_cases(ascend_opcheck.load_cases(relu))
    (wrong,) = ascend_opcheck.load_cases(relu, defines={"FORGET_BARRIER": 1})
    assert (right.status, right.under_test) == ("passed", "kernel")
    assert ascend_opcheck.run_case(wrong).code == "race"


def test_the_pytest_plugin_runs_kernels(pytester, relu):
    command = ["--opcheck", relu, "-p", "no:cacheprovider", "-c", pytester.makeini("[pytest]")]
    pytester.runpytest(*command).assert_outcomes(passed=1)
    result = pytester.runpytest(*command, "--opcheck-define", "FORGET_BARRIER")
    result.assert_outcomes(failed=1)
    result.stdout.fnmatch_lines(["*relu.cpp:24: [[]race[]]*"])
