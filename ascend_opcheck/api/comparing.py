"""Comparing arrays or files from Python."""

from __future__ import annotations

import operator
import os
from collections.abc import Sequence
from contextlib import suppress
from dataclasses import replace
from pathlib import Path
from typing import Any

from ascend_opcheck.commands.compare_files import (
    CompareOptions,
    benchmark_dtype,
    check_benchmark_use,
    compare_files,
    judge,
    own_benchmark_error,
    settle_dtypes,
    shaped,
)
from ascend_opcheck.comparison.pair import Pair
from ascend_opcheck.comparison.result import Comparison
from ascend_opcheck.comparison.tolerance import EXACT, TOLERANCE_KEYS, given_keys
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.arrays import array_source, dtype_of
from ascend_opcheck.numerics.dtypes import DType, dtype_named
from ascend_opcheck.report.comparison_text import detail_lines, headline
from ascend_opcheck.report.layout import Layout
from ascend_opcheck.report.text import join_lines


def compare(
    actual: Any,
    expected: Any,
    *,
    dtype: Any = None,
    expected_dtype: Any = None,
    count: int | None = None,
    packed: bool = False,
    shape: Sequence[int] | None = None,
    record: str | None = None,
    cores: int | None = None,
    benchmark: Any = None,
    **tolerance: Any,
) -> Comparison:
    """Judge two arrays or two files. The keywords are the options of `opcheck compare`.

    Those of the tolerance are `exact` and the fields of `Tolerance`, such as `ulp` and `rtol`.
    `benchmark` is a third array or file, which goes with `standard="cross-check"`.
    """
    for name in tolerance:
        if name not in TOLERANCE_KEYS:
            raise TypeError(f"compare() got an unexpected keyword argument {name!r}")
    options = CompareOptions(
        dtype=_dtype(dtype),
        expected_dtype=_dtype(expected_dtype),
        tolerance=given_keys(tolerance),
        count=_positive("count", count),
        packed=packed,
        shape=_shape(shape),
        record=record,
        cores=_positive("cores", cores),
        jobs=1,
    )
    given = [actual, expected] if benchmark is None else [actual, expected, benchmark]
    are_paths = [isinstance(side, str | os.PathLike) for side in given]
    if all(are_paths):
        if benchmark is not None:
            options = replace(options, benchmark=Path(benchmark))
        return compare_files(Path(actual), Path(expected), options)
    if any(are_paths) or record is not None:
        raise OpcheckError(
            "an array cannot go with a path or with `record`", "pass only arrays or only paths"
        )
    chosen = EXACT.overridden_by(options.tolerance)
    check_benchmark_use(chosen, has_benchmark=benchmark is not None)
    dtypes = settle_dtypes(options, dtype_of(actual), dtype_of(expected), None, chosen, packed)
    sides = array_source(actual, dtypes[0]), array_source(expected, dtypes[1])
    pair = shaped(Pair(*sides, chosen, options.count, packed=packed), options)
    if benchmark is None:
        return judge(pair, options)
    if benchmark is actual:
        raise own_benchmark_error()
    third = array_source(benchmark, benchmark_dtype(dtype_of(benchmark), pair.actual.dtype))
    return judge(pair, options, benchmark=third)


def _dtype(given: Any) -> DType | None:
    """A name, or a type of NumPy, ml_dtypes or torch."""
    if given is None:
        return None
    return dtype_named(given.__name__ if isinstance(given, type) else str(given))


def _positive(name: str, number: int | None) -> int | None:
    if number is None:
        return None
    if number < 1:
        raise OpcheckError(f"{name} is {number}", "use 1 or more")
    return operator.index(number)


def _shape(sizes: Sequence[int] | None) -> tuple[int, ...] | None:
    if sizes is None:
        return None
    with suppress(TypeError):
        shape = tuple(map(operator.index, sizes))
        if all(size >= 1 for size in shape):
            return shape
    raise OpcheckError(f"shape is {sizes!r}", "use sizes of 1 or more, as in (4, 100)")


def assert_matches(actual: Any, expected: Any, **options: Any) -> Comparison:
    """As `compare`, but a failure raises AssertionError with the whole report."""
    __tracebackhide__ = True
    comparison = compare(actual, expected, **options)
    if not comparison.passed:
        raise AssertionError(
            join_lines([headline(comparison), *detail_lines(comparison, Layout())])
        )
    return comparison
