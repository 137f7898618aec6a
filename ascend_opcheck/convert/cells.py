"""The Python literals in the cells of a TTK table.

TTK evaluates a cell as code. Here a cell is only parsed, so a table can never run anything.
`ast.literal_eval` does not serve: tables write `inf`, `nan` and `float("nan")`, and mean a
negative zero by `-0`.
"""

from __future__ import annotations

import ast
import re
import warnings
from typing import Any

from ascend_opcheck.errors import OpcheckError, quote

_DECIMAL_COMMA = re.compile(r"\d+,\d+(e[+-]?\d+)?", re.IGNORECASE)
_NOT_FINITE = ("inf", "-inf", "nan")
_LONGEST_INTEGER_BITS = 1000


def parse_cell(text: str, column: str, *, signed_zero: bool = False) -> Any:
    """The cell's value, with every tuple as a list. With `signed_zero`, `-0` is the float."""
    if _DECIMAL_COMMA.fullmatch(text):
        raise OpcheckError(f"{column} is {quote(text)}; write a decimal point, not a comma")
    try:
        with warnings.catch_warnings():
            warnings.simplefilter("ignore")  # Python warns of odd escapes and of `(1)(2)`.
            return _value(ast.parse(text, mode="eval").body, signed_zero)
    except (SyntaxError, ValueError, RecursionError, MemoryError):
        # Python's parser raises the last two for brackets or signs that are nested too deeply.
        if text.isascii():
            reason = "is not made of plain numbers, strings and brackets"
        else:
            reason = "cannot be read; look for full-width or curly punctuation"
        raise OpcheckError(f"{column} is {quote(text)}, which {reason}") from None


def _value(node: ast.expr | None, signed_zero: bool) -> Any:
    match node:
        case ast.Constant(value=int(number)) if number.bit_length() <= _LONGEST_INTEGER_BITS:
            return number
        case ast.Constant(value=None | float() | str() as constant):
            return constant
        case ast.Name(id=word) if word in _NOT_FINITE:
            return float(word)
        case ast.Call(func=ast.Name(id="float"), args=[ast.Constant(value=str(word))], keywords=[]):
            return float(word)
        case ast.Tuple(elts=items) | ast.List(elts=items):
            return [_value(item, signed_zero) for item in items]
        case ast.Dict(keys=keys, values=values):
            names = [str(_value(key, signed_zero)) for key in keys]
            return dict(zip(names, (_value(each, signed_zero) for each in values), strict=True))
        case ast.UnaryOp(op=ast.UAdd() | ast.USub() as sign, operand=operand):
            magnitude = _value(operand, signed_zero)
            if isinstance(magnitude, int | float):
                if signed_zero and magnitude == 0:
                    magnitude = float(magnitude)
                return -magnitude if isinstance(sign, ast.USub) else magnitude
    raise ValueError("not a literal")
