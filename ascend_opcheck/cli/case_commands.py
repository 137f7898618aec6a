"""The commands that take case files. Each imports what it needs, to keep the others quick."""

from __future__ import annotations

from pathlib import Path
from typing import Any

import click

from ascend_opcheck.cli.options import (
    PATH,
    CaseOptions,
    case_options,
    cores_option,
    define_option,
    format_option,
    html_option,
    junit_option,
    verbose_option,
)
from ascend_opcheck.cli.output import deliver, progress


@click.command()
@case_options
@click.option(
    "--kernel", type=PATH, metavar="PATH", help="Test this kernel file or project in every case."
)
@define_option
@click.option(
    "--exec",
    "command",
    metavar="CMD",
    help="Judge a device: start this host program once per case.",
)
@click.option(
    "--dumps",
    type=click.Path(readable=False),
    metavar="DIR",
    help="Judge a device by the outputs it left in a tree of goldens.",
)
@click.option(
    "--call",
    metavar="MODULE:FUNCTION",
    help="Test a Python function, which may drive a device. FILE.py:FUNCTION works too.",
)
@click.option(
    "--torch", metavar="DEVICE", help="Give that function torch tensors on DEVICE, such as npu."
)
@click.option(
    "--timeout",
    type=float,
    metavar="SECONDS",
    help="The time limit for one run of a kernel or of CMD. [default: 120]",
)
@click.option(
    "--keep",
    type=click.Path(readable=False),
    metavar="DIR",
    help="Keep the folders in which CMD ran.",
)
@click.option(
    "--strict",
    is_flag=True,
    help="Fail a case for a warning that it does not expect, or for a listed type or "
    "mode left out.",
)
@click.option(
    "-x", "--exit-first", "stop_at_first_failure", is_flag=True, help="Stop at the first failure."
)
@click.option("--allow-unchecked", is_flag=True, help="Exit 0 even if some cases are unchecked.")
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
    dumps: str | None,
    call: str | None,
    torch: str | None,
    timeout: float | None,
    keep: str | None,
    strict: bool,
    stop_at_first_failure: bool,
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
    from ascend_opcheck.runner.options import RunOptions
    from ascend_opcheck.runner.run import run_files

    chosen = CaseOptions(**shared)
    repeated: list[tuple[str, object]] = [
        ("--product", chosen.product),
        *(("--plugin", each) for each in chosen.plugins),
        ("--kernel", chosen.kernel),
        *(("-D", each) for each in chosen.defines),
        ("--exec", command),
        ("--dumps", dumps),
        ("--call", call),
        ("--torch", torch),
        ("--timeout", timeout),
        ("--keep", keep),
        ("--cores", cores),
    ]
    rerun_options = []
    for flag, value in repeated:
        if value is not None:
            rerun_options += [flag, str(value)]
    if strict:
        rerun_options.append("--strict")
    options = RunOptions(
        jobs=chosen.jobs,
        trace=trace,
        cores=cores,
        allow_unchecked=allow_unchecked,
        strict=strict,
        stop_at_first_failure=stop_at_first_failure,
        command=command,
        call=call,
        torch=torch,
        timeout=timeout,
        keep=keep,
        dumps=dumps,
        rerun_options=tuple(rerun_options),
    )
    files, selection = chosen.load()
    chosen.check_outputs(
        files,
        [junit, html],
        dumps=Path(dumps) if dumps else None,
        keep=Path(keep) if keep else None,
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
@click.option(
    "--digests-only", is_flag=True, help="Store one digest per case, and no binary files."
)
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
