"""`opcheck compare` on two files: their types and tolerance settled, then judged."""

from __future__ import annotations

import os
from collections.abc import Mapping
from dataclasses import dataclass, field, replace
from pathlib import Path
from typing import TYPE_CHECKING, Any

from ascend_opcheck.comparison.pair import Pair, compare_pair
from ascend_opcheck.comparison.result import Comparison
from ascend_opcheck.comparison.tolerance import EXACT, Tolerance
from ascend_opcheck.errors import Location, OpcheckError
from ascend_opcheck.numerics.dtypes import DOUBLE, UINT8, DType
from ascend_opcheck.parallel import Progress, available_cores, no_progress
from ascend_opcheck.tensorfiles import WrongSize, list_records, open_tensor, stored_dtype

if TYPE_CHECKING:
    from ascend_opcheck.golden.lookup import StoredFile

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
    record: str | None = None
    expected_record: str | None = None
    raw_actual: bool = False
    raw_expected: bool = False
    cores: int | None = None
    jobs: int | None = None


def listing(path: Path) -> StoredFile | None:
    """Reading manifests takes a while to import, so look for one first."""
    if not any(
        os.path.isfile(folder / "manifest.json")
        for folder in {*path.resolve().parents, *path.parent.resolve().parents}
    ):
        return None
    from ascend_opcheck.golden.lookup import find_stored_file

    return find_stored_file(path)


def _is_bare_like(actual: Path, expected: Path, listed: StoredFile | None) -> bool:
    """A dump of a bare golden's exact size is bare too, even if its bytes are printable."""
    if not (
        actual.is_file() and expected.is_file() and actual.stat().st_size == expected.stat().st_size
    ):
        return False
    if listed:
        return True
    if _format_of(expected) != "raw":
        return False
    try:
        return not all(
            record.open().count
            for record in list_records(actual, dtype=DOUBLE)
            if record.file_format == "text"
        )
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
    listed = listing(expected)
    tolerance = (
        listed.tolerance if listed and listed.file.role == "golden" else EXACT
    ).overridden_by(options.tolerance)
    packed = options.packed or bool(listed and listed.file.packed)
    if listed:
        listed.check_intact()
    forced = (
        options.raw_actual or _is_bare_like(actual, expected, listed),
        options.raw_expected or listed is not None,
    )
    formats = ["raw" if raw else None for raw in forced]
    records = _records(actual, expected, formats, options)
    stored = [
        stored_dtype(path, record=records[side], file_format=formats[side])
        for side, path in enumerate((actual, expected))
    ]
    dtype, expected_dtype = settle_dtypes(options, stored[0], stored[1], listed, tolerance, packed)
    try:
        golden = open_tensor(
            expected, dtype=expected_dtype, record=records[1], file_format=formats[1]
        )
        dump = open_tensor(actual, dtype=dtype, record=records[0], file_format=formats[0])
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
        pair = Pair(dump, golden, tolerance, options.count, judged, packed)
    except OpcheckError as error:
        raise error.at(Location(str(actual))) from None
    comparison = judge(pair, options, listed, progress)
    notes = []
    if listed:
        notes.append(
            "the type, tolerance and judged elements are those of the case "
            f"{listed.case_folder.name}"
        )
    elif pair.size_problem() and not options.dtype and None in stored:
        notes.append(f"one file states no type, and was read as the other's {dtype}; see --dtype")
    return replace(comparison, notes=(*comparison.notes, *notes))


def judge(
    pair: Pair,
    options: CompareOptions,
    listed: StoredFile | None = None,
    progress: Progress = no_progress,
) -> Comparison:
    large = pair.expected.count * pair.expected.dtype.size >= _PARALLEL_FROM_BYTES
    with progress(pair.count or pair.sides[1].count) as advance:
        comparison = compare_pair(
            pair, options.jobs or (available_cores() if large else 1), advance
        )
    if comparison.passed:
        return comparison
    from ascend_opcheck.faults.diagnosis import diagnose

    same_view = (
        listed
        and listed.file.role == "golden"
        and pair.packed == listed.file.packed
        and pair.actual.dtype is listed.dtype
    )
    inputs = listed.inputs() if listed and same_view else {}
    return diagnose(
        comparison,
        pair,
        listed.computation(inputs) if listed and same_view else None,
        inputs,
        options.cores,
    )


def _records(
    actual: Path, expected: Path, formats: list[str | None], options: CompareOptions
) -> list[str | None]:
    """`--record` goes to each side that needs one: a log, or a file of several tensors."""
    if options.record is None or options.expected_record is not None:
        return [options.record, options.expected_record]
    sides = [
        list_records(path, file_format=file_format)
        for path, file_format in zip((actual, expected), formats, strict=True)
    ]
    needs = [len(records) > 1 or records[0].file_format == "dumptensor" for records in sides]
    if not any(needs):
        needs = [
            bool(sides[0][0].label) or not sides[1][0].label,
            not sides[0][0].label and bool(sides[1][0].label),
        ]
    return [options.record if needed else None for needed in needs]


def settle_dtypes(
    options: CompareOptions,
    of_actual: DType | None,
    of_expected: DType | None,
    listed: StoredFile | None,
    tolerance: Tolerance,
    packed: bool,
) -> tuple[DType | None, DType | None]:
    """What to read each side as, from what the user, the manifest and the two sides state."""
    asked = (
        None
        if options.dtype_is_fallback and (of_actual or of_expected or listed)
        else options.dtype
    )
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
    dtype = asked or of_actual or (None if options.expected_dtype else of_expected)
    if dtype is None or options.expected_dtype:
        return dtype, options.expected_dtype
    if of_expected is None or of_expected is dtype or of_expected.can_carry(dtype):
        return dtype, dtype
    if not asked and dtype.can_carry(of_expected):
        return of_expected, of_expected
    more_precise = dtype.is_float and of_expected.is_float and of_expected.bits > dtype.bits
    if more_precise and tolerance.is_exact and of_actual in (None, dtype):
        raise OpcheckError(
            f"the actual values are {dtype}, but the expected ones are {of_expected}",
            f"pass --expected-dtype {of_expected} and a tolerance; --ulp 0.5 asks for correct "
            "rounding",
        )
    # Reading the expected side as what was asked for refuses a contradiction by name.
    return dtype, dtype if asked and not more_precise else of_expected
