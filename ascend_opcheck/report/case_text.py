"""One case's result as lines of text."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ascend_opcheck.report.comparison_text import cause_lines, detail_lines, headline
from ascend_opcheck.report.layout import Layout
from ascend_opcheck.report.omissions import omissions
from ascend_opcheck.report.text import Verbatim, indented
from ascend_opcheck.report.tiling_text import tiling_lines
from ascend_opcheck.runner.results import CaseResult, RunReport

if TYPE_CHECKING:
    from ascend_opcheck.device.journal import Step
    from ascend_opcheck.device.rules import Notice

_BRIEF_OUTPUT_LINES = 3


def case_details(case: CaseResult, layout: Layout, *, brief: bool = False) -> list[str]:
    lines = []
    error_says_the_same = case.error is not None and case.error.message == case.message
    if case.message and not error_says_the_same:
        lines.append(case.message)
    if case.error:
        lines += [str(case.error), *indented(quoted_lines(case.error)), f"fix: {case.error.fix}"]
    rule_is_broken = case.error is not None
    for name, comparison in case.outputs.items():
        if comparison.passed and not case.passed:
            continue  # A failing case shows only the outputs that are wrong.
        lines.append(f"{name}: {headline(comparison)}")
        if brief:
            details = cause_lines(comparison, rule_is_broken=rule_is_broken)
        else:
            details = detail_lines(comparison, layout.inside, rule_is_broken=rule_is_broken)
        lines += indented(details)
    lines += [f"warning: {warning}" for warning in case.warnings]
    if case.tiling:
        lines += tiling_lines(case.tiling)
    for stream, text in (("stdout", case.stdout), ("stderr", case.stderr)):
        if text:
            printed = text.split("\n")
            if brief:
                printed = printed[-_BRIEF_OUTPUT_LINES:]
            lines += [f"end of its {stream}:", *indented(map(Verbatim, printed))]
    return lines


def quoted_places(notice: Notice) -> list[tuple[str, str]]:
    """The place and text of each source line that a notice is about, the earlier one first."""
    texts = dict(notice.quoted)
    places = dict.fromkeys(place for place in (notice.other, notice.location) if place)
    return [(str(place), texts.get(place, "")) for place in places] if texts else []


def quoted_lines(notice: Notice) -> list[str]:
    quoted = quoted_places(notice)
    if not quoted:
        return [f"see also {notice.other}"] if notice.other else []
    width = max(len(place) for place, _ in quoted)
    return [f"{place:<{width}} | {text}".rstrip() for place, text in quoted]


def remarks_on(case: CaseResult) -> list[str]:
    """What a passing case warned of or did not judge, for reports that list cases one by one."""
    lines = [f"{label}: {text}" for label, text in omissions(RunReport((case,)))]
    for warning in case.warnings:
        lines += [f"warning: {warning}", *indented(quoted_lines(warning))]
    for name, output in case.outputs.items():
        if output.unjudged:
            lines.append(f"not judged: {case.name}: some elements of {name}")
        lines += [f"note: {case.name}: {note}" for note in output.notes]
    return lines


def step_lines(step: Step) -> list[str]:
    heading = step.call
    if step.core is not None:
        heading = f"core {step.core}  {step.location}  {heading} on {step.pipe}"
    elif step.location:
        heading = f"{step.location.line}:{step.location.column}  {heading}"
    if step.lanes:
        heading += f": {step.lanes}"
    accesses = [f"reads {read}" for read in step.reads]
    if step.writes:
        accesses.append(f"writes {step.writes}")
    return [f"{heading}; then {step.mask_state}", *indented(indented(accesses))]
