"""The Reg API of arch 3510: vector registers, mask registers and the calls on them.

A register may stand for `repeats` passes of a loop at once, so that a kernel's independent
passes take one NumPy step.
"""

from __future__ import annotations

from dataclasses import dataclass, replace

import numpy as np

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.tensor import (
    COMPUTED,
    NEVER_WRITTEN,
    Memory,
    Scalar,
    Tensor,
    TensorOrScalar,
)
from ascend_opcheck.device.products import REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, Rule, Unsupported
from ascend_opcheck.device.vector.instruction import Instruction, Trait
from ascend_opcheck.device.vector.instructions import INSTRUCTIONS
from ascend_opcheck.device.vector.instructions.bitwise import move
from ascend_opcheck.device.vector.instructions.conversion import REGISTER_TRUNCATE
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.ports import ComparisonPort, Port
from ascend_opcheck.numerics.dtypes import BOOL, UINT8, Array, DType
from ascend_opcheck.numerics.modes import CmpMode, Mode
from ascend_opcheck.numerics.sources import pack_lanes, unpack_lanes

MASK_PATTERNS = (
    "ALL",
    "ALLF",
    "H",
    "Q",
    "M3",
    "M4",
    *(f"VL{n}" for n in (1, 2, 3, 4, 8, 16, 32, 64, 128)),
)

_LOAD = Instruction("Reg::LoadAlign", move, {}, traits=Trait.MOVES_BITS)
_STORE = replace(_LOAD, name="Reg::StoreAlign")
_SELECT = replace(INSTRUCTIONS["Where"], name="Reg::Select", sources=INSTRUCTIONS["Add"].sources)
_COMPARISONS = {
    name: replace(
        INSTRUCTIONS[name],
        name=f"Reg::{name}",
        support={
            Arch.V3510: {
                types: cell
                for types, cell in INSTRUCTIONS[name].support[Arch.V3510].items()
                if types[0].name != "double"
            }
        },
    )
    for name in ("Compare", "Compares")
}
REGISTER_INSTRUCTIONS = {
    name: replace(instruction, name=f"Reg::{name}")
    for name, instruction in INSTRUCTIONS.items()
    if name != "Cast" and not instruction.traits & (Trait.FIRST_N_ONLY | Trait.IGNORES_MASK_FLAG)
} | {"Truncate": REGISTER_TRUNCATE}


@dataclass(frozen=True)
class MaskRegister:
    """One bit per byte of a vector. A lane is enabled by the bit of its lowest byte."""

    lanes: Lanes

    @classmethod
    def of_bits(cls, bits: Array) -> MaskRegister:
        return cls(Lanes.where(bits, REPEAT_BYTES))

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
    def __init__(self, core: Core) -> None:
        self._core = core

    def require(self, api: str) -> None:
        if self._core.product.arch is not Arch.V3510:
            raise Unsupported(
                Rule.UNSUPPORTED_PRODUCT, f"{self._core.product} has no Reg::{api}", "use atlas-350"
            )

    def vector(self, name: str, dtype: DType, repeats: int = 1) -> Tensor:
        """A RegTensor that has never been written."""
        self.require("RegTensor")
        memory = Memory(repeats * REPEAT_BYTES, is_register=True)
        return Tensor(name, dtype, memory.size // dtype.size, 0, memory)

    def create_mask(self, dtype: DType, pattern: str = "ALL") -> MaskRegister:
        self.require("CreateMask")
        per_repeat = REPEAT_BYTES // dtype.size
        lane = np.arange(per_repeat)
        if pattern.startswith("M"):
            return MaskRegister(Lanes.where(lane % int(pattern[1:]) == 0, per_repeat))
        shares = {"ALL": per_repeat, "ALLF": 0, "H": per_repeat // 2, "Q": per_repeat // 4}
        count = shares[pattern] if pattern in shares else int(pattern.removeprefix("VL"))
        if count > per_repeat and self._core.assume.rely_on("long_mask_pattern") == "error":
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
        lanes = Lanes.masked(self._core.masks.register, REPEAT_BYTES // dtype.size, 1)
        return MaskRegister.of_bits(np.repeat(MaskRegister(lanes).bits[:: dtype.size], dtype.size))

    def load_align(self, register: Tensor, source: Tensor) -> None:
        """Read whole vectors. Lanes past the tensor's end load, but may not reach a result."""
        _check_same_type(_LOAD, register, source)
        lanes = Lanes.first(register.length, REPEAT_BYTES // register.dtype.size)
        self._move(_LOAD, lanes, register, source.resized(register.length))
        register.state[source.size :] = NEVER_WRITTEN

    def store_align(self, dst: Tensor, register: Tensor, mask: MaskRegister) -> None:
        _check_same_type(_STORE, register, dst)
        self._move(_STORE, mask.lanes_of(register.dtype), dst, register)

    def load_mask(self, source: Tensor) -> MaskRegister:
        """LoadAlign for a MaskReg: 32 bytes."""
        self.require("LoadAlign")
        holder = self.vector("mask", UINT8).resized(REPEAT_BYTES // 8)
        self._move(
            _LOAD, Lanes.first(holder.length, REPEAT_BYTES), holder, source.reinterpret(UINT8)
        )
        if not holder.state.all():
            raise DeviceError(
                Rule.UNINITIALIZED_READ,
                f"{_LOAD.name}: the mask in {source.name} was never written",
            )
        return MaskRegister.of_bits(unpack_lanes(holder.bits))

    def store_mask(self, dst: Tensor, mask: MaskRegister) -> None:
        """StoreAlign for a MaskReg: 32 bytes."""
        holder = self._holding("mask", UINT8, pack_lanes(mask.bits))
        self._move(_STORE, Lanes.first(holder.length, REPEAT_BYTES), dst.reinterpret(UINT8), holder)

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
        self._core.check_types(instruction, dst.dtype, sources, mode)
        if merging and instruction is REGISTER_TRUNCATE:
            raise DeviceError(
                Rule.UNSUPPORTED_MODE,
                "Reg::Truncate has no MERGING mode",
                "use MaskMergeMode::ZEROING",
            )
        context = self._core.context(instruction, dst.dtype, dst.dtype, mode, algorithm)
        lanes = mask.lanes_of(dst.dtype)
        self._core.run(instruction, context, lanes, Port(dst), _ports(sources), zeroing=not merging)

    def compare(
        self, src0: Tensor, src1: TensorOrScalar, mode: CmpMode, mask: MaskRegister
    ) -> MaskRegister:
        """Reg::Compare, or Reg::Compares for a scalar. Disabled lanes give 0."""
        instruction = _COMPARISONS["Compare" if isinstance(src1, Tensor) else "Compares"]
        self._core.check_types(instruction, UINT8, (src0, src1), mode)
        lanes = mask.lanes_of(src0.dtype)
        result = self.vector("mask", UINT8, lanes.repeats).resized(src0.length // 8)
        context = self._core.context(instruction, src0.dtype, UINT8, mode)
        port = ComparisonPort(result, granule=lanes.per_repeat)
        self._core.run(instruction, context, lanes, port, _ports((src0, src1)), zeroing=True)
        return MaskRegister(Lanes.where(unpack_lanes(result.bits), lanes.per_repeat))

    def select(self, dst: Tensor, src0: Tensor, src1: Tensor, mask: MaskRegister) -> None:
        """Every lane is written: from src0 where the mask is set, else from src1."""
        sources = (src0, src1, self._holding("mask", BOOL, mask.bits[:: dst.dtype.size]))
        self._core.check_types(_SELECT, dst.dtype, sources, None)
        lanes = Lanes.first(dst.length, REPEAT_BYTES // dst.dtype.size)
        context = self._core.context(_SELECT, dst.dtype, dst.dtype)
        self._core.run(_SELECT, context, lanes, Port(dst), _ports(sources))

    def _holding(self, name: str, dtype: DType, contents: Array) -> Tensor:
        holder = self.vector(name, dtype, -(-contents.size // REPEAT_BYTES)).resized(contents.size)
        holder.bits[:] = contents
        holder.state[:] = COMPUTED
        return holder

    def _move(self, instruction: Instruction, lanes: Lanes, dst: Tensor, source: Tensor) -> None:
        context = self._core.context(instruction, source.dtype, dst.dtype)
        self._core.run(instruction, context, lanes, Port(dst), [Port(source)])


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
