"""Loading and running cases from Python."""

from __future__ import annotations

import os
from collections.abc import Iterable
from pathlib import Path
from typing import Any

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.load import load_files
from ascend_opcheck.device.products import product_named
from ascend_opcheck.runner import run
from ascend_opcheck.runner.results import CaseResult


def load_cases(*paths: str | os.PathLike[str], product: str | None = None) -> list[Case]:
    """The cases of these files and folders, with their axes multiplied out."""
    files = load_files(map(Path, paths), product_named(product) if product else None)
    return [case for file in files for case in file.cases]


def run_cases(
    cases: Iterable[Case],
    *,
    command: str | None = None,
    dumps: str | os.PathLike[str] | None = None,
    timeout: float = run.DEFAULT_TIMEOUT,
    jobs: int = 1,
) -> list[CaseResult]:
    """On the model, or with `command` or `dumps` on a device, as `--exec` and `--dumps` do."""
    options = run.RunOptions(
        jobs=jobs, command=command, timeout=timeout, dumps=None if dumps is None else Path(dumps)
    )
    return list(run.run_cases(list(cases), options))


def run_case(case: Case, **options: Any) -> CaseResult:
    """One case, with the keywords of `run_cases`."""
    return run_cases([case], **options)[0]
