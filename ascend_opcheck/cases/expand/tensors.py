"""A case's tensors, complete with their contents and expected values."""

from __future__ import annotations

import math
from dataclasses import replace

from ascend_opcheck.cases.case import CaseTensor
from ascend_opcheck.cases.expand.contents import input_rule
from ascend_opcheck.cases.expand.plan import TensorPlan
from ascend_opcheck.cases.file.values import Values
from ascend_opcheck.cases.inputs import streams
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.operators.definition import BuiltIn, Role
from ascend_opcheck.operators.plugin import PluginOperator

MAX_PLUGIN_COUNT = 1 << 28


def build_tensors(plan: TensorPlan) -> dict[str, CaseTensor]:
    tensors = {name: _tensor(plan, name) for name in plan.spec.tensor_names}
    if isinstance(plan.spec.operator, PluginOperator):
        tensors |= _plugin_outputs(plan, plan.spec.operator, tensors)
    expect: dict[str, Values] = plan.spec.get("expect", {})
    return tensors | {
        name: replace(tensors[name], expect=_expected(plan, tensors[name], values))
        for name, values in expect.items()
    }


def _tensor(plan: TensorPlan, name: str, sizes: tuple[int, int] | None = None) -> CaseTensor:
    options, dtype = plan.spec.tensor_options(name), plan.dtype(name)
    length, capacity = sizes or plan.sizes(name)
    shape = () if plan.is_scalar(name) else plan.shape(name) or (length,)
    shape = tuple(length // -math.prod(shape) if size == -1 else size for size in shape)
    if math.prod(shape) != length:
        raise plan.spec.error(
            f"tensors.{name}",
            f"the shape {list(shape)} does not hold the {length} elements of {name}",
            "make them agree",
        )
    values = input_rule(plan, name, dtype, length)
    return CaseTensor(
        name,
        dtype,
        length,
        capacity,
        shape,
        options.position,
        options.offset,
        plan.is_scalar(name),
        plan.role(name) is Role.PACKED,
        streams.Stream(values, dtype, length, shape) if values else None,
    )


def _plugin_outputs(
    plan: TensorPlan, operator: PluginOperator, tensors: dict[str, CaseTensor]
) -> dict[str, CaseTensor]:
    """Only the function knows its results' shapes, so it is run once here."""
    if max(tensor.length for tensor in tensors.values()) > MAX_PLUGIN_COUNT:
        raise plan.spec.error(
            "count",
            f"a plugin's tensors are computed whole, up to {MAX_PLUGIN_COUNT} elements",
            "lower the count",
        )
    inputs = {name: tensor.values for name, tensor in tensors.items() if tensor.values}
    results = operator.compute(
        plan.settings, inputs, {each.name: plan.dtype(each.name) for each in operator.outputs}
    )
    resized = {}
    for name, result in results.items():
        if result.count != (plan.fixed_length(name) or result.count):
            raise OpcheckError(
                f"{operator.name} returned {result.count} elements for {name}, which has "
                f"{plan.fixed_length(name)}",
                "make the function and the declared shape agree",
                operator.location,
            )
        tensor = _tensor(plan, name, (result.count, max(result.count, tensors[name].capacity)))
        resized[name] = replace(tensor, shape=result.shape or ())
    return resized


def _expected(plan: TensorPlan, tensor: CaseTensor, values: Values) -> Source:
    if values.is_random:
        raise values.node.error("an expected value cannot be random", "list the values")
    if tensor.is_packed:
        values.check_packed(tensor.name)
    stored = values.stored(tensor.dtype)
    if stored is None:
        whole = tensor.values or not isinstance(plan.spec.operator, BuiltIn) or tensor.is_packed
        length = tensor.length if whole else min(tensor.length, plan.settings.count)
        return streams.Stream(values.rule(tensor.dtype, length), tensor.dtype, length)
    if stored.count > tensor.length:
        raise values.node.error(
            f"{stored.count} values are expected of {tensor.name}, which has {tensor.length}",
            "shorten the list, or raise the count",
        )
    return stored
