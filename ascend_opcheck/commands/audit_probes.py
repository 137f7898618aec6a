"""Inputs far harsher than any case's, which tell whether a fault can show in an operator at all."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ascend_opcheck.cases.case import Case, CaseTensor
from ascend_opcheck.cases.expand.plan import filled_shape
from ascend_opcheck.cases.expected import expected_values
from ascend_opcheck.cases.inputs import draws
from ascend_opcheck.cases.inputs.families import filled
from ascend_opcheck.cases.inputs.specials import all_specials, ordinary_scalar, scalar_specials
from ascend_opcheck.device.rules import Unsupported
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import Bits
from ascend_opcheck.numerics.sources import ArraySource, Source
from ascend_opcheck.numerics.spans import ceil_div
from ascend_opcheck.operators.definition import InputFamily, Operator, Role, Settings, Shape

_SMALL_REPEATS, _LARGE_REPEATS = 40, 258
_FEW_ROWS = 6
"""Enough for every special value of a family to occur."""


def probe_cases(case: Case) -> Iterator[Case]:
    """The case with other inputs: small ones for faults of values, a large one for the rest."""
    operator = case.operator
    assert operator
    if operator.input_families and operator.defined_at is None:
        yield from filter(_can_be_computed, _family_probes(case, operator))
    elif operator.is_elementwise:
        yield from _elementwise_probes(case, operator)
    else:
        yield from _plugin_probes(case, operator)


def _family_probes(case: Case, operator: Operator) -> Iterator[Case]:
    """A shipped operator's families hold every special value to which it promises an answer."""
    for number, family in enumerate(operator.input_families.values()):
        repeats = _LARGE_REPEATS if number == 0 else _FEW_ROWS
        if case.settings.shape is not None:
            yield from _with_ragged_rows(case, operator, family, repeats + 1)
        else:
            yield _with_count(case, operator, legal_count(case, repeats), family=family)


def _elementwise_probes(case: Case, operator: Operator) -> Iterator[Case]:
    varieties = 1
    if any(operator.is_scalar(operand, case.settings) for operand in operator.inputs):
        varieties += len(scalar_specials(case.settings.dtype))
    for variety in range(varieties):
        yield _with_count(case, operator, legal_count(case, _SMALL_REPEATS), variety=variety)
    yield _with_count(case, operator, legal_count(case, _LARGE_REPEATS))
    if case.settings.shape is not None:
        yield from _with_ragged_rows(case, operator, {}, _LARGE_REPEATS + 1)


def _plugin_probes(case: Case, operator: Operator) -> Iterator[Case]:
    yield _with_inputs(case, operator, case.settings, {})
    # Harsh values would turn every row's sum into NaN, and so hide the faults of rows.
    moderate = {each.name: lambda draw: 4 * draw.noise for each in operator.inputs}
    resized = list(_with_ragged_rows(case, operator, moderate, _LARGE_REPEATS + 1))
    if case.settings.shape is None:
        resized.append(_with_count(case, operator, legal_count(case, _LARGE_REPEATS)))
    yield from filter(_can_be_computed, resized)


def _can_be_computed(probe: Case) -> bool:
    try:
        expected_values(probe)
    except (OpcheckError, Unsupported):  # The function has fixed sizes of its own.
        return False
    return True


def legal_count(case: Case, repeats: int) -> int:
    """Just over this many repeats, if the operator takes such a count."""
    assert case.operator
    per_repeat = case.settings.per_repeat
    if not case.operator.is_elementwise:
        row = _row_length(case.tensors[case.operator.inputs[0].name])
        rows = math.ceil((repeats * per_repeat + 3) / row)
        if rows % 2 == 0:
            rows += 1  # An odd number is the least likely to end on a block's boundary.
        return rows * row
    for count in (repeats * per_repeat + 3, (repeats + 1) * per_repeat):
        try:
            case.operator.check_count(replace(case.settings, count=count))
        except Unsupported:
            continue
        return count
    return per_repeat


def _row_length(tensor: CaseTensor) -> int:
    return math.prod(tensor.shape[1:])


def _with_count(
    case: Case,
    operator: Operator,
    count: int,
    *,
    variety: int = 0,
    family: InputFamily | None = None,
) -> Case:
    settings = replace(case.settings, count=count, shape=None, shapes={})
    shapes: dict[str, Shape] = {}
    for operand in operator.inputs + operator.outputs:
        tensor = case.tensors.get(operand.name)
        if tensor is None or tensor.is_scalar:
            continue
        if operator.is_elementwise:
            is_output = operand in operator.outputs
            lanes = operator.result_lanes(settings, count)[0] if is_output else count
            shapes[operand.name] = (ceil_div(lanes, tensor.lanes_per_element),)
        elif tensor.length == case.settings.count:
            shapes[operand.name] = (count // _row_length(tensor), *tensor.shape[1:])
    return _with_inputs(case, operator, settings, shapes, variety=variety, family=family)


def _with_ragged_rows(
    case: Case, operator: Operator, family: InputFamily, rows: int
) -> Iterator[Case]:
    """The case with rows that end inside a block, if its rows may have another length."""
    first = operator.inputs[0]
    old_shape = case.tensors[first.name].shape
    columns = (case.settings.per_repeat + 3) * operator.count_multiple(case.settings)
    params = dict(case.settings.params)
    declared_columns = first.shape[-1] if first.shape and len(first.shape) > 1 else None
    if isinstance(declared_columns, str) and declared_columns in params:
        params[declared_columns] = columns
    elif case.settings.shape is None or isinstance(declared_columns, int):
        return
    if any(tensor.is_packed for tensor in case.tensors.values()):
        return
    shape = (*[1] * (len(old_shape) - 2), rows, columns)
    settings = replace(case.settings, shape=shape, shapes={}, count=math.prod(shape), params=params)
    try:
        shapes = _operand_shapes(case, operator, settings)
    except (OpcheckError, Unsupported):
        return
    yield _with_inputs(case, operator, settings, shapes, family=family)


def _operand_shapes(case: Case, operator: Operator, settings: Settings) -> Mapping[str, Shape]:
    assert settings.shape is not None
    if operator.operand_shapes:
        return operator.operand_shapes(settings.shape, settings.params)
    shapes = {}
    for operand in operator.inputs + operator.outputs:
        tensor = case.tensors.get(operand.name)
        if tensor is None or tensor.is_scalar:
            continue
        if declared := operand.shape_for(settings):
            shapes[operand.name] = filled_shape(declared, settings.count)
        elif operator.is_elementwise or tensor.length == case.settings.count:
            shapes[operand.name] = settings.shape
    return shapes


def _with_inputs(
    case: Case,
    operator: Operator,
    settings: Settings,
    shapes: Mapping[str, Shape],
    *,
    variety: int = 0,
    family: InputFamily | None = None,
) -> Case:
    """A tensor keeps its shape unless `shapes` has one. Its values are harsh, or the family's."""
    tensors = {}
    for slot, operand in enumerate(operator.inputs + operator.outputs):
        if operand.name not in case.tensors:
            continue  # The subject has only some of the outputs.
        tensor = case.tensors[operand.name]
        if operand.name in shapes:
            length = math.prod(shapes[operand.name])
            tensor = replace(tensor, length=length, capacity=length, shape=shapes[operand.name])
        if family and operand.name in family:
            key = draws.stream_key(0, tensor.name, tensor.dtype, "probe")
            read = filled(family[operand.name], key, settings, tensor.dtype, tensor.shape)
            bits = read(0, tensor.length)
        elif tensor.is_scalar:
            bits = _scalar(tensor, operand.role, slot, variety)
        else:
            bits = _elements(tensor, operand.role, slot)
        has_contents = operand in operator.inputs or tensor.values is not None
        values = ArraySource(bits, tensor.dtype, tensor.shape) if has_contents else None
        tensors[operand.name] = replace(
            tensor, values=values, expect=None, computed_shape=None, tolerance=None
        )
    size_outputs = None if operator.is_elementwise else partial(_sized_as_results, tensors)
    settings = replace(settings, mask=None)
    return replace(
        case, settings=settings, tensors=tensors, size_outputs=size_outputs, tolerance=None
    )


def _sized_as_results(
    tensors: Mapping[str, CaseTensor], results: Mapping[str, Source]
) -> dict[str, CaseTensor]:
    return dict(tensors) | {
        name: replace(tensors[name], length=result.count, shape=result.shape or ())
        for name, result in results.items()
    }


def _scalar(tensor: CaseTensor, role: Role, slot: int, variety: int) -> Bits:
    dtype = tensor.dtype
    choices = (
        (3, 0, 1, dtype.bits - 1)
        if role is Role.SHIFT
        else (ordinary_scalar(dtype, slot, 0), *scalar_specials(dtype))
    )
    return dtype.array(choices[variety % len(choices)])


def _elements(tensor: CaseTensor, role: Role, slot: int) -> Bits:
    """Every pair of specials, then raw patterns and ordinary values in turn."""
    dtype, length = tensor.dtype, tensor.length
    key = draws.stream_key(0, tensor.name, dtype, "probe")
    bits = draws.random_bits(key, dtype)(0, length)
    if role in (Role.CONDITION, Role.PACKED):
        return bits
    bits[::2] = draws.mixed(key + 1, dtype)(0, length)[::2]
    specials = dtype.array(all_specials(dtype))
    crossed = np.arange(min(specials.size**2, length // 2))
    bits[crossed] = specials[(crossed + slot * (crossed // specials.size)) % specials.size]
    if role is Role.DIVISOR and not dtype.is_float:
        bits[bits == 0] = 1  # No document says what dividing by zero gives.
    return bits
