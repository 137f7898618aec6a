"""A value for every byte of a memory, stored cheaply where neighbouring bytes share one."""

from __future__ import annotations

import math
from collections.abc import Callable
from typing import Generic, TypeVar

import numpy as np

from ascend_opcheck.device.memory.access import Access
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.numerics.dtypes import Array

Value = TypeVar("Value")
_ID_BYTES = 4
_FEWEST_TO_COLLECT = 4096


class Shadow(Generic[Value]):
    """Each cell of `granule` bytes holds the index of its value in a list.

    Cells start as whole blocks, and are divided the first time that an access splits one. Values
    that no cell holds any longer are dropped from time to time, so the size follows the memory's
    and not the length of the run.
    """

    def __init__(self, size: int, initial: Value) -> None:
        self.granule = BLOCK_BYTES
        self._values = [initial]
        self._collect_at = _FEWEST_TO_COLLECT
        self._set_ids(np.zeros(-(-size // BLOCK_BYTES), np.uint32))

    def at(self, address: int) -> Value:
        return self._values[int(self._ids[address // self.granule])]

    def recent_values(self) -> list[Value]:
        """Every value that a byte holds, and perhaps some that bytes held lately."""
        return self._values

    def update(self, access: Access, change: Callable[[Value], Value]) -> None:
        """Call `change` once for each distinct value among the bytes of the access."""
        cells = self._cells(access)
        values, ids = self._values, self._ids
        if isinstance(cells, slice) and self._is_uniform(cells):
            values.append(change(values[ids[cells.start]]))
            ids[cells] = len(values) - 1
        else:
            distinct, which = np.unique(ids[cells], return_inverse=True)
            changed = [change(values[old]) for old in distinct.tolist()]
            ids[cells] = len(values) + which
            values += changed
        if len(values) > self._collect_at:
            self._collect()

    def holding(self, addresses: Array, value: Value) -> Array:
        """Which of these bytes have this very value."""
        ids = self._ids[addresses // self.granule]
        wanted = [each for each in np.unique(ids).tolist() if self._values[each] is value]
        return np.isin(ids, wanted)

    def _cells(self, access: Access) -> slice | Array:
        start, stop = access.tensor.address, access.stop
        if access.elements is None:
            if (start | stop) % self.granule:
                self._divide(math.gcd(start, stop, self.granule))
            return slice(start // self.granule, stop // self.granule)
        self._divide(math.gcd(start, access.tensor.dtype.size, self.granule))
        return access.addresses(self.granule) // self.granule

    def _is_uniform(self, cells: slice) -> bool:
        """The ids are all equal if they equal themselves shifted by one, which is one memcmp."""
        first, stop = cells.start * _ID_BYTES, cells.stop * _ID_BYTES
        return self._bytes.startswith(self._view[first + _ID_BYTES : stop], first)

    def _divide(self, granule: int) -> None:
        if granule < self.granule:
            self._set_ids(np.repeat(self._ids, self.granule // granule))
            self.granule = granule

    def _set_ids(self, ids: Array) -> None:
        self._bytes = bytearray(ids.data)
        self._view = memoryview(self._bytes)
        self._ids = np.frombuffer(self._bytes, np.uint32)

    def _collect(self) -> None:
        in_use = np.zeros(len(self._values), bool)
        in_use[self._ids] = True
        self._ids[:] = (np.cumsum(in_use, dtype=np.uint32) - 1)[self._ids]
        self._values = [self._values[index] for index in np.flatnonzero(in_use).tolist()]
        # A collection visits every cell, so a large memory collects less often.
        self._collect_at = 2 * len(self._values) + max(_FEWEST_TO_COLLECT, self._ids.size // 256)
