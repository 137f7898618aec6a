"""The causes of a library operator's failures, in a run and against stored goldens."""

from pathlib import Path

import numpy as np
import pytest

from ascend_opcheck import compare, load_cases, run_case
from ascend_opcheck.operators import registry


@pytest.fixture(autouse=True)
def in_the_case_files_folder(monkeypatch, tmp_path):
    monkeypatch.chdir(tmp_path)


def faults(comparison):
    return [finding.fault for finding in comparison.diagnosis]


def test_a_softmax_that_overflows_throughout_was_not_left_unwritten(case_file):
    def without_maximum(x):
        with np.errstate(all="ignore"):
            return np.exp(x) / np.exp(x).sum(-1, keepdims=True)

    text = "{op: Softmax, dtype: float, shape: [7, 7], input_family: large}"
    y = run_case(*load_cases(case_file(text)), call=without_maximum).outputs["y"]
    assert (y.mismatches, faults(y)) == (49, [])
    assert "overflow" in y.notes[0]


def test_nans_still_show_a_lost_tail_and_a_memset():
    expected = np.arange(1, 101, dtype=np.float32)
    with_lost_tail = np.where(np.arange(100) < 96, expected, np.float32("nan"))
    assert faults(compare(with_lost_tail, expected))[0] == "tail-unwritten"
    all_bits_set = np.full(100, -1, np.int32).view(np.float32)
    assert faults(compare(all_bits_set, expected))[0] == "nothing-written"


def quantised(x, round_to_level):
    scale = np.abs(x).max(-1) / np.float32(127)
    return round_to_level(x / scale[:, None]).astype(np.int8), scale


QUANTISER = "{op: DynamicQuant, dtype: float, shape: [5, 40], input_family: ordinary}"


@pytest.mark.parametrize("mode", ["trunc", "floor", "ceil"])
def test_a_quantiser_that_is_only_inexact_gets_its_round_mode_and_places(case_file, mode):
    (case,) = load_cases(case_file(QUANTISER))
    y = run_case(case, call=lambda x: quantised(x, getattr(np, mode))).outputs["y"]
    assert (y.passed, y.mismatches) == (False, 0)
    assert faults(y)[0] == "wrong-round-mode"
    assert f"round mode {mode}," in y.diagnosis[0].evidence
    assert (y.picture.rows, y.picture.columns) == (5, 40)


def test_random_steps_get_a_place_but_no_cause(case_file):
    steps = np.random.default_rng(0).integers(-1, 2, (5, 40))

    def noisy(x):
        return quantised(x, lambda levels: np.clip(np.rint(levels) + steps, -127, 127))

    y = run_case(*load_cases(case_file(QUANTISER)), call=noisy).outputs["y"]
    assert (y.passed, faults(y)) == (False, [])
    assert y.lane_map.places


def test_a_final_cast_that_truncates(case_file):
    def sigmoid(x):
        precise = 1 / (1 + np.exp(-x.astype(np.float64)))
        nearest = precise.astype(np.float16)
        return np.where(nearest > precise, np.nextafter(nearest, np.float16(0)), nearest)

    text = (
        "{op: Sigmoid, dtype: half, count: 200, input_family: ordinary,"
        " tolerance: {ulp: 1, max_inexact_ratio: 0.1}}"
    )
    y = run_case(*load_cases(case_file(text)), call=sigmoid).outputs["y"]
    assert "round mode trunc," in y.diagnosis[0].evidence


def stored(opcheck, file, *flags):
    """The folder of the file's one case, once its golden is written."""
    assert opcheck("golden", file, *flags).code == 0
    (folder,) = Path("golden").glob("a/*/input")
    return folder.parent


def compared(opcheck, actual, golden):
    actual.tofile("output.bin")
    outcome = opcheck("compare", "output.bin", golden)
    assert outcome.code == 1
    return " ".join(outcome.out.split())


def test_compare_runs_a_stored_row_operator_again(opcheck, case_file):
    text = "{op: ReduceSum, dtype: float, shape: [9, 21], input_family: ordinary}"
    folder = stored(opcheck, case_file(text))
    x = np.fromfile(folder / "input/input_x.bin", np.float32).reshape(9, 21)
    out = compared(opcheck, x[:, :16].sum(-1), folder / "output/golden.bin")
    assert "cause: row-tail" in out


def test_compare_runs_a_stored_activation_again_with_its_parameters(opcheck, case_file):
    text = (
        "{op: LeakyRelu, dtype: half, count: 300, input_family: ordinary,"
        " params: {negative_slope: 0.3}}"
    )
    folder = stored(opcheck, case_file(text))
    x = np.fromfile(folder / "input/input_x.bin", np.float16).byteswap()
    with np.errstate(all="ignore"):
        y = np.where(x > 0, x, x.astype(np.float32) * np.float32(0.3)).astype(np.float16)
    assert "the inputs are read as big-endian" in compared(opcheck, y, folder / "output/golden.bin")


def test_a_plugins_golden_is_not_taken_for_the_librarys(opcheck, case_file, monkeypatch):
    monkeypatch.setattr(registry, "_plugins", {})
    Path("ops.py").write_text(
        "from ascend_opcheck import operator\n"
        "@operator('ReduceSum', outputs=['y'], inputs={'x': {'uniform': [1, 2]}})\n"
        "def sum_of_squares(x):\n"
        "    return (x * x).sum(-1)\n"
    )
    text = "{op: ReduceSum, dtype: float, shape: [9, 21]}"
    folder = stored(opcheck, case_file(text), "--plugin", "ops.py")
    x = np.fromfile(folder / "input/input_x.bin", np.float32).reshape(9, 21)
    y = x[:, :16].sum(-1, dtype=np.float64).astype(np.float32)
    assert "row-tail" not in compared(opcheck, y, folder / "output/golden.bin")


def test_a_rows_statistic_is_not_shown_beside_a_columns_weight(case_file):
    text = "{op: RmsNorm, dtype: float, shape: [7, 7], input_family: ordinary}"
    result = run_case(*load_cases(case_file(text)), call=lambda x, gamma: (x, x[:, :1]))
    assert list(result.outputs["y"].leading[0].inputs) == ["x"]
    assert not result.outputs["rstd"].leading[0].inputs
