"""What `opcheck explain` prints: the rules, the faults and the assumptions."""

from __future__ import annotations

import re
import textwrap
from typing import Any

from ascend_opcheck.device.assumptions import ASSUMPTIONS, Assumption
from ascend_opcheck.device.products import PRODUCTS, Product
from ascend_opcheck.device.rules import WARNINGS, NotModelled, Rule
from ascend_opcheck.errors import OpcheckError, quote, suggest
from ascend_opcheck.faults.catalogue import FAULTS
from ascend_opcheck.report.layout import Layout
from ascend_opcheck.report.rule_examples import EXAMPLES
from ascend_opcheck.report.text import indented, table

_WIDEST_TEXT = 80


def topics() -> dict[str, dict[str, Any]]:
    """Every rule, fault and assumption, by its code."""
    rules: dict[str, dict[str, Any]] = {
        rule.code: {
            "kind": "warning" if rule in WARNINGS else "error",
            "text": rule.explanation,
            "fix": rule.fix,
        }
        for rule in Rule
    }
    for rule, example in EXAMPLES.items():
        rules[rule.code]["example"] = list(example)
    rules[NotModelled.code] = {
        "kind": "error",
        "text": NotModelled.explanation,
        "fix": NotModelled.advice,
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
            "defaults": {product.name: _default_text(known, product) for product in PRODUCTS},
        }
        for name, known in ASSUMPTIONS.items()
    }
    return rules | faults | assumptions


def _default_text(known: Assumption, product: Product) -> str:
    if product.arch in known.documented:
        return f"{known.default(product.arch)} (documented)"
    return known.default(product.arch)


def topic_named(code: str) -> tuple[str, dict[str, Any]]:
    known = topics()
    for name, topic in known.items():
        if name.replace("_", "-") == code.lower().replace("_", "-"):
            return name, topic
    raise OpcheckError(
        f"unknown code {quote(code)}",
        suggest(code, known, "`opcheck explain` lists them all"),
    )


def topic_lines(name: str, topic: dict[str, Any], layout: Layout) -> list[str]:
    paragraph = textwrap.wrap(topic["text"], min(layout.width or _WIDEST_TEXT, _WIDEST_TEXT))
    lines = [f"{name} ({topic['kind']})", "", *paragraph, ""]
    if "example" in topic:
        lines += [*indented(topic["example"]), ""]
    if "choices" in topic:
        lines += [
            *indented(layout.inside.described(topic["choices"].items())),
            "",
            *indented(table(topic["defaults"].items(), ["product", "default"])),
            "",
        ]
    lines.append(f"{'to change it' if 'choices' in topic else 'fix'}: {topic['fix']}")
    if name == "assumption":
        lines += ["", *index_lines(layout, "assumption")]
    return lines


def index_lines(layout: Layout, *kinds: str) -> list[str]:
    lines = []
    for kind in kinds or ("error", "warning", "fault", "assumption"):
        rows = [
            (name, _first_sentence(topic["text"]))
            for name, topic in topics().items()
            if topic["kind"] == kind
        ]
        lines += [f"{kind}s", *indented(layout.inside.described(rows)), ""]
    return [*lines, "`opcheck explain CODE` tells more."]


def _first_sentence(text: str) -> str:
    return re.split(r"(?<=[.?]) ", text)[0]
