"""The model and the references, each against the exact oracle."""

import random
from dataclasses import replace

import ml_dtypes
import numpy as np
import pytest
from gmpy2 import mpq
from oracle.bench import Trial
from oracle.catalogue import A2, EDGE, INFERENCE, NEWEST, TRAINING, can_saturate, offered
from oracle.exact import FORMATS, to_integer
from oracle.operands import EVERY_16_BIT, pairs, patterned, patterns_of, random_patterns, specials

from ascend_opcheck.operators.registry import operator_named

SHIFTS = ("ShiftLeft", "ShiftRight")
# Found by scanning the floats for results that lie nearest to a tie.
HARD_TO_ROUND = {
    "Rsqrt": [0x403A18E3, 0x4009F038, 0x407FFFFE, 0x3FBA2A39, 0x3FD2208F, 0x3FED3230, 0x3F8A5C86],
    "Exp": [0xC16912CD, 0xBBF0EDF1, 0x377EFF81, 0x38E69CC1, 0x39C6BE5B, 0xB3000000, 0xBAE0E25C],
    "Ln": [0x1F116AB8, 0x3C413D3A, 0x41178FEB, 0x4C5D65A5, 0x4D604EBE, 0x65D890D3, 0x66A8C860],
}


def trials(product, *operands):
    return [
        Trial(*row, product)
        for row in offered(product)
        if tuple(each.name for each in operator_named(row[0]).inputs) == operands
        and row[0] != "GetCmpMask"
    ]


def check_saturating_too(trial, *operands):
    plain = trial.check(*operands)
    if can_saturate(trial.product, trial.op, trial.to):
        saturating = replace(trial, saturate=True)
        expected = None
        if FORMATS[trial.to].is_float:
            expected = list(map(saturating.oracle().settled, plain))
        elif trial.op == "Cast":
            expected = plain
        saturating.check(*operands, expected=expected)


UNARY = trials(NEWEST, "src")
SIXTEEN_BIT = [trial for trial in UNARY if FORMATS[trial.dtype].width == 16]
KEEPING_SUBNORMALS = [Trial(op, "half", "half", None, A2) for op in HARD_TO_ROUND] + [
    Trial(op, "half", "half", None, A2) for op in ("Sqrt", "Reciprocal")
]


@pytest.mark.slow
@pytest.mark.parametrize("trial", SIXTEEN_BIT + KEEPING_SUBNORMALS, ids=str)
def test_every_16_bit_pattern(trial):
    check_saturating_too(trial, EVERY_16_BIT)


@pytest.mark.parametrize("trial", [each for each in UNARY if each not in SIXTEEN_BIT], ids=str)
def test_patterned_operands_of_other_widths(trial):
    check_saturating_too(trial, patterned(trial.dtype) + random_patterns(trial.dtype, 1000, 2))


@pytest.mark.parametrize("trial", trials(NEWEST, "src0", "src1"), ids=str)
def test_two_tensors(trial):
    check_saturating_too(trial, *pairs(trial.dtype))


@pytest.mark.parametrize(
    "trial", [each for each in trials(NEWEST, "src", "scalar") if each.op not in SHIFTS], ids=str
)
def test_tensor_and_scalar(trial):
    values = specials(trial.dtype) + random_patterns(trial.dtype, 20, 3)
    for scalar in specials(trial.dtype):
        check_saturating_too(trial, values, scalar)


@pytest.mark.parametrize(
    "trial", [each for each in trials(NEWEST, "src", "scalar") if each.op in SHIFTS], ids=str
)
def test_every_shift_amount(trial):
    values = specials(trial.dtype) + random_patterns(trial.dtype, 60, 4)
    for places in (*range(FORMATS[trial.dtype].width + 3), 127):
        trial.check(values, places)


@pytest.mark.parametrize("product", [A2, EDGE, INFERENCE, TRAINING])
def test_older_products_on_special_values(product):
    for trial in trials(product, "src"):
        check_saturating_too(trial, specials(trial.dtype) + random_patterns(trial.dtype, 200, 5))
    for trial in trials(product, "src0", "src1"):
        check_saturating_too(trial, *pairs(trial.dtype, 100))
    for trial in trials(product, "src", "scalar"):
        form = FORMATS[trial.dtype]
        for scalar in (0, 1, form.width) if trial.op in SHIFTS else specials(trial.dtype)[::5]:
            check_saturating_too(trial, specials(trial.dtype), scalar)


@pytest.mark.parametrize("trial", trials(NEWEST, "src0", "src1", "condition"), ids=str)
def test_where_moves_bits_for_any_non_zero_condition(trial):
    first, second = pairs(trial.dtype, 100)
    condition = random.Random(0).choices((0, 0, 0, 1, 2, 0x80, 0xFF), k=len(first))
    for sources in ((first, second), (first, second[-1]), (first[-1], second), (first[-1], 0)):
        trial.check(*sources, condition)


@pytest.mark.parametrize("trial", trials(NEWEST, "scalar"), ids=str)
def test_duplicate_moves_bits(trial):
    for pattern in specials(trial.dtype):
        trial.check(pattern)


@pytest.mark.parametrize("op", HARD_TO_ROUND)
@pytest.mark.parametrize("product", [NEWEST, A2])
def test_floats_that_are_hard_to_round(op, product):
    near = [pattern + step for pattern in HARD_TO_ROUND[op] for step in (-1, 0, 1)]
    Trial(op, "float", product=product).check(near)


def test_the_hard_floats_defeat_rounding_from_double():
    patterns = np.array(HARD_TO_ROUND["Ln"], np.uint32)
    twice = np.log(patterns.view(np.float32).astype(np.float64)).astype(np.float32)
    assert twice.view(np.uint32).tolist() != Trial("Ln", "float").on_oracle(HARD_TO_ROUND["Ln"])


@pytest.mark.parametrize("product", [NEWEST, A2])
def test_exp_at_the_ends_of_its_range(product):
    ends = patterns_of("float", 88.72284, -87.33655, -88, -103.27893, -103.97208)
    trial = Trial("Exp", "float", product=product)
    trial.check([end + step for end in ends for step in range(-40, 41)])
    assert (trial.check([ends[2]]) == [0]) == (product == NEWEST)


@pytest.mark.parametrize(
    ("trial", "operands", "results"),
    [
        (Trial("Truncate", "half", mode="none"), [[0.5, 3.5, -4.5]], [0, 4, -4]),
        (Trial("Truncate", "half", mode="round"), [[0.5, 4.5, -4.5]], [1, 5, -5]),
        (Trial("Truncate", "float", mode="trunc"), [[-0.25, 7.9]], [-0.0, 7]),
        (Trial("Truncate", "half", None, "ceil", saturate=True), [["nan", "-inf"]], [0, -65504]),
        (Trial("Round", "float"), [[4.5, 5.5]], [4, 6]),
        (Trial("Floor", "float", product=A2), [[-0.0]], [0]),
        (Trial("Cast", "float", "half", "odd"), [[2049, 2051, 1e9]], [2050, 2050, 65504]),
        (Trial("Cast", "half", "uint8", "rint"), [["nan", "inf", -3, 300]], [0, 255, 0, 255]),
        (Trial("Max", "half"), [[-0.0, "nan", 1], [0, 1, "nan"]], [0, "nan", "nan"]),
        (Trial("Min", "half"), [[0, -0.0], [-0.0, 0]], [-0.0, -0.0]),
        (Trial("Relu", "half"), [[-0.0, "nan", -2]], [0, "nan", 0]),
        (Trial("Rsqrt", "float"), [[-0.0, 0, 4, -1]], ["-inf", "inf", 0.5, "nan"]),
        (Trial("Add", "int8"), [[127], [1]], [-128]),
        (Trial("Add", "int8", saturate=True), [[127], [1]], [127]),
        (Trial("Div", "int32"), [[-7, 7], [2, -2]], [-3, -3]),
    ],
    ids=lambda each: str(each) if isinstance(each, Trial) else "",
)
def test_values_worked_out_on_paper(trial, operands, results):
    columns = [patterns_of(trial.dtype, *column) for column in operands]
    assert trial.check(*columns) == patterns_of(trial.to or trial.dtype, *results)


@pytest.mark.parametrize(
    ("dtype", "peer"), [("half", np.float16), ("bfloat16", ml_dtypes.bfloat16)]
)
def test_the_oracle_rounds_as_other_libraries_do(dtype, peer):
    single, narrow = FORMATS["float"], FORMATS[dtype]
    patterns = [pattern for pattern in patterned("float") if not single.is_nan(pattern)]
    with np.errstate(all="ignore"):
        theirs = np.array(patterns, np.uint32).view(np.float32).astype(peer).view(np.uint16)
    assert [narrow.pattern(single.value(pattern)) for pattern in patterns] == theirs.tolist()


def test_the_oracle_knows_each_round_mode():
    quarters = [mpq(n, 4) for n in (-10, -6, -1, 2, 6, 8, 11)]
    modes = ("rint", "round", "floor", "ceil", "trunc", "odd")
    assert [[to_integer(value, mode) for value in quarters] for mode in modes] == [
        [-2, -2, 0, 0, 2, 2, 3],
        [-3, -2, 0, 1, 2, 2, 3],
        [-3, -2, -1, 0, 1, 2, 2],
        [-2, -1, 0, 1, 2, 2, 3],
        [-2, -1, 0, 0, 1, 2, 2],
        [-3, -1, -1, 1, 1, 2, 3],
    ]
