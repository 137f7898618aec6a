"""Arange, which makes a row, and Sum and Mean, which reduce rows."""

from __future__ import annotations

from functools import partial

import numpy as np

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.memory.tensor import Scalar, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.high_level.functions import (
    HIGH_LEVEL_ARCHS,
    ON_FLOATS,
    instruction,
    rounded_once,
)
from ascend_opcheck.device.vector.high_level.steps import (
    check_apart,
    first,
    run_one_step,
    run_steps,
    works_in_registers,
)
from ascend_opcheck.device.vector.instruction import LaneContext
from ascend_opcheck.device.vector.instructions.type_lists import STANDARD
from ascend_opcheck.device.vector.ports import IndexedPort
from ascend_opcheck.device.vector.softfloat import narrow, widen
from ascend_opcheck.device.vector.support import on, row
from ascend_opcheck.numerics.dtypes import FLOAT, Bits, DType
from ascend_opcheck.numerics.portable import row_sums
from ascend_opcheck.numerics.spans import round_up


def _progression(context: LaneContext, start: Bits, step: Bits) -> Bits:
    dtype, numbers = context.dtype, np.arange(start.size)
    if dtype.is_float:
        return rounded_once(context, widen(start, dtype) + widen(step, dtype) * numbers)
    wrapped: Bits = start + step * numbers.astype(dtype.storage)
    return wrapped


def _sum(context: LaneContext, rows: Bits) -> Bits:
    return rounded_once(context, row_sums(widen(rows, context.dtype)).ravel())


def _mean(accumulator: DType, context: LaneContext, rows: Bits) -> Bits:
    """The sum comes first, so it can overflow where the mean would not."""
    sums = row_sums(widen(rows, context.dtype)).ravel()
    _, overflowed = narrow(sums, accumulator)
    largest = widen(accumulator.array(accumulator.max_finite), accumulator)
    limit = np.copysign(largest if context.saturate else np.inf, sums)
    return rounded_once(context, np.where(overflowed, limit, sums) / rows.shape[1])


_ARANGE = instruction(
    "Arange",
    _progression,
    on(row(STANDARD), *HIGH_LEVEL_ARCHS) | {Arch.V3510: row(f"{STANDARD} i64")},
)
_SUM = instruction("Sum", _sum, ON_FLOATS)


def arange(core: Core, dst: Tensor, start: Scalar, step: Scalar, count: int) -> None:
    _ARANGE.check(core.product, dst.dtype, dst.dtype, None)
    per_block = BLOCK_BYTES // dst.dtype.size
    if count > per_block and not works_in_registers(core):
        # The vendor's code goes on to the end of the last 32-byte block.
        count = max(count, min(round_up(count, per_block), dst.room))
    run_steps(core, _ARANGE, first(core, "Arange", dst, count, is_write=True), [start, step])
    if count <= per_block and not works_in_registers(core):
        core.pipes.order(Pipe.V, Pipe.S)  # So few are stored by the scalar unit.


def reduce_rows(
    core: Core,
    dst: Tensor,
    source: Tensor,
    shape: tuple[int, int],
    pitch: int,
    scratch: Tensor | None,
    mean_in: DType | None = None,
) -> None:
    """Sum, or Mean with that accumulator. A row starts `pitch` elements after the one before."""
    dtype, (rows, length) = dst.dtype, shape
    reduction = instruction("Mean", partial(_mean, mean_in), ON_FLOATS) if mean_in else _SUM
    api = reduction.name
    reduction.check(core.product, dtype, dtype, None)
    if mean_in not in (None, dtype, FLOAT):
        raise DeviceError(
            Rule.UNSUPPORTED_DTYPE, f"{api} cannot sum {dtype} in {mean_in}", "use float"
        )
    if length == 0 or (rows > 1 and (length > pitch or pitch * dtype.size % BLOCK_BYTES)):
        raise DeviceError(
            Rule.UNSUPPORTED_SHAPE,
            f"{api}: n is {length} and inner is {pitch}",
            f"n must be 1 or more, and inner is n rounded up to {BLOCK_BYTES} bytes",
        )
    dst = first(core, api, dst, rows, is_write=True)
    source = first(core, api, source, (rows - 1) * pitch + length if rows else 0)
    # In place, each result lands on a row that is already summed.
    check_apart(api, dst, source, may_be_in_place=True)
    is_one_repeat = length * dtype.size <= REPEAT_BYTES and mean_in in (None, dtype)
    if is_one_repeat:
        scratch = None  # A row is then one instruction.
    elements = np.arange(rows)[:, None] * pitch + np.arange(length if rows else 0)
    ports = [IndexedPort(source, elements=elements)]
    if is_one_repeat and mean_in is None and not works_in_registers(core):
        run_one_step(core, reduction, dst, ports)
    else:
        run_steps(core, reduction, dst, ports, scratch, ends_with_barrier=mean_in is None)
