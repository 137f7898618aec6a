"""The one built-in operator whose result is shorter than its input."""

import json

import numpy as np
import pytest
from oracle.reductions import tree_sum

from ascend_opcheck.device.vector.instructions import reductions

CASE = "op: WholeReduceSum\nproduct: atlas-a2\n"
FINITE = "inputs: {src: {uniform: [-50, 100]}}\nspecials: []\n"
SNIPPET = (
    CASE
    + FINITE
    + "dtype: float\ncount: 130\nprogram: |\n  WholeReduceSum(dst, src, 64, 2, 1, 1, 8);\n"
)


@pytest.mark.parametrize("more", ["", "assume: {half_sums: float}\n"])
def test_the_model_and_the_reference_agree_at_the_edge_counts(opcheck, case_file, more):
    outcome = opcheck("run", case_file(CASE + "count: edges\n" + more))
    assert outcome.code == 0
    assert "28 passed" in outcome.out


@pytest.mark.parametrize(("dtype", "per_repeat"), [("half", 128), ("float", 64)])
@pytest.mark.parametrize("product", ["atlas-a2", "atlas-inference"])
@pytest.mark.parametrize("inputs", ["", FINITE], ids=["default", "finite"])
def test_a_golden_has_one_exact_tree_sum_for_each_repeat(
    opcheck, case_file, tmp_path, dtype, per_repeat, product, inputs
):
    text = f"op: WholeReduceSum\nproduct: {product}\ndtype: {dtype}\ncount: {5 * per_repeat + 3}\n"
    assert opcheck("golden", case_file(text + inputs), "-o", "out").code == 0
    (golden,) = tmp_path.glob("out/a/*/output/golden.bin")
    storage = f"u{256 // per_repeat}"
    src = np.fromfile(golden.parent.parent / "input/input_src.bin", storage)
    repeats = np.pad(src, (0, per_repeat - 3)).reshape(6, per_repeat)
    assert np.fromfile(golden, storage).tolist() == [
        tree_sum(repeat, dtype, product) for repeat in repeats
    ]
    (entry,) = json.loads((tmp_path / "out/a/manifest.json").read_text())["cases"].values()
    assert entry["files"]["output/golden.bin"]["shape"] == [6]


def test_the_default_sums_are_finite_and_the_starter_needs_no_subject(opcheck, case_file, tmp_path):
    assert opcheck("golden", case_file(CASE + "dtype: half\ncount: 2048\n"), "-o", "out").code == 0
    (golden,) = tmp_path.glob("out/a/*/output/golden.bin")
    assert np.isfinite(np.fromfile(golden, np.float16)).all()
    assert "Name what to test" not in opcheck("new", "WholeReduceSum").out


def test_a_snippet_passes_only_with_its_tail(opcheck, case_file):
    assert opcheck("run", case_file(SNIPPET)).code == 1
    tail = "  WholeReduceSum(dst[2], src[128], 2, 1, 1, 1, 8);\n"
    assert opcheck("run", case_file(SNIPPET + tail)).code == 0


def test_a_model_that_sums_in_another_order_is_caught(opcheck, case_file, monkeypatch):
    def in_sequence(context, rows):
        return rows.view(np.float32).cumsum(axis=1)[:, -1].view(np.uint32)

    monkeypatch.setattr(reductions, "tree_sum", in_sequence)
    assert opcheck("run", case_file(CASE + FINITE + "dtype: float\ncount: 1024\n")).code != 0
