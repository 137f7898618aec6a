"""`opcheck compare --benchmark`: its files, its reports and its refusals."""

import os
import shutil
from pathlib import Path
from xml.etree import ElementTree

import numpy as np
import pytest

from ascend_opcheck import OpcheckError, Tolerance, compare, operator

GOLDEN = np.random.default_rng(5).uniform(1, 4, 256)
NPU, CPU, SLOPPY = ((GOLDEN * (1 + error)).astype(np.float16) for error in (1e-3, -1e-3, 3e-3))
STANDARD = ("--standard", "cross-check")


@pytest.fixture
def cross_check(opcheck):
    np.save("golden.npy", GOLDEN)
    for name, values in {"npu.bin": NPU, "cpu.bin": CPU, "sloppy.bin": SLOPPY}.items():
        values.tofile(name)

    def run(actual, benchmark, *options):
        files = (actual, "golden.npy", "--benchmark", benchmark)
        return opcheck("compare", *files, "--dtype", "half", *STANDARD, *options)

    return run


@pytest.mark.parametrize(("actual", "code"), [("npu.bin", 0), ("sloppy.bin", 1)])
def test_every_report_has_the_ratios(cross_check, actual, code):
    text = cross_check(actual, "cpu.bin", "--html", "r.html", "--junit", "r.xml")
    document = cross_check(actual, "cpu.bin", "--format", "json").json
    assert text.code == code
    assert document["tolerance"] == {"standard": "cross-check"}
    assert list(document["ratios"]) == ["mare", "mere", "rmse", "small_errors"]
    mere = document["ratios"]["mere"]
    assert mere["ratio"] == mere["actual"] / mere["benchmark"]
    assert (mere["limit"], mere["passed"]) == (1.5, code == 0)
    junit = "".join(ElementTree.parse("r.xml").getroot().itertext())
    for report in (text.out, Path("r.html").read_text(encoding="utf-8"), junit):
        assert f"{mere['benchmark']:.4g}" in report
        assert ("1.5 exceeded" in report) == (code == 1)
        assert "root mean square error" in report
    assert "cpu.bin" in Path("r.html").read_text(encoding="utf-8")


def test_python_takes_paths(cross_check):
    options = {"dtype": "half", "standard": "cross-check", "benchmark": Path("cpu.bin")}
    assert compare("npu.bin", "golden.npy", **options)
    assert not compare("sloppy.bin", "golden.npy", **options)


@pytest.mark.parametrize("link", [None, os.link, os.symlink])
def test_the_dump_is_not_its_own_benchmark(cross_check, link):
    if link:
        link("sloppy.bin", "other.bin")
    outcome = cross_check("sloppy.bin", "other.bin" if link else "./sloppy.bin")
    assert outcome.code == 2
    assert "its own benchmark" in outcome.err


def test_one_archive_may_hold_both(cross_check):
    np.savez("both.npz", npu=NPU, cpu=CPU)
    files = ("both.npz", "both.npz", "--record", "npu")
    assert cross_check(*files, "--benchmark-record", "cpu").code == 0
    assert "its own benchmark" in cross_check(*files).err
    assert "its own benchmark" in cross_check(*files, "--benchmark-record", "name=npu").err


def test_the_benchmark_may_be_text(cross_check):
    np.savetxt("cpu.txt", CPU, "%f")
    assert cross_check("npu.bin", "cpu.txt").code == 0
    assert cross_check("sloppy.bin", "cpu.txt").code == 1


@pytest.mark.parametrize("size", [0, 255, 510])
def test_a_cut_benchmark_fails(cross_check, size):
    Path("cut.bin").write_bytes(CPU.tobytes()[:size])
    outcome = cross_check("npu.bin", "cut.bin")
    assert outcome.code == 1
    assert "cut.bin" in outcome.out or "the benchmark has" in outcome.out


@pytest.mark.parametrize(("benchmark", "cause"), [("absent.bin", "absent.bin"), (".", "a folder")])
def test_the_benchmark_must_be_a_file(cross_check, benchmark, cause):
    outcome = cross_check("npu.bin", benchmark)
    assert outcome.code == 2
    assert cause in outcome.err


@pytest.mark.parametrize(
    ("options", "cause"),
    [
        (STANDARD, "needs a benchmark"),
        (("--benchmark", "cpu.bin", "--ulp", "9"), "only the standard cross-check"),
        (("--benchmark-record", "cpu"), "need --benchmark FILE"),
    ],
)
def test_the_benchmark_and_the_standard_come_together(cross_check, opcheck, options, cause):
    outcome = opcheck("compare", "npu.bin", "cpu.bin", "--dtype", "half", *options)
    assert outcome.code == 2
    assert cause in outcome.err


@pytest.mark.parametrize("option", ["--html", "--junit"])
def test_no_report_replaces_the_benchmark(cross_check, option):
    # A file with a report's name may be replaced, unless it is an input.
    shutil.copy("cpu.bin", "cpu.xml")
    Path("link.xml").symlink_to("cpu.xml")
    for report in ("cpu.xml", "link.xml"):
        assert cross_check("npu.bin", "cpu.xml", option, report).code == 2
    assert Path("cpu.xml").read_bytes() == CPU.tobytes()


def test_folders(opcheck):
    for folder, values in {"npu": NPU, "golden": GOLDEN, "cpu": CPU}.items():
        Path(folder).mkdir()
        for name in "abc":
            np.save(f"{folder}/{name}.npy", values)
    command = ("compare", "npu", "golden", *STANDARD, "--benchmark")
    assert opcheck(*command, "cpu").code == 0
    np.save("npu/b.npy", SLOPPY)
    Path("cpu/c.npy").rename("cpu/c.xml")
    files = opcheck(*command, "cpu", "--format", "json").json["files"]
    assert [each["passed"] for each in files.values()] == [True, False, False]
    assert "its benchmark" in files["c.npy"]["reasons"][0]
    assert "not a folder" in opcheck(*command, "cpu/a.npy").err
    assert "its own benchmark" in opcheck(*command, "npu").err
    assert opcheck(*command, "cpu", "--junit", "cpu/c.xml").code == 2


def test_elements_that_a_manifest_does_not_judge_are_not_measured(opcheck, case_file):
    cases = case_file("cases: [{name: a, op: Abs, dtype: half, count: 100, length: 128}]")
    assert opcheck("golden", cases, "-o", "out").code == 0
    golden = next(Path("out").rglob("golden.bin"))
    for name, padding in {"npu.bin": 7, "cpu.bin": np.nan}.items():
        values = np.fromfile(golden, np.float16)
        values[100:] = padding
        values.tofile(name)
    command = ("compare", "npu.bin", golden, *STANDARD, "--benchmark", "cpu.bin")
    document = opcheck(*command, "--format", "json").json
    assert (document["passed"], document["unjudged"]) == (True, 28)


def test_a_case_file_cannot_use_the_standard(opcheck, case_file):
    text = "cases:\n- {name: a, op: Abs, dtype: half, tolerance: {standard: cross-check-L2}}"
    outcome = opcheck("run", case_file(text))
    assert outcome.code == 2
    assert ":2:" in outcome.err
    assert "needs a benchmark" in " ".join(outcome.err.split())


def test_a_plugin_cannot_use_the_standard():
    with pytest.raises(OpcheckError, match="needs a benchmark"):
        operator("Twice", dtypes=["half"], tolerance=Tolerance(standard="cross-check"))(
            lambda x: 2 * x
        )
