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
    noun = comparison.unit if comparison.packed else f"{comparison.dtype} element"
    text = f"{counted(comparison.count, noun)} match"
    if comparison.mismatches:
        text += f", but for {comparison.mismatches} that the tolerance lets differ"
    return text


def cause_line(comparison: Comparison) -> str:
    """The most likely cause of a failure that has been diagnosed."""
    if not comparison.diagnosis:
        return "cause: no known fault fits"
    cause = comparison.diagnosis[0]
    return f"cause: {cause.fault} {cause.evidence}"


def detail_lines(comparison: Comparison) -> list[str]:
    lines = []
    if comparison.diagnosis or comparison.lane_map:
        lines.append(cause_line(comparison))
    if comparison.diagnosis:
        cause, *others = comparison.diagnosis
        lines.append(f"fix: {cause.fix}")
        lines += [f"also fits: {other.fault} {other.evidence}" for other in others]
    if comparison.lane_map:
        label = "where (in a sample)" if comparison.lane_map.sampled else "where"
        lines.append(f"{label}: {'; '.join(comparison.lane_map.places)}")
        lines += _map_lines(comparison.lane_map)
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
    headers = ["lane" if comparison.packed else "index", *names, "actual", "expected", "ULP"]
    lines = table(rows, headers)
    hidden = comparison.mismatches - len(elements)
    if hidden > 0:
        lines.append(f"and {hidden:,} more")
    return indented(lines)


def _statistics(comparison: Comparison) -> list[str]:
    errors = (
        f"error: max {number_text(comparison.max_error)}, "
        f"mean {number_text(comparison.mean_error)}; "
        f"ULP: max {number_text(comparison.max_ulp)}, mean {number_text(comparison.mean_ulp)}"
    )
    for name, value in comparison.metrics.items():
        errors += f"; {name.upper()} {number_text(value)}"
    bins = zip(HISTOGRAM_LABELS, comparison.histogram, strict=True)
    histogram = ", ".join(f"{count:,} at {label}" for label, count in bins if count)
    tolerance = f"tolerance: {comparison.tolerance}"
    if comparison.unjudged:
        tolerance += f"; {counted(comparison.unjudged, comparison.unit)} not judged"
    return [
        f"worst: {_worst_text(comparison)}",
        errors,
        f"ULP histogram: {histogram or 'empty'}",
        f"disagreements: {comparison.non_finite_mismatches:,} non-finite, "
        f"{comparison.zero_sign_differences:,} in the sign of zero",
        tolerance,
    ]


def _worst_text(comparison: Comparison) -> str:
    if not comparison.worst:
        return "none: no element differs in value"
    element = comparison.worst[0]
    values = f"{value_text(element.actual)} for {value_text(element.expected)}"
    text = f"{comparison.unit} {element.index}, {values}"
    if element.distance is not None:
        text += f", {distance_text(element)} ULP"
    return text


def _map_lines(lane_map: LaneMap) -> list[str]:
    """Draw each failing repeat as a row, such as `repeat 3 |........|....xxxx|`.

    Bars separate the blocks. Where a repeat has more lanes than fit in a row, one mark stands
    for several lanes. Of many rows, only the first few and the last few are drawn.
    """
    lanes_per_mark = max(lane_map.lanes_per_repeat // _MAP_COLUMNS, 1)
    marks_per_block = max(lane_map.lanes_per_block // lanes_per_mark, 1)
    rows = lane_map.rows
    if len(rows) > _MAP_ROWS:
        half = _MAP_ROWS // 2
        rows = rows[:half] + rows[-half:]
    last_repeat, _ = rows[-1]
    width = len(str(last_repeat))
    lines = []
    for repeat, lanes in rows:
        marks = "".join(_mark(group) for group in _split_every(lanes_per_mark, lanes))
        blocks = _split_every(marks_per_block, marks)
        lines.append(f"repeat {repeat:>{width}} |{'|'.join(blocks)}|")

    legend = "x wrong, . right"
    if lanes_per_mark > 1:
        legend += f", : both; {lanes_per_mark} lanes a mark"
    hidden = len(lane_map.rows) - len(rows) + lane_map.omitted_rows
    if hidden:
        legend += f"; {hidden:,} more repeats fail"
    return indented([*lines, legend])


def _split_every(length: int, text: str) -> list[str]:
    return [text[start : start + length] for start in range(0, len(text), length)]


def _mark(lanes: str) -> str:
    """One mark for a group of lanes: all wrong, all right, both, or none judged."""
    if "x" in lanes:
        return ":" if "." in lanes else "x"
    return "." if "." in lanes else " "


def compare_lines(report: CompareReport) -> list[str]:
    if report.is_folder:
        return _folder_lines(report)
    (comparison,) = report.files.values()
    return [
        f"{_label(comparison)}  {report.actual} against {report.expected}: {headline(comparison)}",
        *indented(detail_lines(comparison)),
    ]


def _label(comparison: Comparison) -> str:
    return "PASS" if comparison.passed else "FAIL"


def _folder_lines(report: CompareReport) -> list[str]:
    rows = [
        [_label(each), name, f"{each.count:,}", f"{each.mismatches:,}", number_text(each.max_ulp)]
        for name, each in report.files.items()
    ]
    lines = table(rows, ["", "file", "elements", "mismatches", "max ULP"])
    failed = {name: each for name, each in report.files.items() if not each.passed}
    for rank, (name, comparison) in enumerate(failed.items()):
        lines += ["", f"FAIL  {name}: {headline(comparison)}"]
        if rank < _FILES_IN_FULL:
            lines += indented(detail_lines(comparison))
    passed = len(report.files) - len(failed)
    summary = f"{counted(len(report.files), 'file')}: {passed} passed, {len(failed)} failed"
    return [*lines, "", *(f"note: {note}" for note in report.notes), summary]
