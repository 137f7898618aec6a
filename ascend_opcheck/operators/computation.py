"""A built-in operator with its settings and inputs: enough to compute any part of the result."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ascend_opcheck.numerics.dtypes import BOOL, Bits, DType
from ascend_opcheck.numerics.sources import LaneSource, Source
from ascend_opcheck.operators.definition import BuiltIn, Operand, Settings


@dataclass(frozen=True)
class Computation:
    operator: BuiltIn
    settings: Settings
    inputs: Mapping[str, Source]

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
        with np.errstate(all="ignore"):
            return self.operator.reference(
                self.settings, *(lanes[operand.name] for operand in self.operator.inputs)
            )

    def expected(self, start: int, stop: int) -> Bits:
        """The reference's result, one element per lane, and 0 beyond the count."""
        last = min(stop, self.settings.count)
        storage = self.lane_dtype(self.operator.outputs[0]).storage
        if last <= start:
            return np.zeros(stop - start, storage)
        result = self.evaluate(
            {operand.name: self.lanes(operand, start, last) for operand in self.operator.inputs}
        )
        return result if last == stop else np.concatenate([result, np.zeros(stop - last, storage)])
