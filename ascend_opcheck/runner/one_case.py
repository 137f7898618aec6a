"""One case, from its expected values through its subject to its result."""

from __future__ import annotations

from dataclasses import replace

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.expected import Expected, expected_values
from ascend_opcheck.cases.inputs.streams import Stream
from ascend_opcheck.device.rules import Rule
from ascend_opcheck.golden.render import CaseFiles
from ascend_opcheck.numerics.dtypes import Bits
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.runner.judge import Judgement, judge
from ascend_opcheck.runner.results import CaseResult
from ascend_opcheck.runner.verdict import bare_result, result_of
from ascend_opcheck.runner.weak_cases import weak_case_warnings
from ascend_opcheck.subjects.builtin import BuiltInInstruction, NoSubject
from ascend_opcheck.subjects.snippet import Snippet
from ascend_opcheck.subjects.stated import StatedValues
from ascend_opcheck.subjects.subject import DeviceSubject, Notices, Subject, WorkOptions

# What a device does to its files, and what is wrong with the case as it is written. A case may
# expect these warnings, but they are not for the model to raise when it confirms the goldens.
_DEVICE_WARNINGS = (Rule.INPUT_WRITTEN.code, Rule.STALE_OUTPUT.code)
_CASE_WARNINGS = (Rule.WEAK_CASE.code, Rule.DEFAULT_DROPPED.code)


def run_on_model(
    case: Case, options: WorkOptions, cores: int | None = None, kernels: Subject | None = None
) -> CaseResult:
    """`kernels` runs the case if it has a `kernel`."""
    if case.skip_reason:
        return bare_result(case, "skipped", "nothing", message=case.skip_reason)
    if case.kernel:
        assert kernels
        judgement = _judge_on_model(kernels, case, options)
    else:
        judgement = confirm_goldens(case, options)
        due = [code for code in case.expect_warnings if code not in _DEVICE_WARNINGS]
        judgement.expected = _expecting(judgement.expected, due)
    _warn_about_case(judgement)
    return result_of(judgement, cores)


def run_on_device(
    case: Case, options: WorkOptions, device: DeviceSubject, cores: int | None = None
) -> CaseResult:
    if reason := device.skip_reason(case):
        return bare_result(case, "skipped", "nothing", message=reason)
    confirmed = confirm_goldens(case, replace(options, trace=False))
    if confirmed.failure:
        return result_of(confirmed)
    # The model has just raised the other warnings that the case expects.
    due = [code for code in case.expect_warnings if code in _DEVICE_WARNINGS + _CASE_WARNINGS]
    expected = _stoppable(_expecting(confirmed_values(confirmed), due), options)
    with device.run(expected, options) as parts:
        judgement = judge(device, expected, parts, options)
        _warn_about_case(judgement)
        return result_of(judgement, cores)


def confirm_goldens(case: Case, options: WorkOptions, files: CaseFiles | None = None) -> Judgement:
    """Run what stands behind a case's goldens: its program, or the operator's instruction."""
    due = [code for code in case.expect_warnings if code not in _DEVICE_WARNINGS + _CASE_WARNINGS]
    if case.kernel:
        due = []  # They are for the kernel to raise, and it does not run here.
    return _judge_on_model(_second_route(case), case, options, due, files)


def _judge_on_model(
    subject: Subject,
    case: Case,
    options: WorkOptions,
    due: list[str] | None = None,
    files: CaseFiles | None = None,
) -> Judgement:
    """`due` are the warnings that the subject must raise, if not all that the case expects."""
    if case.refusal:
        return Judgement(subject, Expected(case, {}), Notices(error=case.refusal))
    expected = expected_values(case)
    if due is not None:
        expected = _expecting(expected, due)
    with subject.run(expected, options) as parts:
        judgement = judge(subject, expected, parts, options, files)
        if judgement.failure and judgement.notices.config_kept_subnormals:
            # Only the run can tell that a call's precision config asked for another reference.
            return judge(subject, _keeping_subnormals(expected), parts, options, files)
        return judgement


def _keeping_subnormals(expected: Expected) -> Expected:
    settings = expected.case.settings
    assume = {"subnormal_results": "keep", **settings.assume}
    kept = expected_values(replace(expected.case, settings=replace(settings, assume=assume)))
    return replace(kept, case=replace(kept.case, settings=settings))


def _expecting(expected: Expected, warnings: list[str]) -> Expected:
    if tuple(warnings) == expected.case.expect_warnings:
        return expected
    return replace(expected, case=replace(expected.case, expect_warnings=tuple(warnings)))


def _warn_about_case(judgement: Judgement) -> None:
    warnings = list(judgement.case.warnings)
    if not judgement.notices.error:
        warnings += weak_case_warnings(judgement.expected, judgement.subject)
    judgement.notices.warnings.update(dict.fromkeys(warnings))


def _stoppable(expected: Expected, options: WorkOptions) -> Expected:
    """Whatever takes long reads these tensors a chunk at a time, so it can be stopped there."""

    def checking(source: Source) -> Source:
        def read(start: int, stop: int) -> Bits:
            options.check_stopped()
            return source.read(start, stop)

        return Stream(read, source.dtype, source.count, source.shape)

    inputs = {name: checking(source) for name, source in expected.inputs.items()}
    goldens = {
        name: replace(golden, source=checking(golden.source))
        for name, golden in expected.goldens.items()
    }
    return replace(expected, inputs=inputs, goldens=goldens)


def confirmed_values(confirmed: Judgement) -> Expected:
    """The goldens, with every assumption that the model relied on to reach them."""
    return replace(confirmed.expected, assumptions=confirmed.notices.assumptions)


def _second_route(case: Case) -> Subject:
    if case.program:
        return Snippet()
    if case.operator is None:
        return StatedValues()
    # A kernel may compute what its product has no instruction for.
    if case.operator.instruction and (not case.kernel or case.operator.supports(case.settings)):
        return BuiltInInstruction()
    return NoSubject()
