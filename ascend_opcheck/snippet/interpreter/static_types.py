"""The scalar type of an expression that is not evaluated: the other branch of `?:`."""

from __future__ import annotations

from ascend_opcheck.ascendc.declarations import SCALAR_TYPES
from ascend_opcheck.ascendc.numbers import Number
from ascend_opcheck.ascendc.values import CType
from ascend_opcheck.numerics.dtypes import BOOL, UINT64, DType
from ascend_opcheck.snippet.calls.language import CASTS
from ascend_opcheck.snippet.interpreter.arithmetic import (
    common_type,
    literal,
    promoted,
    result_type,
)
from ascend_opcheck.snippet.interpreter.machine import Machine
from ascend_opcheck.snippet.interpreter.values import CArray, StructVariable
from ascend_opcheck.snippet.parsing.syntax import SyntaxNode, dotted_name
from ascend_opcheck.snippet.vocabulary import CONSTANTS


def branch_type(left: DType, right: DType) -> DType:
    return left if left is right else common_type(left, right)


def static_type(machine: Machine, node: SyntaxNode) -> DType | None:
    """None where the type is not a scalar's, or only a call would tell."""
    machine.spend(1)
    match node.kind:
        case "number":
            return literal(node.word).dtype
        case "name" | "type":
            return _named(machine, node.word)
        case "logical":
            return BOOL
        case "sign":
            operand = static_type(machine, node.parts[0])
            return BOOL if node.word == "!" else operand and promoted(operand)
        case "binary" | "conditional":
            left, right = (static_type(machine, part) for part in node.parts[-2:])
            if not (left and right):
                return None
            return result_type(node.word, left, right) if node.words else branch_type(left, right)
        case "type_id" if node.parts[1].words:
            return None
        case "index" | "member":
            return _inside(machine, node)
        case "call" if node.parts[0].words == ("sizeof",):
            return UINT64
        case "call" if node.parts[0].kind == "name" and node.parts[0].word in CASTS:
            targets = node.parts[0].parts[0].parts
            return static_type(machine, targets[0]) if targets else None
        case "cast" | "type_id" | "call" | "construction" | "assignment" | "pre_step" | "post_step":
            return static_type(machine, node.parts[0])
    return None


def _named(machine: Machine, name: str) -> DType | None:
    cell = machine.find(name)
    if cell and isinstance(cell.type, DType):
        return cell.type
    meaning = cell.value if cell else CONSTANTS.get(name) or SCALAR_TYPES.get(name)
    if isinstance(meaning, Number):
        return meaning.dtype
    return meaning if isinstance(meaning, DType) else None


def _inside(machine: Machine, node: SyntaxNode) -> DType | None:
    owner = node.parts[0]
    cell = machine.find(owner.word) if owner.kind == "name" else None
    if cell is None:
        return _named(machine, dotted_name(node) or "")
    found: object = None
    if isinstance(cell.value, CArray):
        found = cell.value.element
    elif isinstance(cell.value, StructVariable) and node.words and node.word in cell.value.fields:
        found = cell.value.fields[node.word].type
    elif isinstance(cell.type, CType) and node.words in ((), ("GetValue",)):
        found = cell.type.element
    return found if isinstance(found, DType) else None
