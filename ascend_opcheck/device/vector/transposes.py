"""Transpose, and TransDataTo5HD, which transposes sixteen blocks that may lie anywhere."""

from __future__ import annotations

from collections.abc import Sequence
from dataclasses import dataclass

import numpy as np

from ascend_opcheck.device.memory.access import Access
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, Arch
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.executor import scratch_part
from ascend_opcheck.device.vector.instruction import Overlap
from ascend_opcheck.device.vector.instructions.type_lists import MIDDLE_ARCHS, OLDER_ARCHS
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.moves import WORDS, moving, run_move
from ascend_opcheck.device.vector.ports import IndexedPort, Port
from ascend_opcheck.device.vector.support import on, row
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import Array, DType

SIDE = 16
"""The rows of a square, and the blocks in each list of TransDataTo5HD."""

_TRANSPOSE = moving("Transpose", on(row("i16 u16 f16"), Arch.V3510, *OLDER_ARCHS), Overlap.IN_ORDER)
_MOVE_CHANNELS = moving(
    "Transpose",
    on(row(f"{WORDS} i8 u8"), Arch.V2201, Arch.V2002) | {Arch.V3510: row(f"{WORDS} bf16 i8 u8")},
    Overlap.NEVER,
)
_MOST_CHANNELS_OR_PIXELS = 4095
_TRANS_DATA = moving(
    "TransDataTo5HD",
    on(row(f"{WORDS} i8 u8"), *MIDDLE_ARCHS)
    | {Arch.V3510: row(f"{WORDS} bf16 i8 u8"), Arch.V1001: row("i8 u8 i16 u16 f16")},
    Overlap.IN_ORDER,
)


def transpose_square(unit: VectorUnit, dst: Tensor, src: Tensor) -> None:
    unit.check_types(_TRANSPOSE, dst.dtype, [src], None)
    count = SIDE * SIDE
    by_column = np.arange(count).reshape(SIDE, SIDE).T.ravel()
    source = IndexedPort(src, elements=by_column)
    run_move(unit, _TRANSPOSE, Lanes.first(count, count), Port(dst), source)


def move_channels(
    unit: VectorUnit,
    dst: Tensor,
    src: Tensor,
    scratch: Tensor,
    shape: tuple[int, int, int],
    *,
    to_last: bool,
) -> None:
    """NCHW to NHWC, or back. `shape` is the images, their channels and their pixels."""
    dtype, (images, channels, pixels) = src.dtype, shape
    unit.check_types(_MOVE_CHANNELS, dst.dtype, [src], None)
    if max(channels, pixels) > _MOST_CHANNELS_OR_PIXELS or pixels * dtype.size % BLOCK_BYTES:
        raise DeviceError(
            Rule.UNSUPPORTED_SHAPE,
            f"Transpose cannot take {channels} channels of {pixels} {dtype} pixels",
            f"keep each to {_MOST_CHANNELS_OR_PIXELS}, and make hSize * wSize fill whole "
            "32-byte blocks",
        )
    count = images * channels * pixels
    if count == 0:
        return
    unit.check_access("Transpose", Access(src, count))
    source_shape = shape if to_last else (images, pixels, channels)
    elements = np.arange(count).reshape(source_shape).transpose(0, 2, 1).ravel()
    uses_scratch = unit.product.arch is not Arch.V2002
    tile_bytes = max(SIDE, BLOCK_BYTES // dtype.size) * BLOCK_BYTES
    tiles = channels + 2 if to_last else 2 * channels + 1
    unit.run(
        _MOVE_CHANNELS,
        unit.context(_MOVE_CHANNELS, dtype, dtype),
        Lanes.first(count, count),
        Port(dst),
        [IndexedPort(src, elements=elements)],
        scratch=scratch_part("Transpose", scratch, tiles * tile_bytes) if uses_scratch else None,
    )


@dataclass(frozen=True)
class BlockList:
    """One side of TransDataTo5HD."""

    starts: Sequence[Tensor]
    repeat_stride: int
    high_half: bool
    """Which half of each block a type of one byte uses."""


def transpose_blocks(
    unit: VectorUnit,
    dst: BlockList,
    src: BlockList,
    repeats: int,
) -> None:
    """Each repeat reads a matrix with one source block in each row, and writes it by columns."""
    dtype = dst.starts[0].dtype
    whole_buffer = Tensor("the buffer", dtype, unit.buffer.size // dtype.size, 0, unit.buffer)
    unit.check_types(_TRANS_DATA, dtype, src.starts[:1], None)
    columns = min(BLOCK_BYTES // dtype.size, SIDE)
    lanes = unit.masks.every_lane(_TRANS_DATA, repeats, SIDE * columns)
    written = _elements(unit, dst, dtype, repeats)
    read = _elements(unit, src, dtype, repeats).transpose(0, 2, 1)
    dst_port, src_port = (
        IndexedPort(whole_buffer, elements=each.ravel()) for each in (written, read)
    )
    run_move(unit, _TRANS_DATA, lanes, dst_port, src_port)


def _elements(unit: VectorUnit, side: BlockList, dtype: DType, repeats: int) -> Array:
    """The buffer's elements that one side uses, by repeat, block and place in the block."""
    per_block = BLOCK_BYTES // dtype.size
    within = np.arange(min(per_block, SIDE))
    if dtype.size == 1 and side.high_half:
        within += SIDE
    # A single repeat takes one stride before it starts. Several start where the list says.
    strides_taken = np.arange(1, 2) if repeats == 1 else np.arange(repeats)
    offsets = strides_taken[:, None] * side.repeat_stride * per_block + within
    for start in side.starts:
        unit.check_access(_TRANS_DATA.name, Access(start, int(offsets.max(initial=-1)) + 1))
    firsts = np.array([start.address // dtype.size for start in side.starts])
    elements: Array = firsts[None, :, None] + offsets[:, None, :]
    return elements
