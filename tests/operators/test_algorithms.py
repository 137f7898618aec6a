"""The precision configs of Div, Sqrt and Rsqrt: what they compute, and which types take them."""

import pytest
from oracle.bench import Bench, refused
from oracle.meaning import Oracle
from oracle.operands import pairs, specials

from ascend_opcheck.device.vector.masks import FirstN


def run(api, algorithm, dtype, *operands):
    device, count = Bench(), len(operands[0])
    dst = device.blank(dtype, count)
    sources = [device.holding(dtype, patterns) for patterns in operands]
    device.vector.call(api, dst, *sources, extent=FirstN(count), algorithm=algorithm)
    return dst.bits.tolist()


@pytest.mark.parametrize(
    ("api", "algorithm", "subnormals"),
    [
        ("Div", "DIFF_COMPENSATION", "flush"),
        ("Div", "PRECISION_0ULP_FTZ_TRUE", "flush"),
        ("Div", "PRECISION_0ULP_FTZ_FALSE", "keep"),
        ("Sqrt", "FAST_INVERSE", "keep"),
        ("Rsqrt", "FAST_INVERSE", "keep"),
    ],
)
def test_the_0_ulp_algorithms_round_correctly(api, algorithm, subnormals):
    operands = pairs("float", 50) if api == "Div" else [specials("float")]
    oracle = Oracle(api, "float", subnormal_results=subnormals)
    assert run(api, algorithm, "float", *operands) == list(map(oracle, *operands))


@pytest.mark.parametrize(
    ("api", "algorithm", "dtype", "code"),
    [
        ("Div", "DIFF_COMPENSATION", "half", "unsupported-mode"),
        ("Div", "PRECISION_0ULP_FTZ_TRUE", "half", "unsupported-mode"),
        ("Div", "PRECISION_0ULP_FTZ_FALSE", "int32", "unsupported-mode"),
        ("Div", "PRECISION_1ULP_FTZ_FALSE", "int32", "unsupported-mode"),
        ("Div", "PRECISION_1ULP_FTZ_FALSE", "half", None),
        ("Div", "PRECISION_1ULP_FTZ_TRUE", "int32", None),
        ("Sqrt", "FAST_INVERSE", "half", "unsupported-mode"),
        ("Sqrt", "PRECISION_0ULP_FTZ_FALSE", "half", "unsupported-mode"),
        ("Sqrt", "PRECISION_1ULP_FTZ_FALSE", "float", None),
        ("Rsqrt", "FAST_INVERSE", "half", None),
        ("Reciprocal", "PRECISION_1ULP_FTZ_FALSE", "int64", None),
    ],
)
def test_which_types_take_an_algorithm(api, algorithm, dtype, code):
    operands = [[1], [1]] if api == "Div" else [[1]]
    with refused(code):
        run(api, algorithm, dtype, *operands)


@pytest.mark.parametrize(
    ("op", "algorithm", "sources"),
    [
        ("Div", "DIFF_COMPENSATION", "src0, src1"),
        ("Div", "PRECISION_0ULP_FTZ_FALSE", "src0, src1"),
        ("Sqrt", "FAST_INVERSE", "src"),
        ("Exp", "PRECISION_1ULP_FTZ_FALSE", "src"),
    ],
)
def test_a_program_is_judged_by_the_config_that_it_names(
    op, algorithm, sources, opcheck, case_file
):
    path = case_file(f"""
        op: {op}
        dtype: float
        count: 128
        program: |
          static constexpr {op}Config c = {{{op}Algo::{algorithm}}};
          {op}<T, c>(dst, {sources}, count);
    """)
    outcome = opcheck("run", path, "--jobs", 1)
    assert outcome.code == 0, outcome.out


@pytest.mark.parametrize(
    ("statement", "code"),
    [("Sqrt(dst, src, count);", 0), ("Sqrt<T, c>(dst, src, count); Muls(dst, dst, 2.0f, 1);", 1)],
)
def test_a_named_config_excuses_nothing_else(statement, code, opcheck, case_file):
    path = case_file(f"""
        op: Sqrt
        dtype: float
        inputs: {{src: [4, min_subnormal]}}
        program: |
          static constexpr SqrtConfig c = {{SqrtAlgo::FAST_INVERSE}};
          {statement}
    """)
    assert opcheck("run", path, "--jobs", 1).code == code
