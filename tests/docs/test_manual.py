"""The manual's examples run, and its links lead somewhere."""

import re
from pathlib import Path

import pytest
import yaml

from ascend_opcheck.cases.file.keys import KEYS
from ascend_opcheck.faults.catalogue import FAULTS
from ascend_opcheck.operators.registry import BUILT_INS


def blocks(path, language):
    return re.findall(rf"```{language}\n(.*?)```", path.read_text(encoding="utf-8"), re.DOTALL)


def test_the_readme_shows_a_real_failure(opcheck, monkeypatch, repo):
    (case,), (excerpt,), (session,) = (
        blocks(repo / "README.md", language) for language in ("yaml", "cpp", "console")
    )
    command, shown = session.removeprefix("$ opcheck ").split("\n...\n")
    monkeypatch.chdir(repo / "examples" / "kernels")
    monkeypatch.setenv("COLUMNS", "80")
    assert case == Path("relu.yaml").read_text()
    assert excerpt in Path("relu.cpp").read_text()
    assert shown in opcheck(*command.split()).out


def test_the_first_kernel_of_the_manual_is_the_example(repo):
    shown = blocks(repo / "docs" / "kernels.md", "yaml")[0]
    example = (repo / "examples" / "kernels" / "add.yaml").read_text()
    assert yaml.safe_load(shown) == yaml.safe_load(example)


@pytest.mark.parametrize("page", ["case-files.md", "programs.md"])
def test_the_first_case_of_a_page_passes(opcheck, case_file, repo, page):
    assert opcheck("run", case_file(blocks(repo / "docs" / page, "yaml")[0])).code == 0


def test_the_python_examples_hold(repo, monkeypatch):
    monkeypatch.chdir(repo)
    examples = blocks(repo / "docs" / "python.md", "python")
    assert all("assert" in example for example in examples)
    exec("".join(examples), {})


def test_every_key_and_fault_is_mentioned(repo):
    def text(name):
        return (repo / name).read_text(encoding="utf-8")

    assert [key for key in KEYS if f"`{key}`" not in text("docs/case-files.md")] == []
    assert [name for name in FAULTS if f"`{name}`" not in text("docs/diagnosis.md")] == []


@pytest.mark.parametrize(
    ("readme", "operators"),
    [("README.md", "vector operators"), ("README.zh-CN.md", "个带参考实现的")],
)
def test_a_readme_lists_every_page_and_counts_the_operators(repo, readme, operators):
    text = (repo / readme).read_text(encoding="utf-8")
    assert [page for page in repo.glob("docs/*.md") if f"docs/{page.name}" not in text] == []
    assert f"{len(BUILT_INS)} {operators}" in text


@pytest.mark.parametrize("page", ["README", "docs/guide"])
def test_a_chinese_page_has_the_code_of_the_english_one(repo, page):
    """The English page's code is tested, so this puts the Chinese page under the same tests."""

    def code_without_comments(name):
        return [re.sub(r" +# .*", "", block) for block in blocks(repo / name, r"\w+")]

    english = code_without_comments(f"{page}.md")
    assert english
    assert code_without_comments(f"{page}.zh-CN.md") == english, "copy the English page's block"


def test_links_lead_to_files_and_headings(repo):
    for page in [*repo.glob("README*.md"), *repo.glob("docs/*.md")]:
        for target, anchor in re.findall(
            r"\]\((?!http)([^)#]*)#?([^)]*)\)", page.read_text(encoding="utf-8")
        ):
            linked = page.parent / target if target else page
            assert linked.exists(), f"{page.name} links to {target}"
            if anchor:
                headings = re.findall(r"^#+ (.*)", linked.read_text(encoding="utf-8"), re.MULTILINE)
                assert anchor in [
                    re.sub(r"[^\w -]", "", each).lower().replace(" ", "-") for each in headings
                ]
