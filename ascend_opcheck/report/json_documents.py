"""Results as strict JSON. Fields may be added in later releases; none is removed or changed."""

from __future__ import annotations

import json
import math
from collections.abc import Sequence
from dataclasses import asdict
from typing import TYPE_CHECKING, Any

from ascend_opcheck.comparison.result import HISTOGRAM_LABELS, Comparison, Element, Ratio, Value
from ascend_opcheck.report.text import command_text
from ascend_opcheck.runner.results import (
    PASSED,
    AuditReport,
    CaseResult,
    CompareReport,
    GoldenReport,
    RunReport,
)

if TYPE_CHECKING:
    from ascend_opcheck.commands.show import RecordSummary
    from ascend_opcheck.device.rules import Notice

Json = dict[str, Any]


def dumps(document: Any) -> str:
    return json.dumps(document, allow_nan=False) + "\n"


def _number(value: float | None) -> float | str | None:
    """JSON has no NaN or infinity, so those become the strings "nan", "inf" and "-inf"."""
    return value if value is None or math.isfinite(value) else str(value)


def _value(value: Value | None) -> Json | None:
    if value is None:
        return None
    number = _number(float(value.text)) if value.dtype.is_float else int(value.text)
    return {"value": number, "bits": value.bits}


def _element(comparison: Comparison, element: Element) -> Json:
    return {
        "index": element.index,
        "position": comparison.position(element.index),
        "actual": _value(element.actual),
        "expected": _value(element.expected),
        "ulp": _number(element.distance),
        "inputs": {name: _value(value) for name, value in element.inputs.items()},
    }


def _ratio(ratio: Ratio) -> Json:
    return {
        "actual": _number(ratio.actual),
        "benchmark": _number(ratio.benchmark),
        "floor": ratio.floor,
        "ratio": _number(ratio.value),
        "limit": ratio.limit,
        "passed": ratio.passed,
    }


def comparison_json(comparison: Comparison) -> Json:
    return {
        "passed": comparison.passed,
        "count": comparison.count,
        "mismatches": comparison.mismatches,
        "first_mismatch": comparison.first_mismatch,
        "last_mismatch": comparison.last_mismatch,
        "unjudged": comparison.unjudged,
        "packed": comparison.packed,
        "non_finite_mismatches": comparison.non_finite_mismatches,
        "zero_sign_differences": comparison.zero_sign_differences,
        "reasons": comparison.reasons,
        "notes": comparison.notes,
        "max_ulp": _number(comparison.max_ulp),
        "mean_ulp": _number(comparison.mean_ulp),
        "max_error": _number(comparison.max_error),
        "mean_error": _number(comparison.mean_error),
        "max_relative_error": _number(comparison.max_relative_error),
        "cosine": comparison.cosine,
        "tolerance_used": _number(comparison.tolerance_used),
        "standards_met": comparison.standards_met,
        "dtype": comparison.dtype.name,
        "shape": comparison.shape,
        "tolerance": comparison.tolerance.as_dict(),
        "ulp_histogram": dict(zip(HISTOGRAM_LABELS, comparison.histogram, strict=True)),
        "metrics": {name: _number(value) for name, value in comparison.metrics.items()},
        "ratios": {ratio.name: _ratio(ratio) for ratio in comparison.ratios},
        "worst": _element(comparison, comparison.worst[0]) if comparison.worst else None,
        "elements": [_element(comparison, element) for element in comparison.leading],
        "diagnosis": [asdict(finding) for finding in comparison.diagnosis],
        "places": comparison.lane_map.places if comparison.lane_map else (),
        "row_places": comparison.lane_map.row_places if comparison.lane_map else (),
    }


def _notice(notice: Notice) -> Json:
    return {
        "code": notice.code,
        "message": notice.message,
        "fix": notice.fix,
        "location": asdict(notice.location) if notice.location else None,
        "core": notice.core,
        "other_location": asdict(notice.other) if notice.other else None,
        "quoted": [{"location": asdict(place), "text": text} for place, text in notice.quoted],
    }


def case_json(case: CaseResult) -> Json:
    document: Json = {
        "id": case.id,
        "name": case.name,
        "file": case.file,
        "status": case.status,
        "under_test": case.under_test,
        "code": case.code,
        "message": case.message,
        "stdout": case.stdout,
        "stderr": case.stderr,
        "error": _notice(case.error) if case.error else None,
        "warnings": list(dict.fromkeys(warning.code for warning in case.warnings)),
        "warning_details": [_notice(warning) for warning in case.warnings],
        "assumptions": case.assumptions,
        "outputs": {name: comparison_json(output) for name, output in case.outputs.items()},
    }
    if case.tiling:
        document["tiling"] = asdict(case.tiling)
    if case.trace:
        document["trace"] = [asdict(step) for step in case.trace]
    return document


def _left_out(report: RunReport | GoldenReport | AuditReport) -> Json:
    return {
        "left_out": report.left_out,
        "left_out_details": [
            {"id": each.id, "reason": _notice(each.reason)} for each in report.typed_left_out
        ],
    }


def run_json(report: RunReport) -> Json:
    def with_rerun(case: CaseResult) -> Json:
        rerun = command_text(report.rerun_command(case)) if case.status == "failed" else None
        return case_json(case) | {"rerun": rerun}

    return {
        "passed": report.exit_code == PASSED,
        **_left_out(report),
        "dropped_counts": [asdict(each) for each in report.dropped_counts],
        "not_run": report.not_run,
        "cases": list(map(with_rerun, report.cases)),
    }


def compare_json(report: CompareReport) -> Json:
    if not report.is_folder:
        return comparison_json(*report.files.values())
    return {
        "passed": report.exit_code == PASSED,
        "count": sum(each.count for each in report.files.values()),
        "mismatches": sum(each.mismatches for each in report.files.values()),
        "notes": report.notes,
        "files": {name: comparison_json(each) for name, each in report.files.items()},
    }


def golden_json(report: GoldenReport) -> Json:
    return {
        "passed": report.exit_code == PASSED,
        "folder": report.folder,
        "cases": report.cases,
        "files": report.file_names,
        "skipped": report.skipped,
        **_left_out(report),
        "stale_outputs": report.stale_outputs,
        "failures": list(map(case_json, report.failures)),
        "problems": [asdict(defect) for defect in report.defects],
    }


def audit_json(report: AuditReport) -> Json:
    return {
        "passed": report.exit_code == PASSED,
        "audited": report.audited,
        **_left_out(report),
        "faults": [asdict(each) for each in report.faults if each.caught is not None],
        "not_judged": [
            {"operator": each.operator, "fault": each.fault, "reason": each.detail}
            for each in report.faults
            if each.caught is None
        ],
    }


def show_json(records: Sequence[RecordSummary]) -> Json:
    return {
        "records": [
            {
                "record": record.label,
                "format": record.file_format,
                "details": dict(record.details),
                "complete": not record.incomplete,
                "problem": record.problem,
                "dtype": record.dtype.name if record.dtype else None,
                "count": record.count,
                "shape": record.shape,
                "notes": record.notes,
                "statistics": {name: _number(value) for name, value in record.statistics.items()},
                "start": record.start,
                "values": list(map(_value, record.values)),
            }
            for record in records
        ]
    }
