"""Tokens to a tree, through lark."""

from __future__ import annotations

from functools import cache
from importlib import resources
from typing import Any

import lark

from ascend_opcheck.errors import quote
from ascend_opcheck.snippet.limits import MAX_NESTING
from ascend_opcheck.snippet.parsing.roles import assign_roles
from ascend_opcheck.snippet.parsing.syntax import ABSENT, SourceError, SyntaxNode
from ascend_opcheck.snippet.parsing.tokens import Token, tokenize

_LIKELY_MISSING = (";", ")", "]", "}", ":", "(")


@cache
def _grammar() -> tuple[lark.Lark, dict[str, str]]:
    """The parser, and its name for each piece of punctuation and each keyword."""
    text = resources.files(__package__).joinpath("grammar.lark").read_text("utf-8")
    parser = lark.Lark(text, parser="lalr", lexer="basic", propagate_positions=True)
    return parser, {terminal.pattern.value: terminal.name for terminal in parser.terminals}


def parse(text: str) -> SyntaxNode:
    tokens = assign_roles(tokenize(text))
    if not tokens:
        raise SourceError("the program has no statements", "paste the body of Compute()", 0)
    parser, terminals = _grammar()
    state = parser.parse_interactive("")
    for index, token in enumerate([*tokens, Token("$END", "", tokens[-1].at)]):
        kind = terminals.get(token.kind, token.kind)
        try:
            tree = state.feed_token(lark.Token(kind, token.text, token.at))
        except lark.UnexpectedToken:
            raise _unexpected(text, tokens[:index], token) from None
    return _node(tree, 0, 0)


def _unexpected(text: str, accepted: list[Token], token: Token) -> SourceError:
    """The error for a token that the grammar refuses, with a guess at what is missing."""
    found = quote(token.text) if token.text else "end of the program"
    missing = next((mark for mark in _LIKELY_MISSING if _may_follow(accepted, mark)), None)
    if missing is None:
        fix = "complete the statement; for full C++, test the file with `kernel:`"
        return SourceError(f"unexpected {found}", fix, token.at)
    if missing == ";" and accepted and "\n" in text[accepted[-1].at : token.at]:
        last = accepted[-1]
        return SourceError(f"missing ';' after {quote(last.text)}", "add it", last.at)
    return SourceError(f"unexpected {found}", f"is a {missing!r} or an operator missing?", token.at)


def _may_follow(accepted: list[Token], mark: str) -> bool:
    """Whether the grammar accepts this punctuation next.

    The parser's own list of expected tokens is too generous, since LALR merges states. So this
    parses the accepted tokens again, and tries the mark.
    """
    if mark == ";" and (not accepted or accepted[-1].kind in (";", "{", "}")):
        return False  # An empty statement is legal, but is never what is missing.
    parser, terminals = _grammar()
    state = parser.parse_interactive("")
    try:
        for kind in (*(token.kind for token in accepted), mark):
            state.feed_token(lark.Token(terminals.get(kind, kind), ""))
    except lark.UnexpectedToken:
        return False
    return True


def _node(tree: lark.Tree[Any], outer_at: int, depth: int) -> SyntaxNode:
    tokens = [child for child in tree.children if isinstance(child, lark.Token)]
    at = getattr(tree.meta, "start_pos", outer_at)
    if tree.data in ("binary", "member", "declarator", "parameter", "function", "type"):
        # Errors in these point at the operator or the name, and not at the start of the whole.
        at = tokens[0].start_pos
    if depth > MAX_NESTING:
        raise SourceError(
            f"statements and expressions nest more than {MAX_NESTING} deep",
            "split this into several statements",
            at,
        )
    parts = [
        ABSENT if child is None else _node(child, at, depth + 1)
        for child in tree.children
        if not isinstance(child, lark.Token)
    ]
    return SyntaxNode(str(tree.data), at, tuple(map(str, tokens)), tuple(parts))
