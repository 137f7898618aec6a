"""The device model, driven from Python."""

from __future__ import annotations

from collections.abc import Mapping
from functools import lru_cache, partial
from typing import Any

import numpy as np

from ascend_opcheck.device.chip import Chip
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import product_named
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.errors import Location, OpcheckError, quote, suggest
from ascend_opcheck.numerics.arrays import array_source
from ascend_opcheck.numerics.dtypes import BOOL, Array, device_dtype_named
from ascend_opcheck.numerics.rounding import decode
from ascend_opcheck.snippet import Program, parse_program


class Device:
    """One vector core, which keeps its buffer, masks and registers from one `run` to the next."""

    def __init__(
        self, product: str = "atlas-350", *, assume: Mapping[str, str] | None = None
    ) -> None:
        self._model = Core(Chip(product_named(product), assume))
        self._tensors: dict[str, Tensor] = {}

    def tensor(
        self,
        name: str,
        dtype: str,
        length: int,
        *,
        position: str = "VECCALC",
        offset: int | None = None,
    ) -> None:
        """Place a tensor that has never been written, at a byte offset or the next free one."""
        self._tensors[name] = self._model.tensor(
            name, device_dtype_named(dtype), length, position, offset
        )

    def write(self, name: str, array: Any) -> None:
        """Fill the start of a tensor; a new name gets a tensor of the array's type and size."""
        known = self._tensors.get(name)
        source = array_source(array, known.dtype if known else None)
        if known is None:
            self.tensor(name, source.dtype.name, source.count)
        self._model.copy_in(self._tensors[name], source.bits)

    def read(self, name: str, count: int | None = None) -> Array:
        """The first `count` elements, which must have been written. bfloat16 comes as float32."""
        if name not in self._tensors:
            raise OpcheckError(f"no tensor is named {quote(name)}", suggest(name, self._tensors))
        tensor = self._tensors[name]
        written = tensor.written()[:count]
        if not written.all():
            raise DeviceError(
                Rule.UNINITIALIZED_READ,
                f"element {written.argmin()} of {name} was never written",
                "read only the elements that were written",
            )
        bits = tensor.bits[:count].copy()
        native = np.dtype(bool) if tensor.dtype is BOOL else tensor.dtype.native
        return decode(bits, tensor.dtype) if native is None else bits.view(native)

    def run(self, statements: str, **numbers: float) -> None:
        """Ascend C statements, as in a case's `program`, on the tensors and numbers by name."""
        _parsed(statements).run(self._model, {**self._tensors, **numbers})

    @property
    def warnings(self) -> list[str]:
        """The codes of the warnings so far."""
        return [warning.code for warning in self._model.journal.warnings]


@lru_cache(maxsize=256)
def _parsed(statements: str) -> Program:
    """A test calls `run` with the same few statements many times."""
    return parse_program(statements, partial(Location.of_offset, "<statements>", statements))
