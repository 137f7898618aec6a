"""Notes that the tiling macros leave in a preprocessed kernel, for what C++ cannot do by itself."""

from __future__ import annotations

import re

_NOTE = re.compile(r"__opcheck_note__(.*?)__opcheck_end__", re.S)
_LINE_MARKER = re.compile(r"^# \d+ .*$", re.M)
_KEYED = re.compile(r'(?P<key>\w+)\s*"(?P<condition>[^"]*)"(?P<struct>.*)', re.S)


def note(kind: str, contents: str) -> str:
    return f"__opcheck_note__ {kind} {contents} __opcheck_end__"


def notes_of(kind: str, text: str) -> list[str]:
    notes = [_LINE_MARKER.sub("", found).split(maxsplit=1) for found in _NOTE.findall(text)]
    return [" ".join(rest).strip() for first, *rest in notes if first == kind]


def without_notes(text: str) -> str:
    """GET_TILING_DATA gets its struct. Every line keeps its number."""
    if "__opcheck_tiling_struct__" in text:
        text = text.replace("__opcheck_tiling_struct__", _tiling_struct(text))
    return _NOTE.sub(lambda found: "".join(re.findall(r"\n(?:# \d+ .*)?", found[0])), text)


def _tiling_struct(text: str) -> str:
    """A struct for this key wins over the default, and of two alike the later wins."""
    defaults = notes_of("default_struct", text)
    chosen = defaults[-1] if defaults else "no_tiling_struct_is_registered"
    for keyed in filter(None, map(_KEYED.fullmatch, notes_of("keyed_struct", text))):
        condition = keyed["condition"].replace("TILING_KEY_VAR", keyed["key"])
        chosen = f"::std::conditional_t<bool({condition}), {keyed['struct']}, {chosen}>"
    return " ".join(chosen.split())
