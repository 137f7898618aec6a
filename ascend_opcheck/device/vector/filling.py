"""CreateVecIndex, whose values count up from the first."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.memory.tensor import Scalar, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES, Arch
from ascend_opcheck.device.sync.pipes import Pipes
from ascend_opcheck.device.vector.instruction import Instruction
from ascend_opcheck.device.vector.instructions.bitwise import move
from ascend_opcheck.device.vector.instructions.type_lists import MIDDLE_ARCHS, STANDARD
from ascend_opcheck.device.vector.lanes import Lanes, Stride
from ascend_opcheck.device.vector.masks import Extent, FirstN, Strided
from ascend_opcheck.device.vector.ports import Port, Supplied
from ascend_opcheck.device.vector.support import on, row
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import HALF, Array, Bits

_TYPES = on(row(STANDARD), *MIDDLE_ARCHS) | {Arch.V3510: row(f"{STANDARD} i8* i64*")}
_CREATE_VEC_INDEX = Instruction("CreateVecIndex", move, _TYPES, saturates=(HALF,))


def create_index(
    unit: VectorUnit, pipes: Pipes, dst: Tensor, first: Scalar, extent: Extent
) -> None:
    instruction, dtype = _CREATE_VEC_INDEX, dst.dtype
    unit.check_form(instruction, dtype, [dst], extent)
    mask_before = unit.masks.register
    lanes = unit.masks.enable(instruction, extent, REPEAT_BYTES // dtype.size)
    lanes.refuse_runaway(instruction.name)
    # These archs have no instruction for it. The scalar unit writes a start, and Adds extends it.
    is_routine = unit.product.arch in (Arch.V2201, Arch.V2002)
    has_bit_mask = isinstance(extent, Strided) and isinstance(extent.mask, tuple)
    values = _count_up(first, lanes, starts_with_block=is_routine and not has_bit_mask)
    stride = Stride(*extent.strides) if isinstance(extent, Strided) and extent.strides else None
    context = unit.context(instruction, dtype, dtype)
    unit.run(instruction, context, lanes, Port(dst, stride), [Supplied(values)])
    if not is_routine:
        return

    per_block = BLOCK_BYTES // dtype.size
    if lanes.repeats == 1 and (has_bit_mask or lanes.count <= per_block):
        unit.masks.leave(mask_before)
        pipes.order(Pipe.V, Pipe.S)  # The scalar unit wrote it all.
        return
    step = per_block if lanes.repeats == 1 else lanes.per_repeat
    is_first_n = isinstance(extent, FirstN)
    if is_first_n or lanes.repeats == 1:
        unit.masks.leave((1 << (lanes.count % step or step)) - 1)
    # A barrier follows each Adds, but for that of a partial last repeat.
    if not (is_first_n and lanes.repeats > 1 and lanes.count % step):
        pipes.order(Pipe.V, Pipe.V)


def _count_up(first: Scalar, lanes: Lanes, *, starts_with_block: bool) -> Bits:
    """Each block or repeat is the one before plus its length, so floats round step by step."""
    dtype = first.dtype
    assert dtype.native is not None
    start = dtype.array([first.pattern]).view(dtype.native)
    length = (BLOCK_BYTES // dtype.size) if starts_with_block else lanes.per_repeat
    with np.errstate(all="ignore"):
        values = start + np.arange(length).astype(dtype.native)
        values = _extended(values, lanes.per_repeat // length)
        values = _extended(values, max(lanes.repeats, 1))
    enabled: Bits = values.view(dtype.storage)[lanes.index]
    return enabled


def _extended(run: Array, times: int) -> Array:
    steps = np.full((times, run.size), run.size).astype(run.dtype)
    steps[0] = run
    runs: Array = np.add.accumulate(steps, axis=0, dtype=run.dtype)
    return runs.ravel()
