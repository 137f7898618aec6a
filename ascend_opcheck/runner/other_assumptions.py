"""Whether a case that fails on the model would pass under another assumption.

An intermediate result that is flushed or saturated leaves no pattern in the output, so the only
way to tell is to run the case again.
"""

from __future__ import annotations

from dataclasses import replace

from ascend_opcheck.cases.expected import expected_values
from ascend_opcheck.comparison.result import Finding
from ascend_opcheck.device.assumptions import ASSUMPTIONS
from ascend_opcheck.faults.logic import assumption
from ascend_opcheck.faults.numeric import flush_to_zero
from ascend_opcheck.runner.judge import Judgement, judge
from ascend_opcheck.subjects.subject import WorkOptions

_MOST_RERUNS = 3
_MOST_BYTES = 1 << 22
"""A larger case is not run again, as its report would take several times as long."""
_FLUSHING = ("subnormal_results", "subnormal_inputs")


def assumption_findings(judgement: Judgement, mismatches: int) -> tuple[Finding, ...]:
    """The first assumption, if any, whose other value makes the whole case pass."""
    if judgement.notices.error or judgement.case.file_bytes > _MOST_BYTES:
        return ()
    current = judgement.case.settings.assumptions()
    trials = [
        (name, value)
        for name in judgement.notices.first_needed_by
        for value in ASSUMPTIONS[name].choices
        if value != current[name] and (name != "nan_payload" or _sees_payloads(judgement))
    ]
    for name, value in trials[:_MOST_RERUNS]:
        if _passes_with(judgement, name, value):
            return (_finding(judgement, name, value, mismatches),)
    return ()


def _sees_payloads(judgement: Judgement) -> bool:
    """Whether the bits of a NaN can be why an output failed. Most tolerances ignore them."""
    failed = [check.comparison for check in judgement.checks if not check.comparison.passed]
    return any(each.tolerance.nan_payload or not each.dtype.is_float for each in failed)


def _passes_with(judgement: Judgement, name: str, value: str) -> bool:
    case, subject, options = judgement.case, judgement.subject, WorkOptions(for_report=False)
    settings = replace(case.settings, assume={**case.settings.assume, name: value})
    expected = expected_values(replace(case, settings=settings))
    with subject.run(expected, options) as parts:
        return judge(subject, expected, parts, options).failure is None


def _finding(judgement: Judgement, name: str, value: str, mismatches: int) -> Finding:
    settings = judgement.case.settings
    current = settings.assumptions()
    call = judgement.notices.first_needed_by[name] or "a call"
    flushed = name in _FLUSHING and current[name] == "flush"
    what = "flushed a subnormal to zero" if flushed else f"followed `{name}: {current[name]}`"
    line = f"assume: {{{name}: {value}}}"
    evidence = f"explains every mismatch: {call} {what}, and the case passes with `{line}`"
    if current.is_open(name):
        fix = f"no document settles this: do not rely on it, or add `{line}` if a device agrees"
    elif flushed:
        fix = flush_to_zero.fix
    else:
        fix = f"this is documented for {settings.product}, so the kernel must allow for it"
    return Finding(assumption.name, evidence, fix, mismatches)
