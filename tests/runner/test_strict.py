"""A pass says what was judged, `--strict` fails the rest, and all three entrances agree."""

import re
from pathlib import Path

import pytest

from ascend_opcheck import OpcheckError, load_cases, run_case, run_cases

PLAIN = "{op: Add, dtype: half, count: 16}"
WARNS = """
op: Abs
dtype: half
count: 16
program: Abs(dst, src, count); Abs(dst, src, 0);
"""
LEFT_OUT = """
op: Relu
dtype: [half, float]
product: [atlas-350, atlas-a2]
count: 100
program: |
  Relu(dst, src, count);
  if constexpr (sizeof(T) == 4) { Truncate<T, RoundMode::CAST_RINT>(src, src, count); }
"""
NEEDS_SCRATCH = """
op: Abs
dtype: half
product: atlas-a2
program: |
  LocalTensor<float> a = bufA.Get<float>();
  LocalTensor<float> b = bufB.Get<float>();
  Abs(dst, src, count);
"""
SKIPPED_ON_A_DEVICE = "{op: IsInf, product: atlas-a2, expect_error: unsupported-product}"
PLUGIN = """
from ascend_opcheck import Tolerance, operator

@operator("StrictScale", dtypes=["half"])
def scale(x, *, factor, offset=0.0):
    return x * factor + offset
"""


@pytest.mark.parametrize("text", [WARNS, LEFT_OUT])
def test_strict_fails_in_every_entrance(opcheck, case_file, pytester, text):
    path = case_file(text)
    Path(path).write_text(text)
    assert opcheck("run", path).code == 0
    strict = opcheck("run", path, "--strict")
    assert strict.code == 1 and re.search(r"rerun: .* --strict", strict.out)
    assert all(run_cases(load_cases(path)))
    assert not any(run_cases(load_cases(path), strict=True))
    assert pytester.runpytest("--opcheck", path).ret == 0
    assert pytester.runpytest("--opcheck", path, "--opcheck-strict").ret == 1


@pytest.mark.parametrize(
    "text",
    [
        WARNS + "expect_warning: no-op",
        "{op: Add, product: all, dtype: [half, bfloat16], count: 16}",
        "{op: Add, product: [atlas-350, atlas-a2], dtype: all, count: 16}",
    ],
)
def test_strict_passes_expected_warnings_and_what_all_leaves_out(opcheck, case_file, text):
    assert opcheck("run", case_file(text), "--strict").code == 0


def test_a_typed_combination_is_named_with_the_reason(opcheck, case_file):
    path = case_file(LEFT_OUT)
    assert re.search(r"left out: relu-atlas-a2-float-n100: .*Truncate", opcheck("run", path).out)
    document = opcheck("run", path, "--format", "json", "-k", "atlas-a2").json
    (named,) = document["left_out_details"]
    assert named["id"] == "relu-atlas-a2-float-n100"
    assert named["reason"]["code"] == "unsupported-product"


def test_pytest_says_what_a_pass_left_out(pytester):
    pytester.makefile(".yaml", a=LEFT_OUT, b=WARNS)
    result = pytester.runpytest("--opcheck")
    result.stdout.fnmatch_lines(["*left out: relu-atlas-a2-float-n100*", "*[[]no-op[]]*"])


def test_dropped_edges_are_named_with_the_largest_count_that_fits(opcheck, case_file):
    path = case_file(NEEDS_SCRATCH)
    (dropped,) = opcheck("run", path, "--format", "json").json["dropped_counts"]
    largest = dropped["largest_count"]
    assert 32640 in dropped["counts"] and 256 < largest < min(dropped["counts"])
    assert re.search(rf"dropped: abs: .*32640.* {largest}", opcheck("run", path).out)
    assert opcheck("run", case_file(NEEDS_SCRATCH + f"count: {largest}")).code == 0
    assert opcheck("run", case_file(NEEDS_SCRATCH + f"count: {largest + 1}")).code == 1


def test_edges_past_a_fixed_length_are_named(opcheck, case_file):
    path = case_file("{op: Abs, dtype: half, length: 200}")
    (dropped,) = opcheck("run", path, "--format", "json").json["dropped_counts"]
    assert dropped["counts"][0] == 256 and dropped["largest_count"] == 200


@pytest.mark.parametrize(
    "text", [NEEDS_SCRATCH + "count: 16", "{op: Abs, dtype: half, count: 16, length: 200}"]
)
def test_audit_advises_only_counts_that_run(opcheck, case_file, text):
    faults = opcheck("audit", case_file(text), "--format", "json").json["faults"]
    advice = re.findall(r"(?:such as|at least) (\d+)", " ".join(each["remedy"] for each in faults))
    assert advice
    for count in set(advice):
        assert opcheck("run", case_file(text.replace("count: 16", f"count: {count}"))).code == 0


@pytest.mark.parametrize(
    ("text", "keywords", "cause"),
    [
        (PLAIN, {"command": ""}, "is empty"),
        (PLAIN, {"dumps": ""}, "is empty"),
        (PLAIN, {"command": "true", "dumps": "."}, "cannot be used together"),
        (PLAIN, {"command": "true", "timeout": 0}, "timeout"),
        (PLAIN, {"command": "true", "timeout": float("nan")}, "timeout"),
        (SKIPPED_ON_A_DEVICE, {"command": "true"}, "every selected case is skipped"),
    ],
)
def test_every_entrance_refuses_the_same(opcheck, pytester, text, keywords, cause):
    path = pytester.makefile(".yaml", a=text)
    flags = [f"{key.replace('command', 'exec')}={value}" for key, value in keywords.items()]
    refused = opcheck("run", path, *(f"--{flag}" for flag in flags))
    assert refused.code == 2 and cause in refused.out + refused.err
    with pytest.raises(OpcheckError, match=cause):
        run_cases(load_cases(path), **keywords)
    result = pytester.runpytest("--opcheck", path, *(f"--opcheck-{flag}" for flag in flags))
    assert result.ret == pytest.ExitCode.USAGE_ERROR and cause in result.stderr.str()


@pytest.mark.parametrize(
    "keywords",
    [{"command": ["true"]}, {"jobs": -1}, {"jobs": "2"}, {"command": "true", "timeout": "5"}],
)
def test_python_arguments_of_the_wrong_kind_are_refused(opcheck, case_file, keywords):
    (case,) = load_cases(case_file(PLAIN))
    with pytest.raises(OpcheckError):
        run_case(case, **keywords)


def test_no_cases_at_all_are_refused():
    with pytest.raises(OpcheckError, match="no case"):
        run_cases([])


@pytest.mark.parametrize(
    ("params", "warnings"),
    [("{factor: 3}", ["default-dropped"]), ("{factor: 3, offset: 0}", [])],
)
def test_params_that_drop_a_default_warn(opcheck, case_file, params, warnings):
    Path("ops.py").write_text(PLUGIN)
    path = case_file(
        f"""
        op: StrictScale
        count: 128
        params: {{factor: 2, offset: 0.5}}
        cases:
          - params: {params}
        """
    )
    (case,) = opcheck("run", path, "--plugin", "ops.py", "--format", "json").json["cases"]
    assert case["warnings"] == warnings
    assert all("offset" in each["message"] for each in case["warning_details"])


def test_an_empty_product_is_refused_and_not_ignored(opcheck, pytester):
    path = pytester.makefile(".yaml", a=PLAIN)
    assert opcheck("run", path, "--product=").code == 2
    with pytest.raises(OpcheckError):
        load_cases(path, product="")
    assert pytester.runpytest("--opcheck", path, "--opcheck-product=").ret != 0


def test_junit_says_what_a_pass_left_out(opcheck, case_file):
    assert opcheck("run", case_file(LEFT_OUT), "--junit", "r.xml").code == 0
    assert "<system-out>left out: relu-atlas-a2-float-n100" in Path("r.xml").read_text()


def test_pytest_says_that_elements_were_not_judged(pytester):
    pytester.makefile(".yaml", a="{op: Abs, dtype: half, count: 16, length: 32}")
    pytester.runpytest("--opcheck").stdout.fnmatch_lines(["not judged: abs: *dst*"])


def test_a_needless_timeout_is_refused_as_a_flag_but_not_in_python(opcheck, pytester):
    """Programs written against 0.1.0 may pass one whether or not they have a command."""
    path = pytester.makefile(".yaml", a=PLAIN)
    assert opcheck("run", path, "--timeout=5").code == 2
    result = pytester.runpytest("--opcheck", path, "--opcheck-timeout=5")
    assert result.ret == pytest.ExitCode.USAGE_ERROR
    assert all(run_cases(load_cases(path), timeout=5))


@pytest.mark.parametrize("command", ["golden", "audit"])
def test_other_commands_say_what_was_left_out_as_run_does(opcheck, case_file, command):
    def said(name):
        lines = opcheck(name, case_file(LEFT_OUT)).out.splitlines()
        document = opcheck(name, "a.yaml", "--format", "json").json
        left_out = [line for line in lines if line.startswith("left out")]
        return left_out, document["left_out"], document["left_out_details"]

    assert all(said(command))
    assert said(command) == said("run")
