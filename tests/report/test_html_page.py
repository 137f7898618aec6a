import re
from dataclasses import replace

import numpy as np
import pytest

from ascend_opcheck.comparison.result import Comparison, LaneMap
from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.device.rules import Notice
from ascend_opcheck.numerics.dtypes import INT8
from ascend_opcheck.report.html import page
from ascend_opcheck.runner.results import CaseResult, CompareReport, RunReport

LIMIT = 5_000_000
CHEQUERED = Comparison(
    passed=False,
    dtype=INT8,
    tolerance=Tolerance(),
    count=1 << 30,
    mismatches=1 << 29,
    reasons=("half of them differ",),
    lane_map=LaneMap(
        32, 256, tuple((n, ("x.", ".x")[n % 2] * 128) for n in range(64)), 1000, True, ("all",)
    ),
)
FAILURE = CaseResult(
    id="add-0",
    name="add",
    file="a.yaml",
    product="atlas-350",
    dtype="int8",
    count=8,
    status="failed",
    under_test="device",
)


def text_of(html):
    body = html[html.index("<body>") : html.index("<script>")]
    return " ".join(re.sub("<[^>]*>", " ", body).split())


def number_after(word, text):
    return int(re.search(rf"{word} ([\d,]+)", text)[1].replace(",", ""))


@pytest.mark.slow
def test_a_hundred_thousand_failures_fit_and_are_all_accounted_for():
    cases = (
        replace(FAILURE, id="fine", status="passed"),
        *[replace(FAILURE, outputs={"dst": CHEQUERED})] * 99_999,
        replace(FAILURE, id="the-only-sub", name="sub"),
    )
    html = page(RunReport(cases))
    text = text_of(html)
    assert len(html.encode()) < LIMIT
    assert number_after("without details:", text) == html.count('<div class="entry')
    assert number_after("by the filter:", text) + html.count('class="entry') == 100_000
    assert "failed, 1 passed." in text
    assert "--id the-only-sub" in text
    assert "1,000 more failing repeats left out" in text
    assert "in a sample" in text


@pytest.mark.slow
@pytest.mark.parametrize("character", ['"', "\udcff", "\N{GRINNING FACE}"], ids=ascii)
def test_huge_texts_and_lists_fit(character):
    huge = character * 50_000
    case = replace(
        FAILURE,
        id=huge,
        message=huge,
        stderr=f"{huge}\n" * 50,
        warnings=(Notice("code", huge, huge),) * 100,
        outputs={f"dst{n}": replace(CHEQUERED, lane_map=None) for n in range(100)},
    )
    html = page(RunReport((case,) * 200))
    assert len(html.encode()) < LIMIT
    for remark in ("48,000 characters", "10 lines", "88 more warnings", "88 more outputs"):
        assert f"{remark} left out" in html


@pytest.mark.slow
def test_a_huge_folder_fits():
    files = {f"{n}.bin": CHEQUERED for n in range(20_000)}
    html = page(CompareReport("a", "b", files, is_folder=True, notes=("n" * 1000,) * 10_000))
    assert len(html.encode()) < LIMIT
    assert "9,991 more notes" in html


def test_a_large_failing_tensor_gives_a_small_page(opcheck, tmp_path):
    noise = np.random.default_rng(0).integers(0, 2, 1 << 20, dtype=np.int8)
    np.save("a.npy", noise)
    np.save("e.npy", np.zeros_like(noise))
    assert opcheck("compare", "a.npy", "e.npy", "--html", "r.html").code == 1
    assert (tmp_path / "r.html").stat().st_size < 200_000
    assert f"Worst elements: 8 of {noise.sum():,}" in (tmp_path / "r.html").read_text("utf-8")


def test_a_passing_comparison_shows_its_statistics(opcheck, tmp_path):
    np.save("a.npy", np.array([1, 2, 3 + 2**-9], np.float16))
    np.save("e.npy", np.array([1, 2, 3], np.float16))
    assert opcheck("compare", "a.npy", "e.npy", "--ulp", 1, "--html", "r.html").code == 0
    text = text_of((tmp_path / "r.html").read_text("utf-8"))
    assert "Passed 1 file" in text
    assert "0 ULP 2 1 ULP 1 2 ULP 0" in text
    assert "2 3.002 0x4201 3.0 0x4200 1" in text
    assert "Cause" not in text


def test_a_case_shows_its_rule_warnings_assumptions_output_and_rerun_command():
    case = replace(
        FAILURE,
        error=Notice("misaligned", "dst is off", "align it"),
        warnings=(Notice("overlap", "they overlap", "part them"),),
        assumptions={"nan_payload": "ones"},
        stderr="first\nlast\n",
    )
    text = text_of(page(RunReport((case,), rerun_options=("--exec", "my host"))))
    assert "Broken rule misaligned dst is off Fix align it" in text
    assert "Warning overlap they overlap Fix part them" in text
    assert "warnings overlap in 1 case" in text
    assert "assumed nan_payload: ones rerun opcheck run a.yaml --id add-0 --exec" in text
    assert "stderr first last" in text


@pytest.mark.parametrize("under_test", ["model", "program", "device"])
def test_only_a_device_run_claims_a_device(under_test):
    text = text_of(page(RunReport((replace(FAILURE, under_test=under_test),))))
    claims = 2 * (under_test == "device")
    assert text.count("s outputs") == claims
    assert text.count("an NPU") == 2 - claims


def test_an_unchecked_run_is_no_pass():
    text = text_of(page(RunReport((replace(FAILURE, status="unchecked", message="no oracle"),))))
    assert text.startswith("opcheck run Not judged")
    assert "no oracle" in text


def test_only_the_smallest_failure_of_each_cause_starts_open():
    race, misaligned = Notice("race", "it races", ""), Notice("misaligned", "it is off", "")
    cases = tuple(
        replace(
            FAILURE, id=f"{error.code}-{count}", count=count, error=error, message=error.message
        )
        for error in (race, misaligned)
        for count in (9, 8, 10)
    )
    html = page(RunReport(cases))
    opened = re.findall(r' open>.*?class="name">(.*?)<', html, re.DOTALL)
    assert opened == ["race-8", "misaligned-8"]
    assert html.count("2 more cases failed in the same way") == 2


def test_neighbouring_repeats_that_look_alike_share_a_row():
    rows = ((0, "x" * 256), (1, "x" * 256), (2, "x." * 128), (4, "x." * 128))
    output = replace(CHEQUERED, lane_map=replace(CHEQUERED.lane_map, rows=rows))
    html = page(RunReport((replace(FAILURE, outputs={"dst": output}),)))
    assert re.findall(r"<span>(repeat.*?)<", html) == ["repeats 0-1", "repeat 2", "repeat 4"]
