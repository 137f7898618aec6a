"""The case file that `opcheck new` prints for an operator."""

from __future__ import annotations

import inspect
from collections.abc import Mapping

from ascend_opcheck.device.products import Product
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import BOOL
from ascend_opcheck.operators.definition import Operator, Role
from ascend_opcheck.report.operators_text import support_on


def starter_params(operator: Operator, known: Mapping[str, str] | None = None) -> list[str]:
    """`known` are values to use where the operator has no default."""
    known = known or {}
    params = operator.params
    required = [name for name, default in params.items() if default is inspect.Parameter.empty]
    examples = dict.fromkeys(required, 8) | dict(operator.example_params)
    lines = [
        f"  {name}: {known.get(name, value)}  # has no default; choose yours"
        for name, value in examples.items()
    ]
    return ["params:", *lines] if lines else []


def _needs_moderate_inputs(operator: Operator) -> bool:
    """The default mix has every magnitude, which leaves little of most formulas but overflow."""
    return operator.defined_at is not None and not operator.input_families


def _starter_inputs(operator: Operator) -> list[str]:
    if not _needs_moderate_inputs(operator):
        return []
    lines = []
    for operand in operator.inputs:
        dtypes = {operand.fixed_dtype or source for source, _ in operator.type_pairs}
        if BOOL not in dtypes:
            bounds = [-2, 2] if all(dtype.is_float for dtype in dtypes) else [0, 4]
            lines.append(f"      {operand.name}: {{uniform: {bounds}}}")
    if not lines:
        return []
    return ["    specials: none  # or a list, such as [0, inf, nan]", "    inputs:", *lines]


def _starter_comment(operator: Operator) -> list[str]:
    if _needs_moderate_inputs(operator):
        return [
            "  # Every type, at sizes around a block, a repeat and a full buffer.",
            "  # Set the inputs to the ranges that your kernel is meant for.",
            "  # Name what to test: add `kernel: FILE`, or run with --call, --exec or --dumps.",
        ]
    if not operator.input_families:
        return [
            "  # Every type and mode, at the counts around a 32-byte block, a repeat and a full "
            "buffer, with ties, NaN, infinities and the other special values mixed in.",
        ]
    sizes = "row lengths" if operator.works_on_rows else "counts"
    lines = [
        f"  # Every type, at the {sizes} around a 32-byte block, a repeat and a full buffer, "
        f"with these default inputs: {', '.join(operator.input_families)}.",
    ]
    if operator.instruction is None:
        lines.append(
            "  # Name what to test: add `kernel: FILE`, or run with --call, --exec or --dumps."
        )
    return lines


def starter_lines(operator: Operator, product: Product) -> list[str]:
    cells = list(support_on(operator, product))
    if not cells:
        raise OpcheckError(
            f"{product} has no {operator.name}",
            f"`opcheck list {operator.name}` shows the products",
        )
    name, dtypes = operator.name.lower(), list(dict.fromkeys(cell["dtype"] for cell in cells))
    modes = " ".join(dict.fromkeys(mode for cell in cells for mode in cell["modes"]))
    tensors = [
        each.name
        for each in operator.inputs
        if each.role in (Role.VALUE, Role.DIVISOR) and each.name != "src1"
    ]
    lines = [
        f"# {operator.name}: {operator.summary}",
        "# Run it with `opcheck run FILE`. A type or mode that is left out takes every legal "
        "value.",
        "version: 1",
        f"op: {operator.name}",
        f"product: {product}",
        *starter_params(operator),
        "cases:",
        *_starter_comment(operator),
        f"  - name: {name}",
        *_starter_inputs(operator),
    ]
    if operator.instruction:
        lines += [
            "",
            f"  - name: {name}-mine",
            f"    dtype: {dtypes[0]}  # {' '.join(dtypes)}",
        ]
        if modes:
            lines.append(f"    # {operator.mode_axis}: one or a list of {modes}")
        lines.append("    count: 128")
        if tensors:
            lines.append("    inputs:")
        lines += [
            f"      {tensor}: {{uniform: [1, 100]}}  # or a list, {{start: 0}}, {{file: x.npy}}"
            for tensor in tensors
        ]
    return lines
