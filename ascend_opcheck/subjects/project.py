"""A case of an operator project, as a call of that project's operator."""

from __future__ import annotations

from functools import partial

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.expected import Expected
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.kernel.project.call import Call, GivenTensor, match_call
from ascend_opcheck.kernel.project.definition import Definition
from ascend_opcheck.kernel.request import Argument, TensorArgument


def call_of(expected: Expected, definition: Definition) -> Call:
    case = expected.case
    assert case.kernel
    if case.kernel.blocks != 1:
        raise OpcheckError(
            "a project's tiling function gives the blocks", "remove `blocks`", case.kernel.location
        )
    inputs, outputs = _operand_names(case, len(definition.inputs))
    return match_call(
        definition,
        [_given(expected, name) for name in inputs],
        [_given(expected, name) for name in outputs],
        case.settings.params,
        case.kernel.attributes,
    )


def _operand_names(case: Case, input_count: int) -> tuple[list[str | None], list[str | None]]:
    """The inputs and the outputs, in the OpDef's order. None leaves one out."""
    assert case.kernel
    names = [_name(argument) for argument in case.kernel.arguments]
    if case.kernel.lists_arguments:
        return names[:input_count], names[input_count:]
    judged = case.outputs or ()
    inputs = [name for name in names if name not in judged]
    if case.operator is None:
        return inputs, list(judged)
    # An output keeps its position when `outputs` leaves out an earlier one.
    outputs = [each.name if each.name in judged else None for each in case.operator.outputs]
    while outputs and outputs[-1] is None:
        outputs.pop()
    return inputs, outputs


def _name(argument: Argument) -> str | None:
    if argument.value is None:
        return None
    if not isinstance(argument.value, TensorArgument):
        raise OpcheckError(
            "a project's `args` are tensors, one for each input and output of its OpDef",
            "write an operand or null; the workspace and tiling data are added, and numbers go "
            "under `attributes`",
            argument.location,
        )
    return argument.value.name


def _given(expected: Expected, name: str | None) -> GivenTensor | None:
    if name is None:
        return None
    tensor = expected.case.tensors[name]
    shape = (1,) if tensor.is_scalar else tensor.shape
    return GivenTensor(name, tensor.dtype, shape, partial(_contents, expected, name))


def _contents(expected: Expected, name: str) -> bytes:
    values = expected.inputs.get(name)
    if values is None:
        raise OpcheckError(f"the host code reads {name}, which is empty", "give it under `inputs`")
    return values.read(0, values.count).tobytes()
