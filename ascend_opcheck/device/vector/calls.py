"""Calls on buffer tensors, in their three forms, and the CmpMask register that some of them use."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import replace

from ascend_opcheck.device.assumptions import Assumptions
from ascend_opcheck.device.memory.access import Access, Pipe
from ascend_opcheck.device.memory.bounds import check_placement
from ascend_opcheck.device.memory.door import forget_contents
from ascend_opcheck.device.memory.tensor import Memory, Scalar, Space, Tensor, TensorOrScalar
from ascend_opcheck.device.products import REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, Rule, Unsupported
from ascend_opcheck.device.vector.instruction import Instruction, Trait
from ascend_opcheck.device.vector.instructions import INSTRUCTIONS
from ascend_opcheck.device.vector.instructions.bitwise import move, runs_as_int16
from ascend_opcheck.device.vector.instructions.selection import COMPARE_TO_REGISTER
from ascend_opcheck.device.vector.lanes import Lanes, Stride
from ascend_opcheck.device.vector.masks import Extent, FirstN, Strided
from ascend_opcheck.device.vector.overlap import share_bytes
from ascend_opcheck.device.vector.ports import ComparisonPort, Port, SelectionPort
from ascend_opcheck.device.vector.support import on, row
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import INT16, UINT8, UINT64, DType
from ascend_opcheck.numerics.modes import CmpMode, Mode, SelMode

CMP_MASK_BYTES = 16
_NARROW_TYPES = "i8 u8 bool i16 u16 f16 bf16 i32 u32 f32"
_GET_CMP_MASK = Instruction(
    "GetCmpMask",
    move,
    on(row(_NARROW_TYPES), *COMPARE_TO_REGISTER.support),
    traits=Trait.MOVES_BITS | Trait.BIT_BY_BIT,
)
_SET_CMP_MASK = replace(
    _GET_CMP_MASK,
    name="SetCmpMask",
    support=on(row(f"{_NARROW_TYPES} i64 u64"), *COMPARE_TO_REGISTER.support),
)
_SELECT = INSTRUCTIONS["Select"]


def check_whole_repeats(api: str, dtype: DType, count: int) -> None:
    per_repeat = REPEAT_BYTES // dtype.size
    if count % per_repeat:
        raise Unsupported(
            Rule.COUNT_ALIGNMENT,
            f"{api}: a count of {count} {dtype} elements is not a multiple of {per_repeat}",
        )


def selection_period(dtype: DType, assume: Assumptions) -> int:
    """How many selection bits Select mode 0 reuses."""
    return (
        int(assume.rely_on("select_reuse_64bit")) if dtype.size == 8 else REPEAT_BYTES // dtype.size
    )


class VectorCalls:
    def __init__(self, unit: VectorUnit) -> None:
        self._unit = unit
        memory = Memory(CMP_MASK_BYTES, Space.REGISTER)
        self._cmp_mask = Tensor("CmpMask", UINT8, CMP_MASK_BYTES, 0, memory)

    def call(
        self,
        instruction: Instruction | str,
        dst: Tensor,
        *sources: TensorOrScalar,
        extent: Extent,
        mode: Mode | None = None,
        scratch: Tensor | None = None,
        algorithm: str = "INTRINSIC",
        round_shift: bool = False,
    ) -> None:
        """An element-wise instruction, or its name in `INSTRUCTIONS`.

        The condition of Where and the selMask of Select come last among the sources.
        """
        if isinstance(instruction, str):
            instruction = INSTRUCTIONS[instruction]
        unit, api = self._unit, instruction.name
        if _computes_in_halves(api, unit.product.arch, dst, sources, extent):
            dst = dst.reinterpret(INT16)
            sources = tuple(each.reinterpret(INT16) for each in sources if isinstance(each, Tensor))
        unit.check_form(instruction, dst.dtype, sources, extent, mode)
        dtype = sources[0].dtype
        if scratch is not None:
            _check_scratch(instruction, scratch, (dst, *sources))
        if algorithm != "INTRINSIC" and unit.product.arch is not Arch.V3510:
            raise Unsupported(
                Rule.UNSUPPORTED_MODE, f"{api} on {unit.product} takes no config", "leave it out"
            )
        if round_shift and (unit.product.arch is not Arch.V2201 or dtype.kind != "signed"):
            unit.journal.warn(
                Rule.ARGUMENT_IGNORED, f"{api} on {unit.product} ignores roundEn for {dtype}"
            )
            round_shift = False

        packed = Trait.PACKED_RESULT in instruction
        if packed and isinstance(extent, FirstN):
            check_whole_repeats(api, dtype, extent.count)
        per_repeat = REPEAT_BYTES // max(dtype.size, 1 if packed else dst.dtype.size)
        dst_port, ports = _ports(instruction, dst, sources, extent)
        if instruction is _SELECT:
            assert isinstance(mode, SelMode)
            ports[2] = self._selection(mode, sources)
        elif Trait.READS_DESTINATION in instruction:
            ports.append(dst_port)
        lanes = unit.masks.enable(instruction, extent, per_repeat)
        context = unit.context(
            instruction, dtype, dst_port.tensor.dtype, mode, algorithm, round_shift
        )
        unit.run(instruction, context, lanes, dst_port, ports, zeroing=packed)
        if scratch is not None and Trait.SPOILS_SCRATCH in instruction:
            self.spoil(api, scratch)
        has_mask_argument = isinstance(extent, FirstN) or extent.mask is not None
        if isinstance(mode, SelMode) and has_mask_argument and lanes.count:
            self._leave_in_cmp_mask(mode, sources)

    def spoil(self, api: str, scratch: Tensor) -> None:
        """Use a tensor as scratch space, which leaves it undefined."""
        self._unit.door.declare(api, Pipe.V, [Access(scratch, scratch.length, is_write=True)])
        forget_contents(scratch)

    def compare_to_register(
        self, src0: Tensor, src1: Tensor, mode: CmpMode, extent: Strided
    ) -> None:
        """Compare exactly one repeat into CmpMask."""
        unit, instruction = self._unit, COMPARE_TO_REGISTER
        unit.check_types(instruction, UINT8, (src0, src1), mode)
        per_repeat = REPEAT_BYTES // src0.dtype.size
        _, ports = _ports(instruction, self._cmp_mask, (src0, src1), extent)
        lanes = unit.masks.enable(instruction, replace(extent, repeats=1), per_repeat)
        if lanes.repeats != 1:
            lanes = Lanes(per_repeat, 1, min(lanes.count, per_repeat))
        if lanes.count < CMP_MASK_BYTES * 8:
            unit.assume.rely_on("cmpmask_idle_bits")
        dst = ComparisonPort(self._cmp_mask, granule=CMP_MASK_BYTES * 8)
        unit.run(
            instruction,
            unit.context(instruction, src0.dtype, UINT8, mode),
            lanes,
            dst,
            ports,
            zeroing=True,
        )

    def get_cmp_mask(self, dst: Tensor) -> None:
        _GET_CMP_MASK.check(self._unit.product, dst.dtype, dst.dtype, None)
        check_placement("GetCmpMask", dst, CMP_MASK_BYTES)
        if dst.size < 128:
            least = int(self._unit.assume.rely_on("cmpmask_min_bytes"))
            if dst.size < least:
                raise DeviceError(
                    Rule.BUFFER_TOO_SMALL,
                    f"GetCmpMask: {dst.name} has {dst.size} bytes, but needs {least}",
                    "give it 128 bytes; `assume: {cmpmask_min_bytes: 16}` accepts the 16 that are "
                    "written",
                )
        self._require_cmp_mask("GetCmpMask")
        self._move_cmp_mask(_GET_CMP_MASK, dst.reinterpret(UINT8), self._cmp_mask)

    def set_cmp_mask(self, source: Tensor) -> None:
        _SET_CMP_MASK.check(self._unit.product, source.dtype, source.dtype, None)
        self._move_cmp_mask(_SET_CMP_MASK, self._cmp_mask, source.reinterpret(UINT8))

    def select_by_cmp_mask(
        self, dst: Tensor, first: Tensor, second: Tensor, mode: SelMode, extent: Strided
    ) -> None:
        """Select without a mask argument, where CmpMask supplies the missing operand.

        `first` and `second` are src0 and src1, but in mode 1 selMask and src0.
        """
        self._require_cmp_mask("Select")
        sources: tuple[TensorOrScalar, ...] = (first, second, self._cmp_mask)
        if mode is SelMode.VSEL_TENSOR_SCALAR_MODE:
            sources = (second, Scalar(second.dtype, self._cmp_mask_value(second.dtype.size)), first)
        elif mode is SelMode.VSEL_TENSOR_TENSOR_MODE:
            address, buffer = self._cmp_mask_value(4), self._unit.buffer
            sources = (
                first,
                second,
                Tensor("selMask", UINT8, max(buffer.size - address, 0), address, buffer),
            )
        self.call("Select", dst, *sources, extent=replace(extent, mask=None), mode=mode)

    def _move_cmp_mask(self, instruction: Instruction, dst: Tensor, source: Tensor) -> None:
        lanes = Lanes.first(CMP_MASK_BYTES, CMP_MASK_BYTES)
        context = self._unit.context(instruction, UINT8, UINT8)
        dst_port, source_port = (Port(each, alignment=CMP_MASK_BYTES) for each in (dst, source))
        self._unit.run(instruction, context, lanes, dst_port, [source_port])

    def _require_cmp_mask(self, api: str) -> None:
        if not self._cmp_mask.memory.defined.any():
            raise DeviceError(
                Rule.UNINITIALIZED_READ,
                f"{api}: CmpMask was never written",
                "call SetCmpMask, or Compare without a destination, first",
            )

    def _cmp_mask_value(self, size: int) -> int:
        value = self._unit.door.read_defined("Select", Access(self._cmp_mask, size))
        return int.from_bytes(value.tobytes(), "little")

    def _selection(self, mode: SelMode, sources: Sequence[TensorOrScalar]) -> SelectionPort:
        unit, selection = self._unit, sources[2]
        assert isinstance(selection, Tensor)
        if (mode is SelMode.VSEL_TENSOR_SCALAR_MODE) != any(isinstance(s, Scalar) for s in sources):
            raise DeviceError(
                Rule.UNSUPPORTED_MODE,
                f"Select mode {mode} does not fit its sources",
                "use mode 1 for a scalar, and mode 0 or 2 for two tensors",
            )
        if mode is SelMode.VSEL_CMPMASK_SPR:
            return SelectionPort(
                selection.reinterpret(UINT8), period=selection_period(sources[0].dtype, unit.assume)
            )
        if unit.buffer.defined[unit.product.usable_bytes :].any():
            raise DeviceError(
                Rule.BUFFER_TOO_SMALL,
                f"Select mode {mode} needs the top {unit.product.scratch_bytes} bytes of the "
                "buffer, which hold data",
                f"keep tensors below byte {unit.product.usable_bytes}",
            )
        return SelectionPort(selection.reinterpret(UINT8))

    def _leave_in_cmp_mask(self, mode: SelMode, sources: Sequence[TensorOrScalar]) -> None:
        """Arch 2201 passes one of Select's operands through CmpMask, and leaves it there."""
        _, src1, selection = sources
        assert isinstance(selection, Tensor)
        if self._unit.product.arch is not Arch.V2201:
            return
        door, whole = self._unit.door, Access(self._cmp_mask, CMP_MASK_BYTES, is_write=True)
        if mode is SelMode.VSEL_CMPMASK_SPR:
            loaded = Access(selection.reinterpret(UINT8), CMP_MASK_BYTES)
            door.write(whole, *door.read("Select", loaded))
            return
        word = src1 if isinstance(src1, Scalar) else Scalar(UINT64, selection.address)
        repeated = word.dtype.array([word.pattern] * (CMP_MASK_BYTES // word.dtype.size))
        door.write(whole, repeated.view(UINT8.storage))


def _computes_in_halves(
    api: str, arch: Arch, dst: Tensor, sources: Sequence[TensorOrScalar], extent: Extent
) -> bool:
    are_alike = all(isinstance(each, Tensor) and each.dtype is dst.dtype for each in sources)
    return are_alike and isinstance(extent, FirstN) and runs_as_int16(api, arch, dst.dtype)


def _ports(
    instruction: Instruction, dst: Tensor, sources: Sequence[TensorOrScalar], extent: Extent
) -> tuple[Port, list[Port | Scalar]]:
    strides = iter(strides_by_operand(instruction, sources, extent))
    dst_stride = next(strides)
    ports: list[Port | Scalar] = [
        Port(source, next(strides, None)) if isinstance(source, Tensor) else source
        for source in sources
    ]
    if Trait.PACKED_RESULT in instruction:
        return ComparisonPort(dst.reinterpret(UINT8)), ports
    return Port(dst, dst_stride), ports


def strides_by_operand(
    instruction: Instruction, sources: Sequence[TensorOrScalar], extent: Extent
) -> list[Stride | None]:
    """The destination's stride, then each source tensor's."""
    if isinstance(extent, FirstN) or extent.strides is None:
        return [None]
    fields = extent.strides
    binary = Trait.SELECTS in instruction or sum(isinstance(s, Tensor) for s in sources) == 2
    tensor_sources = 2 if binary else sum(isinstance(source, Tensor) for source in sources)
    operands = 1 + tensor_sources
    if len(fields) != 2 * operands:
        raise DeviceError(
            Rule.REPEAT_RANGE,
            f"{instruction.name} takes {2 * operands} strides, not {len(fields)}",
            "give each operand's block stride, then each operand's repeat stride",
        )
    limits = (255 if binary else 65535,) * operands + (255,) * operands
    if not all(0 <= field <= limit for field, limit in zip(fields, limits, strict=True)):
        raise DeviceError(
            Rule.REPEAT_RANGE,
            f"{instruction.name}: the strides {fields} are outside 0 to {limits}",
            "use smaller strides, with more calls",
        )
    return [Stride(*pair) for pair in zip(fields[:operands], fields[operands:], strict=True)]


def _check_scratch(
    instruction: Instruction, scratch: Tensor, operands: Sequence[TensorOrScalar]
) -> None:
    api = instruction.name
    if Trait.TAKES_SCRATCH not in instruction or scratch.dtype is not UINT8:
        raise DeviceError(
            Rule.UNSUPPORTED_DTYPE,
            f"{api} takes no sharedTmpBuffer of {scratch.dtype}",
            "pass uint8, or none",
        )
    check_placement(api, scratch)
    if scratch.length == 0:
        raise DeviceError(
            Rule.BUFFER_TOO_SMALL,
            f"{api}: {scratch.name} is empty, which is refused even though no scratch space is "
            "needed",
            "give it at least 32 bytes, or use the overload without sharedTmpBuffer",
        )
    for operand in operands:
        if isinstance(operand, Tensor) and share_bytes(scratch, operand):
            raise DeviceError(
                Rule.OVERLAP,
                f"{api}: {scratch.name} overlaps {operand.name}",
                "give the scratch space its own bytes",
            )
