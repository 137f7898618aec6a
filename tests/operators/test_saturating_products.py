"""Three products can only saturate half results."""

import json

import pytest
from oracle.bench import Trial
from oracle.catalogue import A2, ALWAYS_SATURATING, INFERENCE, TRAINING
from oracle.operands import patterns_of


@pytest.mark.parametrize("product", ALWAYS_SATURATING)
@pytest.mark.parametrize(
    ("op", "operands", "results"),
    [
        ("Add", [[40000, -40000], [40000, -40000]], [65504, -65504]),
        ("Exp", [[12]], [65504]),
        ("Sqrt", [[-1]], [0]),
        ("Div", [[1, 0], [0, 0]], [65504, 0]),
    ],
)
def test_half_results_saturate_unasked(product, op, operands, results):
    columns = [patterns_of("half", *column) for column in operands]
    Trial(op, "half", product=product).check(*columns, expected=patterns_of("half", *results))


@pytest.mark.parametrize("product", ALWAYS_SATURATING)
def test_a_cast_to_half_saturates_but_float_does_not(product):
    large = patterns_of("float", 3e38)
    Trial("Cast", "float", "half", "none", product).check(large, expected=[0x7BFF])
    Trial("Add", "float", product=product).check(large, large, expected=[0x7F800000])


def run(opcheck, case_file, text):
    return opcheck("run", case_file(text), "--jobs", 1, "--format", "json").json["cases"]


@pytest.mark.parametrize("subject", ["op: Add", "program: 'Add(dst, src0, src1, count);'"])
def test_saturation_may_be_asked_for(subject, opcheck, case_file):
    cases = run(
        opcheck,
        case_file,
        f"""
        {subject}
        product: [{", ".join(ALWAYS_SATURATING)}]
        dtype: half
        saturation: true
        inputs: {{src0: [40000], src1: [40000]}}
        expect: {{dst: [65504]}}
        """,
    )
    assert [case["status"] for case in cases] == ["passed"] * 3


def test_all_adds_no_second_case_where_there_is_no_switch(opcheck, case_file):
    text = f"{{op: Add, product: [{A2}, {TRAINING}], dtype: half, saturation: all, count: 8}}"
    assert [case["id"] for case in run(opcheck, case_file, text)] == [
        "add-atlas-a2-half-n8",
        "add-atlas-a2-half-sat-n8",
        "add-atlas-training-half-n8",
    ]


def golden_entry(opcheck, case_file, tmp_path, text, *options):
    assert opcheck("golden", case_file(text), "-o", "out", "--jobs", 1, *options).code == 0
    (entry,) = json.loads((tmp_path / "out/a/manifest.json").read_text())["cases"].values()
    (golden,) = tmp_path.rglob("golden.bin")
    return entry["files"]["output/golden.bin"]["judged"], golden.read_bytes()


@pytest.mark.parametrize(
    ("assume", "judged", "first_result"),
    [("{}", [[0, 1], [2, 4], [5, 6]], 0x7BFF), ("{half_overflow: ieee}", [[0, 6]], 0x7C00)],
)
def test_lanes_that_depend_on_how_an_input_saturates_are_not_judged(
    assume, judged, first_result, opcheck, case_file, tmp_path
):
    """NaN + 1 is 0 if only the result saturates, but 1 if the input does. inf + 1 is settled."""
    text = f"""
        op: Add
        product: {INFERENCE}
        dtype: half
        assume: {assume}
        inputs: {{src0: [40000, nan, inf, 2, inf, 3], src1: [40000, 1, 1, 2, -9000, 3]}}
    """
    ranges, golden = golden_entry(opcheck, case_file, tmp_path, text)
    assert (ranges, int.from_bytes(golden[:2], "little")) == (judged, first_result)


def test_a_case_with_no_settled_lane_is_still_judged(opcheck, case_file):
    text = f"{{op: Add, product: {INFERENCE}, dtype: half, inputs: {{src0: [nan], src1: [1]}}}}"
    assert [case["status"] for case in run(opcheck, case_file, text)] == ["passed"]


@pytest.mark.parametrize(("product", "result"), [(TRAINING, 0x7BFF), (A2, 0x7C00)])
def test_a_plugins_overflow_saturates_too(product, result, opcheck, case_file, tmp_path):
    plugin = case_file(
        """
        from ascend_opcheck import operator

        @operator("Doubled", dtypes=["half"])
        def doubled(x):
            return 2 * x
        """,
        "doubled.py",
    )
    text = f"{{op: Doubled, product: {product}, inputs: {{x: [40000]}}}}"
    _, golden = golden_entry(opcheck, case_file, tmp_path, text, "--plugin", plugin)
    assert int.from_bytes(golden, "little") == result
