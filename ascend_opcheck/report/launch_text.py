"""What `opcheck launch` says once the sample has ended."""

from __future__ import annotations

from typing import TYPE_CHECKING

from ascend_opcheck.processes import describe_exit
from ascend_opcheck.report.case_text import quoted_lines, step_lines
from ascend_opcheck.report.text import indented

if TYPE_CHECKING:
    from ascend_opcheck.commands.launch import LaunchReport
    from ascend_opcheck.device.rules import Notice


def launch_lines(report: LaunchReport) -> list[str]:
    notices = report.notices
    lines = []
    if notices.steps:
        lines.append("trace")
    for step in notices.steps:
        lines += indented(step_lines(step))
    for warning in notices.warnings:
        lines += _notice_lines("WARN", warning)
    if notices.error:
        lines += _notice_lines("FAIL", notices.error)
    if notices.assumptions:
        assumed = sorted(f"{name}: {value}" for name, value in notices.assumptions.items())
        lines.append(f"assumed (see `opcheck explain NAME`): {', '.join(assumed)}")
    lines.append(f"under test: the sample, on the model of {report.product} and not on an NPU")
    return [*lines, _verdict(report)]


def _notice_lines(label: str, notice: Notice) -> list[str]:
    return [f"{label}  {notice}", *indented([*quoted_lines(notice), f"fix: {notice.fix}"])]


def _verdict(report: LaunchReport) -> str:
    if report.status is None:
        return "a rule was broken, so the sample was stopped"
    ending = f"the sample {describe_exit(report.status)}"
    if report.fails_for_warnings:
        return f"{ending}, but --strict makes a warning a failure"
    if report.launches == 0:
        return f"no kernel was launched; {ending}"
    launches = "1 launch" if report.launches == 1 else f"{report.launches:,} launches"
    return f"{launches} broke no rule; no value was judged; {ending}"
