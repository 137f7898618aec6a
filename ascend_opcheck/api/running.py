"""Loading and running cases from Python."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.load import load_files
from ascend_opcheck.device.products import product_named
from ascend_opcheck.runner import run
from ascend_opcheck.runner.options import RunOptions
from ascend_opcheck.runner.results import CaseResult


def load_cases(*paths: str | os.PathLike[str], product: str | None = None) -> list[Case]:
    """The cases of these files and folders, with their axes multiplied out."""
    files = load_files(map(Path, paths), None if product is None else product_named(product))
    return [case for file in files for case in file.cases]


def run_cases(
    cases: Iterable[Case],
    *,
    command: str | None = None,
    dumps: str | os.PathLike[str] | None = None,
    timeout: float | None = None,
    jobs: int = 1,
    strict: bool = False,
) -> list[CaseResult]:
    """On the model, or with `command` or `dumps` on a device, as `--exec` and `--dumps` do.

    The keywords mean what the flags of `opcheck run` mean, and the same requests are refused.
    """
    options = RunOptions(jobs=jobs, command=command, timeout=timeout, dumps=dumps, strict=strict)
    listed = list(cases)
    options.check_cases(listed)
    return list(run.run_cases(listed, options))


def run_case(
    case: Case,
    *,
    command: str | None = None,
    dumps: str | os.PathLike[str] | None = None,
    timeout: float | None = None,
    jobs: int = 1,
    strict: bool = False,
) -> CaseResult:
    """One case. If it is skipped its result says so, as it may be one of many in a loop."""
    options = RunOptions(jobs=jobs, command=command, timeout=timeout, dumps=dumps, strict=strict)
    return run.run_cases([case], options)[0]
