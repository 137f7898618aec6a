"""A case's operands and parameters, matched to an OpDef's."""

from __future__ import annotations

import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass
from typing import Any

from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.errors import OpcheckError, quote, suggest
from ascend_opcheck.kernel.project.definition import AttributeDef, Definition, OperandDef
from ascend_opcheck.kernel.project.element_types import ELEMENT_TYPES, ND, ElementType
from ascend_opcheck.numerics.dtypes import DType

_PACKED_AS = {"Bool": "?", "Int": "q", "Float": "f"}


@dataclass(frozen=True)
class GivenTensor:
    """An operand of the case."""

    name: str
    dtype: DType
    shape: tuple[int, ...]
    contents: Callable[[], bytes]


@dataclass(frozen=True)
class CallOperand:
    declared: OperandDef
    given: GivenTensor | None
    """None if the case leaves it out. It still has a type, for its `DTYPE_` macro."""
    type: ElementType
    format: int
    initial_value: float | None


@dataclass(frozen=True)
class CallAttribute:
    name: str
    value: Any
    packed: bytes


@dataclass(frozen=True)
class Call:
    definition: Definition
    inputs: Sequence[CallOperand]
    outputs: Sequence[CallOperand]
    attributes: Sequence[CallAttribute]


def match_call(
    definition: Definition,
    inputs: Sequence[GivenTensor | None],
    outputs: Sequence[GivenTensor | None],
    params: Mapping[str, Any],
    attributes: Mapping[str, Any],
) -> Call:
    """A name in `attributes` must be one of the OpDef's. One in `params` need not be."""
    given = [
        *_padded(definition.name, "inputs", definition.inputs, inputs),
        *_padded(definition.name, "outputs", definition.outputs, outputs),
    ]
    for declared, tensor in zip(definition.inputs, given, strict=False):
        if tensor is None and not declared.is_optional:
            raise OpcheckError(
                f"{definition.name} needs the input {declared.name}, which the case does not give",
                "add it under `tensors` and `inputs`, and list the operands under `args`",
            )
    operands = _choose_combination(definition, given)
    names = [each.name for each in definition.attributes]
    for name in attributes:
        if name not in names:
            raise OpcheckError(
                f"{definition.name} has no attribute {quote(name)}", suggest(name, names)
            )
    values = {**params, **attributes}
    split = len(definition.inputs)
    return Call(
        definition,
        operands[:split],
        operands[split:],
        [_attribute(each, values.get(each.name)) for each in definition.attributes],
    )


def _padded(
    operator: str, side: str, declared: Sequence[OperandDef], given: Sequence[GivenTensor | None]
) -> list[GivenTensor | None]:
    for operand in declared:
        if operand.is_list:
            raise NotModelled(f"{operand.name}, which is a list of tensors (DYNAMIC),")
        if operand.shape_is_computed:
            raise NotModelled(f"{operand.name}, whose shape the kernel computes,")
    if len(given) > len(declared):
        raise OpcheckError(
            f"the {side} of {operator} are {', '.join(each.name for each in declared)}, but the "
            f"case has {', '.join(each.name if each else 'null' for each in given)}",
            "list one for each of the OpDef's inputs and outputs under `args`",
        )
    return [*given, *[None] * (len(declared) - len(given))]


def _choose_combination(
    definition: Definition, given: Sequence[GivenTensor | None]
) -> list[CallOperand]:
    """The first that has the case's types, preferring one in the plain format ND."""
    declared = [*definition.inputs, *definition.outputs]
    count = max((len(each.types) for each in declared), default=1) or 1
    rows = [_combination(declared, given, index) for index in range(count)]
    fitting = [
        row
        for row in rows
        if all(each.given is None or each.given.dtype is each.type.dtype for each in row)
    ]
    if not fitting:
        listed = dict.fromkeys(
            ", ".join(str(each.type) for each in row if each.given) for row in rows
        )
        names = ", ".join(each.declared.name for each in rows[0] if each.given)
        asked = ", ".join(str(tensor.dtype) for tensor in given if tensor)
        raise DeviceError(
            Rule.UNSUPPORTED_DTYPE,
            f"the OpDef of {definition.name} does not list ({asked}) for ({names})",
            f"use one of ({'), ('.join(listed)})",
        )
    return min(fitting, key=lambda row: sum(each.format != ND for each in row))


def _combination(
    declared: Sequence[OperandDef], given: Sequence[GivenTensor | None], index: int
) -> list[CallOperand]:
    def at_index(values: Sequence[Any]) -> list[Any]:
        return list(values[index : index + 1] or values[:1])

    row: list[CallOperand] = []
    for operand, tensor in zip(declared, given, strict=True):
        followed = [each.type for each in row if each.declared.name == operand.type_follows]
        numbers = operand.any_of_types or at_index(operand.types)
        choices = followed[:1] or [ELEMENT_TYPES[number] for number in numbers]
        if not choices:
            raise OpcheckError(f"the OpDef gives {operand.name} no type", "add DataType({...})")
        chosen = next((each for each in choices if tensor and each.dtype is tensor.dtype), None)
        formats = operand.any_of_formats or at_index(operand.formats) or [ND]
        row.append(
            CallOperand(
                operand,
                tensor,
                chosen or choices[0],
                ND if ND in formats else formats[0],
                next(iter(at_index(operand.initial_values)), None),
            )
        )
    return row


def _attribute(declared: AttributeDef, value: Any) -> CallAttribute:
    name, kind = declared.name, declared.kind
    advice = f"give it under the kernel's `attributes`, as in {{{name}: ...}}"
    if kind != "String" and kind.removeprefix("List") not in _PACKED_AS:
        raise NotModelled(f"the attribute {name}, of the kind {kind or 'none'},")
    if value is None:
        value = declared.default
    if value is None:
        raise OpcheckError(f"the attribute {name} has no default, and the case gives none", advice)
    if kind == "String":
        return CallAttribute(name, str(value), str(value).encode())
    items = list(value) if isinstance(value, list | tuple) else [value]
    is_list, code = kind.startswith("List"), _PACKED_AS[kind.removeprefix("List")]
    try:
        if (len(items) != 1 and not is_list) or (code == "?" and not set(items) <= {0, 1}):
            raise ValueError
        packed = struct.pack(f"<{len(items)}{code}", *items)
    except (struct.error, OverflowError, TypeError, ValueError):
        raise OpcheckError(
            f"the attribute {name} is of the kind {kind}, which cannot hold {quote(str(value))}",
            advice,
        ) from None
    return CallAttribute(name, items if is_list else items[0], packed)
