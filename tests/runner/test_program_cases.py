"""Programs inside case files: what is judged against what, and the classic kernel bugs."""

import textwrap

import pytest


@pytest.fixture
def run(opcheck, case_file):
    def run_program(keys, program, *options):
        text = f"{keys}\nprogram: |\n{textwrap.indent(textwrap.dedent(program).strip(), '  ')}\n"
        outcome = opcheck("run", case_file(text), "--format", "json", *options)
        return (outcome.code, outcome.json["cases"]) if outcome.out else (outcome.code, outcome.err)

    return run_program


def lines_of(notices):
    return {(notice["code"], notice["location"]["line"]) for notice in notices}


def test_an_unwritten_tail_fails_even_where_the_right_result_is_zero(run):
    keys = "op: Relu\ndtype: half\ncount: 100\ninputs: {src: {cycle: [-1]}}"
    code, (case,) = run(keys, "Relu(dst, src, count / 16 * 16);")
    dst = case["outputs"]["dst"]
    assert (code, dst["mismatches"], dst["first_mismatch"]) == (1, 4, 96)
    assert (
        dst["diagnosis"][0]["evidence"]
        == "explains 4 of 4 mismatches: elements 96 to 99, the last partial 32-byte block"
    )


def test_no_mismatch_ratio_excuses_an_unwritten_element(run):
    keys = "op: Abs\ndtype: half\ncount: 100\ntolerance: {max_mismatch_ratio: 0.5}"
    assert run(keys, "Abs(dst, src, count - 1);")[0] == 1


@pytest.mark.parametrize(("offset", "rule"), [(1, "misaligned"), (8, None)])
def test_an_offset_must_be_a_whole_block(run, offset, rule):
    _, (case,) = run(
        "op: Abs\ndtype: float\ncount: 64",
        f"Abs(dst, src, 64);\nAbs(dst[{offset}], src[{offset}], 8);",
    )
    assert case["code"] == rule
    assert rule is None or case["error"]["location"] == {"file": "a.yaml", "line": 6, "column": 3}


@pytest.mark.parametrize("product", ["atlas-350", "atlas-a2"])
def test_counter_mode_left_on_spoils_the_next_call_and_warns_there(run, product):
    code, (case,) = run(
        f"op: Abs\ndtype: half\ncount: 384\nproduct: {product}",
        """
        SetMaskCount();
        SetVectorMask<T, MaskMode::COUNTER>(128);
        Abs<T, false>(dst, src, MASK_PLACEHOLDER, 1, {1, 1, 8, 8});
        Abs(dst[128], src[128], 128, 2, {1, 1, 8, 8});
        """,
    )
    assert code == 1
    assert ("mask-not-restored", 9) in lines_of(case["warning_details"])


def test_256_repeats_wrap_and_edges_find_it(run):
    code, cases = run(
        "op: Abs\ndtype: half",
        """
        uint8_t whole = count / 128;
        if (count >= 128) Abs(dst, src, 128, whole, {1, 1, 8, 8});
        if (count % 128) Abs(dst[count / 128 * 128], src[count / 128 * 128], count % 128);
        """,
    )
    failed = [case for case in cases if case["status"] == "failed"]
    assert (code, failed[0]["id"]) == (1, "abs-atlas-350-half-n32768")
    for case in failed:
        assert ("integer-wrapped", 4) in lines_of(case["warning_details"])
        assert "repeat-overflow" in [each["fault"] for each in case["outputs"]["dst"]["diagnosis"]]


def test_writing_past_the_count_warns_and_fails_once_there_is_something_to_lose(run):
    keys, program = "op: Abs\ndtype: half\ncount: 100", "Abs(dst, src, 16);\nAbs(dst, src, 128);"
    code, (case,) = run(keys, program)
    assert (code, lines_of(case["warning_details"])) == (0, {("wrote-past-count", 6)})
    code, (case,) = run(keys + "\ninputs: {dst: {cycle: [-1]}}", program)
    assert (code, case["outputs"]["dst"]["diagnosis"][0]["fault"]) == (1, "overrun")


def test_an_output_that_nothing_checks_is_no_pass(run):
    keys, program = "dtype: half\ninputs: {x: [1, -2]}\ntensors: {y: {}}", "Abs(y, x, count);"
    code, (case,) = run(keys, program)
    assert (code, case["status"]) == (2, "unchecked")
    assert run(keys, program, "--allow-unchecked")[0] == 0
    assert run(keys + "\nexpect: {y: [1, 2]}", program)[0] == 0
    assert run(keys + "\nexpect: {y: [1, 2, 0]}", program)[0] == 1


def test_a_mode_axis_is_read_or_pinned(run):
    keys = "op: Cast\ndtype: half\ndst_dtype: int32\ncount: 100"
    code, cases = run(keys, "Cast(dst, src, round_mode, count);")
    assert (code, len(cases)) == (0, 5)
    code, error = run(keys, "Cast(dst, src, RoundMode::CAST_ROUND, count);")
    assert code == 2
    assert "pin it" in error
    code, (case,) = run(
        keys + "\nround_mode: rint", "Cast(dst, src, RoundMode::CAST_ROUND, count);"
    )
    assert "round mode round, not rint" in case["outputs"]["dst"]["diagnosis"][0]["evidence"]


def test_a_pasted_body_is_bound_to_the_operands_and_edges_leave_room_for_its_scratch(run):
    code, cases = run(
        "op: Sub\ndtype: float\nspecials: none\nbind: {xLocal: src0, yLocal: src1, zLocal: dst, "
        "tiling.n: count, MINUS: -1}",
        """
        LocalTensor<T> xLocal = inQueueX.DeQue<T>();
        LocalTensor<T> yLocal = inQueueY.DeQue<T>();
        LocalTensor<T> zLocal = outQueueZ.AllocTensor<T>();
        LocalTensor<T> negated = scratch.Get<T>();
        Muls(negated, yLocal, (T)MINUS, tiling.n);
        Add(zLocal, xLocal, negated, tiling.n);
        outQueueZ.EnQue<T>(zLocal);
        """,
    )
    assert (code, len(cases) > 5) == (0, True)


def test_a_program_may_build_an_operator_that_its_product_lacks(run):
    code, (case,) = run(
        "op: IsNan\nproduct: atlas-a2\ndtype: half\ndst_dtype: same\ncount: 256\ntensors: {same: "
        "{dtype: uint8}, zero: {}}",
        """
        Compare(same, src, src, CMPMODE::EQ, count);
        Duplicate(zero, (T)0, count);
        Select(dst, same, zero, (T)1, SELMODE::VSEL_TENSOR_SCALAR_MODE, count);
        """,
    )
    assert (code, case["under_test"]) == (0, "program")


@pytest.mark.parametrize(
    ("program", "place"),
    [
        ("program: |\n  Abs(dst, src, 8);\n    Abz(dst, src, 8);", "6:5"),
        ("program: Abs(dst, srk, 8);", "4:19"),
        ('program: "Abs(dst, srk, 8);"', "4:20"),
    ],
)
def test_errors_point_into_the_yaml_file(opcheck, case_file, program, place):
    outcome = opcheck("run", case_file(f"op: Abs\ndtype: half\ncount: 8\n{program}\n"))
    assert outcome.code == 2
    assert f"a.yaml:{place}: " in outcome.err


def test_a_declaration_pins_a_side_of_where_and_types_a_result(run):
    program = "LocalTensor<T> dst, src0, src1;\nWhere(dst, src0, src1, condition, count);"
    code, (case,) = run("op: Where\ndtype: half\ncount: 8", program)
    assert (code, "tensor-tensor" in case["id"]) == (0, True)
    keys = (
        "dtype: float\ndst_dtype: half\nlength: 3\ninputs: {x: {start: 1}}\nexpect: {y: [1, 2, 3]}"
    )
    code, (case,) = run(keys, "LocalTensor<U> y;\nCast(y, x, RoundMode::CAST_RINT, count);")
    assert (code, case["id"]) == (0, "program-atlas-350-float-half-n3")


def test_a_programs_own_type_error_is_not_left_out(run):
    code, cases = run(
        "op: Abs\ncount: 8",
        "LocalTensor<half> t = b.Get<half>();\nAbs(t, src, count);\nAbs(dst, t, count);",
    )
    failed = [case for case in cases if case["status"] == "failed"]
    assert (code, len(failed)) == (1, len(cases) - 1)
    assert lines_of([failed[0]["error"]]) == {("unsupported-dtype", 5)}


@pytest.mark.parametrize(
    ("keys", "code"),
    [
        ("", 0),
        ("tensors: {scr: {offset: 4}}", 2),
        ("length: 4\nexpect: {dst: [1, 2, 0, 0]}", 1),
        ("tensors: {src: {offset: 4}}\nexpect_error: misaligned", 0),
        ("tensors: {src: {offset: 4}}\nexpect_error: misaligned\nexpect_warning: no-op", 1),
    ],
)
def test_nothing_that_a_case_states_goes_unchecked(run, keys, code):
    assert (
        run(f"op: Abs\ndtype: half\ninputs: {{src: [1, 2]}}\n{keys}", "Abs(dst, src, count);")[0]
        == code
    )


def test_trace_shows_the_mask_state_and_the_bytes(opcheck, case_file):
    program = "SetVectorMask<T>(0, 5); Abs<T, false>(dst, src, MASK_PLACEHOLDER, 1, {1, 1, 8, 8});"
    out = opcheck(
        "run", case_file(f"op: Abs\ndtype: half\ncount: 3\nprogram: {program}"), "--trace"
    ).out
    assert "4:34  Abs: 2 lanes in 1 repeat; then normal mode, mask 0x5" in out
    assert "writes dst bytes 256 to 257, 260 to 261" in out


@pytest.mark.parametrize("short", ["dst", "src1"])
@pytest.mark.parametrize("command", ["run", "golden"])
def test_a_golden_is_never_cut_to_fit_a_tensor(opcheck, case_file, command, short):
    def outcome(count):
        path = case_file(
            f"{{op: Add, dtype: half, count: {count}, tensors: {{{short}: {{length: 64}}}}, "
            'program: "Add(dst, src0, src1, 64);"}'
        )
        return opcheck(command, path)

    assert outcome(64).code == 0
    refused = outcome(4096)
    assert refused.code == 1
    assert f"needs 4096 elements of {short}, which has 64" in refused.out
