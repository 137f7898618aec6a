"""An operator's own instruction, tiled through the buffer as a real kernel would tile it."""

from __future__ import annotations

from collections.abc import Iterator
from contextlib import contextmanager
from dataclasses import replace

from ascend_opcheck.cases.expected import Expected
from ascend_opcheck.cases.program_run import place, start_device
from ascend_opcheck.cases.tiling import tile_lanes
from ascend_opcheck.comparison.tolerance import BIT_FOR_BIT, Tolerance
from ascend_opcheck.device.memory.tensor import Tensor, TensorOrScalar
from ascend_opcheck.device.rules import DeviceError
from ascend_opcheck.subjects.on_model import notices_of, output_of
from ascend_opcheck.subjects.subject import Outcome, Output, Parts, Subject, WorkOptions


class BuiltInInstruction(Subject):
    under_test = "model"

    @contextmanager
    def run(self, expected: Expected, options: WorkOptions) -> Iterator[Parts]:
        tiles = _Tiles(expected, options.trace)
        yield Parts(tiles.count, tiles.run)

    def tolerance(self, expected: Expected, output: str) -> Tolerance:
        """The model and the reference are two routes to one golden, so nothing may differ."""
        return BIT_FOR_BIT


class NoSubject(Subject):
    """Stands in where an operator has only a reference."""

    under_test = "nothing"
    without_outputs = (
        "this operator is only a reference; add a `kernel` or `program` to test, "
        "or run with --call, --exec or --dumps"
    )

    @contextmanager
    def run(self, expected: Expected, options: WorkOptions) -> Iterator[Parts]:
        yield Parts.whole(Outcome())


class _Tiles:
    def __init__(self, expected: Expected, trace: bool) -> None:
        case = expected.case
        assert case.operator
        self._operator, self._inputs = case.operator, expected.inputs_by_lane
        # The instruction does not broadcast, so such an input comes to it repeated, as a kernel
        # would copy it in.
        self._broadcast = set(filter(case.broadcasts, case.tensors))
        count = case.settings.count
        tensors = dict(case.tensors)
        for name in self._broadcast:
            tensors[name] = replace(tensors[name], length=count, capacity=count)
        self._case = replace(case, tensors=tensors)
        self._device = start_device(case, trace=trace)
        self._outputs = [operand.name for operand in case.operator.outputs]
        self._lanes_per_element = {
            name: tensor.lanes_per_element for name, tensor in case.tensors.items()
        }
        for name in self._outputs:
            self._lanes_per_element[name] *= case.operator.lanes_per_result(case.settings)
        self._reused = {
            operand.name
            for operand in case.operator.inputs
            if case.operator.period(operand, case.settings)
        }
        self._lanes = self._choose_tile()
        ends = [case.tensors[name].length * self._lanes_per_element[name] for name in self._outputs]
        self.count = -(-max(*ends, case.settings.count, 1) // self._lanes)
        self._lengths: dict[str, int] = {}
        self._placed: dict[str, TensorOrScalar] = {}

    def _choose_tile(self) -> int:
        tensors = [tensor for tensor in self._case.tensors.values() if not tensor.is_scalar]
        usable = self._case.settings.product.usable_bytes
        # An offset wastes the bytes below it. One that is too large is reported when it is placed.
        wasted = min(max(tensor.offset or 0 for tensor in tensors), usable // 2)
        return tile_lanes(
            usable - wasted, [(tensor.dtype, tensor.lanes_per_element) for tensor in tensors]
        )

    def run(self, index: int) -> Outcome:
        start = index * self._lanes
        covers = {
            name: self._span(name, start, tensor.length)
            for name, tensor in self._case.tensors.items()
        }
        covers |= dict.fromkeys(self._broadcast, (0, 0))  # A tile is no stretch of their files.
        outputs: dict[str, Output] = {}
        error = None
        try:
            placed = self._compute(start)
        except DeviceError as broken:
            error = broken.notice(self._case.location)
        else:
            for name in self._outputs:
                result, (first, stop) = placed[name], covers[name]
                assert isinstance(result, Tensor)
                outputs[name] = output_of(result.resized(stop - first), self._device.journal)
        notices = notices_of(self._device.journal, self._device.assume)
        notices.error = error
        return Outcome(outputs, notices, covers if self.count > 1 else None)

    def _compute(self, start: int) -> dict[str, TensorOrScalar]:
        spans = {
            name: self._span(name, 0 if name in self._reused else start, tensor.capacity)
            for name, tensor in self._case.tensors.items()
        }
        placed = self._place({name: stop - first for name, (first, stop) in spans.items()})
        for name, source in self._inputs.items():
            target, first, stop = placed[name], spans[name][0], min(spans[name][1], source.count)
            if isinstance(target, Tensor) and first < stop:
                self._device.copy_in(target, source.read(first, stop))
        count = min(self._case.settings.count - start, self._lanes)
        # Later tiles may only carry starting contents, but a count of 0 must reach the model.
        # An empty shape asks for no call at all.
        if count > 0 or (start == 0 and self._case.settings.shape is None):
            self._operator.run(self._device, placed, count, self._case.settings)
        return placed

    def _span(self, name: str, start_lane: int, length: int) -> tuple[int, int]:
        """The elements, of a tensor that has `length`, in the tile that starts at this lane."""
        per_element = self._lanes_per_element[name]
        first, stop = start_lane // per_element, (start_lane + self._lanes) // per_element
        return min(first, length), min(stop, length)

    def _place(self, lengths: dict[str, int]) -> dict[str, TensorOrScalar]:
        """Unwritten tensors. All tiles but the last have the same layout, which is kept."""
        if lengths == self._lengths:
            self._device.forget_contents()
        else:
            self._device.release_all()
            self._placed = place(self._device, self._case.tensors, lengths)
            self._lengths = lengths
        return self._placed
