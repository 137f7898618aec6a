"""Text to tokens, with comments dropped and simple macros expanded."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Iterator
from typing import NamedTuple

from ascend_opcheck.errors import quote
from ascend_opcheck.snippet.limits import MAX_CHARACTERS, MAX_TOKENS
from ascend_opcheck.snippet.parsing.syntax import SourceError


class Token(NamedTuple):
    kind: str
    """A terminal of the grammar; for punctuation and keywords, the text itself."""
    text: str
    at: int
    """The offset in the program's text."""


_TOKEN = re.compile(
    r"""(?P<blank>[ \t\r\f\v]+ | \\\r?\n | /\*.*?\*/)
    | (?P<line_comment>//(?:\\[ \t\r]*\n|[^\n])*)
    | (?P<newline>\n)
    | (?P<unclosed>/\*)
    | (?P<NUMBER>\.?[0-9](?:[eEpP][+-]|'?[0-9a-zA-Z_.])*)
    | (?P<NAME>[^\W\d]\w*)
    | (?P<STRING>"(?:\\.|[^"\\\n])*")
    | (?P<punctuation><<=|>>=|::|->|\+\+|--|<<|>>|&&|\|\||[-+*/%&|^<>=!]=
        |[-+*/%&|^~!<>=?:;,.(){}\[\]\#])
    | (?P<stray>.)""",
    re.VERBOSE | re.DOTALL,
)
# Within a `//` comment: a backslash that ends a line, before a line that is neither blank nor a
# comment of its own. Compilers overlook spaces after the backslash, so we do too.
_CONTINUED_ONTO_CODE = re.compile(r"\\[ \t\r]*\n[^\S\n]*(?!//)[^\s\\]")
_IGNORED_DIRECTIVES = ("pragma", "include")
_LOOKALIKES = {"。": ".", "、": ",", "【": "[", "】": "]", "−": "-", "–": "-", "“": '"', "”": '"'}


def tokenize(text: str) -> list[Token]:
    if len(text) > MAX_CHARACTERS:
        raise SourceError(
            f"the program has over {MAX_CHARACTERS:,} characters", "split it into several cases", 0
        )
    macros: dict[str, list[Token]] = {}
    tokens: list[Token] = []
    budget = MAX_TOKENS
    for line in _lines(text):
        if line[0].kind == "#":
            _apply_directive(line, macros)
            continue
        # A stack of the tokens still to be read, each with the macros that produced it. As in C,
        # a macro is not expanded inside its own expansion, so `#define N N + 1` ends.
        pending = [(token, frozenset[str]()) for token in reversed(line)]
        while pending:
            token, origins = pending.pop()
            budget -= 1
            if budget < 0:
                raise SourceError(
                    f"the program has over {MAX_TOKENS:,} tokens once its macros are expanded",
                    "split it into several cases",
                    token.at,
                )
            if token.text in macros and token.text not in origins:
                origins |= {token.text}
                body = reversed(macros[token.text])
                pending += [(part._replace(at=token.at), origins) for part in body]
            elif token.kind == "stray":
                raise _stray(token)
            else:
                tokens.append(token)
    return tokens


def _lines(text: str) -> Iterator[list[Token]]:
    """The tokens of each line that has any. A line that ends in a backslash goes on."""
    line: list[Token] = []
    for match in _TOKEN.finditer(text + "\n\n"):
        kind, word = str(match.lastgroup), match.group()
        if kind == "unclosed":
            raise SourceError("this comment never ends", "close it with */", match.start())
        if kind == "line_comment":
            _check_comment_hides_no_code(word, match.start())
        elif kind == "newline":
            if line:
                yield line
            line = []
        elif kind != "blank":
            line.append(Token(word if kind == "punctuation" else kind, word, match.start()))


def _check_comment_hides_no_code(comment: str, at: int) -> None:
    """C++ joins a line that ends in a backslash to the next one, even inside a `//` comment.

    That is never meant, and may be invisible: in GBK the second byte of many Chinese characters
    is a backslash. Dropping the next statement could turn a wrong program into a right one.
    """
    continued = _CONTINUED_ONTO_CODE.search(comment)
    if continued:
        raise SourceError(
            "this // comment ends in a backslash, so it swallows the code on the next line",
            "remove the backslash; if you see none, the file is in GBK: save it as UTF-8",
            at + continued.start(),
        )


def _apply_directive(line: list[Token], macros: dict[str, list[Token]]) -> None:
    directive = line[1].text if len(line) > 1 else ""
    if directive in _IGNORED_DIRECTIVES:
        return
    if directive not in ("define", "undef"):
        raise SourceError(
            f"the directive {quote('#' + directive)} is not supported",
            "keep only the lines that apply, or choose between them with `if constexpr`",
            line[0].at,
        )
    if len(line) < 3 or line[2].kind != "NAME":
        raise SourceError(f"#{directive} needs a name", "write #define NAME value", line[0].at)
    name, *body = line[2:]
    # `#define F(x)` has parameters, but `#define F (x)`, with a space, has not.
    has_parameters = bool(body) and body[0].kind == "(" and body[0].at == name.at + len(name.text)
    if directive == "undef":
        macros.pop(name.text, None)
    elif has_parameters:
        raise SourceError(
            f"the macro {quote(name.text)} has parameters, which is not supported",
            "make it a function",
            name.at,
        )
    else:
        macros[name.text] = body


def _stray(token: Token) -> SourceError:
    """The error for a character that C++ does not have, such as a full-width comma."""
    character = token.text
    name = unicodedata.name(character, "a control character").lower()
    plain = _LOOKALIKES.get(character, unicodedata.normalize("NFKC", character))
    return SourceError(
        f"unexpected character {quote(character)} (U+{ord(character):04X}, "
        f"{name.replace('fullwidth', 'full-width')})",
        f"type the ASCII {plain!r}" if plain != character and plain.isascii() else "remove it",
        token.at,
    )
