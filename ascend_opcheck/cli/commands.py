"""The `opcheck` command group."""

from __future__ import annotations

import click

from ascend_opcheck.cli import case_commands, file_commands, launch_command, reference_commands
from ascend_opcheck.version import __version__


@click.group(context_settings={"help_option_names": ["-h", "--help"], "max_content_width": 100})
@click.version_option(__version__, message="%(prog)s %(version)s")
def opcheck() -> None:
    """Test Ascend C operators: run cases on a device model, write goldens and judge dumps.

    Start with `opcheck new IsInf > a.yaml && opcheck run a.yaml`.

    Exit codes: 0 passed, 1 failed, 2 could not be judged.
    """


for _module in (case_commands, launch_command, file_commands, reference_commands):
    for _command in _module.COMMANDS:
        opcheck.add_command(_command)
