"""What C++ leaves to context: which names are types, and which `<` opens template arguments.

Types are values to the interpreter, so only those that start a declaration or a cast are marked.
"""

from __future__ import annotations

import re
from collections.abc import Iterator

from ascend_opcheck.snippet.parsing.syntax import SourceError
from ascend_opcheck.snippet.parsing.tokens import Token
from ascend_opcheck.snippet.vocabulary import is_type_name

_KEYWORDS = re.compile(
    "if|else|for|while|do|break|continue|return|using|typedef|template|typename|namespace"
)
_QUALIFIERS = re.compile(
    "const|constexpr|static|inline|volatile|__restrict(__)?"
    "|__(ubuf|local_mem|aicore|simd_vf|simd_callee|vector|global|inline|forceinline)__"
)
_REFUSED = {
    "switch": "use if and else",
    "goto": "use a loop",
    "struct": "use plain variables, or bind a field by its full name: `tiling.length: count`",
    "class": "paste the body of Compute(), and the functions that it calls",
    "enum": "use constexpr integers",
    "__gm__": "remove it: the case's tensors are already in the Unified Buffer",
}
_OUTER_NAMESPACES = re.compile(r"^(AscendC::|[sS]td::)+")
_INTEGER_WORDS = ("unsigned", "signed", "char", "short", "int", "long")
_PLAIN_TEMPLATES = re.compile(r"\w+_cast|is_same(_v)?|numeric_limits|asc_vf_call|VF_CALL|min|max")
_NOT_IN_TEMPLATE_ARGUMENTS = frozenset((";", "{", "}", "&&", "||", "?", "="))
_LONGEST_TEMPLATE_ARGUMENTS = 100
_BEFORE_A_DECLARATION = frozenset(
    ("", ";", "{", "}", "(", ")", ",", "QUALIFIER", "_OPEN", "_CLOSE", "typedef", "else")
)
_NOTHING = Token("", "", 0)


def assign_roles(tokens: list[Token]) -> list[Token]:
    words = list(_words(tokens))
    return _mark_types(*_mark_templates(words))


def _get(tokens: list[Token], index: int) -> Token:
    return tokens[index] if 0 <= index < len(tokens) else _NOTHING


def _words(tokens: list[Token]) -> Iterator[Token]:
    """Tell keywords from names, and join each name of several tokens into one."""
    index = 0
    while index < len(tokens):
        token, before, after = tokens[index], _get(tokens, index - 1), _get(tokens, index + 1)
        text = token.text
        index += 1
        if token.kind == "::" and before.kind in (">", ">>"):
            yield Token(".", text, token.at)
        elif token.kind == "::" or text == "__VEC_SCOPE__":
            continue
        elif token.kind != "NAME":
            yield token
        elif text == "class" and before.kind in ("<", ","):
            yield Token("typename", text, token.at)
        elif text in _REFUSED:
            raise SourceError(f"`{text}` is not supported", _REFUSED[text], token.at)
        elif (text == "template" and after.kind != "<") or (
            (before.kind, text, after.kind) == ("(", "void", ")")
            and _get(tokens, index - 3).kind == "NAME"
        ):
            continue
        elif _KEYWORDS.fullmatch(text):
            yield Token(text, text, token.at)
        elif _QUALIFIERS.fullmatch(text):
            yield Token("QUALIFIER", text, token.at)
        elif text in _INTEGER_WORDS:
            start = index - 1
            while _get(tokens, index).text in _INTEGER_WORDS:
                index += 1
            yield token._replace(text=_integer_type({word.text for word in tokens[start:index]}))
        else:
            while (joint := _get(tokens, index).kind) == "::" or (text, joint) == ("this", "->"):
                if _get(tokens, index + 1).kind != "NAME":
                    break
                text += joint + tokens[index + 1].text
                index += 2
            text = _OUTER_NAMESPACES.sub("", text).replace("MicroAPI::", "Reg::")
            yield token._replace(text=text)


def _integer_type(words: set[str]) -> str:
    bits = 8 if "char" in words else 16 if "short" in words else 64 if "long" in words else 32
    return f"{'u' * ('unsigned' in words)}int{bits}_t"


def _mark_templates(words: list[Token]) -> tuple[list[Token], dict[int, int]]:
    """The tokens with `_OPEN` and `_CLOSE`, and the index of the `_CLOSE` for each `_OPEN`."""
    functions = {
        word.text
        for index, word in enumerate(words)
        if _get(words, index - 1).kind == "NAME" and _get(words, index + 1).kind == "("
    }
    tokens: list[Token] = []
    closes: dict[int, int] = {}
    brackets: list[int] = []

    def inside_template() -> bool:
        return bool(brackets) and tokens[brackets[-1]].kind == "_OPEN"

    for index, token in enumerate(words):
        before = _get(words, index - 1)
        if token.kind == "<" and (
            before.kind == "template"
            or (_may_be_template(before, functions) and _closes(words, index, inside_template()))
        ):
            token = token._replace(kind="_OPEN")
        if token.kind in ("_OPEN", "(", "[", "{"):
            brackets.append(len(tokens))
        elif token.kind in (")", "]", "}") and brackets:
            brackets.pop()
        elif token.kind in (">", ">>") and inside_template():
            for offset in range(len(token.kind)):
                if inside_template():
                    closes[brackets.pop()] = len(tokens)
                    tokens.append(Token("_CLOSE", ">", token.at + offset))
                else:
                    tokens.append(Token(">", ">", token.at + offset))
            continue
        tokens.append(token)
    return tokens, closes


def _may_be_template(token: Token, functions: set[str]) -> bool:
    name = token.text.removeprefix("this->")
    return token.kind == "NAME" and (
        (name[0].isupper() and not name.isupper())
        or name in functions
        or _PLAIN_TEMPLATES.fullmatch(name) is not None
    )


def _closes(words: list[Token], start: int, nested: bool) -> bool:
    """Whether a `>` matches this `<` before anything that only an expression could hold."""
    angles = parentheses = 0
    for token in words[start : start + _LONGEST_TEMPLATE_ARGUMENTS]:
        parentheses += (token.kind in ("(", "[")) - (token.kind in (")", "]"))
        if parentheses > 0:
            continue
        if parentheses < 0 or token.kind in _NOT_IN_TEMPLATE_ARGUMENTS:
            return False
        angles += {"<": 1, ">": -1, ">>": -2}.get(token.kind, 0)
        if angles <= 0:
            return angles == 0 or nested
    return False


def _mark_types(tokens: list[Token], closes: dict[int, int]) -> list[Token]:
    declared = {"T", "U"}
    in_typedef = False
    for index, token in enumerate(tokens):
        in_typedef = token.kind == "typedef" or (in_typedef and token.kind != ";")
        if token.kind != "NAME":
            continue
        end = closes.get(index + 1, index) + 1
        before, after = _get(tokens, index - 1).kind, _get(tokens, end).kind
        known = token.text in declared or is_type_name(token.text)
        if before in ("using", "typename") or (in_typedef and after == ";"):
            declared.add(token.text)
            continue
        if after in ("NAME", "QUALIFIER"):
            is_type = before in _BEFORE_A_DECLARATION
        elif after in ("*", "&"):
            initialises = before in ("", ";") and _get(tokens, end + 2).kind == "="
            is_type = known or before == "QUALIFIER" or initialises
        elif (before, after) == ("(", ")"):
            is_type = _get(tokens, index - 2).kind not in ("NAME", "_CLOSE", "if", "while") and (
                known or _get(tokens, end + 1).kind in ("NAME", "NUMBER")
            )
        else:
            is_type = known and before == "QUALIFIER"
        if is_type:
            tokens[index] = token._replace(kind="TYPE")
    return tokens
