"""opcheck and its peers side by side, as whole processes on the same files.

    python benchmarks/speed.py [--runs N] [--only TEXT]

It needs about 8 GiB of scratch space, and prints the table of docs/performance.md.
"""

from __future__ import annotations

import argparse
import importlib.util
import json
import os
import shlex
import shutil
import subprocess
import sys
import tempfile
import time
from collections.abc import Callable, Iterator
from dataclasses import dataclass
from functools import partial
from pathlib import Path

from tabulate import tabulate

HERE = Path(__file__).resolve().parent
OPCHECK = [sys.executable, "-m", "ascend_opcheck"]
PEERS = [sys.executable, str(HERE / "peers.py")]
IMPORT_NUMPY = {"import numpy": [sys.executable, "-c", "import numpy"]}
COUNT = 1 << 26
TYPES = {"float": "float32", "half": "float16"}


@dataclass(frozen=True)
class Job:
    name: str
    prepare: Callable[[], object]
    ours: list[str]
    peers: dict[str, list[str]]
    rate: Callable[[float], str] = lambda seconds: ""
    """What to show in place of a ratio, for a job without peers."""
    exit_code: int = 0
    """What `ours` must end with."""


@dataclass(frozen=True)
class Usage:
    seconds: float
    cpu_seconds: float
    """Of the command and all its children. A busy machine changes it less than the time."""
    peak_mib: float
    """Of the largest process that the command started."""

    def cells(self) -> list[str]:
        return [f"{self.seconds:.2f} s", f"{self.cpu_seconds:.2f} s", f"{self.peak_mib:.0f} MiB"]


def run_once(command: list[str], exit_code: int = 0) -> Usage:
    shutil.rmtree("out", ignore_errors=True)
    started = time.perf_counter()
    process = subprocess.Popen(command, stdout=subprocess.DEVNULL)
    _, status, usage = os.wait4(process.pid, 0)
    seconds = time.perf_counter() - started
    process.returncode = os.waitstatus_to_exitcode(status)
    if process.returncode != exit_code:
        sys.exit(f"{' '.join(command)} exited with {process.returncode}")
    peak_mib = usage.ru_maxrss / (2**20 if sys.platform == "darwin" else 2**10)
    return Usage(seconds, usage.ru_utime + usage.ru_stime, peak_mib)


def fastest_run(command: list[str], exit_code: int, runs: int) -> Usage:
    """The runs follow each other closely, so that each finds the memory that the last one freed.

    A virtual machine gives idle memory back to its host. Getting that again can make a peer that
    needs a gigabyte several times slower, which would flatter opcheck.
    """
    return min((run_once(command, exit_code) for _ in range(runs)), key=lambda run: run.seconds)


def make_pair(dtype: str, count: int) -> None:
    subprocess.run([*PEERS, "near_pair", dtype, str(count), "a.bin", "b.bin"], check=True)


def make_identical(size: int) -> None:
    block = os.urandom(1 << 20)
    for name in ("a.bin", "b.bin"):
        with Path(name).open("wb") as file:
            file.writelines(block for _ in range(size >> 20))


def write_case(text: str) -> Callable[[], object]:
    return lambda: Path("case.yaml").write_text(text)


def kernel_jobs() -> Iterator[Job]:
    """The example add, in tiles of 2,048 on 8 cores. A kernel's checks are always on."""

    def write_add_case(count: int) -> None:
        kernel = {
            "file": str(HERE.parent / "examples" / "kernels" / "add.cpp"),
            "entry": "add_tiles<T>",
            "blocks": 8,
            "args": ["src0", "src1", "dst", "count"],
        }
        case = {"op": "Add", "product": "atlas-a2", "dtype": "float", "count": count}
        Path("case.yaml").write_text(json.dumps({**case, "kernel": kernel}))

    def run_with_cache(folder: str) -> list[str]:
        return ["env", f"OPCHECK_CACHE={folder}", *OPCHECK, "run", "case.yaml", "--strict"]

    def warm_up(count: int) -> None:
        write_add_case(1)
        run_once(run_with_cache("cache"))
        write_add_case(count)

    warm = run_with_cache("cache")
    yield Job("kernel, 8-core add of 2^22", lambda: warm_up(1 << 22), warm, IMPORT_NUMPY)
    yield Job("kernel, 10x the tiles", lambda: warm_up(10 << 22), warm, {})
    yield Job("kernel, add of 1,000", lambda: warm_up(1000), warm, {})
    # `out` is removed before each run.
    cold = run_with_cache("out")
    yield Job("kernel, add of 1,000, empty cache", lambda: write_add_case(1000), cold, {})


def register_jobs() -> Iterator[Job]:
    """One add kernel, in a vector function and in its tensor form."""

    def run_form(name: str) -> list[str]:
        return ["env", "OPCHECK_CACHE=cache", *OPCHECK, "run", f"{name}.yaml"]

    def prepare(count: int) -> None:
        for in_registers, name in enumerate(("tensors", "registers")):
            kernel = {
                "file": str(HERE / "add_forms.cpp"),
                "blocks": 8,
                "args": ["src0", "src1", "dst", "count", in_registers],
            }
            case = {"op": "Add", "product": "atlas-350", "dtype": "float", "count": count}
            Path(f"{name}.yaml").write_text(json.dumps({**case, "kernel": kernel}))
        run_once(run_form("tensors"))

    peers = {"its tensor form": run_form("tensors")}
    for power in (20, 23):
        name = f"kernel, Reg add of 2^{power}"
        yield Job(name, partial(prepare, 1 << power), run_form("registers"), peers)


def small_call_jobs() -> Iterator[Job]:
    calls = 50_000
    script = [sys.executable, str(HERE / "small_calls.py")]
    for name, destination in {"out of place": "z", "in place": "x"}.items():
        yield Job(
            f"Device.run, {calls:,} Adds {name}",
            lambda: None,
            [*script, destination, str(calls)],
            {},
            lambda seconds: f"{seconds / calls * 1e6:.0f} µs a call",
        )


def failing_jobs() -> Iterator[Job]:
    """Adds of 1,000 to 3,100 halves. Each failure is diagnosed, and a Sub fits no known fault."""
    listed = "".join(f"- {{name: c{n}, seed: {n}, count: {1000 + 7 * n}}}\n" for n in range(300))

    def write_cases(name: str, keys: str = "") -> None:
        Path(f"{name}.yaml").write_text(f"op: Add\ndtype: half\n{keys}cases:\n{listed}")

    def write_programs() -> None:
        for call in ("Add", "Sub"):
            write_cases(call, f"program: {call}(dst, src0, src1, count);\n")

    def write_dumps() -> None:
        write_cases("case")
        for folder in ("right", "no_tail"):
            run_once([*OPCHECK, "golden", "case.yaml", "-o", folder])
            for golden in Path(folder).rglob("golden.bin"):
                data = golden.read_bytes()
                kept = len(data) if folder == "right" else (len(data) - 1) // 256 * 256
                golden.with_name("output.bin").write_bytes(data[:kept].ljust(len(data), b"\0"))

    run = [*OPCHECK, "run"]
    passing = {"300 that pass": [*run, "Add.yaml"]}
    yield Job("300 failing programs", write_programs, [*run, "Sub.yaml"], passing, exit_code=1)
    on_dumps = [*run, "case.yaml", "--dumps"]
    passing = {"300 that pass": [*on_dumps, "right"]}
    yield Job("300 failing dumps", write_dumps, [*on_dumps, "no_tail"], passing, exit_code=1)


def jobs() -> Iterator[Job]:
    yield from kernel_jobs()
    yield from register_jobs()
    yield from small_call_jobs()
    yield from failing_jobs()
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
    yield Job("run cases/isinf.yaml", lambda: None, isinf, IMPORT_NUMPY)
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
            lambda seconds, cases=cases: f"{cases / seconds:,.0f} cases/s",
        )


def measure(job: Job, runs: int) -> Iterator[list[str]]:
    job.prepare()
    os.sync()
    commands = [(job.ours, job.exit_code), *((peer, 0) for peer in job.peers.values())]
    ours, *others = (fastest_run(command, exit_code, runs) for command, exit_code in commands)
    cells = [job.name, *ours.cells()]
    if not others:
        yield [*cells, "", "", "", "", job.rate(ours.seconds)]
    for peer, theirs in zip(job.peers, others, strict=True):
        ratio = theirs.seconds / ours.seconds
        verdict = f"{ratio:.1f}x faster" if ratio >= 1 else f"{1 / ratio:.2f}x its time"
        yield [*cells, peer, *theirs.cells(), verdict]
        cells = ["", "", "", ""]


def main() -> None:
    parser = argparse.ArgumentParser(
        description=__doc__, formatter_class=argparse.RawTextHelpFormatter
    )
    parser.add_argument("--runs", type=int, default=5, help="the fastest of this many runs")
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
    headers = ["Job", "opcheck", "CPU", "Peak", "Peer", "Its time", "CPU", "Peak", "opcheck is"]
    print(tabulate(rows, headers, "github"))


if __name__ == "__main__":
    main()
