"""The tables that scripts/update_docs.py writes into the manual agree with the code."""

import runpy
from types import SimpleNamespace

import pytest


@pytest.fixture
def generator(repo):
    return SimpleNamespace(**runpy.run_path(str(repo / "scripts" / "update_docs.py")))


@pytest.fixture
def pages(repo):
    return {page.name: page.read_text(encoding="utf-8") for page in repo.glob("docs/*.md")}


def test_no_page_is_stale(generator, pages):
    stale = [name for name, text in pages.items() if generator.with_fresh_tables(text) != text]
    assert not stale, "run `python scripts/update_docs.py`, and commit the pages that it changes"


def test_each_table_is_on_one_page(generator, pages):
    shown = [name for text in pages.values() for name in generator.GENERATED.findall(text)]
    assert sorted(shown) == sorted(generator.TABLES)


def test_a_stale_table_is_replaced_and_the_text_around_it_stays(generator):
    page = "before\n<!-- generated: errors -->\n| `gone` |\n<!-- end generated -->\nafter\n"
    fresh = generator.with_fresh_tables(page)
    assert "`gone`" not in fresh
    assert "| `race` | Two accesses" in fresh
    assert fresh.startswith("before\n<!-- generated: errors -->\n")
    assert fresh.endswith("<!-- end generated -->\nafter\n")


def test_text_from_the_code_is_not_read_as_markdown(generator):
    cell = generator.prose("a * b | Flag<V_S> or `c * <d>`")
    assert generator.row_line([cell]) == r"| a \* b \| Flag\<V_S> or `c * <d>` |"
