"""Arguments in, exit code out."""

from ascend_opcheck.cli.entry import main

__all__ = ["main"]
