"""The calls that are modelled, as `opcheck list` prints them."""

from __future__ import annotations

import textwrap
from collections.abc import Sequence
from itertools import groupby

from ascend_opcheck.commands.describe import KnownCall
from ascend_opcheck.report.text import indented

_WIDTH = 78


def call_index_lines(calls: Sequence[KnownCall]) -> list[str]:
    lines = []
    for family, members in groupby(calls, lambda call: call.family):
        names = [f"{call.name}*" if call.needs_kernel else call.name for call in members]
        lines += [family, *indented(textwrap.wrap(", ".join(names), _WIDTH))]
    return [
        *lines,
        "",
        "* only in a `kernel`; the others work in a `program` too.",
        "`opcheck list --calls NAME` shows a call's prototypes.",
    ]


def prototype_lines(calls: Sequence[KnownCall]) -> list[str]:
    lines: list[str] = []
    for call in calls:
        where = "a kernel" if call.needs_kernel else "a kernel or a program"
        lines += ["", f"{call.name} can be called in {where}"]
        for prototype in call.prototypes:
            lines += indented(textwrap.wrap(prototype, _WIDTH, subsequent_indent="    "))
    return lines[1:]
