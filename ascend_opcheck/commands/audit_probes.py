"""Inputs far harsher than any case's, which tell whether a fault can show in an operator at all."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

import numpy as np

from ascend_opcheck.cases.case import Case, CaseTensor
from ascend_opcheck.cases.expected import expected_values
from ascend_opcheck.cases.inputs import draws
from ascend_opcheck.cases.inputs.specials import all_specials, ordinary_scalar, scalar_specials
from ascend_opcheck.device.rules import Unsupported
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import Bits
from ascend_opcheck.numerics.sources import ArraySource, Source
from ascend_opcheck.operators.definition import Operator, Role

_SMALL_REPEATS, _LARGE_REPEATS = 40, 258


def probe_cases(case: Case) -> Iterator[Case]:
    """The case with other inputs: small ones for faults of values, a large one for the rest."""
    operator = case.operator
    assert operator
    if not operator.is_elementwise:
        yield _with_inputs(case, operator, case.settings.count, 0)
        large = _with_inputs(case, operator, legal_count(case, _LARGE_REPEATS), 0)
        try:
            expected_values(large)
        except OpcheckError:  # The function has fixed sizes of its own.
            return
        yield large
        return
    varieties = 1
    if any(operator.is_scalar(operand, case.settings) for operand in operator.inputs):
        varieties += len(scalar_specials(case.settings.dtype))
    for variety in range(varieties):
        yield _with_inputs(case, operator, legal_count(case, _SMALL_REPEATS), variety)
    yield _with_inputs(case, operator, legal_count(case, _LARGE_REPEATS), 0)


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


def _with_inputs(case: Case, operator: Operator, count: int, variety: int) -> Case:
    settings = replace(case.settings, count=count, mask=None)
    tensors = {}
    for slot, operand in enumerate(operator.inputs + operator.outputs):
        tensor = case.tensors[operand.name]
        if operator.is_elementwise and not tensor.is_scalar:
            lanes = (
                operator.result_lanes(settings, count)[0] if operand in operator.outputs else count
            )
            length = -(-lanes // tensor.lanes_per_element)
            tensor = replace(tensor, length=length, capacity=length, shape=(length,))
        elif not tensor.is_scalar and tensor.length == case.settings.count:
            rows = count // _row_length(tensor)
            tensor = replace(
                tensor, length=rows * _row_length(tensor), shape=(rows, *tensor.shape[1:])
            )
        values = None
        if operand in operator.inputs or tensor.values:
            bits = (
                _scalar(tensor, operand.role, slot, variety)
                if tensor.is_scalar
                else _elements(tensor, operand.role, slot)
            )
            values = ArraySource(bits, tensor.dtype, tensor.shape)
        tensors[operand.name] = replace(
            tensor, values=values, expect=None, computed_shape=None, tolerance=None
        )
    size_outputs = None if operator.is_elementwise else partial(_sized_as_results, tensors)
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
