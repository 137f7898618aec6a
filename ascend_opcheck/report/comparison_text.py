"""One comparison as lines of text."""

from __future__ import annotations

from ascend_opcheck.comparison.result import HISTOGRAM_LABELS, Comparison, Element, LaneMap, Value
from ascend_opcheck.report.text import counted, indented, number_text, table
from ascend_opcheck.runner.results import CompareReport

_MAP_ROWS, _MAP_COLUMNS = 6, 64
_FILES_IN_FULL = 10


def value_text(value: Value | None) -> str:
    return "never written" if value is None else f"{value.text} ({value.bits})"


def distance_text(element: Element) -> str:
    return "-" if element.distance is None else number_text(element.distance)


def headline(comparison: Comparison) -> str:
    if not comparison.passed:
        return "; ".join(comparison.reasons)
    compared = counted(
        comparison.count, comparison.unit if comparison.packed else f"{comparison.dtype} element"
    )
    tolerated = f", but for {comparison.mismatches} that the tolerance lets differ" * bool(
        comparison.mismatches
    )
    return f"{compared} match{tolerated}"


def detail_lines(comparison: Comparison) -> list[str]:
    lines = []
    for rank, finding in enumerate(comparison.diagnosis):
        lines.append(f"{'also fits' if rank else 'cause'}: {finding.fault} {finding.evidence}")
        lines += [f"fix: {finding.fix}"] * (not rank)
    if comparison.lane_map:
        if not comparison.diagnosis:
            lines.append("cause: no known fault fits")
        sample = " (in a sample)" * comparison.lane_map.sampled
        lines += [
            f"where{sample}: {'; '.join(comparison.lane_map.places)}",
            *_map_lines(comparison.lane_map),
        ]
    if comparison.leading:
        lines += _element_table(comparison)
    if comparison.count:
        lines += _statistics(comparison)
    return lines + [f"note: {note}" for note in comparison.notes]


def _element_table(comparison: Comparison) -> list[str]:
    elements = comparison.leading
    names = list(dict.fromkeys(name for element in elements for name in element.inputs))
    rows = [
        [
            element.index,
            *(value_text(element.inputs[name]) if name in element.inputs else "" for name in names),
            value_text(element.actual),
            value_text(element.expected),
            distance_text(element),
        ]
        for element in elements
    ]
    more = comparison.mismatches - len(elements)
    headers = ["lane" if comparison.packed else "index", *names, "actual", "expected", "ULP"]
    return indented(table(rows, headers) + [f"and {more:,} more"] * (more > 0))


def _statistics(comparison: Comparison) -> list[str]:
    worst = "none: no element differs in value"
    if comparison.worst:
        element = comparison.worst[0]
        apart = f", {distance_text(element)} ULP" * (element.distance is not None)
        values = f"{value_text(element.actual)} for {value_text(element.expected)}"
        worst = f"{comparison.unit} {element.index}, {values}{apart}"
    histogram = zip(HISTOGRAM_LABELS, comparison.histogram, strict=True)
    metrics = "".join(
        f"; {name.upper()} {number_text(value)}" for name, value in comparison.metrics.items()
    )
    return [
        f"worst: {worst}",
        f"error: max {number_text(comparison.max_error)}, mean "
        f"{number_text(comparison.mean_error)}; "
        f"ULP: max {number_text(comparison.max_ulp)}, mean "
        f"{number_text(comparison.mean_ulp)}{metrics}",
        "ULP histogram: "
        + (", ".join(f"{count:,} at {label}" for label, count in histogram if count) or "empty"),
        f"disagreements: {comparison.non_finite_mismatches:,} non-finite, "
        f"{comparison.zero_sign_differences:,} in the sign of zero",
        f"tolerance: {comparison.tolerance}"
        + f"; {counted(comparison.unjudged, comparison.unit)} not judged"
        * bool(comparison.unjudged),
    ]


def _map_lines(lane_map: LaneMap) -> list[str]:
    """A row per failing repeat, a bar between blocks, and a mark per lane or few lanes."""
    step = max(lane_map.lanes_per_repeat // _MAP_COLUMNS, 1)
    half = _MAP_ROWS // 2
    rows = (
        lane_map.rows
        if len(lane_map.rows) <= _MAP_ROWS
        else lane_map.rows[:half] + lane_map.rows[-half:]
    )
    width = len(str(rows[-1][0]))
    lines = []
    for number, marks in rows:
        cells = "".join(_mark(marks[start : start + step]) for start in range(0, len(marks), step))
        per_block = max(lane_map.lanes_per_block // step, 1)
        blocks = (cells[start : start + per_block] for start in range(0, len(cells), per_block))
        lines.append(f"repeat {number:>{width}} |{'|'.join(blocks)}|")
    hidden = len(lane_map.rows) - len(rows) + lane_map.omitted_rows
    legend = "x wrong, . right" + f", : both; {step} lanes a mark" * (step > 1)
    return indented([*lines, legend + f"; {hidden:,} more repeats fail" * bool(hidden)])


def _mark(lanes: str) -> str:
    if "x" in lanes:
        return ":" if "." in lanes else "x"
    return "." if "." in lanes else " "


def compare_lines(report: CompareReport) -> list[str]:
    def label(comparison: Comparison) -> str:
        return "PASS" if comparison.passed else "FAIL"

    if not report.is_folder:
        (comparison,) = report.files.values()
        return [
            f"{label(comparison)}  {report.actual} against {report.expected}: "
            f"{headline(comparison)}",
            *indented(detail_lines(comparison)),
        ]
    lines = table(
        (
            [
                label(each),
                name,
                f"{each.count:,}",
                f"{each.mismatches:,}",
                number_text(each.max_ulp),
            ]
            for name, each in report.files.items()
        ),
        ["", "file", "elements", "mismatches", "max ULP"],
    )
    failed = {name: each for name, each in report.files.items() if not each.passed}
    for rank, (name, comparison) in enumerate(failed.items()):
        lines += [
            "",
            f"FAIL  {name}: {headline(comparison)}",
            *indented(detail_lines(comparison) if rank < _FILES_IN_FULL else []),
        ]
    passed = len(report.files) - len(failed)
    summary = f"{counted(len(report.files), 'file')}: {passed} passed, {len(failed)} failed"
    return [*lines, "", *(f"note: {note}" for note in report.notes), summary]
