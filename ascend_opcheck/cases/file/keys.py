"""The keys of a case file. One table gives their parsing, their help and their JSON Schema."""

from __future__ import annotations

import re
import unicodedata
from collections.abc import Callable
from dataclasses import dataclass
from functools import partial
from typing import Any, Generic, TypeVar

from ascend_opcheck.cases.file import extra_files, kernel
from ascend_opcheck.cases.file import schema_parts as schema
from ascend_opcheck.cases.file.nodes import Node
from ascend_opcheck.cases.file.shapes import MAX_AXES, MAX_COUNT, WrittenShape, listed_shapes
from ascend_opcheck.cases.file.tolerances import WrittenTolerance
from ascend_opcheck.cases.file.values import Values
from ascend_opcheck.cases.layout import inner_path
from ascend_opcheck.device.assumptions import ASSUMPTIONS
from ascend_opcheck.device.memory.tensor import POSITIONS
from ascend_opcheck.device.products import product_named
from ascend_opcheck.device.rules import ERRORS, WARNINGS
from ascend_opcheck.device.vector.masks import Mask
from ascend_opcheck.errors import OpcheckError, quote, suggest
from ascend_opcheck.numerics.dtypes import DOUBLE, DType, device_dtype_named
from ascend_opcheck.numerics.literals import parse_value
from ascend_opcheck.numerics.modes import MODE_AXES, Mode, find_mode
from ascend_opcheck.operators.definition import SOURCES
from ascend_opcheck.operators.registry import operator_named

Item = TypeVar("Item")

FORMAT_VERSION = 1
MAX_CASES = 100_000
_WORD = (1 << 64) - 1


@dataclass(frozen=True)
class Axis(Generic[Item]):
    typed: tuple[Item, ...]
    every: bool = False
    """Whether `all` or `edges` stands beside or in place of the typed values."""


@dataclass(frozen=True)
class TensorOptions:
    dtype: DType | None = None
    length: int | None = None
    shape: tuple[int, ...] | None = None
    position: str = "VECCALC"
    offset: int | None = None


@dataclass(frozen=True)
class Key:
    parse: Callable[[Node], Any]
    schema: dict[str, Any]
    help: str
    by_name: bool = False
    """A map whose entries `parse` reads one by one, and which merges with the defaults'."""


def _axis(
    parse: Callable[[Node], Item],
    every: str = "all",
    listed: Callable[[Node], list[Node]] = Node.items,
) -> Callable[[Node], Axis[Item]]:
    def parse_axis(node: Node) -> Axis[Item]:
        items = listed(node)
        if len(items) > MAX_CASES:
            raise node.error(f"this list makes over {MAX_CASES:,} cases", "shorten it")
        typed = [parse(item) for item in items if not item.is_word(every)]
        return Axis(tuple(dict.fromkeys(typed)), len(typed) < len(items))

    return parse_axis


def _version(node: Node) -> int:
    if node.integer(1, 1 << 30) != FORMAT_VERSION:
        raise node.error(
            f"this opcheck reads case files of version {FORMAT_VERSION}, not {node.text}",
            "upgrade opcheck",
        )
    return FORMAT_VERSION


def _name(node: Node) -> str:
    text = node.text
    if not node.style and text not in node.source.lines[node.line]:
        raise node.error(
            f"the name {quote(text)} runs on into the next line",
            "check that line's indentation and its ': '",
        )
    if len(text.encode()) > 120:
        raise node.error("this name is too long for a folder", "keep it within 120 bytes")
    return unicodedata.normalize("NFC", text)


def _mode(axis: str, node: Node) -> Mode:
    mode = find_mode(MODE_AXES[axis], node.text)
    if mode is None:
        raise node.error(
            f"unknown {axis} {quote(node.text)}", suggest(node.text, map(str, MODE_AXES[axis]))
        )
    return mode


def _dst_dtype(node: Node) -> DType | None:
    return None if node.is_word("same") else node.parse(device_dtype_named)


def _count(node: Node) -> int:
    if node.text[0].isalpha():
        raise node.error(f"{quote(node.text)} is not a count", "give a number, or `edges`")
    return node.integer(0, MAX_COUNT)


def _mask(node: Node) -> Mask:
    if isinstance(node.value, str):
        return node.integer(0, _WORD)
    if len(node.items()) != 2:
        raise node.error("a bitwise mask has two words", "write [low, high]")
    low, high = (item.integer(0, _WORD) for item in node.items())
    return low, high


def _specials(node: Node) -> list[Node] | None:
    if node.is_word("all"):
        return None
    items = [] if node.is_word("none") or node.value == [] else node.items()
    if len(items) > 256:
        raise node.error("this list has over 256 specials", "give a long list under `inputs`")
    for item in items:
        if not re.fullmatch(r"[+-]?0[xb][0-9a-f]+", item.text.lower()):
            item.parse(partial(parse_value, dtype=DOUBLE))
    return items


def _tensor(node: Node) -> TensorOptions:
    parsers: dict[str, Callable[[Node], Any]] = {
        "dtype": lambda value: value.parse(device_dtype_named),
        "length": lambda value: value.integer(0, MAX_COUNT),
        "shape": lambda value: tuple(size.integer(-1, MAX_COUNT) for size in value.items()),
        "position": lambda value: value.parse(_position),
        "offset": lambda value: value.integer(0, MAX_COUNT),
    }
    given = {} if node.value == "" else node.mapping(parsers)
    options = TensorOptions(**{key: parsers[key](value) for key, value in given.items()})
    shape = options.shape or ()
    if len(shape) > MAX_AXES or shape.count(-1) > 1 or (-1 in shape and 0 in shape):
        raise given["shape"].error(
            "this is not a shape", f"give up to {MAX_AXES} sizes; one may be -1, if none is 0"
        )
    return options


def _position(text: str) -> str:
    position = text.rpartition("::")[2].upper()
    if position not in POSITIONS:
        raise OpcheckError(f"unknown position {quote(text)}", suggest(position, POSITIONS))
    return position


def _expect(node: Node) -> dict[str, Values]:
    """An empty map switches the defaults' `expect` off for one case."""
    return {name: Values.parse(value) for name, value in node.mapping().items()}


def _program(node: Node) -> Any:
    from ascend_opcheck.snippet import parse_program

    if not isinstance(node.value, str) or not node.value.strip():
        raise node.error("expected Ascend C statements", "write `program: |` and indent them below")
    return parse_program(node.value, node.locator())


def _as_written(node: Node) -> Node:
    return node


_ERROR_CODES = [rule.code for rule in ERRORS]
_WARNING_CODES = [rule.code for rule in WARNINGS]

KEYS = {
    "version": Key(
        _version,
        {"enum": [FORMAT_VERSION, str(FORMAT_VERSION)]},
        "Pins default inputs, specials, `all`, `edges` and default assumptions.",
    ),
    "name": Key(_name, schema.VALUE, "Start of the case id."),
    "op": Key(
        lambda node: node.parse(operator_named), schema.TEXT, "The operator, by the vendor's name."
    ),
    "product": Key(
        _axis(lambda node: node.parse(product_named)),
        schema.axis(schema.PRODUCT),
        "A product or SoC name.",
    ),
    "dtype": Key(
        _axis(lambda node: node.parse(device_dtype_named)),
        schema.axis(schema.DTYPE),
        "The source type.",
    ),
    "dst_dtype": Key(_axis(_dst_dtype), schema.axis(schema.DTYPE), "The result type, or `same`."),
    **{
        axis: Key(
            _axis(partial(_mode, axis)),
            schema.axis(schema.hinted(map(str, kind))),
            "A mode, by its short name or the vendor's.",
        )
        for axis, kind in MODE_AXES.items()
    },
    "sources": Key(
        _axis(lambda node: node.choice(SOURCES, "sources")),
        schema.axis({"enum": [*SOURCES, "all"]}),
        "Which operands of Where are scalars.",
    ),
    "saturation": Key(_axis(Node.boolean), schema.axis(schema.FLAG), "Whether results saturate."),
    "count": Key(
        _axis(_count, "edges"), schema.axis(schema.INTEGER), "Elements computed, or `edges`."
    ),
    "shape": Key(
        _axis(WrittenShape.parse, "edges", listed_shapes),
        schema.SHAPES,
        "In place of `count`: [4, 100], a map of operand to shape, or `edges`.",
    ),
    "length": Key(
        lambda node: node.integer(1, MAX_COUNT),
        schema.INTEGER,
        "Elements in each tensor file, at least `count`.",
    ),
    "mask": Key(
        _mask, schema.axis(schema.INTEGER), "For GetCmpMask: a lane count, or [low, high] bits."
    ),
    "inputs": Key(Values.parse, schema.VALUES, "Operand name to values.", by_name=True),
    "specials": Key(
        _specials, schema.axis(schema.VALUE), "`all`, `none` or a list, mixed into random inputs."
    ),
    "seed": Key(lambda node: node.integer(0, _WORD), schema.INTEGER, "Chooses the random inputs."),
    "input_family": Key(
        _axis(_as_written),
        schema.axis(schema.TEXT),
        "Which of the operator's families of default inputs to use.",
    ),
    "sweep": Key(
        lambda node: {name: values.items() for name, values in node.mapping().items()},
        schema.map_of({}),
        "A parameter or `seed` to a list of values, each multiplying the cases.",
    ),
    "expect": Key(
        _expect,
        schema.map_of(schema.VALUES),
        "Output name to values, checked on top of the reference.",
    ),
    "expect_error": Key(
        lambda node: node.choice(_ERROR_CODES, "error code"),
        {"enum": _ERROR_CODES},
        "The rule that the case must break.",
    ),
    "expect_warning": Key(
        lambda node: tuple(item.choice(_WARNING_CODES, "warning code") for item in node.items()),
        schema.axis({"enum": _WARNING_CODES}),
        "The warnings that the case must raise.",
    ),
    "tolerance": Key(
        WrittenTolerance.parse,
        schema.TOLERANCES,
        "`exact`, a map such as {ulp: 2}, or one of those for each output or dtype.",
    ),
    "assume": Key(
        _as_written,
        schema.VALUE,
        "Settings for unsettled behaviour: " + ", ".join(ASSUMPTIONS),
        by_name=True,
    ),
    "tensors": Key(
        _tensor,
        schema.TENSOR,
        "Name to dtype, length, shape, position and byte offset.",
        by_name=True,
    ),
    "files": Key(
        lambda node: node.parse(inner_path),
        schema.TEXT,
        "Operand to the path that a host program reads or writes.",
        by_name=True,
    ),
    "extra_files": Key(
        lambda node: {
            node.keys[path].parse(inner_path): extra_files.ExtraFile.parse(value)
            for path, value in node.mapping().items()
        },
        schema.map_of(extra_files.SCHEMA),
        "Path to dtype and values, or to a list of typed fields. A value may be an expression.",
    ),
    "params": Key(Node.mapping, {"type": "object"}, "Parameters of a plugin's operator."),
    "kernel": Key(
        kernel.parse_kernel, kernel.SCHEMA, "The kernel's source file, and how to launch it."
    ),
    "program": Key(_program, schema.TEXT, "Ascend C statements to run on the model."),
    "bind": Key(
        Node.mapping,
        schema.map_of(schema.VALUE),
        "A program's name to a tensor, a setting or a number.",
    ),
    "outputs": Key(
        Node.items,
        schema.axis(schema.TEXT),
        "The tensors that are judged; with `op`, the outputs that the subject has.",
    ),
}


def json_schema() -> dict[str, Any]:
    properties = {
        name: {
            "description": key.help,
            **(schema.map_of(key.schema) if key.by_name else key.schema),
        }
        for name, key in KEYS.items()
    }
    cases = {"type": "array", "minItems": 1, "items": schema.record(properties)}
    return {
        "$schema": "https://json-schema.org/draft/2020-12/schema",
        "title": f"opcheck case file, version {FORMAT_VERSION}",
        **schema.record(properties | {"cases": cases}),
    }
