"""The commands that take case files. Each imports what it needs, to keep the others quick."""

from __future__ import annotations

import math
from pathlib import Path
from typing import Any

import click

from ascend_opcheck.cli.options import (
    PATH,
    CaseOptions,
    case_options,
    cores_option,
    format_option,
    html_option,
    junit_option,
    verbose_option,
)
from ascend_opcheck.cli.output import deliver, progress


@click.command()
@case_options
@click.option(
    "--exec",
    "command",
    metavar="CMD",
    help="Judge a device: start this host program once per case.",
)
@click.option(
    "--dumps",
    type=PATH,
    metavar="DIR",
    help="Judge a device by the outputs it left in a tree of goldens.",
)
@click.option(
    "--timeout",
    type=click.FloatRange(0, 1e6, min_open=True),
    metavar="SECONDS",
    help="The limit on one run of CMD. [default: 120]",
)
@click.option("--keep", type=PATH, metavar="DIR", help="Keep the folders in which CMD ran.")
@click.option("--allow-unchecked", is_flag=True, help="Exit 0 even if nothing checks some case.")
@click.option(
    "--trace", is_flag=True, help="Print each call with its mask state and the bytes it touched."
)
@cores_option
@verbose_option
@format_option
@junit_option
@html_option
def run(
    command: str | None,
    dumps: Path | None,
    timeout: float | None,
    keep: Path | None,
    allow_unchecked: bool,
    trace: bool,
    cores: int | None,
    verbose: bool,
    output_format: str,
    junit: Path | None,
    html: Path | None,
    **shared: Any,
) -> int:
    """Run case files or folders on the model, or on a device."""
    from ascend_opcheck.runner.run import DEFAULT_TIMEOUT, RunOptions, run_files

    if command is None and (keep or timeout):
        raise click.UsageError("--keep and --timeout go with --exec")
    if timeout is not None and math.isnan(timeout):
        raise click.UsageError("--timeout needs a number of seconds")
    chosen = CaseOptions(**shared)
    files, selection = chosen.load()
    chosen.check_outputs(files, [junit, html], dumps=dumps, keep=keep)
    repeated: list[tuple[str, object]] = [
        ("--product", chosen.product),
        *(("--plugin", each) for each in chosen.plugins),
    ]
    repeated += [
        ("--exec", command),
        ("--dumps", dumps),
        ("--timeout", timeout),
        ("--keep", keep),
        ("--cores", cores),
    ]
    options = RunOptions(
        jobs=chosen.jobs,
        trace=trace,
        cores=cores,
        allow_unchecked=allow_unchecked,
        command=command,
        timeout=timeout or DEFAULT_TIMEOUT,
        keep=keep,
        dumps=dumps,
        rerun_options=tuple(
            word for flag, value in repeated if value is not None for word in (flag, str(value))
        ),
    )
    return deliver(
        run_files(files, selection, options, progress), output_format, junit, html, verbose=verbose
    )


@click.command()
@case_options
@click.option(
    "-o",
    "--output",
    "root",
    type=PATH,
    default="golden",
    metavar="DIR",
    help="Where the goldens are. [default: golden]",
)
@click.option(
    "--check",
    is_flag=True,
    help="Write nothing; report stale, missing, damaged and orphaned entries.",
)
@click.option("--digests-only", is_flag=True, help="One digest per case, and no binaries.")
@format_option
@junit_option
def golden(
    root: Path,
    check: bool,
    digests_only: bool,
    output_format: str,
    junit: Path | None,
    **shared: Any,
) -> int:
    """Write inputs, goldens and manifests, or check them."""
    from ascend_opcheck.commands.golden import make_goldens

    chosen = CaseOptions(**shared)
    files, selection = chosen.load()
    chosen.check_outputs(files, [junit], goldens=root, writes_goldens=not check)
    report = make_goldens(
        files,
        selection,
        root,
        check=check,
        digests_only=digests_only,
        partial=selection.filters or chosen.product is not None,
        whole_tree=all(path.is_dir() for path in chosen.paths),
        jobs=chosen.jobs,
        progress=progress,
    )
    return deliver(report, output_format, junit)


@click.command()
@case_options
@verbose_option
@format_option
@junit_option
def audit(verbose: bool, output_format: str, junit: Path | None, **shared: Any) -> int:
    """Tell which known kernel faults the cases would miss."""
    from ascend_opcheck.commands.audit import audit_files

    chosen = CaseOptions(**shared)
    files, selection = chosen.load()
    chosen.check_outputs(files, [junit])
    return deliver(
        audit_files(files, selection, chosen.jobs, progress), output_format, junit, verbose=verbose
    )


COMMANDS = (run, golden, audit)
