"""What the build reads from, and changes in, a source file once it is preprocessed."""

from __future__ import annotations

import re
from dataclasses import dataclass

from ascend_opcheck.errors import Location
from ascend_opcheck.kernel.building.notes import without_notes

_LITERAL = r""" "(?:\\.|[^"\\\n])*" | '(?:\\.|[^'\\\n])' """
_LAUNCH = re.compile(rf"{_LITERAL} | operator\s*<< | <<<(?P<shape>.*?)>>>(?=\s*\()", re.X | re.S)
_CALLEE = re.compile(r"[\w:]+\s*\Z")
_KEYWORDS = re.compile(
    r"\b__global__\b|\b__cube__\b|\b__simd_vf__\b|\b__mix__\s*\([^)]*\)|\[aicore\]"
)
_PUNCTUATION = re.compile(rf"{_LITERAL} | [(){{;]", re.X)
_USES_CUBE = re.compile(r"\b__cube__\b|\b__mix__\s*\(\s*[1-9]")
_NAME = re.compile(r"\bvoid\b[^(;{]*?(\w+)\s*(?:<[^(;{]*>)?\s*\(")
_SCOPE = re.compile(rf"{_LITERAL} | namespace\s+(?P<name>[\w:]+)\s*\{{ | [{{}}]", re.X)
_LINE_MARKER = re.compile(r'^# (\d+) "((?:\\.|[^"\\])*)"(.*)$', re.M)
# g++ spells a letter that is not ASCII with a backslash, as in \U000076ee.
_LETTER = r"[\w$\\]"
_VARIABLE = rf"(?<!{_LETTER}) {_LETTER}+ (?: (?:\.|->) {_LETTER}+ )*"
_SPACE_OR_LINE_MARKER = r"(?: \s | \#.*\n )"
_ARGUMENT = r"(?: [^(),;] | \( (?: [^();] | \( [^();]* \) )* \) )+"
# As in `a.SetValue(i, b.GetValue(j))`. If `owner` matches, `a` is only the end of a longer name.
_ELEMENT_MOVE = re.compile(
    rf"""{_LITERAL} | (?P<owner> (?:\.|->|::) {_SPACE_OR_LINE_MARKER}* )?
    (?P<destination>{_VARIABLE}) \.SetValue\( {_ARGUMENT} , \s*
    (?P<source>{_VARIABLE}) \.GetValue\( {_ARGUMENT} \) \s* \)""",
    re.X,
)
_OUR_BFLOAT16 = "using bfloat16_t = opcheck::BFloat16;"
_DECLARES_BFLOAT16 = re.compile(
    r"""\b typedef \b [\w\s:]+ (?: \{ [^{}]* \} \s* )? \b bfloat16_t \s* ;
    | \b using \s+ bfloat16_t \s* =
    | \b (?:struct|class) \s+ bfloat16_t \b""",
    re.X,
)
_END_OF_OUR_HEADER = "void RunCase("


@dataclass(frozen=True)
class KernelFunction:
    """A `__global__` function."""

    name: str
    """With its namespaces."""
    is_template: bool
    uses_cube: bool
    location: Location


def find_entries(text: str) -> list[KernelFunction]:
    entries: dict[str, KernelFunction] = {}
    for keyword in re.finditer(r"__global__\b", text):
        name = _NAME.search(text, keyword.start())
        if name is None:
            continue
        start = max(text.rfind(mark, 0, keyword.start()) for mark in ";{}")
        declaration = text[start + 1 : name.end()]
        qualified = "::".join([*_namespaces_at(text, keyword.start()), name[1]])
        entries.setdefault(
            qualified,
            KernelFunction(
                qualified,
                re.search(r"\btemplate\s*<", declaration) is not None,
                _USES_CUBE.search(declaration) is not None,
                location_at(text, name.start(1)),
            ),
        )
    return list(entries.values())


def _namespaces_at(text: str, offset: int) -> list[str]:
    # Our own header closes all that it opens, and it is most of the text.
    header_end = text.rfind(_END_OF_OUR_HEADER, 0, offset)
    start = max(text.find("\n# ", header_end, offset), 0) if header_end >= 0 else 0
    scopes: list[str | None] = []
    for token in _SCOPE.finditer(text, start, offset):
        if token[0] == "}":
            del scopes[-1:]
        elif token[0].endswith("{"):
            scopes.append(token["name"])
    return [name for name in scopes if name]


def location_at(text: str, offset: int) -> Location:
    """The place in the user's files, by the preprocessor's nearest line marker."""
    start = text.rfind("\n# ", 0, offset) + 1
    marker = _LINE_MARKER.match(text, start)
    assert marker
    line = int(marker[1]) + text.count("\n", marker.end(), offset) - 1
    return Location(re.sub(r"\\(.)", r"\1", marker[2]), line)


def drop_our_bfloat16_if_redeclared(text: str) -> str:
    """A kernel may declare its own `bfloat16_t` on a product that has no such type.

    If it declares none, ours stays. A bfloat16 case on that product then builds, and fails at the
    first call that does not take the type, which says more than a compile error would.
    """
    without_ours = text.replace(_OUR_BFLOAT16, "", 1)
    return without_ours if _DECLARES_BFLOAT16.search(without_ours) else text


def as_host_cpp(text: str) -> str:
    """Without the device compiler's own syntax. Every line keeps its number."""
    text = without_notes(text)
    if "<<<" in text:
        text = _rewrite_launches(text)
    if ".GetValue(" in text:
        text = _mark_element_moves(text)
    text = _mark_vector_functions(text)
    return _KEYWORDS.sub(lambda keyword: "\n" * keyword[0].count("\n"), text)


def _mark_element_moves(text: str) -> str:
    """A value that goes straight from GetValue to SetValue cannot steer the kernel.

    It may therefore be undefined, as in any other copy. Only the text shows that the kernel does
    nothing else with it. tensors.h has the rest.
    """
    pieces, done = [], 0
    for move in _ELEMENT_MOVE.finditer(text):
        # A match without a source is a literal, which is matched only to skip its contents.
        if move["source"] and not move["owner"]:
            marked = f"::opcheck::SourceOfMove<decltype({move['destination']})>({move['source']})"
            pieces += [text[done : move.start("source")], marked]
            done = move.end("source")
    return "".join([*pieces, text[done:]])


def _mark_vector_functions(text: str) -> str:
    """A kernel may call a vector function without asc_vf_call, so its body must announce itself."""
    pieces, done = [], 0
    for keyword in re.finditer(r"__simd_vf__\b", text):
        body = _start_of_body(text, keyword.end())
        if body is not None and body > done:
            pieces += [text[done:body], " ::opcheck::VectorFunction opcheckVectorFunction;"]
            done = body
    return "".join([*pieces, text[done:]])


def _start_of_body(text: str, offset: int) -> int | None:
    """Just past the brace of the function whose head is at `offset`. None for a declaration."""
    depth = 0
    for token in _PUNCTUATION.finditer(text, offset):
        depth += {"(": 1, ")": -1}.get(token[0], 0)
        if depth == 0 and token[0] == "{":
            return token.end()
        if token[0] == ";":
            break
    return None


def _rewrite_launches(text: str) -> str:
    pieces, done = [], 0
    for launch in _LAUNCH.finditer(text):
        if launch["shape"] is None:
            continue
        start = _start_of_callee(text, launch.start())
        pieces += [
            text[done:start],
            f"::opcheck::Launcher({launch['shape']}).Of([&](auto... opcheckArguments) {{ ",
            f"{text[start : launch.start()]}(opcheckArguments...); }})",
        ]
        done = launch.end()
    return "".join([*pieces, text[done:]])


def _start_of_callee(text: str, end: int) -> int:
    """Where `ns::kernel<T, 8>` begins, given where it ends."""
    while text[end - 1].isspace():
        end -= 1
    if text[end - 1] == ">":
        depth = 0
        while end > 0:
            end -= 1
            depth += {">": 1, "<": -1}.get(text[end], 0)
            if depth == 0:
                break
    name = _CALLEE.search(text, max(end - 500, 0), end)
    return name.start() if name else end
