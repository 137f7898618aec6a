"""Number formats in exact rational arithmetic, one value at a time. No product code is used.

A finite non-zero value is a rational. Zeros, infinities and NaN are Python floats.
"""

import math
from dataclasses import dataclass
from functools import cache, cached_property

from gmpy2 import mpq

NAN, INF = math.nan, math.inf


@cache
def two_to(exponent):
    return mpq(2) ** exponent


def is_special(value):
    return type(value) is float


def is_negative(value):
    return math.copysign(1, value) < 0 if is_special(value) else value < 0


def to_integer(value, mode):
    """Choose between the two integers that enclose a rational."""
    below, excess = divmod(value.numerator, value.denominator)
    below = int(below)
    if not excess or mode == "floor":
        return below
    if mode == "ceil":
        return below + 1
    if mode == "trunc":
        return below + (below < 0)
    if mode == "odd":
        return below | 1
    if 2 * excess != value.denominator:
        return below + (2 * excess > value.denominator)
    return below + (below >= 0 if mode == "round" else below % 2)


@dataclass(frozen=True, eq=False)
class Integer:
    name: str
    width: int
    low: int
    high: int
    is_float = False

    def value(self, pattern):
        return pattern - 2**self.width if pattern > self.high and self.low else pattern

    def wrapped(self, value):
        return value % 2**self.width

    def clamped(self, value):
        return self.wrapped(max(self.low, min(self.high, value)))


@dataclass(frozen=True, eq=False)
class Float:
    name: str
    width: int
    fraction: int
    is_float = True

    @cached_property
    def sign(self):
        return 2 ** (self.width - 1)

    @cached_property
    def infinity(self):
        return self.sign - 2**self.fraction

    @cached_property
    def least_exponent(self):
        return 2 - 2 ** (self.width - self.fraction - 2)

    def is_nan(self, pattern):
        return pattern % self.sign > self.infinity

    def is_subnormal(self, pattern):
        return 0 < pattern % self.sign < 2**self.fraction

    @cached_property
    def value(self):
        return cache(self._value) if self.width == 16 else self._value

    def _value(self, pattern):
        negative, magnitude = divmod(pattern, self.sign)
        field, digits = divmod(magnitude, 2**self.fraction)
        if magnitude >= self.infinity:
            size = NAN if digits else INF
        elif field:
            size = (1 + digits * two_to(-self.fraction)) * two_to(field - 1 + self.least_exponent)
        else:
            size = digits * two_to(self.least_exponent - self.fraction) if digits else 0.0
        return -size if negative else size

    def pattern(self, value, mode="rint", overflow="ieee"):
        """The value rounded once. NaN gives the pattern with every magnitude bit set."""
        if value != value:
            return self.sign - 1
        negative = is_negative(value)
        if is_special(value):
            return self.sign * negative + (self.infinity if value else 0)
        exponent = value.numerator.bit_length() - value.denominator.bit_length()
        exponent = max(exponent - (abs(value) < two_to(exponent)), self.least_exponent)
        steps = abs(to_integer(value * two_to(self.fraction - exponent), mode))
        magnitude = (exponent - self.least_exponent) * 2**self.fraction + steps
        if magnitude >= self.infinity:
            inward = mode in ("trunc", "odd", "ceil" if negative else "floor")
            magnitude = self.infinity - (inward and overflow == "ieee")
        return self.sign * negative + magnitude


FORMATS = {
    each.name: each
    for each in (
        Float("half", 16, 10),
        Float("bfloat16", 16, 7),
        Float("float", 32, 23),
        Float("double", 64, 52),
        Integer("bool", 8, 0, 1),
        *(Integer(f"int{n}", n, -(2 ** (n - 1)), 2 ** (n - 1) - 1) for n in (8, 16, 32, 64)),
        *(Integer(f"uint{n}", n, 0, 2**n - 1) for n in (8, 16, 32, 64)),
    )
}
