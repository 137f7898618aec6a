"""Random inputs that NumPy's version, the host's maths library and the chunk size cannot change.

Word `i` is SplitMix64 of `i`, and is shaped with integer operations and IEEE's basic ones alone.
Every constant here is part of case format version 1: changing one changes users' goldens.
"""

from __future__ import annotations

import hashlib
import math
from fractions import Fraction
from functools import cache

import numpy as np

from ascend_opcheck.cases.inputs.streams import ReadElements, indices
from ascend_opcheck.numerics.dtypes import BOOL, DOUBLE, UINT64, Array, Bits, DType
from ascend_opcheck.numerics.literals import round_fraction
from ascend_opcheck.numerics.rounding import encode, encode_integers, largest_value

_LN_2 = 0.6931471805599453


def stream_key(seed: int, operand: str, dtype: DType, form: str) -> int:
    digest = hashlib.sha256(f"opcheck 1/{seed}/{operand}/{dtype}/{form}".encode()).digest()
    return int.from_bytes(digest[:8], "little")


def words(key: int, start: int, stop: int) -> Array:
    """Random 64-bit words `start` to `stop - 1` of the SplitMix64 stream seeded with `key`."""
    state = indices(start + 1, stop + 1, UINT64.storage)
    state *= np.uint64(0x9E3779B97F4A7C15)
    state += np.uint64(key)
    return _scramble(state)


def _scramble(state: Array) -> Array:
    shifted = np.empty_like(state)
    for shift, multiplier in ((30, 0xBF58476D1CE4E5B9), (27, 0x94D049BB133111EB)):
        state ^= np.right_shift(state, np.uint64(shift), out=shifted)
        state *= np.uint64(multiplier)
    state ^= np.right_shift(state, np.uint64(31), out=shifted)
    return state


def _unit(random: Array) -> Array:
    """Floats in [0, 1) from the top 52 bits."""
    values: Array = ((random >> 12) | np.uint64(DOUBLE.one)).view(np.float64)
    values -= 1.0
    return values


def random_bits(key: int, dtype: DType) -> ReadElements:
    mask = 1 if dtype is BOOL else dtype.all_ones
    return lambda start, stop: words(key, start, stop).astype(dtype.storage) & mask


def uniform_floats(key: int, dtype: DType, low: float, high: float) -> ReadElements:
    """Each float64 element uses one random word, and each narrower element half of one."""
    middle, half_span = low / 2 + high / 2, high / 2 - low / 2

    def read(start: int, stop: int) -> Bits:
        if dtype is DOUBLE:
            draws, scale = _unit(words(key, start, stop)) * 2 - 1, 1.0
        else:
            halves = words(key, start // 2, (stop + 1) // 2).view(np.int32)
            draws, scale = halves[start % 2 :][: stop - start].astype(np.float64), 2.0**-31
        draws *= half_span * scale
        draws += middle
        return encode(np.clip(draws, low, high) if dtype is DOUBLE else draws, dtype)

    return read


def uniform_integers(key: int, dtype: DType, low: int, high: int) -> ReadElements:
    def read(start: int, stop: int) -> Bits:
        random = words(key, start, stop)
        if high - low < UINT64.all_ones:
            random %= np.uint64(high - low + 1)
        bits: Bits = random.astype(dtype.storage) + dtype.array(low & dtype.all_ones)
        return bits

    return read


def normal(key: int, dtype: DType, mean: float, deviation: float) -> ReadElements:
    """Box-Muller, with series in place of the host's log and sine."""

    def read(start: int, stop: int) -> Bits:
        random = words(key, start, stop)
        radius = np.sqrt(np.maximum(-2 * _log(1 - _unit(random)), 0))
        with np.errstate(over="ignore"):
            values = mean + deviation * (radius * _sine((_unit(_scramble(random)) - 0.5) * math.pi))
        if not dtype.is_float:
            return encode_integers(np.rint(values), dtype)
        return encode(np.clip(values, -largest_value(dtype), largest_value(dtype)), dtype)

    return read


def _series(x: Array, coefficients: list[float]) -> Array:
    """c0 * x + c1 * x**3 + c2 * x**5 + ..., by Horner's rule."""
    square, total = x * x, np.zeros_like(x)
    for coefficient in reversed(coefficients):
        total *= square
        total += coefficient
    total *= x
    return total


def _log(x: Array) -> Array:
    """ln(f * 2**e) = e * ln(2) + 2 * atanh((f - 1) / (f + 1)), with atanh as a series."""
    fraction, exponent = np.frexp(x)
    logarithm: Array = exponent * _LN_2 + _series(
        (fraction - 1) / (fraction + 1), [2 / n for n in range(1, 24, 2)]
    )
    return logarithm


def _sine(x: Array) -> Array:
    return _series(x, [(-1) ** n / math.factorial(2 * n + 1) for n in range(9)])


def mixed(key: int, dtype: DType) -> ReadElements:
    """The default inputs: ordinary values, wide magnitudes, small integers and ties.

    Each element picks one of 256 templates with the top byte of its random word, and its sign with
    the next bit. A template fixes some bits, such as a float's exponent, and the others are filled
    at random. So the share of each kind of value is its share of the templates.
    """
    if dtype is BOOL:
        return random_bits(key, dtype)

    def read(start: int, stop: int) -> Bits:
        fixed, free = _templates(dtype)
        random = words(key, start, stop)
        row = (random >> 56).view(np.int64)
        negative = (random >> 55).astype(dtype.storage) & 1
        # A 64-bit element needs fresh bits, as the top ones are already used.
        filling = _scramble(random) if dtype.size == 8 else random.astype(dtype.storage)
        bits: Bits = fixed.take(row) | (free.take(row) & filling)
        if dtype.is_float:
            bits |= negative << (dtype.bits - 1)
        elif dtype.kind == "signed":
            bits = (bits ^ -negative) + negative  # Two's complement negation, where it is 1.
        return bits

    return read


@cache
def _templates(dtype: DType) -> tuple[Bits, Bits]:
    """For each of the 256 templates, its fixed bits and a mask of its random bits."""
    rows = _float_rows(dtype) if dtype.is_float else _integer_rows(dtype)
    fixed, free = zip(*rows, strict=True)
    return dtype.array(fixed), dtype.array(free)


def _tie(leading: int, width: int, half_bit: int) -> tuple[int, int]:
    """The template of a value that lies exactly halfway between two roundings.

    Above the low `width` bits stands `leading`. Of the low bits, `half_bit` is 1, those below it
    are 0 and those above it are random. If there is no such bit, all are random.
    """
    if not 0 <= half_bit < width:
        return leading, (1 << width) - 1
    return leading | 1 << half_bit, (1 << width) - (2 << half_bit)


def _float_rows(dtype: DType) -> list[tuple[int, int]]:
    width = dtype.fraction_bits

    def binade(exponent: int) -> int:
        return max(0, min(exponent + dtype.bias, 2 * dtype.bias)) << width

    # Exponents: of values from 1/16 to 512; spread over the whole range; and near the limits of
    # narrower types, where they stop being exact, overflow or turn subnormal.
    ordinary = [*range(-4, 9)] * 8
    wide = [2 * dtype.bias * step // 31 - dtype.bias for step in range(32)]
    limits = [9, 10, 11, 14, 15, 16, 22, 23, 24, 30, 31, 32, 62, 63, 64]
    limits += [-8, -10, -13, -14, -15, -20, -24, -25, -26]
    halves = [*range(7)] * 3 + [(width - 1) * step // 8 for step in range(1, 9)]
    return [
        *((binade(exponent), dtype.min_normal - 1) for exponent in ordinary + wide + limits),
        # Small integers, and 0.5.
        *((round_fraction(Fraction(number), dtype), 0) for number in (0, 1, 1, 2, 2, 3, 3, 4) * 4),
        *[(binade(-1), 0)] * 3,
        # Ties for rounding to an integer, such as 2.5.
        *(_tie(binade(exponent), width, width - 1 - exponent) for exponent in halves),
        # Ties for rounding to bfloat16 and to half, which keep 8 and 11 significant bits.
        *(
            _tie(binade(exponent), width, width - kept)
            for exponent in range(-4, 12)
            for kept in (8, 11)
        ),
    ]


def _integer_rows(dtype: DType) -> list[tuple[int, int]]:
    width = dtype.highest.bit_length()
    tops = [(width - 1) * step // 63 for step in range(64)]
    return [
        *((number % 8, 0) for number in range(64)),  # 0 to 7.
        *[(0, 127)] * 64,  # Up to 127.
        *[(0, dtype.highest)] * 32,  # Anything.
        *((1 << top, (1 << top) - 1) for top in tops),  # Every magnitude, by its highest bit.
        # Ties for conversion to half and to float, which keep 11 and 24 significant bits.
        *(_tie(1 << top, top, top - kept) for top in tops[33::2] for kept in (11, 24)),
    ]
