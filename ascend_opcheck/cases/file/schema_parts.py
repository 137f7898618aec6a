"""Pieces of the case files' JSON Schema. Quotes change nothing, so a number may be a string."""

from __future__ import annotations

from collections.abc import Iterable
from typing import Any, TypeAlias

from ascend_opcheck.cases.file.values import KEYED_FORMS, WORD_FORMS
from ascend_opcheck.comparison.standards import STANDARDS
from ascend_opcheck.comparison.tolerance import TOLERANCE_KEYS
from ascend_opcheck.device.memory.tensor import POSITIONS
from ascend_opcheck.device.products import PRODUCTS
from ascend_opcheck.numerics.dtypes import DEVICE_DTYPES

Schema: TypeAlias = dict[str, Any]


def hinted(examples: Iterable[str]) -> Schema:
    """A name that has many spellings; editors offer the canonical ones."""
    return {"type": ["string", "integer"], "examples": list(examples)}


def axis(item: Schema) -> Schema:
    return {"anyOf": [item, {"type": "array", "items": item}]}


def map_of(value: Schema) -> Schema:
    return {"type": "object", "additionalProperties": value}


def record(properties: dict[str, Schema], required: Iterable[str] = ()) -> Schema:
    return {
        "type": "object",
        "properties": properties,
        "additionalProperties": False,
        "required": list(required),
    }


TEXT: Schema = {"type": "string"}
INTEGER: Schema = {"type": ["integer", "string"]}
NUMBER: Schema = {"type": ["number", "string"]}
FLAG: Schema = {"type": ["boolean", "string"]}
VALUE: Schema = {"type": ["number", "string", "boolean"]}
DTYPE = hinted(map(str, DEVICE_DTYPES))
PRODUCT = hinted(map(str, PRODUCTS))

VALUES: Schema = {
    "anyOf": [
        axis(VALUE | {"examples": list(WORD_FORMS)}),
        *(
            record(dict.fromkeys((form, *extra), axis(VALUE)), [form])
            for form, extra in KEYED_FORMS.items()
        ),
    ]
}
TENSOR: Schema = record(
    {
        "dtype": DTYPE,
        "length": INTEGER,
        "shape": axis(INTEGER),
        "position": hinted(POSITIONS),
        "offset": INTEGER,
    }
) | {"type": ["object", "null"]}
_SHAPE = axis(INTEGER)
SHAPES = axis({"anyOf": [_SHAPE, map_of(_SHAPE)]})


def _tolerance_keys() -> dict[str, Schema]:
    properties = {}
    for name, key in TOLERANCE_KEYS.items():
        # The one name is the standard's. A case cannot use those that need a benchmark.
        by_type = {"flag": FLAG, "name": {"enum": list(STANDARDS)}}
        for spelling in (name, name.replace("_", "-")):
            properties[spelling] = by_type.get(key.value_type, NUMBER)
    return properties


TOLERANCE: Schema = {"anyOf": [{"const": "exact"}, record(_tolerance_keys())]}
_NAMED_TOLERANCE: Schema = {"anyOf": [TOLERANCE, map_of(TOLERANCE)]}
TOLERANCES: Schema = {"anyOf": [TOLERANCE, map_of(_NAMED_TOLERANCE)]}
"""For all outputs, by output or dtype, or by one and then the other."""
