"""One vector core: its buffer, its units, and the door through which they reach memory."""

from __future__ import annotations

from collections.abc import Callable

import numpy as np

from ascend_opcheck.device.chip import Chip, Launch
from ascend_opcheck.device.copies.unit import Copies
from ascend_opcheck.device.journal import Step
from ascend_opcheck.device.memory.access import Access, Operation, Pipe, Undefined
from ascend_opcheck.device.memory.bounds import check_inside
from ascend_opcheck.device.memory.door import Door, forget_contents, give_contents
from ascend_opcheck.device.memory.races import RaceCheck
from ascend_opcheck.device.memory.tensor import Allocation, Memory, Scalar, Space, Tensor
from ascend_opcheck.device.memory.trace import reads_and_writes
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.scalar.unit import ScalarUnit
from ascend_opcheck.device.sync.mutexes import Mutexes
from ascend_opcheck.device.sync.pipes import Pipes
from ascend_opcheck.device.sync.waits import Wait
from ascend_opcheck.device.vector.calls import VectorCalls
from ascend_opcheck.device.vector.registers.unit import Registers
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import UINT8, Bits, DType
from ascend_opcheck.numerics.spans import round_up


def temporary_size(api: str) -> tuple[int, int] | None:
    """What Get<api>MaxMinTmpSize returns for any shape, where the vendor's code is known."""
    return (0, 0) if api in ("IsInf", "IsNan", "Where") else None


class Core:
    def __init__(self, chip: Chip, index: int = 0) -> None:
        self.chip = chip
        self.index = index
        self.product = chip.product
        self.assume = chip.assume
        self.journal = chip.journal
        self.buffer = Memory(chip.product.buffer_bytes)
        self.pipes = Pipes(index, chip.product.arch, chip.journal)
        self.mutexes = Mutexes(self.pipes, chip.journal)
        self.door = Door(chip.journal)
        self.copies = Copies(chip, self.door)
        self.unit = VectorUnit(chip, self.buffer, self.door)
        self.masks = self.unit.masks
        self.control = self.unit.control
        self.vector = VectorCalls(self.unit)
        self.reg = Registers(self.unit)
        self.waiting: Wait | None = None
        """Set by a call that cannot return until another core has done something."""
        self.stack: Callable[[], Allocation] | None = None
        """The bytes that the kernel's TPipe has left free, if it has a TPipe."""
        self.cycles = 0
        """What GetSystemCycle last gave."""
        self._taken: list[tuple[int, int]] = []
        if chip.saturate:
            self.control.saturate()
        if chip.journal.steps is not None:
            self.door.watchers.append(self._trace)
        if launch := chip.launch:
            races = RaceCheck(self.pipes, launch.histories, chip.journal, launch.auto_sync)
            self.scalar = ScalarUnit(launch, self.pipes, self.door, chip.journal)
            """Only a kernel has global memory, and so this."""
            self.door.watchers += [races, self.scalar.watch]

    @property
    def launch(self) -> Launch:
        assert self.chip.launch, "only a kernel makes the calls that need this"
        return self.chip.launch

    @property
    def vector_length(self) -> int:
        """GetVecLen, which is 0 on products without the Reg API."""
        return REPEAT_BYTES if self.product.arch is Arch.V3510 else 0

    def get_value(self, tensor: Tensor, index: int, pipe: Pipe = Pipe.S) -> Scalar:
        access = _element("GetValue", tensor, index, is_write=False)
        return _scalar(tensor.dtype, self._load("GetValue", access, pipe=pipe))

    def set_value(self, tensor: Tensor, index: int, value: Scalar) -> None:
        access = _element("SetValue", tensor, index, is_write=True)
        self._store("SetValue", access, tensor.dtype.array(value.pattern))

    def get_value_to_move(self, tensor: Tensor, index: int) -> tuple[Bits, Undefined | None]:
        """GetValue of a local tensor, for `set_moved_value` alone. The bits may be undefined."""
        access = _element("GetValue", tensor, index, is_write=False)
        self.door.declare("GetValue", Pipe.S, (access,))
        return self.door.read("GetValue", access)

    def set_moved_value(
        self, tensor: Tensor, index: int, bits: Bits, undefined: Undefined | None
    ) -> None:
        """SetValue of a local tensor. Undefined bits stay undefined."""
        access = _element("SetValue", tensor, index, is_write=True)
        self._store("SetValue", access, bits, undefined=undefined)

    def load_bytes(self, source: Tensor, *, is_raw: bool) -> bytes:
        """What scalar code reads through a pointer or a reference."""
        access = Access(source, source.length)
        return self._load("a scalar load", access, self.pipes.of_scalar_code, is_raw).tobytes()

    def store_bytes(self, destination: Tensor, data: bytes, *, is_raw: bool) -> None:
        access = Access(destination, len(data), is_write=True)
        self._store("a scalar store", access, np.frombuffer(data, np.uint8), is_raw=is_raw)

    def read_past_cache(self, api: str, tensor: Tensor) -> Scalar:
        bits, self.waiting = self.scalar.read(api, Access(tensor, 1), is_raw=True, is_cached=False)
        return _scalar(tensor.dtype, bits)

    def write_past_cache(self, api: str, tensor: Tensor, bits: Bits) -> None:
        self.scalar.write(api, Access(tensor, 1, is_write=True), bits, is_raw=True, is_cached=False)

    def update_atomically(self, api: str, tensor: Tensor, change: Callable[[Bits], Bits]) -> Scalar:
        access = Access(tensor, 1, is_write=True, is_atomic=True)
        old, self.waiting = self.scalar.update(api, access, change)
        return _scalar(tensor.dtype, old)

    def _load(self, api: str, access: Access, pipe: Pipe = Pipe.S, is_raw: bool = False) -> Bits:
        if self._goes_through_cache(access):
            bits, self.waiting = self.scalar.read(api, access, is_raw=is_raw, is_cached=True)
            return bits
        self.door.declare(api, pipe, (access,), is_raw=is_raw)
        return self.door.read_defined(api, access)

    def _store(
        self,
        api: str,
        access: Access,
        bits: Bits,
        is_raw: bool = False,
        undefined: Undefined | None = None,
    ) -> None:
        """Only a store to the buffer can have `undefined` bits."""
        if self._goes_through_cache(access):
            self.scalar.write(api, access, bits, is_raw=is_raw, is_cached=True)
        else:
            self.door.declare(api, self.pipes.of_scalar_code, (access,), is_raw=is_raw)
            self.door.write(access, bits, undefined)

    def _goes_through_cache(self, access: Access) -> bool:
        return access.tensor.memory.space is Space.GLOBAL and self.chip.launch is not None

    def reset_state(self) -> None:
        """What TPipe and InitSocState do about the state that an earlier kernel may have left."""
        self.masks.restore()
        self.copies.reset()

    def end_kernel(self) -> None:
        """Warn of the state that the next kernel on this core would inherit."""
        if self.chip.launch:
            self.scalar.end_kernel()
        self.pipes.warn_of_flags_left_set()
        self.mutexes.warn_of_those_left_locked()
        self.copies.warn_if_atomic_left_on()
        self.masks.warn_if_not_restored()

    # The rest serves those who stand outside a kernel, and place tensors for it.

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
        tensor = Tensor(name, dtype, length, address, self.buffer, position)
        check_inside("LocalTensor", tensor)
        self._taken.append((address, tensor.end))
        return tensor

    def release_all(self) -> None:
        """Free every tensor, and forget its contents."""
        self._taken.clear()
        self.forget_contents()

    def forget_contents(self) -> None:
        """Make every byte unwritten, so that a tile cannot pass on what the last one left."""
        forget_contents(Tensor("the buffer", UINT8, self.buffer.size, 0, self.buffer))

    def copy_in(self, tensor: Tensor, bits: Bits) -> None:
        """Fill the start of a tensor, as DataCopy from global memory does."""
        check_inside("DataCopy", tensor)
        if bits.size > tensor.length:
            raise _too_short("DataCopy", tensor, bits.size)
        give_contents(tensor, bits)

    def _free_address(self, name: str, size: int) -> int:
        address = 0
        for start, end in sorted(self._taken):
            if address + size <= start:
                break
            address = max(address, round_up(end, BLOCK_BYTES))
        if address + size > self.buffer.size:
            raise DeviceError(
                Rule.BUFFER_TOO_SMALL,
                f"{name} needs {size} bytes, but {self.buffer.size - address} of the "
                f"{self.buffer.size} in the Unified Buffer of {self.product} are free",
                "use a smaller count or length: a program is not tiled",
            )
        return address

    def _trace(self, operation: Operation) -> None:
        assert self.journal.steps is not None
        reads, writes = reads_and_writes(operation)
        self.journal.steps.append(
            Step(
                operation.api,
                operation.location,
                str(self.masks),
                str(operation.lanes),
                reads,
                writes,
                self.journal.core,
                operation.pipe.name,
            )
        )


def _scalar(dtype: DType, bits: Bits) -> Scalar:
    return Scalar(dtype, int(bits[0]))


def _element(api: str, tensor: Tensor, index: int, *, is_write: bool) -> Access:
    if tensor.allocation is None:
        if index < 0:
            raise DeviceError(
                Rule.OUT_OF_BOUNDS, f"{api}: index {index} of {tensor.name}", "use 0 or more"
            )
        if index >= tensor.length:
            raise _too_short(api, tensor, index + 1)
    return Access(tensor.at(index), 1, is_write=is_write)


def _too_short(api: str, tensor: Tensor, needed: int) -> DeviceError:
    return DeviceError(
        Rule.OUT_OF_BOUNDS,
        f"{api} needs {needed} elements of {tensor.name}, which has {tensor.length}",
        "lengthen the tensor",
    )
