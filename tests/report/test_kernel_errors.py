"""A broken rule in a kernel has a core, a second place and source lines, in every format."""

from dataclasses import replace
from xml.etree import ElementTree

import pytest

from ascend_opcheck.device.rules import Notice
from ascend_opcheck.errors import Location
from ascend_opcheck.report.html import page
from ascend_opcheck.report.json_documents import run_json
from ascend_opcheck.report.junit import run_junit
from ascend_opcheck.report.layout import Layout
from ascend_opcheck.report.run_text import run_lines
from ascend_opcheck.runner.results import CaseResult, RunReport

EARLIER, LATER = Location("copy.h", 27), Location("k.cpp", 30)
COPY, MULS = "DataCopy(in, xGm[at], n);", "Muls<float>(out, in, 2, n); // </pre> & ]]>"
RACE = Notice(
    "race", "it races", "add a barrier", LATER, 0, EARLIER, ((LATER, MULS), (EARLIER, COPY))
)
PASSED = CaseResult(
    id="k",
    name="k",
    file="k.yaml",
    product="atlas-a2",
    dtype="float",
    count=8,
    status="passed",
    under_test="kernel",
)
FAILED = replace(PASSED, status="failed", message=RACE.message, error=RACE)
AS_ERROR_OR_WARNING = pytest.mark.parametrize("case", [FAILED, replace(PASSED, warnings=(RACE,))])


def test_twenty_cases_that_break_a_rule_at_one_line_are_printed_once():
    cases = tuple(replace(FAILED, id=f"k{n}", name=f"k{n}", count=99 - n) for n in range(20))
    lines = run_lines(RunReport(cases), Layout(80, verbose=False))
    assert [line for line in lines if line.startswith("FAIL")][1:] == ["FAIL  k19"]
    assert len(lines) < 20


def test_races_with_different_earlier_accesses_are_both_printed():
    other = replace(FAILED, id="other", error=replace(RACE, other=Location("copy.h", 5)))
    lines = run_lines(RunReport((FAILED, other)), Layout(80, verbose=False))
    assert {"FAIL  k", "FAIL  other"} <= set(lines)


def test_json():
    (case,) = run_json(RunReport((FAILED,)))["cases"]
    error = case["error"]
    assert (case["under_test"], error["core"], error["other_location"]["line"]) == ("kernel", 0, 27)
    quoted = [(each["location"]["file"], each["text"]) for each in error["quoted"]]
    assert quoted == [("k.cpp", MULS), ("copy.h", COPY)]


@AS_ERROR_OR_WARNING
def test_junit(case):
    text = "".join(ElementTree.fromstring(run_junit(RunReport((case,)))).itertext())
    for part in ("core 0", f"copy.h:27 | {COPY}", MULS):
        assert part in text


@AS_ERROR_OR_WARNING
def test_html(case):
    text = page(RunReport((case,)))
    escaped = "Muls&lt;float&gt;(out, in, 2, n); // &lt;/pre&gt; &amp;"
    for part in ("on core 0", f"<span>copy.h:27</span><pre>{COPY}</pre>", escaped):
        assert part in text
    assert text.index(COPY) < text.index(escaped)
    assert "its kernel, on the device model and not on an NPU" in text
