"""A case to its files and its manifest entry."""

from __future__ import annotations

import hashlib
import json
from contextlib import ExitStack
from pathlib import Path
from typing import BinaryIO

import numpy as np

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.evaluate import evaluate
from ascend_opcheck.cases.evaluation import Evaluation, WorkOptions
from ascend_opcheck.cases.layout import check_paths, device_path, golden_path, input_path
from ascend_opcheck.errors import file_error
from ascend_opcheck.golden.manifest import Entry, FileEntry
from ascend_opcheck.numerics.dtypes import Bits
from ascend_opcheck.numerics.sources import Source

_CHUNK = 1 << 16


class _Files:
    """Hashes each file as it grows, and writes it too if there is a folder."""

    def __init__(self, folder: Path | None, stack: ExitStack) -> None:
        self._folder = folder
        self._stack = stack
        self._streams: dict[str, BinaryIO] = {}
        self._hashes: dict[str, hashlib._Hash] = {}
        self._done: dict[str, int] = {}

    def append(self, path: str, bits: Bits) -> None:
        if path not in self._hashes:
            self._hashes[path], self._done[path] = hashlib.sha256(), 0
            if self._folder:
                (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
                self._streams[path] = self._stack.enter_context((self._folder / path).open("xb"))
        data = np.ascontiguousarray(bits).data
        self._hashes[path].update(data)
        self._done[path] += bits.size
        if self._folder:
            self._streams[path].write(data)

    def finish(self, path: str, source: Source) -> str:
        """Add what the evaluation did not stream, and return the SHA-256."""
        self.append(path, np.empty(0, np.uint8))
        for start in range(self._done[path], source.count, _CHUNK):
            self.append(path, source.read(start, min(start + _CHUNK, source.count)))
        return self._hashes[path].hexdigest()


def render(case: Case, folder: Path | None, effort: WorkOptions) -> tuple[Evaluation, Entry | None]:
    """The entry is None if the case fails on the model. With no folder, nothing is written."""
    try:
        with ExitStack() as stack:
            files = _Files(folder, stack)

            def sink(name: str, is_golden: bool, bits: Bits) -> None:
                outputs = case.outputs or ()
                files.append(
                    golden_path(name, outputs) if is_golden else input_path(case, name, outputs),
                    bits,
                )

            evaluation = evaluate(case, effort, sink)
            return evaluation, _entry(evaluation, files) if evaluation.failure is None else None
    except OSError as error:
        raise file_error(error, error.filename or folder, "write") from None


def _entry(evaluation: Evaluation, files: _Files) -> Entry:
    case, outputs = evaluation.case, list(evaluation.goldens)
    check_paths(case, outputs)
    entries = {}
    for name, source in evaluation.inputs.items():
        path, tensor = input_path(case, name, outputs), case.tensors[name]
        entries[path] = FileEntry(
            "input",
            name,
            tensor.dtype.name,
            tensor.shape,
            files.finish(path, source),
            packed=tensor.is_packed,
        )
    for path, source in case.extra_files.items():
        entries[path] = FileEntry(
            "extra", path, source.dtype.name, (source.count,), files.finish(path, source)
        )
    for name, golden in evaluation.goldens.items():
        path, tensor = golden_path(name, outputs), case.tensors[name]
        entries[path] = FileEntry(
            "golden",
            name,
            tensor.dtype.name,
            tensor.shape,
            files.finish(path, golden.source),
            golden.judged.ranges,
            golden.packed,
            device_path(case, name, outputs),
        )
    return Entry(
        case.operator.name if case.operator else None,
        json.loads(json.dumps(case.settings.as_dict(), default=str), parse_constant=str),
        dict(sorted(evaluation.assumptions.items())),
        evaluation.tolerance.as_dict(),
        entries,
    )


def file_sha256(path: Path) -> str | None:
    """None if there is no such file."""
    digest = hashlib.sha256()
    try:
        with path.open("rb", buffering=0) as file:
            while chunk := file.read(1 << 18):
                digest.update(chunk)
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except OSError as error:
        raise file_error(error, path) from None
    return digest.hexdigest()
