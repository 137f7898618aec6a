"""The case file that `opcheck new` prints for an operator project, or for a kernel's file."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable, Sequence
from pathlib import Path

from ascend_opcheck.device.products import DEFAULT_PRODUCT, Product
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.kernel.project.layout import code_of
from ascend_opcheck.kernel.project.outline import AttributeOutline, Outline, read_outline
from ascend_opcheck.numerics.dtypes import BOOL, FLOAT, DType
from ascend_opcheck.operators.definition import Operator
from ascend_opcheck.operators.registry import operator_for
from ascend_opcheck.report.operators_text import support_on
from ascend_opcheck.report.starter import starter_params

_ENTRY = re.compile(
    r"(?:template\s*<(?P<template>[^;{]*?)>[^;{<>]*?)?__global__[^;{]*?\bvoid\s+(?P<name>\w+)\s*"
    r"\((?P<parameters>[^)]*)\)"
)
_SIZE_NAME = re.compile(r"n|\w*(count|length|len|size|total|num|elements)", re.I)
_NUMBER = re.compile(r"-?\d+\.?\d*(e-?\d+)?")
_PLACEHOLDERS = {"Bool": "false", "Int": "1", "Float": "1.0", "String": "text"}


def _listed(values: Iterable[object]) -> str:
    return f"[{', '.join(map(str, values))}]"


def _text(path: Path | str) -> str:
    """Quoted, unless YAML takes it as it is."""
    text = str(path)
    is_plain = re.fullmatch(r"[\w./][\w./+-]*", text) and text.lower() != "none"
    return text if is_plain else json.dumps(text, ensure_ascii=False)


def _heading(name: str, operator: Operator | None, product: Product) -> list[str]:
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


def _moderate_inputs(names: Sequence[str], dtypes: Sequence[Sequence[DType]]) -> list[str]:
    """The default mix has every magnitude, which few kernels are meant for."""
    lines = ["specials: none  # or a list, such as [0, inf, nan]", "inputs:"]
    for name, types in zip(names, dtypes, strict=True):
        if BOOL in types:
            lines.append(f"  {name}: {{uniform: [0, 1]}}")
        else:
            bounds = [-2, 2] if all(each.is_float for each in types) else [0, 4]
            lines.append(f"  {name}: {{uniform: {bounds}}}")
    return lines


def _operator_inputs(operator: Operator, dtypes: Sequence[DType]) -> list[str]:
    if operator.defined_at is None or operator.input_families:
        return []
    types = [[each.fixed_dtype] if each.fixed_dtype else dtypes for each in operator.inputs]
    return _moderate_inputs([each.name for each in operator.inputs], types)


def project_starter(project: Path, operator: Operator | None, product: Product | None) -> list[str]:
    outline = read_outline(project)
    place = Location(str(project / "op_host"))
    if not outline.outputs:
        raise OpcheckError(
            f'the OpDef of {outline.name} has no legible `this->Output("...")`',
            "start from `opcheck new OP`, and add `kernel: FOLDER`",
            place,
        )
    if operator and (misfit := _misfit(operator, outline)):
        raise OpcheckError(misfit, "name another operator with --op, or write a plugin", place)
    if operator is None:
        guess = operator_for(outline.name)
        operator = guess if guess and not _misfit(guess, outline) else None
    product = product or next(iter(outline.products), DEFAULT_PRODUCT)
    lines = _heading(outline.name, operator, product)
    if operator:
        return [*lines, *_with_operator(project, outline, operator, product)]
    return [*lines, *_kernel_key(project, outline, None), *_without_operator(outline, place)]


def _combinations(outline: Outline) -> list[tuple[DType, ...]]:
    """The operands' types, for each combination that a case can have."""
    lists = [each.types or [FLOAT] for each in (*outline.inputs, *outline.outputs)]
    rows = [
        tuple(filter(None, (types[index] if index < len(types) else types[0] for types in lists)))
        for index in range(max(map(len, lists)))
    ]
    return list(dict.fromkeys(row for row in rows if len(row) == len(lists)))


def _type_pairs(operator: Operator, outline: Outline) -> list[tuple[DType, DType]]:
    first_value = next((at for at, each in enumerate(operator.inputs) if each.holds_values), 0)
    pairs = [(row[first_value], row[len(outline.inputs)]) for row in _combinations(outline)]
    return [pair for pair in dict.fromkeys(pairs) if pair in operator.type_pairs]


def _misfit(operator: Operator, outline: Outline) -> str | None:
    required = sum(not each.is_optional for each in outline.inputs)
    if not required <= len(operator.inputs) <= len(outline.inputs):
        theirs = _listed(each.name for each in outline.inputs)
        ours = _listed(each.name for each in operator.inputs)
        return f"{outline.name} has the inputs {theirs}, but {operator.name} has {ours}"
    if not _type_pairs(operator, outline):
        return f"{operator.name} takes none of the types of {outline.name}"
    return None


def _with_operator(
    project: Path, outline: Outline, operator: Operator, product: Product
) -> list[str]:
    pairs = _type_pairs(operator, outline)
    # A parameter that the reference leaves open is best given the attribute's default.
    defaults = {each.name: each.default.removesuffix("f") for each in outline.attributes}
    numbers = {name: text for name, text in defaults.items() if _NUMBER.fullmatch(text)}
    lines = starter_params(operator, numbers)
    if len(operator.outputs) > len(outline.outputs):
        kept = operator.outputs[: len(outline.outputs)]
        lines.append(f"outputs: {_listed(each.name for each in kept)}")
    lines += _operator_inputs(operator, [source for source, _ in pairs])
    lines += [
        *_kernel_key(project, outline, operator),
        "cases:",
        "  # The types of the OpDef, at sizes around a block, a repeat and a full buffer.",
    ]
    # One entry for each other type of result, and for each mode.
    modes = {
        (cell["dtype"], cell["dst_dtype"]): _usual_mode(cell["modes"])
        for cell in support_on(operator, product)
    }
    groups: dict[tuple[DType | None, str | None], list[DType]] = {}
    for source, result in pairs:
        mode = modes.get((source.name, result.name))
        if mode or not operator.mode_axis:
            groups.setdefault((None if result is source else result, mode), []).append(source)
    for (other_type, mode), sources in groups.items():
        name = operator.name.lower() + (f"-to-{other_type}" if other_type else "")
        lines += [f"  - name: {name}", f"    dtype: {_listed(sources)}"]
        if other_type:
            lines.append(f"    dst_dtype: {other_type}")
        if mode:
            lines.append(f"    {operator.mode_axis}: {mode}  # name the one that the kernel uses")
    return lines


def _usual_mode(modes: Sequence[str]) -> str | None:
    return next((mode for mode in ("none", "rint", *modes) if mode in modes), None)


def _kernel_key(project: Path, outline: Outline, operator: Operator | None) -> list[str]:
    lines = ["kernel:", f"  file: {_text(project)}"]
    if outline.has_other_operators:
        lines.append(f"  entry: {outline.name}  # the project has other operators too")
    if outline.include:
        folders = (os.path.relpath(each) for each in outline.include)
        lines.append(f"  include: {_listed(map(_text, folders))}")
    if not outline.auto_sync:
        lines.append("  auto_sync: false  # as its CMakeLists.txt has it")
    params = operator.params if operator else {}
    own = [each for each in outline.attributes if each.name not in params]
    if own:
        has_required = any(not each.default for each in own)
        lines.append("  attributes:" if has_required else "  # attributes:")
        lines += map(_attribute_line, own)
    return lines


def _attribute_line(attribute: AttributeOutline) -> str:
    if attribute.default:
        return f"  #   {attribute.name}: {attribute.default}"
    value = _PLACEHOLDERS[attribute.kind.replace("List", "")]
    if attribute.kind.startswith("List"):
        value = f"[{value}]"
    return f"    {attribute.name}: {value}  # has no default; choose yours"


def _without_operator(outline: Outline, place: Location) -> list[str]:
    rows = _combinations(outline)
    if not rows:
        raise OpcheckError(
            f"each combination of {outline.name} has a type that no case can have",
            "test it on a device with --exec",
            place,
        )
    inputs = [each.name for each in outline.inputs]
    outputs = [f"{each.name}_out" if each.name in inputs else each.name for each in outline.outputs]
    # A case's tensors cannot have the names of its variables.
    names = [f"{name}_" if name in ("T", "U", "count") else name for name in (*inputs, *outputs)]
    lines = [
        f"outputs: {_listed(names[len(inputs) :])}",
        "count: [15, 1024, 5000]  # or `shape`, and a `shape` under `tensors` where one differs",
    ]
    if inputs:
        lines += _moderate_inputs(
            names[: len(inputs)], list(zip(*rows, strict=True))[: len(inputs)]
        )
    # The operands whose type is not the first's, to the first's types that go with them.
    groups: dict[tuple[tuple[str, DType], ...], list[DType]] = {}
    for row in rows:
        others = tuple(each for each in zip(names, row, strict=True) if each[1] is not row[0])
        groups.setdefault(others, []).append(row[0])
    lines.append("cases:")
    for number, (others, dtypes) in enumerate(groups.items(), 1):
        name = outline.name.lower() if number == 1 else f"{outline.name.lower()}-{number}"
        lines += [f"  - name: {name}", f"    dtype: {_listed(dtypes)}"]
        if others:
            lines += ["    tensors:", *(f"      {each}: {{dtype: {of}}}" for each, of in others)]
    return lines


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
        *_heading(entry["name"], operator, product or DEFAULT_PRODUCT),
        *starter_params(operator),
        f"dtype: {chosen}  # those that the kernel takes, of {' '.join(map(str, dtypes))}",
        *_operator_inputs(operator, [chosen]),
        "kernel:",
        f"  file: {_text(file)}",
        f"  entry: {_text(callee)}",
        "  blocks: 1",
        *_argument_lines(entry["parameters"], operator),
    ]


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
