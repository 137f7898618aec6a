"""A file with too many cases is refused before the work of building them starts."""

import pytest

from ascend_opcheck.cases.expand import cases
from ascend_opcheck.cases.file import keys
from ascend_opcheck.cases.load import load_file
from ascend_opcheck.errors import OpcheckError


def counts(how_many):
    return list(range(1, how_many + 1))


def must_not_be_called(*arguments, **options):
    raise AssertionError("work was started on a file that is over the limit")


@pytest.fixture
def load(case_file, tmp_path):
    return lambda text: load_file(tmp_path / case_file(text))


def test_an_overlong_list_is_refused_unread(load, monkeypatch):
    monkeypatch.setattr(keys.Node, "integer", must_not_be_called)
    with pytest.raises(OpcheckError, match=r"a.yaml:3:8: .*100,000 cases"):
        load(f"op: Abs\ndtype: half\ncount: {counts(100_001)}")


def test_too_many_entries_are_refused_unread(load, monkeypatch):
    monkeypatch.setattr("ascend_opcheck.cases.load.MAX_CASES", 2)
    with pytest.raises(OpcheckError, match="over 2 cases"):
        load("op: Abs\ncases: [{count: bad}, {}, {}]")


@pytest.mark.parametrize(
    "text",
    [
        f"op: Cast\nproduct: all\ncount: {counts(2000)}",
        f"op: Abs\ndtype: [half, float]\ncount: {counts(1001)}\ncases: [{'{}, ' * 50}]",
        f"op: LayerNorm\nsweep: {{seed: {counts(1000)}, eps: {counts(1000)}}}",
        f"op: Softmax\nshape: {[[count] for count in counts(9000)]}",
    ],
    ids=["axes of one entry", "several entries", "a sweep", "shapes and input families"],
)
def test_axes_that_multiply_past_the_limit_are_refused_unexpanded(load, monkeypatch, text):
    monkeypatch.setattr(cases, "_with_sizes", must_not_be_called)
    with pytest.raises(OpcheckError, match="100,000 cases"):
        load(text)


def test_the_limit_is_exact_and_counts_edges(load, monkeypatch):
    text = "op: Abs\ncases: [{dtype: half}, {dtype: float, count: [1, 2]}]"
    total = len(load(text).cases)
    monkeypatch.setattr(cases, "MAX_CASES", total)
    assert len(load(text).cases) == total

    monkeypatch.setattr(cases, "MAX_CASES", total - 1)
    monkeypatch.setattr(cases, "_case", must_not_be_called)
    with pytest.raises(OpcheckError, match=f"over {total - 1} cases"):
        load(text)
