"""The case file that `opcheck new` prints for an operator project."""

from __future__ import annotations

import os
import re
from collections.abc import Sequence
from pathlib import Path

from ascend_opcheck.device.products import DEFAULT_PRODUCT, Product
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.kernel.project.element_types import NUMBER_OF_DTYPE
from ascend_opcheck.kernel.project.layout import plain_name
from ascend_opcheck.kernel.project.outline import (
    AttributeOutline,
    OperandOutline,
    Outline,
    read_outline,
)
from ascend_opcheck.numerics.dtypes import FLOAT, DType
from ascend_opcheck.operators.definition import Operator
from ascend_opcheck.operators.registry import operator_for
from ascend_opcheck.report.operators_text import support_on
from ascend_opcheck.report.starter import starter_params
from ascend_opcheck.report.starter_parts import (
    heading_lines,
    moderate_inputs,
    operator_inputs,
    yaml_list,
    yaml_text,
)

_NUMBER = re.compile(r"-?\d+\.?\d*(e-?\d+)?")
_PLACEHOLDERS = {"Bool": "false", "Int": "1", "Float": "1.0", "String": "text"}
_USUAL_PRODUCT = "atlas-a2"
"""Most projects are written for it, whatever other chips their OpDef lists before it."""
_SHAPES_WITH_AXES = "[[7, 15], [3, 5, 67], [2, 3, 4, 33], [3, 331, 1009]]"
"""The last is a million elements, so that each of 48 cores goes round its loop of tiles."""
_TENSORS_IN_A_LIST = 2


def project_starter(project: Path, operator: Operator | None, product: Product | None) -> list[str]:
    outline = read_outline(project)
    place = Location(str(project / "op_host"))
    if not (outline.inputs or outline.outputs):
        raise OpcheckError(
            f"cannot find the operands in the text of the OpDef of {outline.name}",
            "start from `opcheck new OP`, and add `kernel: FOLDER`",
            place,
        )
    if operator and (misfit := _misfit(operator, outline)):
        raise OpcheckError(misfit, "name another operator with --op, or write a plugin", place)
    if operator is None:
        # ForeachMulList is Mul, on each tensor of its lists.
        guess = operator_for(re.sub(r"^Foreach(\w+?)(List)?$", r"\1", outline.name))
        operator = guess if guess and not _misfit(guess, outline) else None
    if product is None:
        usual = [each for each in outline.products if each.name == _USUAL_PRODUCT]
        product = (usual or outline.products or [DEFAULT_PRODUCT])[0]
    lines = heading_lines(outline.name, operator, product)
    if unread := [each.name for each in (*outline.inputs, *outline.outputs) if not each.types]:
        lines.append(f"# The OpDef computes the types of {', '.join(unread)}, so float is a guess.")
    if operator:
        return [*lines, *_with_operator(project, outline, operator, product)]
    return [*lines, *_without_operator(project, outline, place)]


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
    pairs = [
        (row[first_value], row[len(outline.inputs)])
        for row in _combinations(outline)
        if _inputs_fit(operator, row, row[first_value])
    ]
    return [pair for pair in dict.fromkeys(pairs) if pair in operator.type_pairs]


def _inputs_fit(operator: Operator, row: Sequence[DType], dtype: DType) -> bool:
    """Whether a case of this `dtype` gives each input the type that the combination has."""
    return all(
        declared is (operand.fixed_dtype or dtype)
        for operand, declared in zip(operator.inputs, row, strict=False)
        if operand.fixed_dtype or operand.holds_values
    )


def _misfit(operator: Operator, outline: Outline) -> str | None:
    if not outline.outputs:
        return f"{outline.name} has no output, unlike {operator.name}"
    required = sum(not each.is_optional for each in outline.inputs)
    if not required <= len(operator.inputs) <= len(outline.inputs):
        theirs = yaml_list(each.name for each in outline.inputs)
        ours = yaml_list(each.name for each in operator.inputs)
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
        lines.append(f"outputs: {yaml_list(each.name for each in kept)}")
    lines += operator_inputs(operator, [source for source, _ in pairs])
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
    listed = dict.fromkeys(row[0] for row in _combinations(outline))
    if operator.inputs[0].holds_values:
        tested = [source for sources in groups.values() for source in sources]
        if untested := [str(dtype) for dtype in listed if dtype not in tested]:
            lines.append(
                f"  # Left out, as {operator.name} has no such case: {', '.join(untested)}"
            )
    type_attribute = _result_type_attribute(outline)
    shaped = []
    for (other_type, mode), sources in groups.items():
        name = operator.name.lower() + (f"-to-{other_type}" if other_type else "")
        keys = [f"    dtype: {yaml_list(sources)}"]
        if other_type:
            keys.append(f"    dst_dtype: {other_type}")
        if type_attribute and other_type:
            number = NUMBER_OF_DTYPE[other_type]
            keys.append(f"    kernel: {{attributes: {{{type_attribute}: {number}}}}}")
        if mode:
            keys.append(f"    {operator.mode_axis}: {mode}  # name the one that the kernel uses")
        lines += [f"  - name: {name}", *keys]
        if operator.is_elementwise:
            shaped += [f"  - name: {name}-shapes", *keys, f"    shape: {_SHAPES_WITH_AXES}"]
    if shaped:
        lines.append("  # Several axes, and a size at which every core has many tiles.")
    return [*lines, *shaped]


def _result_type_attribute(outline: Outline) -> str | None:
    """The attribute by which a cast is told its result's type, as a number of ge::DataType."""
    for attribute in outline.attributes:
        if attribute.kind == "Int" and plain_name(attribute.name) == "dsttype":
            return attribute.name
    return None


def _usual_mode(modes: Sequence[str]) -> str | None:
    return next((mode for mode in ("none", "rint", *modes) if mode in modes), None)


def _kernel_key(project: Path, outline: Outline, operator: Operator | None) -> list[str]:
    lines = ["kernel:", f"  file: {yaml_text(project)}"]
    if outline.has_other_operators:
        lines.append(f"  entry: {outline.name}  # the project has other operators too")
    if outline.include:
        lines.append(f"  include: {_path_list(outline.include, project)}")
    if outline.host_files:
        lines.append(f"  host_files: {_path_list(outline.host_files, project)}")
    if not outline.auto_sync:
        lines.append("  auto_sync: false  # as its CMakeLists.txt has it")
    params = operator.params if operator else {}
    own = [each for each in outline.attributes if each.name not in params]
    if own:
        has_required = any(not each.default for each in own)
        lines.append("  attributes:" if has_required else "  # attributes:")
        lines += map(_attribute_line, own)
    return lines


def _path_list(paths: Sequence[Path], project: Path) -> str:
    """Absolute if the project's own path is, so that the file can then be saved anywhere."""
    if project.is_absolute():
        return yaml_list(map(yaml_text, paths))
    return yaml_list(yaml_text(os.path.relpath(path)) for path in paths)


def _attribute_line(attribute: AttributeOutline) -> str:
    if attribute.default:
        return f"  #   {attribute.name}: {attribute.default}"
    value = _PLACEHOLDERS[attribute.kind.replace("List", "")]
    if attribute.kind.startswith("List"):
        value = f"[{value}]"
    return f"    {attribute.name}: {value}  # has no default; choose yours"


def _without_operator(project: Path, outline: Outline, place: Location) -> list[str]:
    rows = _combinations(outline)
    if not rows:
        raise OpcheckError(
            f"each combination of {outline.name} has a type that no case can have",
            "test it on a device with --exec",
            place,
        )
    operands = [*outline.inputs, *outline.outputs]
    # For each operand, the names of its tensors.
    names = [_tensor_names(each, each.name) for each in outline.inputs]
    for output in outline.outputs:
        is_in_place = any(each.name == output.name for each in outline.inputs)
        names.append(_tensor_names(output, f"{output.name}_out" if is_in_place else output.name))
    input_count = len(outline.inputs)
    arguments = [
        yaml_list(tensors) if operand.is_list else tensors[0]
        for operand, tensors in zip(operands, names, strict=True)
    ]
    # An operator without outputs works on its inputs in place.
    outputs = names[input_count:] or names
    lines = [
        *_kernel_key(project, outline, None),
        f"  args: {yaml_list(arguments)}",
        f"outputs: {yaml_list(name for tensors in outputs for name in tensors)}",
        "# Every input has these shapes, unless you give it a `shape` of its own under `tensors`.",
        "shape: [[1, 15], [4, 256], [3, 5, 333]]",
    ]
    input_types = {
        name: [row[position] for row in rows]
        for position, tensors in enumerate(names[:input_count])
        for name in tensors
    }
    if input_types:
        lines += moderate_inputs(list(input_types), list(input_types.values()))
    return [*lines, "cases:", *_cases_by_type(outline.name.lower(), names, rows)]


def _tensor_names(operand: OperandOutline, name: str) -> list[str]:
    if operand.is_list:
        return [f"{name}_{index}" for index in range(_TENSORS_IN_A_LIST)]
    # A case's tensors cannot have the names of its variables.
    return [f"{name}_" if name in ("T", "U", "count") else name]


def _cases_by_type(
    case_name: str, names: Sequence[Sequence[str]], rows: Sequence[Sequence[DType]]
) -> list[str]:
    """`dtype` is the first operand's. Combinations share an entry if their other types agree."""
    groups: dict[tuple[tuple[str, DType], ...], list[DType]] = {}
    for row in rows:
        others = tuple(
            (name, dtype)
            for tensors, dtype in zip(names, row, strict=True)
            for name in tensors
            if dtype is not row[0]
        )
        groups.setdefault(others, []).append(row[0])
    lines = []
    for number, (others, dtypes) in enumerate(groups.items(), 1):
        suffix = f"-{number}" if number > 1 else ""
        lines += [f"  - name: {case_name}{suffix}", f"    dtype: {yaml_list(dtypes)}"]
        if others:
            lines.append("    tensors:")
            lines += [f"      {name}: {{dtype: {dtype}}}" for name, dtype in others]
    return lines
