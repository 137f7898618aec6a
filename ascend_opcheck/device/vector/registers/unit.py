"""The making of registers and masks, and the element-wise calls on them.

A register may stand for `repeats` passes of a loop at once, so that a kernel's independent
passes take one NumPy step.
"""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

import numpy as np

from ascend_opcheck.device.memory.door import give_contents
from ascend_opcheck.device.memory.tensor import Memory, Scalar, Space, Tensor, TensorOrScalar
from ascend_opcheck.device.products import REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule, Unsupported
from ascend_opcheck.device.vector.instruction import Trait
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.ports import ComparisonPort, Feed, IndexedPort, Port, Supplied
from ascend_opcheck.device.vector.registers.contents import (
    Contents,
    RegisterPair,
    whole,
    write_register,
)
from ascend_opcheck.device.vector.registers.instructions import (
    ARANGE,
    COMPARE,
    COMPARES,
    MERGING_CALLS,
    REGISTER_INSTRUCTIONS,
    SELECT,
)
from ascend_opcheck.device.vector.registers.masks import MaskRegister, spoil_lanes, unpacked_bits
from ascend_opcheck.device.vector.registers.transfers import Transfers
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import BOOL, INT64, UINT8, DType
from ascend_opcheck.numerics.modes import CmpMode, Mode


class Registers:
    def __init__(self, unit: VectorUnit) -> None:
        self._unit = unit
        self.transfers = Transfers(unit.door)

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

    def pair(self, name: str, dtype: DType) -> Tensor:
        """A RegTensor of RegTraitNumTwo that has never been written."""
        self.require("RegTensor")
        check_pair_type(dtype)
        memory = RegisterPair()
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

    def every_lane(self, register: Tensor) -> MaskRegister:
        """The mask of a call that takes none."""
        return MaskRegister(Lanes.first(register.length, REPEAT_BYTES // register.dtype.size))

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
        """`dst = source`, between two RegTensors. `dst` may stand for more passes."""
        door, times = self._unit.door, dst.length // source.length
        contents = Contents(*door.read("RegTensor", whole(source)))
        write_register(door, dst, contents.rearranged(lambda each: np.tile(each, times)))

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
            raise no_merging(instruction.name)
        context = self._unit.context(instruction, dst.dtype, dst.dtype, mode, algorithm)
        lanes = mask.lanes_of(dst.dtype)
        port, feeds = Port(dst), _ports(sources)
        if Trait.READS_DESTINATION in instruction:
            feeds.append(port)
        self._unit.run(instruction, context, lanes, port, feeds, zeroing=not merging)
        spoil_lanes(self._unit.door, dst, mask)

    def duplicate_lane(
        self, dst: Tensor, source: Tensor, lane: int, mask: MaskRegister, merging: bool
    ) -> None:
        instruction = REGISTER_INSTRUCTIONS["Duplicate"]
        self._unit.check_types(instruction, dst.dtype, [Scalar(source.dtype, 0)], None)
        lanes = mask.lanes_of(dst.dtype)
        port = IndexedPort(source, elements=np.full(lanes.count, lane))
        context = self._unit.context(instruction, dst.dtype, dst.dtype)
        self._unit.run(instruction, context, lanes, Port(dst), [port], zeroing=not merging)
        spoil_lanes(self._unit.door, dst, mask)

    def compare(
        self, src0: Tensor, src1: TensorOrScalar, mode: CmpMode, mask: MaskRegister
    ) -> MaskRegister:
        """Reg::Compare, or Reg::Compares for a scalar. Disabled lanes give 0."""
        instruction, dtype = COMPARE if isinstance(src1, Tensor) else COMPARES, src0.dtype
        self._unit.check_types(instruction, UINT8, (src0, src1), mode)
        lanes = mask.lanes_of(dtype)
        result = self.vector("mask", UINT8, lanes.repeats).resized(src0.length // 8)
        context = self._unit.context(instruction, dtype, UINT8, mode)
        port = ComparisonPort(result, granule=lanes.per_repeat)
        self._unit.run(instruction, context, lanes, port, _ports((src0, src1)), zeroing=True)
        by_lane = unpacked_bits(Contents(*self._unit.door.read(instruction.name, whole(result))))
        first_read = mask.first_read
        if by_lane.undefined is not None:
            by_bit = np.repeat(by_lane.undefined.first_read, dtype.size)
            first_read = by_bit if first_read is None else np.maximum(first_read, by_bit)
        return MaskRegister(Lanes.where(by_lane.bits, lanes.per_repeat), first_read)

    def select(self, dst: Tensor, src0: Tensor, src1: Tensor, mask: MaskRegister) -> None:
        """Every lane is written: from src0 where the mask is set, else from src1."""
        choices = mask.bits[:: dst.dtype.size]
        condition = self.vector("mask", BOOL, mask.lanes.repeats).resized(choices.size)
        give_contents(condition, choices)
        sources = (src0, src1, condition)
        self._unit.check_types(SELECT, dst.dtype, sources, None)
        lanes = Lanes.first(dst.length, REPEAT_BYTES // dst.dtype.size)
        context = self._unit.context(SELECT, dst.dtype, dst.dtype)
        self._unit.run(SELECT, context, lanes, Port(dst), _ports(sources))
        spoil_lanes(self._unit.door, dst, mask)

    def arange(self, dst: Tensor, lowest: Scalar, is_decreasing: bool) -> None:
        """Steps of 1, from `lowest` up or down to it. Integers wrap."""
        dtype = dst.dtype
        self._unit.check_types(ARANGE, dtype, (dst, lowest), None)
        if is_decreasing and dtype is INT64:
            # The page promises it, but the vendor's code counts upwards in a single register.
            raise NotModelled("a decreasing Reg::Arange of int64", "use int32, and then Reg::Cast")
        steps = np.arange(dst.length).astype(dtype.native).view(dtype.storage)
        if is_decreasing:
            steps = steps[::-1].copy()
        context = replace(self._unit.context(ARANGE, dtype, dtype), saturate=False)
        lanes = Lanes.first(dst.length, REPEAT_BYTES // dtype.size)
        self._unit.run(ARANGE, context, lanes, Port(dst), [Supplied(steps), lowest])


def check_pair_type(dtype: DType) -> None:
    if dtype.bits != 64:
        raise DeviceError(
            Rule.UNSUPPORTED_DTYPE,
            f"RegTraitNumTwo is for 64-bit types, not {dtype}",
            "use RegTraitNumOne",
        )


def no_merging(api: str) -> DeviceError:
    return DeviceError(
        Rule.UNSUPPORTED_MODE, f"{api} has no MERGING mode", "use MaskMergeMode::ZEROING"
    )


def _ports(sources: Sequence[TensorOrScalar]) -> list[Feed]:
    return [Port(source) if isinstance(source, Tensor) else source for source in sources]
