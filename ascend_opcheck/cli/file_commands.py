"""The commands that take tensor files."""

from __future__ import annotations

import re
from collections.abc import Callable
from pathlib import Path
from typing import Any

import click

from ascend_opcheck.cli.options import (
    PATH,
    Command,
    combined,
    completing,
    cores_option,
    format_option,
    html_option,
    jobs_option,
    junit_option,
    verbose_option,
)
from ascend_opcheck.cli.output import deliver, print_lines, progress, write_stdout
from ascend_opcheck.cli.output_paths import check_report_paths
from ascend_opcheck.comparison.tolerance import TOLERANCE_KEYS, ToleranceKey, given_keys
from ascend_opcheck.numerics.dtypes import ALL_DTYPES, DType, dtype_named


def _tolerance_option(name: str, key: ToleranceKey) -> Callable[[Command], Command]:
    word = name.replace("_", "-")
    if key.value_type == "name":
        complete = completing(lambda: key.choices)
        return click.option(
            f"--{word}", metavar=key.metavar, shell_complete=complete, help=key.help
        )
    if key.value_type != "flag":
        return click.option(f"--{word}", type=float, metavar=key.metavar, help=key.help)
    if key.default is None:
        return click.option(f"--{word}/--no-{word}", default=None, help=key.help)
    return click.option(f"--{word}", is_flag=True, help=key.help)


def _dtype_option(flag: str, help_text: str) -> Callable[[Command], Command]:
    return click.option(
        flag,
        metavar="T",
        callback=lambda context, parameter, name: None if name is None else dtype_named(name),
        shell_complete=completing(lambda: ALL_DTYPES),
        help=help_text,
    )


def _parse_shape(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> tuple[int, ...] | None:
    """As a case id, a case file or Python would write it: 4x100, [4, 100] or (4, 100)."""
    if text is None:
        return None
    sizes = [size.strip() for size in re.split("[,x]", text.strip("[](), "))]
    if not all(re.fullmatch("[1-9][0-9]{0,17}", size) for size in sizes):
        raise click.BadParameter("use sizes of 1 or more, as in 4,100")
    return tuple(map(int, sizes))


_dtype = _dtype_option(
    "--dtype", "The element type, where neither the file nor a manifest gives it."
)
_record = click.option(
    "--record",
    metavar="SELECTOR",
    help="Choose from a log or an archive: desc=5,core=all,loop=1, or a name.",
)
_raw = click.option(
    "--raw", is_flag=True, help="Read bare elements, whatever the content looks like."
)


@click.command()
@click.argument("actual", type=PATH)
@click.argument("expected", type=PATH)
@_dtype
@_dtype_option("--expected-dtype", "The type of a more precise EXPECTED.")
@combined(*(_tolerance_option(name, key) for name, key in TOLERANCE_KEYS.items()))
@click.option(
    "--benchmark",
    type=PATH,
    metavar="FILE",
    help="For --standard cross-check: the same result from a CPU or another chip.",
)
@click.option(
    "--count",
    type=click.IntRange(1),
    metavar="N",
    help="Judge only the first N elements, or lanes.",
)
@click.option(
    "--shape",
    metavar="SIZES",
    callback=_parse_shape,
    help="The tensor's shape, such as 4,100, where no file or manifest gives it.",
)
@click.option("--packed", is_flag=True, help="The files are bit masks; judge them by lane.")
@_record
@click.option("--expected-record", metavar="SELECTOR", help="Like --record, for EXPECTED alone.")
@click.option("--benchmark-record", metavar="SELECTOR", help="Like --record, for the benchmark.")
@_raw
@click.option(
    "--raw-only",
    type=click.Choice(["actual", "expected", "benchmark"]),
    help="Like --raw, for one of the files.",
)
@cores_option
@jobs_option
@verbose_option
@format_option
@junit_option
@html_option
def compare(
    actual: Path,
    expected: Path,
    raw: bool,
    raw_only: str | None,
    verbose: bool,
    output_format: str,
    junit: Path | None,
    html: Path | None,
    **given: Any,
) -> int:
    """Judge a tensor file, or a folder of them, against another."""
    from ascend_opcheck.commands.compare_files import CompareOptions
    from ascend_opcheck.commands.compare_folders import compare_paths

    inputs = [actual, expected]
    if given["benchmark"] is not None:
        inputs.append(given["benchmark"])
    elif given["benchmark_record"] is not None or raw_only == "benchmark":
        raise click.UsageError("--benchmark-record and --raw-only benchmark need --benchmark FILE")
    check_report_paths((junit, html), inputs)
    others = {name: value for name, value in given.items() if name not in TOLERANCE_KEYS}
    options = CompareOptions(
        tolerance=given_keys(given),
        raw_actual=raw or raw_only == "actual",
        raw_expected=raw or raw_only == "expected",
        raw_benchmark=raw or raw_only == "benchmark",
        **others,
    )
    report = compare_paths(actual, expected, options, progress)
    return deliver(report, output_format, junit, html, verbose=verbose)


@click.command()
@click.argument("file", type=PATH)
@_dtype
@_record
@_raw
@click.option(
    "--start", type=click.IntRange(0), default=0, metavar="I", help="The first value to print."
)
@click.option(
    "--limit",
    type=click.IntRange(0, 65536),
    default=16,
    metavar="N",
    help="How many values to print. [default: 16]",
)
@format_option
def show(
    file: Path,
    dtype: DType | None,
    record: str | None,
    raw: bool,
    start: int,
    limit: int,
    output_format: str,
) -> None:
    """List a dump's records, statistics and values."""
    from ascend_opcheck.commands.show import show_file
    from ascend_opcheck.report.json_documents import dumps, show_json
    from ascend_opcheck.report.show_text import show_lines

    records = show_file(file, dtype, record, raw, start, limit)
    if output_format == "json":
        write_stdout(dumps(show_json(records)))
    else:
        print_lines(show_lines(records))


COMMANDS = (compare, show)
