"""Cases on a real device: through its host program, or through the dumps that it left."""

from __future__ import annotations

import json
import os
import re
import shutil
import tempfile
from collections.abc import Iterator, Sequence
from concurrent.futures import ThreadPoolExecutor
from contextlib import contextmanager
from dataclasses import replace
from pathlib import Path

import msgspec

from ascend_opcheck.cases.case import Case
from ascend_opcheck.cases.evaluation import Check, Evaluation, WorkOptions
from ascend_opcheck.cases.goldens import Golden
from ascend_opcheck.cases.layout import CASE_JSON
from ascend_opcheck.comparison.pair import Pair, compare_pair
from ascend_opcheck.errors import Location, OpcheckError, file_error
from ascend_opcheck.golden.manifest import Entry
from ascend_opcheck.golden.render import file_sha256, render
from ascend_opcheck.golden.store import check_room
from ascend_opcheck.numerics.modes import MODE_AXES
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.runner.model import bare_result, model_result, outputs_of
from ascend_opcheck.runner.results import CaseResult
from ascend_opcheck.runner.schedule import cost
from ascend_opcheck.subjects.host_process import Host
from ascend_opcheck.tensorfiles import RawFile, open_tensor

_CASE_FORMAT = "opcheck-case"
# Only some cases set these, so the others must not inherit them from our own environment.
_OPTIONAL_VARIABLE = re.compile(
    f"OPCHECK_(OP|SOURCES|MASK|PARAM_.+|ASSUME_.+|{'|'.join(MODE_AXES).upper()})"
)


def skip_reason(case: Case) -> str | None:
    return case.skip_reason or (
        "it expects an error, which only the model raises" if case.expect_error else None
    )


def run_on_host(
    cases: Sequence[Case], host: Host, keep: Path | None, effort: WorkOptions, cores: int | None
) -> Iterator[CaseResult]:
    """Threads suffice: they mostly wait for the host program."""
    pool = ThreadPoolExecutor(effort.jobs)
    try:
        for case, result in zip(
            cases, pool.map(lambda case: _run_one(case, host, keep, cores), cases), strict=True
        ):
            effort.advance(cost(case))
            yield result
    finally:
        host.stop()
        pool.shutdown(cancel_futures=True)


def _run_one(case: Case, host: Host, keep: Path | None, cores: int | None) -> CaseResult:
    if reason := skip_reason(case):
        return bare_result(case, "skipped", "nothing", message=reason)
    with _fresh_folder(case, keep) as folder:
        evaluation, entry = render(case, folder, WorkOptions())
        if entry is None:
            return model_result(evaluation)
        described = {
            "format": _CASE_FORMAT,
            "id": case.id,
            "op": entry.op,
            **entry.settings,
            "length": _length(case),
        }
        described |= {"tolerance": entry.tolerance, "files": msgspec.to_builtins(entry.files)}
        (folder / CASE_JSON).write_text(json.dumps(described, indent=1), encoding="utf-8")
        written = [file.device_path for file in entry.files.values() if file.device_path]
        for path in written:
            (folder / path).parent.mkdir(parents=True, exist_ok=True)
        outcome = host.run(folder, _environment(case, entry), [CASE_JSON, *entry.files, *written])
        result = _judge(evaluation, entry, folder, outcome.problem, cores)
    return (
        result if result.passed else replace(result, stdout=outcome.stdout, stderr=outcome.stderr)
    )


@contextmanager
def _fresh_folder(case: Case, keep: Path | None) -> Iterator[Path]:
    folder = keep / case.file.stem / case.id if keep else Path(tempfile.gettempdir())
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


def _environment(case: Case, entry: Entry) -> dict[str, str]:
    settings = {"id": case.id, "op": entry.op, "length": _length(case), **entry.settings}
    for group, prefix in (("params", "param"), ("assume", "assume")):
        settings |= {f"{prefix}_{name}": value for name, value in settings.pop(group, {}).items()}
    inherited = {
        name: value for name, value in os.environ.items() if not _OPTIONAL_VARIABLE.fullmatch(name)
    }
    return inherited | {
        f"OPCHECK_{name.upper()}": value.replace("\0", "")
        if isinstance(value, str)
        else json.dumps(value)
        for name, value in settings.items()
        if value is not None
    }


def judge_dumps(case: Case, effort: WorkOptions, tree: Path, cores: int | None) -> CaseResult:
    if reason := skip_reason(case):
        return bare_result(case, "skipped", "nothing", message=reason)
    evaluation, entry = render(case, None, effort)
    if entry is None:
        return model_result(evaluation)
    folder, absent = tree / case.file.stem / case.id, []
    for path, file in entry.files.items():
        if file.role == "golden":
            continue
        found = file_sha256(folder / path)
        if found not in (None, file.sha256):
            raise OpcheckError(
                "this is not the case's input, so the dump beside it answers another question",
                "write the goldens again with `opcheck golden`, and rerun the device on them",
                Location(str(folder / path)),
            )
        absent += [path] * (found is None)
    notes = [f"not there to be checked against the case's: {', '.join(absent)}"] * bool(absent)
    return _judge(evaluation, entry, folder, None, cores, effort.jobs, notes)


def _judge(
    evaluation: Evaluation,
    entry: Entry,
    folder: Path,
    problem: str | None,
    cores: int | None,
    jobs: int = 1,
    notes: Sequence[str] = (),
) -> CaseResult:
    """Against the goldens as computed: the host program could have overwritten their files."""
    checks = []
    paths = {file.name: file.device_path for file in entry.files.values() if file.device_path}
    for name, path in () if problem else paths.items():
        golden = evaluation.goldens[name]
        actual = _open_output(folder, path, golden)
        if isinstance(actual, str):
            problem = problem or actual
            continue
        pair = Pair(
            actual, golden.source, evaluation.tolerance, judged=golden.judged, packed=golden.packed
        )
        comparison = compare_pair(pair, jobs)
        checks.append(
            Check(name, "the golden", replace(comparison, notes=(*comparison.notes, *notes)), pair)
        )
    failed = [check.output for check in checks if not check.comparison.passed]
    message = problem or (f"{', '.join(failed)} does not match the golden" if failed else "")
    if not paths:
        return bare_result(evaluation.case, "unchecked", "device", message="the case has no output")
    return bare_result(
        evaluation.case,
        "failed" if message else "passed",
        "device",
        message=message,
        outputs=outputs_of(evaluation, checks, cores),
        assumptions=entry.assumptions,
    )


def _open_output(folder: Path, path: str, golden: Golden) -> Source | str:
    """The device's output, or what is wrong with its file."""
    file, dtype, count = folder / path, golden.source.dtype, golden.source.count
    if not file.is_file():
        return f"{path} is missing"
    size, wanted = file.stat().st_size, count * dtype.size
    try:
        source = RawFile(file, dtype) if size == wanted else open_tensor(file, dtype=dtype)
        if source.count == count:
            return source
        why = f"it holds {source.count}"
    except OpcheckError as error:
        why = error.cause
    sizes = f"{size} bytes, where {count} {dtype} elements take {wanted}"
    return f"{path} is {'short' if size < wanted else 'long'}: {sizes}; {why}"
