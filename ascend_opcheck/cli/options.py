"""Options that several commands share."""

from __future__ import annotations

import os
import re
from collections.abc import Callable, Iterable, Sequence
from dataclasses import dataclass
from pathlib import Path
from typing import TYPE_CHECKING, Any, TypeVar

import click

from ascend_opcheck.cli.output import print_to_stderr
from ascend_opcheck.cli.output_paths import (
    check_golden_folders,
    check_kept_folders,
    check_report_paths,
)
from ascend_opcheck.folders import hidden_case_paths, some_paths

if TYPE_CHECKING:
    from ascend_opcheck.cases.case import CaseFile
    from ascend_opcheck.cases.load import Selection
    from ascend_opcheck.device.products import Product

Command = TypeVar("Command", bound=Callable[..., Any])


class _NamedPath(click.Path):
    """`Path("")` is the current folder, which is not what an unset shell variable means."""

    def convert(self, value: Any, param: click.Parameter | None, ctx: click.Context | None) -> Any:
        if value == "":
            self.fail("the path is empty; write . for the current folder", param, ctx)
        return super().convert(value, param, ctx)


PATH = _NamedPath(path_type=Path, readable=False)


def combined(*options: Callable[[Any], Any]) -> Callable[[Command], Command]:
    def decorate(command: Command) -> Command:
        for option in reversed(options):
            command = option(command)
        return command

    return decorate


def completing(names: Callable[[], Iterable[Any]]) -> Callable[..., list[str]]:
    return lambda context, parameter, start: [
        str(name) for name in names() if str(name).lower().startswith(start.lower())
    ]


def _products() -> Iterable[Any]:
    from ascend_opcheck.device.products import PRODUCTS

    return PRODUCTS


def _parse_product(
    context: click.Context, parameter: click.Parameter, name: str | None
) -> Product | None:
    from ascend_opcheck.device.products import product_named

    return None if name is None else product_named(name)


def _parse_shard(
    context: click.Context, parameter: click.Parameter, text: str | None
) -> tuple[int, int] | None:
    if text is None:
        return None
    match = re.fullmatch(r"([0-9]{1,9})/([0-9]{1,9})", text)
    if not match or not 1 <= int(match[1]) <= int(match[2]):
        raise click.BadParameter("write I/N with I from 1 to N, such as 2/4")
    return int(match[1]), int(match[2])


def load_plugins(paths: Iterable[Path]) -> None:
    from ascend_opcheck.operators.registry import load_plugin

    for path in paths:
        load_plugin(path)


def product_choice(help_text: str) -> Callable[[Command], Command]:
    return click.option(
        "--product",
        metavar="P",
        callback=_parse_product,
        shell_complete=completing(_products),
        help=help_text,
    )


product_option = product_choice(
    "Use product P in every case, and skip the cases that it does not support."
)
plugin_option = click.option(
    "--plugin",
    "plugins",
    type=PATH,
    metavar="FILE",
    multiple=True,
    help="A Python file that registers operators.",
)
jobs_option = click.option(
    "-j",
    "--jobs",
    type=click.IntRange(1, 1024),
    metavar="N",
    help="How many processes to use. [default: one per CPU, if the work is large]",
)
format_option = click.option(
    "--format",
    "output_format",
    type=click.Choice(["table", "json"]),
    default="table",
    help="Print a text report, or JSON.",
)
junit_option = click.option("--junit", type=PATH, metavar="FILE", help="Also write JUnit XML.")
html_option = click.option("--html", type=PATH, metavar="FILE", help="Also write an HTML report.")
cores_option = click.option(
    "--cores",
    type=click.IntRange(1, 1 << 16),
    metavar="N",
    help="Tell which core each failure lies in, if N cores share the elements equally.",
)
verbose_option = click.option(
    "-v", "--verbose", is_flag=True, help="Show every case and every figure."
)

define_option = click.option(
    "-D",
    "defines",
    metavar="NAME=VALUE",
    multiple=True,
    help="Define a macro in every kernel. NAME alone means 1.",
)

case_options = combined(
    click.argument("paths", nargs=-1, required=True, type=PATH),
    click.option("-k", "keyword", metavar="TEXT", help="Only the cases whose id contains TEXT."),
    click.option(
        "--id", "ids", metavar="ID", multiple=True, help="Only the case with exactly this id."
    ),
    product_option,
    click.option(
        "--shard",
        metavar="I/N",
        callback=_parse_shard,
        help="Split the cases into N equal parts, and take only part I.",
    ),
    plugin_option,
    jobs_option,
)


def _folders_in(tree: Path, files: Sequence[CaseFile]) -> list[Path]:
    """Those of the files and of their namesakes, as it takes work to tell which is whose."""
    from ascend_opcheck.runner.owners import folders_for

    stems = dict.fromkeys(file.path.stem for file in files)
    return [folder for stem in stems for folder in {tree / stem, *folders_for(tree, stem)}]


@dataclass(frozen=True)
class CaseOptions:
    paths: tuple[Path, ...]
    keyword: str | None
    ids: tuple[str, ...]
    product: Product | None
    shard: tuple[int, int] | None
    plugins: tuple[Path, ...]
    jobs: int | None
    kernel: Path | None = None
    defines: tuple[str, ...] = ()

    def load(self) -> tuple[list[CaseFile], Selection]:
        from ascend_opcheck.cases.file.kernel import KernelOverrides
        from ascend_opcheck.cases.load import Selection, load_files

        overrides = KernelOverrides.parse(self.kernel, self.defines)
        load_plugins(self.plugins)
        self._note_hidden_paths()
        files = load_files(self.paths, self.product, overrides)
        return files, Selection(self.keyword, self.ids, self.shard)

    def _note_hidden_paths(self) -> None:
        folders = filter(os.path.isdir, self.paths)
        hidden = [path for folder in folders for path in hidden_case_paths(folder)]
        if passed_over := [path for path in hidden if path not in self.paths]:
            print_to_stderr([f"note: hidden, so not searched for cases: {some_paths(passed_over)}"])

    def check_outputs(
        self,
        files: Sequence[CaseFile],
        reports: Iterable[Path | None],
        *,
        dumps: Path | None = None,
        keep: Path | None = None,
        goldens: Path | None = None,
        writes_goldens: bool = False,
    ) -> None:
        """Refuse the command if anything that it writes would replace something that it reads."""
        inputs = list(self.plugins)
        for file in files:
            inputs += [file.path, *file.data_files]
        case_trees = [
            folder for root in (dumps, keep, goldens) if root for folder in _folders_in(root, files)
        ]
        check_report_paths(reports, [*inputs, dumps] if dumps else inputs, case_trees)
        if keep:
            check_kept_folders(case_trees, files, inputs)
        if goldens and writes_goldens:
            check_golden_folders(case_trees, inputs)
