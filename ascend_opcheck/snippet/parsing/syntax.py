"""What the parser hands on: a tree of nodes, or an error at an offset."""

from __future__ import annotations

from dataclasses import dataclass


@dataclass(frozen=True, slots=True, eq=False)
class SyntaxNode:
    """One rule of grammar.lark: its tokens as `words`, and its sub-rules as `parts`."""

    kind: str
    at: int
    words: tuple[str, ...] = ()
    parts: tuple[SyntaxNode, ...] = ()

    @property
    def word(self) -> str:
        """The last token, which is the name in every rule that has one."""
        return self.words[-1]


ABSENT = SyntaxNode("absent", 0)
"""Stands for an optional part that was left out."""


class SourceError(Exception):
    def __init__(self, cause: str, fix: str, at: int) -> None:
        super().__init__(cause, fix, at)
        self.cause = cause
        self.fix = fix
        self.at = at


def dotted_name(node: SyntaxNode) -> str | None:
    """The text of a name or of a chain of members, such as `tiling.length`; else None.

    A case can then bind the whole chain as one name.
    """
    if node.kind == "name":
        return node.word.removeprefix("this->")
    if node.kind != "member":
        return None
    owner = dotted_name(node.parts[0])
    return f"{owner}.{node.word}" if owner else None
