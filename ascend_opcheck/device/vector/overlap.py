"""The rules on source and destination sharing bytes."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.memory.tensor import Tensor
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.instruction import Instruction, Trait
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.ports import Port
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, INT32, Array


def share_bytes(first: Tensor, second: Tensor) -> bool:
    return first.memory is second.memory and max(first.address, second.address) < min(
        first.end, second.end
    )


def check_overlap(
    instruction: Instruction, lanes: Lanes, dst: Port, source: Port, is_src1: bool
) -> bool:
    """Refuse a forbidden overlap; return whether a repeat reads an earlier one's result."""
    if dst.tensor.memory is not source.tensor.memory or dst.tensor.memory.is_register:
        return False
    written, read = (port.tensor.resized(port.reach(lanes)) for port in (dst, source))
    if not share_bytes(written, read):
        return False
    place = (
        f"{instruction.name}: {written.name} (bytes {written.address} to {written.end - 1}) "
        f"overlaps {read.name} (bytes {read.address} to {read.end - 1})"
    )
    if Trait.HIGH_LEVEL in instruction:
        raise DeviceError(Rule.OVERLAP, f"{place}, which this API never allows")

    size = dst.tensor.memory.size
    (write_at, write_repeat), (read_at, read_repeat) = dst.touched(lanes), source.touched(lanes)
    shared = np.isin(read_repeat * size + read_at, write_repeat * size + write_at)
    apart = (
        read_at != write_at
        if read.dtype.size == written.dtype.size and read_at.size == write_at.size
        else True
    )
    clash = np.intersect1d(read_repeat[shared], read_repeat[apart & np.ones_like(shared)])
    if clash.size:
        raise DeviceError(
            Rule.OVERLAP,
            f"{place}; in repeat {clash[0]} they neither coincide nor are disjoint",
            "give both the same start, width and strides, or give the destination its own bytes",
        )

    late: Array = _first_writer(write_at, write_repeat, size)[read_at] < read_repeat
    if not late.any():
        return False
    if is_src1 and _may_accumulate(instruction, dst, source):
        return True
    raise DeviceError(
        Rule.OVERLAP, f"{place}; repeat {read_repeat[late][0]} reads what an earlier repeat wrote"
    )


def _first_writer(addresses: Array, repeats: Array, size: int) -> Array:
    first = np.full(size, np.iinfo(np.int64).max)
    unique, position = np.unique(addresses, return_index=True)
    first[unique] = repeats[position]
    return first


def _may_accumulate(instruction: Instruction, dst: Port, source: Port) -> bool:
    stands_still = any(port.stride and port.stride.repeat == 0 for port in (dst, source))
    return (
        Trait.ACCUMULATES in instruction
        and dst.tensor.dtype in (HALF, FLOAT, INT32)
        and stands_still
    )
