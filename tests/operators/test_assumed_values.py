"""Assumptions that change an operator's values: all sides agree, and their use is recorded."""

from dataclasses import replace

import pytest
from oracle.bench import Bench, Trial
from oracle.catalogue import A2, EDGE, INFERENCE, NEWEST, TRAINING, can_saturate, offered
from oracle.exact import FORMATS
from oracle.meaning import default_behaviour
from oracle.operands import pairs, patterns_of, specials

from ascend_opcheck.device.assumptions import ASSUMPTIONS
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.operators.registry import operator_named

TINY = 2.0**-130
# The assumption, a trial, operands that depend on it, and neighbours that do not.
TOUCHING = [
    ("truncate_saturation", Trial("Truncate", "half", None, "rint", saturate=True), ["inf"], [6e4]),
    ("truncate_saturation", Trial("Floor", "half", None, None, A2, True), ["nan"], [1.5]),
    ("rounded_zero", Trial("Truncate", "float", mode="ceil"), [-0.5], [0.5]),
    ("rounded_zero", Trial("Cast", "float", "float", "trunc", EDGE), [-0.5], [-1.5]),
    ("nan_payload", Trial("Sub", "half"), ["inf", "inf"], ["inf", 1]),
    ("ne_with_nan", Trial("Compare", "half", "uint8", "ne", EDGE), ["nan", 1], ["inf", 1]),
    ("ne_with_nan", Trial("Compare", "half", "uint8", "ne", TRAINING), [1, "nan"], [1, 1]),
    ("subnormal_results", Trial("Exp", "float", product=INFERENCE), [-88], [-87]),
    ("subnormal_inputs", Trial("Sqrt", "float"), [TINY], [TINY * 16]),
    ("zero_order", Trial("Max", "float"), [-0.0, 0], [-0.0, -0.0]),
    ("shift_left_sign", Trial("ShiftLeft", "int16"), [0x4000, 1], [0x2000, 1]),
    ("division_by_zero", Trial("Div", "int32"), [5, 0], [0, 5]),
    ("cast_overflow", Trial("Cast", "float", "half", "floor"), [65536], [65535]),
    ("large_rounding", Trial("Ceil", "float", product=INFERENCE), [2**32], [2**30]),
]
ON_CALLS = {
    "multiply_add",
    "half_sums",
    "nan_index",
    *("cmpmask_min_bytes", "cmpmask_idle_bits", "empty_call", "counter_mode"),
    *("select_reuse_64bit", "long_mask_pattern", "large_roots", "error_bounds"),
    "high_level_accuracy",
    "packed_other_half",
    "system_cycle",
}


def other_value(name, product):
    (value,) = set(ASSUMPTIONS[name].choices) - {default_behaviour(product)[name]}
    return value


def test_every_assumption_has_a_test():
    """Those in ON_CALLS are tested with the calls that they govern."""
    assert set(ASSUMPTIONS) == set(default_behaviour(NEWEST)) | ON_CALLS


@pytest.mark.parametrize(("name", "trial", "touching", "neighbours"), TOUCHING, ids=str)
def test_recorded_when_the_result_depends_on_it(name, trial, touching, neighbours):
    changed = replace(trial, assume={name: other_value(name, trial.product)})
    for numbers, depends in ((touching, True), (neighbours, False)):
        operands = [[pattern] for pattern in patterns_of(trial.dtype, *numbers)]
        assert (trial.check(*operands) != changed.check(*operands)) == depends
        for each, value in (
            (trial, default_behaviour(trial.product)[name]),
            (changed, changed.assume[name]),
        ):
            assert each.on_model(*operands)[1].get(name) == (value if depends else None)


@pytest.mark.parametrize(
    ("trial", "numbers"),
    [
        (Trial("Compare", "half", "uint8", "ne"), ["nan", 1]),
        (Trial("Compare", "half", "uint8", "ne", A2), ["nan", 1]),
        (Trial("Compare", "half", "uint8", "lt", EDGE), ["nan", 1]),
        (Trial("Exp", "float"), [-88]),
        (Trial("Exp", "float", product=A2), [-88]),
        (Trial("Div", "float"), [TINY, 1]),
        (Trial("Max", "float", product=A2), [-0.0, 0]),
        (Trial("Floor", "float", product=A2), [-0.0]),
        (Trial("Floor", "float"), [2**40]),
        (Trial("Cast", "float", "half", "rint"), [1e9]),
        (Trial("Cast", "float", "half", "trunc", saturate=True), [1e9]),
        (Trial("Add", "half", saturate=True), ["nan", 1]),
        (Trial("IsNan", "half"), ["nan"]),
    ],
    ids=str,
)
def test_nothing_is_recorded_where_the_result_is_settled(trial, numbers):
    operands = [[pattern] for pattern in patterns_of(trial.dtype, *numbers)]
    assert trial.on_model(*operands)[1] == {}


def test_overriding_a_documented_value_is_recorded():
    trial = Trial("Compare", "half", "uint8", "ne", assume={"ne_with_nan": "false"})
    assert trial.on_model([0x7E00], [0]) == ([0], {"ne_with_nan": "false"})


def test_half_to_bfloat16_is_the_only_doubted_pair():
    value = patterns_of("half", 1.75)
    assert Trial("Cast", "half", "bfloat16", "rint").on_model(value)[1] == {
        "half_to_bfloat16": "convert"
    }
    assert Trial("Cast", "bfloat16", "half", "rint").on_model(value)[1] == {}


def sweep(product):
    for row in offered(product):
        trial = Trial(*row, product)
        names = [operand.name for operand in operator_named(trial.op).inputs]
        if trial.op.startswith("Shift"):
            operands = (specials(trial.dtype), 1)
        elif names == ["src"]:
            extra = (-88, -12, 65520, 65536, -7e4, 1.75, 2**31, -(2**31), 2**33, -0.3)
            values = specials(trial.dtype)
            if FORMATS[trial.dtype].is_float:
                values = values + patterns_of(trial.dtype, *extra)
            operands = (values,)
        elif names == ["src0", "src1"] and trial.op != "GetCmpMask" and trial.mode in (None, "ne"):
            operands = pairs(trial.dtype, 0)
        elif names == ["src", "scalar"] and trial.mode in (None, "ne"):
            operands = (specials(trial.dtype), 0)
        else:
            continue
        yield trial, operands
        if can_saturate(product, trial.op, trial.to) and FORMATS[trial.to].is_float:
            yield replace(trial, saturate=True), operands


@pytest.mark.slow
@pytest.mark.parametrize("product", [NEWEST, A2, INFERENCE])
def test_all_sides_agree_under_every_other_value(product):
    felt = set()
    for trial, operands in sweep(product):
        usual = trial.check(*operands)
        for name in default_behaviour(product):
            changed = replace(trial, assume={name: other_value(name, product)})
            actual, recorded = changed.on_model(*operands)
            assert actual == changed.on_reference(*operands), changed
            if actual != usual:
                assert actual == changed.on_oracle(*operands), changed
                assert name in recorded, changed
                felt.add(name)
    assert felt >= (set(default_behaviour(product)) if product == NEWEST else {"nan_payload"})


@pytest.mark.parametrize(("product", "value", "ulp"), [(A2, "tight", 2), (NEWEST, "loose", None)])
def test_error_bounds_choose_the_tolerance(product, value, ulp):
    settings = Trial("Rsqrt", "half", product=product, assume={"error_bounds": value}).settings()
    assume = settings.assumptions()
    assert operator_named("Rsqrt").tolerance(settings, assume).ulp == ulp
    assert assume.touched == {"error_bounds": value}


def test_unknown_assumptions_and_values_are_refused():
    with pytest.raises(OpcheckError, match="nan_payload"):
        Bench(nan_paylod="quiet")
    with pytest.raises(OpcheckError, match="ones, quiet"):
        Bench(nan_payload="loud")
