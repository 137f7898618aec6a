"""Which YAML files are taken for case files, and what pytest does with the others."""

import pytest

from ascend_opcheck.cases.recognise import may_be_case_file

WORKFLOW = "name: CI\non: [push]\njobs:\n  test:\n    runs-on: ubuntu-latest\n"
FOREIGN = [
    WORKFLOW,
    "",
    "# op: Abs\n",
    "version: '3'\nservices: {web: {image: nginx}}",
    "name: env\nchannels: [conda-forge]\ndependencies: [python, {pip: [numpy]}]",
    "repos:\n- repo: local\n  rev: v1\n  hooks: [{id: ruff}]",
    "name: a\ndescription: b\ninputs: {x: {}}\noutputs: {y: {}}\nruns: {using: node20}",
    "model: llama\ndtype: bf16\nseed: 1\nlr: 0.1\nepochs: 3",
    "- op: replace\n  path: /spec\n  value: 1",
    "kind: Pod\n---\nkind: Service",
    "site_name: x\ntheme: !ENV THEME",
    "{{- if .Values.on }}\nkind: Pod\n{{- end }}",
]
OURS = [
    "op: Abss",
    "opp: Abs",
    "po: Abs",
    "operator: Abs",
    "OP: MyOwn",
    "op:Abs",
    "op：Abs",
    "op Abs\ndtype: half",
    "op: Abs\nauthor: me\nowner: you\nticket: 3",
    "{op: Abs, count: [1}",
    '{\n  "op": "Abs",\n  "count": [1\n}',
    "name: x\n\top: Abs",
    "- op: Abs\n  count: 4",
    "caess:\n- {op: Abs}",
    "tests:\n- {op: MyOwn}",
    "version: 1\ncases:",
    "progam: |\n  Add(z, x, y, 4);",
    "kernal: add.cpp",
    "dtype: half\ncount: 4",
]


@pytest.mark.parametrize("text", FOREIGN)
def test_other_tools_files_are_foreign(case_file, tmp_path, text):
    assert not may_be_case_file(tmp_path / case_file(text))


@pytest.mark.parametrize("text", OURS)
def test_a_case_file_with_a_mistake_is_ours(case_file, tmp_path, text):
    assert may_be_case_file(tmp_path / case_file(text))


@pytest.fixture
def project(pytester):
    pytester.makefile(".yaml", good="{op: Abs, dtype: half, count: 1}", ci=WORKFLOW)
    return pytester


@pytest.mark.parametrize("options", [[], ["-q", "."], ["-n", "1"]], ids=["bare", "folder", "xdist"])
def test_pytest_passes_over_a_foreign_file_that_it_found_and_says_so(project, options):
    result = project.runpytest("--opcheck", *options)
    result.assert_outcomes(passed=1)
    result.stdout.fnmatch_lines(["opcheck: passed over, as the YAML is not a case file: ci.yaml"])


@pytest.mark.parametrize("paths", [["ci.yaml"], [".", "ci.yaml"]])
def test_a_foreign_file_that_is_named_is_an_error(project, paths):
    result = project.runpytest("--opcheck", *paths)
    assert result.ret != 0
    result.stdout.fnmatch_lines(["*ci.yaml:2:1: unknown key*"])


def test_a_case_file_with_a_typo_is_an_error(project):
    project.makefile(".yaml", typo="opp: Abs")
    project.runpytest("--opcheck").assert_outcomes(errors=1)
