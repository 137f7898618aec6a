"""Loads and stores at the positions that a register of indices gives."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.memory.access import Access
from ascend_opcheck.device.memory.bounds import check_placement
from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.registers.contents import Contents, in_units, write_register
from ascend_opcheck.device.vector.registers.masks import MaskRegister, require_defined
from ascend_opcheck.device.vector.registers.transfers import Transfers, check_same_type, picked
from ascend_opcheck.device.vector.unit import VectorUnit
from ascend_opcheck.numerics.dtypes import INT8, INT16, UINT8, UINT16, UINT32, UINT64, Array

_INDEX_TYPES = {1: (UINT16,), 2: (UINT16,), 4: (UINT32,), 8: (UINT32, UINT64)}
"""By the size of the elements in the buffer."""
_WIDENED = {INT8: INT16, UINT8: UINT16}
_BLOCKS = REPEAT_BYTES // BLOCK_BYTES
# Far outside any buffer, yet small enough to compute addresses with.
_FARTHEST_INDEX = 1 << 40


def gather(
    unit: VectorUnit, register: Tensor, base: Tensor, index: Tensor, mask: MaskRegister
) -> None:
    """Disabled lanes become 0. A byte goes into a 16-bit lane, whose high byte is 0."""
    api, lane_type = "Reg::Gather", _WIDENED.get(base.dtype, base.dtype)
    if register.dtype is not lane_type:
        raise DeviceError(
            Rule.UNSUPPORTED_DTYPE,
            f"{api} does not take {base.dtype} to {register.dtype}",
            f"use a register of {lane_type}",
        )
    lanes, elements = _elements(unit, api, base, index, mask)
    loaded = Transfers(unit.door).read(api, [register], picked(base, elements))
    narrow = in_units(register, base.dtype.size)
    step = narrow.length // register.length
    write_register(unit.door, narrow, loaded.placed(lanes.numbers * step, narrow.length))


def gather_blocks(
    unit: VectorUnit, register: Tensor, base: Tensor, offsets: Tensor, mask: MaskRegister
) -> None:
    """The first 8 offsets, in bytes, and the mask's first 8 lanes of 32 bits choose the blocks."""
    api = "Reg::GatherB"
    check_same_type(api, register, base)
    check_placement(api, base)
    require_defined(unit.door, api, mask, UINT32)
    blocks = np.flatnonzero(mask.bits[:: UINT32.size][:_BLOCKS])
    starts = _indices(unit, api, offsets, blocks)
    if (starts % BLOCK_BYTES).any():
        raise DeviceError(
            Rule.MISALIGNED,
            f"{api}: the offset {starts[starts % BLOCK_BYTES != 0][0]} is not on a "
            "32-byte boundary",
            f"give offsets in bytes, as multiples of {BLOCK_BYTES}",
        )
    within = np.arange(BLOCK_BYTES // base.dtype.size)
    elements = (starts[:, None] // base.dtype.size + within).ravel()
    lanes = (blocks[:, None] * within.size + within).ravel()
    loaded = Transfers(unit.door).read(api, [register], picked(base, elements))
    write_register(unit.door, register, loaded.placed(lanes, register.length))


def scatter(
    unit: VectorUnit, base: Tensor, register: Tensor, index: Tensor, mask: MaskRegister
) -> None:
    """Of a register of bytes, only the even ones are stored."""
    api = "Reg::Scatter"
    check_same_type(api, register, base)
    lanes, elements = _elements(unit, api, base, index, mask)
    stored = lanes.numbers * (register.length // lanes.per_repeat)
    Transfers(unit.door).write(api, picked(base, elements, is_write=True), register, stored)
    # Where lanes with different values have one index, nobody can tell which of them stays.
    kept = base.resized(base.room).bits[elements]
    clashes = np.unique(elements[kept != register.bits[stored]])
    if clashes.size:
        unknown = Contents.never_written(clashes.size, kept)
        unit.door.write(picked(base, clashes, is_write=True), *unknown)


def _elements(
    unit: VectorUnit, api: str, base: Tensor, index: Tensor, mask: MaskRegister
) -> tuple[Lanes, Array]:
    """The enabled lanes, and the element of `base` that each uses."""
    allowed = _INDEX_TYPES[base.dtype.size]
    if index.dtype not in allowed:
        raise DeviceError(
            Rule.UNSUPPORTED_DTYPE,
            f"{api} of {base.dtype} does not take indices of {index.dtype}",
            f"use {' or '.join(map(str, allowed))}",
        )
    check_placement(api, base)
    lane_type = UINT16 if base.dtype.size == 1 else base.dtype
    require_defined(unit.door, api, mask, lane_type)
    lanes = mask.lanes_of(lane_type)
    return lanes, _indices(unit, api, index, lanes.numbers)


def _indices(unit: VectorUnit, api: str, index: Tensor, lanes: Array) -> Array:
    values = unit.door.read_defined(api, Access(index, index.length, lanes))
    indices: Array = np.minimum(values.astype(np.uint64), np.uint64(_FARTHEST_INDEX))
    return indices.astype(np.int64)
