"""Where an operand may lie, and how far an access may go."""

from __future__ import annotations

from ascend_opcheck.device.journal import Journal
from ascend_opcheck.device.memory.access import Access, Operation, Pipe
from ascend_opcheck.device.memory.tensor import BUFFER_POSITIONS, Space, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.numerics.spans import round_up


def check_placement(api: str, tensor: Tensor, alignment: int = BLOCK_BYTES) -> None:
    """For an operand that must lie in the Unified Buffer."""
    if tensor.position not in BUFFER_POSITIONS:
        raise DeviceError(Rule.BAD_POSITION, f"{api}: {tensor.name} is at {tensor.position}")
    if tensor.address % alignment:
        raise DeviceError(
            Rule.MISALIGNED,
            f"{api}: {tensor.name} starts at byte {tensor.address}, "
            f"{tensor.address % alignment} past a {alignment}-byte boundary",
            f"use an offset that is a multiple of {alignment} bytes "
            f"({alignment // tensor.dtype.size} {tensor.dtype} elements)",
        )
    if tensor.allocation is None:
        check_inside(api, tensor)


def check_inside(api: str, tensor: Tensor) -> None:
    if tensor.address < 0 or (tensor.length and tensor.end > tensor.memory.size):
        raise DeviceError(
            Rule.OUT_OF_BOUNDS,
            f"{api}: {tensor.name} spans bytes {tensor.address} to {tensor.end - 1}, "
            f"outside the buffer's {tensor.memory.size}",
            "move or shorten the tensor",
        )


def check_bounds(operation: Operation, journal: Journal) -> None:
    for access in operation.accesses:
        tensor, allocation = access.tensor, access.tensor.allocation
        if allocation is None:
            _check_within_view(operation.api, access)
        elif access.reach and (tensor.address < allocation.start or access.stop > allocation.end):
            _leaves_allocation(operation, access, journal)


def _check_within_view(api: str, access: Access) -> None:
    tensor = access.tensor
    if access.reach > tensor.length:
        raise DeviceError(
            Rule.OUT_OF_BOUNDS,
            f"{api} needs {access.reach} {tensor.dtype} elements of {tensor.name}, which has "
            f"{tensor.length}",
        )
    if tensor.address < 0 or access.stop > tensor.memory.size:
        check_inside(api, tensor)


def _leaves_allocation(operation: Operation, access: Access, journal: Journal) -> None:
    tensor, allocation = access.tensor, access.tensor.allocation
    assert allocation
    first, stop = tensor.address - allocation.start, access.stop - allocation.start
    size = allocation.end - allocation.start
    message = (
        f"{operation.api} {'writes' if access.is_write else 'reads'} bytes {first} to {stop - 1} "
        f"of {tensor.name}, which has {size}"
    )
    if tensor.memory.space is not Space.GLOBAL:
        fix = "give the buffer more bytes, or lower the offset, count, repeats or strides"
        raise DeviceError(Rule.OUT_OF_BOUNDS, message, fix)
    # The runtime rounds each allocation up to a block, and the vendor teaches copies to rely on it.
    is_copy = operation.pipe in (Pipe.MTE2, Pipe.MTE3)
    if not (is_copy and first >= 0 and stop <= round_up(size, BLOCK_BYTES)):
        fix = "check each core's offset and length"
        if operation.api == "DataCopy":
            fix += "; copy a tail with DataCopyPad"
        raise DeviceError(Rule.OUT_OF_BOUNDS, message, fix)
    journal.warn(Rule.ROUNDED_PAST_END, message)
