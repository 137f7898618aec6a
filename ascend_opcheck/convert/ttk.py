"""The CSV tables of TTK, the vendor's ops-test-kit, as its `kernel` mode reads them."""

from __future__ import annotations

import csv
import io
import math
from collections.abc import Iterator
from pathlib import Path
from typing import Any

from ascend_opcheck.convert.cells import parse_cell
from ascend_opcheck.convert.foreign import (
    MAX_FOREIGN_CASES,
    ForeignCase,
    ForeignFile,
    ForeignTensor,
    Place,
    Uniform,
    as_dtype,
    as_number,
    as_shape,
    format_notes,
    read_text,
    too_many_cases,
)
from ascend_opcheck.errors import Location, OpcheckError, quote
from ascend_opcheck.numerics.dtypes import BFLOAT16, HALF, DType

Row = dict[str, str]
"""The cells that are not empty, by column."""

_REQUIRED = ("op_name", "input_shapes", "input_dtypes", "output_dtypes")
_READ = (
    *_REQUIRED,
    *("testcase_name", "is_enabled", "remark", "attributes", "input_data_ranges", "output_shapes"),
    *("input_formats", "output_formats", "precision_tolerances", "absolute_precision"),
)
_SAYS_NOTHING = ("", "()", "[]", "{}", "None")
# TTK's own defaults.
_LOW, _HIGH, _ATOL = -2, 2, 1e-8


def read_table(path: Path) -> ForeignFile:
    rows = _rows(path, read_text(path))
    line, header = next(rows)
    _check_header(header, Location(str(path), line))
    table = ForeignFile("TTK")
    for number, (line, cells) in enumerate(rows, 1):
        if number > MAX_FOREIGN_CASES:
            raise too_many_cases(path)
        try:
            table.cases.append(_case(line, header, cells))
        except OpcheckError as error:
            table.unread.append((Place("line", line), error.cause))
    return table


def _rows(path: Path, text: str) -> Iterator[tuple[int, list[str]]]:
    """The header and each row that is not blank, with the number of its first line."""
    lines = io.StringIO(text, newline=None).readlines()
    # A spreadsheet may have a title above the header, and separate cells with ';' or a tab.
    start = next((at for at, each in enumerate(lines) if "input_shapes" in each.lower()), None)
    if start is None:
        raise OpcheckError(
            "no column is named input_shapes, so this is not a table for TTK's `kernel` mode",
            "name such a table; those for its `aclnn` and `e2e` modes are not converted",
            Location(str(path)),
        )
    delimiter = max(",;\t", key=lines[start].count)
    reader = csv.reader(lines[start:], delimiter=delimiter, skipinitialspace=True, strict=True)
    line = start + 1
    try:
        yield line, [cell.strip().lower() for cell in next(reader)]
        line = start + reader.line_num + 1
        for cells in reader:
            if any(cell.strip() for cell in cells):
                yield line, [cell.strip() for cell in cells]
            line = start + reader.line_num + 1
    except csv.Error as error:
        raise OpcheckError(
            f"this row is not valid CSV: {error}",
            "check its double quotes",
            Location(str(path), line),
        ) from None


def _check_header(header: list[str], place: Location) -> None:
    for column in _READ:
        if column in _REQUIRED and column not in header:
            raise OpcheckError(f"the table has no column {column}", "add it", place)
        if header.count(column) > 1:
            raise OpcheckError(f"two columns are named {column}", "remove one", place)


def _case(line: int, header: list[str], cells: list[str]) -> ForeignCase:
    if any(cells[len(header) :]):
        raise OpcheckError("the row is longer than the header; quote each cell that has a comma")
    row = {
        name: cell for name, cell in zip(header, cells, strict=False) if cell not in _SAYS_NOTHING
    }
    for column in _REQUIRED:
        if column not in row:
            raise OpcheckError(f"{column} is empty")
    if not parse_cell(row.get("is_enabled", "1").capitalize(), "is_enabled"):
        raise OpcheckError("is_enabled is false")
    attributes = parse_cell(row.get("attributes", "{}"), "attributes")
    if not isinstance(attributes, dict):
        raise OpcheckError("attributes is not a dictionary")
    outputs = _outputs(row)
    notes = format_notes(_words(row, "input_formats") + _words(row, "output_formats"))
    if len(cells) < len(header):
        notes.append("The row is shorter than the header. Its last cells are taken as empty.")
    if others := [column for column in row if column not in _READ]:
        notes.append(f"These columns are not carried over: {', '.join(map(quote, others))}.")
    tolerances = tuple(_tolerance(row, outputs, index, notes) for index in range(len(outputs)))
    return ForeignCase(
        place=Place("line", line),
        name=row.get("testcase_name", f"line{line}"),
        op=row["op_name"],
        inputs=_inputs(row),
        outputs=outputs,
        attributes=attributes,
        tolerances=tolerances,
        remark=row.get("remark", ""),
        notes=tuple(notes),
    )


def _words(row: Row, column: str) -> list[Any]:
    """A cell of types or formats. One word may stand without quotes or brackets."""
    text = row.get(column, "()")
    value = text if text.isidentifier() else parse_cell(text, column)
    return value if isinstance(value, list) else [value]


def _groups(row: Row, column: str, *, signed_zero: bool = False) -> list[Any]:
    """A cell with a group of numbers for each tensor. `(3, 7)` is short for `((3, 7),)`."""
    value = parse_cell(row.get(column, "()"), column, signed_zero=signed_zero)
    if not isinstance(value, list):
        raise OpcheckError(f"{column} is {quote(row[column])}, which has no brackets")
    groups = [each for each in value if isinstance(each, list)]
    if any(isinstance(item, list) for group in groups for item in group):
        raise OpcheckError(f"{column} describes a list of tensors, which is not converted")
    return [value] if value and not groups else value


def _of_tensor(values: list[Any], index: int, column: str) -> Any:
    """One entry stands for every tensor."""
    if len(values) <= 1:
        return values[0] if values else None
    if index >= len(values):
        raise OpcheckError(f"{column} has fewer entries than there are tensors")
    return values[index]


def _inputs(row: Row) -> tuple[ForeignTensor, ...]:
    shapes, dtypes = _groups(row, "input_shapes"), _words(row, "input_dtypes")
    ranges = _groups(row, "input_data_ranges", signed_zero=True)
    # None stands for an optional input that is not passed.
    while shapes and shapes[-1] is None:
        shapes.pop()
    if None in shapes:
        raise OpcheckError("an optional input is absent before one that is present")
    return tuple(
        ForeignTensor(
            as_dtype(_of_tensor(dtypes, index, "input_dtypes"), "input_dtypes"),
            as_shape(shape, "input_shapes"),
            _uniform(_of_tensor(ranges, index, "input_data_ranges")),
        )
        for index, shape in enumerate(shapes)
    )


def _uniform(bounds: Any) -> Uniform:
    """From `(low, high, further values that must occur)`."""
    if not isinstance(bounds, list):
        bounds = [bounds]
    low, high = (_of_tensor(bounds, index, "input_data_ranges") for index in (0, 1))
    numbers = [_LOW if low is None else low, _HIGH if high is None else high, *bounds[2:]]
    low, high, *planted = (as_number(each, "input_data_ranges") for each in numbers)
    if low == high or (math.isnan(low) and math.isnan(high)):
        return Uniform(low, high, planted=tuple(planted))
    # TTK plants a bound that is not finite, and draws from 0 in place of a NaN.
    planted += [each for each in (low, high) if not math.isfinite(each)]
    low, high = sorted(0 if math.isnan(each) else each for each in (low, high))
    return Uniform(low, high, planted=tuple(planted))


def _outputs(row: Row) -> tuple[ForeignTensor, ...]:
    dtypes = _words(row, "output_dtypes")
    shapes: list[Any] = [None] * len(dtypes)
    # These two words ask TTK to infer the shapes, as the reference does here.
    if not row.get("output_shapes", "ELEWISE").startswith(("ELEWISE", "REDUCE")):
        shapes = _groups(row, "output_shapes")
    return tuple(
        ForeignTensor(
            as_dtype(_of_tensor(dtypes, index, "output_dtypes"), "output_dtypes"),
            None if shape is None else as_shape(shape, "output_shapes"),
        )
        for index, shape in enumerate(shapes)
    )


def _tolerance(
    row: Row, outputs: tuple[ForeignTensor, ...], index: int, notes: list[str]
) -> dict[str, float] | None:
    """What TTK's `--compare close` makes of the two columns."""
    pair = _of_tensor(_groups(row, "precision_tolerances"), index, "precision_tolerances")
    atols = parse_cell(row.get("absolute_precision", "None"), "absolute_precision")
    atol = _of_tensor(atols if isinstance(atols, list) else [atols], index, "absolute_precision")
    dtype = outputs[index].dtype
    if pair is None and atol in (None, _ATOL):
        return None
    if not dtype.is_float:
        notes.append("A tolerance for integers or truth values is not carried over.")
        return None
    if pair is None:
        notes.append(
            "An absolute_precision without precision_tolerances is not carried over. The "
            "operator's own tolerance applies."
        )
        return None
    if not isinstance(pair, list) or len(pair) != 2:
        raise OpcheckError("precision_tolerances does not hold a pair of numbers for each output")
    # The second number is the share of elements that may be wrong, and not an absolute tolerance.
    rtol, share = (_default_limit(dtype) if each is None else each for each in pair)
    tolerance = {
        "rtol": as_number(rtol, "precision_tolerances"),
        "atol": _ATOL if atol is None else as_number(atol, "absolute_precision"),
    }
    if share:
        tolerance["max_mismatch_ratio"] = as_number(share, "precision_tolerances")
    return tolerance


def _default_limit(dtype: DType) -> float:
    return 0.001 if dtype in (HALF, BFLOAT16) else 0.0001
