"""Putting together the values that YAML splits at a comma inside brackets.

YAML reads `[x, min(a, b)]` as the three values `x`, `min(a` and `b)`. It reads `{entry: add<T, 8>}`
as `entry: add<T` and a key `8>` that has no value.
"""

from __future__ import annotations

from typing import TYPE_CHECKING

if TYPE_CHECKING:
    from ascend_opcheck.cases.file.nodes import Node

_MOST_PIECES = 32


def rejoin(children: list[Node], *, is_mapping: bool) -> list[Node]:
    """A list's items, or a mapping's keys and values in turn. What never closes is left alone."""
    joined, index = [], 0
    while index < len(children):
        node = children[index]
        joined.append(node)
        index += 1
        is_key = is_mapping and index % 2 == 1
        if not is_key and _is_plain(node) and _open_brackets(str(node.value)) > 0:
            index += _absorb(node, children[index : index + 2 * _MOST_PIECES], is_mapping)
    return joined


def _absorb(node: Node, following: list[Node], is_mapping: bool) -> int:
    """Add the pieces that close a value's brackets to it, and return how many nodes they were."""
    text, step = str(node.value), 2 if is_mapping else 1
    for index in range(0, len(following), step):
        if not _is_plain(following[index]) or (is_mapping and following[index + 1].value != ""):
            return 0
        text += f", {following[index].value}"
        if _open_brackets(text) == 0:
            node.value = text
            return index + step
    return 0


def _is_plain(node: Node) -> bool:
    return isinstance(node.value, str) and not node.style


def _open_brackets(text: str) -> int:
    if "(" not in text and "<" not in text:
        return 0
    return text.count("(") + text.count("<") - text.count(")") - text.count(">")
