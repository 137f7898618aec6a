"""The rules on a source and the destination sharing bytes."""

from __future__ import annotations

import numpy as np

from ascend_opcheck.device.memory.access import Access
from ascend_opcheck.device.memory.tensor import Space, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES, REPEAT_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.instruction import Instruction, Overlap
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.ports import Port
from ascend_opcheck.numerics.dtypes import FLOAT, HALF, INT32, Array
from ascend_opcheck.numerics.spans import round_up


def share_bytes(first: Tensor, second: Tensor) -> bool:
    if first.memory is not second.memory:
        return False
    return max(first.address, second.address) < min(first.end, second.end)


def check_overlap(
    instruction: Instruction,
    lanes: Lanes,
    destination: tuple[Port, Access],
    source: tuple[Port, Access],
    is_src1: bool,
) -> bool:
    """Refuse a forbidden overlap; return whether a repeat reads an earlier one's result."""
    (dst_port, write), (src_port, read) = destination, source
    dst, src, rule = write.tensor, read.tensor, instruction.overlap
    if dst.memory is not src.memory or dst.memory.space is Space.REGISTER or rule is Overlap.ANY:
        return False
    if write.stop <= src.address or read.stop <= dst.address:
        return False
    if rule is Overlap.NEVER:
        # Scattered elements may lie between one another.
        if not np.isin(write.addresses(), read.addresses()).any():
            return False
        raise _refusal(instruction, write, read, ", which this API never allows")
    is_dense = write.elements is None and read.elements is None and type(dst_port) is type(src_port)
    if is_dense and dst.address == src.address and dst.dtype.size == src.dtype.size:
        return False

    is_first_n_cast = rule is Overlap.CAST and dst_port.stride is None and lanes.scattered is None
    if is_first_n_cast:
        _check_first_n_cast(instruction, write, read)
        if dst.address <= src.address and dst.dtype.size <= src.dtype.size:
            return False  # The writes never catch up with the reads.

    unit = min(dst.dtype.size, src.dtype.size)
    write_at, write_repeat = _pieces(dst_port, write, lanes, unit)
    read_at, read_repeat = _pieces(src_port, read, lanes, unit)
    if not is_first_n_cast and rule is not Overlap.IN_ORDER:
        # Number the pieces by repeat as well, to find those that one repeat both reads and writes.
        size = dst.memory.size
        shared = np.isin(read_repeat * size + read_at, write_repeat * size + write_at)
        if dst.dtype.size == src.dtype.size and read_at.size == write_at.size:
            shifted = read_repeat[read_at != write_at]
        else:
            shifted = read_repeat
        clash = np.intersect1d(read_repeat[shared], shifted)
        if clash.size:
            raise _refusal(
                instruction,
                write,
                read,
                f"; in repeat {clash[0]} they neither coincide nor are disjoint",
                "give both one start, width and stride, or give the destination its own bytes",
            )

    lowest = min(dst.address, src.address)
    first_writer = np.full((max(write.stop, read.stop) - lowest) // unit + 1, lanes.repeats)
    # Of several assignments to one place the last stays, so go through the repeats backwards.
    first_writer[(write_at[::-1] - lowest) // unit] = write_repeat[::-1]
    late: Array = first_writer[(read_at - lowest) // unit] < read_repeat
    if not late.any():
        return False
    if is_src1 and _may_accumulate(rule, dst_port, src_port):
        return True
    raise _refusal(
        instruction,
        write,
        read,
        f"; repeat {read_repeat[late][0]} reads what an earlier repeat wrote",
    )


def _check_first_n_cast(instruction: Instruction, write: Access, read: Access) -> None:
    """The one overlap check that the vendor's own basic API makes."""
    dst, src = write.tensor, read.tensor
    widens = dst.dtype.size > src.dtype.size
    if widens and src.address >= round_up(dst.address + read.reach * src.dtype.size, BLOCK_BYTES):
        return
    if widens and src.address == dst.address:
        fix = "put the source in the upper part of the destination, or give it its own bytes"
        raise _refusal(instruction, write, read, "; Cast cannot widen in place", fix)
    lower = write if dst.address < src.address else read
    if src.address != dst.address and lower.stop - lower.tensor.address > REPEAT_BYTES:
        fix = "narrow at the very same address, or give the destination its own bytes"
        raise _refusal(instruction, write, read, ", at a shift and for more than one repeat", fix)


def _pieces(port: Port, access: Access, lanes: Lanes, unit: int) -> tuple[Array, Array]:
    """The address of each piece of `unit` bytes that is used, and the repeat that uses it."""
    return access.addresses(unit), np.repeat(port.repeats(lanes), access.tensor.dtype.size // unit)


def _may_accumulate(rule: Overlap, dst: Port, source: Port) -> bool:
    stands_still = any(port.stride and port.stride.repeat == 0 for port in (dst, source))
    return rule is Overlap.ACCUMULATES and dst.tensor.dtype in (HALF, FLOAT, INT32) and stands_still


def _refusal(
    instruction: Instruction, write: Access, read: Access, why: str, fix: str = ""
) -> DeviceError:
    dst, src = write.tensor, read.tensor
    return DeviceError(
        Rule.OVERLAP,
        f"{instruction.name}: {dst.name} (bytes {dst.address} to {write.stop - 1}) overlaps "
        f"{src.name} (bytes {src.address} to {read.stop - 1}){why}",
        fix,
    )
