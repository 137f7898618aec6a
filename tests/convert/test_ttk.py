import csv
import io
from pathlib import Path

import numpy as np
import pytest

from ascend_opcheck import Tolerance

RELU = {
    "testcase_name": "good",
    "op_name": "relu",
    "input_shapes": "((4, 300),)",
    "input_dtypes": "('float16',)",
    "output_shapes": "((4, 300),)",
    "output_dtypes": "('float16',)",
    "input_data_ranges": "((-9, 9),)",
}
ADD = {"op_name": "add", "input_shapes": "((4, 300), (300,))"}


def table_text(*changes, delimiter=","):
    rows = [RELU | change for change in changes]
    text = io.StringIO()
    columns = list(dict.fromkeys(key for row in rows for key in row))
    writer = csv.DictWriter(text, columns, delimiter=delimiter, lineterminator="\n")
    writer.writeheader()
    writer.writerows(rows)
    return text.getvalue()


def table(*changes):
    Path("t.csv").write_text(table_text(*changes), encoding="utf-8")
    return "t.csv"


def typed(dtype):
    return {"input_dtypes": dtype, "output_dtypes": dtype}


def says(outcome, words):
    """Whether both the file's comments and stderr have these words."""
    comments = [line.lstrip("# ") for line in outcome.out.splitlines() if line.startswith("#")]
    return words in " ".join(comments) and words in outcome.err


def test_a_table_becomes_cases_that_pass(convert, opcheck):
    Path("t.csv").write_text(
        "testcase_name,op_name,input_shapes,output_shapes,attributes,input_data_ranges,"
        "input_dtypes,output_dtypes,input_formats,output_formats\n"
        'relu_short,relu,"[[3, 7]]","[[3, 7]]",{},"(-9.0, 9.0)",'
        "['float16'],['float16'],['ND'],['ND']\n"
        'relu_long,relu,"[[5, 11, 13]]","[[5, 11, 13]]",{},"(-50, 50)",'
        "['int32'],['int32'],['ND'],['ND']\n"
    )
    short, long = convert("t.csv").cases
    assert short.id == "relu_short-atlas-350-half-3x7"
    assert long.id == "relu_long-atlas-350-int32-5x11x13"
    assert 6 < np.abs(short.inputs()["src"]).max() <= 9
    assert (long.inputs()["src"].min(), long.inputs()["src"].max()) == (-50, 50)
    assert opcheck("run", "out.yaml").code == 0


def test_each_input_keeps_its_shape_and_range(convert):
    (case,) = convert(table(ADD | {"input_data_ranges": "((1, 2), (None, -1))"})).cases
    first, second = case.inputs().values()
    assert (first.shape, second.shape) == ((4, 300), (300,))
    assert 1 <= first.min() < first.max() <= 2
    assert -2 <= second.min() < second.max() <= -1


@pytest.mark.parametrize(
    ("dtype", "bounds", "low", "high"),
    [
        ("int16", "(-2.9, 3.9)", -2, 3),
        ("int16", "(5, -5)", -5, 5),
        ("uint16", "(-2, 2)", 0, 2),
        ("int16", "(7, 7)", 7, 7),
        ("float16", "(1e9, 1e9)", np.inf, np.inf),
        ("float16", '(float("-inf"), -inf)', -np.inf, -np.inf),
    ],
)
def test_a_range_is_fitted_to_its_type(convert, dtype, bounds, low, high):
    (case,) = convert(table(ADD | typed(dtype) | {"input_data_ranges": bounds})).cases
    values = case.inputs()["src0"]
    assert (values.min(), values.max()) == (low, high)


def test_values_that_must_occur_are_planted(convert):
    (case,) = convert(table({"input_data_ranges": "(1, inf, nan, -0)"})).cases
    values = case.inputs()["src"]
    assert np.isnan(values).any()
    assert np.isposinf(values).any()
    assert 0x8000 in values.view(np.uint16)


def test_a_planted_value_stays_out_of_an_input_that_did_not_ask_for_it(convert):
    outcome = convert(table(ADD | {"input_data_ranges": "((-1, 1, 0), (1, 2))"}))
    assert outcome.cases[0].inputs()["src1"].min() >= 1
    assert says(outcome, "must occur in only some of the inputs")


def test_the_second_tolerance_is_a_share_and_is_announced(convert):
    outcome = convert(table({"precision_tolerances": "((0.004, 0.01),)", "absolute_precision": 1}))
    assert outcome.cases[0].tolerance == Tolerance(rtol=0.004, atol=1, max_mismatch_ratio=0.01)
    assert says(outcome, "may be looser")
    assert says(outcome, "lets a share of the elements be wrong")


@pytest.mark.parametrize(
    "change",
    [typed("int32") | {"precision_tolerances": "(0.1, 0.1)"}, {"absolute_precision": "0.5"}],
)
def test_a_tolerance_that_is_dropped_is_named(convert, change):
    outcome = convert(table(change))
    assert outcome.cases[0].tolerance is None
    assert says(outcome, "is not carried over")


def test_attributes_become_scalars_parameters_and_modes(convert):
    scaled, summed, cast, chosen = convert(
        table(
            {"op_name": "muls", "attributes": "{'value': 0.25}"},
            {
                "op_name": "reduce_sum",
                "input_shapes": "((4, 300), (1,))",
                "input_dtypes": "('float16', 'int32')",
                "output_shapes": "((1, 300),)",
                "attributes": "{'axes': [0], 'keep_dims': True}",
            },
            {"op_name": "cast", "output_dtypes": "int32", "attributes": "{'dst_type': 3}"},
            {
                "op_name": "select_v2",
                "input_shapes": "((300,), (4, 300), (4, 300))",
                "input_dtypes": "('bool', 'float16', 'float16')",
                "input_data_ranges": "((0, 0), (1, 1), (2, 2))",
            },
        )
    ).cases
    assert scaled.inputs()["scalar"] == 0.25
    assert summed.settings.params == {"dim": 0, "keepdim": True}
    assert (cast.goldens()["dst"] == np.trunc(cast.inputs()["src"])).all()
    assert (chosen.goldens()["dst"] == 2).all()


@pytest.mark.parametrize(
    ("change", "reason"),
    [
        ({"is_enabled": "FALSE"}, "is_enabled is false"),
        (typed("complex64"), "'complex64' is not modelled"),
        (typed("bool"), "does not take bool"),
        ({"op_name": "mish"}, "no operator is named like 'mish'"),
        ({"op_name": "exp", "attributes": "{'base': 2.0}"}, "Exp has only base = -1"),
        ({"attributes": "{'slope': 2}"}, "Relu has no parameter 'slope'"),
        ({"op_name": "muls"}, "no attribute `value`"),
        ({"op_name": "add"}, "the number of inputs is 1"),
        (ADD | {"input_dtypes": "('float16', 'float32')"}, "src1 is half here, not float"),
        ({"output_shapes": "((4,),)"}, "has the shape [4], but Relu gives [4, 300]"),
        ({"input_shapes": "(((2,), (3,)),)"}, "a list of tensors"),
        ({"input_shapes": "((-1, 4),)"}, "a negative size"),
        ({"input_shapes": "(None, (4,))"}, "an optional input is absent"),
        ({"input_shapes": "((4，300),)"}, "full-width"),
        ({"input_shapes": "(" * 5000}, "plain numbers"),
        ({"input_data_ranges": f"(0, 0x{'f' * 5000})"}, "plain numbers"),
        ({"absolute_precision": "0,5"}, "decimal point"),
        ({"attributes": "open('ran', 'w')"}, "plain numbers"),
    ],
)
def test_a_row_that_cannot_be_carried_over_is_named(convert, change, reason):
    outcome = convert(table({}, change))
    assert len(outcome.cases) == 1
    assert says(outcome, "Converted 1 of 2 TTK cases")
    assert says(outcome, "line 3: ")
    assert says(outcome, reason)
    assert not Path("ran").exists()


def test_other_columns_and_formats_are_named(convert):
    outcome = convert(table({"soc_series": "('Ascend910B',)", "input_formats": "FRACTAL_NZ"}))
    assert says(outcome, "'soc_series'")
    assert says(outcome, "'FRACTAL_NZ'")


@pytest.mark.parametrize(
    "text",
    [
        "a  # b " * 14 + "c",
        "a: {b}, #c",
        "x\n    op: Abs",
        "x\u2028seed: 1",
        "*star",
        "加法 😀",
        "\x1b[31m",
        "-",
    ],
)
def test_names_and_remarks_stay_text(convert, text):
    outcome = convert(table({"testcase_name": text, "remark": text}))
    (case,) = outcome.cases
    assert (case.name, case.operator.name, case.settings.seed) == (text, "Relu", 0)
    assert "\x1b" not in outcome.out + outcome.err


def test_names_that_would_share_an_id_are_told_apart(convert):
    names = ["a b", "A_B", "a b-2", "长" * 99]
    outcome = convert(table(*({"testcase_name": name} for name in names)))
    assert [case.name for case in outcome.cases] == ["a b", "A_B-2", "a b-2-2", "长" * 36]


@pytest.mark.parametrize(
    "saved",
    [
        lambda: table_text(ADD).encode("utf-8-sig"),
        lambda: table_text(ADD, delimiter="\t").encode("utf-16"),
        lambda: table_text(ADD).replace("\n", "\r\n").encode(),
        lambda: table_text(ADD).replace("\n", "\r").encode(),
        lambda: ("sep=;\n" + table_text(ADD, delimiter=";") + ";;;\n").encode(),
        lambda: ("Our cases\n\n" + table_text(ADD)).encode(),
    ],
)
def test_a_table_as_a_spreadsheet_saves_it_gives_the_same_file(convert, saved):
    clean = convert(table(ADD)).out
    Path("t.csv").write_bytes(saved())
    assert convert("t.csv").out == clean


@pytest.mark.parametrize(
    ("content", "cause"),
    [
        (table_text({"remark": "尾块"}).encode("gbk"), "t.csv:2: this text is not UTF-8"),
        (table_text({}).encode() + b'x,relu,"((4', "t.csv:3: this row is not valid CSV"),
        (b"api_name,tensor_view_shapes\n", "TTK's `kernel` mode"),
        (b"op_name,input_shapes\n", "no column input_dtypes"),
        (table_text({}).splitlines()[0].encode(), "holds no case"),
        (table_text(typed("bool")).encode(), "line 2: Relu on atlas-350 does not take bool"),
    ],
    ids=["gbk", "open-quote", "aclnn", "column", "no-rows", "no-good-rows"],
)
def test_a_file_that_gives_no_case_is_refused_with_the_cause(convert, content, cause):
    Path("t.csv").write_bytes(content)
    assert cause in convert("t.csv").err


def test_op_does_not_merge_two_operators(convert):
    assert "both 'relu' and 'add'" in convert(table({}, ADD), "--op", "Abs").err


def test_the_product_decides_which_types_are_carried(convert):
    outcome = convert(table(ADD, ADD | typed("int64")), "--product", "atlas-a2")
    assert [case.settings.product.name for case in outcome.cases] == ["atlas-a2"]
    assert says(outcome, "does not take int64")


def test_an_unknown_operator_is_converted_through_the_plugin_starter(convert, opcheck):
    path = table(
        {
            "op_name": "masked_scale",
            "input_shapes": "((4, 300), (300,))",
            "input_dtypes": "('float16', 'int8')",
            "output_shapes": "((4, 300), (4,))",
            "output_dtypes": "('float32', 'int32')",
            "input_data_ranges": "((1, 1), (2, 2))",
            "attributes": "{'scale': 1.5, 'mode': '1st'}",
        }
    )
    assert "--plugin-starter" in convert(path).err
    starter = opcheck("new", path, "--plugin-starter").out
    formula = "return x1 * x2 * scale, (x1 > 0).sum(axis=1) * (mode == '1st')  #"
    Path("ops.py").write_text(starter.replace("raise", formula))
    (case,) = convert(path, "--plugin", "ops.py").cases
    assert case.inputs()["x2"].dtype == np.int8
    scaled, counts = case.goldens().values()
    assert (scaled.dtype, scaled.shape, set(scaled.flat)) == (np.float32, (4, 300), {3})
    assert (counts.dtype, counts.tolist()) == (np.int32, [300] * 4)


def test_the_manual_shows_what_its_table_becomes(convert, opcheck, repo):
    page = (repo / "docs" / "case-files.md").read_text(encoding="utf-8")
    Path("mul.csv").write_text(page.split("```csv\n")[1].split("```")[0])
    assert f"```yaml\n{convert('mul.csv').out}```" in page
    assert opcheck("run", "out.yaml").code == 0
