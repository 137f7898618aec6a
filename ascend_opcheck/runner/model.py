"""Cases on the device model."""

from __future__ import annotations

from collections.abc import Iterable
from dataclasses import replace
from typing import Any

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.evaluate import evaluate
from ascend_opcheck.cases.evaluation import EXPECT, Check, Evaluation, WorkOptions
from ascend_opcheck.comparison.result import Comparison
from ascend_opcheck.runner.results import CaseResult, Status, UnderTest

_BIND = "if it has a name of its own for the output, give that under `bind`"


def run_on_model(case: Case, effort: WorkOptions, cores: int | None = None) -> CaseResult:
    if case.skip_reason:
        return bare_result(case, "skipped", "nothing", message=case.skip_reason)
    return model_result(evaluate(case, effort), cores)


def bare_result(case: Case, status: Status, under_test: UnderTest, **details: Any) -> CaseResult:
    settings = case.settings
    return CaseResult(
        id=case.id,
        name=case.name,
        file=str(case.file),
        product=settings.product.name,
        dtype=settings.dtype.name,
        count=settings.count,
        status=status,
        under_test=under_test,
        **details,
    )


def model_result(evaluation: Evaluation, cores: int | None = None) -> CaseResult:
    case, message = evaluation.case, evaluation.failure
    status: Status = "failed" if message else "passed"
    under_test: UnderTest = (
        "program" if case.program else "model" if evaluation.problem else "nothing"
    )
    if message and case.program and any(map(_is_untouched, evaluation.checks)):
        message += f": the program never writes it; {_BIND}"
    if not message and not case.expect_error:
        if under_test == "nothing":
            status, message = (
                "unchecked",
                "a plugin's operator needs a `program`, --exec or --dumps to test",
            )
        elif evaluation.unchecked:
            status, message = (
                "unchecked",
                f"nothing checks {', '.join(evaluation.unchecked)}; add `expect`, or narrow "
                "`outputs`",
            )
        elif not evaluation.checks and not case.expect_warnings:
            status, message = "unchecked", f"the program writes no tensor of the case; {_BIND}"
    return bare_result(
        case,
        status,
        under_test,
        message=message or "",
        error=evaluation.error,
        warnings=tuple(evaluation.warnings),
        outputs={} if case.expect_error else outputs_of(evaluation, evaluation.checks, cores),
        assumptions=dict(sorted(evaluation.assumptions.items())),
        trace=tuple(evaluation.steps),
    )


def _is_untouched(check: Check) -> bool:
    return (
        check.pair is not None
        and check.pair.unwritten is not None
        and bool(check.pair.unwritten.all())
        and not check.comparison.passed
    )


def outputs_of(
    evaluation: Evaluation, checks: Iterable[Check], cores: int | None
) -> dict[str, Comparison]:
    """Per output: the first check that failed, diagnosed, or else the first, with all the notes."""
    outputs: dict[str, Comparison] = {}
    for check in checks:
        earlier, comparison = outputs.get(check.output), check.comparison
        notes = tuple(
            dict.fromkeys((*(earlier.notes if earlier is not None else ()), *comparison.notes))
        )
        if earlier is not None and (comparison.passed or not earlier.passed):
            comparison = earlier
        elif not comparison.passed and check.pair:
            from ascend_opcheck.faults.diagnosis import diagnose

            problem = evaluation.problem if check.output == "dst" else None
            # A typed value that disagrees with the reference is no kernel's fault.
            is_kernels = check.against != EXPECT or evaluation.case.program is not None
            comparison = diagnose(
                comparison, check.pair, problem, evaluation.inputs, cores, find_causes=is_kernels
            )
        outputs[check.output] = replace(comparison, notes=notes) if notes else comparison
    return outputs
