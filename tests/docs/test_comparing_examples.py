"""The terminal sessions on the pages about comparing show what the commands really print."""

import re
import shutil
from pathlib import Path

import numpy as np
import pytest


def product_in_half(a, b, step):
    """A matrix product whose running sum is rounded to half after every `step` terms."""
    total = np.zeros((len(a), b.shape[1]), np.float16)
    for start in range(0, len(b), step):
        total = (total + a[:, start : start + step] @ b[start : start + step]).astype(np.float16)
    return total


def write_files():
    golden = np.linspace(1, 2, 200).astype(np.float16)
    golden.tofile("golden.bin")
    np.where(np.arange(200) < 128, golden, np.float16(0)).tofile("output.bin")

    random = np.random.default_rng(1)
    a, b = (
        random.uniform(-1, 1, shape).astype(np.float16).astype(np.float64)
        for shape in ((64, 256), (256, 64))
    )
    np.save("golden.npy", a @ b)
    np.save("npu.npy", product_in_half(a, b, 128))
    np.save("cpu.npy", product_in_half(a, b, 64))


@pytest.mark.parametrize("page", ["comparing.md", "dumps.md", "diagnosis.md"])
def test_the_sessions_are_real(opcheck, monkeypatch, repo, page):
    monkeypatch.setenv("COLUMNS", "80")
    text = (repo / "docs" / page).read_text(encoding="utf-8")
    write_files()
    Path("cases").mkdir()
    shutil.copy(repo / "cases" / "worked_examples.yaml", "cases")
    if record := re.search(r"```text\n(\[AIV.*?)```", text, re.DOTALL):
        Path("run.log").write_text(record[1] + record[1].replace("Block 0", "Block 1"))

    sessions = re.findall(r"```console\n\$ opcheck (.*?)\n(.*?)```", text, re.DOTALL)
    assert sessions
    for command, shown in sessions:
        printed = opcheck(*command.split()).out
        for excerpt in shown.split("...\n"):
            assert excerpt in printed
