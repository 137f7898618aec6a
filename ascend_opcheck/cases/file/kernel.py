"""The `kernel` key, as it is written. Only checked names and numbers go on to the compiler."""

from __future__ import annotations

import math
import re
from collections.abc import Callable, Iterable, Mapping
from dataclasses import dataclass, field, replace
from functools import cached_property
from pathlib import Path
from typing import Any, TypeAlias

from ascend_opcheck.cases.file import schema_parts as schema
from ascend_opcheck.cases.file.expressions import TYPE_NAMES, Expression
from ascend_opcheck.cases.file.nodes import Node
from ascend_opcheck.errors import Location, OpcheckError, quote
from ascend_opcheck.kernel.project.element_types import NUMBER_OF_FORMAT
from ascend_opcheck.kernel.request import Word
from ascend_opcheck.numerics.literals import parse_number
from ascend_opcheck.numerics.modes import MODE_AXES

_FROM_CASE = ("T", "U", *MODE_AXES)
_IDENTIFIER = r"[A-Za-z_][A-Za-z0-9_]{0,199}"
_QUALIFIED = rf"{_IDENTIFIER}(?:::{_IDENTIFIER})*"
_MEMBER = rf"{_IDENTIFIER}(?:\[(?:0|[1-9][0-9]{{0,8}})\])*"
_INTEGER = r"[+-]?(?:[0-9]+|0[xX][0-9a-fA-F]+|0[bB][01]+)"


@dataclass(frozen=True)
class EntryPoint:
    name: str | None = None
    template_arguments: tuple[Word, ...] = ()


@dataclass(frozen=True)
class WorkspaceArgument:
    node: Node
    size: Expression


@dataclass(frozen=True)
class StructArgument:
    node: Node
    type_name: str
    fields: dict[str, Expression]


@dataclass(frozen=True)
class NullArgument:
    node: Node


@dataclass(frozen=True)
class ListArgument:
    node: Node
    items: tuple[Node, ...]


WrittenArgument: TypeAlias = (
    Expression | WorkspaceArgument | StructArgument | NullArgument | ListArgument
)
"""An operand is an expression that is only its name."""


@dataclass(frozen=True)
class KernelSpec:
    """A `kernel` with its defaults merged in. In a `Word`, `T`, `U` and a mode await the case."""

    location: Location
    file: Path | None = None
    entry: EntryPoint = EntryPoint()
    blocks: Expression | None = None
    args: tuple[WrittenArgument, ...] | None = None
    defines: Mapping[str, Word] = field(default_factory=dict)
    include: tuple[Path, ...] = ()
    host_files: tuple[Path, ...] = ()
    auto_sync: bool = True
    attributes: Mapping[str, object] = field(default_factory=dict)
    formats: Mapping[str, str] = field(default_factory=dict)

    def check(self, *, has_program: bool) -> None:
        if has_program:
            raise OpcheckError(
                "this case has both a kernel and a `program`, and can test only one",
                "remove one; `kernel: none` switches the file's default off for a case",
                self.location,
            )
        if self.file is None:
            raise OpcheckError(
                "this kernel has no `file`", "add `file: PATH`, or run with --kernel", self.location
            )

    @cached_property
    def names(self) -> set[str]:
        """The operands, variables and types that it mentions."""
        words = [*self.entry.template_arguments, *self.defines.values()]
        names = {word for word in words if isinstance(word, str) and word in _FROM_CASE}
        expressions = [self.blocks] if self.blocks else []
        for argument in self.args or ():
            if isinstance(argument, Expression):
                expressions.append(argument)
            elif isinstance(argument, WorkspaceArgument):
                expressions.append(argument.size)
            elif isinstance(argument, StructArgument):
                expressions += argument.fields.values()
        return names.union(*(expression.names for expression in expressions))


def parse_kernel(node: Node, default: KernelSpec | None = None) -> KernelSpec | None:
    """`kernel: none` switches the default off for one case."""
    if node.is_word("none"):
        return None
    written = {"file": node} if isinstance(node.value, str) else node.mapping(_PARSERS)
    given = {key: _PARSERS[key](value) for key, value in written.items()}
    kernel = default or KernelSpec(node.location)
    given["defines"] = {**kernel.defines, **given.get("defines", {})}
    given["attributes"] = {**kernel.attributes, **given.get("attributes", {})}
    given["formats"] = {**kernel.formats, **given.get("formats", {})}
    return replace(kernel, location=node.location, **given)


@dataclass(frozen=True)
class KernelOverrides:
    """What `--kernel` and `-D` ask for. They win over the case file."""

    file: Path | None = None
    defines: Mapping[str, Word] = field(default_factory=dict)

    @classmethod
    def parse(cls, file: str | Path | None, defines: Iterable[str]) -> KernelOverrides:
        """Each define is `NAME=VALUE`, or `NAME` for a value of 1."""
        if file == "":
            raise OpcheckError(
                "--kernel is empty, so it names no file", "give one, or leave it out"
            )
        return cls(None if file is None else Path(file), dict(map(parse_define, defines)))

    def applied_to(self, kernel: KernelSpec | None, case: Location) -> KernelSpec | None:
        if self.file is not None:
            kernel = replace(kernel or KernelSpec(case), file=self.file)
        if kernel is None or not self.defines:
            return kernel
        return replace(kernel, defines={**kernel.defines, **self.defines})


NO_OVERRIDES = KernelOverrides()


def parse_define(text: str) -> tuple[str, Word]:
    name, equals, value = text.partition("=")
    try:
        return _macro_name(name), _word(value) if equals else 1
    except OpcheckError as error:
        raise OpcheckError(f"-D {quote(text)}: {error.cause}", error.fix) from None


def _macro_name(text: str) -> str:
    if not re.fullmatch(_IDENTIFIER, text):
        raise OpcheckError(f"{quote(text)} cannot name a macro", "use a C identifier")
    return text


def _word(text: str) -> Word:
    if re.fullmatch(_IDENTIFIER, text):
        return TYPE_NAMES.get(text, text)
    if not re.fullmatch(r"[+-]?\.?[0-9][\w.+-]*", text):
        raise OpcheckError(
            f"{quote(text)} is not a number, a type or an identifier",
            "give one of those; anything longer belongs in the kernel's source",
        )
    number = parse_number(text)
    if re.fullmatch(_INTEGER, text):
        if not -(1 << 63) <= number < 1 << 64:
            raise OpcheckError(f"{quote(text)} has over 64 bits", "use a smaller number")
        return int(number)
    try:
        return math.copysign(float(number), -1 if text.startswith("-") else 1)
    except OverflowError:
        raise OpcheckError(f"{quote(text)} overflows double", "use a smaller number") from None


def _path(node: Node) -> Path:
    if re.search(r"[\x00-\x1f]", node.text):
        raise node.error(f"the path {quote(node.text)} holds a control character", "remove it")
    return node.source.path.parent / node.text


def _entry(text: str) -> EntryPoint:
    match = re.fullmatch(rf"({_QUALIFIED})\s*(?:<([^<>]*)>)?", text)
    if not match:
        raise OpcheckError(
            f"{quote(text)} is not a function's name",
            "write the name alone, or with its template arguments, as in add_tiles<T, 256>",
        )
    name, listed = match[1], (match[2] or "").strip()
    arguments = tuple(_word(each.strip()) for each in listed.split(",")) if listed else ()
    for argument in arguments:
        if isinstance(argument, float):
            raise OpcheckError(
                f"the template argument {argument} is not an integer", "pass it in `args`"
            )
    return EntryPoint(name, arguments)


def _defines(node: Node) -> dict[str, Word]:
    return {
        node.keys[name].parse(_macro_name): value.parse(_word)
        for name, value in node.mapping().items()
    }


def _attribute(node: Node) -> object:
    if isinstance(node.value, list):
        return [_attribute(item) for item in node.value]
    if node.is_word("true") or node.is_word("false"):
        return node.boolean()
    if re.match(r"[+-]?\.?[0-9]", node.text):
        return node.parse(_word)
    return node.text


def _formats(node: Node) -> dict[str, str]:
    return {name: each.choice(NUMBER_OF_FORMAT, "format") for name, each in node.mapping().items()}


def _items(node: Node) -> list[Node]:
    """A kernel may have no parameters, and a case may drop the default's folders."""
    return [] if node.value == [] else node.items()


def _argument(node: Node) -> WrittenArgument:
    if isinstance(node.value, list):
        return ListArgument(node, tuple(node.items()))
    if isinstance(node.value, dict):
        given = node.mapping(("workspace", "struct", "fields"))
        if given.keys() == {"workspace"}:
            return WorkspaceArgument(node, Expression.parse(given["workspace"]))
        if "struct" in given and "workspace" not in given:
            fields = _fields(given["fields"]) if "fields" in given else {}
            return StructArgument(node, given["struct"].parse(_type_name), fields)
        raise node.error(
            "this argument is neither a workspace nor a struct",
            "write {workspace: BYTES} or {struct: TYPE, fields: {name: value}}",
        )
    if node.is_word("null") or node.is_word("nullptr") or node.is_word("~"):
        return NullArgument(node)
    return Expression.parse(node)


def _type_name(text: str) -> str:
    if not re.fullmatch(_QUALIFIED, text):
        raise OpcheckError(
            f"{quote(text)} is not a struct's name", "write it as in AddTiling or ops::AddTiling"
        )
    return text


def _fields(node: Node) -> dict[str, Expression]:
    """`tile: {rows: 4}` sets `tile.rows`, and `sizes: [1, 2]` sets `sizes[0]` and `sizes[1]`."""
    fields: dict[str, Expression] = {}

    def add_members(prefix: str, struct: Node) -> None:
        for name, value in struct.mapping().items():
            if not re.fullmatch(rf"{_MEMBER}(?:\.{_MEMBER})*", name):
                raise struct.keys[name].error(
                    f"{quote(name)} cannot name a field",
                    "use a C identifier, or a path such as tile.rows or sizes[2]",
                )
            add(prefix + name, value)

    def add(path: str, value: Node) -> None:
        if isinstance(value.value, dict):
            add_members(f"{path}.", value)
        elif isinstance(value.value, list):
            for index, item in enumerate(value.items()):
                add(f"{path}[{index}]", item)
        elif path in fields:
            raise value.error(f"the field {path} is given twice", "remove one")
        else:
            fields[path] = Expression.parse(value)

    add_members("", node)
    return fields


_PARSERS: dict[str, Callable[[Node], Any]] = {
    "file": _path,
    "entry": lambda node: node.parse(_entry),
    "blocks": Expression.parse,
    "args": lambda node: tuple(map(_argument, _items(node))),
    "defines": _defines,
    "include": lambda node: tuple(map(_path, _items(node))),
    "host_files": lambda node: tuple(map(_path, _items(node))),
    "auto_sync": Node.boolean,
    "attributes": lambda node: {name: _attribute(each) for name, each in node.mapping().items()},
    "formats": _formats,
}

# An editor's YAML splits `min(a, b)` inside {...} too, so it flags that unless it is quoted.
_ARGUMENT: schema.Schema = {
    "anyOf": [
        schema.VALUE,
        {"type": "null"},
        {"type": "array", "items": schema.TEXT},
        schema.record({"workspace": schema.INTEGER}, ["workspace"]),
        schema.record({"struct": schema.TEXT, "fields": {"type": "object"}}, ["struct"]),
    ]
}
SCHEMA: schema.Schema = {
    "anyOf": [
        schema.TEXT,
        schema.record(
            {
                "file": schema.TEXT,
                "entry": schema.TEXT,
                "blocks": schema.INTEGER,
                "args": {"anyOf": [schema.VALUE, {"type": "array", "items": _ARGUMENT}]},
                "defines": schema.map_of(schema.VALUE),
                "include": schema.axis(schema.TEXT),
                "host_files": schema.axis(schema.TEXT),
                "auto_sync": schema.FLAG,
                "attributes": {"type": "object"},
                "formats": schema.map_of({"enum": list(NUMBER_OF_FORMAT)}),
            }
        ),
    ]
}
