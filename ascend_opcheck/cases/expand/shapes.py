"""The shapes that a case may have, and whether they agree with the rest of the case."""

from __future__ import annotations

import math
from dataclasses import replace

from ascend_opcheck.cases.expand.plan import TensorPlan, filled_shape
from ascend_opcheck.cases.expand.sizes import count_multiple
from ascend_opcheck.cases.file.shapes import MAX_COUNT, WrittenShape
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.errors import counted
from ascend_opcheck.numerics.broadcast import broadcast_shape
from ascend_opcheck.numerics.spans import round_up
from ascend_opcheck.operators.definition import Settings, Shape

_LONG_ROW = 4099
"""A prime that is longer than the usual tiles."""


def edge_shapes(plan: TensorPlan) -> list[Shape]:
    """What `shape: edges` stands for, smallest first. It is part of case format version 1.

    Rows lie around a block and a repeat, which for half are 16 and 128 elements. Their number lies
    around 8 and 48, the usual counts of cores. The last shape outgrows every product's buffer.
    """
    block, repeat = _block_and_repeat(plan)
    shapes = [(1, 1), (5, 1), (8, block), (9, block + 1), (3, repeat - 1), (2, repeat)]
    shapes += [(47, 2 * block), (48, block + 3), (49, 3 * block), (151, 1000)]
    return sorted({*_suited(plan, shapes), *few_edge_shapes(plan)}, key=lambda s: (math.prod(s), s))


def few_edge_shapes(plan: TensorPlan) -> list[Shape]:
    """The edges at which every input family runs. Special values need six rows to show."""
    block, repeat = _block_and_repeat(plan)
    return _suited(plan, [(7, block - 1), (7, repeat + 1), (6, _LONG_ROW)])


def _block_and_repeat(plan: TensorPlan) -> tuple[int, int]:
    size = plan.settings.dtype.size
    return BLOCK_BYTES // size, REPEAT_BYTES // size


def _suited(plan: TensorPlan, shapes: list[tuple[int, int]]) -> list[Shape]:
    multiple = count_multiple(plan)
    if plan.works_on_rows:
        # SwiGlu splits a row in two, and it is the halves that should lie around a block.
        return [(rows, columns * multiple) for rows, columns in shapes]
    return [(rows, round_up(columns, multiple)) for rows, columns in shapes]


def with_shape(settings: Settings, shape: Shape) -> Settings:
    return replace(settings, shape=shape, count=math.prod(shape))


def with_count(plan: TensorPlan, count: int) -> Settings:
    """An operator on rows always has a shape: its first input's own, or else one row."""
    settings = replace(plan.settings, count=count)
    if not plan.works_on_rows:
        return settings
    own = filled_shape(plan.own_shape(plan.inputs[0]) or (count,), count)
    return replace(settings, shape=own if math.prod(own) == count else (count,))


def with_written_shape(plan: TensorPlan, written: WrittenShape) -> Settings:
    if written.whole is not None:
        return with_shape(plan.settings, written.whole)
    given = dict(written.by_operand)
    shapes = {name: given[name] for name in plan.spec.tensor_names if name in given}
    if not plan.is_elementwise:
        first = next((name for name in plan.inputs if name in shapes), next(iter(shapes)))
        return replace(with_shape(plan.settings, shapes[first]), shapes=shapes)
    result = broadcast_shape(shapes.values())
    listed = " and ".join(str(list(shape)) for shape in shapes.values())
    if result is None:
        raise written.node.error(
            f"the shapes {listed} do not broadcast",
            "counted from the last axis, make the sizes equal, or one of them 1",
        )
    if math.prod(result) > MAX_COUNT:
        raise written.node.error(
            f"the shapes {listed} broadcast to more than 2^36 elements", "use smaller sizes"
        )
    first_shape = shapes.get(plan.inputs[0], result)
    return replace(plan.settings, shape=first_shape, shapes=shapes, count=math.prod(result))


def check_shapes(plan: TensorPlan) -> None:
    """Raise `Unsupported` where the case's shape contradicts what else is said of a tensor."""
    if plan.settings.shape is None:
        return
    operator = plan.spec.operator
    if operator and plan.settings.count == 0 and operator.written(plan.settings):
        raise Unsupported(
            Rule.UNSUPPORTED_SHAPE,
            f"{operator.name} writes a result of a fixed size, so its inputs cannot be empty",
            "use sizes of 1 or more",
        )
    for name in plan.spec.tensor_names:
        wanted = plan.required_shape(name)
        if wanted is not None and (found := _disagreement(plan, name, wanted)):
            raise Unsupported(
                Rule.UNSUPPORTED_SHAPE,
                f"{name} would have the shape {list(wanted)} here, but it {found}",
                "make them agree, or leave one of them out",
            )


def _disagreement(plan: TensorPlan, name: str, wanted: Shape) -> str | None:
    count = math.prod(wanted)
    if plan.is_scalar(name) and wanted != ():
        return "is a scalar"
    if name in plan.operands and plan.operands[name].is_packed:
        return "is a packed mask, which has none"
    if (own := plan.own_shape(name)) is not None:
        own = filled_shape(own, count)
        # A plugin that asks for `rows` is given the leading axes as one.
        declared = plan.operands[name].shape if name in plan.operands else None
        is_folded = "rows" in (declared or ()) and "rows" not in plan.settings.params
        if own != wanted and not (is_folded and math.prod(own) == count):
            return f"has the shape {list(own)}"
    if (length := plan.spec.tensor_options(name).length) not in (None, count):
        return f"has a length of {length}"
    if name in plan.inputs and (stored := plan.stored_length(name)) not in (None, count):
        return f"is given {counted(stored, 'value')}"
    return None
