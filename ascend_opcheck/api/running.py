"""Loading and running cases from Python."""

from __future__ import annotations

import os
from collections.abc import Callable, Iterable, Mapping
from pathlib import Path
from typing import Any

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.file.kernel import KernelOverrides
from ascend_opcheck.cases.load import load_files
from ascend_opcheck.device.products import product_named
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.runner import run
from ascend_opcheck.runner.options import RunOptions
from ascend_opcheck.runner.results import CaseResult


def load_cases(
    *paths: str | os.PathLike[str],
    product: str | None = None,
    kernel: str | os.PathLike[str] | None = None,
    defines: Mapping[str, object] | None = None,
) -> list[Case]:
    """The cases of these files and folders, with their axes multiplied out.

    The keywords mean what `--product`, `--kernel` and `-D` mean.
    """
    if not isinstance(defines, Mapping | None):
        raise OpcheckError(f"defines is {defines!r}", "give a dict, such as {'TILE': 256}")
    as_flags = [
        f"{name}={int(value) if isinstance(value, bool) else value}"
        for name, value in (defines or {}).items()
    ]
    overrides = KernelOverrides.parse(None if kernel is None else os.fspath(kernel), as_flags)
    replacement = None if product is None else product_named(product)
    files = load_files(map(Path, paths), replacement, overrides)
    return [case for file in files for case in file.cases]


def run_cases(
    cases: Iterable[Case],
    *,
    command: str | None = None,
    dumps: str | os.PathLike[str] | None = None,
    call: str | Callable[..., Any] | None = None,
    torch: str | None = None,
    timeout: float | None = None,
    jobs: int = 1,
    strict: bool = False,
) -> list[CaseResult]:
    """On the model, or on a device with `command` (which is `--exec`), `dumps` or `call`.

    The keywords mean what the flags of `opcheck run` mean, and the same requests are refused.
    """
    options = RunOptions(
        jobs=jobs,
        command=command,
        timeout=timeout,
        dumps=dumps,
        call=call,
        torch=torch,
        strict=strict,
    )
    listed = list(cases)
    options.check_cases(listed)
    return list(run.run_cases(listed, options))


def run_case(
    case: Case,
    *,
    command: str | None = None,
    dumps: str | os.PathLike[str] | None = None,
    call: str | Callable[..., Any] | None = None,
    torch: str | None = None,
    timeout: float | None = None,
    jobs: int = 1,
    strict: bool = False,
) -> CaseResult:
    """One case. If it is skipped its result says so, as it may be one of many in a loop."""
    options = RunOptions(
        jobs=jobs,
        command=command,
        timeout=timeout,
        dumps=dumps,
        call=call,
        torch=torch,
        strict=strict,
    )
    return run.run_cases([case], options)[0]
