"""Values and comments as lines of YAML, in which a user's text stays text."""

from __future__ import annotations

import math
import re
import textwrap
from collections.abc import Mapping
from typing import Any

import yaml

from ascend_opcheck.errors import OpcheckError

# Other text is quoted, so that it survives a terminal that prints it as escapes.
_PLAIN = re.compile(r"-?\w[\w.+/-]*", re.ASCII)
_WIDTH = 80
_DEEPEST = 8


def flow(value: Any, depth: int = 0) -> str:
    """The value on one line."""
    if depth > _DEEPEST:
        raise OpcheckError("an attribute is nested too deeply")
    if isinstance(value, Mapping):
        pairs = (f"{flow(key)}: {flow(item, depth + 1)}" for key, item in value.items())
        return f"{{{', '.join(pairs)}}}"
    if isinstance(value, list | tuple):
        return f"[{', '.join(flow(item, depth + 1) for item in value)}]"
    if value is None:
        raise OpcheckError("an attribute holds None in a list")
    if isinstance(value, bool):
        return "true" if value else "false"
    text = str(value)
    if _PLAIN.fullmatch(text):
        return text
    quoted: str = yaml.safe_dump(
        text, default_style='"', allow_unicode=text.isprintable(), width=math.inf
    )
    return quoted.splitlines()[0]


def entry_lines(keys: Mapping[str, Any]) -> list[str]:
    """One item of `cases`."""
    lines = []
    for key, value in keys.items():
        if key == "inputs":
            lines += ["inputs:", *(f"  {name}: {flow(each)}" for name, each in value.items())]
        else:
            lines.append(f"{key}: {flow(value)}")
    return [f"  - {lines[0]}", *(f"    {line}" for line in lines[1:])]


def comment_lines(text: str, first: str = "# ", later: str = "# ") -> list[str]:
    # Nothing that YAML takes for the end of a line is printable, so the comment cannot end early.
    safe = "".join(each if each.isprintable() else " " for each in text)
    return textwrap.wrap(
        safe, _WIDTH, initial_indent=first, subsequent_indent=later, break_on_hyphens=False
    )
