import os
import sys

# `python -m` puts the current folder first on the import path, where a user's select.py or
# signal.py would stand in for the standard library's. The `opcheck` script does not.
if os.path.isdir(sys.path[0]) and os.path.samefile(sys.path[0], os.curdir):  # noqa: PTH121
    del sys.path[0]

from ascend_opcheck.cli import main

main()
