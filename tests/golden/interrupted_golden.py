"""Runs `opcheck golden` with a fault at each of its file-system steps in turn.

usage: interrupted_golden.py kill|interrupt|full exchange|renames START OUT

Each run is a fork, on its own copy of the folder START, which it leaves as OUT/<step>.
"""

import errno
import itertools
import json
import os
import shutil
import signal
import sys
from pathlib import Path

from ascend_opcheck.cli.entry import run
from ascend_opcheck.golden import swap

NEED_ROOM = {"open", "os.mkdir", "os.rename", "exchange"}
CHANGES = NEED_ROOM | {"os.link", "os.remove", "os.rmdir", "os.chmod"}


def faulty_run(fault, step):
    steps = itertools.count()

    def hook(event, arguments):
        if event not in (NEED_ROOM if fault == "full" else CHANGES):
            return
        if event == "open" and not arguments[2] & os.O_CREAT:
            return
        if event == "os.mkdir" and os.path.isdir(arguments[0]):
            return
        if next(steps) != step:
            return
        if fault == "full":
            raise OSError(errno.ENOSPC, os.strerror(errno.ENOSPC), str(arguments[0]))
        signal.raise_signal(signal.SIGKILL if fault == "kill" else signal.SIGINT)

    sys.addaudithook(hook)
    code = run(["golden", "a.yaml"])
    return code if next(steps) > step else 99


def main(fault, path, start, out):
    def exchange(first, second, real=swap._exchange):
        sys.audit("exchange", first)
        return path == "exchange" and real(first, second)

    swap._exchange = exchange
    signal.signal(signal.SIGINT, signal.default_int_handler)
    run(["golden", f"{start}/a.yaml", "-o", f"{out}/warm"])  # The forks need import nothing.
    codes = []
    for step in itertools.count():
        folder = shutil.copytree(start, Path(out, str(step)))
        sys.stdout.flush()
        if (child := os.fork()) == 0:
            os.chdir(folder)
            os._exit(faulty_run(fault, step))
        code = os.waitstatus_to_exitcode(os.waitpid(child, 0)[1])
        if code == 99:
            break
        codes.append(code)
    print(json.dumps(codes))


if __name__ == "__main__":
    main(*sys.argv[1:])
