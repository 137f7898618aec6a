import os
import shutil

import numpy as np
import pytest

from ascend_opcheck.report.html import page
from ascend_opcheck.runner.results import CaseResult, RunReport

MARKUP = "</script></pre>\"'><img src=x onerror=console.error(1)>"
FLAGS = [
    "--disable-gpu",
    "--disable-quic",
    "--no-first-run",
    "--disable-background-networking",
    "--disable-component-update",
    "--disable-sync",
]
CASES = """
    cases:
      - {name: fine, op: Abs, dtype: float, count: 64}
      - name: "</script><img src=x onerror=console.error(1)>"
        op: Add
        dtype: half
        count: [100, 300]
        program: Add(dst, src0, src1, count / 16 * 16);
"""


@pytest.fixture(scope="module")
def browser():
    api = pytest.importorskip("playwright.sync_api", reason="playwright is not installed")
    chromium = shutil.which("chromium") or shutil.which("chromium-browser")
    if not chromium:
        pytest.skip("there is no chromium on PATH")
    is_root = hasattr(os, "geteuid") and os.geteuid() == 0
    with api.sync_playwright() as playwright:
        launched = playwright.chromium.launch(
            executable_path=chromium, args=FLAGS + ["--no-sandbox"] * is_root
        )
        yield launched
        launched.close()


@pytest.fixture
def visit(browser):
    """Open a page, which must log nothing and request nothing but itself."""
    tabs, events = [], []

    def open_tab(path, **options):
        tab = browser.new_page(**options)
        tabs.append(tab)
        tab.on("console", lambda message: events.append(message.text))
        tab.on("pageerror", lambda error: events.append(error))
        tab.on("request", lambda sent: sent.url == path.as_uri() or events.append(sent.url))
        tab.goto(path.as_uri())
        return tab

    yield open_tab
    for tab in tabs:
        tab.close()
    assert events == []


@pytest.fixture
def failing_run(opcheck, case_file, tmp_path):
    assert opcheck("run", case_file(CASES), "--html", "run.html").code == 1
    return tmp_path / "run.html"


def badges(tab):
    return tab.locator(".entry:visible .badge").all_inner_texts()


def test_the_filter_takes_words_and_a_status(visit, failing_run):
    tab = visit(failing_run)
    assert tab.locator("img").count() == 0
    assert badges(tab) == ["FAIL", "FAIL", "PASS"]
    tab.fill("#words", "N300 tail-unwritten")
    assert badges(tab) == ["FAIL"]
    tab.fill("#words", "<img")
    assert badges(tab) == ["FAIL", "FAIL"]
    tab.select_option("#status", "passed")
    assert badges(tab) == []
    tab.fill("#words", "")
    assert badges(tab) == ["PASS"]
    assert tab.inner_text("#shown") == "1 of 3 shown"


def test_a_failure_reads_without_javascript(visit, failing_run):
    tab = visit(failing_run, java_script_enabled=False)
    text = " ".join(tab.inner_text("main").split())
    assert "Cause tail-unwritten explains 4 of 4 mismatches: elements 96 to 99" in text
    assert "index src0 src1 actual expected ULP 96" in text
    assert "</script><img src=x" in text
    assert not tab.is_visible("#filter")


def test_the_page_fits_a_phone_in_both_schemes(visit, failing_run):
    tab = visit(failing_run, viewport={"width": 340, "height": 700})
    backgrounds = set()
    for scheme in ("light", "dark"):
        tab.emulate_media(color_scheme=scheme)
        assert tab.evaluate("document.documentElement.scrollWidth") <= 340
        backgrounds.add(tab.evaluate("getComputedStyle(document.body).backgroundColor"))
    assert len(backgrounds) == 2


def test_a_wrong_lane_is_drawn_under_its_label(visit, opcheck, tmp_path):
    expected = np.ones(256, np.float32)
    np.save("e.npy", expected)
    np.save("a.npy", np.where(np.arange(256) == 2 * 64 + 40, 7 * expected, expected))
    assert opcheck("compare", "a.npy", "e.npy", "--html", "r.html").code == 1
    tab = visit(tmp_path / "r.html")
    left = "element => element.getBoundingClientRect().left"
    label = tab.locator(".axis").get_by_text("40", exact=True)
    assert tab.locator(".strip > span").all_inner_texts() == ["repeat 2"]
    assert tab.locator("path.wrong").evaluate(left) == pytest.approx(label.evaluate(left), abs=1)


def test_users_text_stays_text_under_a_strict_policy(visit, tmp_path):
    text = f"{MARKUP}\udcff\x1b"
    fields = ("id", "name", "file", "product", "dtype", "message", "stdout", "stderr")
    case = CaseResult(**dict.fromkeys(fields, text), count=1, status="failed", under_test="device")
    (tmp_path / "r.html").write_text(page(RunReport((case, case))), encoding="utf-8")
    tab = visit(tmp_path / "r.html")
    assert tab.locator("img").count() == 0
    assert tab.locator("script").count() == 1
    for selector in (".name", ".gist", "pre"):
        assert tab.locator(selector).first.inner_text().strip() == rf"{MARKUP}\udcff\x1b"
    policy = tab.get_attribute("meta[http-equiv=Content-Security-Policy]", "content")
    assert policy.startswith("default-src 'none';")
    assert "unsafe" not in policy
