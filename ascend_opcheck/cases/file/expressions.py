"""Arithmetic in a case file, such as `min(8, ceil_div(count, 256))`. It follows C's rules.

Python's parser gives the tree, which is checked and then walked here. Nothing is executed.
"""

from __future__ import annotations

import ast
import math
import re
import warnings
from collections.abc import Callable, Mapping
from dataclasses import dataclass
from functools import cached_property
from typing import Any, TypeAlias

from ascend_opcheck.cases.file.nodes import Node
from ascend_opcheck.errors import OpcheckError, quote, suggest
from ascend_opcheck.numerics.dtypes import DEVICE_DTYPES, INT32, DType

Number: TypeAlias = int | float

TYPE_NAMES: dict[str, DType] = {
    name: dtype for dtype in DEVICE_DTYPES for name in (dtype.name, *dtype.aliases)
} | {"int": INT32}
"""Letter case counts here, as `FLOAT` or `DT_FLOAT` may be a constant of the kernel's own."""

_LONGEST = 300
_LARGEST_INTEGER = 1 << 64
_CONSTANTS: dict[str, Number] = {"true": 1, "false": 0, "inf": math.inf, "nan": math.nan}
_SYNTAX = "use numbers, names, + - * / %, brackets, min, max, ceil_div, align_up and sizeof"


@dataclass(frozen=True)
class Scope:
    """What the names in an expression stand for in one case."""

    values: Mapping[str, Any]
    """A parameter that is no number is an error only if an expression uses it."""
    types: Mapping[str, DType]
    """`T` and `U`."""


@dataclass(frozen=True)
class Expression:
    node: Node
    tree: ast.expr

    @classmethod
    def parse(cls, node: Node) -> Expression:
        return cls(node, node.parse(_parse))

    @cached_property
    def names(self) -> set[str]:
        """The variables and types that it mentions."""
        parts = list(ast.walk(self.tree))
        functions = [part.func for part in parts if isinstance(part, ast.Call)]
        return {part.id for part in parts if isinstance(part, ast.Name) and part not in functions}

    def unknown_names(self, scope: Scope) -> set[str]:
        return self.names - scope.values.keys() - _CONSTANTS.keys()

    def value(self, scope: Scope) -> Number:
        try:
            return _evaluate(self.tree, scope)
        except OpcheckError as error:
            raise self._error(error.cause, error.fix, scope) from None

    def integer(self, scope: Scope, what: str, low: int, high: int) -> int:
        value = self.value(scope)
        if not isinstance(value, int) or not low <= value <= high:
            fix = f"make it a whole number from {low} to {high:,}"
            if value == 0:
                fix += "; / rounds toward zero, and ceil_div(a, b) rounds up"
            raise self._error(f"{what} would be {value}", fix, scope)
        return value

    def _error(self, cause: str, fix: str, scope: Scope) -> OpcheckError:
        """One line of the file stands for many cases, so the message gives this case's values."""
        if not isinstance(self.tree, ast.Name | ast.Constant):
            cause += f", in {quote(self.node.text)}"
        used = sorted(self.names & scope.values.keys())
        if used:
            cause += " with " + ", ".join(f"{name} = {scope.values[name]!r}" for name in used)
        return self.node.error(cause, fix)


def _parse(text: str) -> ast.expr:
    if len(text) > _LONGEST:
        raise OpcheckError(f"this expression has over {_LONGEST} characters", "shorten it")
    if text.count("(") != text.count(")"):
        raise OpcheckError(
            f"the brackets of {quote(text)} do not pair up",
            "add the missing one; inside [...] or {...}, YAML also ends a value at a comma",
        )
    fix = _SYNTAX
    if re.search(r"\b0[0-9]+\b", text):
        fix = "write the number with no leading zero, which could mean octal"
    elif re.search(r"\b[0-9.]+[uUlLfF]+\b", text):
        fix = "write the number with no suffix; it takes the type of whatever receives it"
    unreadable = OpcheckError(f"{quote(text)} is not an expression", fix)
    # Python would take `#` for the start of a comment, and so ignore the rest.
    if "#" in text:
        raise unreadable
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")
            tree = ast.parse(" ".join(text.split()), mode="eval").body
    except (SyntaxError, ValueError):
        raise unreadable from None
    _check(tree)
    return tree


def _check(tree: ast.expr) -> None:
    match tree:
        case ast.Name():
            pass
        case ast.Constant(value=int() | float() as number):
            _bounded(number)
        case ast.UnaryOp(op=ast.USub() | ast.UAdd()):
            _check(tree.operand)
        case ast.BinOp() if type(tree.op) in _OPERATIONS:
            _check(tree.left)
            _check(tree.right)
        case ast.Call(func=ast.Name(id=name), keywords=[]):
            _check_call(name, tree.args)
        case _:
            raise OpcheckError(f"an expression cannot hold {quote(ast.unparse(tree))}", _SYNTAX)


def _check_call(name: str, arguments: list[ast.expr]) -> None:
    if name == "sizeof":
        if len(arguments) != 1 or not isinstance(arguments[0], ast.Name):
            raise OpcheckError("sizeof takes one type", "write sizeof(T) or sizeof(half)")
        return
    if name not in _FUNCTIONS:
        raise OpcheckError(
            f"unknown function {quote(name)}", suggest(name, [*_FUNCTIONS, "sizeof"])
        )
    if len(arguments) != 2:
        raise OpcheckError(
            f"{name} takes two arguments, not {len(arguments)}", f"write {name}(a, b)"
        )
    for argument in arguments:
        _check(argument)


def _evaluate(tree: ast.expr, scope: Scope) -> Number:
    match tree:
        case ast.Constant(value=int() | float() as number):
            return _plain(number)
        case ast.Name():
            return _look_up(tree.id, scope)
        case ast.UnaryOp():
            operand = _evaluate(tree.operand, scope)
            return -operand if isinstance(tree.op, ast.USub) else operand
        case ast.Call(func=ast.Name(id="sizeof"), args=[ast.Name(id=name)]):
            types = {**scope.types, **TYPE_NAMES}
            if name not in types:
                raise OpcheckError(f"unknown type {quote(name)}", suggest(name, types))
            return types[name].size
        case ast.Call(func=ast.Name(id=name), args=[left, right]):
            return _apply(_FUNCTIONS[name], _evaluate(left, scope), _evaluate(right, scope))
        case ast.BinOp(left=left, right=right):
            operation = _OPERATIONS[type(tree.op)]
            return _apply(operation, _evaluate(left, scope), _evaluate(right, scope))
    raise AssertionError(f"{ast.dump(tree)} should have been refused when it was parsed")


def _look_up(name: str, scope: Scope) -> Number:
    known = {**_CONSTANTS, **scope.values}
    if name not in known:
        raise OpcheckError(f"unknown name {quote(name)}", suggest(name, scope.values))
    if not isinstance(known[name], int | float):
        raise OpcheckError(f"the parameter {name} is not a number", "write a number in its place")
    return _plain(known[name])


def _plain(number: Number) -> Number:
    """True and False are 1 and 0."""
    return int(number) if isinstance(number, int) else number


def _apply(operation: Callable[[Number, Number], Number], left: Number, right: Number) -> Number:
    if isinstance(left, float) or isinstance(right, float):
        left, right = float(left), float(right)
    try:
        result = operation(left, right)
    except ZeroDivisionError:
        raise OpcheckError(
            "division by zero", "keep the divisor from 0, as with max(n, 1)"
        ) from None
    if math.isfinite(left) and math.isfinite(right):
        return _bounded(result)
    return result


def _bounded(number: Number) -> Number:
    if isinstance(number, float) and math.isinf(number):
        raise OpcheckError("a value overflows double", "use smaller numbers, or write inf")
    if isinstance(number, int) and abs(number) > _LARGEST_INTEGER:
        raise OpcheckError("an integer has over 64 bits", "use smaller numbers")
    return number


def _divide(dividend: Number, divisor: Number) -> Number:
    if isinstance(dividend, float):
        return dividend / divisor
    quotient = abs(dividend) // abs(divisor)
    return quotient if (dividend < 0) == (divisor < 0) else -quotient


def _require_integers(what: str, *numbers: Number) -> None:
    if any(isinstance(number, float) for number in numbers):
        raise OpcheckError(f"{what} takes integers", "write them with no decimal point")


def _remainder(dividend: Number, divisor: Number) -> Number:
    _require_integers("%", dividend, divisor)
    return dividend - _divide(dividend, divisor) * divisor


def _ceil_div(dividend: Number, divisor: Number) -> Number:
    _require_integers("ceil_div", dividend, divisor)
    return -(-dividend // divisor)


def _align_up(value: Number, multiple: Number) -> Number:
    _require_integers("align_up", value, multiple)
    return _ceil_div(value, abs(multiple)) * abs(multiple)


_OPERATIONS: dict[type[ast.operator], Callable[[Number, Number], Number]] = {
    ast.Add: lambda left, right: left + right,
    ast.Sub: lambda left, right: left - right,
    ast.Mult: lambda left, right: left * right,
    ast.Div: _divide,
    ast.Mod: _remainder,
}
_FUNCTIONS: dict[str, Callable[[Number, Number], Number]] = {
    "min": min,
    "max": max,
    "ceil_div": _ceil_div,
    "align_up": _align_up,
}
