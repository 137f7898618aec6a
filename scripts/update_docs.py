"""Rewrite the manual's tables of calls, operators, rules and assumptions from the code.

    python scripts/update_docs.py

In a page, such a table stands between `<!-- generated: NAME -->` and `<!-- end generated -->`,
where NAME is a key of TABLES. tests/docs/test_generated_tables.py fails while one is out of date.
"""

from __future__ import annotations

import re
from collections import defaultdict
from collections.abc import Callable, Iterable, Sequence
from pathlib import Path

from ascend_opcheck.commands.describe import KnownCall, known_calls
from ascend_opcheck.device.assumptions import ASSUMPTIONS
from ascend_opcheck.device.products import PRODUCTS
from ascend_opcheck.device.rules import ERRORS, WARNINGS, Rule
from ascend_opcheck.operators.definition import Operator
from ascend_opcheck.operators.registry import BUILT_INS, shipped_operators
from ascend_opcheck.report.operators_text import support_on

DOCS = Path(__file__).resolve().parent.parent / "docs"
GENERATED = re.compile(r"<!-- generated: (.+?) -->\n.*?<!-- end generated -->", re.DOTALL)


def table(headers: Sequence[str], rows: Iterable[Sequence[str]]) -> str:
    """The cells are not padded, so a change to one row is a change to one line."""
    lines = [row_line(headers), "|---" * len(headers) + "|", *map(row_line, rows)]
    return "\n".join(lines)


def row_line(cells: Sequence[str]) -> str:
    return "| " + " | ".join(cell.replace("|", r"\|") for cell in cells) + " |"


def prose(text: str) -> str:
    """Keep `*` and `<` from being read as emphasis and HTML. Code spans stay as they are."""
    return re.sub(r"(`[^`]*`)|([*<])", lambda match: match[1] or f"\\{match[2]}", text)


def code_list(names: Iterable[str]) -> str:
    return ", ".join(f"`{name}`" for name in names)


def calls_table() -> str:
    families: dict[str, list[KnownCall]] = defaultdict(list)
    for call in known_calls():
        families[call.family].append(call)
    rows = []
    for family, calls in families.items():
        names = [f"{call.name}†" if call.needs_kernel else call.name for call in calls]
        rows.append([family, ", ".join(names)])
    return table(["Family", "Calls"], rows)


def products_with(operator: Operator) -> str:
    names = [product.name for product in PRODUCTS if any(support_on(operator, product))]
    return ", ".join(name.removeprefix("atlas-") for name in names)


def built_ins_table() -> str:
    rows = [
        [
            operator.name,
            code_list(operand.name for operand in operator.inputs),
            prose(operator.summary),
            products_with(operator),
        ]
        for operator in BUILT_INS.values()
    ]
    return table(["Operator", "Inputs", "Result", "Products (`atlas-…`)"], rows)


def parameter_text(name: str, default: object) -> str:
    """As a case file would give it."""
    if default is None:
        return name
    return f"{name}: {str(default).lower()}"


def library_table() -> str:
    rows = [
        [
            operator.name,
            code_list(operand.name for operand in operator.inputs),
            code_list(operand.name for operand in operator.outputs),
            prose(operator.summary),
            code_list(parameter_text(name, default) for name, default in operator.params.items()),
        ]
        for name, operator in shipped_operators().items()
        if name not in BUILT_INS
    ]
    return table(["Operator", "Inputs", "Outputs", "Result", "`params` and their defaults"], rows)


def rules_table(rules: Iterable[Rule]) -> str:
    rows = [[f"`{rule.code}`", prose(rule.explanation)] for rule in rules]
    return table(["Code", "Meaning"], rows)


def assumptions_table() -> str:
    rows = [
        [f"`{name}`", prose(assumption.question), code_list(assumption.choices)]
        for name, assumption in sorted(ASSUMPTIONS.items())
    ]
    return table(["Name", "The open question", "Values"], rows)


TABLES: dict[str, Callable[[], str]] = {
    "calls": calls_table,
    "built-in operators": built_ins_table,
    "library operators": library_table,
    "errors": lambda: rules_table(ERRORS),
    "warnings": lambda: rules_table(WARNINGS),
    "assumptions": assumptions_table,
}


def with_fresh_tables(page_text: str) -> str:
    def fresh(match: re.Match[str]) -> str:
        name = match[1]
        return f"<!-- generated: {name} -->\n\n{TABLES[name]()}\n\n<!-- end generated -->"

    return GENERATED.sub(fresh, page_text)


def main() -> None:
    for page in sorted(DOCS.glob("*.md")):
        old = page.read_text(encoding="utf-8")
        new = with_fresh_tables(old)
        if new != old:
            page.write_text(new, encoding="utf-8")
            print(f"updated docs/{page.name}")


if __name__ == "__main__":
    main()
