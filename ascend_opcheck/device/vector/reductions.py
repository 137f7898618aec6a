"""Calls that reduce each repeat, block or pair of a source, and the registers that they fill."""

from __future__ import annotations

from dataclasses import dataclass
from enum import Enum, auto
from functools import cache, partial

import numpy as np

from ascend_opcheck.device.memory.tensor import Scalar, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, Rule, Unsupported
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Overlap, Trait
from ascend_opcheck.device.vector.instructions.reductions import (
    NO_POSITION,
    extremes,
    neutral,
    sum_groups,
)
from ascend_opcheck.device.vector.instructions.type_lists import FLOATS, INTS, MIDDLE_ARCHS
from ascend_opcheck.device.vector.lanes import DENSE, Lanes, Stride
from ascend_opcheck.device.vector.masks import Strided
from ascend_opcheck.device.vector.ports import Feed, GroupedPort, IndexedPort, Supplied
from ascend_opcheck.device.vector.special_registers import Search
from ascend_opcheck.device.vector.support import find_support, on, row
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import HALF, DType

ORDERS = ("ORDER_VALUE_INDEX", "ORDER_INDEX_VALUE", "ORDER_ONLY_VALUE", "ORDER_ONLY_INDEX")
VALUE_INDEX, INDEX_VALUE, ONLY_VALUE, ONLY_INDEX = ORDERS
_FEWER_ORDERS = {
    Arch.V3002: (VALUE_INDEX, ONLY_VALUE),
    Arch.V2002: (VALUE_INDEX, INDEX_VALUE),
    Arch.V1001: (VALUE_INDEX,),
}

FLOAT_TYPES = on(row(FLOATS), Arch.V3510, *MIDDLE_ARCHS) | {Arch.V1001: row("f16")}
_REPEAT_EXTREME_TYPES = FLOAT_TYPES | {Arch.V3510: row(f"{FLOATS} {INTS}")}
_REPEAT_SUM_TYPES = FLOAT_TYPES | {
    Arch.V3510: row(FLOATS) | row("i16 i32", "i32") | row("u16 u32", "u32")
}


class Group(Enum):
    REPEAT = auto()
    BLOCK = auto()
    PAIR = auto()

    def size(self, dtype: DType) -> int:
        if self is Group.PAIR:
            return 2
        return (REPEAT_BYTES if self is Group.REPEAT else BLOCK_BYTES) // dtype.size


@dataclass(frozen=True)
class Reduction:
    api: str
    kind: str
    """SUM, MAX or MIN."""
    group: Group
    order: str = ONLY_VALUE

    def elements_per_result(self, dtype: DType) -> int:
        if self.order == ONLY_INDEX:
            return 4 // dtype.size
        return 1 if self.order == ONLY_VALUE else 2


@cache
def instruction_of(reduction: Reduction) -> Instruction:
    api, by_repeat = reduction.api, reduction.group is Group.REPEAT
    if reduction.kind == "SUM":
        types = _REPEAT_SUM_TYPES if by_repeat else FLOAT_TYPES
        return Instruction(api, sum_groups, types, saturates=(HALF,), overlap=Overlap.IN_ORDER)
    return Instruction(
        api,
        partial(extremes, reduction.kind, reduction.order),
        _REPEAT_EXTREME_TYPES if by_repeat else FLOAT_TYPES,
        traits=Trait.MOVES_BITS,  # An index is no float. `extremes` settles the values itself.
        saturates=(HALF,),
        overlap=Overlap.IN_ORDER,
    )


def reduce_groups(
    unit: VectorUnit,
    reduction: Reduction,
    dst: Tensor,
    src: Tensor,
    extent: Strided,
    src_stride: Stride = DENSE,
    dst_stride: int = 1,
) -> None:
    """`dst_stride` counts in the results of one repeat; the source's strides count in blocks."""
    instruction, dtype = instruction_of(reduction), src.dtype
    unit.check_types(instruction, dst.dtype, [src], None)
    _check_arguments(unit, reduction, src_stride, dst_stride)
    enabled = unit.masks.enable(instruction, extent, REPEAT_BYTES // dtype.size)
    enabled.refuse_runaway(reduction.api)
    group = reduction.group.size(dtype)
    results = _written_groups(enabled, group, unit.product.arch)

    width = reduction.elements_per_result(dtype)
    repeat, within = np.divmod(results.numbers, results.per_repeat)
    starts = (repeat * dst_stride * results.per_repeat + within) * width
    dst_port = IndexedPort(
        dst,
        alignment=min(results.per_repeat * width * dst.dtype.size, BLOCK_BYTES),
        elements=starts[:, None] + np.arange(width),
    )
    src_port = GroupedPort(
        src,
        src_stride,
        source_lanes=enabled,
        group=group,
        groups=results.numbers,
        filler=neutral(reduction.kind, dtype),
    )
    sources: list[Feed] = [src_port]
    if reduction.order != ONLY_VALUE and results.count:
        sources.append(Supplied(src_port.rows(enabled.numbers % group, NO_POSITION)))
    context = unit.context(instruction, dtype, dst.dtype)
    unit.run(instruction, context, results, dst_port, sources)
    if reduction.kind != "SUM" and reduction.group is Group.REPEAT:
        remember_search(unit, reduction.kind, context, src_port, has_index=True)


def check_strides(api: str, *strides: int) -> None:
    for stride in strides:
        if not 0 <= stride <= 65535:
            raise DeviceError(
                Rule.REPEAT_RANGE,
                f"{api}: a stride of {stride} is outside 0 to 65535",
                "use smaller strides, with more calls",
            )


def _check_arguments(
    unit: VectorUnit, reduction: Reduction, src_stride: Stride, dst_stride: int
) -> None:
    api, product = reduction.api, unit.product
    check_strides(api, dst_stride, *src_stride)
    if dst_stride == 0 and product.arch is Arch.V1001:
        raise DeviceError(
            Rule.REPEAT_RANGE, f"{api} on {product} takes no dstRepStride of 0", "use 1 or more"
        )
    has_order = reduction.kind != "SUM" and reduction.group is Group.REPEAT
    orders = _FEWER_ORDERS.get(product.arch, ORDERS)
    if has_order and reduction.order not in orders:
        raise Unsupported(
            Rule.UNSUPPORTED_MODE,
            f"{api} on {product} has no {reduction.order}",
            f"use {', '.join(orders)}",
        )


def _written_groups(enabled: Lanes, group: int, arch: Arch) -> Lanes:
    """Archs 3510 and 3002 write the neutral value for a group with no lane. Others skip it."""
    per_repeat = enabled.per_repeat // group
    if enabled.count == 0:
        return Lanes.first(0, per_repeat)
    if arch in (Arch.V3510, Arch.V3002):
        return Lanes.first(enabled.repeats * per_repeat, per_repeat)
    has_lanes = np.zeros(enabled.repeats * per_repeat, bool)
    has_lanes[enabled.numbers // group] = True
    return Lanes.where(has_lanes, per_repeat)


def remember_search(
    unit: VectorUnit, kind: str, context: LaneContext, source: GroupedPort, *, has_index: bool
) -> None:
    """The register is documented only for a contiguous source, in normal mode."""
    if source.enabled_values is None:
        return  # The call did nothing.
    lanes = source.source_lanes
    stride = source.stride or DENSE
    is_contiguous = stride == DENSE or (stride.block == 1 and lanes.repeats == 1)
    unit.special.last_search = None
    if is_contiguous and not unit.masks.counter_mode:
        positions = lanes.numbers if has_index else None
        unit.special.last_search = Search(kind, context, *source.enabled_values, positions)


def last_extreme(
    unit: VectorUnit, api: str, dtype: DType, *, with_index: bool
) -> tuple[Scalar, Scalar]:
    """The extreme of all the repeats of the last search, and its index as a bit pattern."""
    arch = Arch.V2201 if with_index else Arch.V2002
    form = f"{api} {'with' if with_index else 'without'} an index"
    find_support(form, on(row(FLOATS), arch), unit.product, dtype, dtype, None)
    search = unit.special.last_search
    if search is None or search.context.dtype is not dtype:
        raise DeviceError(
            Rule.UNINITIALIZED_READ,
            f"{api}: the register holds no {dtype} maximum or minimum",
            "call it after a reduction of that type over contiguous repeats, in normal mode",
        )
    if search.undefined is not None:
        raise unit.door.undefined_error(search.undefined, f"{api} needs the value")
    positions = search.positions
    if positions is None:
        positions = np.full(search.values.size, NO_POSITION)
    ((value, index),) = extremes(
        search.kind, VALUE_INDEX, search.context, search.values[None, :], positions[None, :]
    ).tolist()
    return Scalar(dtype, value), Scalar(dtype, index)
