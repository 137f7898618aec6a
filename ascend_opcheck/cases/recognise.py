"""Telling a case file, even a broken one, from the other YAML files of a repository."""

from __future__ import annotations

import re
from collections.abc import Iterator
from pathlib import Path

from ascend_opcheck.cases.file.keys import KEYS
from ascend_opcheck.cases.file.nodes import Node, read_tree
from ascend_opcheck.cases.file.text import CaseText
from ascend_opcheck.errors import OpcheckError, nearest
from ascend_opcheck.operators.registry import shipped_operators

_DECISIVE_KEYS = {"op", "cases"}
_KEYS_OF_ANY_FILE = {"name", "version"}
_OUR_KEYS = {*KEYS, "cases"}
_COMMENT = re.compile(r"(?:^|\s)#.*")
_KEY_IN_TEXT = re.compile(r"(?:^[\s-]*|[{,]\s*)[\"']?(\w[\w-]*)[\"']?\s*[:：]\s*(\w*)")


def may_be_case_file(path: Path) -> bool:
    """Whether it has `op` or `cases`, or else most of its keys are ours or slips for ours.

    A doubt counts as yes: a foreign file that is refused costs the user one `--ignore`, but a
    case file that is passed over is a test that never runs.
    """
    try:
        source = CaseText.read(path)
    except OpcheckError:
        return True
    try:
        root = read_tree(source)
    except OpcheckError:
        root = None
    if root is None or isinstance(root.value, str):
        pairs = list(_pairs_in_text(source))
        outermost = {key for key, _ in pairs}
    else:
        pairs = list(_pairs_in_tree(root))
        outermost = set(root.keys)
    if outermost & _DECISIVE_KEYS:
        return True
    telling = {key: value for key, value in pairs if key not in _KEYS_OF_ANY_FILE}
    ours = sum(_is_ours(key, value) for key, value in telling.items())
    return ours > len(telling) / 2


def _is_ours(key: str, value: str) -> bool:
    # In `operator: Add` the key is too far from `op` to be a slip, but the value gives it away.
    operator = shipped_operators().get(value.lower())
    if operator and operator.name == value:
        return True
    return key in _OUR_KEYS or nearest(key, _OUR_KEYS) is not None


def _pairs_in_tree(node: Node) -> Iterator[tuple[str, str]]:
    """The keys where a case file has its own: at the top, and in the entries of a list there."""
    if isinstance(node.value, list):
        for entry in node.value:
            yield from _pairs_in_tree(entry)
    elif isinstance(node.value, dict):
        for key, child in node.value.items():
            entries = child.value if isinstance(child.value, list) else []
            if any(entry.keys for entry in entries):
                yield from _pairs_in_tree(child)  # The key may be a wrong word for `cases`.
            else:
                yield key, child.value if isinstance(child.value, str) else ""


def _pairs_in_text(source: CaseText) -> Iterator[tuple[str, str]]:
    """Whatever looks like a key, in a file that does not parse."""
    for line in source.lines:
        yield from _KEY_IN_TEXT.findall(_COMMENT.sub("", line))
