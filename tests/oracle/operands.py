"""Operands chosen on purpose, as bit patterns."""

import random
from functools import cache
from itertools import product

from gmpy2 import mpq
from oracle.exact import FORMATS, two_to

EVERY_16_BIT = range(1 << 16)


@cache
def specials(dtype):
    form = FORMATS[dtype]
    if not form.is_float:
        root = 2 ** (form.width // 2)
        sizes = (0, 1, 2, 3, 7, root - 1, root, root // 2, form.high // 3, form.high // 2)
        sizes += (form.high // 2 + 1, form.high - 1, form.high, form.high + 1)
        if dtype == "bool":
            return [0, 1]
        return sorted({form.wrapped(sign * size) for size in sizes for sign in (1, -1)})
    normal, one = 2**form.fraction, form.pattern(mpq(1))
    sizes = {0, 1, normal - 1, normal, normal + 1, one - 1, one, one + 1}
    sizes |= {form.infinity + step for step in (-2, -1, 0, 1, normal // 2, normal - 1)}
    values = (mpq(1, 2), mpq(3, 2), mpq(5, 2), mpq(3), two_to(-form.fraction - 1), mpq(normal))
    sizes |= set(map(form.pattern, values))
    return sorted(size + sign for size in sizes for sign in (0, form.sign))


def _digit_patterns(width):
    """Single bits, runs of ones, and each with its neighbours and a bit above: all kinds of tie."""
    found = set()
    for bit in range(width):
        for base in (1 << bit, 3 << bit, -(1 << bit)):
            found |= {(base + step) % 2**width for step in (-1, 0, 1)}
    return sorted(found)


@cache
def patterned(dtype):
    form = FORMATS[dtype]
    if form.width == 8:
        return list(range(256)) if dtype != "bool" else [0, 1]
    if not form.is_float:
        sizes = set(_digit_patterns(form.width))
        # Ties of an 11- or 24-bit significand, even and odd, under every leading bit.
        for top, kept in product(range(form.width), (11, 24)):
            for tail, step in product((1, 3, 2**kept * 2 - 1), (-1, 0, 1)) if top >= kept else ():
                sizes.add((1 << top | tail << (top - kept)) + step)
        return sorted({form.wrapped(sign * size) for size in sizes for sign in (1, -1)})
    bias = 1 - form.least_exponent
    exponents = {-bias, 1 - bias, bias, bias + 1, -26, -25, -24, -15, -14, -2, -1, 0, 1, 2}
    exponents |= {6, 7, 8, 10, 14, 15, 16, 22, 23, 24, 30, 31, 32, 62, 63, 64}
    fields = sorted(bias + each for each in exponents if -bias <= each <= bias + 1)
    return [
        sign + (field << form.fraction) + digits
        for sign, field, digits in product((0, form.sign), fields, _digit_patterns(form.fraction))
    ]


def random_patterns(dtype, count, seed):
    """Half are any bits. The rest lie near 1.0, or are small, so that operands interact."""
    form, draw = FORMATS[dtype], random.Random(f"{dtype} {seed}")

    def ordinary():
        if dtype == "bool":
            return draw.getrandbits(1)
        if not form.is_float:
            return form.wrapped(
                draw.choice((1, -1)) * draw.getrandbits(draw.randint(1, form.width))
            )
        field = 1 - form.least_exponent + draw.randint(-12, 12)
        return (
            draw.choice((0, form.sign)) + (field << form.fraction) + draw.getrandbits(form.fraction)
        )

    return [
        ordinary() if index % 2 or dtype == "bool" else draw.getrandbits(form.width)
        for index in range(count)
    ]


@cache
def pairs(dtype, random_count=1500):
    """Two columns: every special against every other, then random values."""
    first, second = map(list, zip(*product(specials(dtype), repeat=2), strict=True))
    return (
        first + random_patterns(dtype, random_count, 0),
        second + random_patterns(dtype, random_count, 1),
    )


def patterns_of(dtype, *numbers):
    """Python numbers, or `inf` and `nan` as text, rounded to the type."""
    form = FORMATS[dtype]
    if not form.is_float:
        return [form.wrapped(int(number)) for number in numbers]
    floats = map(float, numbers)
    return [form.pattern(mpq(x) if x and x - x == 0 else x) for x in floats]
