"""Host programs as shell scripts, which start far faster than Python ones."""

import shlex
import textwrap
from pathlib import Path

ANSWER = "cp output/golden.bin output/output.bin"
ONE_CASE = "{op: Add, dtype: half, count: 16}"
ONE_ID = "add-atlas-350-half-n16"
THREE_CASES = "{op: Add, dtype: half, count: [16, 32, 48]}"


def script(text, name="host.sh"):
    """Write it into the current folder, and return the command that starts it."""
    path = Path(name)
    path.parent.mkdir(exist_ok=True)
    path.write_text(f"#!/bin/sh\n{textwrap.dedent(text)}\n")
    path.chmod(0o755)
    return shlex.quote(f"./{name}")


def statuses(run):
    return [case["status"] for case in run.json["cases"]]
