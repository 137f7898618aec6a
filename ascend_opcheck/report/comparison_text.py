"""One comparison as lines of text."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import TypeAlias

from ascend_opcheck.comparison.result import HISTOGRAM_LABELS, Comparison, Element, LaneMap, Value
from ascend_opcheck.report.layout import Layout
from ascend_opcheck.report.picture_text import lane_map_lines, picture_lines
from ascend_opcheck.report.text import counted, indented, number_text, table
from ascend_opcheck.runner.results import CompareReport

_FILES_IN_FULL = 10
_ELEMENTS_SHOWN = 5
RATIO_HEADINGS = ("measure", "actual", "benchmark", "ratio", "limit")
RATIO_LEGEND = "MARE, MERE: largest and mean relative error; RMSE: root mean square error"
_ValueText: TypeAlias = Callable[[Value | None], str]


def value_text(value: Value | None) -> str:
    return "never written" if value is None else f"{value.text} ({value.bits})"


def distance_text(element: Element) -> str:
    return "-" if element.distance is None else number_text(element.distance)


def headline(comparison: Comparison) -> str:
    if not comparison.passed:
        return "; ".join(comparison.reasons)
    noun = comparison.unit if comparison.packed else f"{comparison.dtype} element"
    text = f"{counted(comparison.count, noun)} {'matches' if comparison.count == 1 else 'match'}"
    if comparison.mismatches:
        text += f", but for {comparison.mismatches} that the tolerance lets differ"
    return text


def cause_lines(comparison: Comparison, *, rule_is_broken: bool) -> list[str]:
    """The most likely cause of a failure. Beside a broken rule, having none is not worth a line."""
    if comparison.diagnosis:
        cause = comparison.diagnosis[0]
        return [f"cause: {cause.fault} {cause.evidence}"]
    if comparison.lane_map and not rule_is_broken:
        return ["cause: no known fault fits"]
    return []


def detail_lines(
    comparison: Comparison, layout: Layout, *, rule_is_broken: bool = False
) -> list[str]:
    lines = cause_lines(comparison, rule_is_broken=rule_is_broken)
    if comparison.diagnosis:
        cause, *others = comparison.diagnosis
        lines.append(f"fix: {cause.fix}")
        lines += [f"also fits: {other.fault} {other.evidence}" for other in others]
    if comparison.lane_map:
        lines += _place_lines(comparison.lane_map)
    if comparison.leading:
        lines += indented(_element_lines(comparison, layout.inside))
    if comparison.ratios:
        lines.append("errors beside the benchmark's:")
        lines += indented([*table(ratio_rows(comparison), RATIO_HEADINGS), RATIO_LEGEND])
    if comparison.count:
        lines += _statistics(comparison, layout.verbose)
    if comparison.picture:
        lines += picture_lines(comparison.picture, layout)
    elif comparison.lane_map:
        lines += lane_map_lines(comparison.lane_map, layout)
    return lines + [f"note: {note}" for note in comparison.notes]


def _place_lines(lane_map: LaneMap) -> list[str]:
    label = "where (in a sample)" if lane_map.sampled else "where"
    flat = "; ".join(lane_map.places)
    if lane_map.row_places:
        return [f"{label}: {'; '.join(lane_map.row_places)}", f"in memory order: {flat}"]
    return [f"{label}: {flat}"]


def position_heading(comparison: Comparison) -> str:
    if comparison.shape:
        return "position"
    return "lane" if comparison.packed else "index"


def measures(comparison: Comparison) -> list[tuple[str, str]]:
    """The label and text of each figure that only some comparisons have."""
    found = []
    if comparison.max_relative_error is not None:
        found.append(("relative error", f"max {number_text(comparison.max_relative_error)}"))
    if comparison.cosine is not None:
        found.append(("cosine", f"{comparison.cosine:.9g}"))
    if comparison.tolerance_used is not None:
        found.append(("tolerance used", _share_text(comparison.tolerance_used)))
    return found


def ratio_rows(comparison: Comparison) -> list[list[str]]:
    return [
        [
            ratio.label,
            number_text(ratio.actual),
            number_text(ratio.benchmark),
            ratio.value_text,
            f"{ratio.limit:g}" if ratio.passed else f"{ratio.limit:g} exceeded",
        ]
        for ratio in comparison.ratios
    ]


def _share_text(share: float) -> str:
    if 1000 <= share < 1e9:
        return f"{share:,.0f} times"
    if share >= 10:
        return f"{share:.3g} times"
    # A failure is never rounded down to 100%.
    return f"{math.ceil(100 * share)}%" if share > 1 else f"{100 * share:.3g}%"


def _element_lines(comparison: Comparison, layout: Layout) -> list[str]:
    elements = comparison.leading if layout.verbose else comparison.leading[:_ELEMENTS_SHOWN]
    names = list(dict.fromkeys(name for element in elements for name in element.inputs))

    def form(inputs: list[str], input_text: _ValueText, result_text: _ValueText) -> list[str]:
        rows = [
            [
                comparison.position_text(element.index),
                *(input_text(element.inputs[n]) if n in element.inputs else "" for n in inputs),
                result_text(element.actual),
                result_text(element.expected),
                distance_text(element),
            ]
            for element in elements
        ]
        return table(rows, [position_heading(comparison), *inputs, "actual", "expected", "ULP"])

    narrowing: list[tuple[list[str], _ValueText, _ValueText]] = [
        (names, value_text, value_text),
        (names, _without_bits, value_text),
        (names, _without_bits, _without_bits),
        ([], _without_bits, _without_bits),
    ]
    lines = layout.first_that_fits(form(*each) for each in narrowing)
    hidden = comparison.mismatches - len(elements)
    if hidden > 0:
        lines.append(f"and {hidden:,} more")
    return lines


def _without_bits(value: Value | None) -> str:
    return "never written" if value is None else value.text


def _statistics(comparison: Comparison, verbose: bool) -> list[str]:
    """A figure that says nothing, such as an error of 0, is left to --verbose."""
    lines = []
    # Elements that were never written have no error, so the figures would be about the others.
    worst = comparison.worst
    is_about_unwritten = bool(worst) and all(element.actual is None for element in worst)
    if verbose or (worst and worst[0].actual is not None):
        lines.append(f"worst: {_worst_text(comparison)}")
    if verbose or ((comparison.max_error or comparison.max_ulp) and not is_about_unwritten):
        lines += _error_lines(comparison)
    if verbose or comparison.non_finite_mismatches or comparison.zero_sign_differences:
        lines.append(
            f"disagreements: {comparison.non_finite_mismatches:,} non-finite, "
            f"{comparison.zero_sign_differences:,} in the sign of zero"
        )
    tolerance = f"tolerance: {comparison.tolerance}"
    if comparison.unjudged:
        tolerance += f"; {counted(comparison.unjudged, comparison.unit)} not judged"
    lines.append(tolerance)
    if comparison.standards_met is not None and (verbose or not is_about_unwritten):
        standards = ", ".join(comparison.standards_met) or "none"
        lines.append(f"standards that it would meet: {standards}")
    return lines


def _error_lines(comparison: Comparison) -> list[str]:
    errors = (
        f"error: max {number_text(comparison.max_error)}, "
        f"mean {number_text(comparison.mean_error)}; "
        f"ULP: max {number_text(comparison.max_ulp)}, mean {number_text(comparison.mean_ulp)}"
    )
    for name, value in comparison.metrics.items():
        errors += f"; {name.upper()} {number_text(value)}"
    lines = [errors]
    if found := measures(comparison):
        lines.append("; ".join(f"{label}: {text}" for label, text in found))
    bins = zip(HISTOGRAM_LABELS, comparison.histogram, strict=True)
    histogram = ", ".join(f"{count:,} at {label}" for label, count in bins if count)
    return [*lines, f"ULP histogram: {histogram or 'empty'}"]


def _worst_text(comparison: Comparison) -> str:
    if not comparison.worst:
        return "none: no element differs in value"
    element = comparison.worst[0]
    values = f"{value_text(element.actual)} instead of {value_text(element.expected)}"
    text = f"{comparison.unit} {comparison.position_text(element.index)}, {values}"
    if element.distance is not None:
        text += f", {distance_text(element)} ULP"
    return text


def compare_lines(report: CompareReport, layout: Layout) -> list[str]:
    if report.is_folder:
        return _folder_lines(report, layout)
    (comparison,) = report.files.values()
    return [
        f"{_label(comparison)}  {report.actual} against {report.expected}: {headline(comparison)}",
        *indented(detail_lines(comparison, layout.inside)),
    ]


def _label(comparison: Comparison) -> str:
    return "PASS" if comparison.passed else "FAIL"


def _folder_lines(report: CompareReport, layout: Layout) -> list[str]:
    rows = [
        [_label(each), name, f"{each.count:,}", f"{each.mismatches:,}", number_text(each.max_ulp)]
        for name, each in report.files.items()
    ]
    headers = ["", "file", "elements", "mismatches", "max ULP"]
    # Long paths push out the columns on the right; a failure's details follow in any case.
    lines = layout.first_that_fits(
        table([row[:columns] for row in rows], headers[:columns]) for columns in (5, 4, 3, 2)
    )
    failed = {name: each for name, each in report.files.items() if not each.passed}
    for rank, (name, comparison) in enumerate(failed.items()):
        lines += ["", f"FAIL  {name}: {headline(comparison)}"]
        if rank < _FILES_IN_FULL:
            lines += indented(detail_lines(comparison, layout.inside))
    passed = len(report.files) - len(failed)
    summary = f"{counted(len(report.files), 'file')}: {passed} passed, {len(failed)} failed"
    return [*lines, "", *(f"note: {note}" for note in report.notes), summary]
