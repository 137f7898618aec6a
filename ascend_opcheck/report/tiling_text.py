"""What an operator project's tiling function decided, for the report of a case."""

from __future__ import annotations

import textwrap
from collections.abc import Mapping

from ascend_opcheck.kernel.request import Tiling
from ascend_opcheck.report.text import counted

_LONGEST_VALUE = 200
_GUESSED = "guessed, as neither `tensors` nor InferShape gives a shape"


def tiling_lines(tiling: Tiling) -> list[str]:
    return [
        f"tiling: {counted(tiling.blocks, 'block')} launched, key {tiling.key}, "
        f"{counted(tiling.workspace_bytes, 'byte')} of workspace",
        *_value_lines("fields", tiling.fields),
        *_value_lines("template", tiling.template_arguments),
        *_value_lines("attributes", tiling.attributes),
        *_value_lines("from InferShape", tiling.inferred_shapes),
        *_value_lines(_GUESSED, tiling.guessed_shapes),
    ]


def _value_lines(label: str, values: Mapping[str, str]) -> list[str]:
    listed = ", ".join(
        f"{name}={textwrap.shorten(value, _LONGEST_VALUE, placeholder=' ...')}"
        for name, value in values.items()
    )
    return [f"  {label}: {listed}"] if listed else []
