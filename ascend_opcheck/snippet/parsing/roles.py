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
    "__gm__": "remove it, or test the whole kernel file with `kernel:`",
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


def _token_at(tokens: list[Token], index: int) -> Token:
    return tokens[index] if 0 <= index < len(tokens) else _NOTHING


def _words(tokens: list[Token]) -> Iterator[Token]:
    """Tell keywords from names, and join each name of several tokens into one.

    `AscendC::RoundMode::CAST_RINT` becomes the one name `RoundMode::CAST_RINT`, and
    `unsigned long` becomes `uint64_t`. Words with no meaning for the interpreter are dropped.
    """
    index = 0
    while index < len(tokens):
        token = tokens[index]
        before = _token_at(tokens, index - 1)
        text = token.text
        end = index + 1
        if token.kind == "::" and before.kind in (">", ">>"):
            # `is_same<T, half>::value` is read as a member access.
            yield Token(".", text, token.at)
        elif _is_redundant(tokens, index):
            pass
        elif token.kind != "NAME":
            yield token
        elif text == "class" and before.kind in ("<", ","):
            yield Token("typename", text, token.at)
        elif text in _REFUSED:
            raise SourceError(f"`{text}` is not supported", _REFUSED[text], token.at)
        elif _KEYWORDS.fullmatch(text):
            yield Token(text, text, token.at)
        elif _QUALIFIERS.fullmatch(text):
            yield Token("QUALIFIER", text, token.at)
        elif text in _INTEGER_WORDS:
            while _token_at(tokens, end).text in _INTEGER_WORDS:
                end += 1
            yield token._replace(text=_integer_type({word.text for word in tokens[index:end]}))
        else:
            name, end = _qualified_name(tokens, index)
            yield token._replace(text=name)
        index = end


def _is_redundant(tokens: list[Token], index: int) -> bool:
    token = tokens[index]
    before, after = _token_at(tokens, index - 1), _token_at(tokens, index + 1)
    if token.kind == "::":  # As in `::AscendC::Add`.
        return True
    if token.text == "template":  # As in `queue.template DeQue<T>()`.
        return after.kind != "<"
    if token.text == "void":  # As in `Compute(void)`.
        return (before.kind, after.kind) == ("(", ")") and (
            _token_at(tokens, index - 2).kind == "NAME"
        )
    return token.text == "__VEC_SCOPE__"


def _qualified_name(tokens: list[Token], start: int) -> tuple[str, int]:
    """The name that starts here, such as `A::B::c` or `this->c`, and the index just past it."""
    name = tokens[start].text
    end = start + 1
    while _token_at(tokens, end + 1).kind == "NAME":
        separator = tokens[end].kind
        if separator != "::" and (name, separator) != ("this", "->"):
            break
        name += separator + tokens[end + 1].text
        end += 2
    return _OUTER_NAMESPACES.sub("", name).replace("MicroAPI::", "Reg::"), end


def _integer_type(words: set[str]) -> str:
    if "char" in words:
        bits = 8
    elif "short" in words:
        bits = 16
    elif "long" in words:
        bits = 64
    else:
        bits = 32
    return f"uint{bits}_t" if "unsigned" in words else f"int{bits}_t"


def _mark_templates(words: list[Token]) -> tuple[list[Token], dict[int, int]]:
    """Turn the `<` and `>` around template arguments into `_OPEN` and `_CLOSE`.

    C++ tells `Cast<half>(x)` from `a < b > (x)` by knowing what each name is. We guess instead: a
    `<` opens template arguments if the name before it looks like a template and a `>` matches it
    soon enough.

    Return the tokens, and the index of the `_CLOSE` for the index of each `_OPEN`.
    """
    functions = {
        word.text
        for index, word in enumerate(words)
        if _token_at(words, index - 1).kind == "NAME" and _token_at(words, index + 1).kind == "("
    }
    tokens: list[Token] = []
    closes: dict[int, int] = {}
    brackets: list[int] = []  # The indexes in `tokens` of the brackets that are still open.

    def inside_template() -> bool:
        return bool(brackets) and tokens[brackets[-1]].kind == "_OPEN"

    for index, token in enumerate(words):
        before = _token_at(words, index - 1)
        if token.kind == "<" and (
            before.kind == "template"
            or (
                _may_be_template(before, functions)
                and _has_closing_angle(words, index, inside_template())
            )
        ):
            token = token._replace(kind="_OPEN")
        if token.kind in ("_OPEN", "(", "[", "{"):
            brackets.append(len(tokens))
        elif token.kind in (")", "]", "}") and brackets:
            brackets.pop()
        elif token.kind in (">", ">>") and inside_template():
            # `>>` is two tokens here: it may close two templates, as in `A<B<T>>`.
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
    """Whether this is a CamelCase name, a function of the program or a standard template."""
    name = token.text.removeprefix("this->")
    return token.kind == "NAME" and (
        (name[0].isupper() and not name.isupper())
        or name in functions
        or _PLAIN_TEMPLATES.fullmatch(name) is not None
    )


def _has_closing_angle(words: list[Token], start: int, nested: bool) -> bool:
    """Whether a `>` matches this `<` before anything that only an expression could hold."""
    angles = parentheses = 0
    for token in words[start : start + _LONGEST_TEMPLATE_ARGUMENTS]:
        if token.kind in ("(", "["):
            parentheses += 1
        elif token.kind in (")", "]"):
            parentheses -= 1
        if parentheses > 0:
            continue
        if parentheses < 0 or token.kind in _NOT_IN_TEMPLATE_ARGUMENTS:
            return False
        angles += {"<": 1, ">": -1, ">>": -2}.get(token.kind, 0)
        if angles <= 0:
            # The second half of a `>>` needs an outer template to close.
            return angles == 0 or nested
    return False


def _mark_types(tokens: list[Token], closes: dict[int, int]) -> list[Token]:
    """Give the kind `TYPE` to each name that starts a declaration or a C-style cast.

    A name need not be a known type for that: where only a type can stand, an unknown name is marked
    too, so that the error is about an unknown type and not about syntax.
    """
    declared = {"T", "U"}
    in_typedef = False
    for index, token in enumerate(tokens):
        if token.kind == "typedef":
            in_typedef = True
        elif token.kind == ";":
            in_typedef = False
        if token.kind != "NAME":
            continue
        end = closes.get(index + 1, index) + 1  # Just past the name and its template arguments.
        before, after = _token_at(tokens, index - 1).kind, _token_at(tokens, end).kind
        known = token.text in declared or is_type_name(token.text)
        if before in ("using", "typename") or (in_typedef and after == ";"):
            declared.add(token.text)
            continue
        if after in ("NAME", "QUALIFIER"):
            # `half x` or `half const x`.
            is_type = before in _BEFORE_A_DECLARATION
        elif after in ("*", "&"):
            # `A * b` could be a product, but not as the statement `A * b = ...`.
            initialises = before in ("", ";") and _token_at(tokens, end + 2).kind == "="
            is_type = known or before == "QUALIFIER" or initialises
        elif (before, after) == ("(", ")"):
            # `(half) x` is a cast, but `f(half)` and `if (flag) x` are not.
            is_type = _token_at(tokens, index - 2).kind not in (
                "NAME",
                "_CLOSE",
                "if",
                "while",
            ) and (known or _token_at(tokens, end + 1).kind in ("NAME", "NUMBER"))
        else:
            # A parameter with no name, as in `f(const half, ...)`.
            is_type = known and before == "QUALIFIER"
        if is_type:
            tokens[index] = token._replace(kind="TYPE")
    return tokens
