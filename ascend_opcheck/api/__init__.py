"""The public API, which the top-level package re-exports."""

from ascend_opcheck.api.comparing import assert_matches, compare
from ascend_opcheck.api.device import Device
from ascend_opcheck.api.running import load_cases, run_case, run_cases
from ascend_opcheck.cases.case import Case
from ascend_opcheck.comparison.result import Comparison
from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.device.rules import DeviceError
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.operators.plugins.decorator import operator
from ascend_opcheck.runner.results import CaseResult

__all__ = [
    "Case",
    "CaseResult",
    "Comparison",
    "Device",
    "DeviceError",
    "OpcheckError",
    "Tolerance",
    "assert_matches",
    "compare",
    "load_cases",
    "operator",
    "run_case",
    "run_cases",
]
