"""Kernels reworded from public bug reports. Each is right, unless BUG is defined as 1."""

from pathlib import Path

import pytest

FOLDER = Path(__file__).parent / "reported"
RULES = {
    "forward_tiles": ("race", "DataCopyPad(in, xGm[at]"),
    "copy_through_ub": ("race", "DataCopyPad(yGm, stage, whole);"),
    "running_sum": ("race", "sum += from[i];"),
    "double_with_events": ("deadlock", "WaitFlag<HardEvent::V_MTE2>(inFree);"),
    "column_sums": ("core-race", "DataCopyPad(yGm, out"),
    "even_steps": ("core-race", "DataCopyPad(yGm[first], out"),
    "widen_and_double": ("overlap", "Cast(wide, in"),
    "double_rows": ("misaligned", "DataCopyPad(in[r * pitch]"),
    "scale_rows": ("out-of-bounds", "Brcb(spread"),
    "clear_table": ("uninitialized-read", "DataCopyPad(yGm, out"),
}
CAUSES = {
    "double_by_size": "nothing-written",
    "double_tiles": "chunk-repeated",
    "softmax_row": "scale-factor",
    "overwrite_head": "nothing-written",
}


@pytest.fixture
def run(opcheck):
    def run_case(name, *flags):
        files = (FOLDER / "kernels.yaml", "--plugin", FOLDER / "references.py")
        (case,) = opcheck("run", *files, "-k", name, "--format", "json", *flags).json["cases"]
        return case

    return run_case


@pytest.mark.slow
@pytest.mark.parametrize("name", [*RULES, *CAUSES, "double_short"])
def test_the_mended_kernel_passes_strictly(run, name):
    case = run(name, "--strict")
    assert (case["status"], case["under_test"]) == ("passed", "kernel")


@pytest.mark.parametrize("name", RULES)
def test_a_broken_rule_is_reported_at_its_line(run, name):
    code, text = RULES[name]
    error = run(name, "-D", "BUG=1")["error"]
    file, line = error["location"]["file"], error["location"]["line"]
    assert error["code"] == code
    assert Path(file).read_text().splitlines()[line - 1].strip().startswith(text)


@pytest.mark.parametrize("name", CAUSES)
def test_wrong_values_get_their_cause(run, name):
    diagnosis = run(name, "-D", "BUG=1")["outputs"]["dst"]["diagnosis"]
    assert diagnosis[0]["fault"] == CAUSES[name]


def test_a_copy_that_ends_in_the_last_block_only_warns(run):
    case = run("double_short", "-D", "BUG=1")
    assert case["status"] == "passed"
    assert case["warnings"] == ["rounded-past-end"]
