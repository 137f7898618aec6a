"""The device as its users see it: a buffer to place tensors in, and the APIs that work on them."""

from __future__ import annotations

from collections.abc import Mapping

import numpy as np

from ascend_opcheck.device.assumptions import check_assumption
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import COMPUTED, COPIED_IN, Scalar, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, DEFAULT_PRODUCT, REPEAT_BYTES, Arch, Product
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.calls import VectorCalls
from ascend_opcheck.device.vector.executor import check_inside
from ascend_opcheck.device.vector.registers import Registers
from ascend_opcheck.numerics.dtypes import Bits, DType
from ascend_opcheck.numerics.spans import round_up


def temporary_size(api: str) -> tuple[int, int] | None:
    """What Get<api>MaxMinTmpSize returns for any shape, where the vendor's code is known."""
    return (0, 0) if api in ("IsInf", "IsNan", "Where") else None


class DeviceModel:
    """One vector core. Its APIs are grouped under `vector`, `masks`, `reg` and `control`."""

    def __init__(
        self,
        product: Product = DEFAULT_PRODUCT,
        assume: Mapping[str, str] | None = None,
        *,
        trace: bool = False,
    ) -> None:
        for name, value in (assume or {}).items():
            check_assumption(name, value)
        core = Core(product, assume or {}, trace=trace)
        self.product = product
        self.assume = core.assume
        self.journal = core.journal
        self.masks = core.masks
        self.control = core.control
        self.vector = VectorCalls(core)
        self.reg = Registers(core)
        self._buffer = core.buffer
        self._taken: list[tuple[int, int]] = []

    @property
    def vector_length(self) -> int:
        """GetVecLen, which is 0 on products without the Reg API."""
        return REPEAT_BYTES if self.product.arch is Arch.V3510 else 0

    def tensor(
        self,
        name: str,
        dtype: DType,
        length: int,
        position: str = "VECCALC",
        address: int | None = None,
    ) -> Tensor:
        """Place a tensor at `address`, or else at the next free aligned byte."""
        if length < 0:
            raise DeviceError(
                Rule.OUT_OF_BOUNDS, f"{name} has a length of {length}", "use 0 or more"
            )
        if address is None:
            address = self._free_address(name, length * dtype.size)
        tensor = Tensor(name, dtype, length, address, self._buffer, position)
        check_inside("LocalTensor", tensor)
        self._taken.append((address, tensor.end))
        return tensor

    def release_all(self) -> None:
        """Free every tensor, and forget its contents."""
        self._taken.clear()
        self.forget_contents()

    def forget_contents(self) -> None:
        """Make every byte unwritten, so that a tile cannot pass on what the last one left."""
        self._buffer.state[:] = 0

    def copy_in(self, tensor: Tensor, bits: Bits) -> None:
        """Fill the start of a tensor, as DataCopy from global memory does."""
        filled = self._leading("DataCopy", tensor, bits.size)
        filled.bits[:] = bits
        filled.state[:] = COPIED_IN

    def get_value(self, tensor: Tensor, index: int) -> Scalar:
        element = self._element("GetValue", tensor, index)
        if not element.state.all():
            raise DeviceError(
                Rule.UNINITIALIZED_READ,
                f"GetValue: element {index} of {tensor.name} was never written",
            )
        return Scalar(tensor.dtype, int(element.bits[0]))

    def set_value(self, tensor: Tensor, index: int, value: Scalar) -> None:
        element = self._element("SetValue", tensor, index)
        element.bits[:] = np.array(value.pattern, tensor.dtype.storage)
        element.state[:] = COMPUTED

    def _element(self, api: str, tensor: Tensor, index: int) -> Tensor:
        if index < 0:
            raise DeviceError(
                Rule.OUT_OF_BOUNDS, f"{api}: index {index} of {tensor.name}", "use 0 or more"
            )
        return self._leading(api, tensor, index + 1).at(index)

    def _leading(self, api: str, tensor: Tensor, count: int) -> Tensor:
        check_inside(api, tensor)
        if count > tensor.length:
            raise DeviceError(
                Rule.OUT_OF_BOUNDS,
                f"{api} needs {count} elements of {tensor.name}, which has {tensor.length}",
                "lengthen the tensor",
            )
        return tensor.resized(count)

    def _free_address(self, name: str, size: int) -> int:
        address = 0
        for start, end in sorted(self._taken):
            if address + size <= start:
                break
            address = max(address, round_up(end, BLOCK_BYTES))
        if address + size > self._buffer.size:
            raise DeviceError(
                Rule.BUFFER_TOO_SMALL,
                f"{name} needs {size} bytes, but {self._buffer.size - address} of the "
                f"{self._buffer.size} in the Unified Buffer of {self.product} are free",
                "use a smaller count or length: a program is not tiled",
            )
        return address
