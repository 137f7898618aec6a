"""A case of an operator project, as a call of that project's operator."""

from __future__ import annotations

import math
from collections.abc import Iterator, Mapping
from dataclasses import replace
from functools import partial

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.expected import Expected
from ascend_opcheck.device.rules import Notice, Rule
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.kernel.project.call import GivenTensor, OperatorCall, match_call
from ascend_opcheck.kernel.project.definition import Definition
from ascend_opcheck.kernel.project.launch import Plan
from ascend_opcheck.kernel.request import Argument, TensorArgument, TensorList
from ascend_opcheck.subjects.subject import Output


def call_of(expected: Expected, definition: Definition) -> OperatorCall:
    case = expected.case
    assert case.kernel
    if case.kernel.blocks != 1:
        raise OpcheckError(
            "a project's tiling function gives the blocks", "remove `blocks`", case.kernel.location
        )
    inputs, outputs = _operand_names(case, len(definition.inputs))
    return match_call(
        definition,
        [[_given(expected, name) for name in names] for names in inputs],
        [[_given(expected, name) for name in names] for names in outputs],
        case.settings.params,
        case.kernel.attributes,
        case.kernel.formats,
    )


def with_inferred_shapes(expected: Expected, plan: Plan) -> Expected:
    """The case, with the outputs that it left unsized as large as InferShape makes them."""
    tensors = dict(expected.case.tensors)
    for name, shape in plan.inferred_shapes.items():
        length = math.prod(shape)
        tensors[name] = replace(tensors[name], shape=shape, length=length, capacity=length)
    return replace(expected, case=replace(expected.case, tensors=tensors))


def unwritten_output_warnings(
    expected: Expected, outputs: Mapping[str, Output]
) -> Iterator[Notice]:
    """So that a dropped tail shows without a golden too. With one, the judge finds it."""
    case, rule = expected.case, Rule.OUTPUT_UNWRITTEN
    assert case.kernel
    for name, output in outputs.items():
        if name in expected.goldens or case.tensors[name].expect is not None:
            continue
        if output.unwritten is not None and output.unwritten.any():
            message = (
                f"the kernel never wrote {int(output.unwritten.sum()):,} of the "
                f"{output.unwritten.size:,} elements of {name}, from element "
                f"{int(output.unwritten.argmax())}"
            )
            yield Notice(rule.code, message, rule.fix, case.kernel.location)


def _operand_names(case: Case, input_count: int) -> tuple[list[list[str]], list[list[str]]]:
    """The names of the tensors for each input and each output, in the OpDef's order."""
    assert case.kernel
    operands = [_tensor_names(argument) for argument in case.kernel.arguments]
    if case.kernel.lists_arguments:
        return operands[:input_count], operands[input_count:]
    judged = case.outputs or ()
    inputs = [[name] for (name,) in operands if name not in judged]
    if case.operator is None:
        return inputs, [[name] for name in judged]
    # An output keeps its position when `outputs` leaves out an earlier one.
    outputs = [[each.name] if each.name in judged else [] for each in case.operator.outputs]
    while outputs and not outputs[-1]:
        outputs.pop()
    return inputs, outputs


def _tensor_names(argument: Argument) -> list[str]:
    match argument.value:
        case None:
            return []
        case TensorArgument(name):
            return [name]
        case TensorList(names):
            return list(names)
    raise OpcheckError(
        "a project's `args` are tensors, one for each input and output of its OpDef",
        "write a tensor, a list of them or null; the workspace and tiling data are added, and "
        "numbers go under `attributes`",
        argument.location,
    )


def _given(expected: Expected, name: str) -> GivenTensor:
    case = expected.case
    assert case.kernel
    tensor = case.tensors[name]
    return GivenTensor(
        name,
        tensor.dtype,
        (1,) if tensor.is_scalar else tensor.shape,
        partial(_contents, expected, name),
        is_sized=name not in case.kernel.unsized_outputs,
    )


def _contents(expected: Expected, name: str) -> bytes:
    values = expected.inputs.get(name)
    if values is None:
        raise OpcheckError(f"the host code reads {name}, which is empty", "give it under `inputs`")
    return values.read(0, values.count).tobytes()
