"""What a manifest knows about a file that lies in a golden folder."""

from __future__ import annotations

import math
from dataclasses import dataclass
from pathlib import Path

from ascend_opcheck.cases.layout import inner_path
from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.device.assumptions import check_assumption
from ascend_opcheck.device.products import product_named
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.golden.manifest import MANIFEST, Entry, FileEntry, NotOurs, read_manifest
from ascend_opcheck.golden.render import file_sha256
from ascend_opcheck.numerics.dtypes import DType, dtype_named
from ascend_opcheck.numerics.modes import MODE_AXES, find_mode
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.numerics.spans import Spans
from ascend_opcheck.operators.definition import Settings
from ascend_opcheck.operators.problem import Problem
from ascend_opcheck.operators.registry import BUILT_INS
from ascend_opcheck.tensorfiles import RawFile


@dataclass(frozen=True)
class Listed:
    case_folder: Path
    entry: Entry
    path: str

    @property
    def file(self) -> FileEntry:
        return self.entry.files[self.path]

    @property
    def dtype(self) -> DType:
        return dtype_named(self.file.dtype)

    @property
    def judged(self) -> Spans | None:
        return None if self.file.judged is None else Spans(self.file.judged)

    @property
    def tolerance(self) -> Tolerance:
        try:
            return Tolerance(**self.entry.tolerance)
        except (TypeError, OpcheckError):
            manifest = Location(str(self.case_folder.parent / MANIFEST))
            raise OpcheckError(
                f"the tolerance of {self.case_folder.name} is damaged",
                "write the goldens again",
                manifest,
            ) from None

    def check_intact(self) -> None:
        """A golden that was overwritten, perhaps by the device's own output, must judge nothing."""
        if file_sha256(self.case_folder / self.path) != self.file.sha256:
            raise OpcheckError(
                "this golden is damaged: its SHA-256 is not its manifest's",
                "write the goldens again with `opcheck golden`",
                Location(str(self.case_folder / self.path)),
            )

    def inputs(self) -> dict[str, Source]:
        """Those of the case's input files that are there, at their listed size."""
        found: dict[str, Source] = {}
        for path, file in self.entry.files.items():
            try:
                source = RawFile(self.case_folder / inner_path(path), dtype_named(file.dtype))
            except OpcheckError:
                continue
            if file.role == "input" and source.count == math.prod(file.shape):
                found[file.name] = source
        return found

    def problem(self, inputs: dict[str, Source]) -> Problem | None:
        """The way to recompute, if the operator is built in and the manifest tells enough."""
        operator, given = BUILT_INS.get((self.entry.op or "").lower()), self.entry.settings
        if (
            not operator
            or self.file.name != "dst"
            or any(each.name not in inputs for each in operator.inputs)
        ):
            return None
        try:
            for name, value in given.get("assume", {}).items():
                check_assumption(name, value)
            mask = given.get("mask")
            settings = Settings(
                product=product_named(given["product"]),
                dtype=dtype_named(given["dtype"]),
                dst_dtype=dtype_named(given["dst_dtype"]),
                count=int(given["count"]),
                modes={
                    axis: mode
                    for axis, kind in MODE_AXES.items()
                    if (mode := find_mode(kind, given.get(axis, "")))
                },
                sources=given.get("sources"),
                saturation=given["saturation"],
                mask=(mask[0], mask[1]) if isinstance(mask, list) else mask,
                assume=given.get("assume", {}),
            )
        except (OpcheckError, LookupError, TypeError, ValueError, AttributeError):
            return None
        return Problem(operator, settings, inputs)


def find_listed(path: Path) -> Listed | None:
    """The manifest's word on a golden or an input file."""
    path = path.resolve()
    for case_folder in list(path.parents)[:6]:
        try:
            manifest = read_manifest(case_folder.parent)
        except NotOurs:
            if path.name.startswith("golden") and case_folder == path.parent.parent:
                raise
            continue
        entry = manifest.cases.get(case_folder.name) if manifest else None
        relative = path.relative_to(case_folder).as_posix()
        if entry and relative in entry.files:
            return Listed(case_folder, entry, relative)
    return None
