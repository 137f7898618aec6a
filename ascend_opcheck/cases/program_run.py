"""A case's program on the model: tensors placed and filled, statements run."""

from __future__ import annotations

from collections.abc import Mapping
from typing import Any

from ascend_opcheck.cases.case import Case, CaseTensor
from ascend_opcheck.cases.expected import expected_values
from ascend_opcheck.device.chip import Chip
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Scalar, Tensor, TensorOrScalar
from ascend_opcheck.device.rules import DeviceError


def place(
    device: Core, tensors: Mapping[str, CaseTensor], lengths: Mapping[str, int]
) -> dict[str, TensorOrScalar]:
    """Tensors with an offset go first, so that the others can keep clear of them."""
    placed: dict[str, TensorOrScalar] = {}
    for tensor in sorted(tensors.values(), key=lambda tensor: tensor.offset is None):
        if tensor.is_scalar and tensor.values:
            placed[tensor.name] = Scalar(tensor.dtype, int(tensor.values.read(0, 1)[0]))
        else:
            placed[tensor.name] = device.tensor(
                tensor.name, tensor.dtype, lengths[tensor.name], tensor.position, tensor.offset
            )
    return placed


def start_device(case: Case, *, trace: bool = False) -> Core:
    settings = case.settings
    chip = Chip(settings.product, settings.assume, trace=trace, saturate=settings.saturation)
    chip.journal.location = case.location
    return Core(chip)


def run_program(case: Case, device: Core) -> dict[str, Tensor]:
    """The case's tensors, as the program leaves them."""
    assert case.program
    settings = case.settings
    placed = place(
        device, case.tensors, {name: tensor.capacity for name, tensor in case.tensors.items()}
    )
    tensors = {name: operand for name, operand in placed.items() if isinstance(operand, Tensor)}
    for name, tensor in tensors.items():
        if values := case.tensors[name].values:
            device.copy_in(tensor, values.read(0, tensor.length))
    variables: dict[str, Any] = {
        **case.rows_and_columns,
        **{
            name: value for name, value in settings.params.items() if isinstance(value, int | float)
        },
        "T": settings.dtype,
        "U": settings.dst_dtype,
        "count": settings.count,
        **settings.modes,
        **placed,
    }
    aliases = {
        name: variables.get(target) if isinstance(target, str) else target
        for name, target in case.bindings.items()
    }
    case.program.run(
        device, variables | {name: value for name, value in aliases.items() if value is not None}
    )
    device.masks.warn_if_not_restored()
    return tensors


def probe(case: Case) -> DeviceError | None:
    """The rule that the program breaks, if any.

    This is the one place where loading a file runs a program, and with it a plugin's function.
    Released ids depend on it: on which counts of `edges` fit, and on which types a program takes.
    """
    if case.size_outputs:
        case = expected_values(case).case
    try:
        run_program(case, start_device(case))
    except DeviceError as error:
        return error.with_traceback(None)
    return None
