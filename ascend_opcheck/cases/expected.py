"""What a case gives to its subject, and what the operator's reference says should come back."""

from __future__ import annotations

import math
from collections.abc import Mapping
from dataclasses import dataclass, field, replace

import numpy as np

from ascend_opcheck.cases.case import Case, CaseTensor
from ascend_opcheck.cases.inputs.streams import Stream, remembering
from ascend_opcheck.comparison.tolerance import EXACT, Tolerance
from ascend_opcheck.device.assumptions import Assumptions
from ascend_opcheck.device.rules import Notice, Rule
from ascend_opcheck.numerics.broadcast import Broadcast
from ascend_opcheck.numerics.dtypes import Bits
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.numerics.spans import Spans
from ascend_opcheck.operators.computation import Computation
from ascend_opcheck.operators.definition import Operator


@dataclass(frozen=True)
class Golden:
    """What an output's file should hold."""

    source: Source
    judged: Spans
    """The elements that are compared; for a packed mask, the lanes."""
    result_length: int
    """How many leading elements are results. The rest keep their starting contents."""
    packed: bool = False


@dataclass(frozen=True)
class Expected:
    case: Case
    """With its outputs sized, where only the reference could tell their shapes."""
    inputs: Mapping[str, Source]
    """The files that a subject is given: the inputs, and any output's starting contents."""
    tolerances: Mapping[str, Tolerance] = field(default_factory=dict)
    """For each tensor that may be judged."""
    goldens: Mapping[str, Golden] = field(default_factory=dict)
    assumptions: Mapping[str, str] = field(default_factory=dict)
    too_short: Notice | None = None
    """Set if a tensor cannot hold `count` elements. There are then no goldens."""
    computation: Computation | None = None
    """What the reference was given, so that a diagnosis can vary it."""

    @property
    def inputs_by_lane(self) -> Mapping[str, Source]:
        """`inputs`, with each one that is broadcast repeated to the result's shape."""
        return _by_lane(self.case, self.inputs)


def expected_values(case: Case) -> Expected:
    operator, settings = case.operator, case.settings
    if operator is None:
        tolerances = {name: tensor.tolerance or EXACT for name, tensor in case.tensors.items()}
        return Expected(case, _input_sources(case), tolerances)
    inputs = _input_sources(case)
    by_lane = _by_lane(case, inputs)
    operands = {
        each.name: _computed_part(case.tensors[each.name], by_lane) for each in operator.inputs
    }
    result_dtypes = {each.name: each.dtype(settings) for each in operator.outputs}
    result_dtypes |= {
        name: case.tensors[name].dtype for name in result_dtypes.keys() & case.tensors
    }
    computation = Computation(operator, settings, operands, result_dtypes)
    assume = settings.assumptions()
    tolerances = _tolerances(computation, case, assume)
    if too_short := _first_too_short(case, operator):
        return Expected(case, inputs, tolerances, too_short=too_short)
    # The subject may have only some of the outputs.
    results = {
        name: result
        for name, result in operator.reference(computation).items()
        if name in case.tensors
    }
    if case.size_outputs:
        case = replace(case, tensors=case.size_outputs(results), size_outputs=None)
        inputs = _input_sources(case) | {each.name: inputs[each.name] for each in operator.inputs}
    goldens = {
        name: _golden(case, operator, case.tensors[name], result, inputs.get(name))
        for name, result in results.items()
    }
    unsettled = operator.unsettled(computation)
    goldens = {
        name: replace(golden, judged=golden.judged.without(unsettled))
        for name, golden in goldens.items()
    }
    return Expected(case, inputs, tolerances, goldens, assume.touched, computation=computation)


def _tolerances(computation: Computation, case: Case, assume: Assumptions) -> dict[str, Tolerance]:
    """The case file's, or else the operator's. A program's own tensors follow the first."""
    operator = computation.operator
    outputs = [case.tensors[each.name] for each in operator.outputs if each.name in case.tensors]
    # Finding the defaults may take a pass over the inputs, and relies on assumptions.
    needs_defaults = any(output.tolerance is None for output in outputs)
    defaults = operator.tolerances(computation, assume) if needs_defaults else {}
    first = outputs[0].tolerance or defaults[outputs[0].name]
    return {
        name: tensor.tolerance or defaults.get(name, first) for name, tensor in case.tensors.items()
    }


def _by_lane(case: Case, inputs: Mapping[str, Source]) -> dict[str, Source]:
    sources = dict(inputs)
    for name in filter(case.broadcasts, inputs):
        shape = case.settings.broadcast_shape
        assert shape is not None
        sources[name] = remembering(Broadcast(inputs[name], case.tensors[name].shape, shape))
    return sources


def _input_sources(case: Case) -> dict[str, Source]:
    return {
        name: remembering(tensor.values) for name, tensor in case.tensors.items() if tensor.values
    }


def _computed_part(tensor: CaseTensor, inputs: Mapping[str, Source]) -> Source:
    source, shape = inputs[tensor.name], tensor.computed_shape
    if shape is None:
        return source
    return Stream(source.read, source.dtype, math.prod(shape), shape)


def _first_too_short(case: Case, operator: Operator) -> Notice | None:
    """A golden is never cut to fit a tensor, nor computed from elements that an input lacks."""
    if not operator.is_elementwise:
        return None
    count = case.settings.count
    for operand in operator.inputs + operator.outputs:
        tensor = case.tensors[operand.name]
        needed = min(operator.period(operand, case.settings) or count, count)
        lanes = tensor.length * tensor.lanes_per_element
        if lanes < needed and not tensor.is_scalar and not case.broadcasts(tensor.name):
            message = f"the count needs {needed} elements of {tensor.name}, which has {lanes}"
            fix = "lengthen it under `tensors`, or lower the count"
            return Notice(Rule.OUT_OF_BOUNDS.code, message, fix, case.location)
    return None


def _golden(
    case: Case, operator: Operator, tensor: CaseTensor, result: Source, before: Source | None
) -> Golden:
    """The result, followed by the starting contents (judged) or else by zeros (not judged)."""

    def read(start: int, stop: int) -> Bits:
        if stop <= result.count:
            return result.read(start, stop)
        rest_from = max(start, result.count)
        if before is None:
            rest = np.zeros(stop - rest_from, tensor.dtype.storage)
        else:
            rest = before.read(rest_from, stop)
        if start >= result.count:
            return rest
        return np.concatenate([result.read(start, result.count), rest])

    file_lanes = tensor.length * tensor.lanes_per_element
    result_lanes = result.count * tensor.lanes_per_element
    # A comparison pads its bits to a whole word, and that padding may lie past the file's end.
    documented = operator.judged(case.settings, result_lanes).ranges
    ranges = [(low, min(high, file_lanes)) for low, high in documented if low < file_lanes]
    if before is not None and result_lanes < file_lanes:
        if ranges and ranges[-1][1] == result_lanes:
            ranges[-1] = (ranges[-1][0], file_lanes)
        else:
            ranges.append((result_lanes, file_lanes))
    source = remembering(Stream(read, tensor.dtype, tensor.length, tensor.shape))
    return Golden(source, Spans(tuple(ranges)), result.count, tensor.is_packed)
