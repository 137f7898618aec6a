"""A real device, judged by running its host program in a folder of the case's files."""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Mapping
from contextlib import contextmanager
from pathlib import Path

import msgspec

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.expected import Expected
from ascend_opcheck.cases.layout import CASE_JSON
from ascend_opcheck.device.rules import Notice, Rule
from ascend_opcheck.errors import Location, OpcheckError, file_error
from ascend_opcheck.golden.manifest import ManifestEntry
from ascend_opcheck.golden.render import case_files, file_sha256
from ascend_opcheck.golden.store import check_room
from ascend_opcheck.numerics.modes import MODE_AXES
from ascend_opcheck.subjects.dumps import read_outputs
from ascend_opcheck.subjects.exec_process import Host
from ascend_opcheck.subjects.subject import DeviceSubject, Notices, Outcome, Parts, WorkOptions

_CASE_FORMAT = "opcheck-case"
# Only some cases set these, so the others must not inherit them from our own environment.
_OPTIONAL_VARIABLE = re.compile(
    "OPCHECK_(OP|SOURCES|MASK|SHAPE|INPUT_FAMILY|(PARAM|ASSUME|SHAPE|TOLERANCE)_.+|"
    f"{'|'.join(MODE_AXES).upper()})"
)


class HostProgram(DeviceSubject):
    def __init__(self, command: str, timeout: float, keep: Mapping[Path, Path] | None) -> None:
        """`keep` has the folder for each case file's runs, by the file's real path."""
        self._host = Host(command, timeout)
        self._keep = keep

    @contextmanager
    def run(self, expected: Expected, options: WorkOptions) -> Iterator[Parts]:
        """The judge uses the goldens as computed: the program could overwrite their files."""
        case = expected.case
        keep = None if self._keep is None else self._keep[case.real_file]
        with _fresh_folder(case, keep) as folder:
            with case_files(case, folder) as files:
                entry = files.finish(expected)
            _write_case_json(case, entry, folder)
            outputs = [file.device_path for file in entry.files.values() if file.device_path]
            for path in outputs:
                (folder / path).parent.mkdir(parents=True, exist_ok=True)
            ended = self._host.run(
                folder, _environment(case, entry), [CASE_JSON, *entry.files, *outputs]
            )
            notices = Notices(failure=ended.problem, stdout=ended.stdout, stderr=ended.stderr)
            if changed := _changed_inputs(expected, entry, folder, options):
                rule = Rule.INPUT_WRITTEN
                message = f"the host program changed or removed {', '.join(changed)}"
                notices.warnings[Notice(rule.code, message, rule.fix, case.location)] = None
            if ended.problem:
                yield Parts.whole(Outcome({}, notices))
            else:
                yield Parts.whole(Outcome(read_outputs(expected, folder, notices), notices))

    def stop(self) -> None:
        self._host.stop()


def _changed_inputs(
    expected: Expected, entry: ManifestEntry, folder: Path, options: WorkOptions
) -> list[str]:
    """An output's starting contents are there to be overwritten, so they do not count."""
    return [
        path
        for path, file in entry.files.items()
        if file.name not in expected.goldens
        and file_sha256(folder / path, options.check_stopped) != file.sha256
    ]


def _write_case_json(case: Case, entry: ManifestEntry, folder: Path) -> None:
    described = {
        "format": _CASE_FORMAT,
        "id": case.id,
        "op": entry.op,
        **entry.settings,
        "length": _length(case),
        **case.rows_and_columns,
        "tolerance": entry.tolerance,
        "files": msgspec.to_builtins(entry.files),
    }
    (folder / CASE_JSON).write_text(json.dumps(described, indent=1), encoding="utf-8")


@contextmanager
def _fresh_folder(case: Case, keep: Path | None) -> Iterator[Path]:
    folder = keep / case.id if keep else Path(tempfile.gettempdir())
    try:
        check_room(folder, 2 * case.file_bytes, 1)
        if keep is None:
            with tempfile.TemporaryDirectory(
                prefix="opcheck-", ignore_cleanup_errors=True
            ) as scratch:
                yield Path(scratch)
            return
        if os.path.lexists(folder):
            marker = folder / CASE_JSON
            if not (marker.is_file() and _CASE_FORMAT.encode() in marker.read_bytes()):
                raise OpcheckError(
                    "--keep would replace this folder, which it did not make",
                    "choose another folder",
                    Location(str(folder)),
                )
            shutil.rmtree(folder)
        folder.mkdir(parents=True)
        (folder / CASE_JSON).write_text(json.dumps({"format": _CASE_FORMAT}), encoding="utf-8")
        yield folder
    except OSError as error:
        raise file_error(error, error.filename or folder, "write") from None


def _length(case: Case) -> int:
    return max(
        (tensor.length for tensor in case.tensors.values() if not tensor.is_packed), default=0
    )


def _environment(case: Case, entry: ManifestEntry) -> dict[str, str]:
    settings = {"id": case.id, "op": entry.op, "length": _length(case), **entry.settings}
    for group, prefix in (("params", "param"), ("assume", "assume")):
        settings |= {f"{prefix}_{name}": value for name, value in settings.pop(group, {}).items()}
    settings |= case.rows_and_columns
    settings.pop("shapes", None)  # Every operand has a variable of its own.
    for file in entry.files.values():
        if file.role != "extra":
            settings[f"shape_{file.name}"] = file.shape
        if file.role == "golden":
            settings[f"tolerance_{file.name}"] = entry.tolerance_of(file)
    inherited = {
        name: value for name, value in os.environ.items() if not _OPTIONAL_VARIABLE.fullmatch(name)
    }
    return inherited | {
        f"OPCHECK_{name.upper()}": _variable_text(value)
        for name, value in settings.items()
        if value is not None
    }


def _variable_text(value: object) -> str:
    if isinstance(value, str):
        return value.replace("\0", "")  # No environment variable can hold one.
    return json.dumps(value)
