"""What a name or a type in the text stands for."""

from __future__ import annotations

from collections.abc import Sequence

from ascend_opcheck.ascendc.numbers import Number, boolean
from ascend_opcheck.ascendc.values import CType, Type
from ascend_opcheck.errors import OpcheckError
from ascend_opcheck.numerics.dtypes import DType
from ascend_opcheck.snippet.interpreter.conversions import new_struct
from ascend_opcheck.snippet.interpreter.machine import Machine
from ascend_opcheck.snippet.interpreter.values import AUTO, VOID, StructVariable, Value, type_of
from ascend_opcheck.snippet.parsing.syntax import SyntaxNode
from ascend_opcheck.snippet.vocabulary import (
    CONSTANTS,
    CONTAINERS,
    NAMES,
    SAME_TYPE_TESTS,
    STRUCT_CONSTANTS,
    TYPES,
    plain,
    unknown,
)


def built_in(machine: Machine, name: str, templates: Sequence[Value]) -> Value:
    """The meaning of a name that neither the program nor the case declares."""
    word = plain(name)
    if word in CONTAINERS:
        return _container(word, templates)
    if word in SAME_TYPE_TESTS:
        if len(templates) != 2 or not all(isinstance(type_, DType | CType) for type_ in templates):
            raise OpcheckError(f"{name} compares two types", f"write {name}<T, half>")
        return boolean(templates[0] == templates[1])
    if word not in NAMES:
        visible = [known for scope in machine.scopes for known in scope]
        fix = "declare it, or give it a value under `bind` or `tensors`"
        raise unknown(name.removeprefix("this->"), "name", (*sorted(NAMES), *visible), fix)
    if templates and TYPES.get(word) != CType("TQue"):
        raise OpcheckError(f"{name} takes no template arguments", "remove them")
    if word in STRUCT_CONSTANTS:
        constant = STRUCT_CONSTANTS[word]
        numbers = {name: each for name, each in constant.fields.items() if isinstance(each, Number)}
        return new_struct(machine, constant.name, numbers)
    return CONSTANTS[word] if word in CONSTANTS else TYPES[word]


def _container(name: str, templates: Sequence[Value]) -> CType:
    match templates:
        case [DType() as element]:
            return CType(name, element)
        case [DType() as element, StructVariable(name="RegTrait") as trait] if name == "RegTensor":
            count = trait.fields["REG_NUM"].value
            return CType(name, element, is_pair=isinstance(count, Number) and count.raw == 2)
    raise OpcheckError(f"{name} needs one scalar element type", f"write {name}<T> or {name}<half>")


def as_type(value: Value, name: str) -> Type:
    if not isinstance(value, DType | CType):
        raise OpcheckError(f"{name} is {type_of(value)}, and not a type", "write a type here")
    return value


def with_marks(base: Type, marks: SyntaxNode) -> Type:
    """The type that `*` makes of a declaration's base type."""
    stars = marks.words.count("*")
    if stars == 0 or base in (AUTO, CType("TQue")):
        return base
    if stars > 1 or not (isinstance(base, DType) or base == VOID):
        raise OpcheckError(
            f"the type {base}{'*' * stars} is not supported", "use a value or a reference"
        )
    return CType("pointer", base if isinstance(base, DType) else None)


def qualifiers(type_node: SyntaxNode) -> tuple[str, ...]:
    before, _, after = type_node.parts
    return before.words + after.words


def is_constant(type_node: SyntaxNode, marks: SyntaxNode) -> bool:
    words = qualifiers(type_node)
    return "constexpr" in words or "const" in (marks.words if "*" in marks.words else words)
