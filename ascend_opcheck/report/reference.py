"""What `list`, `explain` and `new` print, drawn from the tables that the checks use."""

from __future__ import annotations

import inspect
import textwrap
from collections.abc import Iterator
from typing import Any

from ascend_opcheck.device.assumptions import ASSUMPTIONS
from ascend_opcheck.device.core import temporary_size
from ascend_opcheck.device.products import PRODUCTS, Product
from ascend_opcheck.device.rules import WARNINGS, Rule, Unsupported
from ascend_opcheck.device.vector.instruction import Trait
from ascend_opcheck.errors import OpcheckError, quote, suggest
from ascend_opcheck.faults.catalogue import FAULTS
from ascend_opcheck.numerics.dtypes import BOOL
from ascend_opcheck.numerics.modes import MODE_AXES
from ascend_opcheck.operators.definition import Operator, Role, Settings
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


def _support(operator: Operator, product: Product) -> Iterator[dict[str, Any]]:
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
        "products": {product.name: list(_support(operator, product)) for product in PRODUCTS},
    }


def matrix_lines(operators: list[Operator]) -> list[str]:
    rows = [
        [
            operator.name,
            *("yes" if any(_support(operator, product)) else "-" for product in PRODUCTS),
        ]
        for operator in operators
        if operator.instruction
    ]
    references = ", ".join(operator.name for operator in operators if not operator.instruction)
    products = [
        [each.name, each.title, each.arch.value, f"{each.buffer_bytes // 1024} KiB"]
        for each in PRODUCTS
    ]
    return [
        *table(rows, ["operator", *(product.name.removeprefix("atlas-") for product in PRODUCTS)]),
        "",
        "References for your own kernel or device, on any product:",
        *indented(textwrap.wrap(references, 76)),
        "",
        *table(products, ["product", "", "arch", "buffer"]),
        "",
        "`opcheck list OP` shows an operator's operands, types and modes.",
    ]


def _with_default(name: str, default: Any) -> str:
    if default is None or default is inspect.Parameter.empty:
        return name
    return f"{name} ({str(default).lower() if isinstance(default, bool) else default})"


def operator_lines(operator: Operator) -> list[str]:
    def operands(group: tuple[Any, ...]) -> str:
        return ", ".join(
            each.name + f" ({_ROLES.get(each.role)})" * (each.role in _ROLES) for each in group
        )

    lines = [
        f"{operator.name}: {operator.summary}",
        f"inputs: {operands(operator.inputs)}",
        f"outputs: {operands(operator.outputs)}",
    ]
    lines += [f"sources: {', '.join(operator.source_choices)}"] * bool(operator.source_choices)
    if operator.params:
        params = [_with_default(name, default) for name, default in operator.params.items()]
        lines.append(f"params: {', '.join(params)}")
    if operator.input_families:
        lines.append(f"default inputs: {', '.join(operator.input_families)}")
    if operator.defined_at and len(operator.outputs) > 1:
        lines.append("tolerance: shown for the first output")
    elif operator.works_on_rows and not operator.defined_at:
        lines.append("tolerance: shown for the first output and a short row; sums widen it")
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
        rows = [
            [
                cell["dtype"],
                cell["dst_dtype"],
                " ".join(cell["modes"]) or "-",
                "yes" if cell["saturation"] else "-",
                cell["tolerance"],
            ]
            for cell in cells
        ]
        headers = ["dtype", "dst_dtype", operator.mode_axis or "modes", "saturation", "tolerance"]
        lines += [
            "",
            f"{', '.join(products)}:",
            *indented(table(rows, headers) if rows else ["not supported"]),
        ]
    return lines


def topics() -> dict[str, dict[str, Any]]:
    """Every rule, fault and assumption, by its code."""
    rules = {
        rule.code: {
            "kind": "warning" if rule in WARNINGS else "error",
            "text": rule.explanation,
            "fix": rule.fix,
        }
        for rule in Rule
    }
    faults = {
        name: {"kind": "fault", "text": fault.summary, "fix": fault.fix}
        for name, fault in FAULTS.items()
    }
    assumptions = {
        name: {
            "kind": "assumption",
            "text": known.question,
            "fix": f"write `assume: {{{name}: VALUE}}` in a case",
            "choices": dict(known.choices),
            "defaults": {
                product.name: known.default(product.arch)
                + " (documented)" * (product.arch in known.documented)
                for product in PRODUCTS
            },
        }
        for name, known in ASSUMPTIONS.items()
    }
    return rules | faults | assumptions


def topic_named(code: str) -> tuple[str, dict[str, Any]]:
    known = topics()
    for name, topic in known.items():
        if name.replace("_", "-") == code.lower().replace("_", "-"):
            return name, topic
    raise OpcheckError(
        f"unknown code {quote(code)}",
        suggest(code, known, "`opcheck explain` lists them all"),
    )


def topic_lines(name: str, topic: dict[str, Any]) -> list[str]:
    lines = [f"{name} ({topic['kind']})", "", *textwrap.wrap(topic["text"], 88), ""]
    if "choices" in topic:
        lines += [
            *indented(table(topic["choices"].items())),
            "",
            *indented(table(topic["defaults"].items(), ["product", "default"])),
            "",
        ]
    lines += textwrap.wrap(f"{'set it' if 'choices' in topic else 'fix'}: {topic['fix']}", 88)
    return lines + (["", *index_lines("assumption")] if name == "assumption" else [])


def index_lines(*kinds: str) -> list[str]:
    lines = []
    for kind in kinds or ("error", "warning", "fault", "assumption"):
        rows = [
            [name, textwrap.shorten(topic["text"], 72)]
            for name, topic in topics().items()
            if topic["kind"] == kind
        ]
        lines += [f"{kind}s", *indented(table(rows)), ""]
    return [*lines, "`opcheck explain CODE` tells more."]


def _starter_params(operator: Operator) -> list[str]:
    params = operator.params
    required = [name for name, default in params.items() if default is inspect.Parameter.empty]
    examples = dict.fromkeys(required, 8) | dict(operator.example_params)
    lines = [
        f"  {name}: {value}  # has no default; choose yours" for name, value in examples.items()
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
            "  # Every type and mode, at the counts around a block, a repeat and a full buffer,",
            "  # with ties, NaN, infinities and the other special values mixed in.",
        ]
    sizes = "row lengths" if operator.works_on_rows else "counts"
    return [
        f"  # Every type, at the {sizes} around a block, a repeat and a full buffer,",
        f"  # with these default inputs: {', '.join(operator.input_families)}.",
        "  # Name what to test: add `kernel: FILE`, or run with --call, --exec or --dumps.",
    ]


def starter_lines(operator: Operator, product: Product) -> list[str]:
    cells = list(_support(operator, product))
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
        *_starter_params(operator),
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
            *[f"    # {operator.mode_axis}: one or a list of {modes}"] * bool(modes),
            "    count: 128",
            *["    inputs:"] * bool(tensors),
            *(
                f"      {tensor}: {{uniform: [1, 100]}}  # or a list, {{start: 0}}, {{file: x.npy}}"
                for tensor in tensors
            ),
        ]
    return lines
