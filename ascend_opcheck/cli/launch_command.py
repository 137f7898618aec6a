"""`opcheck launch`. Standard output is the sample's, so the report goes to stderr."""

from __future__ import annotations

from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ascend_opcheck.cli.options import PATH, define_option, product_choice
from ascend_opcheck.cli.output import print_to_stderr

if TYPE_CHECKING:
    from ascend_opcheck.device.products import Product


class _WithSampleArguments(click.Command):
    """What follows `--` is the sample's. Click would take it for more files."""

    def parse_args(self, ctx: click.Context, args: list[str]) -> list[str]:
        split = args.index("--") if "--" in args else len(args)
        remaining = super().parse_args(ctx, args[:split])
        ctx.params["arguments"] = tuple(args[split + 1 :])
        return remaining

    def collect_usage_pieces(self, ctx: click.Context) -> list[str]:
        return [*super().collect_usage_pieces(ctx), "[-- ARGS]"]


@click.command(cls=_WithSampleArguments)
@click.argument("files", nargs=-1, required=True, type=PATH)
@product_choice("The product to build for and to model. [default: atlas-350]")
@define_option
@click.option(
    "-I", "include", type=PATH, metavar="DIR", multiple=True, help="Look for headers here too."
)
@click.option(
    "--auto-sync/--no-auto-sync",
    default=True,
    help="The device compiler's automatic synchronisation. [default: on]",
)
@click.option(
    "--assume", metavar="NAME=VALUE", multiple=True, help="Change one of the model's assumptions."
)
@click.option(
    "--timeout", type=float, metavar="SECONDS", help="The time limit for the run. [default: none]"
)
@click.option("--strict", is_flag=True, help="Exit 1 for a warning too.")
@click.option(
    "--trace", is_flag=True, help="Print each call with its mask state and the bytes it touched."
)
def launch(
    files: tuple[Path, ...],
    product: Product | None,
    defines: tuple[str, ...],
    include: tuple[Path, ...],
    **options: Any,
) -> int:
    """Build and run a sample that has its own main(), on the model.

    It runs in the current folder, and gets ARGS. The exit code is 1 if it breaks a rule, 2 if it
    cannot be built or uses what is not modelled, and otherwise its own.
    """
    from ascend_opcheck.cases.file.kernel import parse_define
    from ascend_opcheck.commands.launch import LaunchOptions, launch_sample
    from ascend_opcheck.device.products import DEFAULT_PRODUCT
    from ascend_opcheck.kernel.building.program import BuildOptions
    from ascend_opcheck.report.launch_text import launch_lines

    settings = BuildOptions(product or DEFAULT_PRODUCT, tuple(map(parse_define, defines)), include)
    report = launch_sample(files, settings, LaunchOptions(**options))
    print_to_stderr(launch_lines(report))
    return report.exit_code


COMMANDS = (launch,)
