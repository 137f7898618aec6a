"""What `opcheck list` prints, drawn from the tables that the checks use."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Iterator
from typing import Any

from ascend_opcheck.device.core import temporary_size
from ascend_opcheck.device.products import PRODUCTS, Product
from ascend_opcheck.device.rules import Unsupported
from ascend_opcheck.device.vector.instruction import Trait
from ascend_opcheck.numerics.modes import MODE_AXES
from ascend_opcheck.operators.definition import Operand, Operator, Role, Settings
from ascend_opcheck.report.text import indented, table

_ROLES = {
    Role.SCALAR: "scalar",
    Role.SHIFT: "scalar",
    Role.CONDITION: "bool",
    Role.PACKED: "packed bits",
}


def _is_legal(operator: Operator, settings: Settings) -> bool:
    try:
        operator.check(settings)
    except Unsupported:
        return False
    return True


def support_on(operator: Operator, product: Product) -> Iterator[dict[str, Any]]:
    """Each pair of types that the product has, with its modes and its default tolerance."""
    axis = operator.mode_axis
    choices = [{axis: mode} for mode in MODE_AXES[axis]] if axis else [{}]
    for dtype, dst_dtype in operator.type_pairs:
        base: dict[str, Any] = {
            "product": product,
            "dtype": dtype,
            "dst_dtype": dst_dtype,
            "count": 0,
            "params": operator.params,
        }
        legal = [
            each for modes in choices if _is_legal(operator, each := Settings(**base, modes=modes))
        ]
        if legal:
            yield {
                "dtype": dtype.name,
                "dst_dtype": dst_dtype.name,
                "modes": [str(each.mode) for each in legal if each.mode],
                "saturation": _is_legal(
                    operator, Settings(**base, modes=legal[0].modes, saturation=True)
                ),
                "tolerance": str(operator.tolerance(legal[0], legal[0].assumptions())),
            }


def operator_json(operator: Operator) -> dict[str, Any]:
    sizes = temporary_size(operator.name)
    return {
        "name": operator.name,
        "summary": operator.summary,
        "inputs": [operand.name for operand in operator.inputs],
        "outputs": [operand.name for operand in operator.outputs],
        "mode_axis": operator.mode_axis,
        "temporary_size": dict(zip(("max", "min"), sizes, strict=True)) if sizes else None,
        "products": {product.name: list(support_on(operator, product)) for product in PRODUCTS},
    }


def matrix_lines(operators: list[Operator]) -> list[str]:
    instructions = [operator for operator in operators if operator.instruction]
    columns = {"operator": [operator.name for operator in instructions]}
    for product in PRODUCTS:
        columns[product.name.removeprefix("atlas-")] = [
            "yes" if any(support_on(operator, product)) else "-" for operator in instructions
        ]
    references = ", ".join(operator.name for operator in operators if not operator.instruction)
    products = [
        [each.name, each.title, each.arch.value.split()[0], f"{each.buffer_bytes // 1024} KiB"]
        for each in PRODUCTS
    ]
    return [
        *_tight_table(columns),
        "",
        "References for your own kernel or device, on any product:",
        *indented(textwrap.wrap(references, 76)),
        "",
        *table(products, ["product", "full name", "arch", "buffer"]),
        "",
        "`opcheck list OP` shows an operator's operands, types and modes.",
        "`opcheck list --calls` shows every call that a kernel or a program may make.",
    ]


def _with_default(name: str, default: Any) -> str:
    if default is None or default is inspect.Parameter.empty:
        return name
    return f"{name} ({str(default).lower() if isinstance(default, bool) else default})"


def _operands_text(operands: tuple[Operand, ...]) -> str:
    return ", ".join(
        f"{each.name} ({_ROLES[each.role]})" if each.role in _ROLES else each.name
        for each in operands
    )


def operator_lines(operator: Operator) -> list[str]:
    lines = [
        f"{operator.name}: {operator.summary}",
        f"inputs: {_operands_text(operator.inputs)}",
        f"outputs: {_operands_text(operator.outputs)}",
    ]
    if operator.source_choices:
        lines.append(f"sources: {', '.join(operator.source_choices)}")
    if operator.params:
        params = [_with_default(name, default) for name, default in operator.params.items()]
        lines.append(f"params: {', '.join(params)}")
    if operator.input_families:
        lines.append(f"default inputs: {', '.join(operator.input_families)}")
    if operator.defined_at and len(operator.outputs) > 1:
        lines.append("tolerance: shown for the first output")
    elif operator.works_on_rows and not operator.defined_at:
        lines.append("tolerance: shown for the first output and a short row; it grows with the row")
    if operator.instruction and Trait.TAKES_SCRATCH in operator.instruction:
        lines.append("overloads: (dst, src, count) and (dst, src, sharedTmpBuffer, count)")
        lines.append("config: isReuseSource is reserved, and should stay false")
    if sizes := temporary_size(operator.name):
        lines.append(
            f"temporary size: Get{operator.name}MaxMinTmpSize gives max {sizes[0]} and min "
            f"{sizes[1]} bytes for every shape"
        )
    alike: dict[str, tuple[list[str], list[dict[str, Any]]]] = {}
    for product, cells in operator_json(operator)["products"].items():
        alike.setdefault(repr(cells), ([], cells))[0].append(product)
    for products, cells in alike.values():
        lines += ["", f"{', '.join(products)}:", *indented(_support_lines(operator, cells))]
    return lines


def _support_lines(operator: Operator, cells: list[dict[str, Any]]) -> list[str]:
    """A table of types. It has only the columns that say something about this operator."""
    if not cells:
        return ["not supported"]
    columns = {"dtype": [cell["dtype"] for cell in cells]}
    if any(cell["dst_dtype"] != cell["dtype"] for cell in cells):
        columns["dst_dtype"] = [cell["dst_dtype"] for cell in cells]
    if operator.mode_axis:
        columns[operator.mode_axis] = [" ".join(cell["modes"]) or "-" for cell in cells]
    if any(cell["saturation"] for cell in cells):
        columns["saturation"] = ["yes" if cell["saturation"] else "-" for cell in cells]
    tolerances = [cell["tolerance"] for cell in cells]
    usual = max(tolerances, key=tolerances.count)
    if 2 * tolerances.count(usual) <= len(cells):
        return _tight_table(columns | {"tolerance": tolerances})
    exceptions = [
        f"for {_types_text(cell)}: {cell['tolerance']}"
        for cell in cells
        if cell["tolerance"] != usual
    ]
    return [*_tight_table(columns), f"tolerance: {usual}", *indented(exceptions)]


def _types_text(cell: dict[str, Any]) -> str:
    return " to ".join(dict.fromkeys((cell["dtype"], cell["dst_dtype"])))


def _tight_table(columns: dict[str, list[str]]) -> list[str]:
    """As an ordinary row, the headings get no padding, which a wide table has no room for."""
    return table([list(columns), *zip(*columns.values(), strict=True)])
