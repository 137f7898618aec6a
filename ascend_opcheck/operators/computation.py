"""An operator with its settings and inputs: enough to compute its results, or any part of them."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass, field

import numpy as np

from ascend_opcheck.errors import counted
from ascend_opcheck.numerics.dtypes import BOOL, Bits, DType
from ascend_opcheck.numerics.sources import LaneSource, Source, pack_lanes
from ascend_opcheck.operators.definition import Operand, Operator, Settings


@dataclass(frozen=True)
class Computation:
    operator: Operator
    settings: Settings
    inputs: Mapping[str, Source]
    result_dtypes: Mapping[str, DType] = field(default_factory=dict)
    """The outputs' types, which a case may choose unless the operator fixes them."""

    def lane_dtype(self, operand: Operand) -> DType:
        return BOOL if operand.is_packed else operand.dtype(self.settings)

    def lanes(self, operand: Operand, start: int, stop: int) -> Bits:
        """What each lane reads of an operand: scalars are repeated and packed bits spread out."""
        source = self.inputs[operand.name]
        if self.operator.is_scalar(operand, self.settings):
            return np.full(stop - start, source.read(0, 1)[0])
        if operand.is_packed:
            source = LaneSource(source)
        if period := self.operator.period(operand, self.settings):
            return source.read(0, min(period, source.count))[np.arange(start, stop) % period]
        return source.read(start, stop)

    def evaluate(self, lanes: Mapping[str, Bits]) -> Bits:
        """An element-wise operator's result for these lanes of its inputs."""
        assert self.operator.per_element
        inputs = [lanes[operand.name] for operand in self.operator.inputs]
        with np.errstate(all="ignore"):
            result = self.operator.per_element(self.settings, *inputs)
        if result.shape != inputs[0].shape:
            raise ValueError(
                f"{self.operator.name} is not element-wise: it gave "
                f"{counted(result.size, 'element')} for "
                f"{inputs[0].size}"
            )
        return result

    def expected(self, start: int, stop: int) -> Bits:
        """An element-wise operator's result, one element per lane, and 0 beyond the count."""
        last = min(stop, self.settings.count)
        storage = self.lane_dtype(self.operator.outputs[0]).storage
        if last <= start:
            return np.zeros(stop - start, storage)
        result = self.evaluate(
            {operand.name: self.lanes(operand, start, last) for operand in self.operator.inputs}
        )
        if last == stop:
            return result
        return np.concatenate([result, np.zeros(stop - last, storage)])


class _ElementwiseResult(Source):
    def __init__(self, computation: Computation) -> None:
        self._computation = computation
        (self._output,) = computation.operator.outputs
        self.dtype = self._output.dtype(computation.settings)
        lanes = computation.operator.written(computation.settings)
        self.count = lanes // 8 if self._output.is_packed else lanes

    def read(self, start: int, stop: int) -> Bits:
        if self._output.is_packed:
            return pack_lanes(self._computation.expected(start * 8, stop * 8))
        return self._computation.expected(start, stop)


def stream_by_element(computation: Computation) -> dict[str, Source]:
    """The reference of an element-wise operator. It computes only the part that is read."""
    return {computation.operator.outputs[0].name: _ElementwiseResult(computation)}
