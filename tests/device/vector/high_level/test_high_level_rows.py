"""SoftMax, the normalisations and the reductions along an axis, against Python's own arithmetic."""

import math
import random
import statistics

import pytest
from oracle.api_calls import Caller, as_value, breaks, values
from snippet.harness import Run

from ascend_opcheck.ascendc.table import CONSTANTS
from ascend_opcheck.ascendc.values import REDUCE_PATTERNS, Struct
from ascend_opcheck.device.rules import NotModelled
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, INT32, UINT8

AR, RA = REDUCE_PATTERNS
PRODUCTS = ["atlas-a2", "atlas-350"]


def struct(name, **fields):
    return Struct(name, {key: as_value(value) for key, value in fields.items()})


def noise(rows, length, seed=1):
    """Eighths, which half holds exactly."""
    generator = random.Random(seed)
    return [[generator.randrange(-32, 32) / 8 for _ in range(length)] for _ in range(rows)]


def padded(rows, pitch, filler=99):
    return [each for row in rows for each in [*row, *[filler] * (pitch - len(row))]]


def close(expected, dtype=FLOAT):
    bound = 1e-3 if dtype is HALF else 3e-7
    return [None if each is None else pytest.approx(each, bound, 1e-7) for each in expected]


@pytest.mark.parametrize("product", PRODUCTS)
@pytest.mark.parametrize(("dtype", "sum_type"), [(FLOAT, FLOAT), (HALF, HALF), (HALF, FLOAT)])
def test_softmax_in_place_ignores_the_padding(product, dtype, sum_type):
    call, rows, width = Caller(product), noise(3, 11), 32 // sum_type.size
    x = call.local(dtype, padded(rows, 16))
    sums, maxima = call.local(sum_type, 3 * width), call.local(sum_type, 3 * width)
    call("SoftMax", x, sums, maxima, x, struct("SoftMaxTiling"), (3, 16, 3, 11))
    shares = [[math.exp(each) / sum(map(math.exp, row)) for each in row] for row in rows]
    assert values(x) == close(padded(shares, 16, None), dtype)
    assert values(maxima) == [max(row) for row in rows for _ in range(width)]
    assert values(sums) == close([1 / max(row) for row in shares for _ in range(width)], sum_type)


def test_an_undefined_element_spoils_its_own_row_and_no_other():
    call = Caller()
    dst, x, scratch = call.local(FLOAT, 16), call.local(FLOAT, 16), call.local(UINT8, [1] * 32)
    call("Duplicate", x, 1.0, 15)
    call("SoftMax", dst, x, scratch, struct("SoftMaxTiling"), (2, 8, 2, 8))
    assert values(dst) == [0.125] * 8 + [None] * 8
    assert values(scratch) == [None] * 32


def test_what_softmax_refuses():
    call, tiling = Caller(), struct("SoftMaxTiling")
    x = call.local(FLOAT, [1] * 32)
    with breaks("unsupported-shape", "[2, 7] with its padding"):
        call("SoftMax", x, x, tiling, (2, 7, 2, 7))
    with breaks("out-of-bounds"):
        call("SoftMax", x, x, tiling, (5, 8, 5, 8))
    with breaks("overlap", "at a shift"):
        call("SoftMax", x.at(8), x, tiling, (2, 8, 2, 8))
    with breaks("overlap"):
        call("SoftMax", x, x, x.reinterpret(UINT8), tiling, (2, 8, 2, 8))
    with pytest.raises(NotModelled, match="shape kept in its tensor"):
        call("SoftMax", x, x, tiling)


def test_layer_norm_gives_the_example_on_its_page():
    call = Caller()
    y, mean, variance = (call.local(FLOAT, size) for size in (64, 8, 8))
    x, gamma, beta = (call.local(FLOAT, range(size)) for size in (64, 8, 8))
    tiling = struct("LayerNormTiling", bLength=1, sLength=8, hLength=8, lastDimValueBack=0.125)
    call("LayerNorm", y, mean, variance, x, gamma, beta, 1e-4, tiling, templates=(FLOAT, True))
    assert values(mean) == [3.5 + 8 * row for row in range(8)]
    assert values(variance) == [5.25] * 8
    assert values(y)[1::8] == pytest.approx([-0.09107912] * 8, abs=2e-6)
    assert values(y)[7::8] == pytest.approx([17.692575] * 8, abs=2e-6)
    assert values(x) == [None] * 64
    with breaks("unsupported-shape", "a length of 0"):
        call("LayerNorm", y, mean, variance, x, gamma, beta, 1e-4, struct("LayerNormTiling"))


@pytest.mark.parametrize("product", PRODUCTS)
@pytest.mark.parametrize("dtype", [HALF, FLOAT])
def test_layer_norm_with_rstd(product, dtype):
    call, rows, (gamma, beta) = Caller(product), noise(3, 11), noise(2, 11, seed=2)
    y, mean, rstd = call.local(dtype, 48), call.local(FLOAT, 3), call.local(FLOAT, 3)
    operands = (
        call.local(dtype, padded(rows, 16)),
        call.local(FLOAT, gamma),
        call.local(FLOAT, beta),
    )
    tiling = struct("LayerNormSeparateTiling", rLength=11)
    call("LayerNorm", y, mean, rstd, *operands, 0.5, (3, 11, 16), tiling)
    means = list(map(statistics.fmean, rows))
    rstds = [(statistics.pvariance(row) + 0.5) ** -0.5 for row in rows]
    expected = [
        [(x - m) * r * g + b for x, g, b in zip(row, gamma, beta, strict=True)]
        for row, m, r in zip(rows, means, rstds, strict=True)
    ]
    assert (values(mean), values(rstd)) == (close(means), close(rstds))
    assert values(y) == close(padded(expected, 16, None), dtype)


@pytest.mark.parametrize(
    ("config", "expected"), [("NORM", 13), ("NOBETA", 6), ("NOGAMMA", 9), ("NOOPT", 2)]
)
def test_normalize_with_and_without_gamma_and_beta(config, expected):
    call = Caller()
    y, rstd = call.local(FLOAT, 8), call.local(FLOAT, 1)
    sources = [call.local(FLOAT, each) for each in ([1], [3], [5] * 8, [3] * 8, [7] * 8)]
    templates = (FLOAT, FLOAT, False, CONSTANTS[f"NLCFG_{config}"].value)
    call("Normalize", y, rstd, *sources, 1.0, (1, 8, 8), templates=templates)
    assert (values(y), values(rstd)) == ([expected] * 8, [0.5])


@pytest.mark.parametrize("product", PRODUCTS)
@pytest.mark.parametrize(("length", "by_counts"), [(32, False), (27, False), (27, True)])
def test_welford_gives_the_mean_and_variance_of_a_row(product, length, by_counts):
    call, (row,) = Caller(product), noise(1, length)
    running = call.local(FLOAT, [0] * 8), call.local(FLOAT, [0] * 8)
    for number, start in enumerate(range(0, length, 8), 1):
        piece = row[start : start + 8]
        x = call.local(FLOAT, padded([piece], 8))
        call("WelfordUpdate", *running, *running, x, (1, 8, len(piece), 1 / number))
    head = length - 24
    counts = [call.local(INT32, [4] * head + [3] * (8 - head))] if by_counts else []
    mean, variance = call.local(FLOAT, 8), call.local(FLOAT, 8)
    para = (4, 8, 4, head, 3, 8 - head, 1 / 8, 1 / length)
    call("WelfordFinalize", mean, variance, *running, *counts, para)
    rest = [0 if product == "atlas-a2" else None] * 7
    assert values(mean) == close([statistics.fmean(row), *rest])
    assert values(variance) == close([statistics.pvariance(row), *rest])


@pytest.mark.parametrize(("is_in_place", "rest"), [(True, [3, 4, 5, 6, 7]), (False, [None] * 5)])
def test_welford_update_gives_the_example_on_its_page(is_in_place, rest):
    call = Caller()
    new = call.local(FLOAT, 8), call.local(FLOAT, 8)
    sources = [call.local(FLOAT, each) for each in (range(8), range(8), [1] * 8)]
    templates = (FLOAT, FLOAT, False, struct("WelfordUpdateConfig", isInplace=is_in_place))
    call("WelfordUpdate", *new, *sources, (1, 8, 3, 0.125), templates=templates)
    assert list(map(values, new)) == [[0.125, 1, 1.875, *rest], [0.875, 1, 2.875, *rest]]


@pytest.mark.parametrize(("product", "pitch"), [("atlas-a2", 16), ("atlas-350", 11)])
@pytest.mark.parametrize("reuses", [False, True])
@pytest.mark.parametrize(
    ("api", "oracle"),
    [("ReduceSum", sum), ("ReduceMax", max), ("ReduceMin", min), ("ReduceMean", statistics.fmean)],
)
def test_reducing_either_axis(product, pitch, reuses, api, oracle):
    rows = noise(5, 11)
    for pattern, groups in [(AR, rows), (RA, list(zip(*rows, strict=True)))]:
        call = Caller(product)
        dst, x = call.local(FLOAT, len(groups) + 1), call.local(FLOAT, padded(rows, pitch))
        call(api, dst, x, (5, 11), True, templates=(FLOAT, pattern, reuses))
        assert values(dst) == close([*map(oracle, groups), None])
        assert values(x)[0] == (None if reuses else rows[0][0])


def test_only_atlas_350_sums_integers_along_an_axis():
    def total(product):
        call = Caller(product)
        dst, x = call.local(INT32, 1), call.local(INT32, [-5, 2, 1])
        call("ReduceSum", dst, x, (1, 3), True, templates=(INT32, AR))
        return values(dst)

    assert total("atlas-350") == [-2]
    with breaks("unsupported-dtype"):
        total("atlas-a2")


def test_a_snippet_can_name_a_pattern_and_a_tiling():
    run = Run(None, "atlas-a2", x=("float", [*range(16)]), y=("float", [0] * 16)).run("""
        uint32_t shape[] = {2, 8};
        SoftMaxTiling tiling;
        ReduceSum<float, AscendC::Pattern::Reduce::AR>(y, x, shape, true);
        SoftMax(y[8], y[8], tiling, {1, 8, 1, 8});
    """)
    assert values(run.variables["y"]) == [28, 92, *[0] * 6, *[0.125] * 8]


@pytest.mark.parametrize("product", ["atlas-a2", "atlas-350"])
def test_welford_update_rounds_each_step(product):
    call = Caller(product)
    running = call.local(FLOAT, [2**25]), call.local(FLOAT, [0])
    call("WelfordUpdate", *running, *running, call.local(FLOAT, [0.5]), (1, 1, 1, 1.0))
    assert values(running[0]) == [0]  # The 0.5 is lost in the subtraction.
