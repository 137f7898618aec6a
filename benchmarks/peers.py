"""The scripts that people use today, one per job: `python peers.py NAME ARGUMENT...`."""

from __future__ import annotations

import sys
from pathlib import Path

import numpy as np


def max_ulp(dtype: str, actual: str, expected: str) -> None:
    np.testing.assert_array_max_ulp(np.fromfile(actual, dtype), np.fromfile(expected, dtype), 1)


def isclose(dtype: str, actual: str, expected: str) -> None:
    close = np.isclose(np.fromfile(actual, dtype), np.fromfile(expected, dtype), 1e-3, 1e-5, True)
    sys.exit(not close.all())


def torch_close(dtype: str, actual: str, expected: str) -> None:
    import torch

    torch.testing.assert_close(
        *(torch.from_numpy(np.fromfile(path, dtype)) for path in (actual, expected))
    )


def gen_data(dtype: str, count: str, folder: str) -> None:
    values = np.random.default_rng(0).uniform(-100, 100, int(count)).astype(dtype)
    Path(folder).mkdir()
    values.tofile(Path(folder, "input.bin"))
    np.floor(values).tofile(Path(folder, "golden.bin"))


def floor_loop(count: str, chunk: str) -> None:
    step = int(chunk)
    with np.errstate(invalid="ignore"):
        for start in range(0, int(count), step):
            np.floor(np.arange(start, start + step, dtype=np.uint32).view(np.float32))


def torch_host() -> None:
    """A host program for `--exec`, which does what `--call torch:add --torch cpu` does."""
    import torch

    first, second = (
        torch.from_numpy(np.fromfile(f"input/input_{name}.bin", np.float32))
        for name in ("src0", "src1")
    )
    torch.add(first, second).numpy().tofile("output/output.bin")


def near_pair(dtype: str, count: str, actual: str, expected: str) -> None:
    """Not a peer: it makes the files, with two thirds of the elements off by 1 ULP."""
    random, step = np.random.default_rng(0), 1 << 22
    with Path(actual).open("wb") as first, Path(expected).open("wb") as second:
        for _ in range(int(count) // step):
            values = random.uniform(-100, 100, step).astype(dtype)
            values[values == 0] = 1
            bits = values.view(f"i{values.itemsize}")
            (bits + random.integers(-1, 2, step, bits.dtype)).tofile(first)
            bits.tofile(second)


if __name__ == "__main__":
    globals()[sys.argv[1]](*sys.argv[2:])
