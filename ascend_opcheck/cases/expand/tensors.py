"""A case's tensors, complete with their contents and expected values."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import replace

from ascend_opcheck.cases.case import CaseTensor
from ascend_opcheck.cases.expand.contents import input_rule
from ascend_opcheck.cases.expand.plan import TensorPlan, filled_shape
from ascend_opcheck.cases.expand.sizes import tensor_sizes
from ascend_opcheck.cases.file.values import Values
from ascend_opcheck.cases.inputs import streams
from ascend_opcheck.errors import OpcheckError, counted
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.operators.definition import Role

MAX_WHOLE_COUNT = 1 << 28


def build_tensors(plan: TensorPlan) -> dict[str, CaseTensor]:
    """Where only the reference can tell the outputs' shapes, `size_outputs` finishes the job."""
    tensors = {name: _tensor(plan, name) for name in plan.spec.tensor_names}
    if not plan.reference_sizes_outputs:
        return _with_expect(plan, tensors)
    if max(tensor.length for tensor in tensors.values()) > MAX_WHOLE_COUNT:
        raise plan.spec.error(
            "shape" if "shape" in plan.spec.values else "count",
            f"this operator's tensors are computed whole, up to {MAX_WHOLE_COUNT} elements",
            "lower the count, or use a smaller shape",
        )
    return tensors


def size_outputs(
    plan: TensorPlan, tensors: Mapping[str, CaseTensor], results: Mapping[str, Source]
) -> dict[str, CaseTensor]:
    operator, sized = plan.spec.operator, dict(tensors)
    assert operator
    first_input = tensors[plan.inputs[0]]
    for name, result in results.items():
        declared = plan.fixed_length(name)
        if declared not in (None, result.count):
            raise OpcheckError(
                f"{operator.name} returned {counted(result.count, 'element')} for "
                f"{name}, which has "
                f"{declared}",
                "make the function and the declared shape agree",
                operator.defined_at or plan.spec.node.location,
            )
        # A result in the shape of its input follows the count, so `length` lengthens it too.
        if result.shape is not None and result.shape == first_input.computed_shape:
            continue
        tensor = _tensor(plan, name, (result.count, max(result.count, tensors[name].capacity)))
        sized[name] = replace(tensor, shape=result.shape or ())
    return _with_expect(plan, sized)


def _with_expect(plan: TensorPlan, tensors: dict[str, CaseTensor]) -> dict[str, CaseTensor]:
    expect: dict[str, Values] = plan.spec.get("expect", {})
    return tensors | {
        name: replace(tensors[name], expect=_expected(plan, tensors[name], values))
        for name, values in expect.items()
    }


def _tensor(plan: TensorPlan, name: str, sizes: tuple[int, int] | None = None) -> CaseTensor:
    options, dtype = plan.spec.tensor_options(name), plan.dtype(name)
    length, capacity = sizes or tensor_sizes(plan, name)
    shape = _shape_holding(plan, name, length)
    if math.prod(shape) != length:
        raise plan.spec.error(
            f"tensors.{name}",
            f"the shape {list(shape)} does not hold the {length} elements of {name}",
            "make them agree",
        )
    values = input_rule(plan, name, dtype, shape)
    given = plan.spec.inputs.get(name)
    is_drawn = given.is_random if given else name in plan.inputs
    tolerance = plan.spec.get("tolerance")
    computed_shape = None
    if (
        sizes is None
        and plan.follows_count(name)
        and plan.spec.get("length", 0) > plan.settings.count
    ):
        computed_shape = _shape_holding(plan, name, plan.settings.count)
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
        computed_shape=computed_shape,
        is_drawn=is_drawn,
        tolerance=tolerance.of(name, (dtype, plan.settings.dtype)) if tolerance else None,
    )


def _shape_holding(plan: TensorPlan, name: str, length: int) -> tuple[int, ...]:
    if plan.is_scalar(name):
        return ()
    if own := plan.own_shape(name):
        return filled_shape(own, length)
    from_case = plan.shape_from_case(name)
    # A length of its own, or starting contents, may have made it longer than that shape.
    return from_case if from_case is not None and math.prod(from_case) == length else (length,)


def _expected(plan: TensorPlan, tensor: CaseTensor, values: Values) -> Source:
    if values.is_random:
        raise values.node.error("an expected value cannot be random", "list the values")
    if tensor.is_packed:
        values.check_packed(tensor.name)
    stored = values.stored(tensor.dtype)
    if stored is None:
        length = tensor.length
        only_results = plan.spec.operator and not tensor.values and not tensor.is_packed
        if only_results and (plan.is_elementwise or tensor.computed_shape):
            length = min(length, plan.settings.count)
        return streams.Stream(values.reader(tensor.dtype, length), tensor.dtype, length)
    if stored.count > tensor.length:
        raise values.node.error(
            f"{stored.count} values are expected of {tensor.name}, which has {tensor.length}",
            "shorten the list, or raise the count",
        )
    return stored
