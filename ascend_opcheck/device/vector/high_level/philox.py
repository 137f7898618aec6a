"""PhiloxRandom, which is the Philox4x32 generator of Salmon, Moraes, Dror and Shaw (2011)."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascend_opcheck.device.copies.limits import require_3510
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Access, Pipe
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.rules import DeviceError, Rule, Unsupported
from ascend_opcheck.device.vector.high_level.steps import first
from ascend_opcheck.numerics.dtypes import FLOAT, INT32, UINT32, Array

_API = "PhiloxRandom"
_WORDS = 4
"""In a counter, and in the result that it gives."""
_WORD_MASK = (1 << 32) - 1
_MULTIPLIERS = (0xD2511F53, 0xCD9E8D57)
_KEY_STEPS = (0x9E3779B9, 0xBB67AE85)


def check_rows(rows: int, columns: int, stride: int) -> None:
    if rows < 1 or not 0 < columns <= stride or columns % _WORDS or stride % _WORDS:
        raise DeviceError(
            Rule.UNSUPPORTED_SHAPE,
            f"{_API} cannot take {rows} rows of {columns} with a stride of {stride}",
            "use a row or more, and multiples of 4 with 0 < column <= stride",
        )


def philox_random(
    core: Core,
    dst: Tensor,
    key: Sequence[int],
    counter: Sequence[int],
    rounds: int,
    shape: tuple[int, int],
    stride: int = 0,
) -> None:
    """The rows lie `stride` apart in the generator's sequence, but side by side in `dst`."""
    require_3510(_API, core.product)
    if dst.dtype not in (UINT32, INT32, FLOAT):
        message = f"{_API} has no {dst.dtype}"
        raise Unsupported(Rule.UNSUPPORTED_DTYPE, message, "use uint32, int32 or float")
    if rounds not in (7, 10) or (len(key), len(counter)) != (2, _WORDS):
        raise DeviceError(
            Rule.UNSUPPORTED_MODE,
            f"{_API} is given {rounds} rounds, a key of {len(key)} and a counter of {len(counter)}",
            "use 7 or 10 rounds, a PhiloxKey and a PhiloxCounter",
        )
    rows, columns = shape
    dst = first(core, _API, dst, rows * columns, is_write=True)
    places = (np.arange(rows)[:, None] * stride + np.arange(columns)).ravel()
    results = _scrambled(_counters(counter, places // _WORDS), key, rounds)
    bits = np.choose(places % _WORDS, results).astype(np.uint32)
    if dst.dtype is FLOAT:
        # The low 23 bits become a fraction from 0 up to 1.
        bits = ((bits & 0x7FFFFF).astype(np.float32) * np.float32(2**-23)).view(np.uint32)
    write = Access(dst, dst.length, is_write=True)
    core.door.declare(_API, Pipe.V, [write])
    core.door.write(write, bits)


def _counters(start: Sequence[int], steps: Array) -> list[Array]:
    """The words of `start + steps`, a 128-bit sum, lowest first."""
    words: list[Array] = []
    carry: Array = steps.astype(np.uint64)
    for word in start:
        total = carry + np.uint64(word)
        words.append(total & _WORD_MASK)
        carry = total >> 32
    return words


def _scrambled(words: list[Array], key: Sequence[int], rounds: int) -> list[Array]:
    for number in range(rounds):
        keys = [
            (word + number * step) & _WORD_MASK for word, step in zip(key, _KEY_STEPS, strict=True)
        ]
        even, odd = words[0] * _MULTIPLIERS[0], words[2] * _MULTIPLIERS[1]
        words = [
            (odd >> 32) ^ words[1] ^ keys[0],
            odd & _WORD_MASK,
            (even >> 32) ^ words[3] ^ keys[1],
            even & _WORD_MASK,
        ]
    return words
