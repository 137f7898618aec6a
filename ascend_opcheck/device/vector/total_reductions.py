"""ReduceSum, ReduceMax and ReduceMin, which reduce all their repeats to one result.

On a device each is a routine of several instructions. The model makes it one call, and then gives
the routine's side effects: the work buffer that it spoils, the mask that it leaves, and its waits.
"""

from __future__ import annotations

from dataclasses import dataclass, replace
from functools import cache, partial

import numpy as np

from ascend_opcheck.device.memory.access import Access, Pipe
from ascend_opcheck.device.memory.tensor import Memory, Scalar, Space, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, NotModelled, Rule
from ascend_opcheck.device.sync.pipes import Pipes
from ascend_opcheck.device.vector.executor import scratch_part
from ascend_opcheck.device.vector.instruction import Instruction, Overlap, Trait
from ascend_opcheck.device.vector.instructions import reductions as arithmetic
from ascend_opcheck.device.vector.instructions.type_lists import FLOATS, INTS, WIDE
from ascend_opcheck.device.vector.lanes import DENSE, Lanes, Stride
from ascend_opcheck.device.vector.masks import Extent, FirstN, Strided
from ascend_opcheck.device.vector.overlap import share_bytes
from ascend_opcheck.device.vector.ports import Feed, GroupedPort, IndexedPort, Port, Supplied
from ascend_opcheck.device.vector.reductions import (
    FLOAT_TYPES,
    VALUE_INDEX,
    check_strides,
    remember_search,
)
from ascend_opcheck.device.vector.support import find_support, on, row
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import HALF, INT64, DType
from ascend_opcheck.numerics.spans import ceil_div, round_up

_SUM_TYPES = FLOAT_TYPES | {Arch.V3510: row(f"{FLOATS} i32 u32 {WIDE}")}
_EXTREME_TYPES = FLOAT_TYPES | {Arch.V3510: row(f"{FLOATS} {INTS} {WIDE}")}
_LAST_SUM_TYPES = on(row(FLOATS), Arch.V3510, Arch.V2201)


@cache
def _sum_instruction(summation: arithmetic.Summation) -> Instruction:
    return Instruction(
        "ReduceSum",
        partial(arithmetic.sum_all, summation),
        _SUM_TYPES,
        traits=Trait.FIRST_N_MASK_FLAG,
        saturates=(HALF,),
        overlap=Overlap.ANY,
    )


@cache
def _extreme_instruction(kind: str, arch: Arch) -> Instruction:
    search = arithmetic.extremes_from_finite if arch is Arch.V3510 else arithmetic.extremes
    return Instruction(
        f"Reduce{kind.title()}",
        partial(search, kind, VALUE_INDEX),
        _EXTREME_TYPES,
        traits=Trait.MOVES_BITS,
        saturates=(HALF,),
        overlap=Overlap.ANY,
    )


@dataclass(frozen=True)
class _Routine:
    """How the vendor's code carries one call out."""

    summation: arithmetic.Summation = arithmetic.tree_of_trees
    work_elements: int = 0
    ends_on_scalar: bool = False
    """Whether the scalar unit waits for the result, so that any later call may use it."""
    last_mask: int | None = None
    """The mask of its last step, if that is not what an element-wise call would leave."""


def reduce_all(
    unit: VectorUnit,
    pipes: Pipes,
    kind: str,
    dst: Tensor,
    src: Tensor,
    work: Tensor,
    extent: Extent,
    *,
    repeat_stride: int = 8,
    with_index: bool = False,
) -> None:
    arch, dtype, is_sum = unit.product.arch, src.dtype, kind == "SUM"
    if is_sum:
        instruction = _sum_instruction(arithmetic.tree_of_trees)
    else:
        instruction = _extreme_instruction(kind, arch)
    check_strides(instruction.name, repeat_stride)
    lanes = _enable(unit, instruction, dtype, extent, src)
    if lanes.count == 0:
        return

    is_first_n = isinstance(extent, FirstN)
    if arch is Arch.V3510:
        routine = _routine_on_3510(is_sum, dtype, lanes, is_first_n, unit.masks.counter_mode)
    elif is_sum:
        routine = _sum_routine(arch, lanes, is_first_n)
    else:
        routine = _extreme_routine(dtype, lanes, is_first_n, with_index)
    if is_sum:
        instruction = _sum_instruction(routine.summation)

    stride = Stride(1, repeat_stride)
    src_port = GroupedPort(
        src,
        stride,
        source_lanes=lanes,
        group=lanes.repeats * lanes.per_repeat,
        groups=np.arange(1),
        filler=arithmetic.neutral(kind, dtype),
    )
    sources: list[Feed] = [src_port]
    if with_index:
        # The index counts from the start of the source, gaps between repeats included.
        elements = lanes.places(dtype, stride)
        sources.append(Supplied(src_port.rows(elements, arithmetic.NO_POSITION)))
    context = unit.context(instruction, dtype, dtype)
    width = 2 if with_index else 1
    unit.run(
        instruction,
        context,
        Lanes.first(1, 1),
        IndexedPort(dst, alignment=width * dtype.size, elements=np.arange(width)[None, :]),
        sources,
        scratch=_used_part(instruction.name, work, routine.work_elements, src_port),
    )

    if routine.last_mask is not None:
        unit.masks.leave(routine.last_mask)
    if routine.ends_on_scalar:
        pipes.order(Pipe.V, Pipe.S)
    if not is_sum:
        remember_search(unit, kind, context, src_port, has_index=lanes.repeats == 1)
    elif is_first_n and dtype.is_float:
        bits, undefined = unit.door.read(instruction.name, Access(dst, 1))
        unit.special.last_sum = int(bits[0]), undefined


def sum_to_register(unit: VectorUnit, src: Tensor, extent: Strided, stride: Stride) -> None:
    """The one instruction of the first-n ReduceSum on arch 2201. `last_sum` has its result."""
    dtype, instruction = src.dtype, _sum_instruction(arithmetic.tree_of_trees)
    unit.check_types(instruction, dtype, [src], None)
    lanes = unit.masks.enable(instruction, extent, REPEAT_BYTES // dtype.size)
    if lanes.count == 0:
        return
    instruction = _sum_instruction(_sum_routine(Arch.V2201, lanes, True).summation)
    source = GroupedPort(
        src,
        stride,
        source_lanes=lanes,
        group=lanes.repeats * lanes.per_repeat,
        groups=np.arange(1),
        filler=arithmetic.neutral("SUM", dtype),
    )
    register = Tensor("the sum", dtype, 1, 0, Memory(BLOCK_BYTES, Space.REGISTER))
    context = unit.context(instruction, dtype, dtype)
    unit.run(instruction, context, Lanes.first(1, 1), Port(register), [source])
    bits, undefined = unit.door.read(instruction.name, Access(register, 1))
    unit.special.last_sum = int(bits[0]), undefined


def last_sum(unit: VectorUnit, api: str, dtype: DType | None) -> Scalar:
    """What the last first-n ReduceSum gave. With no type, the whole register of arch 2201."""
    if dtype is None:
        dtype, types = INT64, on(row("i64"), Arch.V2201)
        api = f"{api} without a type"
    else:
        types = _LAST_SUM_TYPES
    find_support(api, types, unit.product, dtype, dtype, None)
    if unit.special.last_sum is None:
        raise DeviceError(
            Rule.UNINITIALIZED_READ,
            f"{api}: the register holds no sum",
            "call it after the first-n form of ReduceSum",
        )
    pattern, undefined = unit.special.last_sum
    if undefined is not None:
        raise unit.door.undefined_error(undefined, f"{api} needs the value")
    return Scalar(dtype, pattern & dtype.all_ones)


def _enable(
    unit: VectorUnit, instruction: Instruction, dtype: DType, extent: Extent, src: Tensor
) -> Lanes:
    api, product, masks = instruction.name, unit.product, unit.masks
    unit.check_form(instruction, dtype, [src], extent)
    sets_the_mode = api == "ReduceSum" and isinstance(extent, FirstN) and product.arch is Arch.V2201
    if masks.counter_mode and product.arch is not Arch.V3510 and not sets_the_mode:
        # The routine sets bit masks for its steps, which the hardware would then read as counts.
        raise NotModelled(f"this form of {api} in counter mode on {product}", "call SetMaskNorm()")
    if not (extent.set_mask or sets_the_mode):
        unit.journal.warn(Rule.ARGUMENT_IGNORED, f"{api} on {product} ignores isSetMask=false")
        extent = replace(extent, set_mask=True)

    per_repeat = REPEAT_BYTES // dtype.size
    if isinstance(extent, Strided) and extent.repeats > 1 and not masks.counter_mode:
        # These calls may have more than 255 repeats.
        one = masks.enable(instruction, replace(extent, repeats=1), per_repeat)
        return one.repeated(api, extent.repeats)
    lanes = masks.enable(instruction, extent, per_repeat)
    lanes.refuse_runaway(api)
    return lanes


def _used_part(api: str, work: Tensor, elements: int, source: GroupedPort) -> Tensor | None:
    if elements == 0:
        return None
    used, src = scratch_part(api, work, elements), source.tensor
    # Starting with the source, its writes stay behind the reads. Further in, they get ahead.
    if src.address + REPEAT_BYTES <= used.address and share_bytes(used, src):
        read = (
            src.address
            + source.source_lanes.places(src.dtype, source.stride or DENSE) * src.dtype.size
        )
        if np.any((used.address <= read) & (read < used.end)):
            raise DeviceError(
                Rule.OVERLAP,
                f"{api}: the work buffer {work.name} overwrites {src.name} before it is read",
                "start the work buffer with the source, or give it its own bytes",
            )
    return used


def _routine_on_3510(
    is_sum: bool, dtype: DType, lanes: Lanes, is_first_n: bool, counter_mode: bool
) -> _Routine:
    """Its routines keep to registers, but for the sums of many repeats."""
    if not is_sum or dtype.size == 8:
        return _Routine()
    routine = _Routine(ends_on_scalar=is_first_n and dtype.is_float)
    if lanes.repeats == 1:
        return routine
    if lanes.repeats <= 4 and (is_first_n or counter_mode):
        return replace(routine, summation=arithmetic.lanes_first)
    return replace(routine, work_elements=lanes.repeats)


def _sum_routine(arch: Arch, lanes: Lanes, is_first_n: bool) -> _Routine:
    if is_first_n and arch is Arch.V2201:
        return _Routine(arithmetic.repeats_in_sequence, ends_on_scalar=True)
    repeats, has_tail = _split_tail(lanes, is_first_n)
    if has_tail:
        return _Routine(arithmetic.tail_last, max(repeats, 2), True, _first_lanes(2))
    if repeats == 1:
        last_mask = _first_lanes(lanes.count) if is_first_n else None
    elif repeats > lanes.per_repeat:
        last_mask = _first_lanes(ceil_div(repeats, lanes.per_repeat))
    elif arch is Arch.V1001:
        last_mask = _first_lanes(repeats)
    else:
        last_mask = repeats  # The second round runs in counter mode, and leaves its count.
    ends_on_scalar = is_first_n or repeats <= lanes.per_repeat
    return _Routine(arithmetic.tree_of_trees, repeats, ends_on_scalar, last_mask)


def _extreme_routine(dtype: DType, lanes: Lanes, is_first_n: bool, with_index: bool) -> _Routine:
    """Each round turns every repeat into a value and an index, in the work buffer."""
    repeats, has_tail = _split_tail(lanes, is_first_n)
    if repeats == 1 and not has_tail:
        return _Routine(
            work_elements=0 if with_index else 2,
            ends_on_scalar=not with_index,
            last_mask=_first_lanes(lanes.count) if is_first_n else None,
        )
    pairs_by_round = [repeats]
    while pairs_by_round[-1] > 1:
        pairs_by_round.append(ceil_div(2 * pairs_by_round[-1], lanes.per_repeat))
    work_elements = 2 * repeats
    if with_index:
        # The index is traced back through every round, so none may overwrite an earlier one.
        per_block = BLOCK_BYTES // dtype.size
        work_elements = sum(round_up(2 * pairs, per_block) for pairs in pairs_by_round[:-1]) + 2
    if has_tail:
        last_mask = _first_lanes(2)
    else:
        # Without an index, a last round runs even if one pair is left.
        pairs = pairs_by_round[-2] if with_index or len(pairs_by_round) > 2 else 1
        last_mask = int("01" * pairs, 2)
    return _Routine(work_elements=work_elements, ends_on_scalar=True, last_mask=last_mask)


def _split_tail(lanes: Lanes, is_first_n: bool) -> tuple[int, bool]:
    """The repeats of the main part, and whether a partial one is then reduced on its own."""
    if is_first_n and lanes.repeats > 1 and lanes.count % lanes.per_repeat:
        return lanes.repeats - 1, True
    return lanes.repeats, False


def _first_lanes(count: int) -> int:
    return (1 << count) - 1
