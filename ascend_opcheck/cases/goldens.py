"""What an operator's reference says each output should hold."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import dataclass

import numpy as np

from ascend_opcheck.cases.case import Case, CaseTensor
from ascend_opcheck.cases.inputs.streams import Stream, remembering
from ascend_opcheck.numerics.dtypes import Bits
from ascend_opcheck.numerics.sources import Source, pack_lanes
from ascend_opcheck.numerics.spans import Spans
from ascend_opcheck.operators.computation import Computation
from ascend_opcheck.operators.definition import BuiltIn
from ascend_opcheck.operators.plugin import PluginOperator


@dataclass(frozen=True)
class Golden:
    """An output's file, and which of its elements (lanes, if packed) are judged."""

    source: Source
    judged: Spans
    packed: bool = False


def input_sources(case: Case) -> dict[str, Source]:
    return {
        name: remembering(tensor.values) for name, tensor in case.tensors.items() if tensor.values
    }


def computation_of(case: Case, inputs: Mapping[str, Source]) -> Computation | None:
    return (
        Computation(case.operator, case.settings, inputs)
        if isinstance(case.operator, BuiltIn)
        else None
    )


def reference_goldens(case: Case, inputs: Mapping[str, Source]) -> dict[str, Golden]:
    if problem := computation_of(case, inputs):
        return {"dst": _built_in_golden(problem, case.tensors["dst"])}
    if isinstance(case.operator, PluginOperator):
        dtypes = {
            operand.name: case.tensors[operand.name].dtype for operand in case.operator.outputs
        }
        results = case.operator.compute(case.settings, inputs, dtypes)
        return {name: Golden(result, Spans.first(result.count)) for name, result in results.items()}
    return {}


def _built_in_golden(problem: Computation, dst: CaseTensor) -> Golden:
    scale, before = dst.lanes_per_element, problem.inputs.get("dst")
    lanes = dst.length * scale
    written = min(problem.operator.written(problem.settings), lanes)

    def rule(start: int, stop: int) -> Bits:
        bits = problem.expected(start * scale, stop * scale)
        bits = pack_lanes(bits) if dst.is_packed else bits
        kept_from = max(written // scale, start)
        if before is None or kept_from >= stop:
            return bits
        return np.concatenate([bits[: kept_from - start], before.read(kept_from, stop)])

    ranges = [
        (low, min(high, lanes))
        for low, high in problem.operator.judged(problem.settings).ranges
        if low < lanes
    ]
    if before is not None and written < lanes:
        ranges.append((ranges.pop()[0] if ranges and ranges[-1][1] == written else written, lanes))
    return Golden(
        remembering(Stream(rule, dst.dtype, dst.length, dst.shape)),
        Spans(tuple(ranges)),
        dst.is_packed,
    )
