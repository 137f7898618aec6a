import ml_dtypes
import numpy as np
import pytest

import ascend_opcheck
from ascend_opcheck import (
    Device,
    DeviceError,
    OpcheckError,
    assert_matches,
    compare,
    load_cases,
    run_case,
)


def test_the_public_names_are_few_and_all_there():
    assert sorted(name for name in ascend_opcheck.__all__ if getattr(ascend_opcheck, name)) == [
        "Case",
        "CaseResult",
        "Comparison",
        "Device",
        "DeviceError",
        "OpcheckError",
        "Tolerance",
        "__version__",
        "assert_matches",
        "compare",
        "load_cases",
        "operator",
        "run_case",
        "run_cases",
    ]


@pytest.mark.parametrize(
    "kind", [np.float16, ">f4", ml_dtypes.bfloat16, ml_dtypes.float8_e5m2, np.int8]
)
def test_arrays_of_any_layout(kind):
    expected = np.array([[1, 2], [3, 4]]).astype(kind)
    actual = np.asfortranarray(np.array([[1, 2], [-3, 4]]).astype(kind))
    result = compare(actual, expected)
    assert (bool(result), result.first_mismatch, result.worst[0].actual.text[:2]) == (
        False,
        2,
        "-3",
    )
    assert compare(np.asfortranarray(expected), expected)


def test_torch_tensors():
    torch = pytest.importorskip("torch")
    tensor = torch.tensor([[1.5, 2], [3, 4]], dtype=torch.bfloat16, requires_grad=True).T
    assert compare(tensor, np.array([[1.5, 3], [2, 4]], ml_dtypes.bfloat16))
    assert not compare(tensor, tensor + 1)
    assert compare(tensor[:1, 1], tensor[:1, 1], dtype=torch.bfloat16)


def test_numpy_types_and_integers_are_taken_as_options():
    values = np.arange(100, dtype=np.float32)
    assert compare(values + 1, values, dtype=np.float32, count=np.int64(50)).mismatches == 50


def test_types_are_never_converted_silently():
    assert compare(np.uint16([0x3F80]), np.array([1], ml_dtypes.bfloat16), dtype="bf16")
    for other, options in (
        (np.float16([1]), {}),
        (np.int32([1]), {}),
        (np.float32([1]), {"dtype": "half"}),
    ):
        with pytest.raises(OpcheckError):
            compare(np.float32([1]), other, **options)


def test_assert_matches_raises_the_whole_report():
    assert (
        assert_matches(np.float32([1]), np.nextafter(np.float32([1]), np.float32(2)), ulp=1).max_ulp
        == 1
    )
    with pytest.raises(AssertionError, match=r"(?s)1 of 2 elements differ.*nan \(0x7FC00000\)"):
        assert_matches(np.float32([1, np.nan]), np.float32([1, 2]), rtol=1)


def test_running_cases(case_file, tmp_path):
    case_file(
        "{op: Abs, dtype: half, inputs: {src: [-1]}, cases: [{name: a}, {name: b, expect: {dst: "
        "[2]}}]}"
    )
    results = [run_case(case) for case in load_cases(tmp_path / "a.yaml")]
    assert [(result.status, bool(result)) for result in results] == [
        ("passed", True),
        ("failed", False),
    ]
    assert results[1].outputs["dst"].mismatches == 1


def test_the_device_keeps_its_state_between_runs():
    device = Device("Ascend910B3")
    device.write("x", np.float16([1, 2, 3, 4]))
    device.tensor("y", "half", 128)
    device.run("SetVectorMask<half>(n);", n=3)
    device.run("Add<half, false>(y, x, x, MASK_PLACEHOLDER, 1, {1, 1, 1, 8, 8, 8}); Abs(y, y, 0);")
    assert device.read("y", 3).tolist() == [2, 4, 6]
    assert device.warnings == ["no-op"]
    for misuse, code in (
        (lambda: device.read("y", 4), "uninitialized-read"),
        (lambda: device.run("IsInf(y, x, 4);"), "unsupported-product"),
    ):
        with pytest.raises(DeviceError) as caught:
            misuse()
        assert caught.value.code == code


@pytest.fixture
def project(pytester):
    pytester.makefile(
        ".yaml", good="{op: Abs, dtype: half, count: [1, 2, 3]}", bad="{op: IsInf, dtype: int8}"
    )
    return pytester


@pytest.mark.slow
def test_pytest_collects_case_files_only_when_asked(project):
    project.runpytest_subprocess().assert_outcomes()
    result = project.runpytest_subprocess("--opcheck", "-n", "2")
    result.assert_outcomes(passed=3, failed=1)
    result.stdout.fnmatch_lines(["*unsupported-dtype*"])


@pytest.mark.slow
def test_pytest_options_reach_the_runner(project):
    copying = "cp output/golden.bin output/output.bin"
    options = ("--opcheck", "--opcheck-product", "atlas-a2", "--opcheck-exec")
    project.runpytest_subprocess(*options, copying).assert_outcomes(passed=3, skipped=1)
    project.runpytest_subprocess(*options, "true").assert_outcomes(failed=3, skipped=1)


def test_pytest_reports_an_invalid_file_with_its_place(pytester):
    pytester.makefile(".yaml", typo="op: Abs\ncuont: 1")
    pytester.runpytest_subprocess("--opcheck").stdout.fnmatch_lines(
        ["*typo.yaml:2:1: unknown key*"]
    )
