"""The case file that `opcheck new` prints for a kernel's source file."""

from __future__ import annotations

import re
from pathlib import Path

from ascend_opcheck.device.products import DEFAULT_PRODUCT, Product
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.kernel.project.layout import code_of
from ascend_opcheck.numerics.dtypes import FLOAT
from ascend_opcheck.operators.definition import Operator
from ascend_opcheck.operators.registry import operator_for
from ascend_opcheck.report.starter import starter_params
from ascend_opcheck.report.starter_parts import (
    heading_lines,
    operator_inputs,
    yaml_text,
)

_ENTRY = re.compile(
    r"(?:template\s*<(?P<template>[^;{]*?)>[^;{<>]*?)?__global__[^;{]*?\bvoid\s+(?P<name>\w+)\s*"
    r"\((?P<parameters>[^)]*)\)"
)
_SIZE_NAME = re.compile(r"n|\w*(count|length|len|size|total|num|elements)", re.I)


def kernel_starter(file: Path, operator: Operator | None, product: Product | None) -> list[str]:
    place = Location(str(file))
    entries = list(_ENTRY.finditer(code_of(file)))
    if not entries:
        raise OpcheckError(
            "this file has no __global__ function", "name a kernel's source, or a project", place
        )
    entry = entries[0]
    operator = operator or operator_for(entry["name"]) or operator_for(file.stem)
    if operator is None:
        raise OpcheckError(
            f"no operator is named like {entry['name']}",
            "say what it computes with --op; `opcheck list` names the operators",
            place,
        )
    callee = entry["name"]
    if entry["template"]:
        kinds = [each.split()[0] for each in entry["template"].split(",") if each.strip()]
        callee += f"<{', '.join('T' if each in ('typename', 'class') else '1' for each in kinds)}>"
    dtypes = list(dict.fromkeys(source for source, _ in operator.type_pairs))
    named = [each for each in dtypes if re.search(rf"<\s*{each}(_t)?\s*>", code_of(file))]
    first = FLOAT if FLOAT in dtypes else dtypes[0]
    chosen = named[0] if named and not entry["template"] else first
    return [
        *_project_hint(file),
        *heading_lines(entry["name"], operator, product or DEFAULT_PRODUCT),
        *starter_params(operator),
        f"dtype: {chosen}  # list the kernel's types, from: {' '.join(map(str, dtypes))}",
        *operator_inputs(operator, [chosen]),
        "kernel:",
        f"  file: {yaml_text(file)}",
        f"  entry: {yaml_text(callee)}",
        "  blocks: 1",
        *_argument_lines(entry["parameters"], operator),
    ]


def _project_hint(file: Path) -> list[str]:
    if file.parent.name == "op_kernel" and (file.parent.parent / "op_host").is_dir():
        return [
            "# This kernel is part of a project. Name the project's folder to run its tiling too."
        ]
    return []


def _argument_lines(parameters: str, operator: Operator) -> list[str]:
    """Pointers get the operands in order. The rest are guessed from their names."""
    operands = [each.name for each in (*operator.inputs, *operator.outputs)]
    lines = []
    for parameter in (" ".join(each.split()) for each in parameters.split(",")):
        name = "".join(re.findall(r"\w+", parameter)[-1:])
        if parameter in ("", "void"):
            continue
        if "workspace" in name.lower():
            value = "{workspace: 0}"
        elif "tiling" in parameter.lower():
            struct = re.search(r"\w*Tiling\w*(?=[\s*&])", parameter)
            value = f"{{struct: {struct[0] if struct else 'TilingData'}, fields: {{}}}}"
        elif re.search(r"GM_ADDR|\*", parameter):
            value = operands.pop(0) if operands else "null"
        elif name in (*operator.params, "rows", "columns"):
            value = name
        elif name in operands:
            value = operands.pop(operands.index(name))
        else:
            value = "count" if _SIZE_NAME.fullmatch(name) else "1"
        lines.append(f"    - {value}  # {parameter}")
    return ["  args:  # check each against its parameter", *lines] if lines else ["  args: []"]
