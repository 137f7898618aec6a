"""Why a comparison failed: the faults that fit, the place, and the inputs of the bad elements."""

from __future__ import annotations

from dataclasses import replace

import numpy as np

from ascend_opcheck.comparison.pair import Pair, compare_pair
from ascend_opcheck.comparison.result import Comparison, Element, Finding, Value
from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.faults.catalogue import FAULTS, MAY_LEAVE_ONLY_ZEROS, MOVE_OR_GARBLE
from ascend_opcheck.faults.context import FailureContext
from ascend_opcheck.faults.fault import Fault
from ascend_opcheck.faults.fit import Fit, fit
from ascend_opcheck.faults.lane_map import lane_map
from ascend_opcheck.faults.sample import OutputSample, choose_windows

_MOST_FINDINGS = 4
_CORRECTLY_ROUNDED = Tolerance(ulp=0.5)
_NON_FINITE_HINT = (
    "every wrong element is NaN or infinite. Look for an overflow or a 0/0 on the way, as in e^x "
    "without the row's maximum subtracted, or for an output that started as NaN and is not written"
)


def diagnose(
    comparison: Comparison,
    pair: Pair,
    context: FailureContext,
    *,
    find_causes: bool = True,
) -> Comparison:
    """Add the likely causes, a lane map and the inputs of the bad elements to a failure.

    Unless the operator is element-wise, the inputs' elements at the same index are shown.
    """
    if comparison.passed:
        return comparison
    if not comparison.mismatches:
        if comparison.count and pair.tolerance.max_inexact_ratio is not None:
            return _diagnose_inexact(comparison, pair, context, find_causes)
        return comparison
    landmarks = [element.index for element in comparison.leading + comparison.worst]
    length = pair.sides[1].count if pair.count is None else pair.count
    sample = OutputSample(
        pair,
        choose_windows(length, [*landmarks, comparison.last_mismatch or 0]),
        context,
    )
    if not sample.wrong_at.size:
        return comparison  # It failed only as a whole, by a standard's cap, so it has no pattern.
    sampled = sample.wrong_at.size < comparison.mismatches

    def with_inputs(element: Element) -> Element:
        return replace(element, inputs=_inputs_at(sample, element.index))

    with np.errstate(all="ignore"):
        findings = _findings(sample, comparison.mismatches) if find_causes else ()
    notes = comparison.notes
    if find_causes and not findings and _is_all_non_finite(sample):
        notes += (_NON_FINITE_HINT,)
    return replace(
        comparison,
        diagnosis=findings,
        notes=notes,
        lane_map=lane_map(sample, sampled),
        leading=tuple(map(with_inputs, comparison.leading)),
        worst=tuple(map(with_inputs, comparison.worst)),
    )


def _diagnose_inexact(
    comparison: Comparison, pair: Pair, context: FailureContext, find_causes: bool
) -> Comparison:
    """No element is beyond the tolerance, but too many are inexact: take those as mismatches."""
    strict_pair = replace(pair, tolerance=_CORRECTLY_ROUNDED)
    strict = diagnose(compare_pair(strict_pair), strict_pair, context, find_causes=find_causes)
    return replace(
        comparison,
        diagnosis=strict.diagnosis,
        lane_map=strict.lane_map,
        picture=strict.picture,
        leading=strict.leading,
    )


def _is_all_non_finite(sample: OutputSample) -> bool:
    """Whether every mismatch is a NaN or an infinity that was written in place of a number."""
    if sample.unwritten is not None and sample.unwritten[sample.wrong].any():
        return False
    actual, expected = sample.actual[sample.wrong], sample.expected[sample.wrong]
    return bool(sample.is_finite(expected).all() and not sample.is_finite(actual).any())


def _findings(sample: OutputSample, mismatches: int) -> tuple[Finding, ...]:
    fits: dict[str, Fit] = {}
    candidates = MAY_LEAVE_ONLY_ZEROS if sample.is_blank else FAULTS.values()
    is_explained_fill = False
    for fault in candidates:
        if is_explained_fill and fault in MOVE_OR_GARBLE:
            continue
        best = _best_fit(sample, fault)
        if best is not None:
            fits[fault.name] = best
            is_explained_fill |= best.is_perfect and _is_one_value_for_many(sample)
    if not fits:
        return ()
    # Only the faults that fit best are reported. If `flush-to-zero` predicts every wrong value,
    # it would only distract to add that `nan-handling` allows them.
    best_quality = min(found.quality for found in fits.values())
    names = [name for name, found in fits.items() if found.quality == best_quality]
    names.sort(key=lambda name: fits[name].rank)

    seen = sample.wrong_at.size
    among = f"{seen} mismatches" if seen > 1 else f"{seen} mismatch"
    if seen < mismatches:
        among += f" in a sample of the {mismatches}"
    findings = []
    for name in names[:_MOST_FINDINGS]:
        found = fits[name]
        evidence = f"explains {found.explained} of {among}: {found.variant.detail}"
        if mismatches == 1:
            evidence = f"explains the only mismatch: {found.variant.detail}"
        predicted = found.explained - found.guessed
        if 0 < predicted < found.guessed:
            evidence += f" (it predicts the values of {predicted})"
        fix = FAULTS[name].fix
        if sample.context.on_model:
            fix = FAULTS[name].fix_on_model or fix
        findings.append(Finding(name, evidence, found.variant.fix or fix, found.explained))
    return tuple(findings)


def _is_one_value_for_many(sample: OutputSample) -> bool:
    actual, expected = sample.actual[sample.wrong], sample.expected[sample.wrong]
    return bool((actual == actual[0]).all() and (expected != expected[0]).any())


def _best_fit(sample: OutputSample, fault: Fault) -> Fit | None:
    best = None
    for variant in fault.variants(sample):
        found = fit(sample, variant)
        if found is None:
            continue
        if found.is_perfect:
            return found
        if best is None or found.rank < best.rank:
            best = found
    return best


def _inputs_at(sample: OutputSample, index: int) -> dict[str, Value]:
    if computation := sample.computation:
        if index >= sample.count:
            return {}
        at = sample.index.searchsorted(index)  # The windows hold every element that is shown.
        return {
            each.name: Value(int(sample.lanes[each.name][at]), computation.lane_dtype(each))
            for each in computation.operator.inputs
        }
    return {
        name: Value(int(source.read(index, index + 1)[0]), source.dtype)
        for name, source in sample.context.inputs.items()
        if _lines_up(sample, name)
    }


def _lines_up(sample: OutputSample, name: str) -> bool:
    """Equal counts are not enough: for a square x, `gamma` has as many elements as `rstd`."""
    context, output_shape = sample.context, sample.pair.row_shape
    if context.inputs[name].count != sample.pair.sides[1].count:
        return False
    operand = context.computation.inputs.get(name) if context.computation else None
    if operand is None or not operand.shape or output_shape is None:
        return True
    return operand.shape[-1] == output_shape[-1]
