"""The JSON case files of msopst, the vendor's tool for system tests of one operator."""

from __future__ import annotations

import itertools
import json
import math
from collections.abc import Collection, Iterator
from pathlib import Path
from typing import Any

from ascend_opcheck.cases.file.text import MAX_FILE_BYTES
from ascend_opcheck.convert.foreign import (
    MAX_FOREIGN_CASES,
    ForeignCase,
    ForeignFile,
    ForeignTensor,
    Normal,
    Place,
    Uniform,
    as_dtype,
    as_number,
    as_shape,
    format_notes,
    read_text,
    too_large,
    too_many_cases,
)
from ascend_opcheck.errors import Location, OpcheckError, quote
from ascend_opcheck.numerics.dtypes import BOOL, DType

Fields = dict[str, Any]

_CASE_FIELDS = ("case_name", "op", "input_desc", "output_desc", "attr")
_TENSOR_FIELDS = ("name", "format", "shape", "typical_shape", "type")
_VALUE_FIELDS = ("data_distribute", "value_range", "value")
_EXPLAINED_FIELDS = {
    "error_threshold": "error_threshold is not carried over, as no tolerance here has its "
    "formula. The operator's own tolerance applies.",
    "calc_expect_func_file": "calc_expect_func_file is not run. The goldens come from the "
    "operator's reference.",
}
_DEFAULT_RANGE = [0.1, 1.0]
_ABSENT = "UNDEFINED"
"""The type of an optional input that is not passed."""


def read_cases(path: Path) -> ForeignFile:
    file = ForeignFile("msopst")
    spelled_out = 0
    for number, entry in enumerate(_entries(path), 1):
        try:
            count, combinations = _combinations(entry)
        except OpcheckError as error:
            file.unread.append((Place("case", number), error.cause))
            count, combinations = 0, iter(())
        spelled_out += count * len(str(entry))
        if len(file.cases) + len(file.unread) + count > MAX_FOREIGN_CASES:
            raise too_many_cases(path)
        if spelled_out > MAX_FILE_BYTES:
            raise too_large(path, "with its lists multiplied out, the file")
        for index, tensors in enumerate(combinations, 1):
            place = Place("case", number, index if count > 1 else 0)
            try:
                file.cases.append(_case(entry, tensors, place, path.parent))
            except OpcheckError as error:
                file.unread.append((place, error.cause))
    return file


def _entries(path: Path) -> list[Any]:
    try:
        document = json.loads(read_text(path))
    except json.JSONDecodeError as error:
        raise OpcheckError(
            f"this is not valid JSON: {error.msg}",
            "check its commas, quotes and brackets, and remove any comment",
            Location(str(path), error.lineno, error.colno),
        ) from None
    except (RecursionError, ValueError):
        raise OpcheckError(
            "this JSON is nested too deeply, or holds a number with too many digits",
            "name a case file of msopst",
            Location(str(path)),
        ) from None
    entries = document if isinstance(document, list) else [document]
    if not any(isinstance(each, dict) and {"op", "input_desc"} <= set(each) for each in entries):
        raise OpcheckError(
            "no entry has `op` and `input_desc`, so this is not a case file of msopst",
            "name such a file, or a table of TTK",
            Location(str(path)),
        )
    return entries


def _objects(entry: Any, key: str) -> list[Fields]:
    found = entry.get(key) if isinstance(entry, dict) else None
    if not isinstance(found, list) or not all(isinstance(each, dict) for each in found):
        raise OpcheckError(f"{key} is missing, or is not a list of objects")
    return found


def _combinations(entry: Any) -> tuple[int, Iterator[tuple[Fields, ...]]]:
    """How many cases an entry stands for, and the inputs and outputs of each.

    As in msopst, each tensor's lists are multiplied out, and tensors are then paired by position.
    """
    inputs, outputs = _objects(entry, "input_desc"), _objects(entry, "output_desc")
    if entry.get("fuzz_impl"):
        raise OpcheckError("its tensors come from a script (fuzz_impl), which is not run")
    choices = [_choices(tensor) for tensor in inputs + outputs]
    counts = [math.prod(map(len, each.values())) for each in choices]
    total = max(counts, default=0)
    if not inputs or not outputs or 0 in counts:
        raise OpcheckError("it has no input, no output, or an empty list")
    if any(count != total for count in counts[: len(inputs)]):
        raise OpcheckError("the lists of its inputs do not give equal numbers of cases")
    # Several ranges or distributions give an input more combinations than an output has. They
    # vary fastest, so each combination of an output then serves several cases in a row.
    if any(total % count for count in counts):
        raise OpcheckError("the lists of its outputs do not match those of its inputs")
    per_tensor = [
        _multiplied_out(each, total // count) for each, count in zip(choices, counts, strict=True)
    ]
    return total, zip(*per_tensor, strict=True)


def _choices(tensor: Fields) -> dict[str, list[Any]]:
    """The values of each field. Those that may be lists come in the order that msopst uses."""

    def words(key: str, default: str | None) -> list[Any]:
        value = tensor.get(key, default)
        return value if isinstance(value, list) else [value]

    def lists(key: str, default: list[float] | None) -> list[Any]:
        value = tensor.get(key, default)
        if isinstance(value, list) and value and isinstance(value[0], list):
            return value
        return [value]

    choices = {
        "format": words("format", "ND"),
        "shape": lists("shape", None),
        "type": words("type", None),
        "typical_shape": lists("typical_shape", None)[:1],
        "name": [tensor.get("name", "")],
    }
    if "value" in tensor:
        return choices | {"value": [tensor["value"]]}
    return choices | {
        "data_distribute": words("data_distribute", "uniform"),
        "value_range": lists("value_range", _DEFAULT_RANGE),
    }


def _multiplied_out(choices: dict[str, list[Any]], repeats: int) -> Iterator[Fields]:
    for values in itertools.product(*choices.values()):
        yield from itertools.repeat(dict(zip(choices, values, strict=True)), repeats)


def _case(entry: Fields, tensors: tuple[Fields, ...], place: Place, folder: Path) -> ForeignCase:
    if not isinstance(entry.get("op"), str):
        raise OpcheckError("it has no `op`")
    split = len(entry["input_desc"])
    inputs, outputs = list(tensors[:split]), tensors[split:]
    while inputs and inputs[-1]["type"] == _ABSENT:
        inputs.pop()
    if any(each["type"] == _ABSENT for each in inputs):
        raise OpcheckError("an optional input is absent before one that is present")
    notes = format_notes([each["format"] for each in (*inputs, *outputs)])
    notes += [note for key, note in _EXPLAINED_FIELDS.items() if key in entry]
    others = _other_fields([entry], (*_CASE_FIELDS, *_EXPLAINED_FIELDS))
    others += _other_fields(entry["input_desc"], _TENSOR_FIELDS + _VALUE_FIELDS)
    others += _other_fields(entry["output_desc"], _TENSOR_FIELDS)
    if others:
        names = ", ".join(map(quote, dict.fromkeys(others)))
        notes.append(f"These fields are not carried over: {names}.")
    attributes = _objects(entry, "attr") if entry.get("attr") else []
    name = entry.get("case_name") or f"case{place.number}"
    return ForeignCase(
        place=place,
        name=f"{name}{place.suffix}",
        op=entry["op"].strip(),
        inputs=tuple(_input(each, folder, notes) for each in inputs),
        outputs=tuple(_tensor(each) for each in outputs),
        attributes={str(each.get("name")): each.get("value") for each in attributes},
        notes=tuple(notes),
    )


def _other_fields(objects: list[Fields], read: Collection[str]) -> list[str]:
    return [key for each in objects for key in each if key not in read]


def _tensor(fields: Fields) -> ForeignTensor:
    shape = fields["shape"]
    is_dynamic = isinstance(shape, list) and (-1 in shape or -2 in shape)
    if is_dynamic and fields["typical_shape"] is not None:
        shape = fields["typical_shape"]
    return ForeignTensor(
        as_dtype(fields["type"], "type"), as_shape(shape, "shape"), name=str(fields["name"])
    )


def _input(fields: Fields, folder: Path, notes: list[str]) -> ForeignTensor:
    tensor = _tensor(fields)
    values: Uniform | Normal | list[float] | Path
    if "value" not in fields:
        values = _distribution(fields, tensor.dtype, notes)
    elif isinstance(fields["value"], str):
        values = folder / fields["value"]
    else:
        values = _flattened(fields["value"])
    return ForeignTensor(tensor.dtype, tensor.shape, values, tensor.name)


def _flattened(value: Any) -> list[float]:
    items = [value]
    while items and all(isinstance(each, list) for each in items):
        items = list(itertools.chain.from_iterable(items))
    return [as_number(each, "value") for each in items]


def _distribution(fields: Fields, dtype: DType, notes: list[str]) -> Uniform | Normal:
    bounds, name = fields["value_range"], fields["data_distribute"]
    if not isinstance(bounds, list) or len(bounds) != 2:
        raise OpcheckError("value_range is not a pair of numbers")
    first, second = (as_number(each, "value_range") for each in bounds)
    if math.isnan(first) or math.isnan(second):
        raise OpcheckError("value_range holds a NaN")
    if dtype is BOOL:
        return Uniform(0, 1)  # msopst ignores the range.
    if name == "normal":
        return Normal(first, abs(second))
    if name == "triangular":
        notes.append("The triangular distribution becomes a uniform one over the same range.")
    elif name != "uniform":
        raise OpcheckError(f"a case file has nothing like the distribution {quote(str(name))}")
    return Uniform(min(first, second), max(first, second), includes_high=False)
