"""A case's operands and parameters, matched to an OpDef's."""

from __future__ import annotations

import struct
from collections.abc import Callable, Mapping, Sequence
from dataclasses import dataclass, replace
from typing import Any

from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.errors import OpcheckError, quote, suggest
from ascend_opcheck.kernel.project.definition import AttributeDef, Definition, OperandDef
from ascend_opcheck.kernel.project.element_types import (
    ELEMENT_TYPES,
    FORMATS,
    ND,
    NUMBER_OF_DTYPE,
    NUMBER_OF_FORMAT,
    TILED_FORMATS,
    ElementType,
)
from ascend_opcheck.numerics.dtypes import DType

_PACKED_AS = {"Bool": "?", "Int": "q", "Float": "f"}


@dataclass(frozen=True)
class GivenTensor:
    """An operand of the case."""

    name: str
    dtype: DType
    shape: tuple[int, ...]
    contents: Callable[[], bytes]
    is_sized: bool = True
    """False for an output whose `shape` is only the case's default, which InferShape overrides."""


GivenTensors = Sequence[GivenTensor]
"""What the case gives for one operand: none, one, or for a DYNAMIC operand any number."""


@dataclass(frozen=True)
class CallOperand:
    declared: OperandDef
    tensors: GivenTensors
    """Empty if the case leaves it out. It still has a type, for its `DTYPE_` macro."""
    type: ElementType
    format: int
    """As the OpDef lists it. The kernel is built for this one."""
    initial_value: float | None
    given_format: int | None = None
    """From the case's `formats`."""

    @property
    def host_format(self) -> int:
        """What host code is told, as both the origin format and the storage format."""
        return self.format if self.given_format is None else self.given_format


@dataclass(frozen=True)
class CallAttribute:
    name: str
    value: Any
    packed: bytes


@dataclass(frozen=True)
class OperatorCall:
    definition: Definition
    inputs: Sequence[CallOperand]
    outputs: Sequence[CallOperand]
    attributes: Sequence[CallAttribute]

    @property
    def output_tensors(self) -> list[tuple[CallOperand, GivenTensor | None]]:
        """As host code numbers them: each tensor of a list counts, and so does one left out."""
        tensors: list[tuple[CallOperand, GivenTensor | None]] = []
        for operand in self.outputs:
            if operand.tensors:
                tensors += [(operand, tensor) for tensor in operand.tensors]
            else:
                tensors.append((operand, None))
        return tensors


def match_call(
    definition: Definition,
    inputs: Sequence[GivenTensors],
    outputs: Sequence[GivenTensors],
    params: Mapping[str, Any],
    attributes: Mapping[str, Any],
    formats: Mapping[str, str],
) -> OperatorCall:
    """The OpDef must have each name in `attributes` and `formats`, but not those in `params`."""
    given = [
        *_padded(definition.name, "inputs", definition.inputs, inputs),
        *_padded(definition.name, "outputs", definition.outputs, outputs),
    ]
    for declared, tensors in zip(definition.inputs, given, strict=False):
        if not tensors and not declared.is_optional:
            raise OpcheckError(
                f"{definition.name} needs the input {declared.name}, which the case does not give",
                "add it under `tensors` and `inputs`, and list the operands under `args`",
            )
    operands = _choose_by_format(definition, _combinations_of_types(definition, given), formats)
    names = [each.name for each in definition.attributes]
    for name in attributes:
        if name not in names:
            raise OpcheckError(
                f"{definition.name} has no attribute {quote(name)}", suggest(name, names)
            )
    values = {**params, **attributes}
    split = len(definition.inputs)
    return OperatorCall(
        definition,
        operands[:split],
        operands[split:],
        [_attribute(each, values.get(each.name)) for each in definition.attributes],
    )


def lists_types(call: OperatorCall, output_types: Sequence[int | None]) -> bool:
    """Whether the OpDef has a combination of the call's input types with these, one an output."""
    declared = [*call.definition.inputs, *call.definition.outputs]
    wanted = [each.type.number if each.tensors else None for each in call.inputs]
    wanted += output_types
    return any(
        all(number in (None, each.type.number) for number, each in zip(wanted, row, strict=True))
        for row in _combinations(declared, [()] * len(declared), wanted)
    )


def _padded(
    operator: str, side: str, declared: Sequence[OperandDef], given: Sequence[GivenTensors]
) -> list[GivenTensors]:
    """One entry for each declared operand. The case may leave out those at the end."""
    if len(given) > len(declared):
        names = [each[0].name if each else "null" for each in given]
        raise OpcheckError(
            f"the {side} of {operator} are {', '.join(each.name for each in declared)}, but the "
            f"case has {', '.join(names)}",
            "list one for each of the OpDef's inputs and outputs under `args`; a DYNAMIC one "
            "takes a list, as in [[x0, x1], y]",
        )
    padded = [*given, *[()] * (len(declared) - len(given))]
    for operand, tensors in zip(declared, padded, strict=True):
        if operand.shape_is_computed:
            raise NotModelled(f"{operand.name}, whose shape the kernel computes,")
        if len(tensors) > 1 and not operand.is_list:
            raise OpcheckError(
                f"{operand.name} is one tensor, but `args` gives it a list",
                "give lists only to the operands that the OpDef declares DYNAMIC",
            )
        if len({tensor.dtype for tensor in tensors}) > 1:
            raise OpcheckError(
                f"the tensors of the list {operand.name} differ in type", "give them one type"
            )
    return padded


def _combinations_of_types(
    definition: Definition, given: Sequence[GivenTensors]
) -> list[list[CallOperand]]:
    """The combinations that have the case's types. It is an error if there is none."""
    declared = [*definition.inputs, *definition.outputs]
    wanted = [NUMBER_OF_DTYPE.get(tensors[0].dtype) if tensors else None for tensors in given]
    rows = _combinations(declared, given, wanted)
    fitting = [
        row
        for row in rows
        if all(tensor.dtype is each.type.dtype for each in row for tensor in each.tensors)
    ]
    if not fitting:
        listed = dict.fromkeys(
            ", ".join(str(each.type) for each in row if each.tensors) for row in rows
        )
        names = ", ".join(each.declared.name for each in rows[0] if each.tensors)
        asked = ", ".join(str(tensors[0].dtype) for tensors in given if tensors)
        raise DeviceError(
            Rule.UNSUPPORTED_DTYPE,
            f"the OpDef of {definition.name} does not list ({asked}) for ({names})",
            f"use one of ({'), ('.join(listed)})",
        )
    return fitting


def _choose_by_format(
    definition: Definition, rows: Sequence[Sequence[CallOperand]], formats: Mapping[str, str]
) -> list[CallOperand]:
    """The first combination that takes the case's formats, and is nearest to them.

    One that lists a given format wins over one that takes it as ND. For the operands whose format
    is not given, ND wins.
    """
    names = [each.declared.name for each in rows[0]]
    for name in formats:
        if name not in names:
            raise OpcheckError(
                f"{definition.name} has no operand {quote(name)} to give a format",
                suggest(name, dict.fromkeys(names)),
            )
    rows = [_with_formats(row, formats) for row in rows]
    fitting = [list(row) for row in rows if all(map(_takes_given_format, row))]
    if not fitting:
        asked = ", ".join(f"{name}: {each}" for name, each in formats.items())
        listed = dict.fromkeys(_formats_text(row, formats) for row in rows)
        raise OpcheckError(
            f"the OpDef of {definition.name} does not list the formats {{{asked}}} with the "
            "case's types",
            f"use one of {', '.join(listed)}",
        )

    def distance(row: Sequence[CallOperand]) -> tuple[int, int]:
        taken_as_nd = sum(each.format != each.host_format for each in row)
        return taken_as_nd, sum(each.format != ND for each in row)

    return min(fitting, key=distance)


def _with_formats(row: Sequence[CallOperand], formats: Mapping[str, str]) -> list[CallOperand]:
    """An operand that follows an input has that input's format, unless the case gives its own."""
    settled: list[CallOperand] = []
    for operand in row:
        followed = [
            each for each in settled if each.declared.name == operand.declared.format_follows
        ]
        if followed:
            operand = replace(
                operand, format=followed[0].format, given_format=followed[0].given_format
            )
        settled.append(_with_given_format(operand, formats))
    return settled


def _with_given_format(operand: CallOperand, formats: Mapping[str, str]) -> CallOperand:
    if operand.declared.name not in formats:
        return operand
    given = NUMBER_OF_FORMAT[formats[operand.declared.name]]
    # Each format of a FormatList goes with every combination.
    if given in operand.declared.any_of_formats:
        return replace(operand, format=given, given_format=given)
    return replace(operand, given_format=given)


def _takes_given_format(operand: CallOperand) -> bool:
    if operand.format == operand.host_format:
        return True
    return operand.format == ND and operand.host_format not in TILED_FORMATS


def _formats_text(row: Sequence[CallOperand], formats: Mapping[str, str]) -> str:
    """What this combination lists for the operands that the case names, as `formats` has it."""
    entries = []
    for operand in row:
        if operand.declared.name in formats:
            numbers = operand.declared.any_of_formats or [operand.format]
            choices = " or ".join(FORMATS[number] for number in numbers)
            entries.append(f"{operand.declared.name}: {choices}")
    return f"{{{', '.join(entries)}}}"


def _combinations(
    declared: Sequence[OperandDef], given: Sequence[GivenTensors], wanted: Sequence[int | None]
) -> list[list[CallOperand]]:
    """The OpDef's combinations of types and formats: the n-th of each operand's list make one.

    An operand with a DataTypeList may have any of its types in each, and gets the `wanted` one.
    """
    count = max([1, *(len(each.types) for each in declared)])
    rows: list[list[CallOperand]] = [[] for _ in range(count)]
    for index, row in enumerate(rows):
        for operand, tensors, number in zip(declared, given, wanted, strict=True):
            formats = operand.any_of_formats or [_nth(operand.formats, index, ND)]
            row.append(
                CallOperand(
                    operand,
                    tensors,
                    _element_type(operand, index, number, row),
                    ND if ND in formats else formats[0],
                    _nth(operand.initial_values, index, None),
                )
            )
    return rows


def _element_type(
    operand: OperandDef, index: int, wanted: int | None, earlier: Sequence[CallOperand]
) -> ElementType:
    for each in earlier:
        if each.declared.name == operand.type_follows:
            return each.type
    if wanted is not None and wanted in operand.any_of_types:
        return ELEMENT_TYPES[wanted]
    if operand.any_of_types:
        return ELEMENT_TYPES[operand.any_of_types[0]]
    if not operand.types:
        raise OpcheckError(f"the OpDef gives {operand.name} no type", "add DataType({...})")
    return ELEMENT_TYPES[_nth(operand.types, index, None)]


def _nth(values: Sequence[Any], index: int, default: Any) -> Any:
    """A list that is too short, such as one of a single value, stands for its first."""
    if index < len(values):
        return values[index]
    return values[0] if values else default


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
