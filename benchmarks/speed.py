"""opcheck and its peers side by side, as whole processes on the same files.

    python benchmarks/speed.py [--runs N] [--only TEXT]

It needs about 8 GiB of scratch space, and prints the table of docs/performance.md.
"""

from __future__ import annotations

import argparse
import importlib.util
import os
import shlex
import shutil
import statistics
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from pathlib import Path

from tabulate import tabulate

HERE = Path(__file__).resolve().parent
OPCHECK = [sys.executable, "-m", "ascend_opcheck"]
PEERS = [sys.executable, str(HERE / "peers.py")]
COUNT = 1 << 26
TYPES = {"float": "float32", "half": "float16"}


@dataclass(frozen=True)
class Job:
    name: str
    prepare: Callable[[], object]
    ours: list[str]
    peers: dict[str, list[str]]
    cases: int = 0


def run_once(command: list[str]) -> tuple[float, float]:
    """Seconds, and the peak resident MiB of the largest process that the command started."""
    shutil.rmtree("out", ignore_errors=True)
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode:
        sys.exit(f"{' '.join(command)} exited with {process.returncode}")
    return seconds, usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)


def make_pair(dtype: str, count: int) -> None:
    subprocess.run([*PEERS, "near_pair", dtype, str(count), "a.bin", "b.bin"], check=True)


def make_identical(size: int) -> None:
    block = os.urandom(1 << 20)
    for name in ("a.bin", "b.bin"):
        with Path(name).open("wb") as file:
            file.writelines(block for _ in range(size >> 20))


def write_case(text: str) -> Callable[[], object]:
    return lambda: Path("case.yaml").write_text(text)


def jobs() -> Iterator[Job]:
    for name, dtype in TYPES.items():
        files = [dtype, "a.bin", "b.bin"]
        peers = {
            "assert_array_max_ulp": [*PEERS, "max_ulp", *files],
            "fromfile, isclose": [*PEERS, "isclose", *files],
        }
        if importlib.util.find_spec("torch"):
            peers["torch assert_close"] = [*PEERS, "torch_close", *files]
        compare = [*OPCHECK, "compare", "a.bin", "b.bin", "--dtype", name, "--ulp", "1"]
        yield Job(
            f"compare --ulp 1, {name}", lambda dtype=dtype: make_pair(dtype, COUNT), compare, peers
        )
    compare = [*OPCHECK, "compare", "a.bin", "b.bin", "--dtype", "float"]
    yield Job(
        "compare --ulp 1, float, 10x the size",
        lambda: make_pair("float32", 10 * COUNT),
        [*compare, "--ulp", "1"],
        {},
    )
    yield Job(
        "compare, identical 2 GiB",
        lambda: make_identical(2 << 30),
        compare,
        {"cmp": ["cmp", "a.bin", "b.bin"]},
    )

    floor = "op: Truncate\nround_mode: floor\n"
    golden = [*OPCHECK, "golden", "case.yaml", "-o", "out"]
    for name, dtype in TYPES.items():
        case = write_case(
            f"{floor}dtype: {name}\ncount: {COUNT}\ninputs: {{src: {{uniform: [-100, 100]}}}}"
        )
        yield Job(
            f"golden, floor, {name}",
            case,
            golden,
            {"uniform, floor, tofile": [*PEERS, "gen_data", dtype, str(COUNT), "out"]},
        )
    yield Job(
        "golden, floor, half, 10x the size",
        write_case(f"{floor}dtype: half\ncount: {10 * COUNT}"),
        golden,
        {},
    )

    run = [*OPCHECK, "run", "case.yaml"]
    sweep = write_case(f"{floor}dtype: float\ninputs: {{src: exhaustive}}")
    yield Job(
        "run, floor on all 2^32 floats",
        sweep,
        run,
        {
            f"arange, view, floor by 2^{power}": [
                *PEERS,
                "floor_loop",
                str(1 << 32),
                str(1 << power),
            ]
            for power in (24, 20, 15)
        },
    )
    isinf = [*OPCHECK, "run", str(HERE.parent / "cases" / "isinf.yaml")]
    yield Job(
        "run cases/isinf.yaml",
        lambda: None,
        isinf,
        {"import numpy": [sys.executable, "-c", "import numpy"]},
    )
    if importlib.util.find_spec("torch"):
        yield Job(
            "run --call, 12 tiny torch cases",
            write_case(f"op: Add\ndtype: float\ncount: {list(range(101, 113))}"),
            [*run, "--call", "torch:add", "--torch", "cpu"],
            {"run --exec": [*run, "--exec", shlex.join([*PEERS, "torch_host"])]},
        )
    for cases in (1000, 10000):
        listed = "".join(
            f"- {{name: c{n}, seed: {n}, count: {1 + n % 300}}}\n" for n in range(cases)
        )
        yield Job(
            f"run, {cases:,} small cases",
            write_case(f"op: Add\ndtype: half\ncases:\n{listed}"),
            run,
            {},
            cases,
        )


def measure(job: Job, runs: int) -> Iterator[list[str]]:
    job.prepare()
    os.sync()
    commands = {"": job.ours, **job.peers}
    # Taking turns spreads any drift of the machine over all of them.
    rounds = [[run_once(command) for command in commands.values()] for _ in range(runs)]
    (seconds, memory), *others = (
        (statistics.median(time for time, _ in results), max(peak for _, peak in results))
        for results in zip(*rounds, strict=True)
    )
    ours = [job.name, f"{seconds:.2f} s", f"{memory:.0f} MiB"]
    if not others:
        yield [*ours, "", "", "", f"{job.cases / seconds:,.0f} cases/s" if job.cases else ""]
    for peer, (their_seconds, their_memory) in zip(job.peers, others, strict=True):
        ratio = their_seconds / seconds
        verdict = f"{ratio:.1f}x faster" if ratio >= 1 else f"{1 / ratio:.2f}x its time"
        yield [*ours, peer, f"{their_seconds:.2f} s", f"{their_memory:.0f} MiB", verdict]
        ours = ["", "", ""]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=3, help="the median of this many runs")
    parser.add_argument("--only", default="", help="only the jobs whose name contains this")
    arguments = parser.parse_args()
    with tempfile.TemporaryDirectory() as folder:
        os.chdir(folder)
        rows = [
            row
            for job in jobs()
            if arguments.only in job.name
            for row in measure(job, arguments.runs)
        ]
    print(
        tabulate(
            rows, ["Job", "opcheck", "Peak", "Peer", "Its time", "Its peak", "opcheck is"], "github"
        )
    )


if __name__ == "__main__":
    main()
