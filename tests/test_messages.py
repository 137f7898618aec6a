"""Messages make sense to someone who has the installed package and no checkout."""

import ast
import re
from pathlib import Path

import ascend_opcheck

PACKAGE = Path(ascend_opcheck.__file__).parent
NOT_INSTALLED = re.compile(r"\b(docs|examples|tests|benchmarks)/|\w\.md\b|README")


def printable_strings(source):
    """Every string but the docstrings. Those of commands are their help, so they count."""
    tree = ast.parse(source)
    unprinted = {node.value for node in ast.walk(tree) if isinstance(node, ast.Expr)}
    for node in ast.walk(tree):
        if isinstance(node, ast.FunctionDef) and node.decorator_list:
            yield ast.get_docstring(node) or ""
        if isinstance(node, ast.Constant) and isinstance(node.value, str) and node not in unprinted:
            yield node.value


def texts_of(path):
    if path.suffix == ".py":
        return printable_strings(path.read_text(encoding="utf-8"))
    if path.suffix in (".h", ".cpp"):
        return re.findall(r'"[^"\n]*"', path.read_text(encoding="utf-8"))
    if path.suffix == ".html":
        return [path.read_text(encoding="utf-8")]
    return []


def test_no_message_points_at_a_file_that_is_not_installed():
    found = [
        (path.name, text)
        for path in PACKAGE.rglob("*")
        for text in texts_of(path)
        if NOT_INSTALLED.search(text)
    ]
    assert found == []
