"""A real device, judged by the files that it left in a tree of goldens."""

from __future__ import annotations

import os
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

from ascend_opcheck.cases.expected import Expected, Golden
from ascend_opcheck.cases.layout import device_path, golden_path
from ascend_opcheck.device.rules import Notice, Rule
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.golden.render import file_sha256, input_digests
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.subjects.stale_outputs import older_than_inputs
from ascend_opcheck.subjects.subject import (
    DeviceSubject,
    Notices,
    Outcome,
    Output,
    Parts,
    WorkOptions,
)
from ascend_opcheck.tensorfiles import RawFile, open_tensor


class Dumps(DeviceSubject):
    def __init__(self, tree: Path, file_names: Mapping[Path, str]) -> None:
        """`file_names` has the name of each case file's folder, by the file's real path."""
        if not tree.is_dir():
            raise OpcheckError(
                "--dumps needs a folder",
                "name the tree that the device wrote into",
                Location(str(tree)),
            )
        self._tree = tree
        self._file_names = file_names

    @contextmanager
    def run(self, expected: Expected, options: WorkOptions) -> Iterator[Parts]:
        folder = self._tree / self._file_names[expected.case.real_file] / expected.case.id
        if not folder.is_dir():
            yield Parts.whole(Outcome({}, Notices(failure=self._no_folder(folder, expected))))
            return
        notices = Notices()
        digests = input_digests(expected)
        if absent := _check_inputs(digests, folder):
            notices.notes.append(
                f"these inputs are missing, so they were not checked: {', '.join(absent)}"
            )
        names = list(expected.goldens)
        outputs = [device_path(expected.case, name, names) for name in names]
        for file in older_than_inputs(folder, outputs, digests):
            rule, message = Rule.STALE_OUTPUT, f"{file} is older than its inputs"
            notices.warnings[Notice(rule.code, message, rule.fix, expected.case.location)] = None
        yield Parts.whole(Outcome(read_outputs(expected, folder, notices), notices))

    def _no_folder(self, tried: Path, expected: Expected) -> str:
        case, names = expected.case, list(expected.goldens)
        wanted = device_path(case, names[0], names) if names else "the output"
        message = f"{wanted} is missing, as there is no folder {tried}"
        for other, name in self._file_names.items():
            if name == case.file.stem and other != case.real_file:
                return f"{message}; {self._tree / name} belongs to {other}"
        for above in self._tree.resolve().parents[:2]:
            if (above / case.file.stem / case.id).is_dir():
                return f"{message}; try --dumps {os.path.relpath(above)}"
        return message


def _check_inputs(digests: Mapping[str, str], folder: Path) -> list[str]:
    """Refuse an input that is not the case's, and return the paths of those that are absent."""
    absent = []
    for path, sha256 in digests.items():
        found = file_sha256(folder / path)
        if found is None:
            absent.append(path)
        elif found != sha256:
            # The files cannot tell whether it changed before the device read it, or after.
            raise OpcheckError(
                "this is not the case's input, so the dump beside it is from other data, "
                "or the device wrote over its input",
                "write the goldens again with `opcheck golden`, and rerun the device on them",
                Location(str(folder / path)),
            )
    return absent


def read_outputs(expected: Expected, folder: Path, notices: Notices) -> dict[str, Output]:
    """The files that a device wrote. The first that is missing or misfits fails the case."""
    outputs = {}
    for name, golden in expected.goldens.items():
        path = device_path(expected.case, name, list(expected.goldens))
        golden_file = folder / golden_path(name, list(expected.goldens))
        try:
            if os.path.realpath(folder / path) == os.path.realpath(golden_file):
                raise _UnusableOutput(f"{path} is a link to the golden, not a device's result")
            outputs[name] = Output(_open_output(folder, path, golden))
        except _UnusableOutput as unusable:
            notices.failure = notices.failure or str(unusable)
    return outputs


class _UnusableOutput(Exception):
    """The device's fault, not the user's: it fails one case, and the run goes on."""


def _open_output(folder: Path, path: str, golden: Golden) -> Source:
    file, dtype, count = folder / path, golden.source.dtype, golden.source.count
    if not file.is_file():
        raise _UnusableOutput(f"{path} is missing")
    size, wanted = file.stat().st_size, count * dtype.size
    try:
        source = RawFile(file, dtype) if size == wanted else open_tensor(file, dtype=dtype)
        if source.count == count:
            return source
        why = f"it holds {source.count}"
    except OpcheckError as error:
        why = error.cause
    sizes = f"{size} bytes, where {count} {dtype} elements take {wanted}"
    raise _UnusableOutput(f"{path} is {'short' if size < wanted else 'long'}: {sizes}; {why}")
