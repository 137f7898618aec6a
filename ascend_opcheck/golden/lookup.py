"""What a manifest knows about a file that lies in a golden folder."""

from __future__ import annotations

import math
from contextlib import suppress
from dataclasses import dataclass, replace
from pathlib import Path
from typing import Any

import msgspec

from ascend_opcheck.cases.inputs.streams import Stream
from ascend_opcheck.comparison.tolerance import Tolerance
from ascend_opcheck.device.assumptions import check_assumption
from ascend_opcheck.device.products import product_named
from ascend_opcheck.device.rules import Unsupported
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.golden.manifest import (
    MANIFEST,
    Damaged,
    FileEntry,
    ManifestEntry,
    NotOurs,
    read_manifest,
)
from ascend_opcheck.golden.render import file_sha256
from ascend_opcheck.numerics.broadcast import Broadcast, broadcast_shape
from ascend_opcheck.numerics.dtypes import DType, dtype_named
from ascend_opcheck.numerics.modes import MODE_AXES, find_mode
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.numerics.spans import Spans
from ascend_opcheck.operators.computation import Computation
from ascend_opcheck.operators.definition import Operator, Settings
from ascend_opcheck.operators.registry import shipped_operators
from ascend_opcheck.tensorfiles import RawFile

_ELEMENTS_CONFIRMED = 1 << 16


@dataclass(frozen=True)
class StoredFile:
    case_folder: Path
    entry: ManifestEntry
    path: str

    @property
    def file(self) -> FileEntry:
        return self.entry.files[self.path]

    @property
    def dtype(self) -> DType:
        try:
            return dtype_named(self.file.dtype)
        except OpcheckError:
            raise self._damaged("a dtype") from None

    @property
    def judged(self) -> Spans | None:
        return None if self.file.judged is None else Spans(self.file.judged)

    @property
    def tolerance(self) -> Tolerance:
        keys = self.entry.tolerance_of(self.file)
        try:
            msgspec.convert(keys, Tolerance)  # Checks the types of the values.
            return Tolerance(**keys)
        except (TypeError, OverflowError, msgspec.ValidationError, OpcheckError):
            raise self._damaged("the tolerance") from None

    def _damaged(self, what: str) -> OpcheckError:
        return OpcheckError(
            f"{what} of {self.case_folder.name} is damaged",
            "write the goldens again",
            Location(str(self.case_folder.parent / MANIFEST)),
        )

    def check_intact(self) -> None:
        """A golden that was overwritten, perhaps by the device's own output, must judge nothing."""
        if file_sha256(self.case_folder / self.path) != self.file.sha256:
            raise OpcheckError(
                "this golden is damaged: its SHA-256 differs from the manifest's",
                "write the goldens again with `opcheck golden`",
                Location(str(self.case_folder / self.path)),
            )

    def inputs(self) -> dict[str, Source]:
        """Those of the case's input files that are there and intact, broadcast as the case did."""
        found: dict[str, Source] = {}
        for path, file in self.entry.files.items():
            with suppress(OpcheckError):
                if file.role == "input" and file_sha256(self.case_folder / path) == file.sha256:
                    source = RawFile(self.case_folder / path, dtype_named(file.dtype))
                    found[file.name] = self._by_lane(source, file)
        return found

    def _by_lane(self, source: Source, file: FileEntry) -> Source:
        """A broadcast input is repeated, so that a report finds it beside each element."""
        if "shapes" not in self.entry.settings or file.packed or not file.shape:
            return source
        inputs = [each for each in self.entry.files.values() if each.role == "input"]
        shape = broadcast_shape(each.shape for each in inputs if not each.packed)
        if shape is None or shape == file.shape or source.count != math.prod(file.shape):
            return source
        return Broadcast(source, file.shape, shape)

    def computation(self, inputs: dict[str, Source]) -> Computation | None:
        """The way to recompute, if opcheck ships the operator and the manifest tells enough."""
        operator = shipped_operators().get((self.entry.op or "").lower())
        if (
            not operator
            or self.file.name not in (each.name for each in operator.outputs)
            or any(each.name not in inputs for each in operator.inputs)
        ):
            return None
        try:
            settings = _settings(self.entry.settings)
            if operator.instruction is None:
                return self._library_computation(operator, settings, inputs)
            computation = Computation(operator, settings, inputs)
            return computation if operator.is_elementwise and self._fits(computation) else None
        except (
            OpcheckError,
            Unsupported,
            msgspec.ValidationError,
            LookupError,
            TypeError,
            ValueError,
            AttributeError,
        ):
            return None

    def _library_computation(
        self, operator: Operator, settings: Settings, inputs: dict[str, Source]
    ) -> Computation | None:
        """A plugin may have had the operator's name, so the reference must give this golden."""
        settings = replace(settings, params={**operator.params, **settings.params})
        operator.check_params(settings.params)
        shapes = {
            each.name: each.shape for each in self.entry.files.values() if each.role == "input"
        }
        operands = {}
        for operand in operator.inputs:
            source = inputs[operand.name]
            if source.count != math.prod(shapes[operand.name]):
                return None
            operands[operand.name] = Stream(
                source.read, source.dtype, source.count, shapes[operand.name]
            )
        result_dtypes = {each.name: each.dtype(settings) for each in operator.outputs}
        result_dtypes[self.file.name] = self.dtype
        computation = Computation(operator, settings, operands, result_dtypes)
        if operator.is_elementwise and not self._fits(computation):
            return None
        result = operator.reference(computation)[self.file.name]
        stored = RawFile(self.case_folder / self.path, self.dtype)
        head = min(result.count, _ELEMENTS_CONFIRMED)
        if result.count > stored.count or (result.read(0, head) != stored.read(0, head)).any():
            return None
        return computation

    def _fits(self, computation: Computation) -> bool:
        """Settings edited by hand may describe neither a legal call nor these files."""
        operator, settings = computation.operator, computation.settings
        if (
            list(settings.modes) != ([operator.mode_axis] if operator.mode_axis else [])
            or settings.sources not in (operator.source_choices or (None,))
            or settings.count < 1
            or self.file.packed != operator.outputs[0].is_packed
            or self.dtype is not operator.outputs[0].dtype(settings)
        ):
            return False
        operator.check(settings)
        operator.check_count(settings)
        for operand in operator.inputs:
            source = computation.inputs[operand.name]
            needed = min(operator.period(operand, settings) or settings.count, settings.count)
            if operator.is_scalar(operand, settings):
                needed = 1
            lanes = source.count * (8 if operand.is_packed else 1)
            if source.dtype is not operand.dtype(settings) or lanes < needed:
                return False
        return operator.written(settings) <= math.prod(self.file.shape) * (
            8 if self.file.packed else 1
        )


class _Recorded(msgspec.Struct):
    product: str
    dtype: str
    dst_dtype: str
    count: int
    saturation: bool
    sources: str | None = None
    mask: Any = None  # msgspec 0.23 crashes on a union of a bounded int and a tuple.
    assume: dict[str, str] = {}
    params: dict[str, Any] = {}


def _settings(given: dict[str, Any]) -> Settings:
    recorded = msgspec.convert(given, _Recorded)
    for name, value in recorded.assume.items():
        check_assumption(name, value)
    mask = recorded.mask
    if isinstance(mask, list):
        mask = msgspec.convert(mask, tuple[int, int])
        if any(word >> 64 for word in mask):
            raise ValueError("a mask word has 64 bits")
    elif mask is not None and not 0 <= msgspec.convert(mask, int) <= 256:
        raise ValueError("no repeat has that many lanes")
    return Settings(
        product=product_named(recorded.product),
        dtype=dtype_named(recorded.dtype),
        dst_dtype=dtype_named(recorded.dst_dtype),
        count=recorded.count,
        modes={
            axis: mode
            for axis, kind in MODE_AXES.items()
            if (mode := find_mode(kind, given.get(axis, ""))) is not None
        },
        sources=recorded.sources,
        saturation=recorded.saturation,
        mask=mask,
        assume=recorded.assume,
        params=recorded.params,
    )


def find_stored_file(path: Path) -> StoredFile | None:
    """The manifest's word on a golden or an input file, which may be a link or a link's target."""
    return _find(path.parent.resolve() / path.name) or (
        _find(path.resolve()) if path.is_symlink() else None
    )


def _find(path: Path) -> StoredFile | None:
    for case_folder in path.parents:
        relative = path.relative_to(case_folder).as_posix()
        try:
            manifest = read_manifest(case_folder.parent)
        except OpcheckError as error:
            # A golden is not judged without its manifest, but other tools write that name too.
            may_be_ours = isinstance(error, Damaged) or not isinstance(error, NotOurs)
            if may_be_ours and relative.startswith("output/golden"):
                raise
            continue
        entry = manifest.cases.get(case_folder.name) if manifest else None
        if entry and relative in entry.files:
            return StoredFile(case_folder, entry, relative)
    return None
