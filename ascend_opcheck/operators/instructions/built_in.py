"""An operator that is one instruction of the model, with that instruction's types and modes."""

from __future__ import annotations

from collections.abc import Callable

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.vector.instruction import Instruction
from ascend_opcheck.device.vector.instructions import INSTRUCTIONS
from ascend_opcheck.device.vector.masks import FirstN
from ascend_opcheck.numerics.dtypes import DEVICE_DTYPES, HALF, Bits
from ascend_opcheck.numerics.spans import Spans
from ascend_opcheck.operators.computation import Computation, stream_by_element
from ascend_opcheck.operators.definition import (
    DST,
    DefaultTolerance,
    Operand,
    Operator,
    Placed,
    Reference,
    Settings,
    exact,
)
from ascend_opcheck.operators.instructions.saturation import lanes_that_depend_on_input_saturation


class BuiltIn(Operator):
    """By default it is element-wise and one first-n call. Subclasses state what differs."""

    def __init__(
        self,
        name: str,
        summary: str,
        inputs: tuple[Operand, ...],
        per_element: Callable[..., Bits] | None,
        tolerance: DefaultTolerance = exact,
        *,
        outputs: tuple[Operand, ...] = (DST,),
        reference: Reference = stream_by_element,
    ) -> None:
        self.name = name
        rows = self.instruction.support.values()
        pairs = {pair for row in rows for pair in row}
        modes = {mode for row in rows for support in row.values() for mode in support.modes}
        super().__init__(
            name=name,
            summary=summary,
            inputs=inputs,
            outputs=outputs,
            reference=reference,
            per_element=per_element,
            type_pairs=tuple(sorted(pairs, key=lambda pair: [*map(DEVICE_DTYPES.index, pair)])),
            modes=tuple(sorted(modes, key=lambda mode: mode.value)),
            tolerance=tolerance,
            has_fixed_operands=True,
        )

    @property
    def instruction(self) -> Instruction:
        return INSTRUCTIONS[self.name]

    def check(self, settings: Settings) -> None:
        self.instruction.check(settings.product, settings.dtype, settings.dst_dtype, settings.mode)
        if settings.saturation:
            self.instruction.check_saturation(settings.product, settings.dst_dtype)

    def unsettled(self, computation: Computation) -> Spans:
        settings = computation.settings
        computes_half = settings.dtype is HALF and HALF in self.instruction.saturates
        if self.is_elementwise and computes_half and settings.always_saturates_half:
            lanes = lanes_that_depend_on_input_saturation(computation)
            # A case with nothing to judge could never pass. The model's reading decides it.
            if lanes.count < settings.count:
                return lanes
        return Spans(())

    def run(self, device: Core, placed: Placed, count: int, settings: Settings) -> None:
        sources = [placed[operand.name] for operand in self.inputs]
        device.vector.call(
            self.name, tensor(placed, "dst"), *sources, extent=FirstN(count), mode=settings.mode
        )


def tensor(placed: Placed, name: str) -> Tensor:
    operand = placed[name]
    assert isinstance(operand, Tensor)
    return operand
