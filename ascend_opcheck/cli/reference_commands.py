"""The commands that describe opcheck itself."""

from __future__ import annotations

import json
import os
import re
from collections.abc import Iterable
from dataclasses import asdict
from pathlib import Path
from typing import TYPE_CHECKING, Any

import click

from ascend_opcheck.cli.options import (
    completing,
    format_option,
    load_plugins,
    plugin_option,
    product_option,
)
from ascend_opcheck.cli.output import print_lines, print_to_stderr, write_stdout
from ascend_opcheck.errors import OpcheckError, quote, suggest
from ascend_opcheck.report.layout import terminal_layout, with_comments_wrapped
from ascend_opcheck.report.text import Verbatim

if TYPE_CHECKING:
    from ascend_opcheck.device.products import Product

_FOREIGN_SUFFIXES = (".json", ".csv", ".tsv", ".xlsx")


def _operator_names() -> Iterable[str]:
    from ascend_opcheck.operators.registry import all_operators

    return (operator.name for operator in all_operators())


def _codes() -> Iterable[str]:
    from ascend_opcheck.report.topics import topics

    return topics()


def _print_json(document: Any) -> None:
    write_stdout(json.dumps(document, indent=2) + "\n")


@click.command("list", short_help="Show the operators, products and calls that are modelled.")
@click.argument("op", required=False, shell_complete=completing(_operator_names))
@click.option("--calls", is_flag=True, help="Show the calls that a kernel or a program may make.")
@plugin_option
@format_option
def list_operators(
    op: str | None, calls: bool, plugins: tuple[Path, ...], output_format: str
) -> None:
    """Show which products have which operators, or all about one operator or call."""
    from ascend_opcheck.operators.registry import all_operators, operator_named
    from ascend_opcheck.report.operators_text import matrix_lines, operator_json, operator_lines

    load_plugins(plugins)
    if calls or (op and _is_only_a_call(op)):
        _list_calls(op, output_format)
    elif op and output_format == "json":
        _print_json(operator_json(operator_named(op)))
    elif op:
        print_lines(operator_lines(operator_named(op)))
    elif output_format == "json":
        _print_json({"operators": [operator_json(each) for each in all_operators()]})
    else:
        print_lines(matrix_lines(all_operators()))


def _is_only_a_call(name: str) -> bool:
    from ascend_opcheck.commands.describe import calls_named
    from ascend_opcheck.operators.registry import operator_named

    try:
        operator_named(name)
    except OpcheckError:
        return bool(calls_named(name))
    return False


def _list_calls(name: str | None, output_format: str) -> None:
    from ascend_opcheck.commands.describe import calls_named, known_calls
    from ascend_opcheck.report.calls_text import call_index_lines, prototype_lines

    calls = calls_named(name) if name else known_calls()
    if name and not calls:
        names = [call.name for call in known_calls()]
        fix = suggest(name, names, "`opcheck list --calls` names them all")
        raise OpcheckError(
            f"the call {quote(name)} is not modelled, unless it is a scalar helper such as "
            "ToFloat, which a kernel's own C++ carries out",
            fix,
        )
    if output_format == "json":
        _print_json({"calls": [asdict(call) for call in calls]})
    elif name:
        print_lines(prototype_lines(calls))
    else:
        print_lines(call_index_lines(calls))


@click.command(short_help="Print a case file to start from, or convert another tool's.")
@click.argument("target", metavar="OP|PATH", shell_complete=completing(_operator_names))
@click.option(
    "--op",
    metavar="OP",
    shell_complete=completing(_operator_names),
    help="What the project, kernel or cases at PATH compute, if the name does not say.",
)
@click.option(
    "--plugin-starter",
    is_flag=True,
    help="Print a plugin for the operator of the msopst or TTK file at PATH, for you to fill in.",
)
@product_option
@plugin_option
def new(
    target: str,
    op: str | None,
    plugin_starter: bool,
    product: Product | None,
    plugins: tuple[Path, ...],
) -> None:
    """Print a case file for an operator, a project or a kernel, or convert another tool's.

    PATH is an operator project, a kernel's source, a .json file of msopst or a .csv table of TTK.
    """
    from ascend_opcheck.device.products import DEFAULT_PRODUCT
    from ascend_opcheck.operators.registry import operator_named
    from ascend_opcheck.report.starter import starter_lines

    load_plugins(plugins)
    path = Path(target)
    operator = operator_named(op) if op else None
    is_foreign = path.suffix.lower() in _FOREIGN_SUFFIXES and not os.path.isdir(path)
    account = []
    if plugin_starter:
        from ascend_opcheck.convert.plugin_starter import plugin_lines

        if op or not is_foreign:
            raise OpcheckError(
                "--plugin-starter takes a case file of msopst or TTK, and no --op",
                "name a .json or .csv file",
            )
        lines = plugin_lines(path)
    elif is_foreign:
        from ascend_opcheck.convert.case_file import convert

        conversion = convert(path, operator, product or DEFAULT_PRODUCT)
        lines, account = conversion.lines(), conversion.account()
    # A bare word is an operator, whatever else of that name lies here, unless that is a project.
    elif op or os.path.isdir(path / "op_host") or re.search(r"[./]", target):
        from ascend_opcheck.report.kernel_starter import kernel_starter
        from ascend_opcheck.report.project_starter import project_starter

        starter = project_starter if os.path.isdir(path) else kernel_starter
        lines = starter(path, operator, product)
    else:
        lines = starter_lines(operator_named(target), product or DEFAULT_PRODUCT)
    print_lines(map(Verbatim, with_comments_wrapped(lines)))
    print_to_stderr(account)


@click.command(short_help="Explain a rule, a fault or an assumption.")
@click.argument("code", required=False, shell_complete=completing(_codes))
@format_option
def explain(code: str | None, output_format: str) -> None:
    """Explain a device rule, a fault or an assumption; with no CODE, list them."""
    from ascend_opcheck.report.topics import index_lines, topic_lines, topic_named, topics

    if output_format == "json":
        _print_json(dict([topic_named(code)]) if code else topics())
    else:
        layout = terminal_layout()
        print_lines(topic_lines(*topic_named(code), layout) if code else index_lines(layout))


@click.command()
def schema() -> None:
    """Print the JSON Schema of case files."""
    from ascend_opcheck.cases.file.keys import json_schema

    _print_json(json_schema())


@click.command()
@click.argument("shell", type=click.Choice(["bash", "zsh", "fish"]))
@click.pass_context
def completion(context: click.Context, shell: str) -> None:
    """Print a completion script: eval "$(opcheck completion bash)"."""
    from click.shell_completion import get_completion_class

    script = get_completion_class(shell)
    assert script
    write_stdout(
        script(context.find_root().command, {}, "opcheck", "_OPCHECK_COMPLETE").source() + "\n"
    )


COMMANDS = (list_operators, new, explain, schema, completion)
