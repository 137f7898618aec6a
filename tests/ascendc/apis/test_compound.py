"""The multiply-adds, the forms of Relu and the scaled Cast, against exact arithmetic."""

import math
import random

import pytest
from oracle.catalogue import A2, EDGE, INFERENCE, NEWEST, TRAINING
from oracle.exact import FORMATS
from oracle.meaning import Oracle
from snippet.harness import Run, broken_rule

COUNT = 150


def noise(seed):
    generator = random.Random(seed)
    return [generator.uniform(-4, 4) for _ in range(COUNT)]


def bits(run, name):
    return run.variables[name].bits.tolist()


def exact_multiply_add(source, result, is_fused):
    def lane(a, b, addend):
        product = FORMATS[source].value(a) * FORMATS[source].value(b)
        if not is_fused:
            product = FORMATS[result].value(FORMATS[result].pattern(product))
        addend = FORMATS[result].value(addend)
        return FORMATS[result].pattern(product + addend)

    return lane


@pytest.mark.parametrize("product", [A2, NEWEST])
@pytest.mark.parametrize(
    ("source", "result"), [("half", "half"), ("float", "float"), ("half", "float")]
)
@pytest.mark.parametrize(
    "call", ["MulAddDst(dst, a, b, 150);", "Axpy(dst, a, b.GetValue(0), 150);"]
)
def test_adding_a_product_to_the_destination(product, source, result, call):
    factors = noise(2) if "Mul" in call else [0.3] * COUNT
    run = Run(None, product, a=(source, noise(1)), b=(source, factors), dst=(result, noise(3)))
    lane = exact_multiply_add(source, result, product == NEWEST)
    expected = list(map(lane, bits(run, "a"), bits(run, "b"), bits(run, "dst")))
    assert bits(run.run(call), "dst") == expected


@pytest.mark.parametrize("product", [A2, NEWEST])
@pytest.mark.parametrize("dtype", ["half", "float"])
@pytest.mark.parametrize("api", ["FusedMulAdd", "MulAddRelu", "FusedMulAddRelu"])
def test_multiplying_the_destination(product, dtype, api):
    run = Run(None, product, a=(dtype, noise(1)), b=(dtype, noise(2)), dst=(dtype, noise(3)))
    lane = exact_multiply_add(dtype, dtype, product == NEWEST)
    expected = list(map(lane, bits(run, "a"), bits(run, "dst"), bits(run, "b")))
    if "Relu" in api:
        expected = list(map(Oracle("Relu", dtype), expected))
    assert bits(run.run(f"{api}(dst, a, b, {COUNT});"), "dst") == expected


def test_a_fused_sum_is_rounded_once():
    # The product is a tie of float, and the addend is too small for float64 to keep.
    factor = ("float", [1 + 2**-12] * 2)
    run = Run("MulAddDst(dst, a, a, 2);", a=factor, dst=("float", [2**-80, -(2**-80)]))
    assert run["dst"] == [1 + 2**-11 + 2**-23, 1 + 2**-11]


def test_a_half_product_saturates_before_it_is_added():
    given = {"a": ("half", [60000]), "dst": ("half", [-32000])}
    assert Run("Axpy(dst, a, (half)2, 1);", INFERENCE, **given)["dst"] == [33504]


def test_a_destination_that_stands_still_accumulates():
    text = "MulAddDst(dst, a, a, 2, 3, {1, 1, 1, 0, 1, 1});"
    run = Run(text, A2, a=("float", range(18)), dst=("float", [100, 200]))
    assert run["dst"] == [100 + 0 + 64 + 256, 200 + 1 + 81 + 289]


def test_a_destination_that_was_never_written_stays_undefined():
    assert Run("Axpy(dst, a, 2.0f, 1);", a=("float", [1]), dst=("float", 1))["dst"] == [None]


@pytest.mark.parametrize("dtype", ["half", "float", "int16"])
@pytest.mark.parametrize("step", ["Add", "Sub"])
def test_relu_of_a_sum_or_difference(dtype, step):
    a, b = (
        (dtype, [round(9 * x) / (1 if dtype == "int16" else 7) for x in noise(n)]) for n in (1, 2)
    )
    run = Run(f"{step}Relu(dst, a, b, {COUNT});", A2, a=a, b=b, dst=(dtype, COUNT))
    sums = map(Oracle(step, dtype), bits(run, "a"), bits(run, "b"))
    assert bits(run, "dst") == list(map(Oracle("Relu", dtype), sums))


def test_leaky_relu_multiplies_whatever_has_a_sign():
    x = ("half", [3, -3, math.inf, -65504, 0.0, -0.0])
    run = Run("LeakyRelu(x, x, (half)-2, 6);", A2, x=x)
    assert run["x"][:4] == [3, 6, math.inf, math.inf]
    assert bits(run, "x")[4:] == [0, 0]


CAST = "Cast(dst, src, RoundMode::CAST_NONE, 4);"
INTEGERS = {"src": ("int32", [3, -8196, 200000, 300000]), "dst": ("half", 4)}


@pytest.mark.parametrize(
    ("product", "last"), [(NEWEST, math.inf), (A2, math.inf), (INFERENCE, 65504)]
)
def test_cast_from_int32_to_half_applies_the_scale(product, last):
    run = Run("SetDeqScale((half)0.25);" + CAST, product, **INTEGERS)
    assert run["dst"] == [0.75, -2048, 49984, last]


def test_cast_from_int32_to_half_without_a_scale():
    assert Run(CAST, EDGE, **INTEGERS)["dst"] == [3, -8192, 65504, 65504]
    assert broken_rule(CAST, product=A2, **INTEGERS) == "unsupported-dtype"
    assert broken_rule(CAST, product=TRAINING, **INTEGERS) == "unsupported-dtype"
    assert broken_rule("SetDeqScale((half)1);", product=EDGE) == "unsupported-product"


def test_a_widening_call_cannot_work_in_place():
    text = "Axpy(x, x.ReinterpretCast<half>(), (half)1, 64);"
    assert broken_rule(text, x=("float", [0] * 64)) == "overlap"
