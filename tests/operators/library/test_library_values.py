"""The library's references: against MPFR, against PyTorch along any axis, and read in pieces."""

import math

import gmpy2
import numpy as np
import pytest
from oracle.library_formulas import ELEMENTWISE, ON_ROWS

from ascend_opcheck.cases.inputs.draws import mixed, uniform_floats
from ascend_opcheck.cases.inputs.streams import Stream
from ascend_opcheck.device.products import DEFAULT_PRODUCT, product_named
from ascend_opcheck.numerics.dtypes import BFLOAT16, FLOAT, HALF
from ascend_opcheck.numerics.rounding import decode_wide, encode
from ascend_opcheck.numerics.sources import ArraySource
from ascend_opcheck.operators.computation import Computation
from ascend_opcheck.operators.definition import Settings
from ascend_opcheck.operators.library import OPERATORS, slabs
from ascend_opcheck.operators.registry import operator_named

FLOATS = (HALF, BFLOAT16, FLOAT)
ALONG_DIM = ["Softmax", "LogSoftmax", "CumSum", "SwiGlu"]
REDUCTIONS = ["ReduceSum", "ReduceMean", "ReduceMax", "ReduceMin", "ArgMax"]
ELEMENTWISE_VARIANTS = [
    *((name, {}) for name in ELEMENTWISE),
    ("Gelu", {"approximate": "tanh"}),
    ("Softplus", {"beta": 2.5, "threshold": 3.0}),
    ("LeakyRelu", {"negative_slope": -0.3}),
    ("Elu", {"alpha": 1.7}),
    ("Clamp", {"min": 0.3, "max": -0.1}),
]


def drawn(shape, dtype=FLOAT, key=0):
    return Stream(uniform_floats(key, dtype, -6, 6), dtype, math.prod(shape), shape)


def given(values, dtype=FLOAT):
    values = np.array(values, np.float64)
    return ArraySource(encode(values.ravel(), dtype), dtype, values.shape)


def whole(source):
    values = decode_wide(source.read(0, source.count), source.dtype)
    return values if source.shape is None else values.reshape(source.shape)


def results(name, *inputs, product=DEFAULT_PRODUCT, **params):
    operator, x = operator_named(name), inputs[0]
    settings = Settings(
        product=product,
        dtype=x.dtype,
        dst_dtype=dict(operator.type_pairs)[x.dtype],
        count=x.count,
        params={**operator.params, **operator.example_params, **params},
    )
    sources = {each.name: source for each, source in zip(operator.inputs, inputs, strict=True)}
    dtypes = {each.name: each.dtype(settings) for each in operator.outputs}
    return operator.reference(Computation(operator, settings, sources, dtypes))


def inputs_for(name, shape, dtype=FLOAT):
    weights = range(1, len(operator_named(name).inputs))
    return [drawn(shape, dtype), *(drawn(shape[-1:], dtype, key) for key in weights)]


def assert_correctly_rounded(result, exact):
    """Either neighbour is allowed for a value that is a tie as far as float64 can tell."""
    exact, got = np.array([float(value) for value in exact]), whole(result).ravel()
    if not result.dtype.is_float:
        np.testing.assert_array_equal(got, exact)
        return
    inner, outer = (
        decode_wide(encode(exact * factor, result.dtype), result.dtype)
        for factor in (1 - 2.0**-40, 1 + 2.0**-40)
    )
    np.testing.assert_array_equal(got, np.where(got == inner, inner, outer))


def check_elementwise(name, params, x):
    operator = operator_named(name)
    params = {**operator.params, **operator.example_params, **params}
    with gmpy2.context(precision=256), np.errstate(over="ignore"):
        exact = [ELEMENTWISE[name](gmpy2.mpfr(value), **params) for value in whole(x).tolist()]
        assert_correctly_rounded(results(name, x, **params)["y"], exact)


def test_every_operator_has_a_formula():
    assert {each.name for each in OPERATORS} == {*ELEMENTWISE, *ON_ROWS, "Transpose"}


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize(("name", "params"), ELEMENTWISE_VARIANTS)
def test_elementwise_goldens_are_correctly_rounded(name, params, dtype):
    bits = [mixed(1, dtype)(0, 100), dtype.array([dtype.infinity, dtype.quiet_nan, dtype.sign_bit])]
    check_elementwise(name, params, ArraySource(np.concatenate(bits), dtype))


@pytest.mark.slow
@pytest.mark.parametrize("dtype", [HALF, BFLOAT16])
@pytest.mark.parametrize(("name", "params"), ELEMENTWISE_VARIANTS)
def test_every_16_bit_input_is_correctly_rounded(name, params, dtype):
    check_elementwise(name, params, ArraySource(np.arange(1 << 16, dtype=np.uint16), dtype))


@pytest.mark.parametrize("dtype", FLOATS)
@pytest.mark.parametrize("name", ON_ROWS)
def test_row_goldens_are_correctly_rounded(name, dtype):
    inputs = inputs_for(name, (3, 74), dtype)
    with gmpy2.context(precision=256):
        to_mpfr = np.vectorize(gmpy2.mpfr, otypes=[object])
        rows, *weights = (to_mpfr(whole(each)).tolist() for each in inputs)
        exact = [ON_ROWS[name](row, *weights) for row in rows]
    for output, result in results(name, *inputs).items():
        assert_correctly_rounded(result, [value for row in exact for value in row[output]])


def assert_as_torch(name, shape, **params):
    torch = pytest.importorskip("torch")
    from oracle.torch_operators import TORCH

    inputs = inputs_for(name, shape)
    theirs = TORCH[name](*(torch.from_numpy(whole(each)) for each in inputs), **params)
    ours = results(name, *inputs, **params)["y"]
    assert ours.shape == tuple(theirs.shape)
    np.testing.assert_allclose(whole(ours), theirs.numpy(), rtol=1e-7, atol=1e-12)


@pytest.mark.parametrize("shape", [(4,), (2, 6), (4, 2, 6), (2, 4, 2, 6), (0, 4), (2, 0, 4)])
@pytest.mark.parametrize("name", ALONG_DIM + REDUCTIONS)
def test_any_dim_gives_torchs_shape_and_values(name, shape):
    for dim in range(-len(shape), len(shape)):
        if shape[dim] == 0 and name in ("ReduceMax", "ReduceMin", "ArgMax"):
            continue
        assert_as_torch(name, shape, dim=dim)
        if name in REDUCTIONS:
            assert_as_torch(name, shape, dim=dim, keepdim=True)


@pytest.mark.parametrize("name", ["Softmax", "CumSum", "ReduceSum", "ArgMax"])
def test_a_scalar_is_one_row_of_one(name):
    assert_as_torch(name, ())


@pytest.mark.parametrize("shape", [(5,), (2, 3), (2, 3, 4, 5), (3, 0, 2)])
def test_transpose_swaps_any_two_axes(shape):
    for dim0 in range(-len(shape), len(shape)):
        for dim1 in range(len(shape)):
            assert_as_torch("Transpose", shape, dim0=dim0, dim1=dim1)


@pytest.mark.parametrize("shape", [(0, 8), (3, 0)])
@pytest.mark.parametrize("name", ["RmsNorm", "LayerNorm"])
def test_the_norms_take_empty_tensors(name, shape):
    outputs = results(name, *inputs_for(name, shape))
    assert whole(outputs["y"]).shape == shape
    np.testing.assert_array_equal(whole(outputs["rstd"]), np.full((shape[0], 1), np.nan))


@pytest.mark.parametrize(
    ("name", "params"),
    [("LayerNorm", {}), ("Softmax", {"dim": 1}), ("ReduceSum", {"dim": 0}), ("Transpose", {})],
)
def test_any_piece_is_the_same_as_that_part_of_the_whole(name, params, monkeypatch):
    inputs = inputs_for(name, (23, 3, 5))
    expected = {key: whole(each).ravel() for key, each in results(name, *inputs, **params).items()}
    monkeypatch.setattr(slabs, "CHUNK", 32)
    monkeypatch.setattr("ascend_opcheck.operators.library.row_operator.CHUNK", 32)
    for key, result in results(name, *inputs, **params).items():
        for start in reversed(range(0, result.count, 7)):
            stop = min(start + 50, result.count)
            piece = decode_wide(result.read(start, stop), result.dtype)
            np.testing.assert_array_equal(piece, expected[key][start:stop])


def test_only_the_rows_that_are_read_are_computed():
    sizes, rule = [], uniform_floats(0, FLOAT, -1, 1)

    def counting(start, stop):
        sizes.append(stop - start)
        return rule(start, stop)

    y = results("Softmax", Stream(counting, FLOAT, 1 << 34, (1 << 24, 1024)))["y"]
    assert decode_wide(y.read(1 << 33, (1 << 33) + 1024), FLOAT).sum() == pytest.approx(1)
    assert sum(sizes) == slabs.CHUNK


@pytest.mark.parametrize("name", ["ReduceMax", "ReduceMin"])
def test_an_extreme_of_both_zeros_is_the_same_on_every_processor(name):
    x = given([[0.0, -0.0] * 40, [-0.0, 0.0] * 40])
    assert results(name, x)["y"].read(0, 2).tolist() == [0, 0]


def test_every_computed_nan_has_the_same_bits():
    x = given([[np.inf, 1], [-np.nan, 1], [-np.inf, -np.inf]], HALF)
    assert set(results("Softmax", x)["y"].read(0, 6).tolist()) == {0x7FFF}


def test_a_nan_is_the_extreme_of_its_row():
    x = given([1, np.nan, 3, np.nan])
    assert np.isnan(whole(results("ReduceMax", x)["y"]))
    assert np.isnan(whole(results("ReduceMin", x)["y"]))
    assert whole(results("ArgMax", x)["y"]) == 1


def test_a_quantiser_sends_ties_to_even_and_a_zero_row_to_zeros():
    outputs = results("DynamicQuant", given([[-254, 1, 3, -5], [0, 0, 0, 0]]))
    assert whole(outputs["y"]).tolist() == [[-127, 0, 2, -2], [0, 0, 0, 0]]
    assert whole(outputs["scale"]).tolist() == [2, 0]


def test_half_saturates_on_a_product_that_has_no_infinity():
    x = given([20, -20], HALF)
    assert whole(results("Sinh", x)["y"]).tolist() == [np.inf, -np.inf]
    saturated = results("Sinh", x, product=product_named("atlas-inference"))["y"]
    assert whole(saturated).tolist() == [65504, -65504]
