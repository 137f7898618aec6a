"""`op: NAME` alone is a fair and a strong test: right kernels pass it, and planted faults fail."""

from contextlib import contextmanager

import numpy as np
import pytest
from oracle.float32_kernels import RIGHT, WRONG

from ascend_opcheck import load_cases, run_cases
from ascend_opcheck.cases.expected import expected_values
from ascend_opcheck.numerics.rounding import decode, encode, encode_integers
from ascend_opcheck.numerics.sources import ArraySource
from ascend_opcheck.operators.library import OPERATORS
from ascend_opcheck.runner.judge import judge
from ascend_opcheck.subjects.subject import DeviceSubject, Outcome, Output, Parts, WorkOptions

DTYPES = {"half", "bfloat16", "float"}
IN_TORCH = [operator.name for operator in OPERATORS if operator.name != "DynamicQuant"]


class Float32Kernel(DeviceSubject):
    """Widens the inputs to float32 for a function, and rounds its results to the outputs' types."""

    def __init__(self, function):
        self.function = function

    @contextmanager
    def run(self, expected, options):
        case = expected.case
        inputs = [
            decode(source.read(0, source.count), source.dtype).reshape(source.shape)
            for source in (expected.inputs[each.name] for each in case.operator.inputs)
        ]
        with np.errstate(all="ignore"):
            results = self.function(*inputs, **case.operator.example_params)
        outputs = {}
        results = results if isinstance(results, tuple) else (results,)
        for name, result in zip(case.outputs, results, strict=True):
            dtype = case.tensors[name].dtype
            assert result.dtype == np.float32 or not dtype.is_float
            to_bits = encode if dtype.is_float else encode_integers
            outputs[name] = Output(ArraySource(to_bits(np.ravel(result), dtype), dtype))
        yield Parts.whole(Outcome(outputs))


@pytest.fixture
def cases_of(case_file, tmp_path):
    def load(name, keys=""):
        params = "params: {min: -1, max: 1}\n" if name == "Clamp" else ""
        text = f"version: 1\nop: {name}\n{params}cases:\n  - {{name: a, {keys}}}\n"
        return load_cases(tmp_path / case_file(text))

    return load


def status(case, function):
    """The judge's verdict alone: finding the cause of each failure would take far longer."""
    subject, expected, options = Float32Kernel(function), expected_values(case), WorkOptions()
    with subject.run(expected, options) as parts:
        judgement = judge(subject, expected, parts, options)
    assert [check.output for check in judgement.checks] == list(case.outputs)
    return "failed" if judgement.failure else "passed"


SIZES = [
    pytest.param("shape: [7, 34]", id="one-shape"),
    pytest.param("", id="edges", marks=pytest.mark.slow),
]


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("kernel", RIGHT)
def test_a_plain_float32_kernel_passes(cases_of, kernel, sizes):
    cases = cases_of(kernel.split("-")[0], sizes)
    assert {case.settings.dtype.name for case in cases} == DTYPES
    assert [case.id for case in cases if status(case, RIGHT[kernel]) != "passed"] == []


def assert_torch_passes(name, cases):
    pytest.importorskip("torch")
    from oracle.torch_operators import TORCH

    assert {case.settings.dtype.name for case in cases} == DTYPES
    results = run_cases(cases, call=TORCH[name], torch="cpu")
    assert [result.id for result in results if result.status != "passed" or result.warnings] == []


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("name", IN_TORCH)
def test_pytorch_passes(cases_of, name, sizes):
    # PyTorch's rms_norm does not return rstd.
    outputs = "outputs: [y], " if name == "RmsNorm" else ""
    assert_torch_passes(name, cases_of(name, outputs + sizes))


@pytest.mark.slow
@pytest.mark.parametrize(
    ("name", "keys"),
    [
        *((name, "params: {dim: 0}") for name in ("Softmax", "LogSoftmax", "CumSum", "ReduceMean")),
        ("ReduceSum", "shape: [[3, 70, 5], [2, 0, 3], [0, 4]], params: {dim: 1, keepdim: true}"),
        ("ArgMax", "shape: [3, 70, 5], sweep: {dim: [0, 1, 2]}"),
        ("SwiGlu", "shape: [4, 70, 6], sweep: {dim: [0, 1, 2]}"),
        ("Transpose", "shape: [3, 70, 5], sweep: {dim0: [0, 1, 2]}"),
        ("LayerNorm", "sweep: {eps: [1.0e-12, 0.1]}"),
        ("Gelu", "params: {approximate: tanh}"),
        ("Softplus", "sweep: {beta: [0.1, 4], threshold: [5, 20]}"),
        ("Elu", "params: {alpha: 30}"),
        ("LeakyRelu", "params: {negative_slope: 0.2}"),
    ],
)
def test_pytorch_passes_with_other_parameters(cases_of, name, keys):
    assert_torch_passes(name, cases_of(name, keys))


@pytest.mark.parametrize("sizes", SIZES)
@pytest.mark.parametrize("kernel", WRONG)
def test_a_planted_fault_fails_in_every_type(cases_of, kernel, sizes):
    cases = cases_of(kernel.split("-")[0], sizes)
    for dtype in DTYPES:
        of_type = [case for case in cases if case.settings.dtype.name == dtype]
        assert any(status(case, WRONG[kernel]) == "failed" for case in of_type), dtype


@pytest.mark.parametrize("kernel", [name for name in WRONG if name.endswith("dropped_tail")])
def test_a_dropped_tail_fails_even_in_a_long_row_of_bfloat16(cases_of, kernel):
    ordinary = cases_of(kernel.split("-")[0], "dtype: bfloat16, shape: [1, 20001]")[0]
    assert status(ordinary, WRONG[kernel]) == "failed"


@pytest.mark.parametrize("name", ["ReduceSum", "ReduceMean", "LayerNorm", "LogSoftmax"])
def test_the_tolerance_follows_the_users_own_inputs(cases_of, name):
    (case,) = cases_of(name, "dtype: float, shape: [400, 30], inputs: {x: {normal: [0, 1.0e+5]}}")
    assert status(case, RIGHT[f"{name}-backwards"]) == "passed"
    assert status(case, WRONG[f"{name}-dropped_tail"]) == "failed"


def test_a_users_own_range_gets_no_special_values(cases_of):
    (case,) = cases_of("RmsNorm", "dtype: float, shape: [4, 30], inputs: {x: {uniform: [1, 2]}}")
    x = decode(case.tensors["x"].values.read(0, 120), case.settings.dtype)
    assert ((x >= 1) & (x <= 2)).all()


def test_a_share_of_inexact_elements_catches_a_cast_that_truncates(cases_of):
    def truncating(x):
        return (np.tanh(x).view(np.uint32) & 0xFFFF0000).view(np.float32)

    keys = "dtype: bfloat16, count: 1000, tolerance: {ulp: 1, max_inexact_ratio: 0.1}"
    ordinary = cases_of("Tanh", keys)[0]
    assert status(ordinary, np.tanh) == "passed"
    assert status(ordinary, truncating) == "failed"


def test_one_huge_row_does_not_excuse_the_others(cases_of):
    values = "[1.0e+30, 1.0e+30, 1, 2, 3, 4]"
    (case,) = cases_of("ReduceSum", f"dtype: float, shape: [3, 2], inputs: {{x: {values}}}")
    assert status(case, lambda x: x.sum(-1)) == "passed"
    assert status(case, lambda x: x.sum(-1) + 1) == "failed"


@pytest.mark.parametrize("name", ["Softmax", "RmsNorm", "ReduceSum"])
def test_a_product_whose_half_saturates_is_given_only_finite_inputs(cases_of, name):
    for case in cases_of(name, "product: atlas-inference, dtype: half, shape: [7, 34]"):
        x = case.tensors["x"].values
        assert np.isfinite(decode(x.read(0, x.count), x.dtype)).all()
