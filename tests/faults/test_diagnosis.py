"""The wording and the bounds of a diagnosis. Its accuracy is measured by benchmarks/diagnosis."""

from pathlib import Path

import numpy as np
import pytest

from ascend_opcheck import compare
from ascend_opcheck.faults import diagnosis
from ascend_opcheck.faults.sample import choose_windows


@pytest.fixture
def expected():
    return np.random.default_rng(0).uniform(1, 2, 4096).astype(np.float16)


def test_a_missing_share_is_located_by_core(expected):
    actual = expected.copy()
    actual[1024:1536] = 0
    result = compare(actual, expected, cores=8)
    assert (
        result.diagnosis[0].evidence
        == "explains 512 of 512 mismatches: elements 1024 to 1535, the share of core 2 of 8"
    )
    assert result.lane_map.places == (
        "repeats 8 to 11",
        "32-byte blocks 64 to 95",
        "lanes 0 to 127",
        "core 2",
    )


def test_the_map_marks_the_failing_lanes(opcheck, expected):
    actual = expected.copy()
    actual[128 + 16 : 128 + 19] = 9
    np.save("a.npy", actual)
    np.save("b.npy", expected)
    assert "repeat 1 |........|x:......|........|" in opcheck("compare", "a.npy", "b.npy").out


def test_noise_gets_no_cause_and_the_report_says_so(opcheck, expected):
    noise = np.random.default_rng(1).integers(-1, 2, expected.size).astype(np.int16)
    np.save("a.npy", (expected.view(np.int16) + noise).view(np.float16))
    np.save("b.npy", expected)
    assert "cause: no known fault fits" in opcheck("compare", "a.npy", "b.npy").out


def test_weak_evidence_gets_no_cause():
    zeros, ramp = np.zeros(1000, np.float16), np.linspace(-1, 1, 100, dtype=np.float32)
    noisy = np.random.default_rng(0).integers(0, 2, zeros.size).astype(np.uint16).view(np.float16)
    fives = np.where(np.arange(100) < 98, ramp, np.float32(5))
    for actual, expected in ((noisy, zeros), (zeros + 2, zeros + 3), (fives, ramp)):
        assert compare(actual, expected).diagnosis == ()


def test_the_plainer_of_two_fitting_faults_leads():
    values = np.random.default_rng(0).uniform(1, 2, 1 << 16).astype(np.float32)
    head, tiny = values[:256], np.float16([1e-6, -1e-6, -0.0, 1] * 16)
    assert compare(values * 0, values).diagnosis[0].fault == "nothing-written"
    assert (
        compare(head * (np.arange(256) < 224), head, cores=8).diagnosis[0].fault == "chunk-missing"
    )
    assert compare(np.tile(head[:64], 4), head, cores=4).diagnosis[0].fault == "chunk-repeated"
    flushed = np.where(np.abs(tiny) < 2**-14, np.float16(0), tiny)
    assert compare(flushed, tiny).diagnosis[0].fault == "flush-to-zero"


def test_a_pass_is_never_diagnosed(expected, monkeypatch):
    monkeypatch.setattr(diagnosis, "OutputSample", None)
    assert compare(expected, expected).diagnosis == ()


def test_a_huge_failure_is_judged_on_a_bounded_sample():
    assert (
        sum(stop - start for start, stop in choose_windows(1 << 36, range(0, 1 << 36, 1 << 32)))
        < 1 << 19
    )
    expected = np.random.default_rng(0).random(6_000_000, np.float32) + 1
    actual = expected.copy()
    actual[1_500_000:3_000_000] = 0
    (finding, *_) = compare(actual, expected).diagnosis
    assert finding.fault == "chunk-missing"
    assert "in a sample of the 1500000: elements 1500000 to 2999999" in finding.evidence


def test_an_assumption_that_explains_everything_prints_its_line(opcheck, case_file):
    text = "op: ShiftLeft\ndtype: int16\ncount: 300\n"
    opcheck(
        "golden",
        case_file(text),
        case_file(text + "name: c\nassume: {shift_left_sign: shift}", "b.yaml"),
    )
    (golden,), (dump,) = (Path("golden").glob(f"{stem}/*/output/golden.bin") for stem in "ab")
    finding = opcheck("compare", dump, golden, "--format", "json").json["diagnosis"][0]
    assert (finding["fault"], "`assume: {shift_left_sign: shift}`" in finding["fix"]) == (
        "assumption",
        True,
    )
