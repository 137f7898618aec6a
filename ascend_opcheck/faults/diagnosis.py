"""Why a comparison failed: the faults that fit, the place, and the inputs of the bad elements."""

from __future__ import annotations

from collections.abc import Mapping
from dataclasses import replace

import numpy as np

from ascend_opcheck.comparison.pair import Pair
from ascend_opcheck.comparison.result import Comparison, Element, Finding, Value
from ascend_opcheck.faults.catalogue import FAULTS
from ascend_opcheck.faults.fit import Fit, fit
from ascend_opcheck.faults.lane_map import lane_map
from ascend_opcheck.faults.sample import OutputSample, choose_windows
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.operators.computation import Computation

_MOST_FINDINGS = 4


def diagnose(
    comparison: Comparison,
    pair: Pair,
    computation: Computation | None = None,
    inputs: Mapping[str, Source] | None = None,
    cores: int | None = None,
    *,
    find_causes: bool = True,
) -> Comparison:
    """`inputs` are shown beside the elements where no `computation` says how they are used."""
    if comparison.passed or not comparison.mismatches:
        return comparison
    landmarks = [element.index for element in comparison.leading + comparison.worst]
    length = pair.sides[1].count if pair.count is None else pair.count
    sample = OutputSample(
        pair,
        choose_windows(length, [*landmarks, comparison.last_mismatch or 0]),
        computation,
        cores=cores,
    )
    if not sample.wrong_at.size:
        return comparison  # It failed only as a whole, by a standard's cap, so it has no pattern.
    sampled = sample.wrong_at.size < comparison.mismatches

    def with_inputs(element: Element) -> Element:
        return replace(element, inputs=_inputs_at(sample, inputs or {}, element.index))

    with np.errstate(all="ignore"):
        findings = _findings(sample, comparison.mismatches) if find_causes else ()
    return replace(
        comparison,
        diagnosis=findings,
        lane_map=lane_map(sample, sampled),
        leading=tuple(map(with_inputs, comparison.leading)),
        worst=tuple(map(with_inputs, comparison.worst)),
    )


def _findings(sample: OutputSample, mismatches: int) -> tuple[Finding, ...]:
    seen = sample.wrong_at.size
    best: dict[str, Fit] = {}
    for known in FAULTS.values():
        for found in filter(None, (fit(sample, variant) for variant in known.variants(sample))):
            if known.name not in best or found.rank < best[known.name].rank:
                best[known.name] = found
            if not any(found.rank):
                break
    ranked = sorted(best.items(), key=lambda item: item[1].rank)
    # A fault that predicts the values makes those that merely allow them, or fit worse, noise.
    ranked = [item for item in ranked if item[1].rank[:2] <= ranked[0][1].rank[:2]]
    among = f"{seen} mismatch{'es' * (seen > 1)}" + f" in a sample of the {mismatches}" * (
        seen < mismatches
    )
    return tuple(
        Finding(
            name,
            f"explains {found.explained} of {among}: {found.variant.detail}" + _caveat(found),
            found.variant.fix or FAULTS[name].fix,
            found.explained,
        )
        for name, found in ranked[:_MOST_FINDINGS]
    )


def _caveat(found: Fit) -> str:
    predicted = found.explained - found.guessed
    return f" (it predicts the values of {predicted})" if 0 < predicted < found.guessed else ""


def _inputs_at(sample: OutputSample, inputs: Mapping[str, Source], index: int) -> dict[str, Value]:
    if computation := sample.computation:
        operands = computation.operator.inputs if index < sample.count else ()
        return {
            each.name: Value(
                int(computation.lanes(each, index, index + 1)[0]), computation.lane_dtype(each)
            )
            for each in operands
        }
    alike = {
        name: source
        for name, source in inputs.items()
        if source.count == sample.pair.sides[1].count
    }
    return {
        name: Value(int(source.read(index, index + 1)[0]), source.dtype)
        for name, source in alike.items()
    }
