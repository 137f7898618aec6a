"""Telling a device's output from one that an earlier round left in the same folder."""

from __future__ import annotations

from collections.abc import Iterable
from pathlib import Path

from ascend_opcheck.golden.manifest import ManifestEntry


def stale_outputs(folder: Path, entry: ManifestEntry) -> list[Path]:
    """As `older_than_inputs`, for the files that a case's entry lists."""
    outputs = [file.device_path for file in entry.files.values() if file.device_path]
    inputs = [path for path, file in entry.files.items() if file.role != "golden"]
    return older_than_inputs(folder, outputs, inputs)


def older_than_inputs(folder: Path, outputs: Iterable[str], inputs: Iterable[str]) -> list[Path]:
    """Paths are relative to the case's folder. A file that is not there has no age."""
    input_files = [folder / path for path in inputs]
    written = [file.stat().st_mtime_ns for file in input_files if file.is_file()]
    if not written:
        return []
    output_files = [folder / path for path in outputs]
    return [
        file for file in output_files if file.is_file() and file.stat().st_mtime_ns < max(written)
    ]
