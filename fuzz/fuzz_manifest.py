"""Fuzzes the manifest reader with atheris, through `golden --check` and `compare`.

python fuzz/fuzz_manifest.py -max_total_time=120
"""

import io
import json
import os
import sys
import tempfile
from contextlib import redirect_stderr, redirect_stdout
from pathlib import Path

import atheris

sys.path.insert(0, str(Path(__file__).resolve().parents[1] / "tests" / "golden"))

import golden_samples as samples

with atheris.instrument_imports(include=["ascend_opcheck.golden", "ascend_opcheck.commands"]):
    from ascend_opcheck.cli.entry import run
    from ascend_opcheck.commands import compare_folders, golden  # noqa: F401
    from ascend_opcheck.golden import lookup  # noqa: F401 (the lazy imports need instrumenting)


def quietly(*arguments: object) -> int:
    with redirect_stdout(io.TextIOWrapper(io.BytesIO(), "utf-8")), redirect_stderr(io.StringIO()):
        return run([str(argument) for argument in arguments])


def exercise(specimens: list[samples.Specimen], data: bytes) -> None:
    """Most byte edits break the JSON, so other inputs choose edits to its values instead."""
    specimen = specimens[data[0] % len(specimens) if data else 0]
    if data[1:2] != b"{":
        choices = atheris.FuzzedDataProvider(data[1:])
        specimen.exercise(
            samples.mutated(specimen.manifest, lambda n: choices.ConsumeIntInRange(0, n - 1))
        )
    else:
        specimen.exercise(data[1:])


def main() -> None:
    os.environ["OPCHECK_DEBUG"] = "1"  # An internal error raises.
    folder = Path(tempfile.mkdtemp(prefix="fuzz-manifest-"))
    ids = (samples.INF, samples.WHERE, samples.MASK, samples.FLOOR, samples.TWO)
    specimens = [samples.Specimen(folder / case_id, case_id, quietly) for case_id in ids]
    for index, specimen in enumerate(specimens):
        text = json.dumps(specimen.manifest).encode()
        samples.put(folder / "corpus" / f"text{index}", bytes([index]) + text)
        samples.put(folder / "corpus" / f"edits{index}", bytes(range(index, index + 16)))
    options = [f"-artifact_prefix={folder}/", "-timeout=10", *sys.argv[1:]]
    atheris.Setup(
        [sys.argv[0], str(folder / "corpus"), *options], lambda data: exercise(specimens, data)
    )
    atheris.Fuzz()


if __name__ == "__main__":
    main()
