import json
from pathlib import Path

import numpy as np
import pytest


def entry(op="Abs", inputs=({},), output=None, **fields):
    tensor = {"format": ["ND"], "type": ["float16"], "shape": [3, 50]}
    return {
        "case_name": "Test_001",
        "op": op,
        "input_desc": [tensor | each for each in inputs],
        "output_desc": [tensor | (output or {})],
        **fields,
    }


def saved(*entries):
    Path("m.json").write_text(json.dumps(entries))
    return "m.json"


def test_the_user_names_an_operator_that_we_know_by_another_name(convert, opcheck):
    drawn = {"data_distribute": ["uniform"], "value_range": [[-4.0, 4.0]]}
    path = saved(entry("MulTiles", [drawn | {"name": "a"}, drawn | {"name": "b"}]))
    assert "--op" in convert(path).err
    (case,) = convert(path, "--op", "Mul").cases
    assert case.operator.name == "Mul"
    for values in case.inputs().values():
        assert (values.dtype, values.shape) == (np.float16, (3, 50))
        assert -4 <= values.min() < -3 and 3 < values.max() <= 4
    assert opcheck("run", "out.yaml").code == 0


def test_lists_are_multiplied_out_and_paired_by_position(convert):
    types = {"type": ["float", "float16"]}
    wide, narrow = types | {"shape": [[2, 3], [5]]}, types | {"shape": [[3], [1]]}
    cases = convert(saved(entry("AddCustom", [wide, narrow], wide))).cases
    assert [case.id for case in cases] == [
        "Test_001.1-atlas-350-float-src0_2x3-src1_3",
        "Test_001.2-atlas-350-half-src0_2x3-src1_3",
        "Test_001.3-atlas-350-float-src0_5-src1_1",
        "Test_001.4-atlas-350-half-src0_5-src1_1",
    ]


def test_each_range_is_a_case(convert):
    types = {"type": ["float", "int32"]}
    ranges = {"value_range": [[0, 3], [-9, -7]]}
    cases = convert(saved(entry(inputs=[types | ranges], output=types))).cases
    assert [case.settings.dtype.name for case in cases] == ["float", "float", "int32", "int32"]
    # msopst cuts the fraction off a float below 3, so 3 never occurs.
    assert set(cases[2].inputs()["src"].flat) == {0, 1, 2}
    assert cases[1].inputs()["src"].max() <= -7


def test_the_default_range_and_the_normal_distribution(convert):
    normal = {"data_distribute": "normal", "value_range": [100, 2]}
    default, drawn = convert(saved(entry(), entry(inputs=[normal]))).cases
    assert 0.099 < default.inputs()["src"].min() < default.inputs()["src"].max() <= 1
    values = drawn.inputs()["src"].astype(float)
    assert (round(values.mean()), round(values.std())) == (100, 2)


def test_values_come_from_a_list_or_a_file(convert):
    Path("st").mkdir()
    np.arange(4, dtype=np.float16).tofile("st/x.bin")
    small = {"shape": [2, 2]}
    inputs = [small | {"value": [[5, 6], [7, 8.5]]}, small | {"value": "x.bin"}]
    Path("st/m.json").write_text(json.dumps([entry("Add", inputs, small)]))
    (case,) = convert("st/m.json").cases
    assert case.goldens()["dst"].tolist() == [[5, 7], [9, 11.5]]


def test_a_dynamic_shape_runs_at_its_typical_shape(convert):
    dynamic = {"shape": [-1, 8], "typical_shape": [6, 8]}
    (case,) = convert(saved(entry(inputs=[dynamic], output=dynamic))).cases
    assert case.settings.shape == (6, 8)


def test_the_threshold_and_the_script_are_named_and_not_used(convert):
    fields = {"error_threshold": [0.1, 0.5], "calc_expect_func_file": "f.py:f", "st_mode": "x"}
    outcome = convert(saved(entry(**fields)))
    assert outcome.cases[0].tolerance is None
    assert all(name in outcome.out and name in outcome.err for name in fields)


def test_an_attribute_is_a_parameter_and_a_missing_one_is_named(convert):
    slope = [{"name": "negative_slope", "type": "float", "value": 0.5}]
    outcome = convert(saved(entry("LeakyRelu", attr=slope), entry("LeakyRelu")))
    assert [case.settings.params["negative_slope"] for case in outcome.cases] == [0.5, 0.01]
    assert "case 2: The file gives no negative_slope" in outcome.err


@pytest.mark.parametrize(
    ("bad", "reason"),
    [
        (entry(fuzz_impl="f.py:f"), "fuzz_impl"),
        (entry(inputs=[{"data_distribute": ["beta"]}]), "distribution 'beta'"),
        (entry(inputs=[{"shape": [-1]}]), "negative size"),
        (entry(inputs=[{"value_range": ["a", "b"]}]), "not a number"),
        (entry(inputs=[{"value": [1, 2]}]), "is given 2 values"),
        (entry(inputs=[{"value": "absent.bin"}]), "absent.bin"),
        (entry("Add", [{"type": ["float", "float16"]}, {}]), "equal numbers"),
        (entry(attr=3), "attr is missing, or is not a list"),
        (7, "input_desc is missing"),
    ],
)
def test_a_case_that_cannot_be_carried_over_is_named(convert, bad, reason):
    outcome = convert(saved(entry(), bad))
    assert len(outcome.cases) == 1
    assert "case 2: " in outcome.out
    assert reason in outcome.err


@pytest.mark.parametrize(
    ("text", "cause"),
    [
        ('[\n{"op": "Abs",}]', "m.json:2:"),
        ('{"op": "Abs", "dtype": "half"}', "not a case file of msopst"),
        ("[" * 200_000, "nested too deeply"),
        (
            json.dumps([entry(inputs=[{"shape": [[1]] * 9999, "type": ["float"] * 9999}])]),
            "over 20,000 cases",
        ),
        (
            json.dumps([entry(inputs=[{"type": ["float"] * 999, "value": [0] * 99_999}])]),
            "larger than 16 MiB",
        ),
    ],
    ids=["syntax", "ours", "deep", "many", "large"],
)
def test_a_file_that_gives_no_case_is_refused_with_the_cause(convert, text, cause):
    Path("m.json").write_text(text)
    assert cause in convert("m.json").err
