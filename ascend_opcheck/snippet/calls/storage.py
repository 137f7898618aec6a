"""Where a program's tensors come from: the case, or scratch space that is used again."""

from __future__ import annotations

from collections.abc import Callable, Iterable
from dataclasses import replace

from ascend_opcheck.ascendc.values import Pointer
from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.door import forget_contents
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.errors import OpcheckError, nearest
from ascend_opcheck.numerics.dtypes import UINT8, DType
from ascend_opcheck.numerics.spans import round_up
from ascend_opcheck.snippet.interpreter.values import SnippetPool


class Storage:
    def __init__(self, device: Core, in_use: Callable[[], Iterable[Tensor]]) -> None:
        self.case_tensors: dict[str, Tensor] = {}
        self.count = 1
        self._device = device
        self._in_use = in_use
        self._reusable: list[Tensor] = []
        self._freed: set[int] = set()
        self._initialised: dict[SnippetPool, int] = {}
        self._permanent: dict[tuple[int, int, str], Tensor] = {}

    def attach(self, name: str, dtype: DType) -> Tensor | None:
        """The case's tensor of this name, if it has one."""
        tensor = self.case_tensors.get(name)
        if tensor is not None and tensor.dtype is not dtype:
            raise OpcheckError(
                f"{name} holds {dtype} here, but {tensor.dtype} in the case",
                f"give the case's {tensor.name} the dtype {dtype}, or change the type here; "
                "T and U are the case's source and result types",
            )
        return tensor

    def init_buffer(self, pool: SnippetPool, count: int | None, size: int) -> None:
        """InitBuffer. Bytes are placed when they are first used, but all of them must fit."""
        pool.size = round_up(size, BLOCK_BYTES)
        pool.depth = pool.depth if count is None else count
        self._initialised[pool] = pool.size * (count or 1)
        product, total = self._device.product, sum(self._initialised.values())
        if total > product.buffer_bytes:
            raise DeviceError(
                Rule.BUFFER_TOO_SMALL,
                f"InitBuffer: with {pool.name}, the queues and buffers need {total} bytes, but the "
                f"Unified Buffer of {product} has {product.buffer_bytes}",
                "use smaller tiles, or fewer buffers",
            )

    def as_held_by(self, pool: SnippetPool, tensor: Tensor, offset: int) -> Tensor:
        """A tensor of the case, cut to the size that InitBuffer gave the queue or buffer."""
        if pool.size is None:
            return tensor
        return tensor.resized(min(tensor.length, max(pool.size - offset, 0) // tensor.dtype.size))

    def how_to_supply(self, name: str) -> str:
        example = nearest(name, self.case_tensors) or "OPERAND"
        return f"add it to `tensors`, or map it to an operand with `bind: {{{name}: {example}}}`"

    def allocate(self, name: str, dtype: DType, pool: SnippetPool, length: int | None) -> Tensor:
        """Unwritten bytes; those of a tensor that was freed or is out of reach, if they fit."""
        size = self._size(dtype, pool, length)
        held = {tensor.address for tensor in self._in_use()}
        for block in self._reusable:
            if block.size >= size and (
                block.address in self._freed
                or not any(block.address <= address < block.end for address in held)
            ):
                break
        else:
            block = self._device.tensor(name, UINT8, max(size, 1))
            self._reusable.append(block)
        self._freed.discard(block.address)
        forget_contents(block)
        return replace(block, name=name, dtype=dtype, length=size // dtype.size)

    def free(self, tensor: Tensor) -> None:
        self._freed.add(tensor.address)

    def view_buffer(
        self, name: str, dtype: DType, pool: SnippetPool, length: int | None, offset: int
    ) -> Tensor:
        """A TBuf hands out the same bytes each time, contents and all."""
        needed = offset + (length or 0) * dtype.size
        if pool.block is None:
            size = self._size(dtype, pool, None)
            pool.block = self._device.tensor(name, UINT8, size if pool.size else max(size, needed))
            self._permanent[pool.block.address, size, pool.block.position] = pool.block
        if needed > pool.block.size:
            raise DeviceError(
                Rule.BUFFER_TOO_SMALL,
                f"{name} needs {needed} bytes of {pool.name}, which has {pool.block.size}",
                f"give {pool.name} more with InitBuffer",
            )
        view = replace(pool.block, name=name).reinterpret(UINT8).at(offset).reinterpret(dtype)
        return view if length is None else view.resized(length)

    def place(self, name: str, dtype: DType, position: str, address: int, length: int) -> Tensor:
        """A tensor at an address of the program's choosing."""
        key = (address, length * dtype.size, position)
        if key not in self._permanent:
            for other in self.case_tensors.values():
                if address < other.end and other.address < address + length * dtype.size:
                    raise OpcheckError(
                        f"{name} would share bytes with the case's tensor {other.name}",
                        f"add {name} to `tensors`, with an `offset` if the address matters",
                    )
            self._permanent[key] = self._device.tensor(name, dtype, length, position, address)
        return replace(self._permanent[key], name=name, dtype=dtype, length=length)

    def pointer_to(self, address: int) -> Pointer:
        for tensor in (*self.case_tensors.values(), *self._reusable, *self._permanent.values()):
            if tensor.address <= address < tensor.end:
                return Pointer(tensor.reinterpret(UINT8), address - tensor.address)
        raise OpcheckError(f"no tensor holds byte {address}", "take the address from GetPhyAddr()")

    def _size(self, dtype: DType, pool: SnippetPool, length: int | None) -> int:
        if length is not None:
            return length * dtype.size
        return round_up(self.count * dtype.size, REPEAT_BYTES) if pool.size is None else pool.size
