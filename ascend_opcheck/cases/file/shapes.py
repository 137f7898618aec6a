"""A shape as a case file writes it: one for the case, or one for each operand."""

from __future__ import annotations

import math
import re
from dataclasses import dataclass, field

from ascend_opcheck.cases.file.nodes import Node
from ascend_opcheck.errors import quote
from ascend_opcheck.operators.definition import Shape

MAX_COUNT = 1 << 36
MAX_AXES = 8


@dataclass(frozen=True)
class WrittenShape:
    node: Node = field(compare=False)
    whole: Shape | None = None
    """None if it is given by operand."""
    by_operand: tuple[tuple[str, Shape], ...] = ()

    @classmethod
    def parse(cls, node: Node) -> WrittenShape:
        if not isinstance(node.value, dict):
            return cls(node, _shape(node))
        if not node.value:
            raise node.error("this map names no operand", "write {src0: [4, 100], src1: [100]}")
        shapes = sorted((name, _shape(value)) for name, value in node.value.items())
        return cls(node, by_operand=tuple(shapes))


def listed_shapes(node: Node) -> list[Node]:
    """`[4, 100]` is one shape, and `[[4, 100], edges]` is a list of two."""
    if not isinstance(node.value, list):
        return [node]
    is_size = [isinstance(item.value, str) and not item.is_word("edges") for item in node.value]
    if all(is_size):
        return [node]
    if any(is_size):
        raise node.value[is_size.index(True)].error(
            "this is a size, in a list of shapes", "put each shape in brackets: [[4, 100], [7]]"
        )
    return node.value


def _shape(node: Node) -> Shape:
    items = node.value if isinstance(node.value, list) else node.items()
    for item in items:
        if item.text[0].isalpha() or re.fullmatch(r"\(.*|[1-9]\d*(\s*[x*,]\s*\d+)+", item.text):
            raise item.error(
                f"{quote(item.text)} is not a size", "write a shape as [4, 100], or `edges`"
            )
    shape = tuple(item.integer(0, MAX_COUNT) for item in items)
    if len(shape) > MAX_AXES:
        raise node.error(f"this shape has {len(shape)} axes", f"give at most {MAX_AXES}")
    # A size of 0 does not excuse the others: a reduction's result may not be empty.
    if math.prod(max(size, 1) for size in shape) > MAX_COUNT:
        raise node.error("this shape has over 2^36 elements", "use smaller sizes")
    return shape
