"""How many lanes of a case's tensors the Unified Buffer holds at once."""

from __future__ import annotations

from collections.abc import Iterable
from fractions import Fraction

from ascend_opcheck.numerics.dtypes import DType

TILE_MULTIPLE = 256
"""A multiple of every repeat, and 32 bytes of a packed mask."""


def tile_lanes(buffer_bytes: int, tensors: Iterable[tuple[DType, int]]) -> int:
    """Each tensor is given by its type, and by how many lanes one of its elements holds."""
    bytes_per_lane = sum(Fraction(dtype.size, lanes) for dtype, lanes in tensors) or 1
    return max(int(buffer_bytes / bytes_per_lane) // TILE_MULTIPLE, 1) * TILE_MULTIPLE
