"""Two folders pass only if outputs were compared, and none was left out."""

import shutil
from pathlib import Path

import numpy as np
import pytest

CASES = "{op: Add, dtype: half, count: [16, 32]}"
FIRST, SECOND = "add-atlas-350-half-n16", "add-atlas-350-half-n32"


@pytest.fixture
def copies(opcheck, case_file):
    """Two copies of one case's folder, with no manifest above them."""
    opcheck("golden", case_file(CASES))
    for name in "AB":
        shutil.copytree(f"golden/a/{FIRST}", f"copies/{name}")
    return lambda below="": opcheck(
        "compare", f"copies/A/{below}", f"copies/B/{below}", "--dtype", "half"
    )


@pytest.mark.parametrize("below", ["", "output"])
def test_golden_against_golden_is_no_pass(copies, below):
    outcome = copies(below)
    assert outcome.code == 1
    assert "output.bin: it is missing" in outcome.out


@pytest.mark.parametrize("name", ["output.bin", "output_z.bin"])
def test_a_golden_without_a_manifest_judges_the_output_beside_it(copies, name):
    shutil.copy("copies/A/output/golden.bin", f"copies/A/output/{name}")
    assert copies().code == 0
    for side in "AB":
        Path(f"copies/{side}/output/{name}").write_bytes(bytes(32))
    assert copies().code == 1


def answer(case_folder):
    shutil.copy(f"{case_folder}/output/golden.bin", f"{case_folder}/output/output.bin")


def test_a_case_stored_as_a_digest_keeps_a_tree_from_passing(opcheck, case_file):
    opcheck("golden", case_file(CASES))
    opcheck("golden", "a.yaml", "--id", SECOND, "--digests-only")
    shutil.copytree("golden", "device")
    answer(f"device/a/{FIRST}")
    outcome = opcheck("compare", "device", "golden")
    assert outcome.code == 1
    assert f"FAIL  a/{SECOND}: " in outcome.out
    assert opcheck("compare", f"device/a/{FIRST}", f"golden/a/{FIRST}").code == 0


def test_a_tree_of_digests_does_not_pass_on_some_other_file(opcheck, case_file):
    opcheck("golden", case_file(CASES), "--digests-only")
    np.save("golden/scale.npy", [1.0])
    shutil.copytree("golden", "device")
    assert opcheck("compare", "device", "golden").code == 1


@pytest.mark.parametrize("harm", ["lost from the goldens", "damaged manifest"])
def test_a_whole_case_file_cannot_drop_out(opcheck, case_file, harm):
    opcheck("golden", case_file("{op: Add, dtype: half, count: 16}"))
    other = case_file("{op: Abs, dtype: half, count: 1}", "b.yaml")
    if harm == "damaged manifest":
        opcheck("golden", other, "--digests-only")
        Path("golden/b/manifest.json").write_text("<<<<<<< HEAD")
    shutil.copytree("golden", "device")
    if harm == "lost from the goldens":
        opcheck("golden", other, "-o", "device")
    answer(f"device/a/{FIRST}")
    assert opcheck("compare", "device", "golden").code == 1


def test_one_file_named_twice_gets_a_note(opcheck):
    Path("d").mkdir()
    np.savez("d/a.npz", x=[1.0])
    Path("link.npz").symlink_to("d/a.npz")
    shutil.copy("d/a.npz", "copy.npz")
    for paths in (["d/a.npz", "d/a.npz"], ["link.npz", "d/a.npz"], ["d", "d"]):
        outcome = opcheck("compare", *paths)
        assert (outcome.code, "the same file" in outcome.out) == (0, True)
    assert "the same file" not in opcheck("compare", "copy.npz", "d/a.npz").out


def test_msprobes_index_files_are_no_tensors(opcheck):
    for side in ("npu", "cpu"):
        Path(side, "dump_tensor_data").mkdir(parents=True)
        np.save(f"{side}/dump_tensor_data/Tensor.mul.0.forward.output.0.npy", np.float32([1]))
        for name in ("dump.json", "stack.json", "construct.json"):
            Path(side, name).write_text(f'{{\n "dump_data_dir": "/data/{side}"\n}}')
    outcome = opcheck("compare", "npu", "cpu", "--ulp", "1", "--format=json")
    assert (outcome.code, outcome.json["count"]) == (0, 1)
    assert "construct.json and 2 more" in outcome.json["notes"][0]


@pytest.mark.parametrize("name", ["dump.json", "case.json"])
def test_numbers_under_an_indexs_name_are_still_compared(opcheck, name):
    for side, numbers in (("x", "[1, 2]"), ("y", "[1, 3]")):
        Path(side).mkdir()
        np.save(f"{side}/a.npy", np.float32([1]))
        Path(side, name).write_text(numbers)
    assert opcheck("compare", "x", "y", "--dtype", "float").code == 1
