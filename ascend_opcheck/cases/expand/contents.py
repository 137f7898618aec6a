"""What a tensor holds before the run: the values given or drawn, with their specials."""

from __future__ import annotations

import math
from functools import partial

from ascend_opcheck.cases.expand.plan import TensorPlan
from ascend_opcheck.cases.file.nodes import Node
from ascend_opcheck.cases.file.values import Values
from ascend_opcheck.cases.inputs import draws, specials, streams
from ascend_opcheck.cases.inputs.families import filled
from ascend_opcheck.device.products import REPEAT_BYTES
from ascend_opcheck.errors import counted
from ascend_opcheck.numerics.dtypes import Bits, DType
from ascend_opcheck.numerics.literals import FLOAT_ONLY_NAMES, parse_value, split_sign
from ascend_opcheck.operators.definition import Role, Shape

_CROSSED_ROLES = (Role.VALUE, Role.DIVISOR)


def input_rule(
    plan: TensorPlan, name: str, dtype: DType, shape: Shape
) -> streams.ReadElements | None:
    """None for a tensor that starts unwritten."""
    spec, role, length = plan.spec, plan.role(name), math.prod(shape)
    values = spec.inputs.get(name)
    if values is None and name not in plan.inputs:
        return None
    if values is None and (rule := _from_family(plan, name, dtype, shape)):
        return _with_specials(plan, name, dtype, length, rule)
    values = values or Values("random_bits" if role is Role.PACKED else "mixed", spec.node)
    _check_length(plan, name, values, length)
    if role is Role.PACKED:
        values.check_packed(name)
    if name in plan.exhaustive:
        later = plan.exhaustive[plan.exhaustive.index(name) + 1 :]
        # An input that is broadcast is repeated already.
        is_broadcast = name in plan.settings.shapes and length < plan.settings.count
        return values.reader(dtype, length, hold=1 if is_broadcast else plan.patterns(later))
    if not values.is_random:
        return values.reader(dtype, length)
    key = draws.stream_key(plan.settings.seed, name, dtype, values.form)
    rule = values.reader(dtype, length, key)
    if plan.is_scalar(name):
        pattern = _random_scalar(plan, name, dtype, key, values.form == "mixed")
        return rule if pattern is None else streams.cycle(dtype.array(pattern))
    if role not in _CROSSED_ROLES or plan.is_output(name):
        return rule
    return _with_specials(plan, name, dtype, length, rule)


def _from_family(
    plan: TensorPlan, name: str, dtype: DType, shape: Shape
) -> streams.ReadElements | None:
    operator, settings = plan.spec.operator, plan.settings
    if operator is None or not operator.input_families:
        return None
    family = settings.input_family or next(iter(operator.input_families))
    fill = operator.input_families[family].get(name)
    if fill is None:
        return None
    return filled(
        fill, draws.stream_key(settings.seed, name, dtype, family), settings, dtype, shape
    )


def _with_specials(
    plan: TensorPlan, name: str, dtype: DType, length: int, rule: streams.ReadElements
) -> streams.ReadElements:
    operator = plan.spec.operator
    if operator and operator.input_families and "specials" not in plan.spec.values:
        # Its families hold the special values to which the right answer is defined.
        return rule
    named = bool(plan.spec.get("specials"))
    planted = _specials(plan, dtype, specials.all_specials(dtype))
    if plan.role(name) is Role.DIVISOR and not dtype.is_float:
        rule = partial(_without_zeros, rule)
        planted = planted if named else tuple(pattern or 2 for pattern in planted)
    crossing = [
        each
        for each in plan.inputs
        if plan.role(each) in _CROSSED_ROLES and not plan.is_scalar(each)
    ]
    follows_count = plan.fixed_length(name) is None or plan.is_elementwise
    count = length
    if follows_count and plan.settings.shape is None:
        count = min(plan.settings.count, length)
    slot = crossing.index(name) if name in crossing else 0
    return specials.with_specials(rule, planted, dtype, count, slot, len(crossing) > 1, named)


def _check_length(plan: TensorPlan, name: str, values: Values, length: int) -> None:
    operator, stored = plan.spec.operator, plan.stored_length(name)
    if plan.is_scalar(name):
        if (stored or 1) != 1 or values.form in ("cycle", "start", "exhaustive"):
            raise values.node.error(f"{name} is one scalar", "write {scalar: V}")
        return
    if values.form == "scalar" and operator and operator.has_fixed_operands and name in plan.inputs:
        raise values.node.error(
            f"{name} of {operator.name} is a tensor, not a scalar",
            "write {cycle: [V]} to fill it",
        )
    needed = min(plan.settings.count, length) if name in plan.operands else 1
    if plan.reference_sizes_outputs and name in plan.inputs:
        needed = length
    elif operator and plan.role(name) is Role.PACKED:
        period = operator.period(plan.operands[name], plan.settings) or plan.settings.count
        needed = min(-(-min(period, plan.settings.count) // 8), length)
    if stored is not None and stored < needed:
        raise values.node.error(
            f"{name} has {counted(stored, 'value')}, but the case needs {needed}",
            "give more values, lower the count, or write {cycle: [...]}",
        )
    if stored is not None and plan.fixed_length(name) is not None and stored > length:
        raise values.node.error(
            f"{name} has {counted(stored, 'value')}, but a length of {length}", "make them agree"
        )


def _specials(plan: TensorPlan, dtype: DType, default: tuple[int, ...]) -> tuple[int, ...]:
    named: list[Node] | None = plan.spec.get("specials")
    if named is None:
        return default
    usable = [
        node for node in named if dtype.is_float or split_sign(node.text)[1] not in FLOAT_ONLY_NAMES
    ]
    return tuple(node.parse(partial(parse_value, dtype=dtype)) for node in usable)


def _random_scalar(
    plan: TensorPlan, name: str, dtype: DType, key: int, is_default: bool
) -> int | None:
    slot = plan.inputs.index(name)
    special: tuple[int, ...]
    if plan.role(name) is Role.SHIFT:
        ordinary = 1 + key % (dtype.bits // 2)
        special = () if plan.spec.get("specials") == [] else (0, 1, dtype.bits - 1, dtype.bits)
    else:
        ordinary = specials.ordinary_scalar(dtype, slot, key)
        special = _specials(plan, dtype, specials.scalar_specials(dtype))
    repeats, rest = divmod(plan.settings.count, REPEAT_BYTES // dtype.size)
    if special and not rest and repeats in specials.SCALAR_SPECIAL_REPEATS:
        return special[(specials.SCALAR_SPECIAL_REPEATS.index(repeats) + slot) % len(special)]
    return ordinary if is_default else None


def _without_zeros(rule: streams.ReadElements, start: int, stop: int) -> Bits:
    bits = rule(start, stop)
    bits[bits == 0] = 2
    return bits
