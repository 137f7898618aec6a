"""Which types, modes and tolerances each operator has on each product."""

from itertools import product as crossed

import pytest
from oracle.bench import Bench, Trial, refused, scalar
from oracle.catalogue import (
    A2,
    A3,
    FIVE_MODES,
    INFERENCE,
    NEWEST,
    PRODUCT_NAMES,
    RELATIONS,
    WHERE_TYPES,
    can_saturate,
    offered,
)
from oracle.exact import FORMATS

from ascend_opcheck.device.rules import Unsupported
from ascend_opcheck.device.vector.masks import FirstN
from ascend_opcheck.operators.registry import BUILT_INS, operator_named

MODES = {
    "round_mode": ("none", *FIVE_MODES, "odd", "hybrid"),
    "cmp_mode": RELATIONS,
    "sel_mode": "012",
    None: (None,),
}
PAGES = {
    "IsInf": {NEWEST},
    "Where": {NEWEST},
    "Truncate": {NEWEST},
    "GetCmpMask": {NEWEST, A3, A2, INFERENCE},
}


def check(trial):
    operator_named(trial.op).check(trial.settings())


def accepts(trial):
    try:
        check(trial)
    except Unsupported:
        return False
    return True


@pytest.mark.parametrize("product", PRODUCT_NAMES)
def test_exactly_the_documented_combinations_are_accepted(product):
    accepted = {
        (operator.name, *row)
        for operator in BUILT_INS.values()
        if operator.is_elementwise
        for row in crossed(FORMATS, FORMATS, MODES[operator.mode_axis])
        if accepts(Trial(operator.name, *row, product))
    }
    assert accepted == set(offered(product))


@pytest.mark.parametrize("product", PRODUCT_NAMES)
def test_saturation_is_accepted_only_where_a_switch_governs_it(product):
    rows = offered(product)
    assert [row for row in rows if accepts(Trial(*row, product, saturate=True))] == [
        row for row in rows if can_saturate(product, row[0], row[2])
    ]


@pytest.mark.parametrize("op", PAGES)
@pytest.mark.parametrize("product", PRODUCT_NAMES)
def test_the_product_tables_of_the_four_pages(op, product):
    rest = {"Truncate": ("half", "rint"), "GetCmpMask": ("uint8", "lt")}.get(op, ("half", None))
    with refused(None if product in PAGES[op] else "unsupported-product"):
        check(Trial(op, "half", *rest, product))


@pytest.mark.parametrize("op", PAGES)
def test_the_transcribed_tables_match_the_pages_themselves(op, outside):
    lines = (outside / "api-pages" / f"{op}.txt").read_text(encoding="utf-8").splitlines()
    ticks = [line.endswith("√") for line in lines if line.startswith("Atlas ")]
    assert ticks == [product in PAGES[op] for product in PRODUCT_NAMES]


def test_where_takes_twelve_types():
    assert {dtype for dtype in FORMATS if accepts(Trial("Where", dtype))} == set(WHERE_TYPES)
    assert len(WHERE_TYPES) == 12


@pytest.mark.parametrize(
    ("trial", "code"),
    [
        (Trial("IsInf", "bfloat16", "bool"), "unsupported-dtype"),
        (Trial("IsInf", "half", "float"), "unsupported-dtype"),
        (Trial("Truncate", "half", mode="odd"), "unsupported-mode"),
        (Trial("Truncate", "float", mode="rint", saturate=True), "unsupported-mode"),
        (Trial("Cast", "half", "int32", "none"), "unsupported-mode"),
        (Trial("Compare", "int32", "uint8", "lt", A2), "unsupported-mode"),
    ],
    ids=str,
)
def test_a_refusal_names_what_is_lacking(trial, code):
    with refused(code):
        check(trial)


@pytest.mark.parametrize("product", PRODUCT_NAMES)
def test_default_tolerances(product):
    for op, dtype, to, mode in offered(product):
        settings = Trial(op, dtype, to, mode, product).settings()
        assume = settings.assumptions()
        tolerance = operator_named(op).tolerance(settings, assume)
        rough = op in ("Div", "Sqrt", "Rsqrt", "Reciprocal", "Exp", "Ln") and FORMATS[to].is_float
        if not rough:
            integral = op in ("Truncate", "Floor", "Ceil", "Round", "Rint", "Trunc", "Cast")
            assert tolerance.is_exact
            assert tolerance.tells_zeros_apart != (integral and dtype == to)
        elif op in ("Rsqrt", "Reciprocal") and product != NEWEST:
            assert tolerance.rtol == 1 / 256
        else:
            assert tolerance.ulp == (2 if op == "Rsqrt" else 1)
        assert ("error_bounds" in assume.touched) == (rough and product != NEWEST)


@pytest.mark.parametrize("api", ["Ands", "Ors"])
@pytest.mark.parametrize("dtype", ["int8", "int16", "uint32", "uint64"])
def test_logic_with_a_scalar_takes_only_16_and_64_bits(api, dtype):
    device = Bench()
    dst, source = device.blank(dtype, 1), device.holding(dtype, [6])
    with refused(None if dtype in ("int16", "uint64") else "unsupported-dtype"):
        device.vector.call(api, dst, source, scalar(dtype, 3), extent=FirstN(1))
