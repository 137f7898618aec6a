"""`opcheck compare` on two files: their types and tolerance settled, then judged."""

from __future__ import annotations

import math
import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ascend_opcheck.comparison.pair import Pair, compare_pair, is_wider_float
from ascend_opcheck.comparison.result import Comparison
from ascend_opcheck.comparison.tolerance import EXACT, Tolerance
from ascend_opcheck.errors import Location, OpcheckError, counted
from ascend_opcheck.folders import is_same_file, real_path, require_utf8_names
from ascend_opcheck.numerics.dtypes import DOUBLE, UINT8, DType
from ascend_opcheck.numerics.sources import Source
from ascend_opcheck.parallel import Progress, available_cores, no_progress
from ascend_opcheck.tensorfiles import WrongSize, list_records, open_tensor, stored_dtype

if TYPE_CHECKING:
    from ascend_opcheck.golden.lookup import StoredFile

SAME_FILE = "both sides are the same file, so this shows nothing"
_PARALLEL_FROM_BYTES = 1 << 26


@dataclass(frozen=True, kw_only=True)
class CompareOptions:
    dtype: DType | None = None
    dtype_is_fallback: bool = False
    """In a folder of mixed files, `dtype` is only for those that state none."""
    expected_dtype: DType | None = None
    tolerance: Mapping[str, Any] = field(default_factory=dict)
    """The tolerance keys that the user gave, `exact` among them."""
    count: int | None = None
    packed: bool = False
    shape: tuple[int, ...] | None = None
    record: str | None = None
    expected_record: str | None = None
    raw_actual: bool = False
    raw_expected: bool = False
    benchmark: Path | None = None
    """Another implementation's result, for the cross-check standard."""
    benchmark_record: str | None = None
    raw_benchmark: bool = False
    cores: int | None = None
    jobs: int | None = None


@dataclass(frozen=True)
class _TensorFile:
    """One side of a comparison, and how to read it."""

    path: Path
    is_raw: bool
    record: str | None = None

    @property
    def file_format(self) -> str | None:
        """None leaves it to the content."""
        return "raw" if self.is_raw else None

    def stored_dtype(self) -> DType | None:
        return stored_dtype(self.path, record=self.record, file_format=self.file_format)

    def needs_record(self) -> bool:
        """Whether it is a log, or a file of several tensors."""
        records = list_records(self.path, file_format=self.file_format)
        return len(records) != 1 or records[0].file_format == "dumptensor"

    def labels(self) -> set[str]:
        """Of the records that are chosen."""
        records = list_records(self.path, record=self.record, file_format=self.file_format)
        return {record.label for record in records}

    def open(self, dtype: DType | None) -> Source:
        return open_tensor(self.path, dtype=dtype, record=self.record, file_format=self.file_format)


def find_in_manifest(path: Path) -> StoredFile | None:
    """What a manifest above this file says about it, if one lists it."""
    # The code that reads manifests takes a while to import, so look for one first.
    has_manifest = False
    for place in (real_path(path), real_path(path.parent) / path.name):
        for folder in place.parents:
            if os.path.isfile(folder / "manifest.json"):
                require_utf8_names([str(place.relative_to(folder))])
                has_manifest = True
    if not has_manifest:
        return None
    from ascend_opcheck.golden.lookup import find_stored_file

    return find_stored_file(path)


def _is_raw_like_golden(actual: Path, expected: Path, listed: StoredFile | None) -> bool:
    """A dump of a raw golden's exact size is raw too, even if its bytes are printable.

    The exception is text that really is a list of numbers.
    """
    if not (actual.is_file() and expected.is_file()):
        return False
    if actual.stat().st_size != expected.stat().st_size:
        return False
    if listed:
        return True
    if _format_of(expected) != "raw":
        return False
    try:
        records = list_records(actual, dtype=DOUBLE)
        return any(each.file_format == "text" and not each.open().count for each in records)
    except OpcheckError:
        return True


def _format_of(path: Path) -> str | None:
    try:
        return next((record.file_format for record in list_records(path)), None)
    except OpcheckError:
        return None


def compare_files(
    actual: Path, expected: Path, options: CompareOptions, progress: Progress = no_progress
) -> Comparison:
    listed = find_in_manifest(expected)
    default = listed.tolerance if listed and listed.file.role == "golden" else EXACT
    tolerance = default.overridden_by(options.tolerance)
    check_benchmark_use(tolerance, has_benchmark=options.benchmark is not None)
    packed = options.packed or bool(listed and listed.file.packed)
    if listed:
        listed.check_intact()
    actual_file, expected_file = _choose_records(
        _TensorFile(actual, options.raw_actual or _is_raw_like_golden(actual, expected, listed)),
        _TensorFile(expected, options.raw_expected or listed is not None),
        options,
    )
    stored = actual_file.stored_dtype(), expected_file.stored_dtype()
    dtype, expected_dtype = settle_dtypes(options, *stored, listed, tolerance, packed)
    try:
        golden = expected_file.open(expected_dtype)
        dump = actual_file.open(dtype)
        benchmark = _open_benchmark(options, actual_file, dump.dtype)
    except WrongSize as error:
        reason = f"{error.location}: {error.cause}"
        return Comparison(
            passed=False,
            dtype=dtype or UINT8,
            tolerance=tolerance,
            reasons=(reason,),
            notes=(error.fix,),
        )
    judged = listed.judged if listed and packed == listed.file.packed else None
    try:
        pair = shaped(Pair(dump, golden, tolerance, options.count, judged, packed), options, listed)
    except OpcheckError as error:
        raise error.at(Location(str(actual))) from None
    comparison = judge(pair, options, listed, progress, benchmark)
    notes = []
    if is_same_file(actual, expected) and actual_file.record == expected_file.record:
        notes.append(SAME_FILE)
    if listed:
        notes.append(
            "the type, tolerance and judged elements are those of the case "
            f"{listed.case_folder.name}"
        )
    elif pair.size_problem() and not options.dtype and None in stored:
        notes.append(
            f"one file states no type, so it was read as {dtype}, like the other; see --dtype"
        )
    return replace(comparison, notes=(*comparison.notes, *notes))


def check_benchmark_use(tolerance: Tolerance, *, has_benchmark: bool) -> None:
    """A benchmark and the cross-check standard come together, or not at all."""
    if tolerance.needs_benchmark and not has_benchmark:
        raise OpcheckError(
            f"the standard {tolerance.standard} needs a benchmark",
            "add --benchmark FILE: the same operator's result from a CPU or another chip",
        )
    if has_benchmark and not tolerance.needs_benchmark:
        raise OpcheckError(
            "only the standard cross-check uses a benchmark",
            "use --standard cross-check, or leave out --benchmark",
        )


def own_benchmark_error(location: Location | None = None) -> OpcheckError:
    return OpcheckError(
        "the output is given as its own benchmark, so every ratio would pass",
        "give the same operator's result from a CPU or another chip as the benchmark",
        location,
    )


def _open_benchmark(options: CompareOptions, actual: _TensorFile, dtype: DType) -> Source | None:
    path = options.benchmark
    if path is None:
        return None
    is_raw = options.raw_benchmark or _is_raw_like_golden(path, actual.path, None)
    file = _TensorFile(path, is_raw, options.benchmark_record)
    if file.record is None and options.record is not None and file.needs_record():
        file = replace(file, record=options.record)
    if is_same_file(path, actual.path) and file.labels() & actual.labels():
        raise own_benchmark_error(Location(str(path)))
    return file.open(benchmark_dtype(file.stored_dtype(), dtype))


def benchmark_dtype(stored: DType | None, of_actual: DType) -> DType:
    """The output's type, unless the benchmark states another that does not just carry its bits."""
    return of_actual if stored is None or stored.can_carry(of_actual) else stored


def judge(
    pair: Pair,
    options: CompareOptions,
    listed: StoredFile | None = None,
    progress: Progress = no_progress,
    benchmark: Source | None = None,
) -> Comparison:
    """Compare, and look for the cause of a failure."""
    is_large = pair.expected.count * pair.expected.dtype.size >= _PARALLEL_FROM_BYTES
    jobs = options.jobs or (available_cores() if is_large else 1)
    if benchmark is None:
        with progress(pair.length) as advance:
            comparison = compare_pair(pair, jobs, advance)
    else:
        from ascend_opcheck.comparison.cross_check import cross_check

        with progress(2 * pair.length) as advance:
            comparison, pair = cross_check(pair, benchmark, jobs, advance)
    if comparison.passed:
        return comparison
    from ascend_opcheck.faults.context import FailureContext
    from ascend_opcheck.faults.diagnosis import diagnose

    context = FailureContext(cores=options.cores)
    # The case's inputs line up with the elements only if the golden is read as it was written.
    if (
        listed
        and listed.file.role == "golden"
        and pair.packed == listed.file.packed
        and pair.actual.dtype is listed.dtype
    ):
        inputs = listed.inputs()
        computation = listed.computation(inputs)
        context = replace(context, output=listed.file.name, inputs=inputs, computation=computation)
    return diagnose(comparison, pair, context)


def shaped(pair: Pair, options: CompareOptions, listed: StoredFile | None = None) -> Pair:
    """The pair with the user's shape, or else the manifest's."""
    shape = options.shape
    if shape is None:
        return replace(pair, shape=listed.file.shape) if listed else pair
    if pair.packed:
        raise OpcheckError("the lanes of a packed mask have no shape", "leave the shape out")
    if math.prod(shape) not in (pair.expected.count, pair.count):
        raise OpcheckError(
            f"the shape {list(shape)} holds {counted(math.prod(shape), 'element')}, but there are "
            f"{pair.expected.count:,} expected values of {pair.expected.dtype}",
            "check the shape and the dtype, or give a count to judge only the first elements",
        )
    return replace(pair, shape=shape)


def _choose_records(
    actual: _TensorFile, expected: _TensorFile, options: CompareOptions
) -> tuple[_TensorFile, _TensorFile]:
    """`--record` goes to each side that needs one: a log, or a file of several tensors."""
    record = options.record
    if record is None or options.expected_record is not None:
        return replace(actual, record=record), replace(expected, record=options.expected_record)
    for_actual, for_expected = actual.needs_record(), expected.needs_record()
    if not for_actual and not for_expected:
        # It is never ignored: it must then name the only tensor of a side that has names.
        for_expected = any(expected.labels()) and not any(actual.labels())
        for_actual = not for_expected
    return (
        replace(actual, record=record if for_actual else None),
        replace(expected, record=record if for_expected else None),
    )


def settle_dtypes(
    options: CompareOptions,
    of_actual: DType | None,
    of_expected: DType | None,
    listed: StoredFile | None,
    tolerance: Tolerance,
    packed: bool,
) -> tuple[DType | None, DType | None]:
    """What to read each side as, from what the user, the manifest and the two sides state."""
    asked = options.dtype
    if options.dtype_is_fallback and (of_actual or of_expected or listed):
        asked = None
    if listed:
        stated = options.expected_dtype or asked or listed.dtype
        if stated is not listed.dtype:
            raise OpcheckError(
                f"its manifest says that this file is {listed.dtype}, not {stated}",
                f"leave out --dtype, or add --expected-dtype {listed.dtype}",
                Location(str(listed.case_folder / listed.path)),
            )
        of_expected = listed.dtype
    if packed:
        return of_actual or asked or UINT8, options.expected_dtype or of_expected or asked or UINT8
    if options.expected_dtype:
        return asked or of_actual, options.expected_dtype
    dtype = asked or of_actual or of_expected
    if dtype is None:
        return None, None
    # One type may carry another's bits, as uint16 does for bfloat16 in NumPy.
    if of_expected is None or of_expected is dtype or of_expected.can_carry(dtype):
        return dtype, dtype
    if not asked and dtype.can_carry(of_expected):
        return of_expected, of_expected
    more_precise = is_wider_float(of_expected, dtype)
    if more_precise and tolerance.is_exact and of_actual in (None, dtype):
        raise OpcheckError(
            f"the actual values are {dtype}, but the expected ones are {of_expected}",
            f"pass --expected-dtype {of_expected} and a tolerance; --ulp 0.5 asks for correct "
            "rounding",
        )
    # Reading the expected side as what was asked for refuses a contradiction by name.
    return dtype, dtype if asked and not more_precise else of_expected
