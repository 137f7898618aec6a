"""ReduceSum, ReduceMax, ReduceMin and ReduceMean along one axis of a matrix."""

from __future__ import annotations

from collections.abc import Callable
from functools import partial

import numpy as np

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.high_level.functions import instruction, rounded_once
from ascend_opcheck.device.vector.high_level.matrices import Shape
from ascend_opcheck.device.vector.high_level.steps import (
    check_apart,
    first,
    run_steps,
    works_in_registers,
)
from ascend_opcheck.device.vector.instruction import LaneContext
from ascend_opcheck.device.vector.instructions.arithmetic import maximum, minimum
from ascend_opcheck.device.vector.instructions.type_lists import FLOATS, INTS
from ascend_opcheck.device.vector.overlap import share_bytes
from ascend_opcheck.device.vector.ports import IndexedPort
from ascend_opcheck.device.vector.softfloat import widen
from ascend_opcheck.device.vector.support import on, row
from ascend_opcheck.numerics.dtypes import Bits
from ascend_opcheck.numerics.portable import row_sums
from ascend_opcheck.numerics.spans import round_up


def _sum(context: LaneContext, rows: Bits) -> Bits:
    if context.dtype.is_float:
        return rounded_once(context, row_sums(widen(rows, context.dtype)).ravel())
    wrapped: Bits = rows.sum(axis=1, dtype=rows.dtype)
    return wrapped


def _mean(context: LaneContext, rows: Bits) -> Bits:
    return rounded_once(context, row_sums(widen(rows, context.dtype)).ravel() / rows.shape[1])


def _extreme(pick: Callable[..., Bits], context: LaneContext, rows: Bits) -> Bits:
    """Each row's halves are compared until one element is left. They share an odd middle one."""
    while (length := rows.shape[1]) > 1:
        half = (length + 1) // 2
        picked = pick(context, rows[:, :half].flatten(), rows[:, -half:].flatten())
        rows = picked.reshape(-1, half)
    return rows.flatten()


_EXTREMES = {Arch.V3510: row(f"{FLOATS} bf16 i8 u8 {INTS} i64 u64"), Arch.V2201: row(FLOATS)}
_SUMS = {Arch.V3510: row("f32 i32 u32 i64 u64"), Arch.V2201: row("f32")}
_REDUCTIONS = {
    each.name: each
    for each in (
        instruction("ReduceSum", _sum, _SUMS),
        instruction("ReduceMean", _mean, on(row("f32"), Arch.V3510, Arch.V2201)),
        instruction("ReduceMax", partial(_extreme, maximum), _EXTREMES),
        instruction("ReduceMin", partial(_extreme, minimum), _EXTREMES),
    )
}


def reduce_axis(
    core: Core,
    api: str,
    dst: Tensor,
    source: Tensor,
    shape: Shape,
    axis: int,
    scratch: Tensor | None,
    *,
    may_reuse_source: bool,
) -> None:
    """Rows are packed on Atlas 350, and padded to whole blocks elsewhere."""
    reduction, dtype, (rows, length) = _REDUCTIONS[api], dst.dtype, shape
    reduction.check(core.product, dtype, dtype, None)
    if rows == 0 or length == 0:
        raise DeviceError(
            Rule.UNSUPPORTED_SHAPE,
            f"{api}: the shape is {list(shape)}",
            "give at least one element",
        )
    pitch = length if works_in_registers(core) else round_up(length, BLOCK_BYTES // dtype.size)
    dst = first(core, api, dst, shape[1 - axis], is_write=True)
    source = first(core, api, source, (rows - 1) * pitch + length)
    check_apart(api, dst, source, may_be_in_place=True)
    elements = np.arange(rows)[:, None] * pitch + np.arange(length)
    port = IndexedPort(source, elements=elements.T if axis == 0 else elements)
    one_step = REPEAT_BYTES if api in ("ReduceSum", "ReduceMean") else BLOCK_BYTES
    if may_reuse_source or (axis == 1 and length * dtype.size <= one_step):
        scratch = None  # The vendor's queries then ask for none.
    run_steps(core, reduction, dst, [port], scratch)
    if may_reuse_source:
        spoiled = source.at(dst.length) if share_bytes(dst, source) else source
        core.vector.spoil(api, spoiled)
        core.pipes.order(Pipe.V, Pipe.V)
