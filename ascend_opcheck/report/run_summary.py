"""What a run as a whole did and did not show. The terminal and the HTML page both state this."""

from __future__ import annotations

from dataclasses import dataclass

from ascend_opcheck.report.omissions import omissions
from ascend_opcheck.report.text import counted
from ascend_opcheck.runner.results import RunReport

_UNDER_TEST = {
    "model": "the device model, built from public documentation and never run against an NPU",
    "program": "the cases' programs, on the device model and not on an NPU",
    "kernel": "the cases' kernels, on the device model and not on an NPU",
}
# opcheck cannot tell whether an NPU was behind any of these, so it names only what it saw.
_OUTSIDE_THE_MODEL = {
    "--call": "a Python function's outputs (--call)",
    "--exec": "a host program's outputs (--exec)",
    "--dumps": "an earlier run's outputs (--dumps)",
    None: "a device's outputs",
}


@dataclass(frozen=True)
class Fact:
    label: str | None
    """Such as "under test"; None for a remark that stands alone."""
    text: str
    see_command: str | None = None
    """A command that tells more."""


def device_text(report: RunReport) -> str:
    return _OUTSIDE_THE_MODEL[report.device_flag]


def run_facts(report: RunReport) -> list[Fact]:
    facts = []
    for kind, description in (_UNDER_TEST | {"device": device_text(report)}).items():
        if any(case.under_test == kind for case in report.cases):
            facts.append(Fact("under test", description))
    assumed = {
        f"{name}: {value}" for case in report.cases for name, value in case.assumptions.items()
    }
    if assumed:
        facts.append(Fact("assumed", ", ".join(sorted(assumed)), "opcheck explain NAME"))
    unjudged = sum(output.unjudged for case in report.cases for output in case.outputs.values())
    if unjudged:
        facts.append(Fact("not judged", f"{counted(unjudged, 'element')} of the outputs"))
    if report.left_out:
        facts.append(Fact("left out", counted(report.left_out, "unsupported combination")))
    facts += [Fact(label, text) for label, text in omissions(report)]
    if report.nothing_runnable:
        facts.append(Fact("nothing was judged", "every selected case is skipped"))
    if report.having("unchecked") and not report.allow_unchecked:
        facts.append(Fact(None, "an unchecked case is not a pass; --allow-unchecked accepts it"))
    return facts
