"""A case to its files and its manifest entry."""

from __future__ import annotations

import hashlib
import json
import math
from collections.abc import Callable, Iterable, Iterator
from contextlib import ExitStack, contextmanager
from pathlib import Path
from typing import BinaryIO, NamedTuple

import numpy as np

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.expected import Expected
from ascend_opcheck.cases.layout import check_paths, device_path, golden_path, input_path
from ascend_opcheck.comparison.tolerance import EXACT
from ascend_opcheck.errors import file_error
from ascend_opcheck.golden.manifest import FileEntry, ManifestEntry
from ascend_opcheck.numerics.dtypes import Bits
from ascend_opcheck.numerics.sources import Source

_CHUNK = 1 << 16


class Piece(NamedTuple):
    """The next elements of a tensor's input file, or of its golden."""

    tensor: str
    is_golden: bool
    bits: Bits


@contextmanager
def case_files(case: Case, folder: Path | None) -> Iterator[CaseFiles]:
    """With no folder, the files are only hashed."""
    try:
        with ExitStack() as stack:
            yield CaseFiles(case, folder, stack)
    except OSError as error:
        raise file_error(error, error.filename or folder, "write") from None


def input_digests(expected: Expected) -> dict[str, str]:
    """The SHA-256 of each file that a device is given, by its path in the case's folder."""
    with case_files(expected.case, None) as files:
        return {path: file.sha256 for path, file in files.finish_inputs(expected).items()}


class CaseFiles:
    """Hashes each file as it grows, and writes it too if there is a folder."""

    def __init__(self, case: Case, folder: Path | None, stack: ExitStack) -> None:
        self._case = case
        self._folder = folder
        self._stack = stack
        self._streams: dict[str, BinaryIO] = {}
        self._hashes: dict[str, hashlib._Hash] = {}
        self._elements: dict[str, int] = {}

    def add(self, pieces: Iterable[Piece]) -> None:
        outputs = self._case.outputs or ()
        for name, is_golden, bits in pieces:
            if is_golden:
                self._append(golden_path(name, outputs), bits)
            else:
                self._append(input_path(self._case, name, outputs), bits)

    def finish(self, expected: Expected) -> ManifestEntry:
        """Complete every file, and describe them for the manifest."""
        case, outputs = expected.case, list(expected.goldens)
        check_paths(case, outputs)
        entries = self.finish_inputs(expected)
        # The first output's tolerance stands for the case, and only a golden that differs has one.
        shared = expected.tolerances[outputs[0]] if outputs else case.tolerance or EXACT
        for name, golden in expected.goldens.items():
            path, tensor = golden_path(name, outputs), case.tensors[name]
            own = expected.tolerances[name]
            entries[path] = FileEntry(
                "golden",
                name,
                tensor.dtype.name,
                tensor.shape,
                self._complete(path, golden.source, tensor.shape),
                golden.judged.ranges,
                golden.packed,
                device_path(case, name, outputs),
                None if own == shared else own.as_dict(),
            )
        return ManifestEntry(
            case.operator.name if case.operator else None,
            json.loads(json.dumps(case.settings.as_dict(), default=str), parse_constant=str),
            dict(sorted(expected.assumptions.items())),
            shared.as_dict(),
            entries,
        )

    def finish_inputs(self, expected: Expected) -> dict[str, FileEntry]:
        case, entries = expected.case, {}
        for name, source in expected.inputs.items():
            path, tensor = input_path(case, name, list(expected.goldens)), case.tensors[name]
            sha256 = self._complete(path, source, tensor.shape)
            entries[path] = FileEntry(
                "input", name, tensor.dtype.name, tensor.shape, sha256, packed=tensor.is_packed
            )
        for path, source in case.extra_files.items():
            sha256 = self._complete(path, source, (source.count,))
            entries[path] = FileEntry("extra", path, source.dtype.name, (source.count,), sha256)
        return entries

    def _complete(self, path: str, source: Source, shape: tuple[int, ...]) -> str:
        """Add what did not come as pieces, and return the SHA-256."""
        self._append(path, np.empty(0, np.uint8))
        for start in range(self._elements[path], source.count, _CHUNK):
            self._append(path, source.read(start, min(start + _CHUNK, source.count)))
        if self._elements[path] != math.prod(shape):
            raise ValueError(f"{path} has {self._elements[path]} elements, but the shape {shape}")
        return self._hashes[path].hexdigest()

    def _append(self, path: str, bits: Bits) -> None:
        if path not in self._hashes:
            self._hashes[path], self._elements[path] = hashlib.sha256(), 0
            if self._folder:
                (self._folder / path).parent.mkdir(parents=True, exist_ok=True)
                self._streams[path] = self._stack.enter_context((self._folder / path).open("xb"))
        data = np.ascontiguousarray(bits).data
        self._hashes[path].update(data)
        self._elements[path] += bits.size
        if self._folder:
            self._streams[path].write(data)


def file_sha256(path: Path, between_chunks: Callable[[], None] = lambda: None) -> str | None:
    """None if there is no such file."""
    digest = hashlib.sha256()
    try:
        with path.open("rb", buffering=0) as file:
            while chunk := file.read(1 << 18):
                digest.update(chunk)
                between_chunks()
    except (FileNotFoundError, NotADirectoryError, IsADirectoryError):
        return None
    except OSError as error:
        raise file_error(error, path) from None
    return digest.hexdigest()
