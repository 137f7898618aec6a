"""From the text of a value to its bit pattern, with a single rounding."""

from __future__ import annotations

import re
from fractions import Fraction

from ascend_opcheck.errors import OpcheckError, one_of, quote, suggest
from ascend_opcheck.numerics.dtypes import DType

_DECIMAL = re.compile(r"([+-]?)(?=\.?[0-9])([0-9]*)(?:\.([0-9]*))?(?:e([+-]?[0-9]{1,9}))?")
_HEX_FLOAT = re.compile(r"([+-]?)0x(?=\.?[0-9a-f])([0-9a-f]*)(?:\.([0-9a-f]*))?p([+-]?[0-9]{1,9})")
_HEX_INTEGER = re.compile(r"[+-]?0x[0-9a-f]+")
_BINARY_INTEGER = re.compile(r"[+-]?0b[01]+")
_LONGEST_NUMBER = 1200
_EXPONENT_LIMIT = 6000  # Far outside every format, yet cheap to raise a base to.

FLOAT_ONLY_NAMES = ("inf", "nan", "snan", "min_normal", "min_subnormal", "max_subnormal", "eps")
VALUE_NAMES = (*FLOAT_ONLY_NAMES, "max", "min", "true", "false")


def parse_number(text: str) -> Fraction:
    """The exact value of a decimal, a hex float, or a hex or binary integer."""
    word = text.strip().lower()
    if len(word) > _LONGEST_NUMBER:
        raise OpcheckError(f"{quote(text)} has over {_LONGEST_NUMBER} digits", "shorten it")
    if _HEX_INTEGER.fullmatch(word) or _BINARY_INTEGER.fullmatch(word):
        return Fraction(int(word, 0))
    if re.fullmatch(r"[+-]?0[0-9]+", word):
        raise OpcheckError(
            f"{quote(text)} is ambiguous: a leading zero could mean octal, "
            "or be the rest of a number after a thousands comma",
            "write the number with no leading zero and no comma inside it",
        )
    for pattern, radix, base in ((_DECIMAL, 10, 10), (_HEX_FLOAT, 16, 2)):
        if match := pattern.fullmatch(word):
            sign, whole, fraction, exponent = match.groups("")
            digits = Fraction(int(sign + whole + fraction, radix), radix ** len(fraction))
            power = max(-_EXPONENT_LIMIT, min(int(exponent or 0), _EXPONENT_LIMIT))
            return digits * Fraction(base) ** power
    raise _not_a_number(text)


def _not_a_number(text: str) -> OpcheckError:
    shown = quote(text)
    if re.fullmatch(r"[+-]?[0-9]+(:[0-9]+)+", text):
        return OpcheckError(
            f"{shown} is ambiguous: ':' could mean a range or a base-60 number",
            "list the numbers, as in [16, 32]",
        )
    if "," in text:
        return OpcheckError(
            f"{shown} is ambiguous: ',' could separate values, thousands or decimals",
            "write one number with no comma, or a list in brackets",
        )
    if len(text.split()) > 1:
        return OpcheckError(
            f"{shown} is not one value: it holds a space", "separate values with commas: [1, 2, 3]"
        )
    return OpcheckError(
        f"{shown} is not a number",
        suggest(text, VALUE_NAMES, f"write a number, or {one_of(VALUE_NAMES)}"),
    )


def round_fraction(magnitude: Fraction, dtype: DType) -> int:
    """The nearest pattern to a non-negative value, ties to even; above `max_finite` on overflow."""
    if magnitude == 0:
        return 0
    exponent = magnitude.numerator.bit_length() - magnitude.denominator.bit_length()
    if magnitude < Fraction(2) ** exponent:
        exponent -= 1  # The bit lengths give floor(log2), or one too many.
    exponent = max(exponent, dtype.min_exponent)  # Subnormals have the lowest exponent's steps.
    steps = round(magnitude / Fraction(2) ** (exponent - dtype.fraction_bits))
    # `steps` includes the leading 1, which adds one to the exponent field. Rounding up to the next
    # power of two carries into that field in the same way.
    return ((exponent - dtype.min_exponent) << dtype.fraction_bits) + steps


def split_sign(text: str) -> tuple[bool, str]:
    """Whether a value is negative, and its lower-case name with YAML's dot dropped."""
    word = text.strip().lower()
    name = word[1:] if word[:1] in "+-" else word
    spellings = {".inf": "inf", "infinity": "inf", ".nan": "nan"}
    return word.startswith("-"), spellings.get(name, name)


def is_value_name(text: str) -> bool:
    return split_sign(text)[1] in VALUE_NAMES


def parse_value(text: str, dtype: DType) -> int:
    """The pattern of a number or of a name such as `-inf` or `max`."""
    return _parse_float(text, dtype) if dtype.is_float else _parse_integer(text, dtype)


def _parse_float(text: str, dtype: DType) -> int:
    negative, name = split_sign(text)
    sign = dtype.sign_bit if negative else 0
    named = {
        "inf": dtype.infinity,
        "nan": dtype.quiet_nan,
        "snan": dtype.infinity | 1,
        "max": dtype.max_finite,
        "min": dtype.max_finite | dtype.sign_bit,
        "min_normal": dtype.min_normal,
        "min_subnormal": 1,
        "max_subnormal": dtype.min_normal - 1,
        "eps": (dtype.bias - dtype.fraction_bits) << dtype.fraction_bits,
        "true": dtype.one,
        "false": 0,
    }
    if name in named:
        return named[name] ^ sign
    if _HEX_INTEGER.fullmatch(name) or _BINARY_INTEGER.fullmatch(name):
        raise OpcheckError(
            f"{quote(text)} is ambiguous for {dtype}: it could be a value or a bit pattern",
            f"write {{bits: [{text[:20]}]}} for the pattern, or a decimal for the value",
        )
    magnitude = round_fraction(abs(parse_number(text)), dtype)
    if magnitude > dtype.max_finite:
        raise OpcheckError(f"{quote(text)} overflows {dtype}", "write inf, max or a smaller number")
    return magnitude | sign


def _parse_integer(text: str, dtype: DType) -> int:
    negative, name = split_sign(text)
    named = {"max": dtype.highest, "min": dtype.lowest, "true": 1, "false": 0}
    if name in FLOAT_ONLY_NAMES:
        raise OpcheckError(f"{dtype} cannot hold {quote(text)}", "use an integer, or a float dtype")
    if name in named:
        value = Fraction(-named[name] if negative else named[name])
    else:
        value = parse_number(text)
    if value.denominator != 1:
        raise OpcheckError(
            f"{quote(text)} is not an integer, as {dtype} needs", "use an integer, or a float dtype"
        )
    if not dtype.lowest <= value <= dtype.highest:
        raise OpcheckError(
            f"{quote(text)} is outside the range of {dtype}, {dtype.lowest} to {dtype.highest}",
            "use a value in range, or {bits: [...]} for a raw pattern",
        )
    return int(value) & dtype.all_ones
