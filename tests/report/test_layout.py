"""A report fits its terminal, and says each thing once."""

import json
import shlex
import subprocess
from xml.etree import ElementTree

import pytest
import wcwidth

from ascend_opcheck.cli.commands import opcheck as commands
from ascend_opcheck.operators.registry import all_operators
from ascend_opcheck.report.layout import Layout, with_comments_wrapped
from ascend_opcheck.report.text import indented
from ascend_opcheck.report.topics import topics

DROPS_THE_TAIL = """
    name: {name}
    op: Add
    dtype: [half, int16]
    count: [900, 129, 130, 131, 200, 257, 300, 385, 513, 777]
    program: Add(dst, src0, src1, count / 128 * 128);
"""


@pytest.fixture(autouse=True)
def eighty_columns(monkeypatch):
    monkeypatch.setenv("COLUMNS", "80")


@pytest.mark.parametrize(
    "name", ["add", "向量加法的尾块没有被写入" * 2, "向量加法的尾块没有被写入" * 3]
)
@pytest.mark.parametrize("flags", [[], ["--verbose"]])
def test_every_line_fits(opcheck, case_file, name, flags):
    outcome = opcheck("run", case_file(DROPS_THE_TAIL.format(name=name)), *flags)
    assert outcome.code == 1
    assert too_wide(outcome.out) == []


@pytest.mark.parametrize("stem", ["add_float16_broadcast_" * 4, "向量加法的尾块没有被写入" * 3])
def test_a_long_name_is_shortened_to_keep_its_row_whole(opcheck, case_file, stem):
    text = f"{{op: Add, dtype: half, count: 8, cases: [{{name: {stem}1}}, {{name: {stem}2}}]}}"
    _, first, second, blank, *_ = opcheck("run", case_file(text)).out.splitlines()
    assert first.endswith(f"{stem[-5:]}1  max 0 ULP, model only")
    assert second.endswith(f"{stem[-5:]}2  max 0 ULP, model only")
    assert first.startswith(f"PASS  {stem[:5]}")
    assert not blank


def test_unwritten_elements_get_no_figures_about_the_others(opcheck, case_file):
    path = case_file("{op: Exp, dtype: half, count: 200, program: 'Exp(dst, src, 128);'}")
    brief, verbose = (opcheck("run", path, *flags).out for flags in ([], ["--verbose"]))
    assert "72 never written" in brief
    for figure in ("ULP histogram", "standards that it would meet"):
        assert figure not in brief
        assert figure in verbose


def test_a_missing_loop_is_one_cause_in_every_type(opcheck, case_file):
    text = "{op: Abs, dtype: [half, float], count: [129, 300], program: 'Abs(dst, src, 128);'}"
    assert opcheck("run", case_file(text)).out.count("cause:") == 1


def too_wide(text):
    return [line for line in text.splitlines() if wcwidth.width(line) > 80]


def test_help_explanations_and_usage_errors_fit(opcheck):
    pages = [["--help"], ["explain"], ["run", "--timout"], ["run", "--format", "表格" * 30]]
    pages += [[name, "--help"] for name in commands.commands]
    pages += [["explain", code] for code in topics()]
    for arguments in pages:
        outcome = opcheck(*arguments)
        assert too_wide(outcome.out + outcome.err) == []


def test_no_summary_of_a_command_is_cut_short(opcheck):
    assert "..." not in opcheck("--help").out.partition("Commands:")[2]


def test_the_tables_of_operators_need_no_wrapping(opcheck, monkeypatch):
    """A wrapped row would fit too, but would be no table any more."""
    monkeypatch.setenv("COLUMNS", "200")
    assert too_wide(opcheck("list").out) == []
    for operator in all_operators():
        lines = opcheck("list", operator.name).out.splitlines()
        assert too_wide("\n".join(line for line in lines if line.startswith("  "))) == []


def test_starters_fit(opcheck):
    for operator in all_operators():
        assert too_wide(opcheck("new", operator.name).out) == []


def test_a_long_comment_moves_but_a_hash_in_a_value_stays():
    quoted = f"file: '{'a' * 30}  # b'"
    lines = ["  a: 1  # one two three four five sixty", quoted]
    assert list(with_comments_wrapped(lines, 30)) == [
        "  # one two three four five",
        "  # sixty",
        "  a: 1",
        quoted,
    ]


def test_a_short_command_is_not_split_across_lines():
    lines = Layout(50).wrapped([f"{'word ' * 7}see `opcheck list --calls`"])
    assert list(lines)[1] == "  `opcheck list --calls`"


def test_an_error_message_fits(opcheck, case_file):
    outcome = opcheck("run", case_file("{op: Abs, count: 8, program: 'DataCopy(dst, src, 8);'}"))
    lines = outcome.err.splitlines()
    assert len(lines) > 2
    assert max(map(len, lines)) <= 80


def test_failures_of_one_cause_are_printed_once_by_the_smallest(opcheck, case_file):
    lines = opcheck("run", case_file(DROPS_THE_TAIL.format(name="add"))).out.splitlines()
    assert lines[-1] == "0 passed, 20 failed"
    assert [line for line in lines if line.startswith("FAIL  add-")] == [
        "FAIL  add-atlas-350-half-n129"
    ]
    assert "  19 more cases failed in the same way; --verbose shows each" in lines
    assert len(lines) < 45


def test_twenty_names_with_one_fault_are_one_failure(opcheck, case_file):
    cases = ", ".join(f"{{name: size{n}, count: {129 + n}}}" for n in range(20))
    text = f"{{op: Abs, dtype: half, program: 'Abs(dst, src, 128);', cases: [{cases}]}}"
    out = opcheck("run", case_file(text)).out
    assert "FAIL  size0 and 19 more  20" in out
    assert "19 more cases failed in the same way, in size1, size2, size3 and 16 more" in out
    assert len(out.splitlines()) < 45


def test_names_with_no_known_cause_stay_apart(opcheck, case_file):
    text = """
    {op: Abs, dtype: float, count: 64, specials: none, inputs: {src: {uniform: [2, 9]}}, cases: [
      {name: a, program: "Exp(dst, src, count);"}, {name: b, program: "Ln(dst, src, count);"}]}
    """
    assert opcheck("run", case_file(text)).out.count("no known fault fits") == 2


def test_failures_of_two_causes_are_both_printed(opcheck, case_file):
    path = case_file("""
        op: Abs
        dtype: half
        count: [200, 300]
        program: |
          if (count == 200) { Abs(dst, src, 128); } else { Abs(dst[1], src, count); }
    """)
    out = opcheck("run", path).out
    assert "cause: tail-unwritten" in out
    assert "[misaligned]" in out


def test_a_wrapped_command_can_be_pasted(opcheck, case_file):
    path = case_file(DROPS_THE_TAIL.format(name="add"), "a folder with a long name/of cases.yaml")
    out = opcheck("run", path, "--strict").out
    command = out[out.index("rerun:") : out.index("19 more")].removeprefix("rerun:")
    assert "\\\n" in command
    rerun = opcheck(*shlex.split(command.replace("\\\n", ""))[1:])
    assert rerun.out.endswith("0 passed, 1 failed\n")


def test_a_shell_reads_a_wrapped_command_as_the_same_words():
    words = ["echo", "--id", "尾块 it's-" * 20, "--strict", "-D", "NAME", "--kernel", "a/" * 60]
    lines = indented(Layout(78).command_lines("rerun", words))
    command = "\n".join(lines).replace("rerun:", "printf '%s\\n'")
    assert subprocess.check_output(["sh", "-c", command], encoding="utf-8").splitlines() == words
    assert too_wide("\n".join(lines)) == []


def test_an_option_stays_with_its_value():
    lines = Layout(40).command_lines("rerun", ["opcheck", "run", "a" * 14, "-D", "FORGET_BARRIER"])
    assert lines[1] == "  -D FORGET_BARRIER"


def test_a_python_function_is_not_called_a_device(opcheck, case_file):
    out = opcheck("run", case_file("{op: Abs, dtype: half, count: 8}"), "--call", "numpy:abs").out
    assert "under test: a Python function's outputs (--call)" in out


def test_figures_that_say_nothing_need_verbose(opcheck, case_file):
    path = case_file(DROPS_THE_TAIL.format(name="add"))
    assert "max 0, mean 0" not in opcheck("run", path).out
    assert "max 0, mean 0" in opcheck("run", path, "--verbose").out


def test_a_pass_of_the_model_alone_says_so(opcheck, case_file):
    alone = opcheck("run", case_file("{op: Abs, dtype: half, count: 8}")).out
    program = "{op: Abs, dtype: half, count: 8, program: 'Abs(dst, src, count);'}"
    assert alone.splitlines()[1].endswith("model only")
    assert "model only" not in opcheck("run", case_file(program)).out


def test_a_starter_is_never_wrapped(opcheck, case_file):
    assert opcheck("run", case_file(opcheck("new", "Truncate").out), "-k", "mine").code == 0


@pytest.mark.parametrize("jobs", [1, 2])
def test_a_run_can_stop_at_its_first_failure(opcheck, case_file, jobs):
    path = case_file(DROPS_THE_TAIL.format(name="add").replace("900", "128"))
    outcome = opcheck("run", path, "-x", "--jobs", jobs)
    assert outcome.code == 1
    assert outcome.out.endswith(
        "1 passed, 1 failed; stopped at the first failure, with 18 cases not run\n"
    )
    assert json.loads(opcheck("run", path, "-x", "--format", "json").out)["not_run"] == 18


@pytest.mark.parametrize("command", ["run", "golden"])
def test_junit_has_the_time_of_each_case(opcheck, case_file, tmp_path, command):
    opcheck(command, case_file("{op: Abs, dtype: half, count: [8, 9]}"), "--junit", "j.xml")
    root = ElementTree.parse(tmp_path / "j.xml").getroot()
    times = [float(case.get("time")) for case in root.iter("testcase")]
    assert len(times) == 2
    assert float(root.get("time")) == pytest.approx(sum(times), abs=0.002)


@pytest.mark.parametrize("paths", [("a", "b"), ("a/x.bin", "b/x.bin")])
def test_junit_has_the_time_of_each_compared_file(opcheck, tmp_path, paths):
    for folder in "ab":
        (tmp_path / folder).mkdir()
        (tmp_path / folder / "x.bin").write_bytes(bytes(8))
    opcheck("compare", *paths, "--dtype", "float", "--junit", "j.xml")
    (case,) = ElementTree.parse(tmp_path / "j.xml").iter("testcase")
    assert "time" in case.attrib
