"""Special values, and where the count puts them. All of it is part of case format version 1."""

from __future__ import annotations

from functools import cache, lru_cache

import numpy as np

from ascend_opcheck.cases.inputs.streams import ReadElements
from ascend_opcheck.device.products import BLOCK_BYTES, MAX_REPEATS, REPEAT_BYTES
from ascend_opcheck.numerics.dtypes import BOOL, Array, Bits, DType
from ascend_opcheck.numerics.literals import parse_value
from ascend_opcheck.numerics.spans import ceil_div

SCALAR_SPECIAL_REPEATS = (11, 13, 17, 19, 23)
"""A case has only one value of a scalar operand, so its specials need cases of their own.

A random scalar is special when the count is exactly one of these numbers of repeats, and ordinary
otherwise. `count: edges` includes these counts.
"""

_FLOATS = (
    "inf -inf nan -0.0 0.0 max min min_subnormal 2.5 -2.5 0.5 -0.5 1.5 -1.5 "
    "min_normal max_subnormal -min_subnormal -nan snan eps 1 -1"
)


@cache
def all_specials(dtype: DType) -> tuple[int, ...]:
    if dtype is BOOL:
        return (1, 0)
    if not dtype.is_float:
        patterns = (
            dtype.highest,
            dtype.lowest,
            dtype.all_ones,
            0,
            1,
            3,
            5,
            dtype.sign_bit + 1,
            dtype.highest - 1,
        )
        return tuple(dict.fromkeys(pattern & dtype.all_ones for pattern in patterns))
    # floor(x + 0.5) is wrong for these two.
    below_half = dtype.one - dtype.min_normal - 1
    large_odd = ((dtype.bias + dtype.fraction_bits) << dtype.fraction_bits) + 1
    device_nan = dtype.magnitude_mask
    named = (parse_value(name, dtype) for name in _FLOATS.split())
    return (*named, below_half, large_odd, device_nan)


def scalar_specials(dtype: DType) -> tuple[int, ...]:
    names = "-0.0 min_subnormal nan inf max" if dtype.is_float else "0 max min 1"
    return tuple(parse_value(name, dtype) for name in names.split())


def ordinary_scalar(dtype: DType, slot: int, draw: int) -> int:
    """A scalar that the tensors also hold, so that equal pairs occur.

    `slot` numbers the scalar operands; two of them get different values.
    """
    if dtype is BOOL:
        return 1 - slot % 2
    magnitudes = ("1.5", "2.5") if dtype.is_float else ("5", "3")
    sign = "-" if draw % 2 and dtype.is_float else ""
    return parse_value(sign + magnitudes[slot % 2], dtype)


def with_specials(
    read: ReadElements,
    specials: tuple[int, ...],
    dtype: DType,
    count: int,
    slot: int,
    crossed: bool,
    named: bool,
) -> ReadElements:
    """Plant special values among the first `count` elements that `read` gives.

    `slot` is the operand's position among those that get specials. `crossed` says that there are
    several, whose specials should meet in every pair. `named` says that the user listed the
    specials, which may then fill a short tensor completely.
    """
    if not specials or count == 0:
        return read

    def planted(start: int, stop: int) -> Bits:
        positions, which = _places(len(specials), dtype.size, count, slot, crossed, named)
        bits = read(start, stop)
        low, high = np.searchsorted(positions, (start, stop))
        if high > low:
            bits[positions[low:high] - start] = dtype.array(specials)[which[low:high]]
        return bits

    return planted


@lru_cache(maxsize=256)
def _places(
    kinds: int, size: int, count: int, slot: int, crossed: bool, named: bool
) -> tuple[Array, Array]:
    """The sorted positions of the specials, and which of the `kinds` each position holds.

    They go to the head of the tensor, to its tail, and to both sides of the places where a
    kernel changes course. Where two of these want one position, the earlier has it.
    """
    wanted = kinds * kinds if crossed else kinds
    half = ceil_div(count, 2)
    if not named:
        room = half  # Leave room for ordinary values.
    elif wanted <= count:
        room = wanted
    else:
        room = max(min(kinds, count), half)
    head = np.arange(min(wanted, room))
    # The head runs through the specials in rounds, and each round shifts an operand by its slot.
    # With three kinds, slot 0 gets 012 012 012 and slot 1 gets 012 120 201: every pair occurs.
    head_kinds = head + slot * (head // kinds)

    block, repeat = BLOCK_BYTES // size, REPEAT_BYTES // size
    edges = np.array(
        [
            block,
            repeat,
            2 * repeat,
            MAX_REPEATS * repeat,
            (MAX_REPEATS + 1) * repeat,
            count // block * block,
            count // repeat * repeat,
        ]
    )
    tail = count - 1 - np.arange(min(kinds, max(count // 8, 1)))
    around = np.stack([edges - 1, edges], axis=1).ravel()

    positions = np.concatenate([head, tail, around])
    which = np.concatenate([head_kinds, np.arange(tail.size) + slot, np.arange(around.size) + slot])
    inside = (positions >= 0) & (positions < count)
    positions, first = np.unique(positions[inside], return_index=True)
    return positions, which[inside][first] % kinds
