"""What the starters for a project and for a kernel's file have in common."""

from __future__ import annotations

import json
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ascend_opcheck.device.products import Product
from ascend_opcheck.numerics.dtypes import BOOL, DType
from ascend_opcheck.operators.definition import Operator


def yaml_list(values: Iterable[object]) -> str:
    return f"[{', '.join(map(str, values))}]"


def yaml_text(path: Path | str) -> str:
    """Quoted, unless YAML takes it as it is."""
    text = str(path)
    is_plain = re.fullmatch(r"[\w./][\w./+-]*", text) and text.lower() != "none"
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def heading_lines(name: str, operator: Operator | None, product: Product) -> list[str]:
    lines = ["# Run it with `opcheck run FILE`. Paths start from this file's folder.", "version: 1"]
    if operator:
        title = f"# {name}, against {operator.name}: {operator.summary}"
        return [title, *lines, f"op: {operator.name}", f"product: {product}"]
    return [
        f"# {name}. No known operator has its name and form, so the device's rules are enforced,",
        "# but no value is judged. Write the reference as a plugin, and name it with --op.",
        *lines,
        f"product: {product}",
    ]


def moderate_inputs(names: Sequence[str], dtypes: Sequence[Sequence[DType]]) -> list[str]:
    """The default mix has every magnitude, which few kernels are meant for."""
    lines = ["specials: none  # or a list, such as [0, inf, nan]", "inputs:"]
    for name, types in zip(names, dtypes, strict=True):
        if BOOL in types:
            lines.append(f"  {name}: {{uniform: [0, 1]}}")
        else:
            bounds = [-2, 2] if all(each.is_float for each in types) else [0, 4]
            lines.append(f"  {name}: {{uniform: {bounds}}}")
    return lines


def operator_inputs(operator: Operator, dtypes: Sequence[DType]) -> list[str]:
    if operator.defined_at is None or operator.input_families:
        return []
    types = [[each.fixed_dtype] if each.fixed_dtype else dtypes for each in operator.inputs]
    return moderate_inputs([each.name for each in operator.inputs], types)
