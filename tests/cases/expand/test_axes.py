import pytest


@pytest.fixture
def run(opcheck, case_file):
    def run_text(text, *options):
        outcome = opcheck("run", case_file(text), "--format", "json", *options)
        return (
            outcome.code,
            {case["id"]: case for case in outcome.json["cases"]},
            outcome.json["left_out"],
        )

    return run_text


@pytest.mark.parametrize(
    ("text", "case_id"),
    [
        ("op: isinf, name: tails, dtype: fp16, dst_dtype: bool", "tails-atlas-350-half-bool-n128"),
        ("op: IsInf, dtype: float32, dst_dtype: same", "isinf-atlas-350-float-float-n128"),
        (
            "op: Truncate, dtype: bfloat16_t, round_mode: CAST_RINT, saturation: true",
            "truncate-atlas-350-bfloat16-rint-sat-n128",
        ),
        (
            "op: Where, dtype: int8_t, sources: scalar-tensor",
            "where-atlas-350-int8-scalar-tensor-n128",
        ),
        (
            "op: GetCmpMask, product: Ascend910B3, dtype: half, cmp_mode: 'CMPMODE::LT'",
            "getcmpmask-atlas-a2-half-lt-n128",
        ),
        ("op: Select, dtype: half, sel_mode: VSEL_CMPMASK_SPR", "select-atlas-350-half-0-n128"),
        ("op: Abs, dtype: half, name: ../a b", "___a_b-atlas-350-half-n128"),
    ],
)
def test_ids_use_canonical_spellings_and_only_real_choices(run, text, case_id):
    code, cases, _ = run(f"{{{text}, count: 128}}")
    assert (code, list(cases)) == (0, [case_id])


def test_edges_surround_a_block_a_repeat_255_repeats_and_the_buffer(run):
    _, cases, _ = run("{op: Abs, dtype: half}")
    counts = {int(case_id.rpartition("-n")[2]) for case_id in cases}
    assert counts >= {
        1,
        15,
        16,
        17,
        127,
        128,
        129,
        255 * 128,
        256 * 128,
        257 * 128,
        248 * 1024 // 4,
    }
    assert max(counts) > 248 * 1024 // 4


def test_unsupported_combinations_are_left_out_and_counted(run):
    code, cases, left_out = run(
        "{op: Add, product: [atlas-350, atlas-a2], dtype: [half, bf16], count: 8}"
    )
    assert (code, len(cases), left_out) == (0, 3, 1)


@pytest.mark.parametrize(
    ("text", "rule"),
    [
        ("op: IsInf, dtype: [half, int8], count: 8", "unsupported-dtype"),
        ("op: IsInf, product: [atlas-350, atlas-a2], count: 8", "unsupported-product"),
        ("op: Cast, dtype: half, round_mode: [rint, odd], count: 8", "unsupported-mode"),
        ("op: Compare, dtype: half, cmp_mode: lt, count: [128, 100]", "count-alignment"),
        ("op: GetCmpMask, cmp_mode: lt, count: [128, 129]", "mask-range"),
        (
            "op: Where, dtype: half, count: 8, sources: [tensor-tensor, tensor-scalar], inputs: "
            "{src1: {scalar: 1}}",
            "unsupported-mode",
        ),
    ],
)
def test_a_typed_value_that_survives_nowhere_fails(run, text, rule):
    code, cases, _ = run(f"{{{text}}}")
    assert code == 1
    assert [case["code"] for case in cases.values() if case["status"] == "failed"] == [rule]
    assert any(case["status"] == "passed" for case in cases.values())


def test_a_given_operand_pins_its_side(run):
    _, cases, _ = run("{op: Where, dtype: half, count: 4, inputs: {src1: {scalar: 1}}}")
    assert [case_id.split("half-")[1] for case_id in cases] == [
        "tensor-scalar-n4",
        "scalar-scalar-n4",
    ]


def test_inputs_merge_by_name_and_other_keys_replace(run):
    code, cases, _ = run("""
        op: Add
        dtype: int16
        inputs: {src0: [1, 2], src1: [10, 20]}
        expect: {dst: [11, 22]}
        cases:
          - {name: inherits}
          - {name: overrides, inputs: {src1: [5, 5]}, expect: {dst: [6]}}
    """)
    assert (code, len(cases)) == (0, 2)
    assert (
        "1 of the 2 values" in cases["overrides-atlas-350-int16-n2"]["outputs"]["dst"]["notes"][0]
    )


@pytest.mark.parametrize(
    ("extra", "code"),
    [
        ("expect: {dst: [-0.0]}", 0),
        ("expect: {dst: [0]}", 1),
        ("expect: {dst: [0]}, tolerance: {ulp: 0}", 0),
        ("expect_error: overlap", 1),
        ("expect_warning: no-op", 1),
    ],
)
def test_expectations_are_checked(run, extra, code):
    assert run(f"{{op: Trunc, dtype: half, inputs: {{src: [-0.25]}}, {extra}}}")[0] == code


def test_all_with_an_expected_error_keeps_what_raises_it(run):
    code, cases, _ = run("{op: IsInf, product: all, count: 8, expect_error: unsupported-product}")
    assert (code, len(cases)) == (0, 6)


def test_truth_values_are_refused_for_a_packed_mask(opcheck, case_file):
    text = "{op: Select, dtype: half, count: 2, inputs: {sel_mask: [true, false]}}"
    assert "eight lanes" in opcheck("run", case_file(text)).err


def test_another_error_than_the_expected_one_fails(run):
    assert run("{op: IsInf, dtype: int8, expect_error: unsupported-product}")[0] == 1


def test_elements_past_the_count_are_not_judged_unless_they_had_contents(run):
    base = "op: Abs, dtype: half, count: 10, length: 50"
    for extra, judged in (("", 10), (", inputs: {dst: {cycle: [3]}}", 50)):
        (case,) = run(f"{{{base}{extra}}}")[1].values()
        assert (case["outputs"]["dst"]["count"], case["outputs"]["dst"]["unjudged"]) == (
            judged,
            50 - judged,
        )


def test_product_replaces_and_skips_with_the_reason(run):
    text = """
        dtype: half
        count: 8
        cases:
          - {op: Abs}
          - {op: IsInf, dst_dtype: bool}
          - {op: Abs, name: e, dtype: u8, expect_error: unsupported-dtype}
    """
    code, cases, _ = run(text, "--product", "Ascend910B3")
    assert (code, [case["status"] for case in cases.values()]) == (
        0,
        ["passed", "skipped", "skipped"],
    )
    assert cases["isinf-atlas-a2-half-bool-n8"]["message"] == "atlas-a2 has no IsInf"
    assert run("op: IsInf", "--product", "atlas-a2")[0] == 2


def test_product_runs_the_twin_that_was_written_for_it_and_skips_the_other(run, opcheck):
    code, cases, _ = run(
        """
        op: Exp
        dtype: float
        inputs: {src: [-88]}
        cases:
          - {product: atlas-350, expect: {dst: [0]}}
          - {product: atlas-a2, expect: {dst: [6.054601e-39]}}
    """,
        "--product",
        "atlas-a2",
    )
    assert (code, cases["exp-atlas-a2-float-n1"]["status"]) == (0, "passed")
    out = opcheck("run", "a.yaml", "--product", "atlas-a3").out
    assert "SKIP  1 case: it is written for atlas-350" in out
    assert opcheck("run", "a.yaml", "--product", "atlas-training").code == 2


def test_an_assumption_is_recorded_only_where_it_was_touched(run):
    text = """
        op: Compare
        product: atlas-inference
        dtype: half
        cmp_mode: ne
        count: 128
        inputs: {{src0: {{cycle: [{}]}}, src1: {{cycle: [1]}}}}
    """
    for value, assumed in (("nan", {"ne_with_nan": "false"}), ("2", {})):
        (case,) = run(text.format(value))[1].values()
        assert case["assumptions"] == assumed
