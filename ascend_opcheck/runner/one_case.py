"""One case, from its expected values through its subject to its result."""

from __future__ import annotations

from dataclasses import replace

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.expected import Expected, expected_values
from ascend_opcheck.golden.render import CaseFiles
from ascend_opcheck.runner.judge import Judgement, judge
from ascend_opcheck.runner.results import CaseResult
from ascend_opcheck.runner.verdict import bare_result, result_of
from ascend_opcheck.subjects.builtin import BuiltInInstruction, NoSubject
from ascend_opcheck.subjects.snippet import Snippet
from ascend_opcheck.subjects.subject import DeviceSubject, Notices, Subject, WorkOptions


def run_on_model(case: Case, options: WorkOptions, cores: int | None = None) -> CaseResult:
    if case.skip_reason:
        return bare_result(case, "skipped", "nothing", message=case.skip_reason)
    return result_of(confirm_goldens(case, options), cores)


def run_on_device(
    case: Case, options: WorkOptions, device: DeviceSubject, cores: int | None = None
) -> CaseResult:
    if reason := device.skip_reason(case):
        return bare_result(case, "skipped", "nothing", message=reason)
    confirmed = confirm_goldens(case, replace(options, trace=False))
    if confirmed.failure:
        return result_of(confirmed)
    # The warnings that a case expects are the model's, and the model has just raised them.
    expected = confirmed_values(confirmed)
    expected = replace(expected, case=replace(expected.case, expect_warnings=()))
    with device.run(expected, options) as parts:
        return result_of(judge(device, expected, parts, options), cores)


def confirm_goldens(case: Case, options: WorkOptions, files: CaseFiles | None = None) -> Judgement:
    """Run what stands behind a case's goldens: its program, or the operator's instruction."""
    subject = _second_route(case)
    if case.refusal:
        return Judgement(subject, Expected(case, {}), Notices(error=case.refusal))
    judgement = _judge_subject(subject, case, options, files)
    if judgement.failure and judgement.notices.config_kept_subnormals:
        # The reference flushes as the plain call does. Only the run shows that a config is in use.
        keeping = replace(case, settings=replace(case.settings, keeps_subnormals=True))
        return _judge_subject(subject, keeping, options, files)
    return judgement


def _judge_subject(
    subject: Subject, case: Case, options: WorkOptions, files: CaseFiles | None
) -> Judgement:
    expected = expected_values(case)
    with subject.run(expected, options) as parts:
        return judge(subject, expected, parts, options, files)


def confirmed_values(confirmed: Judgement) -> Expected:
    """The goldens, with every assumption that the model relied on to reach them."""
    return replace(confirmed.expected, assumptions=confirmed.notices.assumptions)


def _second_route(case: Case) -> Subject:
    if case.program:
        return Snippet()
    if case.operator and case.operator.instruction:
        return BuiltInInstruction()
    return NoSubject()
