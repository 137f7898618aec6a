"""How each LoadDist and StoreDist lays a register's lanes out in the buffer.

The width in a name, such as B16, counts. The type of the register does not.
"""

from __future__ import annotations

from collections.abc import Callable
from dataclasses import dataclass

import numpy as np

from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES
from ascend_opcheck.numerics.dtypes import Array

_BLOCKS = REPEAT_BYTES // BLOCK_BYTES


@dataclass(frozen=True)
class Load:
    unit: int
    """The bytes in each element that it moves."""
    span: int
    """The bytes that it reads."""
    expand: Callable[[Array], Array]
    """From the elements read to those of the register."""
    alignment: int = BLOCK_BYTES


@dataclass(frozen=True)
class Store:
    lane: int
    """The bytes in each lane. The mask is read at this width."""
    kept: int
    """How many of a lane's low bytes are stored."""


def _repeating(unit: int, times: int, alignment: int) -> Load:
    return Load(unit, REPEAT_BYTES // times, lambda each: np.repeat(each, times), alignment)


def _unpacking(unit: int, times: int) -> Load:
    def widen(each: Array) -> Array:
        result = np.zeros(each.size * times, each.dtype)
        result[::times] = each
        return result

    return Load(unit, REPEAT_BYTES // times, widen)


def _downsampling(unit: int) -> Load:
    return Load(unit, 2 * REPEAT_BYTES, lambda each: each[::2])


def _one_block(unit: int) -> Load:
    def repeat(each: Array) -> Array:
        return np.tile(each.reshape(-1, BLOCK_BYTES // unit), _BLOCKS).ravel()

    return Load(unit, BLOCK_BYTES, repeat)


def _plain(unit: int) -> Load:
    return Load(unit, REPEAT_BYTES, lambda each: each)


_LOADS = {
    "DIST_BRC_B8": _repeating(1, REPEAT_BYTES, alignment=1),
    "DIST_BRC_B16": _repeating(2, REPEAT_BYTES // 2, alignment=2),
    "DIST_BRC_B32": _repeating(4, REPEAT_BYTES // 4, alignment=4),
    "DIST_E2B_B16": _repeating(2, BLOCK_BYTES // 2, alignment=16),
    "DIST_E2B_B32": _repeating(4, BLOCK_BYTES // 4, alignment=32),
    "DIST_US_B8": _repeating(1, 2, alignment=32),
    "DIST_US_B16": _repeating(2, 2, alignment=32),
    "DIST_DS_B8": _downsampling(1),
    "DIST_DS_B16": _downsampling(2),
    "DIST_UNPACK_B8": _unpacking(1, 2),
    "DIST_UNPACK_B16": _unpacking(2, 2),
    "DIST_UNPACK_B32": _unpacking(4, 2),
    "DIST_UNPACK4_B8": _unpacking(1, 4),
}
LOADS = {
    size: {"DIST_NORM": _plain(size), "DIST_BLK": _one_block(size), **_LOADS}
    for size in (1, 2, 4, 8)
}
"""Those into one register, by the size of its elements."""

_STORES = {
    "DIST_NORM_B8": Store(1, 1),
    "DIST_NORM_B16": Store(2, 2),
    "DIST_NORM_B32": Store(4, 4),
    "DIST_PACK_B16": Store(2, 1),
    "DIST_PACK_B32": Store(4, 2),
    "DIST_PACK_B64": Store(8, 4),
    "DIST_PACK4_B32": Store(4, 1),
}
STORES = {size: {"DIST_NORM": Store(size, size), **_STORES} for size in (1, 2, 4)}
"""Those of one register under a mask, by the size of its elements."""
STORES[8] = {"DIST_NORM": Store(8, 8), "DIST_NORM_B32": Store(8, 8), "DIST_PACK_B64": Store(8, 4)}

# These give only the bytes in each element.
FIRST_ELEMENT_STORES = {f"DIST_FIRST_ELEMENT_B{8 * size}": size for size in (1, 2, 4)}
PAIR_LOADS = {f"DIST_DINTLV_B{8 * size}": size for size in (1, 2, 4)}
PAIR_STORES = {f"DIST_INTLV_B{8 * size}": size for size in (1, 2, 4)}
