"""A judgement to the result that reports show: its status, and a diagnosis of what failed."""

from __future__ import annotations

from dataclasses import replace
from typing import Any

from ascend_opcheck.cases.case import Case
from ascend_opcheck.comparison.result import Comparison
from ascend_opcheck.runner.judge import EXPECT, Check, Judgement
from ascend_opcheck.runner.results import CaseResult, Status
from ascend_opcheck.subjects.subject import UnderTest


def bare_result(case: Case, status: Status, under_test: UnderTest, **details: Any) -> CaseResult:
    return CaseResult(
        id=case.id,
        name=case.name,
        file=str(case.file),
        product=case.settings.product.name,
        dtype=case.settings.dtype.name,
        count=case.settings.count,
        shape=case.settings.shape,
        status=status,
        under_test=under_test,
        **details,
    )


def result_of(judgement: Judgement, cores: int | None = None) -> CaseResult:
    case, notices = judgement.case, judgement.notices
    status, message = _status(judgement)
    is_kernel = judgement.subject.under_test == "kernel"  # Its printf is there to be read.
    return bare_result(
        case,
        status,
        judgement.subject.under_test,
        message=message,
        error=notices.error,
        warnings=tuple(notices.warnings),
        outputs={} if case.expect_error else _comparisons(judgement, cores),
        assumptions=dict(sorted(notices.assumptions.items())),
        trace=tuple(notices.steps),
        stdout=notices.stdout if status != "passed" or is_kernel else "",
        stderr="" if status == "passed" else notices.stderr,
        tiling=notices.tiling,
    )


def _status(judgement: Judgement) -> tuple[Status, str]:
    case, subject = judgement.case, judgement.subject
    if failure := judgement.failure:
        advice = subject.if_never_written
        if advice and not judgement.notices.error and any(map(_is_untouched, judgement.checks)):
            return "failed", f"{failure}: {advice}"
        return "failed", failure
    if case.expect_error:
        return "passed", ""
    if judgement.unchecked and case.settings.count:
        names = ", ".join(judgement.unchecked)
        return "unchecked", f"nothing checks {names}; add `expect`, or narrow `outputs`"
    if subject.under_test == "nothing" or not (judgement.checks or case.expect_warnings):
        return "unchecked", subject.without_outputs
    return "passed", ""


def _is_untouched(check: Check) -> bool:
    if check.comparison.passed or check.pair is None or check.pair.unwritten is None:
        return False
    return bool(check.pair.unwritten.all())


def _comparisons(judgement: Judgement, cores: int | None) -> dict[str, Comparison]:
    """For each output, its first check that failed or else its first, with the notes of all."""
    checks_of: dict[str, list[Check]] = {}
    for check in judgement.checks:
        checks_of.setdefault(check.output, []).append(check)
    comparisons = {}
    for name, checks in checks_of.items():
        notes = [note for check in checks for note in check.comparison.notes]
        notes += judgement.notices.notes
        failed = [check for check in checks if not check.comparison.passed]
        comparison = _diagnosed(judgement, failed[0], cores) if failed else checks[0].comparison
        notes += comparison.notes  # A diagnosis may add one.
        tensor = judgement.case.tensors[name]
        if len(tensor.shape) > 1 and tensor.length and not tensor.is_packed:
            # A check of `expect`, or one made in parts, saw only a flat run of elements.
            comparison = replace(comparison, shape=tensor.shape)
        first_wrong = comparison.first_mismatch
        if failed and first_wrong is not None and name in judgement.outputs:
            element = first_wrong // tensor.lanes_per_element
            if writer := judgement.outputs[name].stored_by(element):
                position = comparison.position_text(element)
                notes.append(f"element {position} was stored by {writer}")
        comparisons[name] = replace(comparison, notes=tuple(dict.fromkeys(notes)))
    return comparisons


def _diagnosed(judgement: Judgement, check: Check, cores: int | None) -> Comparison:
    if check.pair is None:
        return check.comparison
    # Passing runs start without these.
    from ascend_opcheck.faults.context import context_of
    from ascend_opcheck.faults.diagnosis import diagnose
    from ascend_opcheck.runner.other_assumptions import assumption_findings

    on_model = judgement.subject.under_test in ("program", "kernel")
    context = replace(context_of(judgement.expected, check.output), cores=cores)
    if on_model:
        launch = judgement.notices.tiling or judgement.case.kernel
        context = replace(context, on_model=True, blocks=launch.blocks if launch else 1)
    # A typed value that disagrees with the reference is no fault of a kernel.
    is_about_subject = check.against != EXPECT or judgement.subject.answers_to_expect
    comparison = diagnose(check.comparison, check.pair, context, find_causes=is_about_subject)
    if on_model and is_about_subject:
        # A run that passes is proof, so it outranks whatever merely fits the values.
        proven = assumption_findings(judgement, comparison.mismatches)
        comparison = replace(comparison, diagnosis=(*proven, *comparison.diagnosis))
    return comparison
