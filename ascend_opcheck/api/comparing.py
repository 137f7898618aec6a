"""Comparing arrays or files from Python."""

from __future__ import annotations

import os
from pathlib import Path
from typing import Any

from ascend_opcheck.api.arrays import array_source
from ascend_opcheck.comparison.pair import Pair
from ascend_opcheck.comparison.result import Comparison
from ascend_opcheck.comparison.tolerance import EXACT
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import dtype_named
from ascend_opcheck.report.comparison_text import detail_lines, headline
from ascend_opcheck.report.text import join_lines
from ascend_opcheck.runner.files import CompareOptions, compare_files, judge


def compare(
    actual: Any,
    expected: Any,
    *,
    dtype: str | None = None,
    expected_dtype: str | None = None,
    exact: bool = False,
    ulp: float | None = None,
    rtol: float | None = None,
    atol: float | None = None,
    standard: str | None = None,
    signed_zero: bool | None = None,
    nan_payload: bool = False,
    max_mismatch_ratio: float | None = None,
    count: int | None = None,
    packed: bool = False,
    record: str | None = None,
    cores: int | None = None,
) -> Comparison:
    """Judge two arrays or two files. The keywords are the options of `opcheck compare`."""
    tolerance = {
        "exact": exact or None,
        "ulp": ulp,
        "rtol": rtol,
        "atol": atol,
        "standard": standard,
        "signed_zero": signed_zero,
        "nan_payload": nan_payload or None,
        "max_mismatch_ratio": max_mismatch_ratio,
    }
    options = CompareOptions(
        dtype=dtype_named(dtype) if dtype else None,
        expected_dtype=dtype_named(expected_dtype) if expected_dtype else None,
        tolerance={key: value for key, value in tolerance.items() if value is not None},
        count=count,
        packed=packed,
        record=record,
        cores=cores,
        jobs=1,
    )
    are_paths = [isinstance(side, str | os.PathLike) for side in (actual, expected)]
    if all(are_paths):
        return compare_files(Path(actual), Path(expected), options)
    if any(are_paths):
        raise OpcheckError(
            "one side is a path and the other an array", "pass two arrays or two paths"
        )
    sides = (
        array_source(actual, options.dtype),
        array_source(expected, options.expected_dtype or options.dtype),
    )
    return judge(Pair(*sides, options.tolerance_over(EXACT), count, packed=packed), options)


def assert_matches(actual: Any, expected: Any, **options: Any) -> Comparison:
    """As `compare`, but a failure raises AssertionError with the whole report."""
    __tracebackhide__ = True
    comparison = compare(actual, expected, **options)
    if not comparison.passed:
        raise AssertionError(join_lines([headline(comparison), *detail_lines(comparison)]))
    return comparison
