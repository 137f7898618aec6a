"""The Reg API of arch 3510: vector registers, mask registers and the calls on them.

A register may stand for `repeats` passes of a loop at once, so that a kernel's independent
passes take one NumPy step.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ascend_opcheck.device.memory.access import Access, Pipe, Undefined
from ascend_opcheck.device.memory.bounds import check_placement
from ascend_opcheck.device.memory.door import forget_contents, give_contents
from ascend_opcheck.device.memory.tensor import Memory, Scalar, Space, Tensor, TensorOrScalar
from ascend_opcheck.device.products import REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, Rule, Unsupported
from ascend_opcheck.device.vector.instruction import ONLY_3510, Instruction, Overlap, Trait
from ascend_opcheck.device.vector.instructions import INSTRUCTIONS
from ascend_opcheck.device.vector.instructions.bitwise import move
from ascend_opcheck.device.vector.instructions.register_types import MERGING_CALLS, REGISTER_TYPES
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.ports import ComparisonPort, Port
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import BOOL, UINT8, Array, DType
from ascend_opcheck.numerics.modes import CmpMode, Mode
from ascend_opcheck.numerics.sources import pack_lanes, unpack_lanes

MASK_PATTERNS = (
    "ALL",
    *(f"VL{n}" for n in (1, 2, 3, 4, 8, 16, 32, 64, 128)),
    *("M3", "M4", "H", "Q", "ALLF"),
)
_MASK_BYTES = REPEAT_BYTES // 8
_LOAD = Instruction("Reg::LoadAlign", move, {}, traits=Trait.MOVES_BITS | Trait.BIT_BY_BIT)
_STORE = replace(_LOAD, name="Reg::StoreAlign")


def _on_registers(name: str, like: str, shape: str) -> Instruction:
    """The lane arithmetic of a tensor call, with the Reg API's own types and one shape."""
    return replace(
        INSTRUCTIONS[like],
        name=f"Reg::{name}",
        support={Arch.V3510: REGISTER_TYPES[name]},
        sources={shape: ONLY_3510},
        overlap=Overlap.ANY,
    )


_SELECT = _on_registers("Select", "Where", "TT")
_COMPARE = _on_registers("Compare", "Compare", "TT")
_COMPARES = _on_registers("Compares", "Compares", "TS")
_SHIFTS = {
    "ShiftLeft": _on_registers("ShiftLeft", "ShiftLeft", "TT"),
    "ShiftRight": _on_registers("ShiftRight", "ShiftRight", "TT"),
    "ShiftLefts": _on_registers("ShiftLefts", "ShiftLeft", "TS"),
    "ShiftRights": _on_registers("ShiftRights", "ShiftRight", "TS"),
}
REGISTER_INSTRUCTIONS = {
    name: _on_registers(name, name, next(iter(INSTRUCTIONS[name].sources)))
    for name in REGISTER_TYPES
    if name in INSTRUCTIONS and name not in ("Select", "Compare", "Compares")
} | _SHIFTS
"""Those that give a register of their sources' type, under a mask."""


@dataclass(frozen=True)
class MaskRegister:
    """One bit per byte of a vector. A lane is enabled by the bit of its lowest byte."""

    lanes: Lanes
    first_read: Array | None = None
    """For each bit that a comparison made from undefined values, as `Memory.first_read`; else 0."""

    @classmethod
    def of_bits(cls, bits: Array, first_read: Array | None = None) -> MaskRegister:
        return cls(Lanes.where(bits, REPEAT_BYTES), first_read)

    def undefined_lanes(self, dtype: DType) -> Undefined | None:
        """One entry for each lane of this type, set where nobody can tell if it is enabled."""
        if self.first_read is None:
            return None
        first_read = self.first_read[:: dtype.size]
        return Undefined((first_read != 0) * dtype.storage.type(dtype.all_ones), first_read)

    @property
    def bits(self) -> Array:
        bits = np.zeros(self.lanes.repeats * REPEAT_BYTES, np.uint8)
        bits[:: REPEAT_BYTES // self.lanes.per_repeat][self.lanes.index] = 1
        return bits

    def lanes_of(self, dtype: DType) -> Lanes:
        per_repeat = REPEAT_BYTES // dtype.size
        if per_repeat == self.lanes.per_repeat:
            return self.lanes
        return Lanes.where(self.bits[:: dtype.size], per_repeat)


class Registers:
    def __init__(self, unit: VectorUnit) -> None:
        self._unit = unit

    def require(self, api: str) -> None:
        if self._unit.product.arch is not Arch.V3510:
            raise Unsupported(
                Rule.UNSUPPORTED_PRODUCT, f"{self._unit.product} has no Reg::{api}", "use atlas-350"
            )

    def vector(self, name: str, dtype: DType, repeats: int = 1) -> Tensor:
        """A RegTensor that has never been written."""
        self.require("RegTensor")
        memory = Memory(repeats * REPEAT_BYTES, Space.REGISTER)
        return Tensor(name, dtype, memory.size // dtype.size, 0, memory)

    def create_mask(self, dtype: DType, pattern: str = "ALL") -> MaskRegister:
        self.require("CreateMask")
        per_repeat = REPEAT_BYTES // dtype.size
        lane = np.arange(per_repeat)
        if pattern.startswith("M"):
            return MaskRegister(Lanes.where(lane % int(pattern[1:]) == 0, per_repeat))
        shares = {"ALL": per_repeat, "ALLF": 0, "H": per_repeat // 2, "Q": per_repeat // 4}
        count = shares[pattern] if pattern in shares else int(pattern.removeprefix("VL"))
        if count > per_repeat and self._unit.assume.rely_on("long_mask_pattern") == "error":
            raise DeviceError(
                Rule.MASK_RANGE,
                f"Reg::CreateMask: {pattern}, but {dtype} has {per_repeat} lanes",
                "use ALL",
            )
        return MaskRegister(Lanes.where(lane < count, per_repeat))

    def update_mask(self, dtype: DType, count: int, repeats: int = 1) -> tuple[MaskRegister, int]:
        """The mask for the next lanes of `count`, and the count that is left."""
        self.require("UpdateMask")
        per_repeat = REPEAT_BYTES // dtype.size
        taken = min(count, repeats * per_repeat)
        return MaskRegister(Lanes(per_repeat, repeats, taken)), count - taken

    def move_mask(self, dtype: DType) -> MaskRegister:
        """The vector mask register, with each bit repeated over its lane's bytes."""
        self.require("MoveMask")
        if dtype.size not in (2, 4):
            raise Unsupported(
                Rule.UNSUPPORTED_DTYPE,
                f"Reg::MoveMask does not take {dtype}",
                "use a 16- or 32-bit type",
            )
        lanes = Lanes.masked(self._unit.masks.register, REPEAT_BYTES // dtype.size, 1)
        return MaskRegister.of_bits(np.repeat(MaskRegister(lanes).bits[:: dtype.size], dtype.size))

    def assign(self, dst: Tensor, source: Tensor) -> None:
        """`dst = source`, between two RegTensors."""
        door = self._unit.door
        read = Access(source, source.length)
        door.write(Access(dst, source.length, is_write=True), *door.read("RegTensor", read))

    def load_align(self, register: Tensor, source: Tensor) -> None:
        """Read whole vectors. Lanes past the tensor's end load, but hold nothing defined."""
        _check_same_type(_LOAD, register, source)
        inside = min(register.length, source.room)
        if inside < register.length:
            forget_contents(register)
        lanes = Lanes.first(inside, REPEAT_BYTES // register.dtype.size)
        self._move(_LOAD, lanes, register, source, register.memory)

    def store_align(self, dst: Tensor, register: Tensor, mask: MaskRegister) -> None:
        _check_same_type(_STORE, register, dst)
        self.require_defined(mask, register.dtype, _STORE.name)
        self._move(_STORE, mask.lanes_of(register.dtype), dst, register, register.memory)

    def require_defined(self, mask: MaskRegister, dtype: DType, api: str) -> None:
        """For a mask that decides which bytes of the buffer are touched."""
        undefined = mask.undefined_lanes(dtype)
        if undefined is not None and undefined.bits.any():
            raise self._unit.door.undefined_error(undefined, f"{api} takes its mask from them")

    def load_mask(self, source: Tensor) -> MaskRegister:
        """LoadAlign for a MaskReg: 32 bytes."""
        self.require("LoadAlign")
        check_placement(_LOAD.name, source)
        access, door = Access(source.reinterpret(UINT8), _MASK_BYTES), self._unit.door
        door.declare(_LOAD.name, Pipe.V, [access])
        packed, undefined = door.read(_LOAD.name, access)
        return MaskRegister.of_bits(unpack_lanes(packed), _first_read_by_bit(undefined))

    def store_mask(self, dst: Tensor, mask: MaskRegister) -> None:
        """StoreAlign for a MaskReg: 32 bytes."""
        check_placement(_STORE.name, dst)
        access, door = Access(dst.reinterpret(UINT8), _MASK_BYTES, is_write=True), self._unit.door
        door.declare(_STORE.name, Pipe.V, [access])
        undefined = None
        if mask.first_read is not None:
            by_byte = mask.first_read.reshape(-1, 8).max(axis=1)
            undefined = Undefined(pack_lanes(mask.first_read != 0), by_byte)
        door.write(access, pack_lanes(mask.bits), undefined)

    def call(
        self,
        api: str,
        dst: Tensor,
        *sources: TensorOrScalar,
        mask: MaskRegister,
        mode: Mode | None = None,
        merging: bool = False,
        algorithm: str = "INTRINSIC",
    ) -> None:
        """One of `REGISTER_INSTRUCTIONS`. Disabled lanes become 0, or with `merging` stay."""
        instruction = REGISTER_INSTRUCTIONS[api]
        self._unit.check_types(instruction, dst.dtype, sources, mode)
        if merging and api not in MERGING_CALLS:
            raise DeviceError(
                Rule.UNSUPPORTED_MODE,
                f"{instruction.name} has no MERGING mode",
                "use MaskMergeMode::ZEROING",
            )
        context = self._unit.context(instruction, dst.dtype, dst.dtype, mode, algorithm)
        lanes = mask.lanes_of(dst.dtype)
        self._unit.run(instruction, context, lanes, Port(dst), _ports(sources), zeroing=not merging)
        self.spoil_lanes(dst, mask)

    def compare(
        self, src0: Tensor, src1: TensorOrScalar, mode: CmpMode, mask: MaskRegister
    ) -> MaskRegister:
        """Reg::Compare, or Reg::Compares for a scalar. Disabled lanes give 0."""
        instruction, dtype = _COMPARE if isinstance(src1, Tensor) else _COMPARES, src0.dtype
        self._unit.check_types(instruction, UINT8, (src0, src1), mode)
        lanes = mask.lanes_of(dtype)
        result = self.vector("mask", UINT8, lanes.repeats).resized(src0.length // 8)
        context = self._unit.context(instruction, dtype, UINT8, mode)
        port = ComparisonPort(result, granule=lanes.per_repeat)
        self._unit.run(instruction, context, lanes, port, _ports((src0, src1)), zeroing=True)
        packed, undefined = self._unit.door.read(instruction.name, Access(result, result.length))
        first_read = mask.first_read
        if (by_lane := _first_read_by_bit(undefined)) is not None:
            by_bit = np.repeat(by_lane, dtype.size)
            first_read = by_bit if first_read is None else np.maximum(first_read, by_bit)
        return MaskRegister(Lanes.where(unpack_lanes(packed), lanes.per_repeat), first_read)

    def select(self, dst: Tensor, src0: Tensor, src1: Tensor, mask: MaskRegister) -> None:
        """Every lane is written: from src0 where the mask is set, else from src1."""
        choices = mask.bits[:: dst.dtype.size]
        condition = self.vector("mask", BOOL, mask.lanes.repeats).resized(choices.size)
        give_contents(condition, choices)
        sources = (src0, src1, condition)
        self._unit.check_types(_SELECT, dst.dtype, sources, None)
        lanes = Lanes.first(dst.length, REPEAT_BYTES // dst.dtype.size)
        context = self._unit.context(_SELECT, dst.dtype, dst.dtype)
        self._unit.run(_SELECT, context, lanes, Port(dst), _ports(sources))
        self.spoil_lanes(dst, mask)

    def spoil_lanes(self, register: Tensor, mask: MaskRegister) -> None:
        """After a masked call: a lane whose mask bit was undefined is undefined."""
        undefined = mask.undefined_lanes(register.dtype)
        if undefined is None:
            return
        lanes = np.flatnonzero(undefined.bits)
        self._unit.door.write(
            Access(register, register.length, lanes, is_write=True),
            0,
            Undefined(undefined.bits[lanes], undefined.first_read[lanes]),
        )

    def _move(
        self, instruction: Instruction, lanes: Lanes, dst: Tensor, source: Tensor, register: Memory
    ) -> None:
        context = self._unit.context(instruction, source.dtype, dst.dtype)
        self._unit.run(instruction, context, lanes, Port(dst), [Port(source)], register=register)


def _first_read_by_bit(packed: Undefined | None) -> Array | None:
    if packed is None:
        return None
    by_bit: Array = np.repeat(packed.first_read, 8) * unpack_lanes(packed.bits)
    return by_bit


def _ports(sources: tuple[TensorOrScalar, ...]) -> list[Port | Scalar]:
    return [Port(source) if isinstance(source, Tensor) else source for source in sources]


def _check_same_type(instruction: Instruction, register: Tensor, tensor: Tensor) -> None:
    if register.dtype is not tensor.dtype and {register.dtype, tensor.dtype} != {BOOL, UINT8}:
        raise DeviceError(
            Rule.UNSUPPORTED_DTYPE,
            f"{instruction.name}: {register.name} holds {register.dtype}, but {tensor.name} holds "
            f"{tensor.dtype}",
            "give the register and the address one type",
        )
