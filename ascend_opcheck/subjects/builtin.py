"""A built-in operator's kernel, tiled through the buffer as a real one would be."""

from __future__ import annotations

from fractions import Fraction

import numpy as np

from ascend_opcheck.cases.case import Case, CaseTensor
from ascend_opcheck.cases.expand.counts import lanes_that_fit
from ascend_opcheck.cases.program_run import place
from ascend_opcheck.device.memory.tensor import Tensor, TensorOrScalar
from ascend_opcheck.device.model import DeviceModel
from ascend_opcheck.numerics.dtypes import Array, Bits
from ascend_opcheck.numerics.sources import unpack_lanes
from ascend_opcheck.operators.computation import Computation
from ascend_opcheck.operators.definition import tensor as tensor_of


def tile_lanes(case: Case) -> int:
    tensors = [tensor for tensor in case.tensors.values() if not tensor.is_scalar]
    usable = case.settings.product.usable_bytes
    skipped = min(max(tensor.offset or 0 for tensor in tensors), usable // 2)
    per_lane = sum(
        (Fraction(tensor.dtype.size, tensor.lanes_per_element) for tensor in tensors), Fraction(0)
    )
    return lanes_that_fit(usable - skipped, per_lane)


class TiledKernel:
    def __init__(self, case: Case, problem: Computation, device: DeviceModel) -> None:
        self._case = case
        self._problem = problem
        self._device = device
        self._tile = tile_lanes(case)
        self._lengths: dict[str, int] = {}
        self._placed: dict[str, TensorOrScalar] = {}
        operator = problem.operator
        self._reused = {
            operand.name for operand in operator.inputs if operator.period(operand, case.settings)
        }

    def run_tile(self, start: int) -> tuple[Bits, Array | None]:
        """The result's lanes from `start`, 0 where unwritten, and which those are, if any."""
        case, device = self._case, self._device
        spans = {name: self._span(tensor, start) for name, tensor in case.tensors.items()}
        placed = self._place({name: stop - first for name, (first, stop) in spans.items()})
        for name, source in self._problem.inputs.items():
            first, stop = spans[name]
            if isinstance(target := placed[name], Tensor) and first < min(stop, source.count):
                device.copy_in(target, source.read(first, min(stop, source.count)))
        count = min(case.settings.count - start, self._tile)
        if count > 0 or start == 0:
            self._problem.operator.run(device, placed, count, case.settings)
        result = tensor_of(placed, "dst")
        bits, unwritten = result.bits, None
        if result.length and not result.state.min():
            unwritten = ~result.written()
            bits = bits * ~unwritten
        if case.tensors["dst"].is_packed:
            return unpack_lanes(bits), None if unwritten is None else np.repeat(unwritten, 8)
        return bits, unwritten

    def _place(self, lengths: dict[str, int]) -> dict[str, TensorOrScalar]:
        """Unwritten tensors. All tiles but the last have the same layout, which is kept."""
        if lengths == self._lengths:
            self._device.forget_contents()
        else:
            self._device.release_all()
            self._lengths, self._placed = lengths, place(self._device, self._case.tensors, lengths)
        return self._placed

    def _span(self, tensor: CaseTensor, start: int) -> tuple[int, int]:
        first = 0 if tensor.name in self._reused else start // tensor.lanes_per_element
        return first, max(
            min(first + self._tile // tensor.lanes_per_element, tensor.capacity), first
        )
