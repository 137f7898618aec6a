"""A run or a comparison as one self-contained page, whose size is bounded whatever the report's."""

from __future__ import annotations

import base64
import hashlib
import math
import re
from collections import Counter
from collections.abc import Iterable, Iterator, Sequence
from dataclasses import dataclass
from importlib import resources
from typing import Any

import jinja2
from markupsafe import Markup

from ascend_opcheck.comparison.result import HISTOGRAM_LABELS, Comparison, LaneMap, Picture
from ascend_opcheck.report.case_text import quoted_places
from ascend_opcheck.report.causes import by_cause
from ascend_opcheck.report.comparison_text import (
    RATIO_HEADINGS,
    RATIO_LEGEND,
    distance_text,
    headline,
    measures,
    position_heading,
    ratio_rows,
)
from ascend_opcheck.report.overview_text import LABELS
from ascend_opcheck.report.picture_text import AlikeRepeats, alike_repeats
from ascend_opcheck.report.run_summary import device_text, run_facts
from ascend_opcheck.report.text import command_text, counted, number_text, printable
from ascend_opcheck.report.tiling_text import tiling_lines
from ascend_opcheck.runner.results import (
    FAILED,
    NOT_JUDGED,
    PASSED,
    CaseResult,
    CompareReport,
    RunReport,
    Status,
)

# With the summary, whose lists and texts are capped too, these keep the page under 5 MB.
_DETAIL_BYTES, _ROW_BYTES = 2_500_000, 1_500_000
_LONGEST_TEXT, _LONGEST_LIST, _OUTPUT_LINES = 2000, 12, 40
_OPEN_FAILURES = 5
_VERDICTS = {
    PASSED: ("passed", "Passed"),
    FAILED: ("failed", "Failed"),
    NOT_JUDGED: ("unchecked", "Not judged"),
}
"""The CSS class and the heading of the page, by exit code."""
_BLOCK_GAP = 1 / 8
"""The gap between two blocks of a lane map, as a share of a block's width."""


@dataclass(frozen=True)
class _Entry:
    """A case of a run, or a file of a comparison."""

    status: Status
    title: str
    group: str
    """Entries of one group tend to fail for one reason."""
    outputs: Sequence[tuple[str, Comparison]]
    case: CaseResult | None = None
    others_alike: int | None = 0
    """How many more failed in the same way. None for those others, which start closed."""

    @property
    def gist(self) -> str:
        """The one line that shows while the entry is closed."""
        if self.case is not None and self.case.error:
            return self.case.message or self.case.error.message
        message = self.case.message if self.case is not None else ""
        if not self.outputs:
            return message
        name, comparison = self.outputs[0]
        if message and comparison.passed:
            return message
        if name:
            return f"{name}: {headline(comparison)}"
        return headline(comparison)

    @property
    def search_words(self) -> str:
        """What the filter matches besides the visible line."""
        words = [comparison.dtype.name for _, comparison in self.outputs]
        if self.case is not None:
            words += [self.case.name, self.case.file, *(each.code for each in self.case.warnings)]
        return " ".join(dict.fromkeys(words))

    @property
    def tags(self) -> list[str]:
        tags = [each.diagnosis[0].fault for _, each in self.outputs if each.diagnosis]
        if self.case is not None:
            if self.case.code:
                tags.append(self.case.code)
            if self.case.warnings:
                tags.append(counted(len(self.case.warnings), "warning"))
        return list(dict.fromkeys(tags))


def page(report: RunReport | CompareReport) -> str:
    environment = _environment(report)
    if isinstance(report, RunReport):
        command, noun = "run", "case"
        entries, facts = list(_cases(report)), _run_facts(report)
    else:
        command, noun = "compare", "file"
        entries, facts = list(_files(report)), _compare_facts(report)
    rows, in_full = _rows(entries, environment.get_template("entry.html"))
    found = Counter(entry.status for entry in entries)
    totals = Counter({status: found[status] for status in LABELS if found[status]})
    listed = Counter(entries[position].status for position in rows)
    style, script = _asset("style.css"), _asset("filter.js")
    verdict_class, verdict = _VERDICTS[report.exit_code]
    return environment.get_template("page.html").render(
        verdict=verdict,
        verdict_class=verdict_class,
        command=command,
        noun=noun,
        facts=facts,
        totals=totals,
        unlisted=totals - listed,
        without_details=len(rows) - in_full,
        rows=[
            rows[position]
            for status in LABELS
            for position in sorted(rows)
            if entries[position].status == status
        ],
        style=Markup(style),
        script=Markup(script),
        policy=Markup(
            f"default-src 'none'; style-src '{_digest(style)}'; script-src '{_digest(script)}'; "
            "base-uri 'none'; form-action 'none'"
        ),
    )


def _cases(report: RunReport) -> Iterator[_Entry]:
    """The smallest case of each cause, then the other failures, then the rest."""
    causes = by_cause(report.having("failed"))
    for smallest, *others in causes:
        yield _case_entry(report, smallest, len(others))
    for _, *others in causes:
        yield from (_case_entry(report, case, None) for case in others)
    yield from (_case_entry(report, case, 0) for case in report.cases if case.status != "failed")


def _case_entry(report: RunReport, case: CaseResult, others_alike: int | None) -> _Entry:
    failing_first = sorted(case.outputs.items(), key=lambda output: output[1].passed)
    return _Entry(case.status, report.title(case), case.name, failing_first, case, others_alike)


def _files(report: CompareReport) -> Iterator[_Entry]:
    for name, comparison in report.files.items():
        status: Status = "passed" if comparison.passed else "failed"
        yield _Entry(status, name if report.is_folder else report.actual, "", [("", comparison)])


def _run_facts(report: RunReport) -> list[tuple[str, str]]:
    """The labels and texts of the page's header."""
    facts = []
    for fact in run_facts(report):
        text = fact.text
        if fact.see_command:
            text += f" (see `{fact.see_command}`)"
        facts.append((fact.label or "note", text))
    cases_by_warning: Counter[str] = Counter()
    for case in report.cases:
        cases_by_warning.update({warning.code for warning in case.warnings})
    if cases_by_warning:
        warnings = (
            f"{code} in {counted(cases, 'case')}" for code, cases in cases_by_warning.most_common()
        )
        facts.append(("warnings", ", ".join(warnings)))
    return facts


def _compare_facts(report: CompareReport) -> list[tuple[str, str]]:
    facts = [
        ("under test", "saved tensors; this page cannot tell what produced them"),
        ("actual", report.actual),
        ("expected", report.expected),
    ]
    if report.benchmark:
        facts.append(("benchmark", str(report.benchmark)))
    return facts + [("note", note) for note in report.notes]


def _rows(entries: Sequence[_Entry], template: jinja2.Template) -> tuple[dict[int, Markup], int]:
    """Render as many entries as the page has room for, the most important first.

    Entries get their details until one budget of bytes is spent, and then one line each until a
    second is. Return the markup by position in `entries`, and how many entries have details.
    """
    rows: dict[int, Markup] = {}
    order = _by_importance(entries)

    def fill(budget: int, *, detailed: bool) -> None:
        for position in order[len(rows) :]:
            entry = entries[position]
            shows_a_cause = entry.status == "failed" and entry.others_alike is not None
            leading_failure = shows_a_cause and position < _OPEN_FAILURES
            row = template.render(
                entry=entry, detailed=detailed, opened=leading_failure or len(entries) == 1
            )
            budget -= len(row.encode())
            if budget < 0:
                return
            rows[position] = Markup(row)

    fill(_DETAIL_BYTES, detailed=True)
    in_full = len(rows)
    fill(_ROW_BYTES, detailed=False)
    return rows, in_full


def _by_importance(entries: Sequence[_Entry]) -> list[int]:
    """The positions of the entries, failures first.

    One failure of each cause comes before the others. Beyond that, the groups take turns: the first
    entry of every group, then the second of every group, and so on.
    A large group thus cannot crowd the others off the page.
    """
    severity = {status: rank for rank, status in enumerate(LABELS)}
    turns: Counter[tuple[Status, str]] = Counter()
    keys = []
    for entry in entries:
        turns[entry.status, entry.group] += 1
        is_repeat = entry.others_alike is None
        keys.append((severity[entry.status], is_repeat, turns[entry.status, entry.group]))
    return sorted(range(len(entries)), key=keys.__getitem__)


def _environment(report: RunReport | CompareReport) -> jinja2.Environment:
    environment = jinja2.Environment(
        loader=jinja2.FunctionLoader(_asset),
        autoescape=True,
        finalize=_displayable,
        undefined=jinja2.StrictUndefined,
        trim_blocks=True,
        lstrip_blocks=True,
    )
    environment.filters.update(
        bars=_bars,
        capped=_capped,
        command=command_text,
        counted=counted,
        device_text=device_text,
        distance=distance_text,
        grouped="{:,}".format,
        headline=headline,
        input_names=_input_names,
        last_lines=_last_lines,
        measures=measures,
        number=number_text,
        picture_path=_picture_path,
        position_heading=position_heading,
        quoted_places=quoted_places,
        ratio_rows=ratio_rows,
        strips=_strips,
        tiling_lines=tiling_lines,
    )
    environment.globals.update(
        report=report,
        labels=LABELS,
        block_gap=_BLOCK_GAP,
        ratio_headings=RATIO_HEADINGS,
        ratio_legend=RATIO_LEGEND,
    )
    return environment


def _asset(name: str) -> str:
    return (resources.files("ascend_opcheck.report") / "page" / name).read_text(encoding="utf-8")


def _digest(source: str) -> str:
    return "sha256-" + base64.b64encode(hashlib.sha256(source.encode()).digest()).decode()


def _displayable(value: object) -> str:
    """Cut long text short and spell out control characters. Jinja passes every value here."""
    if isinstance(value, Markup):
        return value
    text = str(value)
    if len(text) > _LONGEST_TEXT:
        half = _LONGEST_TEXT // 2
        cut = counted(len(text) - _LONGEST_TEXT, "character")
        text = f"{text[:half]} [{cut} left out] {text[-half:]}"
    return printable(text)


def _capped(items: Iterable[Any]) -> tuple[list[Any], int]:
    """The first items, and the number of the rest."""
    everything = list(items)
    return everything[:_LONGEST_LIST], max(len(everything) - _LONGEST_LIST, 0)


def _last_lines(text: str) -> list[str]:
    lines = text.replace("\r\n", "\n").rstrip("\n").split("\n")
    cut = len(lines) - _OUTPUT_LINES
    if cut > 0:
        return [f"[{counted(cut, 'line')} left out]", *lines[cut:]]
    return lines


def _input_names(comparison: Comparison) -> list[str]:
    return list(dict.fromkeys(name for element in comparison.worst for name in element.inputs))


def _bars(comparison: Comparison) -> Iterator[tuple[str, int, int]]:
    """The label, count and percent width of each bar of the ULP histogram.

    The scale is logarithmic, so that one outlier shows among millions.
    """
    longest = math.log1p(max(*comparison.histogram, 1))
    for label, count in zip(HISTOGRAM_LABELS, comparison.histogram, strict=True):
        yield label, count, round(100 * math.log1p(count) / longest)


def _picture_path(picture: Picture, mark: str) -> Markup:
    """An SVG path in which a cell is one unit square: a stroke for each run with this mark."""
    return Markup(
        "".join(
            f"M{run.start()} {line}.5h{len(run.group())}"
            for line, cells in enumerate(picture.cells)
            for run in re.finditer(f"[{mark}]+", cells)
        )
    )


@dataclass(frozen=True)
class _Strip:
    """One row of a lane map, with SVG paths in which a lane is one unit wide."""

    repeats: AlikeRepeats
    follows_gap: bool
    wrong_count: int
    wrong: Markup
    right: Markup
    blocks: Markup


def _strips(lane_map: LaneMap) -> Iterator[_Strip]:
    per_block = lane_map.lanes_per_block

    def path(marks: str, mark: str) -> Markup:
        """A horizontal stroke for each run of lanes with this mark, broken between blocks."""
        return Markup(
            "".join(
                f"M{first * (1 + _BLOCK_GAP) + run.start():g} 0h{len(run.group())}"
                for first in range(0, len(marks), per_block)
                for run in re.finditer(f"[{mark}]+", marks[first : first + per_block])
            )
        )

    blocks = path("." * lane_map.lanes_per_repeat, ".")
    previous = None
    for repeats in alike_repeats(lane_map):
        follows_gap = previous is not None and repeats.first != previous + 1
        wrong, right = path(repeats.marks, "x"), path(repeats.marks, ".")
        yield _Strip(repeats, follows_gap, repeats.marks.count("x"), wrong, right, blocks)
        previous = repeats.last
