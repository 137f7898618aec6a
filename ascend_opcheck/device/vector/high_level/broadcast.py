"""Broadcast."""

from __future__ import annotations

import math

import numpy as np

from ascend_opcheck.device.core import Core
from ascend_opcheck.device.memory.access import Pipe
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.high_level.steps import (
    check_apart,
    first,
    run_steps,
    works_in_registers,
)
from ascend_opcheck.device.vector.instruction import Instruction, Overlap, Trait
from ascend_opcheck.device.vector.instructions.bitwise import move
from ascend_opcheck.device.vector.ports import IndexedPort
from ascend_opcheck.device.vector.support import row

Shape = tuple[int, ...]

_DOCUMENTED = "i8 u8 f16 f32"
# For Atlas A2 and A3 the page lists only those four, but the vendor's code goes by the size.
_NARROW = f"{_DOCUMENTED} i16 u16 bf16 i32 u32"
_BROADCAST = Instruction(
    "Broadcast",
    move,
    {
        Arch.V3510: row(f"{_NARROW} bool i64 u64 f64"),
        Arch.V2201: row(_NARROW),
        Arch.V2002: row(_DOCUMENTED),
    },
    traits=Trait.MOVES_BITS | Trait.BIT_BY_BIT,
    overlap=Overlap.ANY,
)


def broadcast(
    core: Core,
    dst: Tensor,
    source: Tensor,
    dst_shape: Shape,
    source_shape: Shape,
    axis: int | None = None,
    scratch: Tensor | None = None,
) -> None:
    """Atlas 350 goes by the shapes alone, and the other products by `axis`."""
    api = _BROADCAST.name
    _BROADCAST.check(core.product, dst.dtype, dst.dtype, None)
    dst = first(core, api, dst, math.prod(dst_shape), is_write=True)
    source = first(core, api, source, math.prod(source_shape) if dst.length else 0)
    is_simple = source.length in (1, dst.length)
    if is_simple:
        # Then the vendor's code looks at nothing but the two sizes, and only bytes need scratch.
        dst_shape, source_shape = (dst.length,), (source.length,)
        if dst.dtype.size > 1:
            scratch = None
    elif any(old not in (1, new) for old, new in zip(source_shape, dst_shape, strict=True)):
        raise _bad_shape(source_shape, dst_shape, "only an axis of size 1 can grow")
    elif not works_in_registers(core):
        _check_axis(core, source, dst_shape, source_shape, axis)
    elements = np.broadcast_to(np.arange(source.length).reshape(source_shape), dst_shape).ravel()
    keeps_source = np.array_equal(elements[: source.length], np.arange(source.length))
    may_be_in_place = keeps_source or _stages_whole_source(core, source, scratch)
    check_apart(api, dst, source, may_be_in_place=may_be_in_place)
    if source.length == 1 < dst.length and not works_in_registers(core):
        core.pipes.order(Pipe.V, Pipe.S)  # The one value goes by way of GetValue.
    run_steps(core, _BROADCAST, dst, [IndexedPort(source, elements=elements)], scratch)


def _check_axis(
    core: Core, source: Tensor, dst_shape: Shape, source_shape: Shape, axis: int | None
) -> None:
    if len(dst_shape) != 2 or axis not in (0, 1):
        raise _bad_shape(source_shape, dst_shape, "dim must be 1 or 2, and axis 0 or 1")
    if source_shape[axis] != 1:
        raise _bad_shape(source_shape, dst_shape, f"axis is {axis}, but axis {1 - axis} grows")
    # Bytes are widened to half on the way.
    per_block = BLOCK_BYTES // max(source.dtype.size, 2)
    if source.length % per_block and (axis == 0 or core.product.arch is Arch.V2002):
        why = f"on {core.product}, axis {1 - axis} must be a multiple of {BLOCK_BYTES} bytes"
        raise _bad_shape(source_shape, dst_shape, why)


def _stages_whole_source(core: Core, source: Tensor, scratch: Tensor | None) -> bool:
    """Atlas A2 and A3 first spread each element over a block of scratch space, as many as fit."""
    if core.product.arch is not Arch.V2201:
        return False
    return scratch is None or scratch.size >= source.length * BLOCK_BYTES


def _bad_shape(source_shape: Shape, dst_shape: Shape, why: str) -> DeviceError:
    return DeviceError(
        Rule.UNSUPPORTED_SHAPE,
        f"Broadcast cannot take {list(source_shape)} to {list(dst_shape)}: {why}",
        "check the two shapes, dim and axis; pad each row to 32 bytes if need be",
    )
