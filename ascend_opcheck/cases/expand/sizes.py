"""How many elements a case computes, and how many each of its tensors holds."""

from __future__ import annotations

import math

from ascend_opcheck.cases.expand.plan import TensorPlan
from ascend_opcheck.device.products import REPEAT_BYTES
from ascend_opcheck.device.rules import Rule, Unsupported
from ascend_opcheck.numerics.spans import ceil_div, round_up
from ascend_opcheck.operators.definition import Role


def natural_count(plan: TensorPlan) -> int | None:
    """The count that the inputs imply, if they do."""
    if plan.exhaustive:
        return plan.patterns(plan.exhaustive)
    names = plan.inputs if plan.spec.operator else plan.spec.tensor_names
    counts = [
        _implied_count(plan, name)
        for name in names
        if not plan.is_scalar(name) and plan.role(name) is not Role.PACKED
    ]
    return max(counts, default=0) or None


def _implied_count(plan: TensorPlan, name: str) -> int:
    operator, shape, stored = plan.spec.operator, plan.own_shape(name), plan.stored_length(name)
    if plan.is_elementwise:
        # A tensor's `length` says how long it is, not how much of it is computed.
        return stored or max(math.prod(shape or [0]), 0)
    # Later inputs with shapes of their own may be rows or weights.
    if operator and shape and name != plan.inputs[0]:
        return 0
    whole = 0 if operator else plan.spec.get("length", 0)
    return plan.fixed_length(name) or max(stored or 0, whole)


def _row_length(plan: TensorPlan) -> int:
    """What a count must be a multiple of, for the shapes that leave a size open."""
    shapes = filter(None, map(plan.own_shape, plan.spec.tensor_names))
    # With one -1 in a shape, its product is minus that of the other sizes.
    return math.lcm(*(-math.prod(shape) for shape in shapes if -1 in shape))


def count_multiple(plan: TensorPlan) -> int:
    operator = plan.spec.operator
    return math.lcm(_row_length(plan), operator.count_multiple(plan.settings) if operator else 1)


def longest_count(plan: TensorPlan) -> int | None:
    """The most lanes that the tensors hold, if the case fixes their lengths."""
    if length := plan.spec.get("length"):
        return int(length)
    if not plan.is_elementwise:
        return None
    lengths = [
        (plan.fixed_length(name) or 0) * plan.lanes_per_element(name) for name in plan.operands
    ]
    return min(filter(None, lengths), default=None)


def check_count(plan: TensorPlan) -> None:
    if plan.spec.operator:
        plan.spec.operator.check_count(plan.settings)
    row, count = _row_length(plan), plan.settings.count
    if count % row:
        raise Unsupported(
            Rule.COUNT_ALIGNMENT,
            f"a count of {count} does not fill rows of {row}",
            f"use a multiple of {row}",
        )


def tensor_sizes(plan: TensorPlan, name: str) -> tuple[int, int]:
    """Elements in the file and in the buffer."""
    spec, settings, operator = plan.spec, plan.settings, plan.spec.operator
    if plan.is_scalar(name):
        return 1, 1
    if (fixed := plan.fixed_length(name)) is not None:
        return fixed, fixed
    shape = plan.shape_from_case(name)
    length = capacity = spec.get("length", settings.count) if shape is None else math.prod(shape)
    if operator and operator.is_elementwise and plan.is_output(name):
        length, capacity = operator.result_lanes(settings, length)
    per_element = plan.lanes_per_element(name)
    if spec.program:
        # The narrowest type's repeat holds a whole number of every other's.
        repeat = max(REPEAT_BYTES // plan.dtype(name).size, settings.per_repeat)
        capacity = round_up(capacity, repeat)
    length, capacity = ceil_div(length, per_element), ceil_div(capacity, per_element)
    if name not in plan.inputs or not operator:
        # Starting contents and expected values are never cut short.
        expect = spec.get("expect", {}).get(name) if name not in plan.operands else None
        listed = expect.stored(plan.dtype(name)) if expect else None
        length = max(
            length, plan.stored_length(name) or 0, min(listed.count, capacity) if listed else 0
        )
        if spec.program and operator and name in spec.inputs:
            length = max(length, capacity)
    return length, max(length, capacity)
