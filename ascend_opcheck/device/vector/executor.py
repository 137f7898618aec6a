"""The one executor of vector instructions. It checks every rule before it writes a lane."""

from __future__ import annotations

from collections.abc import Sequence

import numpy as np

from ascend_opcheck.device.memory.access import Access, Pipe, Undefined
from ascend_opcheck.device.memory.bounds import check_placement
from ascend_opcheck.device.memory.door import Door, forget_contents
from ascend_opcheck.device.memory.tensor import Memory, Tensor
from ascend_opcheck.device.products import BLOCK_BYTES
from ascend_opcheck.device.rules import DeviceError, Rule
from ascend_opcheck.device.vector.instruction import Instruction, LaneContext, Trait
from ascend_opcheck.device.vector.lanes import Lanes
from ascend_opcheck.device.vector.non_finite import settle_non_finite
from ascend_opcheck.device.vector.overlap import check_overlap
from ascend_opcheck.device.vector.ports import ComparisonPort, Feed, Port, Supplied
from ascend_opcheck.device.vector.undefined import cancels_out, spread
from ascend_opcheck.numerics.dtypes import Bits
from ascend_opcheck.numerics.spans import round_up


def execute(
    door: Door,
    instruction: Instruction,
    context: LaneContext,
    lanes: Lanes,
    dst: Port,
    sources: Sequence[Feed],
    *,
    zeroing: bool = False,
    register: Memory | None = None,
    scratch: Tensor | None = None,
    read_ahead: Access | None = None,
) -> None:
    """Run one call. Disabled lanes keep their bytes, unless `zeroing` clears them.

    `register` is the one that a Reg call loads or stores. All of `scratch` is left undefined. An
    instruction that reads its destination has the very port `dst` among its sources.
    `read_ahead` is an operand that the caller has read already, to choose the ports by it.
    """
    api = instruction.name
    ports = [source for source in sources if isinstance(source, Port)]
    for port in (dst, *ports):
        check_placement(api, port.tensor, port.alignment)
    if lanes.count == 0:
        cleared = [_all_of(dst, lanes)] if zeroing else []
        door.declare(api, Pipe.V, [read_ahead] if read_ahead else cleared, lanes)
        for access in cleared:
            door.write(access, 0)
        return
    reads, write = [port.access(lanes) for port in ports], dst.access(lanes, True)
    accesses = [*reads, write]
    if read_ahead is not None:
        accesses.insert(0, read_ahead)
    if scratch is not None:
        check_placement(api, scratch)
        accesses.append(Access(scratch, scratch.length, is_write=True))
    door.declare(api, Pipe.V, accesses, lanes, register=register)
    lanes.refuse_runaway(api)
    if dst.stride is not None and dst.stride.block == 0:
        _check_block_stride(api, dst, lanes)
    in_order = False
    for port, read in zip(ports, reads, strict=True):
        if port is dst:
            in_order |= _revisits(write)
        else:
            is_src1 = len(sources) > 1 and port is sources[1]
            in_order |= check_overlap(instruction, lanes, (dst, write), (port, read), is_src1)
    # Independent repeats are one NumPy step; only those that depend on their order take turns.
    # Where several repeats write one element, NumPy keeps the last, as the device does.
    if not in_order:
        result, undefined = _compute(door, instruction, context, lanes, sources, reads)
        if zeroing and lanes.count < dst.tensor.length and not isinstance(dst, ComparisonPort):
            result = result.copy()  # It may be a view of the register that is about to be cleared.
            door.write(_all_of(dst, lanes), 0)
        if scratch is not None:
            forget_contents(scratch)  # It may share bytes with a source or the destination.
        dst.write(door, write, lanes, result, undefined)
        return
    for repeat in map(lanes.only_repeat, range(lanes.repeats)):
        reads = [port.access(repeat) for port in ports]
        computed = _compute(door, instruction, context, repeat, sources, reads)
        dst.write(door, dst.access(repeat, True), repeat, *computed)


def scratch_part(api: str, work: Tensor, elements: int) -> Tensor:
    """The leading elements that a call uses. A tensor too short for them is refused."""
    if elements > work.room:
        raise DeviceError(
            Rule.OUT_OF_BOUNDS,
            f"{api} needs {elements} elements of the work buffer {work.name}, which has "
            f"{work.room}",
            f"give it {round_up(elements * work.dtype.size, BLOCK_BYTES)} bytes",
        )
    return work.resized(elements)


def _compute(
    door: Door,
    instruction: Instruction,
    context: LaneContext,
    lanes: Lanes,
    sources: Sequence[Feed],
    reads: Sequence[Access],
) -> tuple[Bits, Undefined | None]:
    values: list[Bits] = []
    flaws: list[Undefined | None] = []
    accesses = iter(reads)
    for source in sources:
        if isinstance(source, Port):
            bits, undefined = source.read(door, instruction.name, next(accesses), lanes)
        elif isinstance(source, Supplied):
            bits, undefined = source.values, None
        else:
            bits, undefined = np.full(lanes.count, source.pattern, source.dtype.storage), None
        values.append(bits)
        flaws.append(undefined)
    context.assume.current_call = instruction.name
    with np.errstate(all="ignore"):
        result = instruction.compute(context, *values)
    if result.shape[:1] != (lanes.count,):
        raise ValueError(f"{instruction.name} gave {result.size} results for {lanes.count} lanes")
    if context.result.is_float and Trait.MOVES_BITS not in instruction:
        result = settle_non_finite(context, result, instruction.saturation_assumption)
    context.assume.current_call = ""
    if not any(flaws) or cancels_out(instruction, context, reads):
        return result, None
    return result, spread(instruction, context, values, flaws)


def _all_of(dst: Port, lanes: Lanes) -> Access:
    """What `zeroing` clears: a comparison's whole repeats, or a whole register."""
    if isinstance(dst, ComparisonPort):
        return dst.access(lanes, True)
    return Access(dst.tensor, dst.tensor.length, is_write=True)


def _check_block_stride(api: str, dst: Port, lanes: Lanes) -> None:
    per_block = BLOCK_BYTES // dst.tensor.dtype.size
    if (lanes.numbers % lanes.per_repeat).max() >= per_block:
        raise DeviceError(
            Rule.REPEAT_RANGE,
            f"{api}: a destination block stride of 0 is undefined",
            "use 1 or more",
        )


def _revisits(write: Access) -> bool:
    return write.elements is not None and bool(np.bincount(write.elements).max() > 1)
