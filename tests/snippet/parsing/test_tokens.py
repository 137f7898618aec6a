"""A backslash at the end of a `//` comment makes the next line part of the comment."""

import pytest

from ascend_opcheck.snippet.parsing.syntax import SourceError
from ascend_opcheck.snippet.parsing.tokens import tokenize


def test_a_gbk_comment_cannot_hide_a_wrong_statement(opcheck, tmp_path):
    text = """\
op: Add
dtype: half
count: 4
program: |
  Add(dst, src0, src1, count); // 誠
  Sub(dst, src0, src1, count);
"""
    assert "誠".encode("gbk").endswith(b"\\")
    (tmp_path / "a.yaml").write_bytes(text.encode("gbk"))
    outcome = opcheck("run", "a.yaml")
    assert outcome.code == 2
    assert "a.yaml:5:" in outcome.err
    assert "backslash" in outcome.err
    assert "UTF-8" in outcome.err


@pytest.mark.parametrize(
    "text",
    [
        "a; // note \\\nb;",
        "a; // note \\\r\n  b;",
        "a; // note \\  \nb;",
        "a; // note \\\n// more \\\nb;",
        "a; // note \\\n \\\nb;",
        "#define N 1 // note \\\n + 1\na;",
    ],
)
def test_a_comment_that_continues_onto_code_is_refused(text):
    with pytest.raises(SourceError, match="backslash") as caught:
        tokenize(text)
    assert caught.value.at == text.rindex("\\")


@pytest.mark.parametrize(
    "text",
    [
        "a; // note \\\n// more\nb;",
        "a; // note \\\n\nb;",
        "a; // C:\\kernels\\add\nb;",
        "a; /* note \\\n more */ b;",
        "a; \\\nb; // note \\",
    ],
)
def test_a_backslash_that_hides_no_code_is_harmless(text):
    assert [token.text for token in tokenize(text)] == ["a", ";", "b", ";"]
