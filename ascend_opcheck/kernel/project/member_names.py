"""The names of a plain tiling struct's members, so that a report can show its fields."""

from __future__ import annotations

import re

_ASKED_FOR = re.compile(r"\bGetTilingData\s*<\s*(?:[\w:]*::)?(\w+)")
_INNERMOST_BRACES = re.compile(r"\{[^{}]*\}")
_MEMBER = re.compile(r"([A-Za-z_]\w*)\s*(?:\[[^\]]*\]\s*)*(?:=[^,]*)?(?:,|$)")
_LINE_MARKER = re.compile(r"^#.*$", re.M)


def show_members_function(text: str) -> str:
    """The definition that opcheck/fields.h awaits, for one preprocessed file.

    The reading is rough. A name that is no member is harmless, and a missed one is only not shown.
    """
    if "void ShowMembers(" not in text:
        return ""
    calls = "".join(
        f'ShowMember(prefix + "{name}", value, '
        f"[](const auto& each) -> decltype(&each.{name}) {{ return &each.{name}; }});\n"
        for name in _member_names(text)
    )
    return (
        "\ntemplate <typename Struct>\n"
        f"void opcheck::ShowMembers(const std::string& prefix, const Struct& value) {{\n{calls}}}\n"
    )


def _member_names(text: str) -> list[str]:
    """Those of each struct that GetTilingData is asked for, and of the structs within them."""
    structs = list(dict.fromkeys(_ASKED_FOR.findall(text)))
    names: dict[str, None] = {}
    for struct in structs:  # The list grows as nested structs are found.
        for declaration in _declarations(struct, text):
            members = _MEMBER.findall(declaration)
            names.update(dict.fromkeys(members))
            for word in re.findall(r"\b[A-Z]\w*[a-z]\w*", declaration):
                if word not in structs and word not in members:
                    structs.append(word)
    return list(names)


def _declarations(struct: str, text: str) -> list[str]:
    start = re.search(rf"(?:struct|class)\s+(?:alignas\s*\(\w+\)\s*)?{struct}\b[^;{{()]*\{{", text)
    if start is None:
        return []
    depth = 0
    for brace in re.compile("[{}]").finditer(text, start.end() - 1):
        depth += 1 if brace[0] == "{" else -1
        if depth == 0:
            break
    body = _LINE_MARKER.sub("", text[start.end() : brace.start()])
    while _INNERMOST_BRACES.search(body):
        body = _INNERMOST_BRACES.sub(";", body)
    declarations = (re.sub(r"=.*", "", each, flags=re.S).strip() for each in body.split(";"))
    not_data = re.compile(r"[(<]|\b(?:static|using|typedef|enum|friend|operator|union)\b")
    return [each for each in declarations if " " in each and not not_data.search(each)]
