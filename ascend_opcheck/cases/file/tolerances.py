"""The `tolerance` key: one for all outputs, or a map by output or by dtype."""

from __future__ import annotations

from dataclasses import dataclass, field
from typing import Any

from ascend_opcheck.cases.file.nodes import Node
from ascend_opcheck.cases.file.values import number
from ascend_opcheck.comparison.tolerance import EXACT, TOLERANCE_KEYS, Tolerance
from ascend_opcheck.errors import OpcheckError, quote, suggest
from ascend_opcheck.numerics.dtypes import DType, device_dtype_named


@dataclass(frozen=True)
class WrittenTolerance:
    node: Node
    for_all: Tolerance | None = None
    entries: dict[str, WrittenTolerance] = field(default_factory=dict)
    """By an output's name, or by a dtype."""

    @classmethod
    def parse(cls, node: Node) -> WrittenTolerance:
        if not isinstance(node.value, dict):
            return cls(node, _tolerance(node))
        nested = [key for key, value in node.value.items() if _holds_tolerance(key, value)]
        if not nested:
            return cls(node, _tolerance(node))
        for key in node.value:
            if key not in nested:
                raise node.keys[key].error(
                    f"{quote(key)} has no tolerance under it, as {quote(nested[0])} has",
                    "give each output or dtype its own, as in {y: {ulp: 1}, scale: exact}",
                )
        return cls(node, entries={key: cls.parse(value) for key, value in node.value.items()})

    def check(self, outputs: tuple[str, ...]) -> None:
        """Refuse a key that is neither an output nor a dtype, and two spellings of one dtype."""
        dtypes = set()
        for key, entry in self.entries.items():
            entry.check(outputs)
            if key in outputs:
                continue
            dtype = _dtype_or_none(key)
            if dtype is None:
                raise self.node.keys[key].error(
                    f"{quote(key)} is neither an output nor a dtype",
                    suggest(key, [*outputs, "half", "bfloat16", "float"]),
                )
            if dtype in dtypes:
                raise self.node.keys[key].error(f"{dtype} is given twice", "remove one")
            dtypes.add(dtype)

    def of(self, output: str, dtypes: tuple[DType, DType]) -> Tolerance | None:
        """By the output's name, else by its dtype, else by the case's; `dtypes` are those two.

        None leaves it to the operator.
        """
        matching = [key for key in self.entries if key == output]
        for dtype in dtypes:
            matching += [key for key in self.entries if _dtype_or_none(key) is dtype]
        for key in matching:
            if found := self.entries[key].of(output, dtypes):
                return found
        return self.for_all


def _holds_tolerance(key: str, value: Node) -> bool:
    if key.replace("-", "_") in TOLERANCE_KEYS:
        return False
    return isinstance(value.value, dict) or value.is_word("exact")


def _dtype_or_none(name: str) -> DType | None:
    try:
        return device_dtype_named(name)
    except OpcheckError:
        return None


def _tolerance(node: Node) -> Tolerance:
    if isinstance(node.value, str):
        node.choice(["exact"], "tolerance; it is `exact` or a map such as {ulp: 2}, not")
        return EXACT
    options: dict[str, Any] = {}
    for key, value in node.mapping().items():
        name = key.replace("-", "_")
        if name not in TOLERANCE_KEYS or name in options:
            raise node.keys[key].error(
                f"unknown or repeated tolerance key {quote(key)}", suggest(key, TOLERANCE_KEYS)
            )
        match TOLERANCE_KEYS[name].value_type:
            case "flag":
                options[name] = value.boolean()
            case "name":
                options[name] = value.text
            case _:
                options[name] = number(value)
    exact = options.pop("exact", None)
    try:
        tolerance = Tolerance(**options)
        tolerance.refuse_if_needs_benchmark()
    except OpcheckError as error:
        raise error.at(node.location) from None
    if exact not in (None, tolerance.is_exact):
        raise node.error(
            "`exact` contradicts the other keys", "give one of exact, ulp, rtol/atol and standard"
        )
    return tolerance
