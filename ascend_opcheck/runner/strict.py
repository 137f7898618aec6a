"""`--strict`: a case fails for whatever an ordinary run only remarks on."""

from __future__ import annotations

from dataclasses import replace

from ascend_opcheck.cases.case import Case
from ascend_opcheck.runner.results import CaseResult


def held_strictly(case: Case, result: CaseResult) -> CaseResult:
    if result.status in ("failed", "skipped"):
        return result
    objections = []
    raised = dict.fromkeys(warning.code for warning in result.warnings)
    unexpected = [code for code in raised if code not in case.expect_warnings]
    if unexpected:
        objections.append(f"the case does not expect the warning {', '.join(unexpected)}")
    left_out = [each for each in case.left_out if not each.product_was_replaced]
    if left_out:
        first = left_out[0]
        others = f" along with {len(left_out) - 1:,} more" if len(left_out) > 1 else ""
        objections.append(
            f"its axes also name {first.id}, which was left out{others}: {first.reason.message}"
        )
    if not objections:
        return result
    return replace(result, status="failed", message=f"strict: {'; '.join(objections)}")
