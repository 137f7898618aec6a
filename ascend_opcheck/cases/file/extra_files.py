"""The `extra_files` key: tiling data and the like, as an array or as a C struct."""

from __future__ import annotations

from dataclasses import dataclass, replace
from decimal import Decimal
from functools import partial

import numpy as np

from ascend_opcheck.cases.file import schema_parts as schema
from ascend_opcheck.cases.file.expressions import Expression, Scope
from ascend_opcheck.cases.file.nodes import Node
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import UINT8, Bits, DType, device_dtype_named
from ascend_opcheck.numerics.literals import is_value_name, parse_number, parse_value
from ascend_opcheck.numerics.sources import ArraySource, Source

_FIELD = schema.map_of(schema.axis(schema.VALUE)) | {"minProperties": 1, "maxProperties": 1}
SCHEMA: schema.Schema = {
    "anyOf": [
        schema.record(
            {"dtype": schema.DTYPE, "values": schema.axis(schema.VALUE)}, ["dtype", "values"]
        ),
        {"type": "array", "minItems": 1, "items": _FIELD},
    ]
}


@dataclass(frozen=True)
class Field:
    """One value, or an array of them."""

    dtype: DType | str
    """A `str` is `T` or `U`."""
    values: list[Node | Expression]
    """A literal stays text, so that it is rounded only once."""

    @classmethod
    def parse(cls, dtype: Node, values: Node) -> Field:
        parsed = dtype.text if dtype.text in ("T", "U") else dtype.parse(device_dtype_named)
        return cls(parsed, [_literal_or_expression(item) for item in values.items()])

    def dtype_in(self, scope: Scope) -> DType:
        return scope.types[self.dtype] if isinstance(self.dtype, str) else self.dtype

    def bits(self, scope: Scope, parameters_first: bool) -> Bits:
        dtype, patterns = self.dtype_in(scope), []
        for value in self.values:
            if isinstance(value, Expression):
                literal = _as_literal(value, scope, dtype)
            elif parameters_first and value.text in scope.values:
                literal = _as_literal(Expression.parse(value), scope, dtype)
            else:
                literal = value
            patterns.append(literal.parse(partial(parse_value, dtype=dtype)))
        return dtype.array(patterns)


@dataclass(frozen=True)
class ExtraFile:
    fields: list[Field]
    is_struct: bool

    @classmethod
    def parse(cls, node: Node) -> ExtraFile:
        if isinstance(node.value, list):
            return cls([_struct_field(item) for item in node.items()], is_struct=True)
        given = node.mapping(("dtype", "values"))
        if len(given) < 2:
            raise node.error(
                "an extra file needs `dtype` and `values`", "write {dtype: uint32, values: [count]}"
            )
        return cls([Field.parse(given["dtype"], given["values"])], is_struct=False)

    def contents(self, scope: Scope) -> Source:
        """A struct is laid out as C does it, with zeros for padding."""
        if not self.is_struct:
            # Stored files rely on `eps` being the type's epsilon here, whatever the parameters.
            (field,) = self.fields
            return ArraySource(field.bits(scope, parameters_first=False), field.dtype_in(scope))
        arrays = [field.bits(scope, parameters_first=True) for field in self.fields]
        members = [(f"field{index}", each.dtype, each.shape) for index, each in enumerate(arrays)]
        struct = np.zeros(1, np.dtype(members, align=True))
        for (name, _, _), array in zip(members, arrays, strict=True):
            struct[name] = array
        return ArraySource(struct.view(np.uint8), UINT8)


def _struct_field(node: Node) -> Field:
    if not isinstance(node.value, dict) or len(node.value) != 1:
        raise node.error(
            "a field is one type with its value", "write [{uint32: count}, {float: 0.5}]"
        )
    ((dtype, values),) = node.value.items()
    return Field.parse(node.keys[dtype], values)


def _literal_or_expression(node: Node) -> Node | Expression:
    if node.is_word("count"):  # In any letter case.
        return Expression.parse(replace(node, value="count"))
    if is_value_name(node.text):
        return node
    try:
        parse_number(node.text)
    except OpcheckError:
        return Expression.parse(node)
    return node


def _as_literal(expression: Expression, scope: Scope, dtype: DType) -> Node:
    value = expression.value(scope)
    # Only all of a double's digits are sure to round to a narrower float as the double does.
    return replace(expression.node, value=str(Decimal(value) if dtype.is_float else value))
